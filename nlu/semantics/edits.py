"""Conversion of a CHANGE, SWAP, COPY or REMOVE clause to edits."""

from collections.abc import Sequence
from dataclasses import replace

from nlu.cart.acts import ALL, ALL_BUT, ANOTHER, FIRST, LAST, MULTIPLES, REST, Edit, Target
from nlu.inflection import is_plural
from nlu.labels import Act
from nlu.matching.lattice import ARTICLE, OFF_MENU_TYPES, Lattice, Mention, MentionType
from nlu.menu import Menu
from nlu.semantics.choices import build_choices, parse_count
from nlu.semantics.clauses import LabeledMention, Role
from nlu.semantics.items import ItemBuilder, group_items
from nlu.trees import merge_spans


def build_edits(act: Act, mentions: Sequence[LabeledMention], lattice: Lattice, menu: Menu) -> list[Edit]:
    """Return one edit for each target of the clause."""
    qualifiers = [
        each.mention for each in mentions if each.mention.candidates[0].type is MentionType.QUALIFIER
    ]
    multiple = lattice.get_key(qualifiers[0].start).upper() if qualifiers else ""
    has_value = any(each.has_type(MentionType.ADDON, MentionType.FOOD) for each in mentions)
    if multiple in MULTIPLES and (act is Act.COPY or not has_value):
        act = Act.COPY
        mentions = [each._replace(role=Role.TARGET) for each in mentions if each.mention not in qualifiers]
    else:
        multiple = ""
    if any(get_selector(each.mention) == ALL_BUT for each in mentions):
        act = Act.REMOVE
    target_mentions = _select_target_mentions(act, mentions)
    edit = _build_edit(act, [each for each in mentions if each not in target_mentions], menu)
    if edit is None:
        return []
    edit = replace(edit, span=merge_spans(each.mention.span for each in mentions))
    targets = [
        _build_target(item, act, lattice, menu)
        for part in _split_positions([each._replace(role=Role.TARGET) for each in target_mentions], lattice)
        for item in group_items(part, menu)
        if item.kind or not item.has_dish
    ]
    return [
        replace(edit, target=replace(target, which=multiple) if multiple else target) for target in targets
    ]


def get_selector(mention: Mention) -> str | None:
    candidate = mention.find_candidate(MentionType.SELECTOR)
    return candidate.value if candidate else None


def _select_target_mentions(act: Act, mentions: Sequence[LabeledMention]) -> list[LabeledMention]:
    if act is Act.REMOVE:
        return [
            each for each in mentions if each.role is Role.TARGET or not each.has_type(MentionType.NUMBER)
        ]
    values = [each for each in mentions if each.role is not Role.TARGET]
    only_qualifiers = bool(values) and all(
        each.has_type(MentionType.QUALIFIER) for each in values
    )  # "make the ham extra"
    return [
        each
        for each in mentions
        if (each.role is Role.TARGET and not (only_qualifiers and each.has_type(MentionType.ADDON)))
        or (each.role is Role.DROP and each.has_type(MentionType.KIND))
        or (each.has_type(MentionType.SELECTOR) and act is not Act.COPY)
    ]


def _split_positions(mentions: list[LabeledMention], lattice: Lattice) -> list[list[LabeledMention]]:
    """Split "the first and the third" into one list for each position."""
    parts: list[list[LabeledMention]] = [[]]
    has_position = False
    for labeled in mentions:
        selector = get_selector(labeled.mention) or ""
        if selector.isdecimal() or selector == LAST:
            if has_position and lattice.get_key(labeled.mention.start - 1) != "to":  # not "second to last"
                parts.append([])
            has_position = True
        parts[-1].append(labeled)
    return parts


def _build_edit(act: Act, mentions: Sequence[LabeledMention], menu: Menu) -> Edit | None:
    requested = group_items([each for each in mentions if each.role is Role.WANT], menu)[0]
    choices, dropped = [], []
    for labeled, choice in build_choices(mentions, menu, requested.kind):
        if labeled.role is Role.DROP or (choice.negated and not menu.slots[choice.slot].negatable):
            dropped.append(replace(choice, negated=False, half=0))
        else:
            choices.append(choice)
    is_off_menu = requested.has_type(*OFF_MENU_TYPES) and (requested.is_bare or requested.kind is None)
    if is_off_menu and (act is not Act.CHANGE or not requested.kind) and act is not Act.REMOVE:
        choices = [choice for choice in choices if choice.negated and not requested.has_dish]
        if act is not Act.CHANGE or not (choices or dropped):
            return None  # nothing is removed in exchange for something unavailable
    count = requested.count
    if (
        count
        and count.candidates[0].label == ARTICLE
        and not (act is Act.SWAP and requested.has_type(MentionType.NAME))
    ):
        count = None
    number = parse_count(count) if count else None
    states_item = requested.has_head or (
        act is Act.SWAP and requested.count and requested.has_type(MentionType.ADDON)
    )
    return Edit(
        Act.REMOVE if number == 0 else act,
        number=number or None,
        choices=tuple(choices),
        dropped=tuple(dropped),
        kind=requested.kind if states_item else None,
        number_span=count.span if count else None,
    )


def _build_target(item: ItemBuilder, act: Act, lattice: Lattice, menu: Menu) -> Target:
    mentions = [labeled.mention for labeled in item.mentions]
    selectors = [(selector, mention.start) for mention in mentions if (selector := get_selector(mention))]
    which, position = min(selectors, key=lambda pair: pair[0] == ALL, default=(None, 0))
    count = item.count
    number = (
        parse_count(count) if count and (count.candidates[0].label != ARTICLE or act is Act.REMOVE) else None
    )
    if which == ANOTHER:
        which, number = None, None if act is Act.COPY else number or 1
    elif which == ALL and count and number:
        # "all three" and "all three of them" are ALL; "three of them" is a count.
        which, number = (ALL, None) if position < count.start else (None, number)
    elif which and which != REST and number == 1 and count and count.start > position:
        number = None  # the pronoun of "the first one"
    elif which and which.isdecimal() and which != FIRST:
        number = None
    elif not (which or number):
        heads = [
            each.stop - 1 for each in mentions if each.find_candidate(MentionType.KIND, MentionType.OPTION)
        ]
        which = ALL if heads and is_plural(lattice.get_key(heads[-1])) else None
    choices = tuple(choice for _, choice in build_choices(item.mentions, menu, item.kind))
    return Target(
        item.kind if item.has_type(MentionType.KIND) else None, choices, which, number or None, item.span
    )
