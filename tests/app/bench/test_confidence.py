import pytest

from app.bench.confidence import Observations
from nlu.confidence import Hypothesis


def create_turn(**features):
    return [Hypothesis(None, (), {"bias": 1.0, **features})], 0


def test_fit_attributes_wrong_final_carts_to_the_turns_that_cause_them():
    observations = Observations()
    for index in range(400):
        has_guess = index % 2
        turns = [create_turn(), create_turn(guess=has_guess), create_turn()]
        observations.add_replay([(turns, not has_guess or index % 4 == 1)], weight=1.0)
    weights = observations.fit_weights({"bias": 3.0, "guess": -2.0, "unused": 0.7})
    assert weights["bias"] > 3.5
    assert weights["bias"] + weights["guess"] == pytest.approx(0, abs=0.5)
    assert weights["unused"] == pytest.approx(0.7)
