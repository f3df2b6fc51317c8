"""Fine-tuning on corrections, mixed with generated utterances so that the rest is not forgotten."""

from __future__ import annotations

from dataclasses import replace

from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.neural.checkpoint import load_checkpoint, save_checkpoint
from nlu.neural.corrections import convert_correction
from nlu.neural.jobs import FineTuningRequest, ProgressCallback, ignore_progress
from nlu.neural.pairs import PairSource
from nlu.neural.training import TrainingOptions, train_network
from nlu.neural.words import PhraseRewriter, list_menu_phrases
from nlu.seq2seq.batches import BatchFactory
from nlu.seq2seq.model import Seq2SeqModel
from nlu.seq2seq.parser import CHECKPOINT_OWNER
from nlu.seq2seq.training import EDIT_SHARE, compute_loss

STEP_COUNT = 100
LEARNING_RATE = 3e-5
GENERATED_PER_BATCH = 12
CORRECTIONS_PER_BATCH = 4
SEED = 2**31


def fine_tune_seq2seq(request: FineTuningRequest, on_progress: ProgressCallback = ignore_progress) -> None:
    """A correction that no single EXR explains, such as one that changes two lines, is left out."""
    base = load_checkpoint(request.base_checkpoint, CHECKPOINT_OWNER)
    menu, metadata = request.menu, base.metadata
    if metadata["menu_phrases"].keys() != list_menu_phrases(menu).keys():
        raise InputError(f"it was not trained on the entries of the {menu.name} menu")
    matcher, rewriter = Matcher(menu), PhraseRewriter(list_menu_phrases(menu), metadata["menu_phrases"])
    pairs = [
        pair for each in request.corrections if (pair := convert_correction(each, matcher, menu, rewriter))
    ]
    if not pairs:
        raise InputError("none of the corrections is a list of new items or an edit of one line")
    source = PairSource(menu, SEED, edit_share=EDIT_SHARE)
    factory = BatchFactory(source, metadata["pieces"], metadata["symbols"], GENERATED_PER_BATCH)
    factory = replace(
        factory,
        corrections=pairs,
        corrections_per_batch=CORRECTIONS_PER_BATCH,
        pairs_per_chunk=25 * GENERATED_PER_BATCH,
    )
    model = Seq2SeqModel.from_checkpoint(base)
    options = TrainingOptions(
        STEP_COUNT, LEARNING_RATE, warm_up_fraction=0.1, seed=SEED, device=request.device
    )
    train_network(model, factory, compute_loss, options, on_progress)
    save_checkpoint(model.to_checkpoint(CHECKPOINT_OWNER, metadata, base.graphs), request.output_path)
