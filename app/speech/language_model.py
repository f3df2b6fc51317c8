"""A trigram model of ordering language. Mentions are replaced by their types, so it applies to any menu."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import log
from typing import NamedTuple

from nlu import ASSETS
from nlu.inflection import is_plural, singularize
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import ARTICLE, Lattice, Mention, MentionType
from nlu.matching.normalization import MISSPELLING_PENALTY
from nlu.matching.spelling import load_word_frequencies
from nlu.menu import Menu
from nlu.ngrams import NgramModel
from nlu.trees import Span

COUNTS_PATH = ASSETS / "speech" / "trigrams.txt"
DISCOUNT = 2
"""Higher than usual, because n-grams with lower counts are pruned from the file."""
BOUNDARY, UNKNOWN = "|", MentionType.UNKNOWN.name
EXCLUSION_WORDS = frozenset(("without", "hold", "avoid", "skip", "minus"))
"""One class, because the training text has few examples of most of them."""


class Symbol(NamedTuple):
    name: str
    span: Span
    type: MentionType | None = None


class ScoredToken(NamedTuple):
    span: Span
    log_probability: float


class OrderLanguageModel:
    """P(words | class) is uniform over the members of a class, and by word frequency for unknown words."""

    def __init__(self, menu: Menu, ngrams: NgramModel | None = None) -> None:
        self._ngrams, vocabulary = ngrams or load_ngram_model(), load_vocabulary()
        self._total_frequency = sum(load_word_frequencies().values())
        self._class_sizes = Counter(
            {
                MentionType.KIND: len(menu.items),
                MentionType.QUALIFIER: len(vocabulary.qualifiers),
                MentionType.FOOD: len(vocabulary.dishes) + len(vocabulary.ingredients),
            }
        )
        for label, slot in menu.slots.items():
            slot_type = MentionType.ADDON if slot.many else MentionType.OPTION
            self._class_sizes[MentionType.NAME if label in menu.naming_slots else slot_type] += len(
                slot.entries
            )

    def score_tokens(self, lattice: Lattice) -> list[ScoredToken]:
        """Score each word or mention, and then the end of the text."""
        scored: list[ScoredToken] = []
        context: tuple[str, ...] = (BOUNDARY,)
        corrected_spans = {
            mention.span for mention in lattice.best_path if mention.score <= MISSPELLING_PENALTY
        }
        for name, span, mention_type in list_symbols(lattice):
            emission = -log(max(self._class_sizes[mention_type], 1)) if mention_type else 0.0
            words = lattice.text[slice(*span)].lower().replace("'", "").split()
            is_guessed_food = mention_type is MentionType.FOOD and not _names_known_food(words)
            if name == UNKNOWN or name not in self._ngrams or is_guessed_food:
                name, emission = UNKNOWN, sum(map(self._score_word, words))
            elif span in corrected_spans:  # "mopesto" is matched as pesto, but may be "no pesto"
                emission = min([emission, *map(self._score_word, words)])
            scored.append(ScoredToken(span, log(self._ngrams.get_probability(context, name)) + emission))
            context = context[-1], name
        return scored

    def _score_word(self, word: str) -> float:
        return log(load_word_frequencies().get(word, 1) / self._total_frequency)


@cache
def load_ngram_model() -> NgramModel:
    lines = map(str.split, COUNTS_PATH.read_text(encoding="utf-8").splitlines())
    return NgramModel({tuple(ngram): int(count) for count, *ngram in lines}, DISCOUNT)


def _names_known_food(words: Iterable[str]) -> bool:
    """The matcher also labels any unknown word as food where only food can stand, as in "with hymn"."""
    return not _load_food_words().isdisjoint(map(singularize, words))


@cache
def _load_food_words() -> frozenset[str]:
    vocabulary = load_vocabulary()
    words = {
        word for phrase in (*vocabulary.dishes, *vocabulary.ingredients) for word in phrase.lower().split()
    }
    return frozenset(map(singularize, words - vocabulary.common_words))


def list_symbols(lattice: Lattice) -> Sequence[Symbol]:
    return [*_iterate_symbols(lattice), Symbol(BOUNDARY, (len(lattice.text), len(lattice.text)))]


def _iterate_symbols(lattice: Lattice) -> Iterator[Symbol]:
    vocabulary, mentions = load_vocabulary(), {mention.start: mention for mention in lattice.best_path}
    index = 0
    while index < len(lattice.tokens):
        token, mention = lattice.tokens[index], mentions.get(index)
        if mention:
            yield Symbol(_get_class_name(mention, lattice), mention.span, mention.candidates[0].type)
        elif token.key.isalnum() and token.key not in vocabulary.hesitations:
            yield Symbol("EXCLUSION" if token.key in EXCLUSION_WORDS else token.key, (token.start, token.end))
        index = mention.stop if mention else index + 1


def _get_class_name(mention: Mention, lattice: Lattice) -> str:
    mention_type, label, value = mention.candidates[0]
    if mention_type is MentionType.NUMBER:
        return "a" if label == ARTICLE else "ONE" if value == "1" else "COUNT"
    if mention_type is MentionType.UNKNOWN and mention.stop - mention.start == 1:
        return lattice.get_key(mention.start)  # the n-gram counts may have it
    is_countable = mention_type in (MentionType.KIND, MentionType.NAME)
    return mention_type.name + "S" * (is_countable and is_plural(lattice.get_key(mention.stop - 1)))
