"""Example utterances for a menu that defines none."""

import re
from collections.abc import Iterator

from nlu.inflection import get_inflect_engine, is_plural, pluralize, singularize
from nlu.matching.tokens import stem_phrase
from nlu.menu.model import Entry, ItemKind, Menu, Slot

MAX_ORDER_EXAMPLES = 4


def generate_examples(menu: Menu) -> dict[str, tuple[str, ...]]:
    """Return `menu.examples`, or deterministic examples built from the menu's entries, by group title."""
    if menu.examples:
        return menu.examples
    kinds = list(menu.items.values())
    first_kind, last_kind = kinds[0], kinds[-1]
    orders = [
        _describe_item(menu, kinds[index % len(kinds)], index // len(kinds), count=1 + index % 2)
        for index in range(MAX_ORDER_EXAMPLES - 1)
    ]
    if kinds[1:] or first_kind.named_by:
        second_item = _describe_item(menu, last_kind, -1, has_addons=False)
        orders.insert(
            1, f"can I get {_describe_item(menu, first_kind, 0, has_addons=False)} and {second_item}?"
        )
    groups = {
        "Orders": orders,
        "Questions": list(_generate_questions(menu, first_kind)),
        "Changing the order": [*_generate_edits(menu, first_kind), "that's all"],
    }
    return {
        title: tuple(dict.fromkeys(text[0].upper() + text[1:] for text in texts))
        for title, texts in groups.items()
    }


def _select_entry(slot: Slot, index: int) -> Entry:
    entries = list(slot.entries.values())
    return entries[index % len(entries)]


def _list_addon_slots(menu: Menu, kind: ItemKind) -> list[Slot]:
    return [menu.slots[label] for label in kind.slots if menu.slots[label].many and label != kind.named_by]


def _list_option_slots(menu: Menu, kind: ItemKind) -> list[Slot]:
    return [menu.slots[label] for label in kind.required if menu.is_option_slot(label)]


def _get_head(menu: Menu, kind: ItemKind, index: int) -> str:
    name = _select_entry(menu.slots[kind.named_by], index).name if kind.named_by else kind.name
    return re.sub(r"(?<=\w)\s*\([^()]*\)$", "", name)


def _describe_item(menu: Menu, kind: ItemKind, index: int, count: int = 1, has_addons: bool = True) -> str:
    """Return a noun phrase for one item of `kind`, with its required options. `index` selects the entries."""
    head = _get_head(menu, kind, index)
    options = [_select_entry(slot, index - 1).name for slot in _list_option_slots(menu, kind)]
    if count > 1 and head[-1].isalpha():
        phrase = " ".join(["two", *options, pluralize(head)])
    else:
        phrase = " ".join([*options, head])
        is_determined = is_plural(head) or stem_phrase(phrase)[0] == "the"
        phrase = (
            phrase if is_determined else f"{get_inflect_engine().a(phrase.split()[0]).split()[0]} {phrase}"
        )
    slot = next(reversed(_list_addon_slots(menu, kind)), None)
    if not (slot and has_addons):
        return phrase
    phrase += f" with {'extra ' * (slot.qualifiable and count > 1)}{_select_entry(slot, index).name}"
    can_negate = slot.negatable and count == 1 and len(slot.entries) > 1
    return f"{phrase}, no {_select_entry(slot, index + 1).name}" if can_negate else phrase


def _generate_questions(menu: Menu, kind: ItemKind) -> Iterator[str]:
    topic = menu.slots[kind.named_by or kind.slots[-1]].name if kind.slots else None
    yield f"what {pluralize(topic)} do you have?" if topic else "what's on the menu?"
    entries = [entry for _, _, entry in menu.iter_entries()]
    if described := next((entry for entry in entries if entry.ingredients or entry.description), None):
        yield f"what's in the {described.name}?"
    if kind.price is not None or any(entry.price for entry in entries):
        head = _get_head(menu, kind, 1)
        yield f"how much {'is' if singularize(head) == head else 'are'} the {head}?"


def _generate_edits(menu: Menu, kind: ItemKind) -> Iterator[str]:
    for slot in _list_option_slots(menu, kind)[:1]:
        yield f"make the first one {_select_entry(slot, 0).name}"
    yield "remove the last one"
