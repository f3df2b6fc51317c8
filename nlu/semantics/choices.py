"""Conversion of labeled mentions to choices: their entities, qualifiers and halves."""

from collections.abc import Sequence
from dataclasses import replace

from nlu import limits
from nlu.cart import Choice
from nlu.errors import InputError
from nlu.labels import LIGHT
from nlu.matching.lattice import VALUE_TYPES, Mention, MentionCandidate, MentionType
from nlu.menu import Menu
from nlu.semantics.clauses import HALF_ROLES, LabeledMention, Role

_QUALIFIABLE_TYPES = (MentionType.ADDON, MentionType.FOOD, MentionType.OPTION, MentionType.SLOT)


def select_candidate(mention: Mention, menu: Menu, kind: str) -> MentionCandidate | None:
    """Return the meaning of `mention` in an item of `kind`. A value takes precedence over the kind's noun."""
    slots, kind_candidate = menu.items[kind].slots, None
    for candidate in mention.candidates:
        if candidate.type in VALUE_TYPES and candidate.label in slots:
            return candidate
        if candidate.type is MentionType.KIND and candidate.label == kind:
            kind_candidate = candidate
    return kind_candidate


def parse_count(mention: Mention) -> int:
    digits = mention.candidates[0].value
    if len(digits) > 9 or int(digits) > limits.MAX_QUANTITY:
        raise InputError(f"a quantity is above the limit of {limits.MAX_QUANTITY:,}")
    return int(digits)


def build_choices(
    mentions: Sequence[LabeledMention], menu: Menu, kind: str | None
) -> list[tuple[LabeledMention, Choice]]:
    """Return the choice of each mention that is a value, as a value of `kind` where possible."""
    qualifiers, halves = bind_qualifiers(mentions, menu), _assign_halves(mentions)
    pairs = []
    for labeled in mentions:
        mention = labeled.mention
        candidate = select_candidate(mention, menu, kind) if kind else None
        candidate = (
            candidate or mention.find_candidate(MentionType.ADDON) or mention.find_candidate(*VALUE_TYPES)
        )
        if candidate and candidate.type in VALUE_TYPES:
            half = halves.get(mention, 0) if menu.slots[candidate.label].halves else 0
            negated = labeled.role in (Role.NOT, Role.NOT_ON_HALF)
            choice = Choice(candidate.label, candidate.value, negated, half=half, span=mention.span)
            qualifier = qualifiers.get(mention)
            pairs.append((labeled, _qualify_choice(choice, qualifier, menu) if qualifier else choice))
    return pairs


def bind_qualifiers(mentions: Sequence[LabeledMention], menu: Menu) -> dict[Mention, LabeledMention]:
    """Map each value to its qualifier. A qualifier binds to the next value if near, else to the previous."""

    def is_qualifiable(mention: Mention) -> bool:
        candidate = mention.find_candidate(*_QUALIFIABLE_TYPES[:2]) or mention.find_candidate(
            *_QUALIFIABLE_TYPES
        )
        if candidate is None or candidate.type in _QUALIFIABLE_TYPES[:2]:
            return candidate is not None
        return menu.slots[candidate.label].qualifiable

    bound: dict[Mention, LabeledMention] = {}
    following: Mention | None = None
    for index in reversed(range(len(mentions))):
        mention = mentions[index].mention
        if mention.candidates[0].type is MentionType.QUALIFIER:
            previous = (
                mentions[index - 1].mention if index and is_qualifiable(mentions[index - 1].mention) else None
            )
            is_near = following and (following.start - mention.stop <= 3 or not previous)
            if value := following if is_near else previous:
                bound.setdefault(value, mentions[index])
        elif is_qualifiable(mention):
            following = mention
    return bound


def _qualify_choice(choice: Choice, qualifier: LabeledMention, menu: Menu) -> Choice:
    slot, quantity = menu.slots[choice.slot], qualifier.mention.candidates[0].value
    if quantity.isdecimal():
        count = parse_count(qualifier.mention)
        if not slot.countable or count < 2 or choice.negated:
            return choice if count else replace(choice, negated=True)
        return replace(choice, quantity=str(count), quantity_span=qualifier.mention.span)
    if not slot.qualifiable:
        return choice
    # A negated LIGHT is a request for it: "not too much cheese".
    negated = (choice.negated or qualifier.role is Role.NOT) and quantity != LIGHT
    return replace(choice, negated=negated, quantity=quantity, quantity_span=qualifier.mention.span)


def _assign_halves(mentions: Sequence[LabeledMention]) -> dict[Mention, int]:
    """NOT_ON_HALF is on the last half mentioned, unless words such as "on one half and" have closed it."""
    halves: dict[Mention, int] = {}
    half, previous = 1, None
    for mention, role in mentions:
        if role in HALF_ROLES:
            is_closed = previous is not None and mention.start - previous.stop > 4
            half = {Role.HALF: 1, Role.OTHER_HALF: 2}.get(role, 2 if is_closed else half)
            halves[mention], previous = half, mention
    return halves
