"""Audio input and output devices, through PortAudio. Use them from one thread."""

import io
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import soxr

from app.speech.audio import SAMPLE_RATE, Downmixer, Recording, Samples
from nlu.errors import InputError

BLOCK_SECONDS = 0.02
STALL_TIMEOUT_SECONDS = 3.0
STALLED_MICROPHONE_MESSAGE = "The microphone stopped: check that it is still plugged in"
SILENT_MICROPHONE_MESSAGE = (
    "The microphone gives only silence: check that it is not muted, and that Orderly is allowed to use it"
)

_MME_NAME_LENGTH = 31
_ENUMERATION_INDEX = re.compile(r" \((plug)?hw:\d+,\d+\)$|(?<=\()\d+- ")  # ALSA's card; Windows' USB port


class DeviceError(InputError):
    """Audio cannot be recorded or played."""


def index_microphones(devices: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """Map a name that survives a reboot or another USB port to each input's PortAudio index."""
    inputs = [device for device in devices if device["max_input_channels"]]
    full_names = [device["name"] for device in inputs]
    indices: dict[str, int] = {}
    occurrences: Counter[tuple[int, str]] = Counter()
    for device in inputs:
        name = _normalize_name(device["name"], full_names)
        occurrences[device["hostapi"], name] += 1
        count = occurrences[device["hostapi"], name]
        # Windows lists each device once for each host API. The first is the default API.
        indices.setdefault(name if count == 1 else f"{name} #{count}", device["index"])
    return indices


def resolve_microphone_name(stored_name: str, names: Sequence[str]) -> str:
    """Return the current form of a name that may have been stored as PortAudio reported it."""
    name = _normalize_name(stored_name, [])
    completions = [other for other in names if other.startswith(name)]
    return completions[0] if len(stored_name) == _MME_NAME_LENGTH and completions else name


def _normalize_name(name: str, full_names: Sequence[str]) -> str:
    if len(name) == _MME_NAME_LENGTH:
        name = max((other for other in full_names if other.startswith(name)), key=len, default=name)
    return _ENUMERATION_INDEX.sub("", name)


def _import_sounddevice() -> ModuleType:
    try:
        import sounddevice
    except OSError:
        raise DeviceError(
            "Speaking needs the PortAudio library (on Debian and Ubuntu: sudo apt install libportaudio2)"
        ) from None
    except Exception as error:  # PortAudioError cannot be imported when initialization fails
        raise DeviceError(f"The sound system did not start: {error}") from None
    module: ModuleType = sounddevice
    return module


class AudioDevices:
    """Holds at most one input and one output stream. They are raw: the NumPy ones use a deprecated call."""

    def __init__(self) -> None:
        self._input_stream: Any = None
        self._output_stream: Any = None

    def list_microphones(self) -> list[str]:
        """Return the connected microphones. This closes both streams."""
        return list(self._rescan_microphones())

    def open(self, name: str | None, on_samples: Callable[[Samples], None]) -> None:
        """Record from a microphone (None is the system default), calling `on_samples` on another thread."""
        indices, sounddevice = self._rescan_microphones(), _import_sounddevice()
        if not indices or (name is None and sounddevice.default.device[0] < 0):
            raise DeviceError("No microphone was found: plug one in, or type the order")
        index = None if name is None else indices.get(resolve_microphone_name(name, list(indices)))
        if name is not None and index is None:
            raise DeviceError(f"The microphone “{name}” is not connected: plug it in, or choose another")
        device = sounddevice.query_devices(index, "input")
        rate = device["default_samplerate"]  # many microphones support no other
        channel_count = min(device["max_input_channels"], 2)  # a USB interface may use either input
        resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1, quality="LQ")  # higher qualities add latency
        downmixer = Downmixer(channel_count)

        def deliver_block(buffer: Any, *_: object) -> None:
            block = np.frombuffer(buffer, np.float32).reshape(-1, channel_count)
            on_samples(resampler.resample_chunk(downmixer.downmix_block(block)))

        try:
            self._input_stream = sounddevice.RawInputStream(
                rate,
                int(rate * BLOCK_SECONDS),
                device["index"],
                channel_count,
                "float32",
                callback=deliver_block,
            )
            self._input_stream.start()
        except sounddevice.PortAudioError as error:
            self.close()
            raise DeviceError(
                f"The microphone could not be opened, and another program may be using it ({error.args[0]})"
            ) from None

    def close(self) -> None:
        """Close the microphone."""
        if self._input_stream is not None:
            self._input_stream.close()
            self._input_stream = None

    def play(self, recording: Recording) -> None:
        """Start playback, replacing any in progress."""
        self.stop_playback()
        sounddevice = _import_sounddevice()

        def fill_block(buffer: Any, *_: object) -> None:
            data = source.read(len(buffer))
            buffer[:] = data.ljust(len(buffer), b"\0")
            if not data:
                raise sounddevice.CallbackStop

        try:
            rate = sounddevice.query_devices(kind="output")["default_samplerate"]
            source = io.BytesIO(soxr.resample(recording.samples, SAMPLE_RATE, rate).tobytes())
            self._output_stream = sounddevice.RawOutputStream(
                rate, channels=1, dtype="float32", callback=fill_block
            )
            self._output_stream.start()
        except sounddevice.PortAudioError:
            raise DeviceError("The recording could not be played: no loudspeaker is available") from None

    def stop_playback(self) -> None:
        if self._output_stream is not None:
            self._output_stream.close()
            self._output_stream = None

    def _rescan_microphones(self) -> dict[str, int]:
        """PortAudio enumerates devices only at initialization, and sounddevice has no public restart."""
        self.close()
        self.stop_playback()
        needs_restart = "sounddevice" in sys.modules
        sounddevice = _import_sounddevice()
        try:
            if needs_restart:
                if sounddevice._initialized:
                    sounddevice._terminate()
                sounddevice._initialize()
            return index_microphones(sounddevice.query_devices())
        except sounddevice.PortAudioError as error:
            raise DeviceError(f"The sound system did not start: {error}") from None


def check_microphone(name: str | None = None, seconds: float = 1.0) -> None:
    """Record for `seconds`, and raise a DeviceError if the microphone is missing, stalled or silent."""
    blocks: list[Samples] = []
    devices = AudioDevices()
    devices.open(name, blocks.append)
    try:
        deadline = time.monotonic() + seconds + STALL_TIMEOUT_SECONDS
        while sum(map(len, blocks)) < seconds * SAMPLE_RATE:
            if time.monotonic() > deadline:
                raise DeviceError(STALLED_MICROPHONE_MESSAGE)
            time.sleep(BLOCK_SECONDS)
    finally:
        devices.close()
    if not any(block.any() for block in blocks):
        raise DeviceError(SILENT_MICROPHONE_MESSAGE)
