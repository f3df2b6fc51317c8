import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from app.speech.audio import SAMPLE_RATE, Recording, list_sample_files
from app.speech.devices import DeviceError
from app.speech.events import (
    FinalTranscript,
    InputLevel,
    ListenerState,
    MicrophoneList,
    ModelLoaded,
    PartialTranscript,
    SpeechFailure,
)
from app.speech.listener import Listener
from app.speech.models import ModelError
from tests.app.speech.fakes import EventRecorder, FakeDevices, FakeTranscriber, load_samples, make_room_noise


@pytest.fixture
def events():
    return EventRecorder()


@pytest.fixture
def devices():
    return FakeDevices()


@pytest.fixture
def transcriber():
    return FakeTranscriber()


@pytest.fixture
def listener(pizza, events, devices, transcriber):
    listener = Listener(pizza, events, transcriber=transcriber, devices=devices)
    yield listener
    listener.close()


def contains_samples(recording, samples):
    return samples.tobytes() in recording.samples.tobytes()


def record_with_key(listener, devices, name="large"):
    listener.start_recording()
    devices.feed_samples(load_samples(name), make_room_noise(0.5))
    listener.stop_recording()


def test_push_to_talk_emits_level_partial_and_final_events(listener, devices, events, transcriber):
    listener.start_recording()
    devices.feed_samples(load_samples("mushrooms"), make_room_noise(0.5))
    assert any(events.wait_for_event(InputLevel).value > 0.5 for _ in range(50))
    assert events.wait_for_event(PartialTranscript).text == "A large pizza with ham."
    listener.stop_recording()
    final = events.wait_for_event(FinalTranscript)
    events.wait_for_event(ListenerState.IDLE)
    assert (final.text, final.complete) == ("A large pizza with ham.", True)
    assert events.list_received(ListenerState)[0] is ListenerState.LISTENING


def test_pre_roll_and_post_roll_keep_a_whole_word(listener, devices, events):
    word = load_samples("large")
    listener.set_microphone("Headset")
    devices.feed_samples(make_room_noise(1), word[:6400])
    listener.start_recording()
    devices.feed_samples(word[6400:9600])
    listener.stop_recording()
    devices.feed_samples(word[9600:], make_room_noise(0.5))
    assert contains_samples(events.wait_for_event(FinalTranscript).recording, word[:-3200])
    assert devices.name == "Headset"


def test_push_to_talk_in_silence_gives_an_empty_transcript(listener, devices, events, transcriber):
    listener.start_recording()
    devices.feed_samples(make_room_noise(2))
    listener.stop_recording()
    assert (events.wait_for_event(FinalTranscript).text, transcriber.jobs) == ("", [])


def test_utterances_queued_behind_a_busy_transcriber_keep_their_order(listener, devices, events, transcriber):
    transcriber.unblocked.clear()
    names = ["large", "mushrooms", "a-large-pizza-with"]
    for name in names:
        record_with_key(listener, devices, name)
    events.wait_for_event(ListenerState.TRANSCRIBING)
    transcriber.unblocked.set()
    assert all(
        contains_samples(events.wait_for_event(FinalTranscript).recording, load_samples(name))
        for name in names
    )


def test_cancelled_utterance_is_not_reported(listener, devices, events):
    listener.start_recording()
    devices.feed_samples(load_samples("mushrooms"))
    listener.cancel_recording()
    listener.stop_recording()
    record_with_key(listener, devices)
    assert contains_samples(events.wait_for_event(FinalTranscript).recording, load_samples("large"))


def test_hands_free_emits_successive_utterances_without_the_silence(listener, devices, events):
    listener.set_hands_free(True)
    for name in ("large", "mushrooms"):
        devices.feed_samples(make_room_noise(23), load_samples(name), make_room_noise(4))
        final = events.wait_for_event(FinalTranscript)
        assert contains_samples(final.recording, load_samples(name))
        assert final.recording.seconds < 12


