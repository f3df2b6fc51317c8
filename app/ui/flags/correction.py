"""Edits the expected cart, with pickers or as EXR that is validated on each keystroke."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QWidget

from app.ui.order.cart_list import CartList
from app.ui.order.cart_row import CartRow
from app.ui.order.line_dialog import LineDialog
from app.ui.widgets.controls import STRETCH, Button, Label, create_column, create_row
from app.ui.widgets.theme import Theme
from nlu.cart import Cart, Line, read_cart, write_cart
from nlu.errors import InputError
from nlu.menu import Menu
from nlu.trees import read_order

MAX_ERROR_CHARACTERS = 200


class CorrectionEditor(QWidget):
    edited = Signal()

    def __init__(self, menu: Menu) -> None:
        super().__init__()
        self._menu = menu
        self.cart: Cart = ()
        self.is_valid = True
        self.lines = CartList()
        self.lines.setAccessibleName("The right cart")
        self.lines.setMinimumHeight(Theme.active.scale_pixels(90))
        self.lines.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.add_button = Button("Add", lambda: self._open_line_dialog(len(self.cart)), "soft", "plus")
        self.change_button = Button(
            "Change", lambda: self._open_line_dialog(max(0, self.lines.currentRow())), "soft", "pencil"
        )
        self.exr_button = Button("EXR", role="soft", name="Edit the cart as EXR")
        self.exr_button.setCheckable(True)
        self.exr_input = QPlainTextEdit(tabChangesFocus=True)
        self.exr_input.hide()
        self.exr_input.setAccessibleName("The right cart as EXR")
        self.exr_input.setFixedHeight(Theme.active.scale_pixels(110))
        self.error_label = Label(role="bad", wrap=True)
        buttons = create_row(self.add_button, self.change_button, STRETCH, self.exr_button, gap=6)
        self.setLayout(create_column(buttons, self.exr_input, self.error_label, (self.lines, 1), gap=5))
        self.exr_button.toggled.connect(self.exr_input.setVisible)
        self.lines.edit_requested.connect(self._open_line_dialog)
        self.lines.removal_requested.connect(lambda index: self._set_line(index, None))
        self.lines.quantity_change_requested.connect(self._change_quantity)
        self.exr_input.textChanged.connect(self._validate)
        self.exr_input.textChanged.connect(self.edited)

    def set_exr(self, exr: str) -> None:
        """Show `exr` without emitting `edited`."""
        with QSignalBlocker(self.exr_input):
            self.exr_input.setPlainText(exr)
        self._validate()

    def _validate(self) -> None:
        message = ""
        try:
            self.cart = read_cart(read_order(self.exr_input.toPlainText()), self._menu)
        except InputError as error:
            message = f"✕ {str(error)[:MAX_ERROR_CHARACTERS]}"
        self.is_valid = not message
        self.error_label.set_optional_text(message)
        self.lines.show_rows([CartRow(line, self._menu) for line in self.cart])
        self.change_button.setEnabled(bool(self.cart))

    def _open_line_dialog(self, index: int) -> None:
        dialog = LineDialog(self, self._menu, self.cart[index] if index < len(self.cart) else None)
        dialog.accepted.connect(lambda: self._set_line(index, dialog.editor.line))
        dialog.open()

    def _change_quantity(self, index: int, delta: int) -> None:
        self._set_line(index, replace(self.cart[index], number=self.cart[index].number + delta))

    def _set_line(self, index: int, line: Line | None) -> None:
        cart = (*self.cart[:index], *([line] if line else []), *self.cart[index + 1 :])
        self.exr_input.setPlainText(str(write_cart(cart)))
