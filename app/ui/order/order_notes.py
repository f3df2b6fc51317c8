"""The allergies, notes and details of the whole order, under the cart or the receipt."""

from functools import partial

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from app.ui.formatting import truncate_text
from app.ui.widgets.controls import (
    Button,
    Label,
    clear_layout,
    create_card,
    create_column,
    create_row,
    create_scroll_area,
)
from app.ui.widgets.theme import Theme
from nlu.dialogue import Conversation, Receipt

MAX_HEIGHT, MAX_CHARACTERS = 170, 300


class OrderNotes(QWidget):
    removal_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.labels: list[Label] = []
        self._content: object = None
        self._rows = create_column(gap=4)
        self._scroll_area = create_scroll_area(self._rows)
        self.setLayout(create_column(self._scroll_area))
        self.hide()

    def show_notes(self, source: Conversation | Receipt | None, is_editable: bool) -> None:
        allergies, notes, details = (
            (source.allergies, source.notes, source.details.rows()) if source else ((), (), ())
        )
        if (content := (allergies, notes, details, is_editable)) == self._content:
            return
        self._content, self.labels = content, []
        clear_layout(self._rows)
        for allergy in allergies:
            self._add_row(f"ALLERGY: {allergy}", "bad", "banner-bad", allergy if is_editable else "")
        for note in notes:
            self._add_row(f"Note: {note}", "", "panel", note if is_editable else "")
        if details:
            self._add_row("\n".join(f"{caption}: {value}" for caption, value in details), "", "panel")
        self.setVisible(bool(self.labels))
        self._update_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_height()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._update_height()
        super().changeEvent(event)

    def _add_row(self, text: str, role: str, card_role: str, removable_text: str = "") -> None:
        self.labels.append(label := Label(truncate_text(text, MAX_CHARACTERS), role, wrap=True))
        row = create_row((label, 1), margins=(10, 4, 6, 4))
        if removable_text:
            on_click = partial(self.removal_requested.emit, removable_text)
            row.addWidget(
                Button(on_click=on_click, role="small", glyph="close", name=f"Remove “{removable_text}”")
            )
        self._rows.addWidget(card := create_card(row, card_role))
        card.show()

    def _update_height(self) -> None:
        height = self._rows.totalHeightForWidth(self.width())
        self._scroll_area.setFixedHeight(max(0, min(height, Theme.active.scale_pixels(MAX_HEIGHT))))
