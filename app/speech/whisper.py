"""One Whisper model: audio to encoder output, and that to a hypothesis or to the score of a given text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer

from app.speech.audio import SAMPLE_RATE, Samples
from app.speech.backends import (
    MAX_SEQUENCE_TOKENS,
    WINDOW_FRAMES,
    AudioDecoder,
    Backend,
    DecodingRequest,
    FloatArray,
)
from app.speech.backends.cpu import CpuBackend
from app.speech.backends.cuda import CudaBackend
from app.speech.backends.onnx_graphs import Weights

MIN_LOG_ODDS = -10.0
MAX_ALTERNATIVES = 40
MAX_PROMPT_TOKENS = MAX_SEQUENCE_TOKENS // 2 - 1

_WINDOW_SECONDS = 30
_PADDING_SECONDS = 0.6
_MIN_SECONDS = 4  # with a shorter input, a single word is classified as noise or decoded twice
_MAX_TOKENS_PER_SECOND = 9  # about twice the rate of fast speech
_MIN_MULTILINGUAL_VOCABULARY = 51_865
_REPETITION = re.compile(r"\b(\w.{3,}?)\W+\1\b", re.IGNORECASE)

type TokenAlternatives = Mapping[int, Mapping[str, float]]
"""For each token's offset in a text: the most probable tokens there, in lower case, with their log odds.

A token includes its leading space, so the first offset is -1. The end-of-text token is at `len(text)`.
"""


@dataclass(frozen=True)
class Hypothesis:
    text: str
    no_speech_probability: float = 0.0
    alternatives: TokenAlternatives = field(default_factory=dict)
    log_probabilities: tuple[float, ...] = (0.0,)
    """Of each token, including the end-of-text token."""

    @property
    def is_repetitive(self) -> bool:
        """Whether immediate repetitions make up more than a fifth of the text."""
        return len(_REPETITION.sub(r"\1", self.text)) < 0.8 * len(self.text)


class EncodedAudio(NamedTuple):
    decoder: AudioDecoder
    seconds: float


class Whisper:
    def __init__(self, directory: Path, device: str, thread_count: int = 1) -> None:
        variables = Weights(directory / "model.bin").variables
        vocabulary_size = len(variables["decoder/embeddings/weight"])
        base_tokenizer = tokenizers.Tokenizer.from_file(str(directory / "tokenizer.json"))
        is_multilingual = vocabulary_size >= _MIN_MULTILINGUAL_VOCABULARY
        self._tokenizer = Tokenizer(base_tokenizer, is_multilingual, task="transcribe", language="en")
        self._extract_features = FeatureExtractor(feature_size=variables["encoder/conv1/weight"].shape[1])
        # With digit tokens, "six two hundred milliliter Fantas" is written "6200 milliliter Fantas".
        vocabulary = base_tokenizer.get_vocab(with_added_tokens=False)
        digits = [token for text, token in vocabulary.items() if re.search("[0-9$]", text)]
        self._suppressed = [*digits, *range(self._tokenizer.eot + 1, vocabulary_size)]
        self._suppressed_with_prompt = [*self._suppressed, *self._tokenizer.non_speech_tokens]
        self._backend: Backend
        if device == "cuda":
            self._backend = CudaBackend(directory, self._tokenizer)
        else:
            silence = self._compute_features(np.zeros(1, np.float32), _WINDOW_SECONDS)
            self._backend = CpuBackend(directory, self._tokenizer, silence, thread_count)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenize(text))

    def encode_audio(
        self, samples: Samples, previous: EncodedAudio | None = None, full_window: bool = False
    ) -> EncodedAudio:
        """`previous` is the start of the same recording. Reusing its prompt states saves a decoder pass."""
        seconds = len(samples) / SAMPLE_RATE
        is_full = full_window or self._backend.requires_full_window
        padded_seconds = max(seconds + _PADDING_SECONDS, _WINDOW_SECONDS if is_full else _MIN_SECONDS)
        features = self._compute_features(samples, padded_seconds)
        return EncodedAudio(
            self._backend.encode_features(features, previous.decoder if previous else None), seconds
        )

    def decode_text(self, audio: EncodedAudio, prompt: str, draft: str = "") -> Hypothesis:
        """Decode greedily. A `draft` close to the result makes it faster.

        With an empty `prompt`, sound descriptions such as "[Music]" are allowed.
        """
        request = self._create_request(prompt, [], 12 + int(audio.seconds * _MAX_TOKENS_PER_SECOND))
        result = audio.decoder.decode_greedily(request._replace(draft=self._tokenize(draft)))
        text = self._tokenizer.decode(result.tokens)
        indent, alternatives, log_probabilities = len(text) - len(text.lstrip()), {}, []
        for index, (token, row) in enumerate(
            zip([*result.tokens, self._tokenizer.eot], result.log_probabilities, strict=False)
        ):
            offset = len(self._tokenizer.decode(result.tokens[:index])) - indent
            alternatives[offset] = self._list_alternatives(row, token)
            log_probabilities.append(float(row[token]))
        return Hypothesis(text.strip(), result.no_speech_probability, alternatives, tuple(log_probabilities))

    def score_text(self, audio: EncodedAudio, prompt: str, text: str) -> float:
        """Return the log probability of `text`, including the end-of-text token."""
        tokens = self._tokenize(text)
        rows = audio.decoder.decode_greedily(
            self._create_request(prompt, tokens, len(tokens) + 1)
        ).log_probabilities
        return float(
            sum(row[token] for token, row in zip([*tokens, self._tokenizer.eot], rows, strict=False))
        )

    def _create_request(self, prompt: str, prefix: list[int], max_tokens: int) -> DecodingRequest:
        context = [self._tokenizer.sot_prev, *self._tokenize(prompt)[-MAX_PROMPT_TOKENS:]] if prompt else []
        max_tokens = min(
            max_tokens, MAX_SEQUENCE_TOKENS - len(context) - len(self._tokenizer.sot_sequence) - 1
        )
        suppressed = self._suppressed_with_prompt if prompt else self._suppressed
        return DecodingRequest(context, prefix[: max_tokens - 1], [], max_tokens, suppressed)

    def _compute_features(self, samples: Samples, padded_seconds: float) -> FloatArray:
        padded = np.pad(samples, (0, int(padded_seconds * SAMPLE_RATE) - len(samples)))
        return np.asarray(self._extract_features(padded)[:, :WINDOW_FRAMES], np.float32)

    def _tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(f" {text}")) if text else []

    def _list_alternatives(self, row: FloatArray, token: int) -> dict[str, float]:
        candidates = np.flatnonzero(row > row[token] + MIN_LOG_ODDS)
        # In ascending order, so that the most probable capitalization of a token is the one kept.
        ascending = candidates[np.argsort(row[candidates])][-MAX_ALTERNATIVES:].tolist()
        return {
            self._tokenizer.decode([other]).lower(): float(row[other] - row[token]) for other in ascending
        }
