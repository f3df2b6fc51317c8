"""Training from random weights of parsers that write only TOP or TOP-Decoupled."""

from __future__ import annotations

import warnings

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from nlu.errors import InputError
from nlu.neural.checkpoint import load_checkpoint, save_checkpoint
from nlu.neural.devices import select_device
from nlu.neural.jobs import ProgressCallback, TrainingRequest
from nlu.neural.network import Network
from nlu.neural.pairs import PairSource
from nlu.neural.parser import WordLevelParser, describe_training_menu
from nlu.neural.top_batches import IGNORED, Collator, TopBatchFactory, create_top_vocabulary
from nlu.neural.training import TrainingOptions, train_network

DEFAULT_STEP_COUNT = 10_000
BATCH_SIZES = {"cpu": 32, "cuda": 128}
LEARNING_RATE = 5e-3
EDIT_SHARE = 0.15
VARIANT_COUNT = 2


class TopNetwork(Network):
    variable_sizes = (7, 5, 11)
    """The example inputs' length, hypothesis count and canvas length."""

    def __init__(self, symbol_count: int, width: int) -> None:
        super().__init__(symbol_count=symbol_count, width=width)
        self.symbol_count = symbol_count

    def compute_loss(self, *batch: Tensor) -> Tensor:
        raise NotImplementedError


def train_top_parser(
    parser: type[WordLevelParser],
    network_class: type[TopNetwork],
    width: int,
    collate_batch: Collator,
    request: TrainingRequest,
    on_progress: ProgressCallback,
) -> None:
    vocabulary = create_top_vocabulary(request.menu)
    torch.manual_seed(request.seed)
    network, graphs = network_class(len(vocabulary), width), None
    if request.initial_checkpoint:
        initial = load_checkpoint(request.initial_checkpoint, parser.name)
        if initial.metadata["symbols"] != vocabulary.symbols:
            raise InputError(f"{request.initial_checkpoint} was trained on another menu")
        network, graphs = network_class.from_checkpoint(initial), initial.graphs or None
    source = PairSource(request.menu, request.seed, request.pairs_path, EDIT_SHARE, VARIANT_COUNT)
    factory = TopBatchFactory(
        source, parser.notation, collate_batch, BATCH_SIZES[select_device(request.device).name]
    )
    options = TrainingOptions.from_request(request, DEFAULT_STEP_COUNT, LEARNING_RATE)
    train_network(network, factory, _compute_float32_loss, options, on_progress)
    metadata = describe_training_menu(request.menu, vocabulary)
    with warnings.catch_warnings():
        # nn.LSTM and nn.GRU refresh a list of their own weights during export, which torch reports.
        warnings.filterwarnings("ignore", r"The tensor attributes .*_flat_weights")
        save_checkpoint(network.to_checkpoint(parser.name, metadata, graphs), request.output_path)


def sum_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the loss of one row of `labels`, summed over its positions and averaged over the batch."""
    return cross_entropy(logits.flatten(0, 1), labels.flatten(), ignore_index=IGNORED, reduction="sum") / len(
        labels
    )


def _compute_float32_loss(network: TopNetwork, *batch: Tensor) -> Tensor:
    """These networks are bound by kernel launches, so half precision would only add casts."""
    with torch.autocast("cuda", enabled=False):
        return network.compute_loss(*batch)
