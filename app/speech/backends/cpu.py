"""Whisper on the CPU, with a short encoder window, a reusable prompt cache and speculative decoding."""

from collections.abc import Sequence
from itertools import takewhile
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np
from faster_whisper.tokenizer import Tokenizer
from rapidfuzz.distance import Prefix

from app.speech.backends import AudioDecoder, DecodingRequest, DecodingResult, FloatArray, normalize_logits
from app.speech.backends.onnx_graphs import Weights, build_decoder, build_encoder

SILENCE_STRIDE = 16
"""Every Nth stored state of silence pads the encoder output."""
SILENCE_WEIGHT = 0.5
"""The total attention weight of the padding, relative to a full window of silence."""
MAX_SPECULATED_TOKENS = 12
"""The draft tokens that are verified in one pass after the draft has been wrong once."""


class KeyValueCache(NamedTuple):
    tokens: list[int]
    tensors: list[FloatArray]
    """Each layer's self-attention key and value: [heads, at least `len(tokens)`, head size]."""


class CpuBackend:
    """Encodes only the given frames. Without states of silence after them, the decoder repeats itself."""

    requires_full_window = False

    def __init__(self, directory: Path, tokenizer: Tokenizer, silence: FloatArray, thread_count: int) -> None:
        """`silence` is the spectrogram of a full window of silence."""
        self.tokenizer = tokenizer
        self._encoder = build_encoder(Weights(directory / "model.bin"), thread_count)
        self.decoder = build_decoder(Weights(directory / "model.bin"), thread_count)
        self.weights = Weights(
            directory / "model.bin"
        )  # for embedding lookups, which keep few pages resident
        self._silence_states = np.zeros((0, self.weights.variables["encoder/conv1/bias"].size), np.float32)
        self._silence_states = self._run_encoder(silence)[0]

    def encode_features(self, features: FloatArray, previous: AudioDecoder | None = None) -> CpuDecoder:
        states, *cross_tensors = self._run_encoder(features)
        cross_bias = np.zeros(cross_tensors[0].shape[1], np.float32)
        cross_bias[len(states) :] = log(SILENCE_STRIDE * SILENCE_WEIGHT)
        empty = KeyValueCache([], [tensor[:, :0] for tensor in cross_tensors])
        cache = previous.get_context_cache() if isinstance(previous, CpuDecoder) else empty
        return CpuDecoder(self, cross_tensors, cross_bias, cache)

    def _run_encoder(self, features: FloatArray) -> list[FloatArray]:
        state_count = (features.shape[1] + 1) // 2
        inputs = {
            "features": features[None],
            "positions": self.weights.get_floats("encoder/position_encodings/encodings", slice(state_count)),
            "padding": self._silence_states[state_count::SILENCE_STRIDE],
        }
        return list(self._encoder.run(None, inputs))


class CpuDecoder:
    def __init__(
        self,
        backend: CpuBackend,
        cross_tensors: list[FloatArray],
        cross_bias: FloatArray,
        cache: KeyValueCache,
    ) -> None:
        self._backend, self._cache = backend, cache
        self._audio_inputs = {f"cross_{index}": tensor for index, tensor in enumerate(cross_tensors)}
        self._audio_inputs["cross_bias"] = cross_bias
        self._predictions: dict[tuple[int, ...], FloatArray] = {}  # log probabilities, by preceding tokens

    def decode_greedily(self, request: DecodingRequest) -> DecodingResult:
        tokenizer = self._backend.tokenizer
        start = [*request.context, *tokenizer.sot_sequence, tokenizer.no_timestamps]
        tokens: list[int] = []
        rows: list[FloatArray] = []
        while len(tokens) < request.max_tokens:
            forced = request.prefix[len(tokens) :]
            if (key := (*start, *tokens)) not in self._predictions:
                known = [*tokens, *forced]
                output = [*known, *_speculate_tokens(known, request.draft)][: request.max_tokens - 1]
                self._predict_tokens([*start, *output], request)
            rows.append(self._predictions[key])
            token = forced[0] if forced else int(rows[-1].argmax())
            if token == tokenizer.eot:
                break
            tokens.append(token)
        no_speech = self._predictions[(*request.context, tokenizer.sot)][tokenizer.no_speech]
        return DecodingResult(tokens, rows, float(np.exp(no_speech)))

    def get_context_cache(self) -> KeyValueCache:
        tokens = list(takewhile(lambda token: token != self._backend.tokenizer.sot, self._cache.tokens))
        return self._cache._replace(tokens=tokens)

    def _predict_tokens(self, tokens: list[int], request: DecodingRequest) -> None:
        """Run the uncached suffix of `tokens` in one pass, and store the predictions after the context."""
        weights, cached_count = self._backend.weights, Prefix.similarity(self._cache.tokens, tokens[:-1])
        embeddings = weights.get_floats("decoder/embeddings/weight", tokens[cached_count:])
        embeddings += weights.get_floats(
            "decoder/position_encodings/encodings", slice(cached_count, len(tokens))
        )
        indices = np.arange(max(len(request.context), cached_count), len(tokens))
        inputs = {
            "embeddings": embeddings,
            "self_bias": np.triu(
                np.full((len(embeddings), len(tokens)), -np.inf, np.float32), cached_count + 1
            ),
            "logit_rows": indices - cached_count,
            **{f"past_{index}": tensor[:, :cached_count] for index, tensor in enumerate(self._cache.tensors)},
        }
        logits, *tensors = self._backend.decoder.run(None, inputs | self._audio_inputs)
        self._cache = KeyValueCache(tokens, tensors)
        # The start-of-transcript row has the no-speech probability, so it stays unmasked.
        logits[int(indices[0] == len(request.context)) :, request.suppressed] = -np.inf
        for index, row in zip(indices, normalize_logits(logits), strict=True):
            self._predictions[tuple(tokens[: index + 1])] = row


def _speculate_tokens(tokens: list[int], draft: Sequence[int]) -> Sequence[int]:
    """Return the part of `draft` that probably follows `tokens`."""
    if list(draft[: len(tokens)]) == tokens:
        return draft[len(tokens) :]
    matches = [index + 1 for index, token in enumerate(draft) if token == tokens[-1]]
    # With no match, the last token probably replaced the draft's token at the same index.
    start = min(matches, key=lambda index: abs(index - len(tokens)), default=len(tokens))
    return draft[start : start + MAX_SPECULATED_TOKENS]
