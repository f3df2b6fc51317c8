"""The wording of items, which distinguishes an addition from a description or a restatement."""

from collections.abc import Sequence
from dataclasses import dataclass

from nlu.cart import Choice, Line
from nlu.inflection import is_plural
from nlu.matching.lattice import ARTICLE, VALUE_TYPES, Lattice, Mention, MentionType
from nlu.semantics.cues import (
    SENTENCE_ENDS,
    LatticeIndex,
    find_markers,
    get_token_range,
    has_marker,
    is_count,
    match_marker,
)


@dataclass(frozen=True, slots=True, eq=False)
class ItemSurface:
    line: Line
    tokens: range
    count: int | None
    """The stated count. None if the item has only an article or no count."""
    has_count: bool
    """Whether it has a count or an article."""
    has_head: bool
    """Whether it has the kind's noun or a name."""
    is_plural: bool
    is_partitive: bool
    """Whether its count is a pronoun, as in "one with olives"."""
    is_additional: bool
    """Whether a marker such as "another" says that it is new."""
    is_definite: bool
    ordinary: tuple[Choice, ...]
    """Its options whose phrase can also mean "ordinary"."""


@dataclass(frozen=True, slots=True)
class UtteranceMarkers:
    is_continuing: bool = False
    is_correction: bool = False
    is_recap: bool = False
    has_beneficiary: bool = False


def read_surfaces(lines: Sequence[Line], lattice: Lattice) -> list[ItemSurface]:
    """Return the wording of each line. That of a line without a span is read from the whole utterance."""
    index = LatticeIndex(lattice)
    ranges = [get_token_range(lattice, line.span) for line in lines]
    starts = [
        marker.start for marker in find_markers("ADDITIONAL", lattice) if not _is_content(marker.start, index)
    ]
    surfaces = []
    for position, (line, tokens) in enumerate(zip(lines, ranges, strict=True)):
        lead_in = min(ranges[position - 1].stop, tokens.start) if position else 0
        is_additional = any(lead_in <= start < tokens.stop for start in starts)
        surfaces.append(_read_surface(line, tokens, is_additional, index))
    return surfaces


def read_markers(items: Sequence[ItemSurface], lattice: Lattice, is_recap: bool) -> UtteranceMarkers:
    """Read the markers before the first item and after the last. `is_recap`: the parser found a recap."""
    content = [each for each in lattice.best_path if each.find_candidate(MentionType.KIND, *VALUE_TYPES)]
    start = items[0].tokens.start if items[0].line.span or not content else content[0].start
    stop = items[-1].tokens.stop if items[-1].line.span or not content else content[-1].stop
    sentence = max(
        (position + 1 for position in range(start) if lattice.get_key(position) in SENTENCE_ENDS), default=0
    )
    # An "and" far into the sentence only joins a list.
    is_continuing = any(
        lattice.get_key(marker.start) != "and" or marker.start - sentence <= 3
        for marker in find_markers("CONTINUING", lattice, sentence, start)
    )
    return UtteranceMarkers(
        is_continuing or has_marker("CONTINUING_AFTER", lattice, stop),
        has_marker("CORRECTING", lattice, 0, start) or has_marker("CORRECTING_AFTER", lattice, stop),
        is_recap
        or has_marker("RECAPPING", lattice, sentence, start)
        or has_marker("RECAPPING_AFTER", lattice, stop),
        has_marker("BENEFICIARY", lattice),
    )


def _is_content(position: int, index: LatticeIndex) -> bool:
    """Return whether the marker at `position` is a value, or the "more" of "more cheese"."""
    mention = index.by_start.get(position)
    if mention is None or is_count(index.by_stop.get(position)):
        return False
    qualifies = mention.find_candidate(MentionType.QUALIFIER) and index.is_followed_by(
        mention, MentionType.ADDON
    )
    return bool(qualifies or mention.find_candidate(*VALUE_TYPES))


def _read_surface(line: Line, tokens: range, is_additional: bool, index: LatticeIndex) -> ItemSurface:
    lattice = index.lattice
    mentions = [index.by_start[position] for position in tokens if position in index.by_start]
    heads = [each for each in mentions if each.find_candidate(MentionType.KIND, MentionType.NAME)]
    content = (
        each.start
        for each in mentions
        if each.find_candidate(MentionType.KIND, MentionType.QUALIFIER, *VALUE_TYPES)
    )
    content_start = next(content, tokens.stop)
    numbers = [
        each
        for each in mentions
        if (number := each.find_candidate(MentionType.NUMBER)) and number.value == str(line.number)
    ]

    def is_stated(number: Mention) -> bool:
        is_pronoun = (
            lattice.get_key(number.start) == "one" and number.start > content_start
        )  # "the large one"
        return number.candidates[0].label != ARTICLE and not is_pronoun

    counts = [number for number in numbers if is_stated(number)]
    is_counted = bool(counts) or line.number > 1
    return ItemSurface(
        line,
        tokens,
        count=line.number if is_counted else None,
        has_count=is_counted or any(number.start < content_start for number in numbers),
        has_head=bool(heads),
        is_plural=any(is_plural(lattice.get_key(head.stop - 1)) for head in heads),
        is_partitive=bool(counts) and not heads and content_start > counts[0].stop,
        is_additional=is_additional,
        is_definite=lattice.get_key(tokens.start - 1) in ("the", "my", "that"),
        ordinary=tuple(
            choice
            for choice in line.choices
            if choice.span and match_marker("ORDINARY", lattice, get_token_range(lattice, choice.span).start)
        ),
    )
