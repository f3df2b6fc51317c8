"""Speech latency: from the last word to the painted cart, with audio delivered in real time."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from queue import Queue, SimpleQueue

import numpy as np

from app.bench.inputs import BenchmarkInputs
from app.bench.measurement import (
    Comparison,
    Measurement,
    compare_latency,
    compare_speedup,
    measure_job,
    run_in_new_process,
)
from app.bench.window import open_window, take_turn, wait_for_parsers
from app.speech.audio import SAMPLE_RATE, Samples, list_sample_files, read_audio
from app.speech.devices import BLOCK_SECONDS, AudioDevices
from app.speech.events import FinalTranscript, ModelLoaded, SpeechEvent, SpeechFailure
from app.speech.listener import Listener
from app.speech.models import ModelStore
from app.speech.vad import FRAME_SAMPLES, VoiceActivityDetector, find_speech_runs
from nlu.errors import InputError
from nlu.menu import Menu

BLOCK_SAMPLES = int(BLOCK_SECONDS * SAMPLE_RATE)
TIMEOUT_SECONDS = 120


class ReplayDevices(AudioDevices):
    """A microphone that delivers queued samples, or otherwise silence, in real time."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks: Queue[Samples] = Queue()
        self._closed = threading.Event()

    def open(self, name: str | None, on_samples: Callable[[Samples], None]) -> None:
        threading.Thread(target=self._deliver_blocks, args=(on_samples,), daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def enqueue_samples(self, samples: Samples) -> None:
        for start in range(0, len(samples), BLOCK_SAMPLES):
            self._blocks.put(samples[start : start + BLOCK_SAMPLES])

    def wait_until_delivered(self) -> None:
        self._blocks.join()

    def _deliver_blocks(self, on_samples: Callable[[Samples], None]) -> None:
        deadline = time.perf_counter()
        while not self._closed.wait((deadline := deadline + BLOCK_SECONDS) - time.perf_counter()):
            if self._blocks.empty():
                on_samples(np.zeros(BLOCK_SAMPLES, np.float32))
            else:
                on_samples(self._blocks.get())
                self._blocks.task_done()


def compare_speech(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """From the last word to the painted cart, beside faster-whisper's base.en with its defaults."""
    clips = inputs.audio or list_sample_files()
    if not ModelStore().has_model(None):
        raise InputError("The speech model is not downloaded; run `orderly doctor --fetch`")
    baseline = measure_job("faster-whisper base.en", partial(time_baseline, clips))
    (key_ms, hands_free_ms), peak_mb = run_in_new_process(
        partial(time_window, inputs.menu_path, inputs.device, clips)
    )
    push_to_talk = Measurement("key release to cart", key_ms, peak_mb)
    yield compare_speedup(push_to_talk, baseline, 5)
    ratio = baseline.median / push_to_talk.p95
    yield Comparison(
        push_to_talk, None, f"95%: {ratio:.1f}× faster than the baseline's median", "2× faster", ratio >= 2
    )
    yield compare_latency(Measurement("hands-free, last word to cart", hands_free_ms, peak_mb), 600)


def time_window(
    menu_path: Path | None, device: str, clips: Sequence[Path]
) -> tuple[list[float], list[float]]:
    with open_window(menu_path, device, with_speech=False) as window:
        session = window.tasks.session
        wait_for_parsers(window)

        def submit_text(text: str) -> None:
            session.start_order()
            take_turn(window, lambda: session.submit_utterance(text, spoken=True))
            window.repaint()

        return time_listener(session.engine.menu, clips, device, submit_text)


def split_at_last_word(path: Path) -> tuple[Samples, Samples]:
    """Return the speech with at most 0.4 s before it, and the 0.3 s after it."""
    samples = read_audio(path).samples
    runs = find_speech_runs(VoiceActivityDetector().process_samples(samples))
    if not runs:
        raise InputError(f"{path.name} contains no speech")
    start, end = max(runs[0].start * FRAME_SAMPLES - int(0.4 * SAMPLE_RATE), 0), runs[-1].end * FRAME_SAMPLES
    return samples[start:end], samples[end : end + int(0.3 * SAMPLE_RATE)]


def time_listener(
    menu: Menu, clips: Sequence[Path], device: str, submit_text: Callable[[str], object]
) -> tuple[list[float], list[float]]:
    """Return the milliseconds from each clip's last word until `submit_text` returns.

    The first list is for push-to-talk with the key released at the last word, the second for hands-free.
    """
    events: SimpleQueue[SpeechEvent] = SimpleQueue()
    devices = ReplayDevices()
    listener = Listener(menu, events.put, device=device, devices=devices)

    def time_clip(clip: Path, hands_free: bool) -> float:
        speech, remainder = split_at_last_word(clip)
        if not hands_free:
            listener.start_recording()
        devices.enqueue_samples(speech)
        devices.wait_until_delivered()
        end_time = time.perf_counter()
        if not hands_free:
            listener.stop_recording()
        devices.enqueue_samples(remainder)
        final = _wait_for_event(FinalTranscript, events)
        # A pause inside the clip can end a hands-free turn early. Only the last turn is timed.
        while speech[-BLOCK_SAMPLES:].tobytes() not in final.recording.samples.tobytes():
            final = _wait_for_event(FinalTranscript, events)
        submit_text(final.text)
        milliseconds = 1000 * (time.perf_counter() - end_time)
        devices.wait_until_delivered()
        return milliseconds

    try:
        listener.load_model()
        _wait_for_event(ModelLoaded, events)
        push_to_talk = [time_clip(clip, hands_free=False) for clip in clips]
        listener.set_hands_free(True)
        return push_to_talk, [time_clip(clip, hands_free=True) for clip in clips]
    finally:
        listener.close()


def time_baseline(clips: Sequence[Path]) -> list[float]:
    """Time faster-whisper's `transcribe` with its defaults, on base.en in int8, after a warm-up."""
    from faster_whisper import WhisperModel

    model = WhisperModel(str(next(ModelStore().fetch_model("base.en"))), "cpu")
    milliseconds = []
    for clip in (clips[0], *clips):
        speech, _ = split_at_last_word(clip)
        start_time = time.perf_counter()
        list(model.transcribe(speech)[0])
        milliseconds.append(1000 * (time.perf_counter() - start_time))
    return milliseconds[1:]


def _wait_for_event[Event](event_type: type[Event], events: SimpleQueue[SpeechEvent]) -> Event:
    while not isinstance(event := events.get(timeout=TIMEOUT_SECONDS), event_type):
        if isinstance(event, SpeechFailure):
            raise InputError(event.message)
    return event
