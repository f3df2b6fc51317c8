"""Training batches. Data workers import this module, so it does not import torch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlu.neural.grammar import OutputGrammar
from nlu.neural.linearization import START_IDS, UNSUPPORTED_ID, OutputVocabulary
from nlu.neural.pairs import PairSource, TrainingPair
from nlu.parsing import Notation
from nlu.seq2seq.decoding import MAX_OUTPUT_TOKENS
from nlu.seq2seq.tokenizer import WordTokenizer

IGNORED = -100
"""The label that cross entropy skips."""
PAIRS_PER_CHUNK = 2048


class TargetPosition(NamedTuple):
    """The input and the labels at one decoder position. Words are given by their source position."""

    input_id: int = 0
    token_id: int = IGNORED
    attended_word: int = IGNORED
    first_word: int = IGNORED
    last_word: int = IGNORED
    entity_id: int = IGNORED
    """The leaf to predict from the encoder state of `first_word` alone."""


_Target = list[TargetPosition]


@dataclass(frozen=True)
class BatchFactory:
    source: PairSource
    pieces: Sequence[str]
    symbols: Sequence[str]
    batch_size: int
    corrections: Sequence[TrainingPair] = ()
    corrections_per_batch: int = 0
    pairs_per_chunk: int = PAIRS_PER_CHUNK

    def __call__(self, chunk_index: int) -> list[tuple[NDArray[Any], ...]]:
        """Batches hold pairs of similar length, so that little is padding."""
        random = Random(f"batches/{self.source.seed}/{chunk_index}")
        pairs = sorted(
            self.source.create_pairs(chunk_index, self.pairs_per_chunk), key=lambda pair: len(pair.words)
        )
        groups = [
            [*group, *random.choices(self.corrections or group, k=self.corrections_per_batch)]
            for group in batched(pairs, self.batch_size)
        ]
        return [self.collate_batch(group, random) for group in random.sample(groups, len(groups))]

    def collate_batch(self, pairs: Sequence[TrainingPair], random: Random) -> tuple[NDArray[Any], ...]:
        """Return the piece ids, the EXR targets, and TOP or TOP-Decoupled targets for the first half."""
        pairs = random.sample(pairs, len(pairs))
        top_notations = random.choices((Notation.TOP, Notation.DECOUPLED), k=(len(pairs) + 1) // 2)
        return (
            self._tokenizer.encode_batch([(pair.words, pair.ongoing) for pair in pairs]),
            _pad_targets([self._create_exr_target(pair) for pair in pairs]),
            _pad_targets(list(map(self._create_top_target, pairs, top_notations))),
        )

    def _create_exr_target(self, pair: TrainingPair) -> _Target:
        ids, spans = self._grammar.vocabulary.linearize_exr(pair.exr)
        if len(ids) > MAX_OUTPUT_TOKENS or not self._grammar.accepts(Notation.EXR, len(pair.words), ids):
            ids, spans = [UNSUPPORTED_ID], [None]
        target = []
        for input_id, token_id, span in zip([START_IDS[Notation.EXR], *ids], ids, spans, strict=False):
            if span is None:
                target.append(TargetPosition(input_id, token_id, IGNORED, 0, 0))
            else:
                entity_id = token_id if token_id in self._grammar.vocabulary.leaves else IGNORED
                target.append(
                    TargetPosition(input_id, token_id, span[0] + 1, span[0] + 1, span[1], entity_id)
                )
        return target

    def _create_top_target(self, pair: TrainingPair, notation: Notation) -> _Target:
        if pair in self.corrections:
            return []  # a correction has no TOP label
        ids = [UNSUPPORTED_ID]
        if pair.top:
            ids = self._grammar.vocabulary.linearize_top(
                pair.top, len(pair.words), notation is Notation.DECOUPLED
            )
            if len(ids) > MAX_OUTPUT_TOKENS or not self._grammar.accepts(notation, len(pair.words), ids):
                return []  # the nearest TOP of a lossy order can be ill-formed
        inputs, target, next_word = [START_IDS[notation], *ids], [], len(pair.words)
        for index in reversed(range(len(ids))):
            next_word = ids[index] - len(self.symbols) if ids[index] >= len(self.symbols) else next_word
            target.append(TargetPosition(inputs[index], ids[index], next_word + 1))
        return target[::-1]

    @cached_property
    def _tokenizer(self) -> WordTokenizer:
        return WordTokenizer(self.pieces)

    @cached_property
    def _grammar(self) -> OutputGrammar:
        return OutputGrammar(self.source.menu, OutputVocabulary(self.symbols))


def _pad_targets(targets: Sequence[_Target]) -> NDArray[np.int64]:
    padded = np.tile(np.array(TargetPosition(), np.int64), (len(targets), max(1, *map(len, targets)), 1))
    for row, target in enumerate(targets):
        if target:
            padded[row, : len(target)] = target
    return padded
