"""Two parser panes side by side, which become one pane when the parsers agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from app.ui.commands import Commands, connect_action, get_checked_name
from app.ui.parsers.answers import GOLD, AnswerStore, DisplayedUtterance, ParserAnswer
from app.ui.parsers.column import PANE_COUNT, AnswerColumn
from app.ui.parsers.content import build_bracket_sections, build_diagram, get_lost_nodes, select_drawn_indices
from app.ui.parsers.header import ParserHeader
from app.ui.parsers.overview import OverviewTable
from app.ui.parsers.steps import build_step_sections
from app.ui.parsers.summary_bar import SummaryBar
from app.ui.spans import Spans
from app.ui.task_runner import TaskRunner
from app.ui.trees.fitting import TreeFitter
from app.ui.trees.group import MARGIN, TreeGroup, get_base_zoom, to_layout_units
from app.ui.trees.notation import BRACKETS_VIEW, DEFAULT_VIEW, OVERVIEW, STEPS_VIEW, VIEWS, TreeNotation
from app.ui.trees.pane import TreeCommand, TreePane
from app.ui.widgets.controls import Label, create_card, create_column, create_row, create_splitter
from nlu.parsing import Notation, ParseStatus
from nlu.registry import BASELINE_PARSER, PARSERS

SIDES = ("left", "right")
OMITTED_TOP_HINT = "Ctrl+3 shows TOP"
LOSSY_PREFIX = "TOP cannot express this order"


class ParserComparison(QWidget):
    parse_selected = Signal(object, int)
    """With the parse and the rank of the reading that the user wants in the cart."""
    spans_hovered = Signal(object)

    def __init__(self, tasks: TaskRunner, commands: Commands) -> None:
        super().__init__()
        self._commands, self._store = commands, AnswerStore(tasks)
        names = tasks.session.parser_names
        self._selection = [names[0] if names[1:] else BASELINE_PARSER, names[-1]]
        self._error_selection = [GOLD, names[-1]]
        self._ranks = [0, 0]
        self._maximized: tuple[int, int] | None = None
        """The indices of the maximized pane's column and row."""
        self._fitters: list[TreeFitter] = []
        self.answers: list[ParserAnswer] = []
        self.headers = [ParserHeader(side, commands.unconstrained) for side in SIDES]
        self.columns = [AnswerColumn(side) for side in SIDES]
        self._groups = [
            TreeGroup([column.panes[row].view for column in self.columns]) for row in range(PANE_COUNT)
        ]
        self.splitter = create_splitter(*self.columns, role="divided")
        self.splitter.setSizes([1000] * len(SIDES))
        self.overview, self.summary = OverviewTable(), SummaryBar(commands)
        self.lossy_note = Label(role="bad", wrap=True)
        self.lossy_note.setContentsMargins(12, 0, 12, 6)
        self._header_row = create_row(*((header, 1) for header in self.headers), gap=0)
        heading = create_card(self._header_row, "heading")
        body = create_column(
            heading, (self.splitter, 1), (self.overview, 1), self.lossy_note, gap=0, margins=(1, 0, 1, 2)
        )
        self.setLayout(create_column((create_card(body), 1), self.summary))
        self.splitter.installEventFilter(self)
        self._connect_signals()
        tab_stops = [
            widget
            for header, column in zip(self.headers, self.columns, strict=True)
            for widget in (*header.tab_stops, *(pane.view for pane in column.panes), column.text_view)
        ]
        for first, second in pairwise(tab_stops):
            self.setTabOrder(first, second)

    @property
    def selected_parsers(self) -> list[str]:
        """The left and right parser. An evaluation error has its own selection."""
        return (
            self._error_selection if self._store.utterance and self._store.utterance.gold else self._selection
        )

    @property
    def turn_parsers(self) -> list[str]:
        """A copy of the selection that applies to turns."""
        return list(self._selection)

    @property
    def visible_panes(self) -> list[TreePane]:
        return [pane for pane in self._iterate_panes() if pane.isVisibleTo(self)]

    def show_utterance(self, utterance: DisplayedUtterance, error_parser: str | None = None) -> None:
        """`error_parser` is the parser to compare with `utterance.gold`."""
        self._store.set_utterance(utterance)
        if error_parser:
            self._error_selection = [GOLD, error_parser]
        for index, answer in enumerate(self._resolve_answers()):
            readings = answer.parse.readings if answer.parse else ()
            self._ranks[index] = next(
                (i for i, r in enumerate(readings) if r is utterance.applied_reading), 0
            )
        self._render()

    def select_parsers(self, names: Sequence[str]) -> None:
        self._selection, self._ranks = list(names), [0, 0]
        self._render()

    def find_other_answer(self) -> ParserAnswer | None:
        """Return a displayed answer that differs from the one in the cart."""
        applied = self._store.utterance.applied_reading if self._store.utterance else None
        return next(
            (answer for answer in self.answers if answer.reading and not answer.matches(applied)), None
        )

    def highlight_spans(self, spans: Spans) -> None:
        for pane in self._iterate_panes():
            pane.view.highlight_spans(spans)
        for column in self.columns:
            column.text_view.highlight_spans(spans)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._distribute_heights()
        return False

    def _connect_signals(self) -> None:
        commands = self._commands
        self._store.changed.connect(self._render)
        self.splitter.splitterMoved.connect(self._align_headers)
        self.overview.opened.connect(self._open_overview_row)
        for index, (header, column) in enumerate(zip(self.headers, self.columns, strict=True)):
            header.parser_selected.connect(partial(self._select_parser, index))
            header.reading_step_requested.connect(partial(self._step_reading, index))
            header.apply_requested.connect(partial(self._apply_answer, index))
            column.text_view.spans_hovered.connect(self.spans_hovered)
            for row, pane in enumerate(column.panes):
                pane.view.spans_hovered.connect(self.spans_hovered)
                pane.maximize_requested.connect(partial(self._toggle_maximized, pane))
                column.splitter.setStretchFactor(row, 1)
        for action in commands.views.values():
            action.toggled.connect(lambda is_checked: self._on_view_changed() if is_checked else None)
        for command, action in commands.tree_actions.items():
            connect_action(action, partial(self._run_tree_command, command))
        connect_action(commands.next_reading, partial(self._step_focused_reading, 1))
        connect_action(commands.previous_reading, partial(self._step_focused_reading, -1))
        commands.unconstrained.toggled.connect(self._render)
        commands.maximize_pane.toggled.connect(self._set_maximized)

    def _iterate_panes(self) -> Iterator[TreePane]:
        return (pane for column in self.columns for pane in column.panes)

    def _resolve_answers(self) -> list[ParserAnswer]:
        """Return the selected parsers' answers. A parser that abstains is replaced by its substitute."""
        answers, constrained = [], not self._commands.unconstrained.isChecked()
        for name in self.selected_parsers:
            answer = self._store.get_answer(name, constrained)
            substitute = PARSERS[name].substitute if name in PARSERS else None
            has_abstained = answer.parse and answer.parse.status is ParseStatus.ABSTAINED
            if has_abstained and substitute and substitute not in self.selected_parsers:
                replacement = self._store.get_answer(substitute)
                answer = replace(replacement, note=answer.note) if replacement.reading else answer
            answers.append(answer)
        return answers

    def _render(self) -> None:
        if not (utterance := self._store.utterance):
            return
        view = get_checked_name(self._commands.views)
        self.answers = answers = [
            replace(answer, rank=rank % len(answer.parse.readings))
            if answer.parse and answer.reading
            else answer
            for answer, rank in zip(self._resolve_answers(), self._ranks, strict=True)
        ]
        for header, answer, name in zip(self.headers, answers, self.selected_parsers, strict=True):
            header.show_answer(answer, name, utterance)
        self.summary.show_comparison(answers[0], answers[1], utterance)
        self.splitter.setVisible(view != OVERVIEW)
        self.overview.setVisible(view == OVERVIEW)
        self._fitters = []
        if view == OVERVIEW:
            self.overview.show_answers([self._store.get_answer(name) for name in PARSERS], utterance)
            self.lossy_note.hide()
        else:
            self._render_columns(view, utterance)

    def _render_columns(self, view: str, utterance: DisplayedUtterance) -> None:
        indices = select_drawn_indices(self.answers, view)
        is_compared = len(indices) == len(SIDES)
        notations = VIEWS[view]
        if self._maximized and notations:
            column_index, row = self._maximized
            indices, notations = [column_index] if is_compared else indices, notations[row : row + 1]
        for index, column in enumerate(self.columns):
            column.setVisible(index in (indices or [0]))
            if index in indices:
                other = self.answers[1 - index] if is_compared else None
                self._render_column(index, other, view, notations, utterance)
            elif view == "Derivation" and any(answer.reading for answer in self.answers):
                column.show_placeholder("Only a parser with a grammar has a derivation.")
            else:
                column.show_placeholder("There is no tree to show for these parsers.")
        diagram_rows = [[view.diagram for view in group.views if view.diagram] for group in self._groups]
        if all(diagram_rows) and len(diagram_rows[0]) == len(diagram_rows[1]):
            self._fitters = [TreeFitter(diagrams) for diagrams in diagram_rows]
        self._show_lossy_note(view, indices, utterance)
        self._align_headers()
        self._distribute_heights()

    def _render_column(
        self,
        index: int,
        other: ParserAnswer | None,
        view: str,
        notations: Sequence[TreeNotation],
        utterance: DisplayedUtterance,
    ) -> None:
        answer, column = self.answers[index], self.columns[index]
        build = partial(
            build_diagram,
            answer,
            other,
            utterance=utterance,
            is_right=bool(index),
            marks_lost_nodes=view != "EXR",
        )
        if answer.has_failed_output or view == STEPS_VIEW:
            reference = other if other and (index or other.name == GOLD) and answer.name != GOLD else None
            column.show_text(partial(build_step_sections, answer, reference, utterance), bool(other))
        elif view == BRACKETS_VIEW:
            diagrams = [
                (notation, diagram) for notation in VIEWS[DEFAULT_VIEW] if (diagram := build(notation))
            ]
            column.show_text(partial(build_bracket_sections, diagrams), bool(other))
        else:
            column.show_trees()
            for row, pane in enumerate(column.panes):
                pane.source_name = answer.title
                pane.maximize_button.set_glyph("restore" if self._maximized else "maximize")
                if row < len(notations):
                    pane.show_diagram(
                        notations[row].title, _get_caption(answer, notations[row]), build(notations[row])
                    )
                else:
                    pane.view.show_diagram(None)

    def _show_lossy_note(self, view: str, indices: Sequence[int], utterance: DisplayedUtterance) -> None:
        note = ""
        if view not in ("EXR", "Derivation", STEPS_VIEW):
            for answer in (self.answers[index] for index in reversed(indices)):
                if answer.reading and answer.reading.lossy:
                    explanation = get_lost_nodes(answer, answer.reading.exr, utterance).explanation
                    note = f"×  {LOSSY_PREFIX}{': ' * bool(explanation)}{explanation}."
        self.lossy_note.set_optional_text(note)

    def _distribute_heights(self) -> None:
        """Show the second notation only if both fit with legible labels, and divide the height by need."""
        columns = [column for column in self.columns if column.panes[0].view.diagram]
        sizes, available = [], self.splitter.height()
        if self._fitters:
            is_split = not any(column.isHidden() for column in self.columns)
            widths = [to_layout_units(self.splitter.width() // (2 if is_split else 1) - 1)] * len(columns)
            overhead = columns[0].panes[0].heading.sizeHint().height() + 2 * MARGIN + 6
            limit = (available - 2 * overhead) / get_base_zoom()
            heights = [self._fitters[0].compute_min_height(widths, limit)]
            heights.append(self._fitters[1].compute_min_height(widths, limit - heights[0]))
            if (spare := limit - sum(heights)) >= 0:
                sizes = [overhead + int((height + spare / 2) * get_base_zoom()) for height in heights]
        for column in columns:
            primary, secondary = column.panes
            secondary.setVisible(bool(sizes))
            if sizes:
                column.splitter.setSizes(sizes)
            caption = primary.caption.text().partition(" · ")[0]
            is_omitted = secondary.view.diagram and not sizes
            primary.caption.short_text = OMITTED_TOP_HINT if is_omitted else ""
            primary.caption.setText(f"{caption} · {OMITTED_TOP_HINT}" if is_omitted else caption)

    def _align_headers(self) -> None:
        sizes = self.splitter.sizes()
        for index, size in enumerate(sizes):
            self._header_row.setStretch(index, max(size, sum(sizes) // 3) if all(sizes) else 1)

    def _on_view_changed(self) -> None:
        self._commands.maximize_pane.setChecked(False)
        self._render()

    def _select_parser(self, index: int, name: str) -> None:
        self.selected_parsers[index], self._ranks[index] = name, 0
        views = self._commands.views
        if name in PARSERS and PARSERS[name].notation is not Notation.EXR and views[DEFAULT_VIEW].isChecked():
            views[STEPS_VIEW].setChecked(True)
        self._render()

    def _open_overview_row(self, answer: ParserAnswer) -> None:
        self._commands.views[DEFAULT_VIEW].setChecked(True)
        self._select_parser(1, answer.name)

    def _apply_answer(self, index: int) -> None:
        self.parse_selected.emit(self.answers[index].parse, self.answers[index].rank)

    def _step_reading(self, index: int, step: int) -> None:
        self._ranks[index] += step
        self._render()

    def _step_focused_reading(self, step: int) -> None:
        """Step the pane that has the keyboard focus, or else the first that has several readings."""
        focus = QApplication.focusWidget()
        indices = [i for i, answer in enumerate(self.answers) if answer.parse and answer.parse.readings[1:]]
        focused = [i for i in indices if focus and self.columns[i].isAncestorOf(focus)]
        if indices:
            self._step_reading((focused or indices)[0], step)

    def _toggle_maximized(self, pane: TreePane) -> None:
        pane.view.setFocus()
        self._commands.maximize_pane.toggle()

    def _set_maximized(self, is_maximized: bool) -> None:
        self._maximized = None
        if is_maximized:
            panes = sorted(self.visible_panes, key=lambda pane: not pane.view.hasFocus())
            position = list(self._iterate_panes()).index(panes[0]) if panes else 0
            self._maximized = divmod(position, PANE_COUNT)
        self._render()

    def _run_tree_command(self, command: TreeCommand) -> None:
        """Run `command` on the focused tree. Without one, export the first tree, or change every group."""
        panes = self.visible_panes
        groups = {pane.view.group: pane for pane in reversed(panes)}
        defaults = panes[:1] if command.is_export else groups.values()
        for pane in [pane for pane in panes if pane.view.hasFocus()] or defaults:
            pane.run_command(command)


def _get_caption(answer: ParserAnswer, notation: TreeNotation) -> str:
    if notation is TreeNotation.EXR and answer.parse and answer.parse.notation is not Notation.EXR:
        return f"Resolved from its {answer.parse.notation}"
    if notation is TreeNotation.EXR and answer.reading and not answer.reading.exr.children:
        return "No item or edit in these words"
    return notation.caption
