"""Audio for the speech benchmarks: synthesis and noise mixing."""

import hashlib
import subprocess
from pathlib import Path

import numpy as np

from app.speech.audio import Samples, read_audio

NOISE_FRAME_SAMPLES = 2048


class Synthesizer:
    """A voice is an espeak-ng voice name, or the path of a Piper model, which needs the `piper` program."""

    def __init__(self, cache_directory: Path) -> None:
        cache_directory.mkdir(parents=True, exist_ok=True)
        self._cache_directory = cache_directory

    def synthesize_text(self, text: str, voice: str) -> Samples:
        key = hashlib.sha256(f"{Path(voice).stem}\n{text}".encode()).hexdigest()[:16]
        path = self._cache_directory / f"{key}.wav"
        if not path.exists():
            if voice.endswith(".onnx"):
                command, text = ["piper", "--model", voice, "--output-file", str(path)], f"{text}."
            else:
                command = ["espeak-ng", "-v", voice, "-s", "150", "-w", str(path), "--stdin"]
            subprocess.run(command, input=text, encoding="utf-8", check=True, capture_output=True)
        return read_audio(path).samples


def mix_noise(speech: Samples, noise: Samples, snr_db: float, random: np.random.Generator) -> Samples:
    """As in Picovoice's benchmark, `snr_db` is the energy ratio of the loudest frames."""
    noise = np.resize(noise, max(len(noise), len(speech) + 1))
    start = random.integers(len(noise) - len(speech))
    noise = noise[start : start + len(speech)]
    gain = np.sqrt(_get_peak_energy(speech) / _get_peak_energy(noise) / 10 ** (snr_db / 10))
    return np.asarray(speech + noise * gain, np.float32)


def generate_pink_noise(sample_count: int, random: np.random.Generator) -> Samples:
    spectrum = np.fft.rfft(random.normal(size=sample_count))
    return np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + sample_count / 160)).astype(np.float32)


def _get_peak_energy(samples: Samples) -> float:
    frames = samples[: len(samples) // NOISE_FRAME_SAMPLES * NOISE_FRAME_SAMPLES].reshape(
        -1, NOISE_FRAME_SAMPLES
    )
    return float((frames**2).sum(axis=1).max())
