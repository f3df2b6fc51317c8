"""Coverage: the content words of an utterance that its reading does not account for."""

from collections.abc import Iterable, Sequence

from nlu.cart import Line
from nlu.cart.acts import Command, Edit, Operation
from nlu.matching.lattice import ARTICLE, VALUE_TYPES, Lattice, Mention, MentionType
from nlu.semantics.cues import match_marker

_CONTENT_TYPES = (
    *VALUE_TYPES,
    MentionType.FOOD,
    MentionType.UNKNOWN,
    MentionType.NUMBER,
    MentionType.QUALIFIER,
)


def find_unexplained(lattice: Lattice, explained: Iterable[Mention]) -> list[Mention]:
    """Return the content mentions and unknown words that overlap no mention of `explained`."""
    covered = {index for mention in explained for index in range(mention.start, mention.stop)}
    return [
        mention
        for mention in lattice.best_path
        if mention.candidates[0].type in _CONTENT_TYPES
        and mention.candidates[0].label != ARTICLE
        and covered.isdisjoint(range(mention.start, mention.stop))
        and not match_marker("FILLER", lattice, mention.start)
        and lattice.get_key(mention.start) != "one"
    ]


def find_expressed(lattice: Lattice, operations: Sequence[Operation]) -> list[Mention]:
    """Return the mentions whose entity, count or qualifier occurs in `operations`."""
    values: set[tuple[str, str]] = set()
    for operation in operations:
        if isinstance(operation, Command):
            continue
        choices, numbers = list(operation.choices), [operation.number]
        if isinstance(operation, Edit):
            choices += (*operation.dropped, *operation.target.choices)
            numbers.append(operation.target.number)
        values.update(choice.entity for choice in choices)
        values.update(("", choice.quantity) for choice in choices if choice.quantity)
        values.update(("", str(number)) for number in numbers if number)
    if total := sum(operation.number for operation in operations if isinstance(operation, Line)):
        values.add(("", str(total)))
    return [
        mention
        for mention in lattice.mentions
        if any(
            (each.label if each.type in VALUE_TYPES else "", each.value) in values
            for each in mention.candidates
        )
    ]
