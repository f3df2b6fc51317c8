"""The Teach page: taught phrases, and fine-tuning on the corrected flags."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from app.ui.flags.controller import FlagController
from app.ui.pages.phrases_card import PhrasesCard
from app.ui.pages.training_card import TrainingCard
from app.ui.task_runner import TaskRunner
from app.ui.widgets.controls import ElidedLabel, create_page_layout, create_row


class TeachingPage(QWidget):
    def __init__(self, tasks: TaskRunner, controller: FlagController) -> None:
        super().__init__()
        self._is_quit_confirmed = False
        self.phrases, self.training = PhrasesCard(tasks, controller), TrainingCard(tasks, controller)
        summary = ElidedLabel("Corrected flags make Orderly better, and all of it can be undone", "muted")
        cards = create_row((self.phrases, 1), (self.training, 1), gap=10)
        self.setLayout(create_page_layout("Teach", summary, [], (cards, 1)))

    def confirm_quit(self) -> bool:
        """Return whether the window may close now. During training, ask, and close it if the user agrees."""
        if self._is_quit_confirmed or not self.training.is_training:
            return True
        if not any(box.isVisible() for box in self.window().findChildren(QMessageBox, "confirm-quit")):
            text = "Training has not finished. Quitting now discards its progress."
            box = QMessageBox(QMessageBox.Icon.Question, "Quit during training?", text, parent=self.window())
            box.setObjectName("confirm-quit")
            box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            box.addButton("Quit", QMessageBox.ButtonRole.AcceptRole)
            box.setDefaultButton(box.addButton("Keep training", QMessageBox.ButtonRole.RejectRole))
            box.accepted.connect(self._quit)
            box.open()
        return False

    def _quit(self) -> None:
        self._is_quit_confirmed = True
        self.window().close()
