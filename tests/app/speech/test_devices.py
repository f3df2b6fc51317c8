"""Real PortAudio, with a private PulseAudio server whose null sink acts as the microphone."""

import builtins
import os
import shutil
import subprocess
import time

import numpy as np
import pytest

from app.speech.audio import Recording, list_sample_files, read_audio
from app.speech.devices import (
    AudioDevices,
    DeviceError,
    check_microphone,
    index_microphones,
    resolve_microphone_name,
)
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
from app.speech.transcriber import Transcriber
from tests.app.speech.fakes import EventRecorder, FakeTranscriber, load_samples, make_room_noise

MICROPHONE = "pulse"
(ORDER_PATH,) = (path for path in list_sample_files() if path.stem == "two-large-pizzas-with-ham")


class SoundServer:
    def __init__(self, directory):
        self._directory = directory
        self._players = []
        self.start_server()

    def start_server(self):
        modules = [
            f"module-native-protocol-unix auth-anonymous=1 socket={self._directory}/socket",
            "module-null-sink sink_name=mic rate=48000 norewinds=1",
        ]
        self._process = subprocess.Popen(
            [
                "pulseaudio",
                "-n",
                "--exit-idle-time=-1",
                "--use-pid-file=no",
                *(f"--load={module}" for module in modules),
            ],
            env=os.environ | {"HOME": str(self._directory), "XDG_RUNTIME_DIR": str(self._directory)},
            stderr=subprocess.DEVNULL,
        )
        while subprocess.run(["pactl", "set-default-source", "mic.monitor"], capture_output=True).returncode:
            assert self._process.poll() is None
            time.sleep(0.05)

    def stop_server(self):
        for process in (*self._players, self._process):
            process.kill()
            process.wait()

    def play_samples(self, *parts):
        path = self._directory / f"input-{len(self._players)}.wav"
        path.write_bytes(Recording(np.concatenate(parts)).encode_wav())
        self._players.append(subprocess.Popen(["paplay", "-d", "mic", path]))
        return self._players[-1]


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    if not all(map(shutil.which, ["pulseaudio", "pactl", "paplay"])):
        pytest.skip("needs pulseaudio, pulseaudio-utils and libasound2-plugins")
    directory = tmp_path_factory.mktemp("pulse")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{directory}/socket")
    server = SoundServer(directory)
    yield server
    server.stop_server()


@pytest.fixture
def events():
    return EventRecorder()


@pytest.fixture
def create_listener(server, pizza, events):
    listeners = []

    def create_listener(transcriber):
        listeners.append(Listener(pizza, events, microphone=MICROPHONE, transcriber=transcriber))
        return listeners[-1]

    yield create_listener
    for listener in listeners:
        listener.close()


def test_order_is_transcribed_from_a_microphone_by_whisper(
    server, create_listener, events, pizza, models_directory
):
    listener = create_listener(Transcriber(pizza, device="cpu", models_directory=models_directory))
    listener.load_model()
    events.wait_for_event(ModelLoaded)
    listener.list_microphones()
    assert MICROPHONE in events.wait_for_event(MicrophoneList).names

    listener.start_recording()
    events.wait_for_event(InputLevel)
    server.play_samples(read_audio(ORDER_PATH).samples, make_room_noise(0.5)).wait()
    events.wait_for_event(PartialTranscript)
    listener.stop_recording()
    assert "two large pizzas with ham but no onions" in events.wait_for_event(
        FinalTranscript
    ).text.lower().replace(",", "")

    listener.set_hands_free(True)
    server.play_samples(load_samples("a-large-pizza-with"), make_room_noise(1.6), load_samples("mushrooms"))
    text = events.wait_for_event(FinalTranscript).text.lower()
    assert "large pizza" in text
    assert "mushrooms" in text
    assert not events.list_received(SpeechFailure)


def test_microphone_recovers_after_a_disconnection_mid_utterance(server, create_listener, events):
    listener = create_listener(FakeTranscriber())
    listener.start_recording()
    events.wait_for_event(InputLevel)
    server.play_samples(np.tile(read_audio(ORDER_PATH).samples, 4))
    events.wait_for_event(PartialTranscript)
    server.stop_server()
    assert "plugged in" in events.wait_for_event(SpeechFailure).message
    assert not events.wait_for_event(FinalTranscript).complete

    listener.start_recording()
    assert "microphone" in events.wait_for_event(SpeechFailure).message

    server.start_server()
    listener.start_recording()
    events.wait_for_event(ListenerState.LISTENING)
    server.play_samples(load_samples("mushrooms"), make_room_noise(0.5)).wait()
    listener.stop_recording()
    assert events.wait_for_event(FinalTranscript).complete


@pytest.mark.filterwarnings("error")
def test_playback_reaches_the_output_device(server):
    blocks, devices = [], AudioDevices()
    devices.open(MICROPHONE, blocks.append)
    devices.play(read_audio(ORDER_PATH))
    deadline = time.monotonic() + 30
    while not any(np.abs(block).max(initial=0) > 0.1 for block in blocks):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    devices.stop_playback()
    devices.close()


def test_check_distinguishes_a_silent_microphone_from_a_working_one(server):
    with pytest.raises(DeviceError, match="only silence"):
        check_microphone(MICROPHONE, seconds=0.2)
    server.play_samples(np.tile(load_samples("mushrooms"), 20))
    check_microphone(MICROPHONE)


def test_error_names_a_stored_microphone_that_is_missing(server):
    with pytest.raises(DeviceError, match="“Old headset” is not connected"):
        check_microphone("Old headset")


def test_listed_microphone_that_fails_to_open_is_reported(server, monkeypatch):
    devices = AudioDevices()
    listed = devices._rescan_microphones()
    monkeypatch.setattr(devices, "_rescan_microphones", lambda: listed)
    server.stop_server()
    with pytest.raises(DeviceError, match="another program may be using it"):
        devices.open(MICROPHONE, print)


def test_missing_portaudio_error_names_the_package(monkeypatch):
    def import_without_portaudio(name, *args, original_import=builtins.__import__):
        if name == "sounddevice":
            raise OSError("PortAudio library not found")
        return original_import(name, *args)

    monkeypatch.setattr(builtins, "__import__", import_without_portaudio)
    with pytest.raises(DeviceError, match="libportaudio2"):
        AudioDevices().list_microphones()


def describe_inputs(*devices):
    return [
        {"index": index, "hostapi": host_api, "name": name, "max_input_channels": 1}
        for index, (host_api, name) in enumerate(devices)
    ]


def test_alsa_name_is_independent_of_the_card_number():
    before = index_microphones(describe_inputs((0, "Yeti: USB Audio (hw:1,0)"), (0, "pulse")))
    after = index_microphones(describe_inputs((0, "pulse"), (0, "Yeti: USB Audio (hw:2,0)")))
    assert (before["Yeti: USB Audio"], after["Yeti: USB Audio"]) == (0, 1)
    assert resolve_microphone_name("Yeti: USB Audio (hw:1,0)", list(after)) == "Yeti: USB Audio"


def test_identical_microphones_are_numbered():
    indices = index_microphones(describe_inputs((0, "Yeti (hw:1,0)"), (0, "Yeti (hw:2,0)")))
    assert indices == {"Yeti": 0, "Yeti #2": 1}


def test_truncated_mme_name_is_completed_and_listed_once():
    name = "Microphone (2- Logitech USB Headset H390)"
    indices = index_microphones(describe_inputs((0, name[:31]), (1, name), (2, name)))
    assert indices == {"Microphone (Logitech USB Headset H390)": 0}
    assert resolve_microphone_name(name[:31], list(indices)) in indices
