"""Realization of a derivation: a text with disfluencies, and clauses aligned to the matcher's mentions."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from nlu.discourse import prepare_lattice
from nlu.generator.filling import PlaceholderFiller, SampleRejected
from nlu.labels import Act
from nlu.matching.lattice import Lattice, Mention, MentionCandidate, MentionType
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.semantics import Clause, LabeledMention, Role
from nlu.trees import Span

UNMASKED_PROBABILITY = 0.35
"""The share of lattices that skip discourse masking, so that parsers also learn what the masking misses."""

_PUNCTUATION = (",", ".", "?", "!", ";", ":")
_FILLERS = (
    " uh",
    ", um,",
    " like",
    ", you know,",
    " just",
    " really",
    " please",
    ", i think,",
    ",",
    ",",
    ".",
)
"""Inserted before any token. They include the stray punctuation of a speech recognizer."""
_DISFLUENCY_RATES = (0, 0, 0, 0.02, 0.03, 0.09)
_OPTIONAL_WORDS = frozenset({"i", "to", "the", "would", "is", "it", "of"})
"""Typed chat omits these."""


class _LabeledSpan(NamedTuple):
    span: Span
    role: Role
    expected: MentionCandidate | MentionType | None


_SpanClause = tuple[Act, list[_LabeledSpan]]


def realize_tokens(
    tokens: Sequence[str], menu: Menu, matcher: Matcher, random: Random
) -> tuple[Lattice, tuple[Clause, ...]]:
    """Raise SampleRejected if a labeled phrase has no mention, or one with another meaning."""
    text, span_clauses = _build_text(tokens, PlaceholderFiller(menu, random), random)
    lattice = matcher.match(text)
    if random.random() >= UNMASKED_PROBABILITY:
        lattice = prepare_lattice(lattice, menu)
    return lattice, tuple(_align_clauses(span_clauses, lattice))


def _build_text(
    tokens: Sequence[str], filler: PlaceholderFiller, random: Random
) -> tuple[str, list[_SpanClause]]:
    is_punctuated, disfluency_rate = random.random() < 0.6, random.choice(_DISFLUENCY_RATES)
    text = ""
    role: Role | None = Role.WANT
    clauses: list[_SpanClause] = []
    for token in tokens:
        prefix, expected = token[0], None
        if prefix == "<":
            if token[1:-1] in Act.__members__:
                clauses.append((Act(token[1:-1]), []))
                role = Role.WANT
            else:
                role = None if token == "<skip>" else Role(token[1:-1])
        elif prefix == "@":
            filler.apply_directive(token[1:])
        elif token in _PUNCTUATION:
            text += token if is_punctuated and text[-1:].isalnum() else ""
        elif prefix != "%":
            if prefix == "$":
                phrase, expected = filler.fill(token[1:])
            else:
                phrase = token.lstrip("*").replace("_", " ").split("~")[-filler.is_plural]
            if phrase and random.random() < disfluency_rate:
                text, phrase = _add_disfluency(text, phrase, prefix not in "$*", filler, random)
            if not phrase:
                continue
            if phrase[0] in "aeiou" and re.search(r"\ba$", text):
                text += "n"
            start = len(text) + bool(text)
            text = f"{text} {phrase}" if text else phrase
            if (
                prefix in "$*"
                and role
                and clauses
                and (token != "$slot" or clauses[-1][0] is Act.ASK_OPTIONS)
            ):
                clauses[-1][1].append(_LabeledSpan((start, len(text)), role, expected))
    return text, clauses


def _add_disfluency(
    text: str, phrase: str, is_literal: bool, filler: PlaceholderFiller, random: Random
) -> tuple[str, str]:
    """Return `text` and the next `phrase` with a filler, a repetition, an omission or a typing error."""
    draw = random.random()
    if is_literal and draw < 0.15:
        return text, f"{phrase} {phrase}"
    if is_literal and draw < 0.4 and phrase in _OPTIONAL_WORDS:
        return text, ""
    if is_literal and draw < 0.3 and len(phrase) > 4:
        index = random.randrange(1, len(phrase) - 1)
        return text, phrase[:index] + phrase[index + 1 :]
    if not text:
        return text, phrase
    return text + (f" {filler.fill('word')[0]}" if draw > 0.92 else random.choice(_FILLERS)), phrase


def _align_clauses(span_clauses: list[_SpanClause], lattice: Lattice) -> Iterator[Clause]:
    used: set[Mention] = set()
    for act, labeled_spans in span_clauses:
        labeled_mentions = []
        for (start, end), role, expected in labeled_spans:
            mentions = [other for other in lattice.best_path if other.span[0] < end and start < other.span[1]]
            if (
                used.intersection(mentions)
                or not mentions
                or (expected and not _matches_expected(mentions, expected))
            ):
                raise SampleRejected
            used.update(mentions)
            labeled_mentions += [LabeledMention(mention, role) for mention in mentions]
        if labeled_mentions or act is not Act.ADD:
            yield Clause(act, tuple(labeled_mentions))


def _matches_expected(mentions: list[Mention], expected: MentionCandidate | MentionType) -> bool:
    candidates = mentions[0].candidates if len(mentions) == 1 else ()
    return any(expected in (candidate, candidate.type) for candidate in candidates)
