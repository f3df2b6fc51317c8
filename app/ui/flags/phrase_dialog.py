"""Asks for a phrase and the item kind or entry that it denotes."""

from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QWidget
from rapidfuzz.fuzz import WRatio
from rapidfuzz.process import extract

from app.storage.phrases import MAX_PHRASE_CHARACTERS, TaughtPhrase
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Label,
    create_card,
    create_column,
    create_line_edit,
    create_row,
)
from app.ui.widgets.table import Table, TableColumn
from app.ui.widgets.theme import Theme
from nlu.menu import Menu


class _TargetRow(NamedTuple):
    name: str
    category: str
    label: str
    value: str | None


class PhraseDialog(QDialog):
    phrase_entered = Signal(object)

    def __init__(self, parent: QWidget, menu: Menu, text: str = "") -> None:
        super().__init__(parent)
        self._menu = menu
        self._targets = [
            *(_TargetRow(kind.name, "item", label, None) for label, kind in menu.items.items()),
            *(
                _TargetRow(entry.name, slot.name, label, value)
                for label, slot in menu.slots.items()
                for value, entry in slot.entries.items()
            ),
        ]
        self.setWindowTitle("Teach a phrase")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.phrase_input = create_line_edit("Phrase", "What the customer says")
        self.phrase_input.setMaxLength(MAX_PHRASE_CHARACTERS)
        self.phrase_input.setText(text)
        self.search = create_line_edit("Search the menu")
        columns: list[TableColumn[_TargetRow]] = [
            TableColumn("Means", 3, lambda target: target.name),
            TableColumn("Type", 2, lambda target: target.category),
        ]
        self.table = Table("Menu entries", columns, "Nothing on the menu matches.")
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.save_button = Button("Remember", self._save, "primary", "check")
        self.setLayout(
            create_column(
                Label("When a customer says", "strong"),
                self.phrase_input,
                Label("it means", "strong"),
                self.search,
                (create_card(create_column(self.table, margins=4)), 1),
                create_row(STRETCH, Button("Cancel", self.reject), self.save_button),
                margins=16,
            )
        )
        self.resize(Theme.active.scale_pixels(480), Theme.active.scale_pixels(500))
        self.phrase_input.textChanged.connect(self._on_phrase_edited)
        self.search.textChanged.connect(self._list_targets)
        self.table.selection_changed.connect(self._update_buttons)
        self.table.opened.connect(self.save_button.click)
        self._list_targets()
        (self.search if text else self.phrase_input).setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.save_button.click()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and not self.table.hasFocus():
            self.table.setFocus()
            QApplication.sendEvent(self.table, event)
        else:
            super().keyPressEvent(event)

    def _list_targets(self) -> None:
        """Filter by the search text, and rank by similarity to it or else to the phrase."""
        query = self.search.text().strip().casefold()
        targets = [
            target for target in self._targets if query in f"{target.name} {target.category}".casefold()
        ]
        names = [target.name.casefold() for target in targets]
        ranking = extract(query or self.phrase_input.text().casefold(), names, scorer=WRatio, limit=None)
        self.table.show_rows([targets[index] for _, _, index in ranking])
        if query:  # a ranking by the phrase alone is only a guess
            self.table.selectRow(0)

    def _on_phrase_edited(self) -> None:
        if not self.table.selected_rows:
            self._list_targets()
        self._update_buttons()

    def _update_buttons(self) -> None:
        self.save_button.setEnabled(bool(self.phrase_input.text().strip() and self.table.selected_rows))

    def _save(self) -> None:
        (target,) = self.table.selected_rows
        text = " ".join(self.phrase_input.text().lower().split())
        self.phrase_entered.emit(
            TaughtPhrase(menu=self._menu.name, label=target.label, value=target.value, phrase=text)
        )
        self.accept()
