"""Runs fine-tuning on the corrected flags, and shows each parser's scores before and after."""

from functools import partial

from app.core.worker import Progress, WorkerClosedError
from app.storage.checkpoints import count_training_rounds, roll_back_checkpoints
from app.training.finetune import FineTuningJob, FineTuningResult
from app.ui.flags.controller import FlagController
from app.ui.formatting import format_count
from app.ui.task_runner import TaskRunner
from app.ui.widgets.bar_chart import BarChart, ChartBar
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Card,
    Label,
    clear_layout,
    create_column,
    create_row,
    create_scroll_area,
)
from app.ui.widgets.progress_panel import ProgressPanel

DESCRIPTION = (
    "Fine-tunes the BART parsers on the corrected flags, mixed with generated orders. It takes a few "
    "minutes, and ordering goes on meanwhile. New weights are adopted only if a regression set gets no worse."
)


class TrainingCard(Card):
    def __init__(self, tasks: TaskRunner, controller: FlagController) -> None:
        super().__init__()
        self._tasks, self._controller = tasks, controller
        self._job: FineTuningJob | None = None
        self.status_label = Label(role="strong", wrap=True)
        self.train_button = Button("Train on the flags", self._start_training, "primary", "spark")
        self.roll_back_button = Button("Roll back", self._roll_back, glyph="undo")
        self.progress = ProgressPanel(self._cancel_training)
        self.progress.label.setWordWrap(True)
        self._results = create_column()
        self.setLayout(
            create_column(
                Label("Weights", "title"),
                Label(DESCRIPTION, "muted", wrap=True),
                self.status_label,
                (create_scroll_area(create_column(self._results, STRETCH)), 1),
                self.progress,
                create_row(self.train_button, self.roll_back_button, STRETCH),
                margins=14,
            )
        )
        controller.changed.connect(self._refresh)
        tasks.menu_opened.connect(self._refresh)
        tasks.closing.connect(self._cancel_training)
        self._refresh()

    @property
    def is_training(self) -> bool:
        return self._job is not None

    def _refresh(self) -> None:
        menu_name, round_count = self._tasks.menu and self._tasks.menu.name, count_training_rounds()
        flag_count = sum(bool(flag.correction) and flag.menu == menu_name for flag in self._controller.flags)
        history = (
            f"Trained {format_count(round_count, 'time')}" if round_count else "Using the shipped weights"
        )
        self.status_label.setText(f"{history}. {format_count(flag_count, 'corrected flag')} on this menu.")
        self.train_button.setEnabled(bool(flag_count) and not self.is_training)
        self.roll_back_button.setEnabled(bool(round_count) and not self.is_training)
        self.progress.setVisible(self.is_training)

    def _start_training(self) -> None:
        tasks = self._tasks
        assert tasks.menu
        examples = (flag.example for flag in self._controller.flags if flag.correction)
        self._job = FineTuningJob(
            tasks.menu, examples, tasks.device, partial(tasks.post_to_ui, self._show_progress)
        )
        clear_layout(self._results)
        self._show_progress(Progress("Starting"))
        self._refresh()
        tasks.run_in_background(self._job.run, self._show_results, self._show_error)

    def _cancel_training(self) -> None:
        if self._job:
            self._job.cancel()

    def _show_progress(self, progress: Progress) -> None:
        if self.is_training:
            self.progress.show_progress(progress.message, progress.fraction)

    def _show_results(self, results: list[FineTuningResult]) -> None:
        for result in results:
            self._add_message(result.summary, "good" if result.adopted else "warn")
            scores = {
                "Flags, before": result.flags_before,
                "Flags, after": result.flags_after,
                "Regression, before": result.regression_before,
                "Regression, after": result.regression_after,
            }
            self._results.addWidget(chart := BarChart(f"Exact match of {result.parser}"))
            chart.show_bars(
                [ChartBar(name, score.percent / 100, str(score)) for name, score in scores.items()]
            )
        self._tasks.info_reported.emit(
            " ".join(["Training has finished.", *(result.summary for result in results)])
        )
        if any(result.adopted for result in results):
            self._tasks.session.reload_parsers()

    def _show_error(self, error: BaseException) -> None:
        outcome = "was cancelled" if isinstance(error, WorkerClosedError) else "failed"
        self._add_message(f"Training {outcome}. The weights are unchanged.", "warn")
        self._tasks.report_error(error)

    def _roll_back(self) -> None:
        def finish(_: object) -> None:
            self._tasks.session.reload_parsers()
            clear_layout(self._results)
            self._add_message("Rolled back to the previous weights.", "good")

        self.roll_back_button.setEnabled(False)
        self._tasks.run_io(roll_back_checkpoints, finish)

    def _add_message(self, message: str, role: str) -> None:
        """Append an outcome, which also ends the current job."""
        self._job = None
        self._results.addWidget(Label(message, role, wrap=True))
        self._refresh()
