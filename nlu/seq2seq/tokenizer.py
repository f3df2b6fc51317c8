"""Words as bags of BART's subword pieces. The encoder has one position for each word."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

SPECIAL_PIECES = ("<pad>", "<unk>", "<s>", "<ongoing>", "</s>")
PADDING_ID, UNKNOWN_ID, EMPTY_CART_ID, ONGOING_ID, END_OF_INPUT_ID = range(len(SPECIAL_PIECES))
PIECES_PER_WORD = 4


class WordTokenizer:
    def __init__(self, pieces: Sequence[str]) -> None:
        """A piece that starts a word has a leading space."""
        self._piece_ids = {piece: index for index, piece in enumerate(pieces)}
        self.encode_word = lru_cache(maxsize=20_000)(self._encode_word)

    def encode_batch(
        self, utterances: Sequence[tuple[Sequence[str], bool]], length: int | None = None
    ) -> NDArray[np.int64]:
        """Return ids of shape (batch, length, PIECES_PER_WORD) for (words, ongoing) pairs.

        Position 0 tells whether there is a cart, so word `index` is at position `index + 1`.
        """
        length = length or max(len(words) for words, _ in utterances) + 2
        rows = (
            _pack_ids([ONGOING_ID if ongoing else EMPTY_CART_ID])
            + b"".join(map(self.encode_word, words))
            + _pack_ids([END_OF_INPUT_ID])
            + _pack_ids([]) * (length - len(words) - 2)
            for words, ongoing in utterances
        )
        return np.frombuffer(bytearray().join(rows), np.int64).reshape(-1, length, PIECES_PER_WORD)

    def _encode_word(self, word: str) -> bytes:
        """Split by longest match, and keep the first pieces."""
        ids: list[int] = []
        text, start = f" {word[:40]}", 0
        while start < len(text) and len(ids) < PIECES_PER_WORD:
            stop = next(
                (i for i in range(len(text), start, -1) if text[start:i] in self._piece_ids), start + 1
            )
            ids.append(self._piece_ids.get(text[start:stop], UNKNOWN_ID))
            start = stop
        return _pack_ids(ids)


def _pack_ids(ids: list[int]) -> bytes:
    """Joining bytes builds a batch ten times as fast as converting nested lists."""
    return b"".join(each.to_bytes(8, "little") for each in ids).ljust(8 * PIECES_PER_WORD, b"\0")
