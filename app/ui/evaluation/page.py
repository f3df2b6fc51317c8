"""The Evaluate page: it runs a labelled set through the selected parsers, and lists scores and errors."""

import threading
import time
from copy import copy
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from app.ui.evaluation.errors import (
    ErrorGroup,
    describe_error,
    group_errors,
    list_wrong_parsers,
    select_error_parser,
)
from app.ui.evaluation.runs import (
    EvaluationRun,
    EvaluationSet,
    create_file_set,
    create_flag_set,
    export_run,
    list_builtin_sets,
    load_previous_percents,
    save_percents,
)
from app.ui.evaluation.score_table import ScoreTable, build_score_rows
from app.ui.file_dialogs import prompt_open_file, prompt_save_file
from app.ui.flags.controller import FlagController
from app.ui.formatting import format_component_name, format_count
from app.ui.task_runner import TaskRunner
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    ElidedLabel,
    clear_layout,
    create_card,
    create_column,
    create_page_layout,
    create_row,
    create_splitter,
)
from app.ui.widgets.progress_panel import ProgressPanel
from app.ui.widgets.table import ROW_HEIGHT, Table, TableColumn
from app.ui.widgets.theme import Theme
from nlu.errors import InputError
from nlu.evaluation import Outcome, Report, evaluate
from nlu.menu import Menu
from nlu.registry import PARSERS

REFRESH_SECONDS = 0.25
INSTRUCTIONS = "Choose a set above, or run your own file: JSON Lines or CSV, with SRC and EXR."


