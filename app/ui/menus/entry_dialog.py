"""The form for adding or editing an entry, or editing an item kind."""

import csv
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from app.storage.menus.prices import parse_price
from app.ui.menus.rows import MenuRow, get_price_key_name
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Label,
    create_column,
    create_line_edit,
    create_row,
    resize_dialog,
)
from nlu.errors import InputError
from nlu.menu import Entry, Menu, MenuError
from nlu.menu.writing import add_entry, update_table

MenuEdit = Callable[[str], str]
"""A function from the TOML text of a menu to the edited text."""

_LIST_FIELDS = {"phrases": "Also called", "ingredients": "Ingredients", "tags": "Tags"}


class EntryDialog(QDialog):
    """Emits `submitted` with a `MenuEdit`. The receiver calls `accept` or `show_error`."""

    submitted = Signal(object)

    def __init__(self, parent: QWidget, menu: Menu, row: MenuRow | None, slot: str = "") -> None:
        """Edit `row`, or add an entry to `slot` if `row` is None."""
        super().__init__(parent)
        self.setWindowTitle(f"Edit {row.entity.name}" if row else "Add an entry")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._row = row
        entity = row.entity if row else Entry.model_construct(name="")
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

        def add_field(title: str, text: str, placeholder: str = " ") -> QLineEdit:
            field = create_line_edit(title, placeholder)
            field.setText(text)
            field.setCursorPosition(0)
            field.returnPressed.connect(self._submit)
            form.addRow(Label(title), field)
            return field

        self.slot = QComboBox()
        if not row:
            self.slot.setAccessibleName("Slot")
            for label, menu_slot in menu.slots.items():
                self.slot.addItem(menu_slot.name, label)
            self.slot.setCurrentIndex(max(self.slot.findData(slot), 0))
            form.addRow(Label("Slot"), self.slot)
        self.name = add_field("Name", entity.name)
        prices = entity.price if isinstance(entity.price, dict) else {"": entity.price}
        default_price = menu.slots[row.label].price if row and row.value else None
        self.prices = {
            key: add_field(
                f"Price, {get_price_key_name(menu, key)}" if key else "Price",
                _format_price(price),
                " " if default_price is None else f"{_format_price(default_price)}, the slot’s price",
            )
            for key, price in prices.items()
        }
        self.description = add_field("Description", entity.description or "")
        self.lists = {
            key: add_field(title, _join_list(getattr(entity, key)), "Separated by commas")
            for key, title in _LIST_FIELDS.items()
            if hasattr(entity, key)
        }
        self.recommended = QCheckBox("Recommended")
        self.recommended.setChecked(entity.recommended)
        form.addRow("", self.recommended)
        self.error = Label(role="bad", wrap=True)
        self.save_button = Button("Save", self._submit, "primary")
        buttons = create_row(STRETCH, Button("Cancel", self.reject), self.save_button)
        self.setLayout(create_column(form, self.error, STRETCH, buttons, margins=14))
        resize_dialog(self, 640, 0)
        self.name.setFocus()

    def show_error(self, error: BaseException) -> None:
        if isinstance(error, MenuError):
            problem = error.problems[0]
            field = [part for part in problem.key if part in Entry.model_fields][-1:]
            self.error.setText(": ".join([*map(str.capitalize, field), problem.message]))
        else:
            self.error.setText(str(error))
        self.save_button.setEnabled(True)

    def _submit(self) -> None:
        if not self.save_button.isEnabled():
            return
        try:
            fields = self._read_fields()
        except InputError as error:
            self.show_error(error)
            return
        self.save_button.setEnabled(False)
        if row := self._row:
            changed = {key: value for key, value in fields.items() if value != getattr(row.entity, key)}
            self.submitted.emit(partial(update_table, key=row.key, fields=changed))
        else:
            self.submitted.emit(partial(add_entry, slot=self.slot.currentData(), fields=fields))

    def _read_fields(self) -> dict[str, Any]:
        if not (name := self.name.text().strip()):
            raise InputError("The name must not be empty.")
        prices = {
            key: price
            for key, field in self.prices.items()
            if (price := parse_price(field.text())) is not None
        }
        lists = {key: _split_list(field.text()) for key, field in self.lists.items()}
        return {
            "name": name,
            "phrases": lists.pop("phrases"),
            "price": prices.get("", prices or None),
            "description": self.description.text().strip() or None,
            **lists,
            "recommended": self.recommended.isChecked(),
        }


def _format_price(price: Decimal | None) -> str:
    return "" if price is None else f"{price:.2f}" if price == round(price, 2) else str(price)


def _join_list(values: Sequence[str]) -> str:
    """Join `values` with commas. One that contains a comma is quoted, as in CSV."""
    return ", ".join('"{}"'.format(value.replace('"', '""')) if "," in value else value for value in values)


def _split_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, next(csv.reader([text], skipinitialspace=True), []))))
