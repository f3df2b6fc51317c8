import multiprocessing

import pytest

from app.core.worker import WorkerClosedError
from app.storage.checkpoints import count_training_rounds
from app.training.finetune import FineTuningJob, FineTuningResult
from app.training.progress import describe_progress
from nlu.errors import InputError
from nlu.evaluation import Example, Score
from nlu.neural.jobs import TrainingProgress
from nlu.trees import read_order

COKE = read_order("(DRINKORDER (NUMBER 1 ) (DRINKTYPE COKE ) )")


@pytest.mark.parametrize(
    ("flags_after", "regression_after", "error", "summary"),
    [
        (20, 590, "", "adopted"),
        (20, 589, "", "regression set got worse"),
        (4, 600, "", "flags got worse"),
        (5, 590, "another menu", "another menu"),
    ],
)
def test_weights_are_adopted_only_if_nothing_got_worse(flags_after, regression_after, error, summary):
    scores = Score(5, 20), Score(flags_after, 20), Score(590, 600), Score(regression_after, 600)
    result = FineTuningResult("bart", *scores, error)
    assert summary in result.summary
    assert result.adopted == (summary == "adopted")


def test_uncorrected_flags_and_flags_of_another_menu_are_not_used(pizza):
    with pytest.raises(InputError, match="No flag"):
        FineTuningJob(pizza, [Example("a coke"), Example("a coke", COKE, menu="Other")]).run()


def test_parser_without_a_fine_tuner_is_rejected(pizza):
    with pytest.raises(InputError, match="pcfg cannot be fine-tuned"):
        FineTuningJob(pizza, [Example("a coke", COKE)], parsers=["pcfg"])


def test_second_job_is_rejected_and_cancelling_leaves_no_process_and_no_weights(pizza, home):
    def on_progress(_):
        with pytest.raises(InputError, match="already"):
            FineTuningJob(pizza, [Example("a coke", COKE)]).run()
        job.cancel()

    children_before = set(multiprocessing.active_children())
    job = FineTuningJob(pizza, [Example("a coke", COKE)], "cpu", on_progress)
    with pytest.raises(WorkerClosedError):
        job.run()
    assert set(multiprocessing.active_children()) <= children_before
    assert count_training_rounds() == 0
    assert not list(home.rglob("*.safetensors"))


@pytest.mark.parametrize(("seconds", "expected"), [(42.4, "42 s"), (130, "2 min"), (7_500, "2 h 5 min")])
def test_progress_names_the_step_and_the_remaining_time(seconds, expected):
    progress = describe_progress("Training", TrainingProgress(1_500, 6_000, seconds))
    assert (progress.message, progress.fraction) == (f"Training: step 1,500 of 6,000, {expected} left", 0.25)
