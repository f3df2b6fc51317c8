"""Signals that contain no intelligible words."""

import numpy as np

from app.speech.audio import SAMPLE_RATE, list_sample_files, read_audio

TIME = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE


def synthesize_melody(vibrato):
    frequencies = np.repeat([262, 330, 392, 349, 294, 440, 392, 262], len(TIME) // 8)
    phase = 2 * np.pi * np.cumsum(frequencies * (1 + vibrato * np.sin(35 * TIME))) / SAMPLE_RATE
    harmonics = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 9))
    return harmonics * np.abs(np.sin(np.pi * TIME * 8 / 3))


def generate_noises():
    random = np.random.default_rng(0)
    speech = [read_audio(path).samples[: len(TIME)] for path in list_sample_files()]
    signals = {
        "white noise": random.normal(size=len(TIME)),
        "mains hum": np.sin(2 * np.pi * 60 * TIME) + 0.3 * np.sin(2 * np.pi * 180 * TIME),
        "impulses": random.normal(size=len(TIME)) * np.exp(-25 * (TIME % 0.4)),
        "music": synthesize_melody(0) + np.sin(2 * np.pi * 131 * TIME),
        "humming": synthesize_melody(0.03),
        "babble": sum(np.roll(samples[::-1], 9000 * index) for index, samples in enumerate(speech * 2)),
        **{f"reversed speech {index}": samples[::-1] for index, samples in enumerate(speech)},
    }
    return {
        name: (0.4 * signal / np.abs(signal).max()).astype(np.float32) for name, signal in signals.items()
    }
