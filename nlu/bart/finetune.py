"""Fine-tuning on corrections, mixed with generated samples to prevent forgetting."""

from contextlib import suppress
from itertools import islice

from nlu.bart.checkpoint import PARSER_NAME, load_pointer_checkpoint
from nlu.bart.dataset import ChunkFactory
from nlu.bart.decisions import decode_clauses
from nlu.bart.model import PointerModel
from nlu.bart.parser import BartParser
from nlu.bart.search import enumerate_decisions, list_step_options
from nlu.bart.training import LEARNING_RATE, NEW_MODULE_LEARNING_RATE, NEW_MODULES, compute_loss
from nlu.cart import write_cart
from nlu.context import DialogueContext
from nlu.discourse import prepare_lattice
from nlu.errors import InputError
from nlu.generator import Sample
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.neural.checkpoint import save_checkpoint
from nlu.neural.jobs import Correction, FineTuningRequest, ProgressCallback, TrainingProgress, ignore_progress
from nlu.neural.training import TrainingOptions, train_network
from nlu.semantics.interpreter import predict_cart
from nlu.trees import is_exact_match

STEP_COUNT = 180
LEARNING_RATE_FACTOR = 0.3
BATCH_SIZE, CORRECTIONS_PER_BATCH = 24, 8
MAX_CANDIDATES = 6_000
"""The number of decision sequences that are tried for one correction."""
SEED = 2**31


def fine_tune_pointer(request: FineTuningRequest, on_progress: ProgressCallback = ignore_progress) -> None:
    """A correction that no decision sequence explains, such as one with a new menu word, is not used."""
    menu = request.menu
    parser, matcher = BartParser(menu, "cpu", request.base_checkpoint), Matcher(menu)
    samples = []
    for correction in request.corrections:
        on_progress(TrainingProgress(0, STEP_COUNT))
        if sample := _label_correction(correction, parser, matcher, menu):
            samples.append(sample)
    if not samples:
        raise InputError("no correction can be learned from the words that the menu knows; teach the phrases")

    base = load_pointer_checkpoint(request.base_checkpoint)
    network = PointerModel.from_checkpoint(base)
    create_chunk = ChunkFactory(
        base.metadata["words"], SEED, BATCH_SIZE, None, samples, CORRECTIONS_PER_BATCH
    )
    options = TrainingOptions(
        STEP_COUNT,
        LEARNING_RATE * LEARNING_RATE_FACTOR,
        dict.fromkeys(NEW_MODULES, NEW_MODULE_LEARNING_RATE * LEARNING_RATE_FACTOR),
        device=request.device,
    )
    train_network(network, create_chunk, compute_loss, options, on_progress)
    save_checkpoint(
        network.to_checkpoint(PARSER_NAME, base.metadata, base.graphs or None), request.output_path
    )


def _label_correction(
    correction: Correction, parser: BartParser, matcher: Matcher, menu: Menu
) -> Sample | None:
    """A correction gives only the cart, so search for the nearest decisions that produce it."""
    lattice = prepare_lattice(matcher.match(correction.text), menu)
    context, expected = DialogueContext(correction.cart_before), write_cart(correction.cart_after)
    (probabilities,) = parser.predict_probabilities([lattice], context)
    for decisions in islice(enumerate_decisions(list_step_options(probabilities, lattice)), MAX_CANDIDATES):
        clauses = tuple(decode_clauses(decisions, lattice.best_path))
        with suppress(InputError):
            if is_exact_match(write_cart(predict_cart(clauses, lattice, menu, context)), expected):
                return Sample(menu, lattice, clauses, context)
    return None
