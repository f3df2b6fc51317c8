"""The reply, with a button for answer answer to its question."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from app.ui.commands import Commands
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Card,
    Label,
    clear_layout,
    create_column,
    create_row,
    create_scroll_area,
    set_role,
)
from app.ui.widgets.flow import FlowLayout
from app.ui.widgets.theme import Theme

LONG_REPLY_CHARACTERS, MAX_HEIGHT, MAX_ANSWERS = 110, 136, 8


class ReplyPanel(Card):
    answer_selected = Signal(str)

    def __init__(self, commands: Commands) -> None:
        super().__init__("bubble")
        self.text = Label(role="reply", wrap=True)
        self.text.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        self._scroll_area = create_scroll_area(create_column(self.text))
        scroll_bar = self._scroll_area.verticalScrollBar()
        # A question ends the reply, so the end of a long one is kept visible.
        scroll_bar.rangeChanged.connect(
            lambda _, maximum: scroll_bar.setValue(maximum if self.answers else 0)
        )
        self._is_suppressed = False
        self.answers: list[Button] = []
        self._answer_layout, self._answer_container = FlowLayout(), QWidget()
        self._answer_container.setLayout(self._answer_layout)
        tools = create_column(
            Button.from_action(commands.speak_replies, "speaker", role="small"),
            Button.from_action(commands.reply_candidates, "tree", role="small"),
            STRETCH,
            gap=0,
        )
        self.setLayout(
            create_column(
                create_row((self._scroll_area, 1), tools, gap=4),
                self._answer_container,
                gap=4,
                margins=(14, 8, 8, 8),
            )
        )

    def show_reply(self, text: str, answers: Sequence[str] = ()) -> None:
        self.text.setText(text)
        set_role(self.text, "reply-long" if len(text) > LONG_REPLY_CHARACTERS else "reply")
        self._answer_container.hide()  # avoids a relayout of the window for answer button
        clear_layout(self._answer_layout)
        self.answers = [
            Button(answer, partial(self.answer_selected.emit, answer), "answer")
            for answer in answers[:MAX_ANSWERS]
        ]
        for button in self.answers:
            self._answer_layout.addWidget(button)
        self._answer_container.setVisible(bool(answers))
        self._update_height()
        self.set_suppressed(self._is_suppressed)

    def set_suppressed(self, is_suppressed: bool) -> None:
        """The panel is hidden while `is_suppressed` is true or the reply is empty."""
        self._is_suppressed = is_suppressed
        self.setVisible(bool(self.text.text()) and not is_suppressed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_height()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._update_height()
        super().changeEvent(event)

    def _update_height(self) -> None:
        """Limit the height to whole lines; a longer reply scrolls, so that the cart stays visible."""
        self.text.ensurePolished()
        line_height, theme = self.text.fontMetrics().lineSpacing(), Theme.active
        text_height = max(self.text.heightForWidth(self._scroll_area.width()), theme.scale_pixels(48))
        self._scroll_area.setFixedHeight(
            min(text_height, theme.scale_pixels(MAX_HEIGHT) // line_height * line_height)
        )
