"""The recording type, and audio file decoding."""

import io
import wave
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlu import ASSETS
from nlu.errors import InputError

type Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
MAX_RECORDING_SECONDS = 180
AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".ogg")
DURATION_LIMIT_MESSAGE = f"the limit for a recording is {MAX_RECORDING_SECONDS} seconds"

# FFmpeg also reads playlists, which refer to other files and to network addresses.
_CONTAINER_FORMATS = "wav,w64,aiff,flac,mp3,aac,mov,ogg,matroska"
_MAX_INVALID_PACKETS = 3
_VALID_PACKETS_TO_RESET = 30


@dataclass(frozen=True, eq=False)
class Recording:
    """Mono audio at `SAMPLE_RATE`, in the range -1 to 1."""

    samples: Samples

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    def encode_wav(self) -> bytes:
        content = io.BytesIO()
        with wave.open(content, "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes((self.samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
        return content.getvalue()


class Downmixer:
    """Averages the channels of a stream, inverting those that are in opposite phase to the loudest."""

    def __init__(self, channel_count: int) -> None:
        self._covariance = np.zeros((channel_count, channel_count))

    def downmix_block(self, block: Samples) -> Samples:
        """`block` has the shape [frames, channels]."""
        self._covariance += block.T @ block
        loudest_channel = self._covariance.diagonal().argmax()
        signs = np.where(self._covariance[loudest_channel] < 0, -1, 1).astype(np.float32)
        # The first channel keeps its sign, so a change of the loudest channel does not invert the output.
        return np.asarray(block @ (signs * signs[0]) / len(signs), np.float32)


def list_sample_files() -> list[Path]:
    """Return the bundled recordings. Each file's name describes its content."""
    return sorted((ASSETS / "samples").glob("*.ogg"))


def read_audio(path: Path) -> Recording:
    """Decode incrementally, so that a file over the duration limit is refused without reading all of it."""
    blocks, sample_count = [], 0
    for block in _decode_file(path):
        blocks.append(block)
        sample_count += len(block)
        if sample_count > MAX_RECORDING_SECONDS * SAMPLE_RATE:
            raise InputError(f"{path.name} is too long: {DURATION_LIMIT_MESSAGE}")
    if not sample_count:
        raise InputError(f"{path.name} contains no audio")
    samples = np.concatenate(blocks)
    # Lossy codecs, resampling and float files can exceed full scale.
    return Recording(samples / max(np.abs(samples).max(), np.float32(1)))


def _decode_file(path: Path) -> Iterator[Samples]:
    import av

    try:
        options = {"format_whitelist": _CONTAINER_FORMATS}
        with path.open("rb") as file, av.open(file, "r", options=options) as container:
            frames = _decode_packets(container.demux(audio=0)) if container.streams.audio else ()
            # A resampler accepts one input format, and concatenated files can have several.
            for _, run in groupby(frames, lambda frame: (frame.rate, frame.layout.name, frame.format.name)):
                yield from _resample_frames(run)
    except av.FFmpegError, ValueError:
        raise InputError(f"{path.name} is damaged or is not WAV, FLAC, MP3, M4A or OGG audio") from None
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}") from None


def _resample_frames(frames: Iterable[Any]) -> Iterator[Samples]:
    import av

    resampler, downmixer = av.AudioResampler("flt", rate=SAMPLE_RATE), None
    for frame in chain(frames, [None]):  # None flushes the resampler
        for resampled in resampler.resample(frame):
            block = np.asarray(resampled.to_ndarray(), np.float32).reshape(resampled.samples, -1)
            downmixer = downmixer or Downmixer(block.shape[1])
            yield downmixer.downmix_block(np.nan_to_num(block, posinf=1, neginf=-1))


def _decode_packets(packets: Iterable[Any]) -> Iterator[Any]:
    """Skip isolated invalid packets, which is how the tags inside an MP3 are read. More would lose words."""
    import av

    invalid_count = last_invalid_index = 0
    for index, packet in enumerate(packets):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            invalid_count = 1 if index - last_invalid_index > _VALID_PACKETS_TO_RESET else invalid_count + 1
            last_invalid_index = index
            if invalid_count > _MAX_INVALID_PACKETS:
                raise