class EvaluationPage(QWidget):
    error_opened = Signal(object)

    def __init__(self, tasks: TaskRunner, flags: FlagController, menu: Menu) -> None:
        super().__init__()
        self._tasks, self._flags, self._menu = tasks, flags, menu
        self._cancel_event = threading.Event()
        self._current_set: EvaluationSet | None = None
        self.run: EvaluationRun | None = None
        self.summary = ElidedLabel(role="muted")
        self.open_button = Button("Run a labelled file…", self._prompt_file, "primary", "folder")
        self.export_button = Button("Export…", self._prompt_export, glyph="export")
        self.parser_actions: dict[str, QAction] = {}
        self.set_buttons: dict[str, Button] = {}
        self._set_row = create_row(gap=0, margins=3)
        self.progress = ProgressPanel(lambda: self._cancel_event.set())
        self.scores = ScoreTable()
        group_columns: list[TableColumn[ErrorGroup]] = [
            TableColumn("Show", 75, lambda group: group.title),
            TableColumn("Orders", 25, lambda group: f"{len(group.outcomes):,}"),
        ]
        self.groups = Table("Errors by class", group_columns)
        self.groups.setSelectionMode(Table.SelectionMode.SingleSelection)
        error_columns: list[TableColumn[Outcome]] = [
            TableColumn("Order (Enter or a double click opens it)", 40, lambda outcome: outcome.example.text),
            TableColumn("Wrong", 18, _format_wrong_parsers, lambda _: Theme.active.bad),
            TableColumn("How", 42, self._describe_error),
        ]
        self.errors = Table("Errors", error_columns, INSTRUCTIONS)
        score_card, group_card, error_card = (
            create_card(create_column(table, margins=6)) for table in (self.scores, self.groups, self.errors)
        )
        error_splitter = create_splitter(group_card, error_card)
        error_splitter.setSizes([2400, 7600])
        self._splitter = create_splitter(score_card, error_splitter, vertical=True)
        tools = [self._create_parser_button(), self.export_button, self.open_button]
        sets = create_row(create_card(self._set_row, "segments"), (self.progress, 1000), STRETCH, gap=16)
        self.setLayout(create_page_layout("Evaluate", self.summary, tools, sets, (self._splitter, 1)))
        self.scores.selection_changed.connect(self._show_groups)
        self.groups.selection_changed.connect(self._show_errors)
        self.errors.opened.connect(self.error_opened)
        tasks.menu_opened.connect(lambda event: self._set_menu(event.menu))
        self._reset()

    @property
    def selected_parser(self) -> str | None:
        return next((row.name for row in self.scores.selected_rows), None)

    def evaluate_file(self, path: Path) -> None:
        self.evaluate_set(create_file_set(path))

    def evaluate_set(self, evaluation_set: EvaluationSet) -> None:
        """Cancel the running evaluation, if any, and start one of `evaluation_set`."""
        self._cancel_event.set()
        self._cancel_event = cancel_event = threading.Event()
        self._current_set = evaluation_set
        for title, button in self.set_buttons.items():
            button.setChecked(title == evaluation_set.title)
        self._show_run(None)
        self.summary.setText(evaluation_set.description)
        self.progress.show_progress("Loading the parsers")
        names = [name for name, action in self.parser_actions.items() if action.isChecked()]
        self._tasks.run_in_background(
            partial(self._evaluate, evaluation_set, names, cancel_event),
            partial(self._finish_run, cancel_event),
            partial(self._fail_run, cancel_event),
        )

    def open_adjacent_error(self, step: int) -> None:
        if 0 <= (index := self.errors.currentIndex().row() + step) < len(self.errors.rows):
            self.errors.select_row(index)
            self.errors.open_current()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._current_set and (builtin_sets := list_builtin_sets(self._menu)):
            self.evaluate_set(builtin_sets[0])

    def _create_parser_button(self) -> Button:
        button, menu = Button("Parsers", glyph="down"), QMenu(self)
        for name, spec in PARSERS.items():
            self.parser_actions[name] = action = menu.addAction(spec.title, self._repeat_run)
            action.setCheckable(True)
            action.setChecked(name in self._tasks.session.parser_names)
        menu.addSeparator()
        menu.addAction("All parsers", self._select_all_parsers)
        button.setMenu(menu)
        return button

    def _select_all_parsers(self) -> None:
        for action in self.parser_actions.values():
            action.setChecked(True)
        self._repeat_run()

    def _repeat_run(self) -> None:
        if not any(action.isChecked() for action in self.parser_actions.values()):
            next(iter(self.parser_actions.values())).setChecked(True)
        if self._current_set:
            self.evaluate_set(self._current_set)

    def _set_menu(self, menu: Menu) -> None:
        previous, self._menu = self._menu, menu
        if menu.name != previous.name:
            self._reset()

    def _reset(self) -> None:
        """Cancel the evaluation and list the sets of the current menu."""
        self._cancel_event.set()
        self._cancel_event, self._current_set = threading.Event(), None
        clear_layout(self._set_row)
        handlers = {entry.title: partial(self.evaluate_set, entry) for entry in list_builtin_sets(self._menu)}
        handlers[create_flag_set((), self._menu).title] = partial(self._evaluate_flags)
        self.set_buttons = {title: Button(title, handler, "segment") for title, handler in handlers.items()}
        for button in self.set_buttons.values():
            button.setCheckable(True)
            self._set_row.addWidget(button)
        self.summary.setText("Exact match, time and errors for each parser")
        self.progress.hide()
        self._show_run(None)

    def _evaluate_flags(self) -> None:
        self.evaluate_set(create_flag_set(self._flags.flags, self._menu))

    def _evaluate(
        self, evaluation_set: EvaluationSet, names: list[str], cancel_event: threading.Event
    ) -> EvaluationRun:
        """Runs on a background thread, and posts a snapshot every `REFRESH_SECONDS`."""
        if not (examples := list(evaluation_set.load_examples())):
            raise InputError("No flag on this menu has a correction yet. Shift+F8 flags and corrects a turn.")
        engine, report, count, next_refresh = self._tasks.session.load_engine(names), Report(), 0, 0.0
        previous = load_previous_percents(evaluation_set, engine.menu)
        create_run = partial(
            EvaluationRun,
            evaluation_set,
            engine.menu,
            example_count=len(examples),
            previous_percents=previous,
        )
        for count, outcome in enumerate(evaluate(examples, engine), 1):
            report.add(outcome)
            if cancel_event.is_set() or self._tasks.closed.is_set():
                break
            if time.monotonic() > next_refresh:
                next_refresh = time.monotonic() + REFRESH_SECONDS
                snapshot = Report(scores=copy(report.scores), errors=copy(report.errors))
                self._tasks.post_to_ui(self._show_progress, cancel_event, create_run(snapshot, count))
        return create_run(report, count)

    def _show_progress(self, cancel_event: threading.Event, run: EvaluationRun) -> None:
        if cancel_event is self._cancel_event:
            self.progress.show_progress(
                f"{run.completed_count:,} of {run.example_count:,}", run.completed_count / run.example_count
            )
            self._show_run(run)

    def _finish_run(self, cancel_event: threading.Event, run: EvaluationRun) -> None:
        if cancel_event is not self._cancel_event:
            return
        is_complete = run.completed_count == run.example_count
        count = ("" if is_complete else f"cancelled after {run.completed_count:,} of ") + format_count(
            run.example_count, "order"
        )
        self.summary.setText(
            f"{count} · {len(run.report.errors):,} with an error · {run.evaluation_set.description}"
        )
        self.progress.hide()
        self._show_run(run)
        self.export_button.setEnabled(True)
        if is_complete:
            self._tasks.run_io(partial(save_percents, run))

    def _fail_run(self, cancel_event: threading.Event, error: BaseException) -> None:
        if cancel_event is self._cancel_event:
            self.summary.setText("The set could not be run")
            self.progress.hide()
            self._tasks.report_error(error)

    def _show_run(self, run: EvaluationRun | None) -> None:
        self.run, rows, parser = run, build_score_rows(run) if run else [], self.selected_parser
        self.export_button.setEnabled(False)
        self.errors.placeholder = "No errors." if run else INSTRUCTIONS
        if rows and len(rows) != len(self.scores.rows):
            height = min(
                Theme.active.scale_pixels(ROW_HEIGHT) * (len(rows) + 1) + 20, self._splitter.height() * 2 // 3
            )
            self._splitter.setSizes([height, self._splitter.height() - height])
        with QSignalBlocker(self.scores):
            self.scores.show_rows(rows)
            self.scores.select_first(lambda row: row.name == parser)
        self._show_groups()

    def _show_groups(self) -> None:
        titles = [group.title for group in self.groups.selected_rows]
        groups = group_errors(self.run.report.errors, self.selected_parser) if self.run else []
        with QSignalBlocker(self.groups):
            self.groups.show_rows(groups)
            if not self.groups.select_first(lambda group: group.title in titles):
                self.groups.select_row(0)
        self._show_errors()

    def _show_errors(self) -> None:
        outcomes = next((group.outcomes for group in self.groups.selected_rows), ())
        current_index, previous = self.errors.currentIndex().row(), self.errors.rows
        self.errors.show_rows(outcomes)
        if (
            0 <= current_index < min(len(outcomes), len(previous))
            and outcomes[current_index] is previous[current_index]
        ):
            self.errors.select_row(current_index)

    def _describe_error(self, outcome: Outcome) -> str:
        assert self.run
        return describe_error(outcome, select_error_parser(outcome, self.selected_parser), self.run.menu)

    def _prompt_file(self) -> None:
        prompt_open_file(
            self, "Run a labelled file", "Labelled orders (*.jsonl *.json *.csv *.tsv)", self.evaluate_file
        )

    def _prompt_export(self) -> None:
        def write_file(path: Path) -> None:
            assert run
            self._tasks.run_io(
                partial(export_run, run, path),
                lambda _: self._tasks.info_reported.emit(f"Exported the evaluation to {path}"),
            )

        run = self.run
        prompt_save_file(
            self,
            "Export the evaluation",
            "evaluation.json",
            "Report, or errors only (*.json *.jsonl)",
            write_file,
        )


def _format_wrong_parsers(outcome: Outcome) -> str:
    if not any(outcome.correct.values()):
        return "All"
    return ", ".join(map(format_component_name, list_wrong_parsers(outcome))) or "Off-menu list"
