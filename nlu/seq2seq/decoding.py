"""Greedy decoding with a key-value cache, a grammar constraint and draft verification.

A pass feeds the last accepted token and the rest of the draft. It accepts predictions up to and including
the first that differs from the draft, so the result equals that of one token per pass.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from nlu.neural.grammar import GrammarState
from nlu.neural.linearization import END_ID, UNSUPPORTED_ID
from nlu.neural.runtime import DeviceArray, Runtime, to_numpy
from nlu.trees import Span

MAX_OUTPUT_TOKENS = 224
MIN_PADDED_LENGTH = 32
"""On CUDA, shorter sequences cost the same, and fewer shapes need fewer graphs."""


@dataclass(slots=True)
class PartialOutput:
    token_ids: list[int]
    """The start token, then the accepted tokens."""
    state: GrammarState | None
    """None for unconstrained decoding."""
    word_count: int
    draft: Sequence[int] = ()
    """The part of the draft that is not consumed yet."""
    follows_draft: bool = True
    spans: list[Span | None] = field(default_factory=list)
    probability: float = 1.0
    """Under the unconstrained distribution, so a token that the grammar forced lowers it."""
    is_finished: bool = False

    def get_next_inputs(self) -> list[int]:
        proposal = self.draft[:-1] if self.follows_draft else ()  # the last token is END_ID
        return [self.token_ids[-1], *proposal[: MAX_OUTPUT_TOKENS - len(self.token_ids)]]

    def accept_predictions(self, summary: list[list[float]], probabilities: DeviceArray, row: int) -> None:
        """`summary` has one entry for each input of the pass; `probabilities[row]` is read only if needed."""
        for offset, (best_id, probability, first_position, last_position) in enumerate(summary):
            token_id = int(best_id)
            if self.state:
                state = self.state.advance(token_id)
                if state is None:
                    distribution = to_numpy(probabilities[row, offset])
                    token_id, state = _find_allowed_token(self.state, distribution)
                    probability = float(distribution[token_id])
                if state is None:  # the words ran out inside a TOP node
                    self.is_finished = True
                    return
                self.state = state
            self.token_ids.append(token_id)
            self.probability *= probability
            start, stop = (
                int(first_position) - 1,
                min(int(max(first_position, last_position)), self.word_count),
            )
            self.spans.append((start, stop) if 0 <= start < stop else None)
            self.is_finished = token_id in (END_ID, UNSUPPORTED_ID) or len(self.token_ids) > MAX_OUTPUT_TOKENS
            matches_draft = bool(self.draft) and self.draft[0] == token_id
            # After a disagreement, the draft resumes behind the next occurrence of the accepted token.
            self.follows_draft = token_id in self.draft
            if self.follows_draft:
                self.draft = self.draft[self.draft.index(token_id) + 1 :]
            if self.is_finished or not matches_draft:
                return


def decode_greedy(
    runtime: Runtime,
    piece_ids: NDArray[np.int64],
    outputs: Sequence[PartialOutput],
    cache_shape: tuple[int, int],
) -> int:
    """Extend each output until it is finished, and return the number of decoder passes.

    `piece_ids` may have more rows than there are outputs. `cache_shape` is (layer count, entry width).
    """
    encoding = runtime.run("encode", piece_ids)
    cache: Sequence[DeviceArray] = [np.zeros((1, cache_shape[1]), np.float32)] * cache_shape[0]
    active = list(outputs)
    cache_offsets = np.zeros(len(piece_ids), np.int64)  # the cache row of each output's position 0
    pass_count = 0
    while active:
        inputs = [output.get_next_inputs() for output in active]
        batch_size = len(cache_offsets)
        length = runtime.get_padded_size(max(map(len, inputs)), MIN_PADDED_LENGTH)
        token_ids = np.zeros((batch_size, length), np.int64)
        starts = np.zeros((batch_size, 1), np.int64)
        for row, output in enumerate(active):
            token_ids[row, : len(inputs[row])] = inputs[row]
            starts[row] = len(output.token_ids) - 1
        needed_length = max(
            len(each.token_ids) - 1 + len(ids) for each, ids in zip(active, inputs, strict=True)
        )
        slots = np.arange(runtime.get_padded_size(needed_length, MIN_PADDED_LENGTH))
        new_rows = (
            len(cache[0]) + length * np.arange(batch_size)[:, None] + np.minimum(slots - starts, length - 1)
        )
        cache_indices = np.where(slots < starts, cache_offsets[:, None] + slots, new_rows)
        positions = np.minimum(starts + np.arange(length), MAX_OUTPUT_TOKENS - 1)

        summary, probabilities, *cache = runtime.run(
            "decode", token_ids, positions, cache_indices, *encoding, *cache
        )
        pass_count += 1
        summary = to_numpy(summary)
        for row, output in enumerate(active):
            output.accept_predictions(summary[row, : len(inputs[row])].tolist(), probabilities, row)

        rows = np.array([row for row, output in enumerate(active) if not output.is_finished])
        if 0 < len(rows) < len(active):
            padded_rows = np.resize(rows, runtime.get_padded_size(len(rows)))
            encoding = tuple(array[padded_rows] for array in encoding)
        else:
            padded_rows = np.arange(batch_size)
        active, cache_offsets = [active[row] for row in rows], padded_rows * len(slots)
    return pass_count


def _find_allowed_token(
    state: GrammarState, distribution: NDArray[np.float32]
) -> tuple[int, GrammarState | None]:
    for token_id in np.argsort(-distribution, kind="stable").tolist():
        if next_state := state.advance(token_id):
            return token_id, next_state
    return END_ID, None
