"""The word history: the customer's wordings, with weights that decay with each utterance."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import log

from nlu.acorn.forest import Leaf

DECAY = 0.7
MIN_WEIGHT = 0.005
PRIOR_WEIGHT = 0.02
"""The weight of the prior. A wording from the last utterance has weight 1."""
SYNONYM_PRIOR = 0.001
"""The prior of any wording other than the display name."""


@dataclass(frozen=True, slots=True)
class WordHistory:
    weights: tuple[tuple[str, float], ...] = ()

    def add_utterance(self, wordings: Iterable[str]) -> WordHistory:
        """Return the history after an utterance that used `wordings`."""
        weights = {base: weight * DECAY for base, weight in self.weights if weight * DECAY > MIN_WEIGHT}
        weights.update(dict.fromkeys(wordings, 1.0))
        return WordHistory(tuple(weights.items()))


def score_wording(leaf: Leaf, weights: Mapping[str, float]) -> float:
    """Return the log probability of `leaf` among its synonyms: its prior interpolated with `weights`."""
    if len(leaf.synonyms) < 2:
        return 0.0
    prior = 1.0 if leaf.base == leaf.synonyms[0] else SYNONYM_PRIOR
    total_weight = sum(weights.get(base, 0.0) for base in leaf.synonyms)
    return log((PRIOR_WEIGHT * prior + weights.get(leaf.base, 0.0)) / (PRIOR_WEIGHT + total_weight))
