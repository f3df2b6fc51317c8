"""Whisper inference on token ids: ONNX Runtime on the CPU, CTranslate2 on CUDA."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float32]

WINDOW_FRAMES = 3000
"""Spectrogram frames in Whisper's 30-second input window."""
MAX_SEQUENCE_TOKENS = 448


class DecodingRequest(NamedTuple):
    context: Sequence[int]
    """The tokens before the start-of-transcript token."""
    prefix: Sequence[int]
    """Output tokens that are forced."""
    draft: Sequence[int]
    """The expected output. It affects only the decoding time."""
    max_tokens: int
    """The limit on output tokens, including `prefix` and the end-of-text token."""
    suppressed: Sequence[int]


class DecodingResult(NamedTuple):
    tokens: list[int]
    """The output, without the end-of-text token."""
    log_probabilities: list[FloatArray]
    """One row for each of `tokens`, and one for the end-of-text token if it was reached."""
    no_speech_probability: float


class AudioDecoder(Protocol):
    """The decoder, bound to the encoder output of one recording."""

    def decode_greedily(self, request: DecodingRequest) -> DecodingResult: ...


class Backend(Protocol):
    requires_full_window: bool

    def encode_features(self, features: FloatArray, previous: AudioDecoder | None = None) -> AudioDecoder:
        """`previous` decoded the start of the same recording. Its prompt states may be reused."""


def normalize_logits(logits: FloatArray) -> FloatArray:
    """Log-softmax over the last axis."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)), np.float32)
