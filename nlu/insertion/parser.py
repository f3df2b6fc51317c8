"""Parallel decoding, and the batches that training takes.

The canvas starts as the input's words between START_ID and END_ID. In each round, every gap receives the
middle one of its missing symbols, or NO_INSERTION. Decoding ends when no gap receives a symbol.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import exp
from random import Random

from nlu import ASSETS
from nlu.confidence import Calibration
from nlu.neural.hashing import hash_utterances
from nlu.neural.linearization import END_ID, START_IDS, UNSUPPORTED_ID, OutputVocabulary
from nlu.neural.parser import Decoding, Utterance, WordLevelParser
from nlu.neural.runtime import to_numpy
from nlu.neural.top_batches import IGNORED, Batch, TopExample, pad_rows
from nlu.parsing import Notation

MAX_ROUNDS = 5
START_ID = START_IDS[Notation.TOP]
NO_INSERTION = END_ID


class InsertionParser(WordLevelParser):
    name = "insertion"
    notation = Notation.TOP
    network_class = "nlu.insertion.model:InsertionModel"
    default_checkpoint = ASSETS / "insertion" / "model.safetensors"
    calibration = Calibration(bias=1.65, certainty=0.81, skipped=-1.92, empty=0.58)

    def decode(self, utterances: Sequence[Utterance]) -> list[Decoding]:
        return [self._decode_utterance(utterance) for utterance in utterances]

    def _decode_utterance(self, utterance: Utterance) -> Decoding:
        (word_states,) = self.runtime.run("encode", hash_utterances([utterance[:2]]))
        symbol_count, log_probability = len(self.vocabulary), 0.0
        canvas = [START_ID, *range(symbol_count, symbol_count + len(utterance.words)), END_ID]
        for _ in range(MAX_ROUNDS):
            scores = to_numpy(
                self.runtime.run("score_gaps", *_encode_canvases([canvas], symbol_count), word_states)[0]
            )[0]
            insertions = scores.argmax(-1).tolist()
            log_probability += float(scores.max(-1).sum())
            if all(symbol == NO_INSERTION for symbol in insertions):
                break
            pairs = zip(insertions, canvas[1:], strict=True)
            canvas = [START_ID, *(each for pair in pairs for each in pair[pair[0] == NO_INSERTION :])]
        return Decoding(canvas[1:], exp(log_probability))


def collate_batch(examples: Sequence[TopExample], vocabulary: OutputVocabulary, random: Random) -> Batch:
    """Return the hashed words, and the canvas and the gap labels of one random round for each example."""
    rounds = [random.choice(list_rounds(example, len(vocabulary))) for example in examples]
    canvases, labels = zip(*rounds, strict=True)
    hashed_words = hash_utterances([example[:2] for example in examples])
    return hashed_words, *_encode_canvases(canvases, len(vocabulary)), pad_rows(labels, IGNORED)


def list_rounds(example: TopExample, symbol_count: int) -> list[tuple[list[int], list[int]]]:
    """Return the canvas and the insertions of each round of decoding in balanced binary tree order."""
    target = [START_ID, *example.token_ids]
    if UNSUPPORTED_ID in target:
        target += [*range(symbol_count, symbol_count + len(example.words)), END_ID]
    present = [0, *(index for index, each in enumerate(target) if each >= symbol_count), len(target) - 1]
    rounds = []
    while True:
        middles = [(left + right) // 2 if right - left > 1 else None for left, right in pairwise(present)]
        insertions = [target[index] if index else NO_INSERTION for index in middles]
        rounds.append(([target[index] for index in present], insertions))
        if not any(middles):
            return rounds
        present = sorted([*present, *filter(None, middles)])


def _encode_canvases(canvases: Sequence[Sequence[int]], symbol_count: int) -> Batch:
    """Return each token's symbol (`symbol_count` for a word, -1 for padding) and the words up to it."""
    symbols = [[min(each, symbol_count) for each in canvas] for canvas in canvases]
    word_counts = [list(accumulate(int(each == symbol_count) for each in row)) for row in symbols]
    return pad_rows(symbols, -1), pad_rows(word_counts, 0)
