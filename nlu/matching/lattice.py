"""The matcher's output: tokens and the mentions that span them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from nlu.matching.tokens import Token
from nlu.trees import Span


class MentionType(StrEnum):
    """The role of a mention, independent of the menu. Grammars and checkpoints store the values."""

    KIND = "kind"  # a phrase of an item kind
    NAME = "name"  # a value of a slot that names an item
    OPTION = "pick"  # a value of a single-valued slot
    ADDON = "addon"  # a value of a multi-valued slot
    QUALIFIER = "amount"  # extra, light, or the count of an add-on
    NUMBER = "number"
    SELECTOR = "which"  # the second, both, the rest
    SLOT = "slot"  # a phrase of a slot, as in "what sizes are there"
    FOOD = "food"  # food, drink or a measure that is not on the menu
    UNKNOWN = "strange"  # any other word outside the common vocabulary


VALUE_TYPES = (MentionType.NAME, MentionType.OPTION, MentionType.ADDON)
ON_MENU_TYPES = (MentionType.KIND, *VALUE_TYPES)
OFF_MENU_TYPES = (MentionType.FOOD, MentionType.UNKNOWN)

ARTICLE, POSTFIX = "article", "postfix"
"""Labels of a NUMBER: "a", and a count after its item ("x2")."""
DISH, INGREDIENT, MEASURE = "dish", "ingredient", "measure"
"""Labels of a FOOD: an item of its own, an add-on, or a number with a unit."""


class MentionCandidate(NamedTuple):
    type: MentionType
    label: str = ""
    """The item kind, the slot, or one of the labels above."""
    value: str = ""


class Mention(NamedTuple):
    start: int
    stop: int
    """The mention covers `tokens[start:stop]`."""
    candidates: tuple[MentionCandidate, ...]
    span: Span
    score: float = 0.0
    """A log probability: 0 if exact, lower if inflected, partial, misspelled or a phonetic match."""
    options: tuple[MentionCandidate, ...] = ()
    """The entries that an ambiguous partial name fits. Such a mention is a KIND or a FOOD."""

    def find_candidate(self, *types: MentionType) -> MentionCandidate | None:
        for candidate in self.candidates:
            if candidate.type in types:
                return candidate
        return None


@dataclass(frozen=True, slots=True)
class Lattice:
    text: str
    tokens: tuple[Token, ...]
    mentions: tuple[Mention, ...]
    """All mentions, including overlapping ones, ordered by `start`."""
    best_path: tuple[Mention, ...]
    """The highest-scoring set of non-overlapping mentions."""

    def get_key(self, index: int) -> str:
        """Return the key of the token at `index`, or "" if `index` is out of range."""
        return self.tokens[index].key if 0 <= index < len(self.tokens) else ""
