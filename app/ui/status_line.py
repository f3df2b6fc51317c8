"""The status bar: non-modal messages, the parsers' running score and the displayed turn's timings."""

import time
from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from app.ui.widgets.controls import STRETCH, Button, Label, create_row, set_role

INFO_TIMEOUT_MS, ERROR_TIMEOUT_MS = 10_000, 20_000
MIN_ERROR_DISPLAY_SECONDS = 3
"""A newer error may have been caused by the turn that just completed, so that turn does not clear it."""
MAX_ERRORS, MAX_CHARACTERS = 3, 400


class StatusLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message = Label(role="good", wrap=True)
        self.action_button = Button("", self._run_action, "soft", name="Act on this message")
        self.score, self.timings = Label(role="tag"), Label(role="caption")
        self.score.setToolTip("How many of the turns that you corrected since launch each parser had right")
        self._dismiss_button = Button(
            on_click=self.clear, role="small", glyph="close", name="Dismiss the message"
        )
        self._action_callback: Callable[[], object] | None = None
        self._errors: list[str] = []
        self._last_error_time = 0.0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.clear)
        policy = self.action_button.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # keeps the height constant, so that the trees do not move
        self.action_button.setSizePolicy(policy)
        widgets = (
            self._dismiss_button,
            (self.message, 1000),
            self.action_button,
            STRETCH,
            self.score,
            self.timings,
        )
        self.setLayout(create_row(*widgets, gap=12, margins=(14, 2, 16, 2)))
        self.clear()

    def show_info(
        self, message: str, action_text: str = "", on_action: Callable[[], object] | None = None
    ) -> None:
        self._errors = []
        self._show_message(message, "good", INFO_TIMEOUT_MS)
        self._action_callback = on_action
        self.action_button.setText(action_text)
        self.action_button.setAccessibleName(action_text or "Act on this message")
        self.action_button.setVisible(bool(action_text))

    def show_error(self, message: str) -> None:
        """Add `message` to the errors that are displayed."""
        if len(message) > MAX_CHARACTERS:
            message = f"{message[: MAX_CHARACTERS // 2]} … {message[-MAX_CHARACTERS // 2 :]}"
        self._errors = [*(error for error in self._errors if error != message), message][-MAX_ERRORS:]
        self._last_error_time = time.monotonic()
        self._show_message("\n".join(self._errors), "warn", ERROR_TIMEOUT_MS)

    def clear_stale_messages(self) -> None:
        """Clear the messages that refer to earlier turns."""
        if not self._errors or time.monotonic() - self._last_error_time > MIN_ERROR_DISPLAY_SECONDS:
            self.clear()

    def clear(self) -> None:
        self._errors = []
        self._show_message("", "good", 0)

    def _show_message(self, message: str, role: str, timeout_ms: int) -> None:
        self.message.setText(message)
        set_role(self.message, role)
        self.message.ensurePolished()
        self.message.setMaximumWidth(self.message.fontMetrics().size(0, message).width() + 8)
        self._dismiss_button.setVisible(bool(message))
        self.action_button.hide()
        if message:
            self._timer.start(timeout_ms)

    def _run_action(self) -> None:
        self.clear()
        if self._action_callback:
            self._action_callback()
