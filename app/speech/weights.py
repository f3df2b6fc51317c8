"""The fitted weights of the recognizer's decisions. `python -m app.bench.speech_fitting` writes the file."""

import json
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from nlu import ASSETS

WEIGHTS_PATH = ASSETS / "speech" / "weights.json"

type Features = dict[str, float]


class LinearModel(NamedTuple):
    weights: Mapping[str, float]

    def score_features(self, features: Features) -> float:
        return sum(self.weights[name] * value for name, value in features.items())


class RecognizerWeights(NamedTuple):
    draft_error: LinearModel
    """Gives the log odds that a draft has an error that affects the order."""
    rescoring: LinearModel
    """Gives the unnormalized log probability of a candidate transcript."""
    unintelligible: LinearModel
    """Gives the log odds that a reviewed recording is not intelligible speech."""


@cache
def load_weights() -> RecognizerWeights:
    models = json.loads(WEIGHTS_PATH.read_bytes())
    return RecognizerWeights(**{name: LinearModel(weights) for name, weights in models.items()})
