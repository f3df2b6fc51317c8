"""Training batches for parsers that write only TOP or TOP-Decoupled. Data workers import no torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlu.menu import Menu
from nlu.neural.grammar import OutputGrammar
from nlu.neural.linearization import UNSUPPORTED_ID, OutputVocabulary
from nlu.neural.pairs import PairSource
from nlu.parsing import Notation

IGNORED = -100
"""The label that cross entropy skips."""
BATCHES_PER_CHUNK = 16


class TopExample(NamedTuple):
    words: Sequence[str]
    ongoing: bool
    token_ids: Sequence[int]


Batch = tuple[NDArray[Any], ...]
Collator = Callable[[Sequence[TopExample], OutputVocabulary, Random], Batch]


@dataclass(frozen=True)
class TopBatchFactory:
    source: PairSource
    notation: Notation
    collate_batch: Collator
    batch_size: int

    def __call__(self, chunk_index: int) -> list[Batch]:
        """Orders that TOP cannot express are left out, and other acts are labelled as unsupported."""
        random, grammar = Random(f"batches/{self.source.seed}/{chunk_index}"), self._grammar
        examples = []
        for pair in self.source.create_pairs(chunk_index, BATCHES_PER_CHUNK * self.batch_size):
            ids = [UNSUPPORTED_ID]
            if pair.top:
                ids = grammar.vocabulary.linearize_top(
                    pair.top, len(pair.words), self.notation is Notation.DECOUPLED
                )
            if not pair.lossy and grammar.accepts(self.notation, len(pair.words), ids):
                examples.append(TopExample(pair.words, pair.ongoing, ids))
        examples.sort(key=lambda example: len(example.words))
        groups = [
            examples[start : start + self.batch_size] for start in range(0, len(examples), self.batch_size)
        ]
        return [
            self.collate_batch(group, grammar.vocabulary, random)
            for group in random.sample(groups, len(groups))
        ]

    @cached_property
    def _grammar(self) -> OutputGrammar:
        return OutputGrammar(self.source.menu, create_top_vocabulary(self.source.menu))


def create_top_vocabulary(menu: Menu) -> OutputVocabulary:
    """Return the vocabulary without its leaf symbols, since the leaves of TOP are copied words."""
    vocabulary = OutputVocabulary.from_menu(menu)
    return OutputVocabulary(vocabulary.symbols[: min(vocabulary.leaves)])


def pad_rows(rows: Sequence[Sequence[int]], value: int, length: int | None = None) -> NDArray[np.int64]:
    padded = np.full((len(rows), length or max(map(len, rows))), value, np.int64)
    for index, row in enumerate(rows):
        padded[index, : len(row)] = row
    return padded
