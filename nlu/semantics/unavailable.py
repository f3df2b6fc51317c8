"""Requests that the menu cannot satisfy."""

from collections.abc import Iterator

from nlu.labels import Act
from nlu.matching.lattice import ON_MENU_TYPES, Lattice, Mention, MentionType
from nlu.menu import Menu
from nlu.semantics.choices import bind_qualifiers, select_candidate
from nlu.semantics.clauses import HALF_ROLES, NEGATIVE_ROLES, Clause, Role
from nlu.semantics.cues import get_keys, has_marker
from nlu.semantics.items import group_items
from nlu.trees import Span, merge_spans


def find_unavailable(clause: Clause, menu: Menu) -> list[Span]:
    """Return the spans of off-menu food, and of options, qualifiers and halves that an item does not take."""
    if clause.act is Act.REMOVE:
        return []
    spans: list[Span] = []
    previous_stop = None
    for mention, role in clause.mentions:
        if mention.candidates[0].type is MentionType.FOOD and role not in (*NEGATIVE_ROLES, Role.TARGET):
            start = spans.pop()[0] if mention.start == previous_stop else mention.span[0]
            spans.append((start, mention.span[1]))
            previous_stop = mention.stop
    return sorted([*spans, *_find_unsupported(clause, menu)])


def _find_unsupported(clause: Clause, menu: Menu) -> Iterator[Span]:
    qualifiers = bind_qualifiers(clause.mentions, menu)
    for mention, role in clause.mentions:
        slots = [menu.slots[each.label] for each in mention.candidates if each.type is MentionType.ADDON]
        if slots and role not in (*NEGATIVE_ROLES, Role.TARGET):
            qualifier = qualifiers[mention].mention if mention in qualifiers else None
            if qualifier and not (
                qualifier.candidates[0].value.isdecimal() or any(slot.qualifiable for slot in slots)
            ):
                yield merge_spans([qualifier.span, mention.span]) or mention.span
            elif role in HALF_ROLES and not any(slot.halves for slot in slots):
                yield mention.span
    mentions = [each.mention for each in clause.mentions if each.has_type(*ON_MENU_TYPES)]
    if clause.act is not Act.ADD or any(
        all(select_candidate(each, menu, kind) for each in mentions) for kind in menu.items
    ):
        return
    for item in group_items(clause.mentions, menu):
        for mention, role in item.incompatible_values:
            if role is Role.WANT and not mention.find_candidate(MentionType.ADDON):
                yield mention.span


def find_requested_foods(lattice: Lattice) -> list[Mention]:
    """Return the off-menu foods without a refusal before them, for a parser that labels no mentions."""
    foods: list[Mention] = []
    refused_stop = -9
    for mention in lattice.best_path:
        is_listed = (
            get_keys(lattice, refused_stop, mention.start) in (["or"], ["nor"], [","])
            if refused_stop > 0
            else False
        )
        if is_listed or has_marker("REFUSING", lattice, max(mention.start - 2, 0), mention.start):
            refused_stop = mention.stop
        elif mention.candidates[0].type is MentionType.FOOD:
            foods.append(mention)
    return foods
