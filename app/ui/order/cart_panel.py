"""The cart, with its total and the parser that produced it."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from app.ui.commands import Commands
from app.ui.order.cart_list import CartList
from app.ui.order.cart_row import CartRow
from app.ui.order.order_notes import OrderNotes
from app.ui.order.receipt import ReceiptView
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Card,
    ElidedLabel,
    Label,
    create_card,
    create_column,
    create_row,
)
from nlu.cart import compute_total, format_money
from nlu.dialogue import Conversation, Receipt
from nlu.menu import Menu


class CartPanel(Card):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.title, self.source = Label("Cart", "title"), ElidedLabel(role="muted")
        self.lines, self.receipt, self.notes = CartList(), ReceiptView(), OrderNotes()
        self._placeholder = Label("Nothing here yet.\nWhat you order appears here.", "muted", wrap=True)
        self._placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.body = QStackedWidget()
        for widget in (self._placeholder, self.lines, self.receipt):
            self.body.addWidget(widget)
        self.off_menu = Label(role="warn", wrap=True)
        self._off_menu_banner = create_card(create_row(self.off_menu, margins=(10, 5, 10, 5)), "banner-warn")
        self._off_menu_banner.hide()
        self.total, self._total_caption = Label(role="total"), Label("Total", "muted")
        self.checkout = Button.from_action(commands.checkout, text="Check out")
        self.new_order = Button.from_action(commands.new_order, text="New order", role="primary")
        self.new_order.hide()
        tools = (
            Button.from_action(commands.add_item, "plus", role="small"),
            Button.from_action(commands.undo, "undo", role="small"),
            Button.from_action(commands.redo, "redo", role="small"),
            Button.from_action(commands.clear_cart, "trash", role="small"),
        )
        heading = create_row(self.title, (self.source, 1), create_row(*tools, gap=2), margins=(12, 0, 8, 0))
        footer = create_row(self.checkout, self.new_order, STRETCH, self._total_caption, self.total)
        footer.setContentsMargins(10, 6, 14, 7)
        self.setLayout(
            create_column(
                create_card(heading, "heading"),
                (
                    create_column(
                        (self.body, 1), self.notes, self._off_menu_banner, gap=4, margins=(6, 5, 6, 4)
                    ),
                    1,
                ),
                Card("rule"),
                footer,
                gap=0,
            )
        )

    def show_cart(
        self,
        rows: Sequence[CartRow],
        menu: Menu,
        source: str = "",
        off_menu: Sequence[str] = (),
        receipt: Receipt | None = None,
        editable: bool = True,
        state: Conversation | None = None,
    ) -> None:
        self.title.setText("Receipt" if receipt else "Cart")
        self.source.short_text = source.removeprefix("from ")
        self.source.setText(source)
        suffix = f" and {len(off_menu) - 4} more" if off_menu[4:] else ""
        self.off_menu.setText(f"Not on the menu: {', '.join(name[:40] for name in off_menu[:4])}{suffix}")
        self._off_menu_banner.setVisible(bool(off_menu))
        self.lines.show_rows(rows, editable)
        self.notes.show_notes(receipt or state, editable and not receipt)
        if receipt:
            self.receipt.show_receipt(receipt, menu)
        self.body.setCurrentWidget(self.receipt if receipt else self.lines if rows else self._placeholder)
        self.checkout.setVisible(not receipt)
        self.new_order.setVisible(bool(receipt))
        amount = (
            receipt.total
            if receipt
            else compute_total(tuple(row.line for row in rows if not row.removed), menu)
        )
        self.total.setText(format_money(amount, menu))
        self._total_caption.setVisible(amount is not None)
