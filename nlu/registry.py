"""The parser registry. The engine, the commands, training and the window all work from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nlu import ASSETS
from nlu.errors import InputError
from nlu.parsing import Notation

ALL = "all"


class PaperScores(NamedTuple):
    """Exact match in percent, from Tables 1 and 9 of the PIZZA paper."""

    dev: float
    test: float


@dataclass(frozen=True)
class ParserSpec:
    """Entry points are `module:name` strings, so that a parser is imported only when it is selected."""

    name: str
    title: str
    description: str
    notation: Notation
    factory: str
    """Called with `(menu)`, or with `(menu, device, checkpoint)` if there is a `checkpoint`."""
    checkpoint: Path | None = None
    """The shipped weights. Parsers with the same path share their training."""
    trainer: str | None = None
    fine_tuner: str | None = None
    is_menu_specific: bool = False
    """Whether a checkpoint serves only the entries that it was trained on."""
    paper_scores: PaperScores | None = None
    is_default: bool = False
    """Default parsers vote on the cart. The others do only if no default parser answers."""
    substitute: str | None = None
    """The parser that the window shows in place of this one when it abstains."""
    options: frozenset[str] = frozenset()
    """The keyword arguments that its `parse` accepts, such as `constrained`."""


def _get_checkpoint_path(package: str) -> Path:
    return ASSETS / package / "model.safetensors"


PARSERS = {
    spec.name: spec
    for spec in (
        ParserSpec(
            "pcfg",
            "PCFG",
            "A probabilistic grammar with semantic actions over the matcher's mentions.",
            Notation.EXR,
            "nlu.pcfg:PcfgParser",
            paper_scores=PaperScores(69.5, 68.0),
            is_default=True,
        ),
        ParserSpec(
            "bart",
            "BART pointer",
            "A pruned BART that labels the matcher's mentions and shares the PCFG's interpreter.",
            Notation.EXR,
            "nlu.bart:BartParser",
            _get_checkpoint_path("bart"),
            trainer="nlu.bart.training:train_pointer",
            fine_tuner="nlu.bart.finetune:fine_tune_pointer",
            is_default=True,
        ),
        ParserSpec(
            "bart-exr",
            "BART EXR",
            "A sequence-to-sequence BART that reads the words and writes EXR token by token.",
            Notation.EXR,
            "nlu.seq2seq:BartExrParser",
            _get_checkpoint_path("seq2seq"),
            trainer="nlu.seq2seq.training:train_seq2seq",
            is_menu_specific=True,
            paper_scores=PaperScores(81.3, 78.6),
            options=frozenset({"drafts", "constrained"}),
            fine_tuner="nlu.seq2seq.finetune:fine_tune_seq2seq",
            is_default=True,
            substitute="bart",
        ),
        ParserSpec(
            "bart-top",
            "BART TOP",
            "The same BART, writing TOP. Entity resolution turns that into EXR.",
            Notation.TOP,
            "nlu.seq2seq:BartTopParser",
            _get_checkpoint_path("seq2seq"),
            trainer="nlu.seq2seq.training:train_seq2seq",
            is_menu_specific=True,
            paper_scores=PaperScores(63.9, 62.2),
            options=frozenset({"drafts", "constrained"}),
        ),
        ParserSpec(
            "bart-decoupled",
            "BART TOP-Decoupled",
            "The same BART, writing TOP-Decoupled. Entity resolution turns that into EXR.",
            Notation.DECOUPLED,
            "nlu.seq2seq:BartDecoupledParser",
            _get_checkpoint_path("seq2seq"),
            trainer="nlu.seq2seq.training:train_seq2seq",
            is_menu_specific=True,
            paper_scores=PaperScores(74.6, 71.7),
            options=frozenset({"drafts", "constrained"}),
        ),
        ParserSpec(
            "pipeline",
            "Pipeline",
            "Intent segmentation, then entity tagging, then entity resolution.",
            Notation.TOP,
            "nlu.pipeline:PipelineParser",
            _get_checkpoint_path("pipeline"),
            trainer="nlu.pipeline.model:train",
            is_menu_specific=True,
            paper_scores=PaperScores(68.1, 64.1),
        ),
        ParserSpec(
            "lstm",
            "LSTM",
            "An LSTM encoder-decoder with attention, trained from scratch.",
            Notation.DECOUPLED,
            "nlu.lstm:LstmParser",
            _get_checkpoint_path("lstm"),
            trainer="nlu.lstm.model:train",
            is_menu_specific=True,
            paper_scores=PaperScores(46.6, 42.2),
        ),
        ParserSpec(
            "rnng",
            "RNNG",
            "A recurrent neural network grammar with beam search.",
            Notation.TOP,
            "nlu.rnng:RnngParser",
            _get_checkpoint_path("rnng"),
            trainer="nlu.rnng.model:train",
            is_menu_specific=True,
            paper_scores=PaperScores(55.1, 50.3),
        ),
        ParserSpec(
            "insertion",
            "Insertion transformer",
            "A transformer that inserts TOP's brackets between the words, in parallel.",
            Notation.TOP,
            "nlu.insertion:InsertionParser",
            _get_checkpoint_path("insertion"),
            trainer="nlu.insertion.model:train",
            is_menu_specific=True,
            paper_scores=PaperScores(50.7, 47.9),
        ),
    )
}
DEFAULT_PARSERS = tuple(name for name, spec in PARSERS.items() if spec.is_default)
BASELINE_PARSER = DEFAULT_PARSERS[0]
"""Needs no weights and never abstains, so it answers when no selected parser does."""


def get_parser_title(name: str) -> str:
    """Return the display title. A parser outside the registry, as in an imported flag, keeps its name."""
    return PARSERS[name].title if name in PARSERS else name


def resolve_parser_names(names: Iterable[str] | None) -> tuple[str, ...]:
    """Return `names` without duplicates and with `all` expanded, or the default parsers if there are none."""
    requested = [name for each in names or () if (name := each.strip().lower())]
    for name in requested:
        if name != ALL and name not in PARSERS:
            raise InputError(f"there is no parser {name}; choose from {', '.join(PARSERS)} or {ALL}")
    return tuple(PARSERS if ALL in requested else dict.fromkeys(requested)) or DEFAULT_PARSERS
