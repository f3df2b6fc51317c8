"""The decoder's output at one step: the act of the clause that starts there, if any, and the mention's role.

The first and last steps have no mention. They carry the acts that need none, such as UNDO.
"""

from collections.abc import Iterator, Sequence

from nlu.labels import CLAUSE_ACTS, EDIT_ACTS, Act
from nlu.matching.lattice import Mention, MentionType
from nlu.semantics import Clause, LabeledMention, Role

ACTS: tuple[Act | None, ...] = (None, *CLAUSE_ACTS)
ROLES: tuple[Role | None, ...] = (None, *Role)
DECISIONS = tuple((act, role) for act in ACTS for role in ROLES)
SKIP = 0
"""The index of the decision without an act or a role."""
STEP_TYPES: tuple[MentionType | None, ...] = (None, *MentionType)

_NON_NEGATABLE_TYPES = (MentionType.NUMBER, MentionType.SELECTOR, MentionType.SLOT)


def is_allowed(step_type: MentionType | None, act: Act | None, role: Role | None) -> bool:
    """Return whether the decoder may emit (`act`, `role`). Any allowed sequence gives a valid tree."""
    if step_type is None:
        return role is None and act not in (Act.ADD, Act.CHANGE, Act.SWAP, Act.CONFIRM)
    if role is None:
        return act is None
    if step_type in _NON_NEGATABLE_TYPES and role not in (Role.WANT, Role.TARGET):
        return False
    return act in (None, Act.ADD, Act.CONFIRM, Act.ASK_OPTIONS, *EDIT_ACTS)


def list_step_types(mentions: Sequence[Mention]) -> list[MentionType | None]:
    return [None, *(mention.candidates[0].type for mention in mentions), None]


def decode_clauses(decisions: Sequence[int], mentions: Sequence[Mention]) -> list[Clause]:
    clauses: list[tuple[Act, list[LabeledMention]]] = []
    accepts_mentions = False
    for decision, mention in zip(decisions, (None, *mentions, None), strict=True):
        act, role = DECISIONS[decision]
        if act or (role and not accepts_mentions):
            clauses.append((act or Act.ADD, []))
            accepts_mentions = mention is not None
        if role and mention:
            clauses[-1][1].append(LabeledMention(mention, role))
    return [Clause(act, tuple(labeled_mentions)) for act, labeled_mentions in clauses]


def encode_clauses(clauses: Sequence[Clause], mentions: Sequence[Mention]) -> list[int]:
    """Return the decision index for each step. A decision that is not allowed becomes SKIP."""
    step_types = list_step_types(mentions)
    decisions = [SKIP] * len(step_types)
    steps = {mention: step for step, mention in enumerate(mentions, 1)}
    for step, act, role in _iterate_decisions(clauses, steps):
        if is_allowed(step_types[step], act, role):
            decisions[step] = DECISIONS.index((act, role))
    return decisions


def _iterate_decisions(
    clauses: Sequence[Clause], steps: dict[Mention, int]
) -> Iterator[tuple[int, Act | None, Role | None]]:
    for clause_index, (act, labeled_mentions) in enumerate(clauses):
        if not labeled_mentions:
            yield (0 if clause_index == 0 and clauses[1:] else -1), act, None
        for index, (mention, role) in enumerate(labeled_mentions):
            yield steps[mention], None if index else act, role
