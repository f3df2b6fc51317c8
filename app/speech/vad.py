"""Voice activity detection, and the segmentation of a recording for Whisper."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from app.speech.audio import SAMPLE_RATE, Samples

FRAME_SAMPLES = 512
_CONTEXT_SAMPLES = 64


def to_frames(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / FRAME_SAMPLES)


ONSET_THRESHOLD, OFFSET_THRESHOLD = 0.5, 0.3
"""Speech is a run of frames above the offset threshold, with at least one above the onset threshold."""
MIN_SPEECH_FRAMES = to_frames(0.1)
LEADING_FRAMES, TRAILING_FRAMES = to_frames(0.4), to_frames(0.1)
"""The margins of a segment. The first and last phonemes are often too quiet to detect."""
SHORT_GAP_FRAMES, LONG_GAP_FRAMES = to_frames(0.3), to_frames(4)
LONG_SEGMENT_FRAMES, MAX_SEGMENT_FRAMES = to_frames(10), to_frames(24)
"""A long segment ends at a short gap, and any other at a long gap. Whisper's limit is 30 seconds."""


class SpeechSegment(NamedTuple):
    """A range of frames."""

    start: int
    end: int


@cache
def load_detector() -> Any:
    """Load the Silero model that faster-whisper bundles, without importing it and CTranslate2."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    package = find_spec("faster_whisper")
    assert package and package.origin
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    model_path = max(Path(package.origin).parent.glob("assets/silero_vad*.onnx"))
    return onnxruntime.InferenceSession(model_path, options, providers=["CPUExecutionProvider"])


class VoiceActivityDetector:
    def __init__(self) -> None:
        self._pending_samples = np.zeros(_CONTEXT_SAMPLES, np.float32)
        self._hidden_state = self._cell_state = np.zeros((1, 1, 128), np.float32)

    def process_samples(self, samples: Samples) -> list[float]:
        """Return the speech probability of each completed frame. The block size does not affect it."""
        buffer = np.concatenate([self._pending_samples, samples])
        frame_count = (len(buffer) - _CONTEXT_SAMPLES) // FRAME_SAMPLES
        self._pending_samples = buffer[frame_count * FRAME_SAMPLES :]
        if not frame_count:
            return []
        windows = np.lib.stride_tricks.sliding_window_view(buffer, _CONTEXT_SAMPLES + FRAME_SAMPLES)
        inputs = {"input": windows[::FRAME_SAMPLES].copy(), "h": self._hidden_state, "c": self._cell_state}
        probabilities, self._hidden_state, self._cell_state = load_detector().run(None, inputs)
        return [float(probability) for probability in probabilities.ravel()]


def find_speech_runs(probabilities: Sequence[float]) -> list[SpeechSegment]:
    values = np.asarray(probabilities)
    edges = np.flatnonzero(np.diff(values > OFFSET_THRESHOLD, prepend=False, append=False)).tolist()
    return [
        SpeechSegment(start, end)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if end - start >= MIN_SPEECH_FRAMES and values[start:end].max() > ONSET_THRESHOLD
    ]


def find_segments(probabilities: Sequence[float]) -> list[SpeechSegment]:
    """Return the segments with their margins. Appending frames changes only the last one."""
    merged: list[SpeechSegment] = []
    for run in find_speech_runs(probabilities):
        if merged and _should_merge(merged[-1], run):
            run = SpeechSegment(merged.pop().start, run.end)
        merged.extend(_split_run(run, probabilities))
    padded: list[SpeechSegment] = []
    for index, (start, end) in enumerate(merged):
        min_start = padded[-1].end if padded else 0
        max_end = merged[index + 1].start if index + 1 < len(merged) else len(probabilities)
        padded.append(
            SpeechSegment(max(start - LEADING_FRAMES, min_start), min(end + TRAILING_FRAMES, max_end))
        )
    return padded


def _should_merge(segment: SpeechSegment, run: SpeechSegment) -> bool:
    is_long = segment.end - segment.start >= LONG_SEGMENT_FRAMES
    return run.start - segment.end < (SHORT_GAP_FRAMES if is_long else LONG_GAP_FRAMES)


def _split_run(run: SpeechSegment, probabilities: Sequence[float]) -> Iterator[SpeechSegment]:
    start = run.start
    while run.end - start > MAX_SEGMENT_FRAMES:
        end = min(
            range(start + LONG_SEGMENT_FRAMES, start + MAX_SEGMENT_FRAMES), key=probabilities.__getitem__
        )
        yield SpeechSegment(start, end)
        start = end
    yield SpeechSegment(start, run.end)
