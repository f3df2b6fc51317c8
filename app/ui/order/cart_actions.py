"""Cart edits by mouse or keyboard, which become turns of the session."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from app.ui.commands import Commands, connect_action
from app.ui.order.cart_panel import CartPanel
from app.ui.order.line_dialog import LineDialog
from app.ui.task_runner import TaskRunner
from nlu.cart import Line
from nlu.dialogue import Conversation, Dialogue, Turn
from nlu.errors import InputError

type LineUpdate = Callable[[Line], Line | None]
"""Returns the line's replacement, or None to remove it."""


class CartActions(QObject):
    def __init__(self, tasks: TaskRunner, commands: Commands, panel: CartPanel) -> None:
        super().__init__(panel)
        cart_list = panel.lines
        panel.notes.removal_requested.connect(
            lambda text: tasks.session.run_action(Dialogue.remove_note, text)
        )
        self._tasks, self._list = tasks, cart_list
        cart_list.quantity_change_requested.connect(self._change_quantity)
        cart_list.removal_requested.connect(lambda index: self._update_row(index, lambda _: None))
        cart_list.edit_requested.connect(lambda index: self._open_line_dialog(cart_list.rows[index].line))
        connect_action(commands.add_item, partial(self._open_line_dialog, None))
        for action, method in (
            (commands.undo, Dialogue.undo),
            (commands.redo, Dialogue.redo),
            (commands.clear_cart, Dialogue.clear),
            (commands.checkout, Dialogue.checkout),
        ):
            connect_action(action, partial(tasks.session.run_action, method))

    def _change_quantity(self, index: int, delta: int) -> None:
        self._update_row(index, lambda line: replace(line, number=line.number + delta))

    def _update_row(self, index: int, update: LineUpdate) -> None:
        self._tasks.session.run_action(_update_line, self._list.rows[index].line, update)

    def _open_line_dialog(self, line: Line | None) -> None:
        def submit_line() -> None:
            edited = dialog.line
            if line:
                self._tasks.session.run_action(_update_line, line, lambda _: edited)
            else:
                self._tasks.session.run_action(Dialogue.add_line, edited)

        assert self._tasks.menu
        dialog = LineDialog(self._list.window(), self._tasks.menu, line)
        dialog.accepted.connect(submit_line)
        dialog.open()


def _update_line(dialogue: Dialogue, state: Conversation, line: Line, update: LineUpdate) -> Turn:
    """Look `line` up by its item key, since queued turns may have changed its index."""
    for index in state.find_indices([line.item_key]):
        updated = update(state.cart[index])
        return dialogue.replace_line(state, index, updated) if updated else dialogue.remove_line(state, index)
    raise InputError("That line is no longer in the cart")
