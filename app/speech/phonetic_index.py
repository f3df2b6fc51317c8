"""Finds the menu phrases that are phonetically close to part of a transcript, across word boundaries."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from heapq import nsmallest
from itertools import product

import numpy as np

from nlu.matching.language import load_vocabulary
from nlu.matching.numbers import NUMBER_WORDS
from nlu.matching.phonetics import PhoneticTable, encode_phonetic
from nlu.matching.tokens import tokenize_keys

MAX_RESULTS = 24
MAX_PART_RESULTS = 4
"""The phrases tried for each part of a pair, and the completions of a token."""
MAX_COUNT_DISTANCE = 1.5
"""A count is probable after any misrecognized greeting, so only a close one is proposed."""

_PRONOUNCEABLE = re.compile(r"\D*[aeiouy]\D*", re.IGNORECASE)  # not "lg" or "12 oz"


class PhoneticIndex:
    def __init__(self, phrases: Sequence[str]) -> None:
        menu_phrases = {
            phrase.lower(): phrase
            for phrase in phrases
            if _PRONOUNCEABLE.fullmatch(phrase) and encode_phonetic(phrase)
        }
        joining_words = {word.lower(): word for word in load_vocabulary().joining_words}
        self._phrases = list((menu_phrases | joining_words).values())
        self._table = PhoneticTable(self._phrases)
        self._spellings = {
            word.lower(): word for phrase in reversed(self._phrases) for word in phrase.split()
        }
        self._words = sorted({word for phrase in menu_phrases for word in phrase.split()})

    def complete_token(self, token: str) -> list[str]:
        """Return the menu words that start with a Whisper token, and the token if it is a known word."""
        start = bisect_left(self._words, token)
        words = [
            word
            for word in self._words[start : start + MAX_PART_RESULTS]
            if word.startswith(token) and token[1:]
        ]
        is_word = token in load_vocabulary().common_words or token in NUMBER_WORDS or f"{token}s" in words
        return [self._spellings.get(word, word) for word in words + [token] * is_word]

    def find_similar(self, text: str) -> list[str]:
        """Return the nearest phrases, then the nearest pairs. At most half of `text` may differ."""
        if not (code := encode_phonetic(text)) or any(map(str.isdigit, text)):
            return []
        parts = [code, *(part for index in range(1, len(code)) for part in (code[:index], code[index:]))]
        distances = self._table.compute_distances(parts)
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :MAX_RESULTS].tolist()
        results = [(float(distances[0, index]), self._phrases[index]) for index in nearest[0]]
        pairs: dict[str, float] = {}
        for row in range(1, len(parts), 2):
            for left, right in product(nearest[row][:MAX_PART_RESULTS], nearest[row + 1][:MAX_PART_RESULTS]):
                pair = f"{self._phrases[left]} {self._phrases[right]}"
                distance = float(distances[row, left] + distances[row + 1, right])
                pairs[pair] = min(distance, pairs.get(pair, distance))
        results += nsmallest(MAX_RESULTS, ((distance, pair) for pair, distance in pairs.items()))
        keys, max_distance = tokenize_keys(text), (len(code) + 1) / 2
        return [
            phrase
            for distance, phrase in results
            if distance <= (max_distance if NUMBER_WORDS.isdisjoint(phrase.split()) else MAX_COUNT_DISTANCE)
            and tokenize_keys(phrase) != keys
        ]
