"""Phonetic codes and distances, shared by spelling correction and transcript rescoring."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_GRAPHEME_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[^a-z ]", ""),
        (r"\bone\b", "wun"),
        (r"\btwo\b", "tu"),
        (r"\bdr\b", "doctor"),
        (r"zz", "ts"),
        (r"(?<=[aeiou])gh|(?<=w)h|\bk(?=n)", ""),
        (r"ph", "f"),
        (r"t?ch", "C"),
        (r"sh|j", "S"),
        (r"th", "T"),
        (r"c(?=[eiy])|z", "s"),
        (r"[cq]", "k"),
        (r"x", "ks"),
        (r"(?<=[aeiou][^aeiou ])e(?=s?\b)", ""),
        (r"oo|ew", "u"),
        (r"e[ea]|y\b", "i"),
        (r"(?<=[aeiou])[awh]", ""),
        (r" ", ""),
        (r"(.)\1+", r"\1"),
    )
]
_CONFUSION_CLASSES = str.maketrans("eiouylwpkbdgCmSvT", "aaaaaaattttttnsff")
_VOWELS = re.compile(r"(?<=.)[aeiouy]|^[eiou]")


@lru_cache(maxsize=16_384)
def encode_phonetic(phrase: str) -> str:
    """Return a code with approximately one character per phoneme and no spaces."""
    code = unicodedata.normalize("NFKD", phrase.lower())
    for pattern, replacement in _GRAPHEME_RULES:
        code = pattern.sub(replacement, code)
    return code


def encode_consonants(phrase: str) -> str:
    """Return the phonetic code without its vowels, for exact look-up. An initial vowel becomes "a"."""
    return _VOWELS.sub(lambda vowel: "" if vowel.start() else "a", encode_phonetic(phrase))


def compute_phonetic_distance(first: str, second: str) -> float:
    """Return the edit distance in phonemes. A substitution within a confusion class counts half."""
    codes = encode_phonetic(first), encode_phonetic(second)
    return (Levenshtein.distance(*codes) + Levenshtein.distance(*map(_merge_confusable, codes))) / 2


class PhoneticTable:
    """`compute_phonetic_distance` from many codes to a fixed list of phrases."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self._codes = list(map(encode_phonetic, phrases))
        self._merged_codes = list(map(_merge_confusable, self._codes))

    def compute_distances(self, codes: Sequence[str]) -> NDArray[np.float32]:
        """Return an array of shape (len(codes), len(phrases))."""
        exact = cdist(codes, self._codes, scorer=Levenshtein.distance)
        merged = cdist(list(map(_merge_confusable, codes)), self._merged_codes, scorer=Levenshtein.distance)
        distances: NDArray[np.float32] = ((exact + merged) / 2).astype("float32")
        return distances


def _merge_confusable(code: str) -> str:
    return code.translate(_CONFUSION_CLASSES)
