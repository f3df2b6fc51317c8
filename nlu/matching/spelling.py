"""Spelling correction against a closed vocabulary, by edit distance and phonetic code."""

import gzip
import json
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

from rapidfuzz import process
from rapidfuzz.distance import OSA, Jaro

from nlu.matching.language import load_vocabulary
from nlu.matching.phonetics import encode_consonants
from nlu.matching.tokens import stem

_MIN_WORD_FREQUENCY = 150
"""The dictionary contains misspellings, such as "curst", all less frequent than this."""
_MAX_REPLACEABLE_FREQUENCY = 30_000
"""A transcript word at least this frequent is never replaced by a phonetic match."""
_MAX_CORRECTIONS = 4


@cache
def load_word_frequencies() -> dict[str, int]:
    """Return pyspellchecker's English word frequencies. They are loaded at the first unknown word."""
    data = gzip.decompress(files("spellchecker").joinpath("resources", "en.json.gz").read_bytes())
    # The Python callback lets other threads take the GIL during parsing.
    frequencies = json.loads(data, parse_int=lambda digits: int(digits))
    return {
        word.replace("'", ""): count for word, count in frequencies.items() if count >= _MIN_WORD_FREQUENCY
    }


def compute_similarity(first: str, second: str) -> float:
    """Return the mean of the orthographic and the phonetic Jaro similarity, from 0 to 1."""
    return (
        Jaro.similarity(first, second) + Jaro.similarity(encode_consonants(first), encode_consonants(second))
    ) / 2


class SpellingCorrector:
    def __init__(self, preferred_words: Iterable[str], other_words: Iterable[str]) -> None:
        """At equal distance, a word in `preferred_words` ranks first."""
        self._preferred_words = set(preferred_words)
        words = self._preferred_words.union(other_words)
        self._words = sorted(word for word in words if len(word) > 2 and word.isalpha())
        self._long_preferred_words = [
            word for word in self._words if word[3:] and word in self._preferred_words
        ]
        self._words_by_initial: dict[str, list[str]] = {}
        self._words_by_consonants: dict[str, list[str]] = {}
        for word in self._words:
            self._words_by_initial.setdefault(word[0], []).append(word)
            self._words_by_consonants.setdefault(encode_consonants(word), []).append(word)
        self.find_corrections = lru_cache(maxsize=4096)(self._find_corrections)

    def _find_corrections(self, key: str) -> tuple[str, ...]:
        """Return the vocabulary words that `key` may be a misspelling of, nearest first."""
        if not (3 <= len(key) <= 24 and key.isalpha()):
            return ()
        consonants = encode_consonants(key)
        searches = (
            (self._words, 1),
            (self._words_by_initial.get(key[0], []), 1 if len(key) < 6 else 2 if len(key) < 10 else 3),
            (self._words_by_consonants.get(consonants, []), len(key) // 2 + 1),
        )
        matches = {word for words, limit in searches for word, _, _ in _search_words(key, words, limit)}

        if (singular := key.removesuffix("s")) != key and len(singular) > 3:
            matches.update(
                f"{word}s"
                for word, _, _ in _search_words(singular, self._long_preferred_words, 1)
                if word[-1] != "s" and word not in load_vocabulary().common_words
            )

        def compute_rank(word: str) -> tuple[float, str]:
            distance = min(OSA.distance(key, word), OSA.distance(stem(key), stem(word)) + 0.1)
            bonus = (
                (not self._preferred_words.isdisjoint((word, word.removesuffix("s"))))
                + (encode_consonants(word) == consonants)
                + (word[0] == key[0])
            )
            return distance - 0.3 * bonus - 0.2 * (set(word) == set(key)) - 0.01 * len(word), word

        return tuple(sorted(matches, key=compute_rank)[:_MAX_CORRECTIONS])

    def find_phonetic_match(self, key: str) -> str | None:
        """Return the preferred word that a speech recognizer may have transcribed as `key`."""
        matches = _search_words(key, self._long_preferred_words, len(key) // 2)
        if not matches:
            return None
        word, distance, _ = min(matches, key=lambda match: match[1] - compute_similarity(key, match[0]))
        similarity, frequency = compute_similarity(key, word), load_word_frequencies().get(key)
        if frequency is None:
            return word if similarity >= 0.7 else None
        is_homophone = (
            OSA.distance(encode_consonants(key), encode_consonants(word)) <= 1 and key[0] == word[0]
        )
        is_plausible = is_homophone and distance <= 2 and similarity >= 0.82
        return word if is_plausible and frequency < _MAX_REPLACEABLE_FREQUENCY else None

    def find_homophones(self, key: str) -> list[str]:
        """Return the preferred words with the consonants of `key` and at least half of its letters."""
        words = self._words_by_consonants.get(encode_consonants(key), [])
        return [
            word
            for word in words
            if word in self._preferred_words and OSA.normalized_distance(key, word) <= 0.5
        ]


def _search_words(key: str, words: list[str], max_distance: int) -> list[tuple[str, float, int]]:
    return process.extract(key, words, scorer=OSA.distance, score_cutoff=max_distance, limit=12)  # type: ignore[arg-type]
