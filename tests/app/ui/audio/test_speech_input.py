import time

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from app.feedback.store import FeedbackStore
from app.speech.audio import SAMPLE_RATE
from app.speech.devices import DeviceError
from app.speech.events import FinalTranscript, PartialTranscript
from app.storage.settings import load_settings
from app.ui.audio.speech_input import MAX_TAP_SECONDS
from app.ui.audio.speech_output import SpeechOutput
from app.ui.flags.editor import FlagEditor
from app.ui.trees.view import TreeView
from tests.app.speech.fakes import AUDIO_DIRECTORY, FakeDevices, load_samples, make_room_noise

F2, LEFT = Qt.Key.Key_F2, Qt.MouseButton.LeftButton
PIZZA = ["1 × Large pizza, ham"]


def wait_for_label(user, label):
    user.wait_until(lambda: user.page.bar.speak_button.text() == label)


def feed_speech(user):
    wait_for_label(user, "Listening")
    word = load_samples("large")
    user.devices.feed_samples(word[: len(word) // 2])  # the meter keeps only recent levels
    user.wait_until(lambda: max(user.page.bar.meter.levels) > 0)
    user.devices.feed_samples(word[len(word) // 2 :], make_room_noise(0.6))
    time.sleep(MAX_TAP_SECONDS)


def record_with_key(user):
    user.qtbot.keyPress(user.page.bar.input, F2)
    feed_speech(user)
    with user.wait_for_turn():
        user.qtbot.keyRelease(user.page.bar.input, F2)
    user.wait_until(user.commands.play_recording.isEnabled)


def test_push_to_talk_key_orders_and_the_recording_plays_back(user):
    record_with_key(user)
    assert user.cart == PIZZA and user.status.timings.text().startswith("speech")
    wait_for_label(user, "Speak")
    user.press_keys("F4")
    user.wait_until(lambda: user.devices.played)


def test_unflagged_key_repeat_does_not_end_the_utterance(user, qtbot):
    qtbot.keyPress(user.page.bar.input, F2)
    feed_speech(user)
    qtbot.keyRelease(user.page.bar.input, F2)
    qtbot.keyPress(user.page.bar.input, F2)
    feed_speech(user)
    with user.wait_for_turn():
        qtbot.keyRelease(user.page.bar.input, F2)
    user.wait_until(user.commands.play_recording.isEnabled)
    user.press_keys("F4")
    user.wait_until(lambda: user.devices.played)
    assert user.devices.played[0].seconds > 2 * len(load_samples("large")) / SAMPLE_RATE + 1


def test_holding_the_button_orders(user, qtbot):
    qtbot.mousePress(user.page.bar.speak_button, LEFT)
    feed_speech(user)
    with user.wait_for_turn():
        qtbot.mouseRelease(user.page.bar.speak_button, LEFT)
    assert user.cart == PIZZA


def test_tap_records_until_the_next_tap(user):
    user.click(user.page.bar.speak_button)
    feed_speech(user)
    assert user.page.bar.speak_button.isChecked() and user.page.bar.meter.isVisible()
    with user.wait_for_turn():
        user.click(user.page.bar.speak_button)
    assert user.cart == PIZZA


def test_partial_transcript_is_previewed_and_escape_discards_it(user):
    user.click(user.page.bar.speak_button)
    wait_for_label(user, "Listening")
    user.window.speech_input.on_event(PartialTranscript("two cokes and"))
    user.wait_until(user.page.bar.tokens.isVisible)
    assert not user.cart
    views = user.comparison.findChildren(TreeView)
    user.wait_until(lambda: any(view.diagram and "DRINKORDER" in str(view.diagram.tree) for view in views))
    user.press_keys("Esc")
    user.wait_until(user.page.welcome.isVisible)
    assert not user.session.state.cart


def test_incomplete_transcript_goes_to_the_input_box(user):
    user.window.speech_input.on_event(FinalTranscript("a large pizza with no", None, 1, complete=False))
    user.wait_for_message("cut off")
    assert user.page.bar.input.text() == "a large pizza with no" and not user.session.state.cart


def test_hands_free_orders_after_a_pause_and_persists(user, launch):
    user.press_keys("F3")
    wait_for_label(user, "Hands-free")
    with user.wait_for_turn():
        user.devices.feed_samples(make_room_noise(0.5), load_samples("large"), make_room_noise(4))
    user.window.close()
    wait_for_label(launch(), "Hands-free")


def test_spoken_reply_is_not_transcribed(user):
    output = user.window.speech_output
    output.engine_name = "mock"
    user.press_keys("F3")
    wait_for_label(user, "Hands-free")
    user.press_keys("F6")
    user.submit_order("two large pizzas with ham and three small pizzas with bacon")
    user.wait_until(lambda: output.engine.state() == output.engine.State.Speaking)
    user.devices.feed_samples(make_room_noise(0.5), load_samples("large"), make_room_noise(4))
    user.window.speech_input.listener.list_microphones()  # its event is queued after the audio
    user.wait_until(lambda: len(user.commands.microphones.actions()) == 3)
    assert not user.transcriber.jobs and len(user.page.history.exchanges) == 1


def test_missing_synthesizer_is_reported(qtbot, qapp, monkeypatch):
    monkeypatch.setattr("PySide6.QtTextToSpeech.QTextToSpeech.availableEngines", lambda: ["mock"])
    monkeypatch.setenv("PATH", "")
    output = SpeechOutput(None)
    with qtbot.waitSignal(output.failed) as failure, qtbot.assertNotEmitted(output.speaking_changed):
        output.speak_text("Hello")
    assert "espeak-ng" in failure.args[0]


def test_missing_microphone_is_reported_and_typing_works(launch):
    devices = FakeDevices()
    devices.open_error = DeviceError("No microphone was found")
    user = launch(devices=devices)
    user.wait_until(lambda: user.page.bar.speech_note.text() == "No microphone was found")
    user.submit_order("a coke")
    for key in ("F2", "F3"):
        user.status.clear()
        user.press_keys(key)
        user.wait_for_message("No microphone was found")
    assert not user.page.bar.speak_button.isChecked() and not user.commands.hands_free.isChecked()


def test_microphone_selection_persists(user):
    user.commands.speech_menu.aboutToShow.emit()
    user.wait_until(lambda: len(user.commands.microphones.actions()) == 3)
    user.commands.microphones.actions()[2].trigger()
    user.wait_until(lambda: user.devices.name == "Headset" == load_settings().microphone)


def test_dropped_recording_is_ordered_and_an_invalid_file_is_reported(user, tmp_path):
    def drop_file(path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        user.window.dropEvent(
            QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier(0))
        )

    with user.wait_for_turn():
        drop_file(AUDIO_DIRECTORY / "large.ogg")
    assert user.cart == PIZZA
    (tmp_path / "notes.wav").write_text("not sound")
    drop_file(tmp_path / "notes.wav")
    user.wait_for_message("notes.wav")


def test_recording_is_stored_only_when_selected(user, home, qtbot):
    record_with_key(user)
    user.press_keys("Shift+F8")
    editor = user.wait_for_dialog(FlagEditor)
    (flag,) = FeedbackStore().read().flags
    assert flag.spoken and flag.speech_model == "fake" and not list(home.rglob("*.wav"))
    editor.recording_checkbox.click()
    with qtbot.waitSignal(editor.accepted):
        user.click(editor.save_button)
    assert len(list(home.rglob("*.wav"))) == 1


def test_listener_receives_the_dialogue_state(user):
    user.submit_order("a pizza with ham")
    user.wait_until(lambda: user.transcriber.context.question)
    assert user.transcriber.context.cart