def test_hands_free_ignores_audio_without_words(listener, devices, events, transcriber):
    transcriber.text = ""
    listener.set_hands_free(True)
    devices.feed_samples(load_samples("large"), make_room_noise(4))
    listener.list_microphones()
    events.wait_for_event(MicrophoneList)
    listener.load_model()
    events.wait_for_event(ModelLoaded)
    assert transcriber.jobs
    assert not events.list_received(FinalTranscript)


@pytest.mark.parametrize("output", ["mute", "play"])
def test_own_output_is_not_transcribed(listener, devices, events, output):
    listener.set_hands_free(True)
    listener.set_muted(True) if output == "mute" else listener.play(Recording(make_room_noise(60)))
    devices.feed_samples(load_samples("mushrooms"), make_room_noise(4), load_samples("mushrooms")[:12000])
    record_with_key(listener, devices)
    recording = events.wait_for_event(FinalTranscript).recording
    assert recording.samples.tobytes().startswith(load_samples("large").tobytes())


def test_file_is_transcribed_and_a_missing_one_is_named(listener, events, tmp_path):
    listener.submit_audio(tmp_path / "missing.wav")
    listener.submit_audio(list_sample_files()[0])
    assert "missing.wav" in events.wait_for_event(SpeechFailure).message
    assert events.wait_for_event(FinalTranscript).text == "A large pizza with ham."


def test_microphone_open_error_is_reported_and_retried(listener, devices, events):
    devices.open_error = DeviceError("The microphone is busy")
    listener.start_recording()
    listener.stop_recording()
    assert events.wait_for_event(SpeechFailure).message == "The microphone is busy"
    devices.open_error = None
    record_with_key(listener, devices)
    assert events.wait_for_event(FinalTranscript).text


def test_all_zero_input_is_reported(listener, devices, events):
    listener.start_recording()
    devices.feed_samples(np.zeros(2 * SAMPLE_RATE, np.float32))
    listener.stop_recording()
    assert "only silence" in events.wait_for_event(SpeechFailure).message


def test_stalled_microphone_gives_an_incomplete_transcript(listener, devices, events, monkeypatch):
    monkeypatch.setattr("app.speech.listener.STALL_TIMEOUT_SECONDS", 0.5)
    listener.start_recording()
    devices.feed_samples(load_samples("mushrooms")[:16000])
    assert "plugged in" in events.wait_for_event(SpeechFailure).message
    final = events.wait_for_event(FinalTranscript)
    assert (final.text, final.complete) == ("A large pizza with ham.", False)


def test_duration_limit_gives_an_incomplete_transcript(listener, devices, events, monkeypatch):
    monkeypatch.setattr("app.speech.utterance.MAX_RECORDING_SECONDS", 2)
    listener.start_recording()
    devices.feed_samples(load_samples("mushrooms"), load_samples("mushrooms"))
    assert "limit" in events.wait_for_event(SpeechFailure).message
    assert not events.wait_for_event(FinalTranscript).complete


def test_model_error_is_reported_once_per_utterance(listener, devices, events, transcriber):
    transcriber.error = ModelError("No model")
    record_with_key(listener, devices, "mushrooms")
    events.wait_for_event(SpeechFailure)
    transcriber.error = None
    record_with_key(listener, devices)
    events.wait_for_event(FinalTranscript)
    assert events.list_received(SpeechFailure) == [SpeechFailure("No model")]


def test_close_releases_the_microphone(listener, devices):
    listener.start_recording()
    devices.feed_samples(load_samples("large"))
    listener.close()
    assert not devices.opened.is_set()


def test_listener_imports_no_inference_library():
    script = (
        "import sys, app.speech.listener, app.speech.vad; app.speech.vad.load_detector()\n"
        "print(*{'torch', 'ctranslate2', 'PySide6', 'sounddevice'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[3]).split() == []
    )
