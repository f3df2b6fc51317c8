import threading

import pytest
from PySide6.QtWidgets import QLabel, QMessageBox

from app.core.worker import Progress, WorkerClosedError
from app.feedback.store import FeedbackStore
from app.storage.checkpoints import adopt_checkpoints, count_training_rounds
from app.storage.files import get_data_directory
from app.training.finetune import FineTuningResult
from app.ui.widgets.bar_chart import BarChart
from nlu.evaluation import Score
from tests.app.feedback.builders import COKE, build_flag

PROGRESS_MESSAGE = "Fine-tuning: step 40 of 80, 2 min left"


class FakeFineTuningJob:
    stopped = threading.Event()

    def __init__(self, menu, examples, device, on_progress):
        self.menu, self.on_progress, self.is_cancelled = menu, on_progress, False
        self.stopped.clear()

    def run(self):
        self.on_progress(Progress(PROGRESS_MESSAGE, 0.5))
        self.stopped.wait(30)
        if self.is_cancelled:
            raise WorkerClosedError
        (candidate := get_data_directory() / "candidate").touch()
        adopt_checkpoints({"bart": candidate}, self.menu)
        return [FineTuningResult("bart", Score(0, 1), Score(1, 1), Score(9, 10), Score(9, 10))]

    def cancel(self):
        self.is_cancelled = True
        self.stopped.set()


@pytest.fixture
def card(user, monkeypatch):
    """The training card while a job is running."""
    monkeypatch.setattr("app.ui.pages.training_card.FineTuningJob", FakeFineTuningJob)
    FeedbackStore().add(build_flag("a cola", correction=COKE))
    user.window.flag_controller.reload_flags()
    card = user.open_page("Teach").training
    user.wait_until(card.train_button.isEnabled)
    user.click(card.train_button)
    user.wait_until(lambda: card.progress.label.text() == PROGRESS_MESSAGE)
    return card


def test_training_reports_scores_and_rolls_back(user, card):
    FakeFineTuningJob.stopped.set()
    user.wait_until(card.roll_back_button.isEnabled)
    assert [bar.fraction for bar in card.findChild(BarChart).bars] == [0, 1, 0.9, 0.9]
    user.click(card.roll_back_button)
    user.wait_until(lambda: user.parsers.reload_count == 2)
    assert not count_training_rounds() and "shipped weights" in card.status_label.text()


def test_training_can_be_cancelled(user, card):
    user.click(card.progress.cancel_button)
    user.wait_until(lambda: any("cancelled" in label.text() for label in card.findChildren(QLabel)))
    assert card.train_button.isEnabled() and not count_training_rounds()


def test_quitting_during_training_asks(user, card):
    def close_and_answer(text):
        user.window.close()
        user.click(
            next(button for button in user.wait_for_dialog(QMessageBox).buttons() if button.text() == text)
        )

    close_and_answer("Keep training")
    assert user.window.isVisible() and not FakeFineTuningJob.stopped.is_set()
    close_and_answer("Quit")
    assert not user.window.isVisible() and FakeFineTuningJob.stopped.is_set()
