"""The menu board: a summary of what can be ordered, with prices."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from app.ui.widgets.controls import (
    STRETCH,
    ElidedLabel,
    Label,
    clear_layout,
    create_card,
    create_column,
    create_row,
)
from nlu.cart import format_money
from nlu.inflection import pluralize
from nlu.menu import Menu

COLUMN_COUNT = 2
MAX_SECTIONS, MAX_SECTION_ROWS, MAX_LISTED_NAMES = 10, 8, 14


class BoardSection(NamedTuple):
    title: str
    rows: list[tuple[str, str]]
    """(name, price) of items."""
    footer: str


class MenuBoard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sections: list[BoardSection] = []
        self._columns = [create_column(gap=10) for _ in range(COLUMN_COUNT)]
        self.setLayout(create_row(*((column, 1) for column in self._columns), gap=10, margins=(0, 12, 0, 0)))

    def set_menu(self, menu: Menu) -> None:
        self.sections = list(islice(_iter_sections(menu), MAX_SECTIONS))
        heights = [0] * COLUMN_COUNT
        for column in self._columns:
            clear_layout(column)
        for section in self.sections:
            index = heights.index(min(heights))
            heights[index] += 2 + len(section.rows) + bool(section.footer)
            rows = [create_row((ElidedLabel(name), 1), Label(price, "muted")) for name, price in section.rows]
            footer = [Label(section.footer, "muted", wrap=True)] if section.footer else []
            title = Label(section.title.upper(), "tag", wrap=True)
            self._columns[index].addWidget(
                create_card(create_column(title, *rows, *footer, gap=2, margins=(14, 10, 14, 10)), "panel")
            )
        for column in self._columns:
            column.addLayout(create_column(STRETCH), 1)


def _iter_sections(menu: Menu) -> Iterator[BoardSection]:
    """Yield a section for each item kind, then one for each slot that names none."""
    for label, kind in menu.items.items():
        if not kind.named_by:
            yield BoardSection(
                pluralize(kind.name), [(kind.name, format_money(kind.price, menu))], kind.description or ""
            )
            continue
        entries = menu.slots[kind.named_by].entries
        rows = []
        for value, entry in islice(entries.items(), MAX_SECTION_ROWS):
            prices = [
                price
                for price in (kind.price, menu.get_price(label, kind.named_by, value))
                if price is not None
            ]
            is_range = isinstance(entry.price, dict) and len(entry.price.keys() - menu.items.keys()) > 1
            rows.append(
                (
                    entry.name,
                    "from " * is_range + format_money(sum(prices, Decimal()), menu) if prices else "",
                )
            )
        hidden_count = len(entries) - len(rows)
        yield BoardSection(pluralize(kind.name), rows, f"and {hidden_count:,} more" if hidden_count else "")
    for label, slot in menu.slots.items():
        if label not in menu.naming_slots:
            names = [entry.name for entry in islice(slot.entries.values(), MAX_LISTED_NAMES)]
            hidden_count = len(slot.entries) - len(names)
            yield BoardSection(
                pluralize(slot.name),
                [],
                ", ".join(names) + (f" and {hidden_count:,} more" if hidden_count else ""),
            )
