"""The bar under the trees: whether the parsers agree, the view switch and the flag button."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from app.ui.commands import Commands, get_checked_name
from app.ui.formatting import truncate_text
from app.ui.parsers.answers import GOLD, DisplayedUtterance, ParserAnswer
from app.ui.trees.difference import explain_difference
from app.ui.trees.notation import DEFAULT_VIEW, OVERVIEW, STEPS_VIEW
from app.ui.widgets.controls import STRETCH, Button, Label, create_card, create_row, set_role
from app.ui.widgets.theme import Theme
from nlu.registry import get_parser_title

MAX_CHARACTERS, MIN_SINGLE_ROW_WIDTH = 200, 760
PRIMARY_VIEWS = (DEFAULT_VIEW, "TOP", STEPS_VIEW, OVERVIEW)
"""The views that have a button. The others are in a drop-down menu."""


class SummaryBar(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._views = commands.views
        self.symbol, self.message = Label(), Label(wrap=True)
        self._banner = create_card(
            create_row(self.symbol, (self.message, 1), margins=(12, 1, 8, 1)), "banner"
        )
        buttons = [
            Button.from_action(commands.views[name], text=name, role="segment") for name in PRIMARY_VIEWS
        ]
        self._more_button, menu = Button("More", role="segment", name="More views"), QMenu(self)
        menu.addActions([action for name, action in commands.views.items() if name not in PRIMARY_VIEWS])
        self._more_button.setMenu(menu)
        self._more_button.setCheckable(True)
        switch = create_card(create_row(*buttons, self._more_button, gap=0, margins=3), "segments")
        flag_button = Button.from_action(commands.flag, "flag", "Flag")
        self._layout = create_row((self._banner, 1), create_row(switch, STRETCH, flag_button))
        self.setLayout(self._layout)

    def show_comparison(self, left: ParserAnswer, right: ParserAnswer, utterance: DisplayedUtterance) -> None:
        view = get_checked_name(self._views)
        self._more_button.setText(f"{'More' if view in PRIMARY_VIEWS else view} ▾")
        self._more_button.setChecked(view not in PRIMARY_VIEWS)
        symbol, message, role = _summarize_answers(left, right, utterance)
        self.symbol.set_optional_text(symbol)
        self.message.setText(truncate_text(message, MAX_CHARACTERS))
        set_role(self._banner, f"banner-{role}" if role else "banner")
        for label in (self.symbol, self.message):
            set_role(label, role or "muted")

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_narrow = self.width() < Theme.active.scale_pixels(MIN_SINGLE_ROW_WIDTH)
        direction = QBoxLayout.Direction
        self._layout.setDirection(direction.TopToBottom if is_narrow else direction.LeftToRight)


def _summarize_answers(
    left: ParserAnswer, right: ParserAnswer, utterance: DisplayedUtterance
) -> tuple[str, str, str]:
    """Return the symbol, the message and the style role."""
    if utterance.is_provisional:
        return "", "A first reading, while you speak…", ""
    notes = " ".join(dict.fromkeys(answer.note for answer in (left, right) if answer.note))
    if left.has_failed_output or right.has_failed_output:
        return "×", notes, "bad"
    if not (left.reading and right.reading):
        return "", notes, ""
    if not left.matches(right.reading):
        names = [
            "the label"
            if answer.name == GOLD
            else f"reading {answer.rank + 1}"
            if left.name == right.name
            else answer.title
            for answer in (left, right)
        ]
        difference = explain_difference(
            names[0], left.reading.exr, names[1], right.reading.exr, utterance.menu
        )
        return "≠", difference, "warn"
    if left.name == right.name:
        return "", f"Both panes show {left.title}.", ""
    message = f"{left.title} and {right.title} agree."
    if utterance.applied_reading and not left.matches(utterance.applied_reading):
        sources = (
            p.parser for p in utterance.understanding.parses if utterance.applied_reading in p.readings
        )
        return (
            "≠",
            f"{message} The cart has {get_parser_title(next(sources, 'another parser'))}’s answer.",
            "warn",
        )
    return "✓", f"{message} {notes}".strip(), "good"
