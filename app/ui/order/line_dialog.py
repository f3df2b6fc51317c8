"""The dialog that adds or edits a cart line."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from app.ui.order.line_editor import LineEditor
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    create_card,
    create_column,
    create_line_edit,
    create_row,
    create_scroll_area,
    resize_dialog,
)
from nlu.cart import Line
from nlu.menu import Menu


class LineDialog(QDialog):
    def __init__(self, parent: QWidget, menu: Menu, line: Line | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Change this item" if line else "Add an item")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.editor = LineEditor(menu)
        self.notes = create_line_edit("Notes", "Notes for the kitchen, separated by semicolons")
        self.notes.setText("; ".join(line.notes) if line else "")
        if line:
            self.editor.show_line(line)
        self.accept_button = Button(
            "Change" if line else "Add to the cart", self._commit_and_accept, "primary"
        )
        self.accept_button.setShortcut("Ctrl+Return")
        body = create_card(
            create_column(
                create_scroll_area(create_column(self.editor, self.notes, STRETCH, margins=12)), margins=2
            )
        )
        self.setLayout(
            create_column(
                (body, 1), create_row(STRETCH, Button("Cancel", self.reject), self.accept_button), margins=12
            )
        )
        resize_dialog(self, 560, 440)

    @property
    def line(self) -> Line:
        """The line as edited. It is complete as it is, so the dialogue does not ask to describe it."""
        notes = tuple(filter(None, (note.strip() for note in self.notes.text().split(";"))))
        return replace(self.editor.line, notes=notes, is_plain=True)

    def _commit_and_accept(self) -> None:
        self.accept_button.setFocus()  # an editable combo box commits its text when it loses the focus
        self.accept()
