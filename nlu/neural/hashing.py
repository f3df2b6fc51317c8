"""Words as bags of hashed features, for networks that are trained from scratch and need no vocabulary."""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

BUCKET_COUNT = 8_192
FEATURES_PER_WORD = 12
PADDING_BUCKET = 0


def hash_utterances(utterances: Sequence[tuple[Sequence[str], bool]]) -> NDArray[np.int64]:
    """Return bucket ids of shape (batch, words + 2, FEATURES_PER_WORD) for (words, ongoing) pairs.

    Position 0 tells whether there is a cart, so word `index` is at position `index + 1`.
    """
    length = max(len(words) for words, _ in utterances) + 2
    ids = np.full((len(utterances), length, FEATURES_PER_WORD), PADDING_BUCKET, np.int64)
    for row, (words, ongoing) in enumerate(utterances):
        ids[row, : len(words) + 2] = [_hash_word(word) for word in ("@@" if ongoing else "@", *words, "##")]
    return ids


@lru_cache(maxsize=20_000)
def _hash_word(word: str) -> NDArray[np.int64]:
    """The features are the whole word and its first character trigrams, which a misspelling mostly keeps."""
    padded = f"<{word}>"
    features = [
        f" {word}",
        *(padded[start : start + 3] for start in range(min(len(word), FEATURES_PER_WORD - 1))),
    ]
    buckets = [1 + crc32(feature.encode()) % (BUCKET_COUNT - 1) for feature in features]
    return np.array(buckets + [PADDING_BUCKET] * (FEATURES_PER_WORD - len(buckets)), np.int64)
