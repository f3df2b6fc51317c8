"""The header of a parser pane: the parser selector, its confidence and time, and its readings."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from app.ui.formatting import format_milliseconds, format_percent
from app.ui.parsers.answers import GOLD, DisplayedUtterance, ParserAnswer
from app.ui.widgets.controls import (
    Button,
    ElidedLabel,
    Label,
    create_container,
    create_row,
    escape_mnemonic,
    escape_tooltip,
    set_role,
)
from nlu.parsing import ParseStatus
from nlu.registry import PARSERS

CONFIDENCE_EXPLANATION = (
    "The parser’s calibrated confidence: of the answers that it gives this figure, about that share is "
    "exactly right. The time is for this utterance."
)
READING_EXPLANATION = "This reading’s share of the probability of all the grammar’s readings."


class ParserHeader(QWidget):
    parser_selected = Signal(str)
    reading_step_requested = Signal(int)
    apply_requested = Signal()

    def __init__(self, side: str, unconstrained_action: QAction) -> None:
        super().__init__()
        self.selector = Button(role="selector", glyph="down", name=f"The {side} pane’s parser")
        self.selector.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # puts the arrow after the name
        self.menu = QMenu(self)
        self.menu.setToolTipsVisible(True)
        self.parser_actions: dict[str, QAction] = {}
        entries = [
            (name, f"{spec.title}\twrites {spec.notation}", spec.description)
            for name, spec in PARSERS.items()
        ]
        for name, text, description in [(GOLD, GOLD, ""), *entries]:
            action = self.menu.addAction(text, partial(self.parser_selected.emit, name))
            action.setCheckable(True)
            action.setToolTip(escape_tooltip(description))
            self.parser_actions[name] = action
        self.menu.addSeparator()
        self.menu.addAction(unconstrained_action)
        self.selector.setMenu(self.menu)
        self.statistics, self.reading_label = ElidedLabel(role="muted"), Label(role="caption")
        step_buttons = [
            Button(
                on_click=partial(self.reading_step_requested.emit, step), role="small", glyph=glyph, name=name
            )
            for step, glyph, name in ((-1, "left", "Previous reading"), (1, "right", "Next reading"))
        ]
        self._stepper = create_container(
            create_row(step_buttons[0], self.reading_label, step_buttons[1], gap=0)
        )
        self.use_button = Button(
            "Use this", self.apply_requested.emit, "soft", name="Put this reading in the cart"
        )
        self.in_cart_badge = Label("In the cart", "chip-good")
        self.tab_stops: Sequence[QWidget] = (self.selector, *step_buttons, self.use_button)
        widgets = (self.selector, (self.statistics, 1), self._stepper, self.use_button, self.in_cart_badge)
        layout = create_row(*widgets, gap=4, margins=(6, 0, 10, 0))
        layout.setAlignment(self.in_cart_badge, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_answer(self, answer: ParserAnswer, selected_name: str, utterance: DisplayedUtterance) -> None:
        parse = answer.parse
        self.selector.setText(escape_mnemonic(answer.title))
        self.parser_actions[GOLD].setVisible(bool(utterance.gold))
        for name, action in self.parser_actions.items():
            action.setChecked(name == selected_name)
        is_in_cart = answer.matches(utterance.applied_reading)
        self.in_cart_badge.setVisible(is_in_cart)
        self.use_button.setVisible(bool(answer.reading) and utterance.can_apply and not is_in_cart)
        self._stepper.setVisible(bool(parse and parse.readings[1:]))
        self.reading_label.setText(f"{answer.rank + 1}/{len(parse.readings)}" if parse else "")
        text, short_text, explanation = _format_statistics(answer)
        self.statistics.short_text, self.statistics.explanation = short_text, explanation
        self.statistics.setText(text)
        set_role(self.statistics, "bad" if parse and parse.status is ParseStatus.FAILED else "muted")


def _format_statistics(answer: ParserAnswer) -> tuple[str, str, str]:
    """Return the text, a shorter alternative and the tooltip."""
    parse, reading = answer.parse, answer.reading
    if not parse or answer.name == GOLD:
        return "", "", answer.note
    if not reading:
        return parse.status.value, "", answer.note
    time = format_milliseconds(parse.ms) + ("" if parse.device == "cpu" else f" on {parse.device.upper()}")
    if answer.is_unconstrained:
        return f"unconstrained · {time}", "unconstrained", "Decoded without the menu’s constraints."
    if answer.rank:
        share = format_percent(reading.probability)
        return f"{share} of the probability", f"{share} likely", READING_EXPLANATION
    confidence = format_percent(parse.confidence)
    return f"{confidence} likely right · {time}", f"{confidence} sure", CONFIDENCE_EXPLANATION
