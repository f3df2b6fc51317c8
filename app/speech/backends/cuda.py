"""Whisper on CUDA, through CTranslate2."""

import ctypes
import sys
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.tokenizer import Tokenizer

from app.speech.backends import (
    MAX_SEQUENCE_TOKENS,
    AudioDecoder,
    DecodingRequest,
    DecodingResult,
    FloatArray,
    normalize_logits,
)

CUBLAS_DISTRIBUTION = "nvidia-cublas-cu12"
# In dependency order. CTranslate2 opens the last one by this name at its first matrix product.
CUBLAS_LIBRARIES = (
    ("cublasLt64_12.dll", "cublas64_12.dll")
    if sys.platform == "win32"
    else ("libcublasLt.so.12", "libcublas.so.12")
)


class CudaUnavailableError(Exception):
    """The message states the missing requirement."""


def prepare_cuda() -> None:
    """Load cuBLAS 12 into this process. Its wheel's directory is not on the library search path."""
    if not ctranslate2.get_cuda_device_count():
        raise CudaUnavailableError("CTranslate2 found no CUDA device")
    load_cublas()


def load_cublas() -> None:
    try:
        paths = {file.name: str(file.locate()) for file in distribution(CUBLAS_DISTRIBUTION).files or ()}
    except PackageNotFoundError:
        paths = {}  # a system-wide CUDA 12 toolkit also provides it
    for name in CUBLAS_LIBRARIES:
        try:
            ctypes.CDLL(paths.get(name, name), winmode=None if name in paths else 0)
        except OSError as error:
            raise CudaUnavailableError(
                f"cuBLAS 12 did not load ({error}); install {CUBLAS_DISTRIBUTION}"
            ) from None


class CudaBackend:
    """Encodes the full window and keeps no cache. Tests run it with `device="cpu"`."""

    requires_full_window = True

    def __init__(self, directory: Path, tokenizer: Tokenizer, device: str = "cuda") -> None:
        self._model = ctranslate2.models.Whisper(str(directory), device, compute_type="auto")
        self._tokenizer = tokenizer

    def encode_features(self, features: FloatArray, previous: AudioDecoder | None = None) -> CudaDecoder:
        states = self._model.encode(ctranslate2.StorageView.from_array(np.ascontiguousarray(features[None])))
        return CudaDecoder(self._model, self._tokenizer, states)


class CudaDecoder:
    def __init__(self, model: Any, tokenizer: Tokenizer, states: Any) -> None:
        self._model, self._tokenizer, self._states = model, tokenizer, states

    def decode_greedily(self, request: DecodingRequest) -> DecodingResult:
        start = [*request.context, *self._tokenizer.sot_sequence, self._tokenizer.no_timestamps]
        (result,) = self._model.generate(
            self._states,
            [[*start, *request.prefix]],
            beam_size=1,
            # CTranslate2 generates at most half of `max_length`, and no more than the prompt leaves.
            max_length=min(max(len(start) + request.max_tokens, 2 * request.max_tokens), MAX_SEQUENCE_TOKENS),
            suppress_blank=False,
            suppress_tokens=list(request.suppressed),
            return_logits_vocab=True,
            return_no_speech_prob=True,
        )
        rows = [normalize_logits(_copy_to_host(row)) for row in result.logits[0][: request.max_tokens]]
        return DecodingResult(result.sequences_ids[0][: request.max_tokens], rows, result.no_speech_prob)


def _copy_to_host(values: Any) -> FloatArray:
    return np.array(values.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu))
