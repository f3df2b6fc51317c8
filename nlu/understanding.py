"""The one pipeline from text to meaning: match, annotate, run the parsers, select an answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod

from nlu.confidence import select_parse
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.discourse import Annotation, annotate, mask_lattice
from nlu.errors import InputError
from nlu.matching.lattice import Lattice
from nlu.matching.matcher import Matcher
from nlu.parsing import Parse, Parser, ParseStatus, Reading
from nlu.registry import PARSERS
from nlu.transcript import UncertainWord
from nlu.trees import is_exact_match

CONFIDENCE_THRESHOLD = 0.8
"""Cart lines from a turn with a lower confidence are marked as unsure."""

_SURROGATE = re.compile("[\ud800-\udfff]")  # valid in JSON, but no tokenizer can encode it


@dataclass(frozen=True, slots=True)
class Understanding:
    text: str
    parses: tuple[Parse, ...]
    """The parses that answered."""
    chosen: Parse
    confidence: float
    """The probability that the chosen parse is correct, given all the evidence of the turn."""
    unanswered: tuple[Parse, ...] = ()
    """The abstentions and failures."""
    annotation: Annotation = field(default_factory=Annotation)
    uncertain_words: tuple[UncertainWord, ...] = ()
    lattice: Lattice | None = field(default=None, repr=False, compare=False)

    @property
    def agreed(self) -> bool:
        return all(is_exact_match(parse.best.exr, self.chosen.best.exr) for parse in self.parses)

    @property
    def unsure(self) -> bool:
        return self.confidence < CONFIDENCE_THRESHOLD

    @property
    def unknown(self) -> list[str]:
        return [self.text[start:end] for start, end in self.chosen.best.unknown]

    def get_parse(self, name: str) -> Parse | None:
        """Return the named parser's parse, answered or not, or None if it did not run."""
        return next((parse for parse in (*self.parses, *self.unanswered) if parse.parser == name), None)


class _UnlistedCartContext(DialogueContext):
    """There is a cart, but its lines are not given: edits are parsed, and nothing is refined."""

    @property
    def ongoing(self) -> bool:
        return True


def understand(
    texts: Sequence[str],
    matcher: Matcher,
    parsers: Sequence[Parser],
    context: DialogueContext | bool = NO_CONTEXT,
    spoken: bool = False,
    uncertain_words: Sequence[UncertainWord] = (),
    fallback: Parser | None = None,
) -> list[Understanding]:
    """Return one Understanding for each text, all in the same `context`.

    A bool `context` says only whether there is a cart. A parser that is unavailable returns no parses.
    `fallback` parses the texts that no other parser answers.
    """
    menu = matcher.menu
    if isinstance(context, bool):
        context = _UnlistedCartContext() if context else NO_CONTEXT
    texts = [_SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text) for text in texts]
    matched = [matcher.match(text, spoken) for text in texts]
    annotations = [annotate(lattice, menu) for lattice in matched]
    lattices = list(map(mask_lattice, matched, annotations))
    batches = _run_parsers(parsers, lattices, context)
    understandings = []
    for text, lattice, annotation, *parses in zip(texts, lattices, annotations, *batches, strict=True):
        answers = tuple(parse for parse in parses if parse.status is ParseStatus.ANSWERED)
        unanswered = tuple(parse for parse in parses if parse.status is not ParseStatus.ANSWERED)
        if not answers and fallback:
            answers = tuple(fallback.parse([lattice], context))
        if not answers:
            raise InputError(f"no parser answered: {'; '.join(parse.reason for parse in unanswered)}")
        voters = [
            parse for parse in answers if parse.parser not in PARSERS or PARSERS[parse.parser].is_default
        ]
        chosen, confidence = select_parse(lattice, voters or answers, context, menu)
        confidence *= prod(word.probability for word in uncertain_words)
        understandings.append(
            Understanding(
                text, answers, chosen, confidence, unanswered, annotation, tuple(uncertain_words), lattice
            )
        )
    return understandings


def _run_parsers(
    parsers: Sequence[Parser], lattices: Sequence[Lattice], context: DialogueContext
) -> list[list[Parse]]:
    """A parser that verifies drafts receives the first parser's answers, which only make it faster."""
    batches: list[list[Parse]] = []
    for parser in parsers:
        spec, options = PARSERS.get(getattr(parser, "name", "")), {}
        if batches and spec and "drafts" in spec.options:
            options["drafts"] = [
                Reading(each.best.exr, each.best.top) if each.readings else None for each in batches[0]
            ]
        if batch := parser.parse(lattices, context, **options):
            batches.append(batch)
    return batches
