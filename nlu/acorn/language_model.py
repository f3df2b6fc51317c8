"""Trigram models over one feature of the leaves, and their linear interpolation."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import log

from nlu.acorn.forest import Tag
from nlu.ngrams import NgramModel, count_ngrams

CONTEXT_LENGTH = 2
DISCOUNT = 0.6

Tags = tuple[Tag, ...]


class FeatureModel:
    def __init__(self, sentences: Sequence[Tags], get_feature: Callable[[Tag], str]) -> None:
        """The first tag of each of `sentences` is only context."""
        self._get_feature = get_feature
        sequences = ([*map(get_feature, sentence)] for sentence in sentences)
        self._model = NgramModel(count_ngrams(sequences, CONTEXT_LENGTH + 1), DISCOUNT)
        self._tag_counts: dict[str, Counter[Tag]] = {}
        for sentence in sentences:
            for tag in sentence[1:]:
                self._tag_counts.setdefault(get_feature(tag), Counter())[tag] += 1

    def get_probability(self, context: Tags, tag: Tag) -> float:
        """Return P(feature of `tag` | features of `context`) times the add-one P(`tag` | its feature)."""
        feature = self._get_feature(tag)
        probability = self._model.get_probability(
            tuple(map(self._get_feature, context[-CONTEXT_LENGTH:])), feature
        )
        counts = self._tag_counts.get(feature, Counter())
        return probability * (counts[tag] + 1) / (counts.total() + len(counts) + (tag not in counts))


class InterpolatedModel:
    def __init__(self, weighted_models: Sequence[tuple[float, FeatureModel]]) -> None:
        self._weighted_models = weighted_models
        self.score_tag = lru_cache(maxsize=20_000)(self._score_tag)
        self.score_junction = lru_cache(maxsize=20_000)(self._score_junction)

    def _score_tag(self, context: Tags, tag: Tag) -> float:
        return log(
            sum(weight * model.get_probability(context, tag) for weight, model in self._weighted_models)
        )

    def _score_junction(self, trailing: Tags, leading: Tags) -> float:
        """Return the change in the log probability of the tags `leading` when they follow `trailing`."""
        return sum(
            self.score_tag((trailing + leading[:index])[-CONTEXT_LENGTH:], tag)
            - self.score_tag(leading[:index], tag)
            for index, tag in enumerate(leading)
        )
