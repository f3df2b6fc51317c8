"""A parser's decisions: the clause boundaries, the act of each clause and the role of each mention."""

from enum import StrEnum
from typing import NamedTuple

from nlu.labels import Act
from nlu.matching.lattice import Mention, MentionType


class Role(StrEnum):
    WANT = "want"
    NOT = "not"
    HALF = "half"
    OTHER_HALF = "other_half"
    NOT_ON_HALF = "not_on_half"
    TARGET = "target"  # describes the line to edit
    DROP = "drop"  # to be removed from the line or replaced


NEGATIVE_ROLES = (Role.NOT, Role.NOT_ON_HALF, Role.DROP)
HALF_ROLES = (Role.HALF, Role.OTHER_HALF, Role.NOT_ON_HALF)


class LabeledMention(NamedTuple):
    mention: Mention
    role: Role = Role.WANT

    def has_type(self, *types: MentionType) -> bool:
        return self.mention.find_candidate(*types) is not None


class Clause(NamedTuple):
    act: Act
    mentions: tuple[LabeledMention, ...] = ()
