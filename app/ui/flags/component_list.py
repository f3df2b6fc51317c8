"""A check box for each component of a flagged turn, above the answer that the component gave."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from app.feedback.flag import Flag, TurnComponent
from app.ui.flags.markup import parse_recorded_exr, render_text, render_tree
from app.ui.formatting import format_component_name
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Label,
    create_column,
    create_line_edit,
    create_row,
    escape_mnemonic,
)
from app.ui.widgets.theme import Theme
from nlu.menu import Menu
from nlu.trees import is_exact_match, read_order


class ComponentList(QWidget):
    parser_accepted = Signal(str)

    def __init__(self, flag: Flag, menu: Menu) -> None:
        super().__init__()
        self._flag = flag
        self.checkboxes: dict[str, QCheckBox] = {}
        self.answer_labels: dict[str, Label] = {}
        self.accept_buttons: dict[str, Button] = {}
        self.transcript_input = create_line_edit("What was really said")
        self.transcript_input.setText(flag.corrected_text or flag.text)
        layout = create_column(gap=1)
        self.setLayout(layout)
        for name, answer in _render_answers(flag, menu).items():
            self.checkboxes[name] = checkbox = QCheckBox(escape_mnemonic(format_component_name(name)))
            checkbox.setChecked(name in flag.wrong)
            self.answer_labels[name] = label = Label(wrap=True)
            label.setTextFormat(Qt.TextFormat.RichText)
            label.setText(answer)
            label.setContentsMargins(Theme.active.scale_pixels(26), 0, 0, 4)
            layout.addLayout(row := create_row(checkbox, STRETCH))
            layout.addWidget(label)
            if name in flag.parsers and flag.menu == menu.name:
                description = f"{format_component_name(name)} was right: use its cart as the correction"
                button = Button(
                    "Was right", partial(self.parser_accepted.emit, name), "soft", name=description
                )
                row.addWidget(self.accept_buttons.setdefault(name, button))
            elif name == TurnComponent.TRANSCRIPT:
                layout.addWidget(self.transcript_input)
                self.transcript_input.setVisible(checkbox.isChecked())
                checkbox.toggled.connect(self.transcript_input.setVisible)

    @property
    def wrong(self) -> tuple[str, ...]:
        """The checked components. Those that the flag already named keep their order."""
        names = dict.fromkeys([*self._flag.wrong, *self.checkboxes])
        return tuple(name for name in names if self.checkboxes[name].isChecked())

    @property
    def corrected_text(self) -> str | None:
        if TurnComponent.TRANSCRIPT not in self.wrong:
            return None if TurnComponent.TRANSCRIPT in self._flag.wrong else self._flag.corrected_text
        text = self.transcript_input.text().strip()
        return text if text not in ("", self._flag.text) else None


def _render_answers(flag: Flag, menu: Menu) -> dict[str, str]:
    muted = Theme.active.muted
    has_transcript = flag.spoken or TurnComponent.TRANSCRIPT in flag.wrong
    answers = {str(TurnComponent.TRANSCRIPT): render_text(f"“{flag.text}”")} if has_transcript else {}
    trees = {name: tree for name, parse in flag.parsers.items() if (tree := parse_recorded_exr(parse.exr))}
    for name, tree in trees.items():
        first_equal = next(other for other in trees if is_exact_match(tree, trees[other]))
        if first_equal != name:
            answers[name] = render_text(f"The same as {format_component_name(first_equal)}", muted)
        else:
            rival = next((other for other in trees.values() if not is_exact_match(tree, other)), None)
            answers[name] = render_tree(tree, rival, menu)
    for name, parse in flag.unanswered.items():
        answers[name] = render_text(f"{parse.status.capitalize()}: {parse.reason}", muted)
    answers[str(TurnComponent.CART)] = render_tree(read_order(flag.cart_after), None, menu)
    answers[str(TurnComponent.REPLY)] = render_text(flag.reply)
    return answers | {name: "" for name in flag.wrong if name not in answers}
