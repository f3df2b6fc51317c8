"""Training batches from labeled samples. Data workers import this module, so it does not import torch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlu.bart.checkpoint import load_pointer_checkpoint
from nlu.bart.corpora import CorpusLabeler
from nlu.bart.decisions import encode_clauses
from nlu.bart.decoding import PointerDecoder
from nlu.bart.encoding import (
    ON_MENU_MASK,
    STATE_MASK,
    UNKNOWN,
    FeatureEncoder,
    InputPosition,
    InputWindow,
    collate_batch,
    split_windows,
)
from nlu.generator import Sample, generate_training_mix

IGNORED_LABEL = -100
CHUNK_SIZE = 768
"""The samples of a chunk are sorted by length before batching, which minimizes padding."""
REAL_SHARE = 0.14
MENU_WORD_DROPOUT = 0.25
"""Replacing menu words by UNKNOWN makes the network rely on their features, as it must on a new menu."""
WORD_DROPOUT = 0.015
STATE_DROPOUT = 0.25
"""The share of samples without state features, so that the wording decides when the state is unusual."""

MIN_SELECTION_PROBABILITY = 0.15

TrainingBatch = tuple[NDArray[Any], ...]
"""The arrays of a PointerBatch, then the expected decisions (batch, steps)."""


class PointerExample(NamedTuple):
    window: InputWindow
    decisions: Sequence[int]


@dataclass(frozen=True)
class ChunkFactory:
    """Creates the batches of one chunk of training data. They depend only on `seed` and the chunk index."""

    words: Sequence[str]
    seed: int
    batch_size: int
    corpus_labeler: CorpusLabeler | None = None
    corrections: Sequence[Sample] = ()
    corrections_per_batch: int = 0
    mining_checkpoint: Path | None = None
    """If set, most of the samples that this checkpoint already labels correctly are left out."""

    def __call__(self, chunk_index: int) -> list[TrainingBatch]:
        seed = f"{self.seed}/{chunk_index}"
        random = Random(seed)
        samples: list[Sample] = []
        if self.corpus_labeler:
            samples += islice(self.corpus_labeler.generate_samples(random), int(REAL_SHARE * CHUNK_SIZE))
        samples += islice(generate_training_mix(seed), CHUNK_SIZE - len(samples))
        if self.mining_checkpoint:
            samples = _select_hard_samples(samples, self.mining_checkpoint, random)
        examples = sorted(self._create_examples(samples, random), key=lambda each: len(each.window.positions))
        batches = []
        size = self.batch_size - self.corrections_per_batch
        for start in range(0, len(examples), size):
            corrections = random.choices(self.corrections, k=self.corrections_per_batch)
            batch = [*examples[start : start + size], *self._create_examples(corrections, random)]
            batches.append(_collate_examples(batch))
        return random.sample(batches, len(batches))

    @cached_property
    def _vocabulary(self) -> Mapping[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    def _create_examples(self, samples: Iterable[Sample], random: Random) -> Iterable[PointerExample]:
        for sample in samples:
            positions = FeatureEncoder(sample.menu, self._vocabulary).encode(sample.lattice, sample.context)
            window = random.choice(split_windows(self._apply_dropout(positions, random)))
            decisions = encode_clauses(sample.clauses, sample.lattice.best_path)
            yield PointerExample(window, decisions[window.first_step :][: window.output_steps.stop])

    def _apply_dropout(self, positions: list[InputPosition], random: Random) -> list[InputPosition]:
        unknown_id = self._vocabulary[UNKNOWN]
        feature_mask = ~STATE_MASK if random.random() < STATE_DROPOUT else -1
        result = []
        for first_word_id, last_word_id, bits, step_type in positions:
            probability = MENU_WORD_DROPOUT if bits & ON_MENU_MASK else WORD_DROPOUT * (step_type < 0)
            word_ids = (unknown_id,) * 2 if random.random() < probability else (first_word_id, last_word_id)
            result.append(InputPosition(*word_ids, bits & feature_mask, step_type))
        return result


def _select_hard_samples(samples: Sequence[Sample], checkpoint: Path, random: Random) -> list[Sample]:
    decoder = _load_decoder(checkpoint)
    inputs = [
        FeatureEncoder(each.menu, decoder.vocabulary).encode(each.lattice, each.context) for each in samples
    ]
    selected = []
    for sample, probabilities in zip(samples, decoder.predict_probabilities(inputs), strict=True):
        expected = encode_clauses(sample.clauses, sample.lattice.best_path)
        error = 1 - probabilities[range(len(expected)), expected].prod()
        if random.random() < MIN_SELECTION_PROBABILITY + error:
            selected.append(sample)
    return selected


@cache
def _load_decoder(checkpoint: Path) -> PointerDecoder:
    return PointerDecoder(load_pointer_checkpoint(checkpoint), "cpu")


def _collate_examples(examples: Sequence[PointerExample]) -> TrainingBatch:
    batch = collate_batch([example.window for example in examples])
    expected = np.full(batch.step_types.shape, IGNORED_LABEL, np.int64)
    for row, example in enumerate(examples):
        expected[row, : len(example.decisions)] = example.decisions
    return *batch, expected
