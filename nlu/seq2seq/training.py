"""Training of the three BART parsers, which share one checkpoint."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from nlu.errors import InputError
from nlu.neural.checkpoint import load_checkpoint, save_checkpoint
from nlu.neural.devices import select_device
from nlu.neural.jobs import ProgressCallback, TrainingRequest, ignore_progress
from nlu.neural.linearization import OutputVocabulary
from nlu.neural.pairs import PairSource
from nlu.neural.parser import describe_training_menu
from nlu.neural.training import TrainingOptions, train_network
from nlu.neural.words import list_menu_phrases
from nlu.seq2seq.batches import IGNORED, BatchFactory
from nlu.seq2seq.initialization import initialize_from_bart
from nlu.seq2seq.model import Encoding, Seq2SeqModel
from nlu.seq2seq.parser import CHECKPOINT_OWNER

DEFAULT_STEP_COUNT = 6_000
BATCH_SIZES = {"cpu": 16, "cuda": 256}
LEARNING_RATE = 2e-4
NEW_LAYER_LEARNING_RATES = {"symbol_": 1e-3, "pointer_": 6e-4}
EDIT_SHARE = 0.25
AUXILIARY_LOSS_WEIGHT = 0.2
VOCABULARY_SAMPLE_SIZE = 5_000


def train_seq2seq(request: TrainingRequest, on_progress: ProgressCallback = ignore_progress) -> None:
    device = select_device(request.device).name
    variant_count = 3 if device == "cuda" else 1  # a GPU consumes pairs faster than 16 cores generate them
    source = PairSource(request.menu, request.seed, request.pairs_path, EDIT_SHARE, variant_count)
    torch.manual_seed(request.seed)
    if request.initial_checkpoint:
        initial = load_checkpoint(request.initial_checkpoint, CHECKPOINT_OWNER)
        if initial.metadata["menu_phrases"].keys() != list_menu_phrases(request.menu).keys():
            raise InputError(f"{request.initial_checkpoint} was trained on another menu")
        vocabulary, graphs = OutputVocabulary(initial.metadata["symbols"]), initial.graphs or None
        model, pieces = Seq2SeqModel.from_checkpoint(initial), initial.metadata["pieces"]
    else:
        vocabulary, graphs = OutputVocabulary.from_menu(request.menu), None
        model, pieces = initialize_from_bart(
            request.menu, vocabulary, source.create_pairs(-1, VOCABULARY_SAMPLE_SIZE)
        )
    options = TrainingOptions.from_request(
        request, DEFAULT_STEP_COUNT, LEARNING_RATE, NEW_LAYER_LEARNING_RATES
    )
    factory = BatchFactory(source, pieces, vocabulary.symbols, BATCH_SIZES[device])
    train_network(model, factory, compute_loss, options, on_progress)
    metadata = {"pieces": pieces, **describe_training_menu(request.menu, vocabulary)}
    save_checkpoint(model.to_checkpoint(CHECKPOINT_OWNER, metadata, graphs), request.output_path)


def compute_loss(model: Seq2SeqModel, piece_ids: Tensor, exr_targets: Tensor, top_targets: Tensor) -> Tensor:
    """Return the mean loss of an utterance. The targets' last dimension holds a TargetPosition."""
    encoding = model.encode(piece_ids)
    losses = (_compute_target_loss(model, encoding, targets) for targets in (exr_targets, top_targets))
    return torch.stack(list(losses)).sum() / len(piece_ids)


def _compute_target_loss(model: Seq2SeqModel, encoding: Encoding, targets: Tensor) -> Tensor:
    """The attention and entity terms spare the model from discovering the alignment by itself."""
    input_ids, token_ids, attended_words, first_words, last_words, entity_ids = targets.unbind(-1)
    encoding = Encoding(*(tensor[: len(targets)] for tensor in encoding))
    positions = torch.arange(input_ids.shape[1], device=input_ids.device)[None]
    logits, _ = model.compute_logits(input_ids, positions, encoding)
    entity_states = encoding.states.take_along_dim(first_words.clamp_min(0)[..., None], 1)
    head_labels = attended_words[:, None].expand(logits.attention.shape[:-1])
    auxiliary_loss = (
        _sum_cross_entropy(logits.first_word, first_words)
        + _sum_cross_entropy(logits.last_word, last_words)
        + _sum_cross_entropy(logits.attention, head_labels) / 2
        + _sum_cross_entropy(model.symbol_head(entity_states), entity_ids) * 2
    )
    return _sum_cross_entropy(logits.tokens, token_ids) + AUXILIARY_LOSS_WEIGHT * auxiliary_loss


def _sum_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, -2), labels.flatten(), ignore_index=IGNORED, reduction="sum")
