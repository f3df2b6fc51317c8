"""Greedy decoding by draft verification.

The steps are known in advance, so the decoder verifies the encoder's draft of all decisions in one pass, and
runs again only if it disagrees. Each pass fixes at least one more step, so the result equals that of
step-by-step decoding.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nlu.bart.encoding import InputPosition, InputWindow, collate_batch, split_windows
from nlu.neural.checkpoint import Checkpoint
from nlu.neural.runtime import Precision, Runtime, to_numpy

MAX_BATCH_POSITIONS = 640
_MIN_CUDA_LENGTH = 32

Probabilities = NDArray[np.float32]  # (steps, decisions)


class PointerDecoder:
    def __init__(self, checkpoint: Checkpoint, device: str, precision: Precision = "fast") -> None:
        self.runtime = Runtime(checkpoint, "nlu.bart.model:PointerModel", device, precision)
        self.vocabulary = {word: index for index, word in enumerate(checkpoint.metadata["words"])}

    def predict_probabilities(self, utterances: Sequence[Sequence[InputPosition]]) -> list[Probabilities]:
        """Return the decision probabilities at each step, given the best decisions before that step."""
        windows_by_utterance = [split_windows(positions) for positions in utterances]
        windows = [window for utterance_windows in windows_by_utterance for window in utterance_windows]
        order = sorted(range(len(windows)), key=lambda index: -len(windows[index].positions))
        results: dict[int, Probabilities] = {}
        while order:
            batch_size = MAX_BATCH_POSITIONS // len(windows[order[0]].positions)
            indices, order = order[:batch_size], order[batch_size:]
            decode_batch = partial(self._decode_batch, [windows[index] for index in indices])
            for index, rows in zip(indices, self.runtime.call_with_fallback(decode_batch), strict=False):
                results[index] = rows[windows[index].output_steps]
        in_order = (results[index] for index in range(len(windows)))
        return [np.concatenate([next(in_order) for _ in group]) for group in windows_by_utterance]

    def _decode_batch(self, windows: Sequence[InputWindow]) -> NDArray[np.float32]:
        """`windows` are in descending order of length. On CUDA the result has padding rows."""
        runtime, is_cuda = self.runtime, self.runtime.device.name == "cuda"
        min_length = runtime.get_padded_size(len(windows[0].positions), _MIN_CUDA_LENGTH) if is_cuda else 1
        batch = collate_batch(windows, runtime.get_padded_size(len(windows)), min_length)
        # A decision matters as input only if an output step follows it.
        is_input: NDArray[np.bool_] = np.zeros(batch.step_types.shape, np.bool_)
        for row, window in enumerate(windows):
            is_input[row, : window.output_steps.stop - 1] = True
        *encoded, draft = runtime.run("encode", *batch)
        probabilities = to_numpy(runtime.run("decode", *encoded, draft)[0])
        previous = to_numpy(draft)
        for _ in range(len(is_input[0])):
            decisions = probabilities.argmax(-1)
            has_changed = ((decisions != previous) & is_input).any(1)
            if not has_changed.any():
                break
            rows = slice(None) if is_cuda else has_changed  # a CUDA graph has a fixed batch size
            (update,) = runtime.run("decode", *(array[rows] for array in encoded), decisions[rows])
            probabilities[rows], previous = to_numpy(update), decisions
        return probabilities
