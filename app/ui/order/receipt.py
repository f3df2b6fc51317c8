"""The receipt, which replaces the cart after checkout."""

from collections.abc import Iterator
from itertools import islice

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from app.ui.widgets.controls import (
    STRETCH,
    Card,
    Label,
    create_card,
    create_column,
    create_container,
    create_row,
    create_scroll_area,
)
from nlu.cart import format_money
from nlu.dialogue import Receipt
from nlu.menu import Menu

PAGE_ROW_COUNT = 12
"""Rows are created this many at a time, as the view scrolls to them."""


class ReceiptView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._rows = create_column()
        self._pending_rows: Iterator[tuple[str, str, str, str]] = iter(())
        self._scroll_area = create_scroll_area(create_column())
        self._scroll_area.verticalScrollBar().valueChanged.connect(self._add_rows_if_needed)
        self._timer = QTimer(self, singleShot=True, interval=50)
        self._timer.timeout.connect(self._add_rows_if_needed)
        self.setAccessibleName("Receipt")
        thanks = Label("✓ Thank you for your order", "good")
        thanks.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            create_column(create_card(create_row(thanks, margins=8), "banner-good"), self._scroll_area)
        )

    def show_receipt(self, receipt: Receipt, menu: Menu) -> None:
        self._pending_rows = (
            (f"{row.number}×", row.text, "; ".join(row.notes), format_money(row.price, menu))
            for row in receipt.rows
        )
        self._rows = create_column(gap=6)
        content = create_container(create_column(self._rows, STRETCH, margins=(8, 6, 8, 0)))
        self._add_rows()
        self._scroll_area.setWidget(content)
        content.setAutoFillBackground(False)

    def _add_rows_if_needed(self) -> None:
        scroll_bar = self._scroll_area.verticalScrollBar()
        if not self._timer.isActive() and scroll_bar.maximum() - scroll_bar.value() < scroll_bar.pageStep():
            self._add_rows()

    def _add_rows(self) -> None:
        for count, text, notes, price in islice(self._pending_rows, PAGE_ROW_COUNT):
            count_label, price_label = Label(count, "title"), Label(price, "title")
            for label in (count_label, price_label):
                label.setAlignment(Qt.AlignmentFlag.AlignTop)
            description = create_column(Label(text, "reply", wrap=True), gap=0)
            if notes:
                description.addWidget(Label(f"Note: {notes}", "muted", wrap=True))
            self._rows.addLayout(create_row(count_label, (description, 1), price_label, gap=10))
            self._rows.addWidget(Card("dashed-rule"))
            self._timer.start()
