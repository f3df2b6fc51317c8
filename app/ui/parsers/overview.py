"""A table of every parser's answer and time for the displayed utterance."""

from collections.abc import Sequence

from app.ui.formatting import format_milliseconds
from app.ui.parsers.answers import DisplayedUtterance, ParserAnswer
from app.ui.trees.difference import describe_tree, explain_difference
from app.ui.widgets.table import Table, TableColumn
from app.ui.widgets.theme import Theme
from nlu.parsing import ParseStatus, Reading
from nlu.registry import PARSERS


class OverviewTable(Table[ParserAnswer]):
    def __init__(self) -> None:
        self._utterance: DisplayedUtterance | None = None
        columns: list[TableColumn[ParserAnswer]] = [
            TableColumn("Parser", 19, lambda answer: answer.title, lambda _: Theme.active.text),
            TableColumn("Writes", 15, lambda answer: PARSERS[answer.name].notation.value),
            TableColumn("Answer (double-click to compare)", 56, self._format_answer, self._get_answer_color),
            TableColumn(
                "Time", 10, lambda answer: format_milliseconds(answer.parse.ms) if answer.parse else ""
            ),
        ]
        super().__init__("Every parser’s answer", columns)

    def show_answers(self, answers: Sequence[ParserAnswer], utterance: DisplayedUtterance) -> None:
        self._utterance = utterance
        self.show_rows(answers)

    @property
    def _reference(self) -> tuple[str, Reading]:
        assert self._utterance
        if gold := self._utterance.gold:
            return "the label", gold.best
        return "the cart", self._utterance.applied_reading or self._utterance.understanding.chosen.best

    def _format_answer(self, answer: ParserAnswer) -> str:
        assert self._utterance
        menu, (reference_name, reference) = self._utterance.menu, self._reference
        if not answer.reading:
            symbol = "×" if answer.has_failed_output else "–"
            return f"{symbol}  {answer.note.removeprefix(answer.title).strip()}"
        if answer.matches(reference):
            return f"✓  {describe_tree(answer.reading.exr, menu) or 'nothing ordered'}"
        return f"≠  {explain_difference('it', answer.reading.exr, reference_name, reference.exr, menu)}"

    def _get_answer_color(self, answer: ParserAnswer) -> str:
        theme = Theme.active
        if answer.reading:
            return theme.good if answer.matches(self._reference[1]) else theme.warn
        return theme.bad if answer.parse and answer.parse.status is ParseStatus.FAILED else theme.muted
