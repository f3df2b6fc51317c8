"""The progress bar and cancel button of a long task. Hidden while no task runs."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from app.ui.widgets.controls import Button, Label, create_row

PROGRESS_STEPS = 1000


class ProgressPanel(QWidget):
    def __init__(self, on_cancel: Callable[[], object]) -> None:
        super().__init__()
        self.label = Label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.cancel_button = Button("Cancel", on_cancel)
        self.setLayout(create_row(self.label, (self.progress, 1), self.cancel_button, gap=12))
        self.hide()

    def show_progress(self, text: str, fraction: float | None = None) -> None:
        self.label.setText(text)
        self.progress.setMaximum(0 if fraction is None else PROGRESS_STEPS)
        self.progress.setValue(round(PROGRESS_STEPS * (fraction or 0)))
        self.show()
