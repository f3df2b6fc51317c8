"""Real espeak-ng, playing into a private PulseAudio server."""

import shutil

import numpy as np
import pytest

from app.speech.devices import AudioDevices
from app.ui.audio.speech_output import SpeechOutput
from tests.app.speech.test_devices import MICROPHONE, server  # noqa: F401

pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")


def test_reply_is_audible_with_espeak_alone(qtbot, server):  # noqa: F811
    blocks, states, devices, output = [], [], AudioDevices(), SpeechOutput(None)
    output.speaking_changed.connect(states.append)
    devices.open(MICROPHONE, blocks.append)
    with qtbot.assertNotEmitted(output.failed):
        output.speak_text("This reply is interrupted by the next one.")
        output.speak_text("--help, a jalapeño.")
        qtbot.waitUntil(lambda: False in states, timeout=60_000)
    devices.close()
    assert states == [True, True, False]
    assert np.abs(np.concatenate(blocks)).max() > 0.05


def test_missing_output_device_is_reported(qtbot, server, tmp_path, monkeypatch):  # noqa: F811
    server.stop_server()
    (tmp_path / "alsa.conf").touch()
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    output = SpeechOutput(None)
    with qtbot.waitSignal(output.failed, timeout=60_000) as failure:
        output.speak_text("Hello")
    assert "output device" in failure.args[0]
