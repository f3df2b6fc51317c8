"""Fakes for the audio hardware and the transcriber, and an event recorder."""

import threading
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from app.speech.audio import SAMPLE_RATE, read_audio
from app.speech.events import InputLevel, ModelLoaded
from app.speech.utterance import SegmentTranscript

AUDIO_DIRECTORY = Path(__file__).parent / "recordings"
BLOCK_SAMPLES = 320


def load_samples(name):
    return read_audio(AUDIO_DIRECTORY / f"{name}.ogg").samples


def make_room_noise(seconds):
    """Return the noise floor of a working microphone."""
    return np.random.default_rng(0).normal(0, 3e-4, int(seconds * SAMPLE_RATE)).astype(np.float32)


class FakeDevices:
    def __init__(self):
        self.opened = threading.Event()
        self.open_error = None
        self.played = []

    def list_microphones(self):
        self.close()
        return ["Built-in", "Headset"]

    def open(self, name, on_samples):
        if self.open_error:
            raise self.open_error
        self.name, self._on_samples = name, on_samples
        self.opened.set()

    def close(self):
        self.opened.clear()

    def play(self, recording):
        self.played.append(recording)

    def stop_playback(self):
        pass

    def feed_samples(self, *parts):
        assert self.opened.wait(30)
        samples = np.concatenate(parts)
        for start in range(0, len(samples), BLOCK_SAMPLES):
            self._on_samples(samples[start : start + BLOCK_SAMPLES])


class FakeTranscriber:
    """Returns `text` for every job. Jobs block while `unblocked` is clear."""

    def __init__(self, text="A large pizza with ham."):
        self.text, self.uncertain_words = text, ()
        self.jobs = []
        self.error = self.context = None
        self.unblocked = threading.Event()
        self.unblocked.set()

    def load_model(self, on_review_model_fetched=None):
        return ModelLoaded("fake", "cpu")

    def run_job(self, job):
        self.unblocked.wait()
        if self.error:
            raise self.error
        self.jobs.append(job)
        return SegmentTranscript(self.text, True, self.uncertain_words)

    def set_menu(self, menu, taught_phrases=()):
        pass

    def set_model(self, model):
        pass

    def set_context(self, context):
        self.context = context

    def close(self):
        self.unblocked.set()


class EventRecorder:
    def __init__(self):
        self._queue = SimpleQueue()
        self._received = []

    def __call__(self, event):
        self._queue.put(event)

    def wait_for_event(self, expected, timeout=120):
        """Return the next event that is an instance of `expected`, or equal to it."""
        while True:
            event = self._queue.get(timeout=timeout)
            if not isinstance(event, InputLevel):
                self._received.append(event)
            if isinstance(event, expected) if isinstance(expected, type) else event == expected:
                return event

    def list_received(self, event_type):
        return [event for event in self._received if isinstance(event, event_type)]
