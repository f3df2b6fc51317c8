"""Beam search over actions, and the batches that training takes.

An opening symbol is the action NT, the closing symbol is REDUCE, and id `len(vocabulary)` is SHIFT.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from random import Random

import numpy as np
from numpy.typing import NDArray

from nlu import ASSETS
from nlu.confidence import Calibration
from nlu.neural.beam import search_beam
from nlu.neural.hashing import hash_utterances
from nlu.neural.linearization import START_IDS, OutputVocabulary
from nlu.neural.parser import Decoding, Utterance, WordLevelParser
from nlu.neural.runtime import DeviceArray, to_numpy
from nlu.neural.top_batches import IGNORED, Batch, TopExample, pad_rows
from nlu.parsing import Notation

BEAM_SIZE = 5
START_ID = START_IDS[Notation.TOP]
"""Opens the root."""


class RnngParser(WordLevelParser):
    name = "rnng"
    notation = Notation.TOP
    network_class = "nlu.rnng.model:RnngModel"
    default_checkpoint = ASSETS / "rnng" / "model.safetensors"
    calibration = Calibration(bias=0.24, certainty=1.06, skipped=-1.62, empty=0.48)

    def decode(self, utterances: Sequence[Utterance]) -> list[Decoding]:
        return [self._decode_utterance(utterance) for utterance in utterances]

    def _decode_utterance(self, utterance: Utterance) -> Decoding:
        shift_id, word_count = len(self.vocabulary), len(utterance.words)
        word_states, start_state = self.runtime.run("encode", hash_utterances([utterance[:2]]))

        def step(
            prefixes: Sequence[Sequence[int]], state: DeviceArray
        ) -> tuple[NDArray[np.float32], DeviceArray]:
            actions = np.array(
                [min(prefix[-1], shift_id) if prefix else START_ID for prefix in prefixes], np.int64
            )
            shift_counts = np.array(
                [max([shift_id - 1, *prefix]) - shift_id + 1 for prefix in prefixes], np.int64
            )
            scores, state = self.runtime.run("decode_one_action", actions, shift_counts, state, word_states)
            # SHIFT scores every word, of which the grammar allows only the next one.
            return np.pad(to_numpy(scores), ((0, 0), (0, word_count)), "edge"), state

        return search_beam(
            step, start_state, self.grammar.get_start_state(self.notation, word_count), BEAM_SIZE, word_count
        )


def collate_batch(examples: Sequence[TopExample], vocabulary: OutputVocabulary, random: Random) -> Batch:
    """Return the hashed words and, for each step, the last action, the words shifted and the next action."""
    shift_id = len(vocabulary)
    labels = [[min(token_id, shift_id) for token_id in example.token_ids] for example in examples]
    actions = [[START_ID, *row[:-1]] for row in labels]
    return (
        hash_utterances([example[:2] for example in examples]),
        pad_rows(actions, 0),
        pad_rows([list(accumulate(int(action == shift_id) for action in row)) for row in actions], 0),
        pad_rows(labels, IGNORED),
    )
