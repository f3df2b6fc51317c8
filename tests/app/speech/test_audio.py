import av
import numpy as np
import pytest

from app.speech.audio import (
    MAX_RECORDING_SECONDS,
    SAMPLE_RATE,
    Recording,
    list_sample_files,
    read_audio,
)
from nlu.errors import InputError


def write_tone(path, codec, rate, gains):
    """Write one second of 440 Hz, with a channel for each of `gains`."""
    tone = np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(gains)]
    with path.open("wb") as file, av.open(file, "w") as container:
        stream = container.add_stream(codec, rate, layout=layout)
        channels = np.outer(gains, tone).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
        frame.rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def get_frequency(recording):
    return np.abs(np.fft.rfft(recording.samples)).argmax() / recording.seconds


@pytest.mark.parametrize(
    ("name", "codec", "rate", "gains"),
    [
        ("phone.wav", "pcm_u8", 8_000, [0.5]),
        ("studio.WAV", "pcm_s24le", 96_000, [0, 0.5]),
        ("surround.wav", "pcm_s16le", 48_000, [0, 0, 0.5, 0, 0, 0]),
        ("café 100%.flac", "flac", 44_100, [0, 0.5]),
        ("order.mp3", "mp3", 22_050, [0.5]),
        ("memo.m4a", "aac", 48_000, [0, 0.5]),
        ("note.ogg", "libopus", 48_000, [0.5]),
    ],
)
def test_every_format_rate_and_layout_decodes_to_the_same_tone(tmp_path, name, codec, rate, gains):
    recording = read_audio(write_tone(tmp_path / name, codec, rate, gains))
    assert recording.seconds == pytest.approx(1, abs=0.1)
    assert get_frequency(recording) == pytest.approx(440, abs=2)


def test_concatenated_files_with_different_rates_and_channels_decode_completely(tmp_path):
    formats = [(44_100, [0.5, 0.5]), (22_050, [0.5]), (48_000, [0.5])] * 2
    parts = [write_tone(tmp_path / "part.mp3", "mp3", rate, gains).read_bytes() for rate, gains in formats]
    (tmp_path / "joined.mp3").write_bytes(b"".join(parts))
    recording = read_audio(tmp_path / "joined.mp3")
    assert recording.seconds == pytest.approx(6, abs=0.6)
    assert get_frequency(recording) == pytest.approx(440, abs=2)


@pytest.mark.parametrize("gains", [[0.9, 0.9], [0.9, -0.9]], ids=["in phase", "opposite phase"])
def test_downmix_preserves_the_amplitude(tmp_path, gains):
    recording = read_audio(write_tone(tmp_path / "stereo.wav", "pcm_s16le", 44_100, gains))
    assert np.abs(recording.samples).max() == pytest.approx(0.9, abs=0.02)


def test_samples_beyond_full_scale_are_scaled_instead_of_clipped(tmp_path):
    samples = read_audio(write_tone(tmp_path / "loud.wav", "pcm_f32le", SAMPLE_RATE, [3])).samples
    assert np.abs(samples).max() == 1
    assert samples.std() == pytest.approx(0.5**0.5, abs=0.01)


def test_wav_round_trip_preserves_samples(tmp_path):
    recording = read_audio(list_sample_files()[0])
    (tmp_path / "saved.wav").write_bytes(recording.encode_wav())
    np.testing.assert_allclose(read_audio(tmp_path / "saved.wav").samples, recording.samples, atol=1e-4)


@pytest.mark.parametrize("content", [b"", b"two large pizzas", b"RIFF\0\0\0\0WAVE", bytes(range(256)) * 40])
def test_error_names_a_file_that_is_not_audio(tmp_path, content):
    (tmp_path / "order.wav").write_bytes(content)
    with pytest.raises(InputError, match=r"order\.wav"):
        read_audio(tmp_path / "order.wav")


def test_missing_file_directory_and_empty_recording_are_rejected(tmp_path):
    (tmp_path / "empty.wav").write_bytes(Recording(np.zeros(0, np.float32)).encode_wav())
    for path, cause in [
        (tmp_path / "missing.wav", "Could not read"),
        (tmp_path, "Could not read"),
        (tmp_path / "empty.wav", "contains no audio"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_audio(path)


def test_playlist_references_are_not_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tone(tmp_path / "other.wav", "pcm_s16le", SAMPLE_RATE, [0.5])
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="is not WAV"):
        read_audio(tmp_path / "list.wav")


def test_file_over_the_duration_limit_is_rejected(tmp_path):
    silence = Recording(np.zeros((MAX_RECORDING_SECONDS + 1) * SAMPLE_RATE, np.float32))
    (tmp_path / "long.wav").write_bytes(silence.encode_wav())
    with pytest.raises(InputError, match=f"{MAX_RECORDING_SECONDS} seconds"):
        read_audio(tmp_path / "long.wav")


def test_latin1_tags_and_trailing_tags_are_ignored(tmp_path):
    wav = Recording(np.zeros(SAMPLE_RATE, np.float32)).encode_wav()
    tag = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0caf\xe9\0\0"
    (tmp_path / "tagged.wav").write_bytes(wav[:36] + tag + wav[36:])
    with write_tone(tmp_path / "tagged.mp3", "mp3", 44_100, [0.5]).open("ab") as file:
        file.write(b"LYRICSBEGIN" + b"la " * 100)
    for name in ("tagged.wav", "tagged.mp3"):
        assert read_audio(tmp_path / name).seconds == pytest.approx(1, abs=0.1)
