"""Runs Acorn's two phases, forest expansion and path search, for one menu."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from operator import attrgetter
from time import perf_counter

from nlu.acorn.expansion import expand_utterance
from nlu.acorn.forest import Forest, make_conjunct
from nlu.acorn.functions import build_inline_functions
from nlu.acorn.history import WordHistory
from nlu.acorn.language_model import FeatureModel, InterpolatedModel
from nlu.acorn.morphology import ASSET_DIRECTORY, load_morphology
from nlu.acorn.pathfinder import PathFinder, ScoredPath
from nlu.acorn.rules import RuleIndex, read_rules
from nlu.acorn.terms import Utterance
from nlu.acorn.vocabulary import MenuVocabulary
from nlu.menu import Menu

ALTERNATIVE_COUNT = 10
MODEL_WEIGHTS = {"token": 0.85, "pos": 0.15}
"""The interpolation weights of the word trigrams and the part-of-speech trigrams."""


@dataclass(frozen=True)
class Reply:
    text: str
    forest: Forest = field(compare=False, repr=False)
    history: WordHistory = field(compare=False, repr=False)
    ms: float = field(compare=False)

    @cached_property
    def alternatives(self) -> tuple[ScoredPath, ...]:
        """The best wordings, `text` first. Computed on demand, since few replies are inspected."""
        return tuple(load_pathfinder().find_paths(self.forest.root, self.history, ALTERNATIVE_COUNT))


class ReplyGenerator:
    def __init__(self, menu: Menu, grammar: RuleIndex | None = None) -> None:
        self.vocabulary = MenuVocabulary(menu)
        self._grammar = grammar

    def build_forest(self, utterances: Iterable[Utterance]) -> Forest:
        grammar, functions = self._grammar or load_grammar(), build_inline_functions(self.vocabulary)
        return Forest(
            make_conjunct(expand_utterance(utterance, grammar, functions) for utterance in utterances)
        )

    def generate_reply(self, utterances: Iterable[Utterance], history: WordHistory) -> Reply:
        start_time = perf_counter()
        forest = self.build_forest(utterances)
        text = load_pathfinder().find_paths(forest.root, history)[0].text
        return Reply(text, forest, history, (perf_counter() - start_time) * 1000)


@cache
def load_grammar() -> RuleIndex:
    return RuleIndex(read_rules((ASSET_DIRECTORY / "grammar.lisp").read_text(encoding="utf-8")))


@cache
def load_pathfinder() -> PathFinder:
    start = (load_morphology().get_tag("."),)
    lines = (ASSET_DIRECTORY / "corpus.txt").read_text(encoding="utf-8").splitlines()
    sentences = [
        (*start, *map(load_morphology().get_tag, line.split())) for line in lines if line and line[0] != "#"
    ]
    model = InterpolatedModel(
        [(weight, FeatureModel(sentences, attrgetter(name))) for name, weight in MODEL_WEIGHTS.items()]
    )
    return PathFinder(model, start, load_morphology().join_words)
