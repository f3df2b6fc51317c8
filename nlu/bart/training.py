"""Training of the pointer on generated samples and, optionally, real conversations."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from nlu.bart.checkpoint import DEFAULT_CHECKPOINT, LABELS, PARSER_NAME, load_pointer_checkpoint
from nlu.bart.corpora import CorpusLabeler
from nlu.bart.dataset import IGNORED_LABEL, ChunkFactory
from nlu.bart.model import PointerModel
from nlu.bart.pretrained import initialize_network
from nlu.errors import InputError
from nlu.neural.checkpoint import save_checkpoint
from nlu.neural.devices import select_device
from nlu.neural.jobs import ProgressCallback, TrainingRequest, ignore_progress
from nlu.neural.training import TrainingOptions, train_network

DEFAULT_STEP_COUNT = 6_000
BATCH_SIZES = {"cpu": 24, "cuda": 128}
LEARNING_RATE, NEW_MODULE_LEARNING_RATE = 1.5e-4, 1.5e-3
NEW_MODULES = ("feature_embeddings", "distance_bias", "decision_embeddings", "draft_head", "decision_head")
"""The modules that have no pretrained weights."""
DRAFT_LOSS_WEIGHT = 0.5


def train_pointer(request: TrainingRequest, on_progress: ProgressCallback = ignore_progress) -> None:
    """Write a checkpoint to `request.output_path`. An interrupted run resumes from its last saved state."""
    if request.pairs_path:
        raise InputError("the BART pointer learns from labeled mentions, which a file of pairs does not have")
    graphs = None
    if request.initial_checkpoint:
        initial = load_pointer_checkpoint(request.initial_checkpoint)
        network, words = PointerModel.from_checkpoint(initial), initial.metadata["words"]
        graphs = initial.graphs or None
    else:
        network, words = initialize_network(request.seed)
    labeler = None
    if request.conversations_directory:
        labeler = CorpusLabeler(
            request.conversations_directory, request.initial_checkpoint or DEFAULT_CHECKPOINT
        )
    options = TrainingOptions(
        request.step_count or DEFAULT_STEP_COUNT,
        LEARNING_RATE,
        dict.fromkeys(NEW_MODULES, NEW_MODULE_LEARNING_RATE),
        seed=request.seed,
        device=request.device,
        max_seconds=request.max_seconds,
        state_path=request.output_path.with_suffix(".resume"),
        run_key=repr((request.initial_checkpoint, request.conversations_directory)),
    )
    device = select_device(request.device).name
    # On the CPU, a training step costs ten times as much for each sample as checking it does.
    mining_checkpoint = request.initial_checkpoint if device == "cpu" else None
    create_chunk = ChunkFactory(
        words, request.seed, BATCH_SIZES[device], labeler, mining_checkpoint=mining_checkpoint
    )
    train_network(network, create_chunk, compute_loss, options, on_progress)
    save_checkpoint(
        network.to_checkpoint(PARSER_NAME, {"words": words, **LABELS}, graphs), request.output_path
    )


def compute_loss(network: PointerModel, *batch: Tensor) -> Tensor:
    """Return the decoder's and the draft's cross-entropy for a TrainingBatch, per example."""
    *inputs, expected = batch
    step_states, memory, padding_bias, constraint, draft_logits = network.run_encoder(*inputs)
    logits = network.run_decoder(step_states, memory, padding_bias, constraint, expected.clamp_min(0))
    decoder_loss, draft_loss = (
        cross_entropy(scores.flatten(0, 1), expected.flatten(), ignore_index=IGNORED_LABEL, reduction="sum")
        for scores in (logits, draft_logits)
    )
    return (decoder_loss + DRAFT_LOSS_WEIGHT * draft_loss) / len(expected)
