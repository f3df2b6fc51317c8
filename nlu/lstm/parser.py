"""Decoding, and the batches that training takes."""

from __future__ import annotations

from collections.abc import Sequence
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

BEAM_SIZE = 3
START_ID = START_IDS[Notation.DECOUPLED]


class LstmParser(WordLevelParser):
    name = "lstm"
    notation = Notation.DECOUPLED
    network_class = "nlu.lstm.model:LstmModel"
    default_checkpoint = ASSETS / "lstm" / "model.safetensors"
    calibration = Calibration(bias=0.37, certainty=0.95, skipped=-1.33, empty=0.24)

    def decode(self, utterances: Sequence[Utterance]) -> list[Decoding]:
        return [self._decode_utterance(utterance) for utterance in utterances]

    def _decode_utterance(self, utterance: Utterance) -> Decoding:
        word_states, start_state = self.runtime.run("encode", hash_utterances([utterance[:2]]))

        def step(
            prefixes: Sequence[Sequence[int]], state: DeviceArray
        ) -> tuple[NDArray[np.float32], DeviceArray]:
            last_ids = np.array([prefix[-1] if prefix else START_ID for prefix in prefixes], np.int64)
            scores, state = self.runtime.run("decode_one_token", last_ids, state, word_states)
            return to_numpy(scores), state

        word_count = len(utterance.words)
        return search_beam(
            step, start_state, self.grammar.get_start_state(self.notation, word_count), BEAM_SIZE, word_count
        )


def collate_batch(examples: Sequence[TopExample], vocabulary: OutputVocabulary, random: Random) -> Batch:
    """Return the hashed words, the decoder's input ids and its labels."""
    return (
        hash_utterances([example[:2] for example in examples]),
        pad_rows([[START_ID, *example.token_ids[:-1]] for example in examples], 0),
        pad_rows([example.token_ids for example in examples], IGNORED),
    )
