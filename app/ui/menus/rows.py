"""A menu's item kinds and entries as table rows."""

from collections.abc import Iterator
from typing import NamedTuple

from nlu.cart import format_money
from nlu.menu import Entry, ItemKind, Menu
from nlu.menu.problems import KeyPath


class MenuRow(NamedTuple):
    label: str
    """The label of the item kind, or of the entry's slot."""
    value: str
    """The entry's key, or "" for an item kind."""
    group_name: str
    entity: Entry | ItemKind

    @property
    def key(self) -> KeyPath:
        return ("slots", self.label, "entries", self.value) if self.value else ("items", self.label)


def iter_rows(menu: Menu) -> Iterator[MenuRow]:
    for label, kind in menu.items.items():
        yield MenuRow(label, "", "item", kind)
    for label, value, entry in menu.iter_entries():
        yield MenuRow(label, value, menu.slots[label].name, entry)


def get_price_key_name(menu: Menu, key: str) -> str:
    """Return the name of the item kind or the size that `key` of a price table refers to."""
    slots = (slot for label, slot in menu.slots.items() if menu.is_option_slot(label) and key in slot.entries)
    return menu.items[key].name if key in menu.items else next(slots).entries[key].name


def format_row_price(menu: Menu, row: MenuRow) -> str:
    price = row.entity.price
    if isinstance(price, dict):
        return ", ".join(
            f"{get_price_key_name(menu, key)} {format_money(amount, menu)}" for key, amount in price.items()
        )
    return format_money(menu.slots[row.label].price if price is None and row.value else price, menu)
