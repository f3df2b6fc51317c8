"""Acorn's input: a speech act over semantic terms."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Term = frozenset[tuple[str, Any]]
"""Features and their values. A value is a symbol, a number, a term or a tuple of terms."""


class SpeechAct(StrEnum):
    TELL = "tell"
    ACCEPT = "accept"
    YN_QUESTION = "yn-question"
    WH_QUESTION = "wh-question"


@dataclass(frozen=True, slots=True)
class Utterance:
    act: SpeechAct
    root: Term = frozenset()


def make_term(concept: Hashable = None, /, **features: Hashable) -> Term:
    """Return a term of the class `concept`. Empty features are left out."""
    return frozenset((name, value) for name, value in {"class": concept, **features}.items() if value)


def coordinate_terms(members: Sequence[Term], conjunction: str = "and") -> Term:
    if len(members) == 1:
        return members[0]
    return make_term(front=make_series(members[:-1]), conjunction=conjunction, last=members[-1])


def make_series(members: Sequence[Term], separator: str = "comma") -> Term:
    """Return a balanced binary term, so that the forest's depth is logarithmic in the number of `members`."""
    if len(members) == 1:
        return members[0]
    middle = len(members) // 2
    left, right = make_series(members[:middle], separator), make_series(members[middle:], separator)
    return make_term(left=left, separator=separator, right=right)
