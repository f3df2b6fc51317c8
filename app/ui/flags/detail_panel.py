"""Shows the selected flag, and reruns it in the background to compare its answers with the current ones."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QTextBrowser

from app.feedback.flag import Flag
from app.feedback.replay import compute_recorded_carts, rerun_flags
from app.ui.flags.report import FlagAnalysis, render_report
from app.ui.task_runner import TaskRunner

SELECTION_HINT = "Select a flag to see its conversation and what each parser answered."


class FlagDetailPanel(QTextBrowser):
    rerun_finished = Signal(object)

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__(openLinks=False)
        self.setPlaceholderText(SELECTION_HINT)
        self._tasks = tasks
        self.flag: Flag | None = None
        self.analysis: FlagAnalysis | None = None
        self._is_analyzing = False
        self._generation = 0
        self.setAccessibleName("Flag details")
        tasks.menu_opened.connect(self._invalidate)
        tasks.parser_status_changed.connect(self._invalidate)

    def show_flag(self, flag: Flag | None) -> None:
        if flag != self.flag:
            self.flag = flag
            self._invalidate()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._render()  # the markup holds the theme's colors

    def _invalidate(self) -> None:
        self.analysis = None
        self._generation += 1
        self._render()
        self._analyze()

    def _render(self) -> None:
        menu = self._tasks.menu
        self.setHtml(render_report(self.flag, self.analysis, menu) if self.flag and menu else "")
        if self.flag and len(self.flag.earlier) > 3:
            self.scrollToAnchor("flagged")

    def _analyze(self) -> None:
        """Run one analysis at a time, always of the latest selection."""
        flag, generation = self.flag, self._generation
        if flag is None or self._is_analyzing:
            return

        def analyze() -> FlagAnalysis:
            engine = self._tasks.session.engine
            return FlagAnalysis(compute_recorded_carts(flag, engine), next(rerun_flags([flag], engine)))

        def show_analysis(analysis: FlagAnalysis) -> None:
            self._is_analyzing = False
            if generation != self._generation:
                self._analyze()
                return
            self.analysis = analysis
            self._render()
            self.rerun_finished.emit(analysis.rerun)

        def show_error(error: BaseException) -> None:
            self._is_analyzing = False
            self._tasks.report_error(error)

        self._is_analyzing = True
        self._tasks.run_in_background(analyze, show_analysis, show_error)
