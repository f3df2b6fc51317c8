"""Phase two: the most probable paths through a forest, by dynamic programming."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from nlu.acorn.forest import Disjunct, ForestNode, Leaf
from nlu.acorn.history import WordHistory, score_wording
from nlu.acorn.language_model import CONTEXT_LENGTH, InterpolatedModel, Tags

TOP_M = 6

_Phrase = tuple[float, Tags, Tags, tuple[str, ...]]
"""Log probability, leading tags, trailing tags, words. Only the tags matter to a neighbouring phrase."""


class ScoredPath(NamedTuple):
    text: str
    score: float
    """The log probability."""


class PathFinder:
    def __init__(
        self, model: InterpolatedModel, start: Tags, join_words: Callable[[Sequence[str]], str]
    ) -> None:
        """`start` is the context of a reply's first word. `join_words` turns words into text."""
        self._model, self._start, self._join_words = model, start, join_words

    def find_paths(
        self, root: ForestNode, history: WordHistory, count: int = 1, top_m: int = TOP_M
    ) -> list[ScoredPath]:
        """Return the best `count` paths. The first does not depend on `count`."""
        weights, memo = dict(history.weights), dict[ForestNode, list[_Phrase]]()

        def find_phrases(node: ForestNode) -> list[_Phrase]:
            if isinstance(node, Leaf):
                score = self._model.score_tag((), node.tag) + score_wording(node, weights)
                return [(score, (node.tag,), (node.tag,), (node.text,))]
            if node not in memo:
                if isinstance(node, Disjunct):
                    phrases = _prune_phrases(
                        [each for child in node.children for each in find_phrases(child)], count, top_m
                    )
                else:
                    phrases = find_phrases(node.children[0]) if node.children else [(0.0, (), (), ())]
                    for child in node.children[1:]:
                        phrases = _prune_phrases(
                            self._join_phrases(phrases, find_phrases(child)), count, top_m
                        )
                memo[node] = phrases
            return memo[node]

        sentences = sorted(
            self._join_phrases([(0.0, (), self._start, ())], find_phrases(root)),
            key=itemgetter(0),
            reverse=True,
        )
        return [ScoredPath(self._join_words(words), score) for score, _, _, words in sentences[:count]]

    def _join_phrases(self, lefts: Iterable[_Phrase], rights: Sequence[_Phrase]) -> list[_Phrase]:
        score_junction = self._model.score_junction
        return [
            (
                score + next_score + score_junction(trailing, next_leading),
                (leading + next_leading)[:CONTEXT_LENGTH],
                (trailing + next_trailing)[-CONTEXT_LENGTH:],
                words + next_words,
            )
            for score, leading, trailing, words in lefts
            for next_score, next_leading, next_trailing, next_words in rights
        ]


def _prune_phrases(phrases: list[_Phrase], count: int, top_m: int) -> list[_Phrase]:
    """Keep the best `count` wordings for each of the best `top_m` pairs of leading and trailing tags."""
    if len(phrases) == 1:
        return phrases
    phrases.sort(key=itemgetter(0), reverse=True)
    wordings: dict[tuple[Tags, Tags], list[tuple[str, ...]]] = {}
    kept = []
    for phrase in phrases:
        group = wordings.get(phrase[1:3])
        if group is None and len(wordings) < top_m:
            group = wordings[phrase[1:3]] = []
        if group is not None and len(group) < count and phrase[3] not in group:
            group.append(phrase[3])
            kept.append(phrase)
    return kept
