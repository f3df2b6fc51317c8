"""Beam search over a recurrent decoder, constrained by the output grammar."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import exp, inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlu.neural.grammar import GrammarState
from nlu.neural.parser import Decoding
from nlu.neural.runtime import DeviceArray

MAX_SCORE_GAP = 8.0
"""A hypothesis whose log probability is this far below the best one's is pruned."""

StepFunction = Callable[[Sequence[Sequence[int]], DeviceArray], tuple[NDArray[np.float32], DeviceArray]]
"""Takes each hypothesis's tokens and decoder state. Returns next-token log probabilities and new states."""


class _Hypothesis(NamedTuple):
    score: float
    token_ids: tuple[int, ...]
    grammar_state: GrammarState
    parent_index: int


def search_beam(
    step: StepFunction,
    decoder_state: DeviceArray,
    grammar_state: GrammarState,
    beam_size: int,
    word_count: int,
) -> Decoding:
    """Return the best complete sequence, or the best prefix if none can be completed."""
    beam = [_Hypothesis(0.0, (), grammar_state, 0)]
    best: _Hypothesis | None = None
    for _ in range(8 * word_count + 4):  # a word opens and closes at most four nodes
        scores, decoder_state = step(
            [each.token_ids for each in beam], decoder_state[[each.parent_index for each in beam]]
        )
        scores = scores + np.array([[each.score] for each in beam], np.float32)
        min_score = best.score if best else -inf
        successors: list[_Hypothesis] = []
        for flat_index in np.argsort(-scores, axis=None).tolist():
            row, token_id = divmod(flat_index, scores.shape[1])
            score = float(scores[row, token_id])
            if score <= min_score or len(successors) == beam_size:
                break
            if next_state := beam[row].grammar_state.advance(token_id):
                hypothesis = _Hypothesis(score, (*beam[row].token_ids, token_id), next_state, row)
                if next_state.is_final:
                    best = hypothesis
                    break
                successors.append(hypothesis)
                min_score = max(min_score, score - MAX_SCORE_GAP)
        if not successors:
            break
        beam = successors
    best = best or beam[0]
    return Decoding(best.token_ids, exp(best.score))
