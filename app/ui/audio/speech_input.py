"""Connects the window's speech controls to a Listener."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from app.core.worker import Progress
from app.speech.audio import AUDIO_SUFFIXES, Recording, list_sample_files
from app.speech.devices import resolve_microphone_name
from app.speech.events import (
    FinalTranscript,
    InputLevel,
    ListenerState,
    MicrophoneList,
    ModelLoaded,
    PartialTranscript,
    SpeechEvent,
    SpeechFailure,
)
from app.speech.listener import Listener
from app.speech.models import DEFAULT_MODEL, MODELS
from app.storage.phrases import load_phrases
from app.storage.settings import Settings
from app.ui.commands import Commands
from app.ui.file_dialogs import prompt_directory, prompt_open_file
from app.ui.order.order_bar import OrderBar
from app.ui.task_runner import TaskRunner
from app.ui.widgets.controls import escape_mnemonic

MAX_TAP_SECONDS = 0.3  # after a shorter press, recording continues until the next press
KEY_REPEAT_MS = 25
STATE_LABELS = {
    ListenerState.IDLE: "Speak",
    ListenerState.WAITING: "Hands-free",
    ListenerState.LISTENING: "Listening",
    ListenerState.TRANSCRIBING: "Working…",
}


class SpeechInputController(QObject):
    started = Signal()
    partial_transcribed = Signal(str)
    transcribed = Signal(object)
    became_idle = Signal()

    def __init__(self, tasks: TaskRunner, commands: Commands, bar: OrderBar, settings: Settings) -> None:
        super().__init__(tasks)
        assert tasks.menu
        self._tasks, self._commands, self._bar = tasks, commands, bar
        self._model, self._microphone = settings.speech_model, settings.microphone
        self.state = ListenerState.IDLE
        self.loaded_model: str | None = None
        self._press_time: float | None = None
        self._release_timer = QTimer(self, singleShot=True, interval=KEY_REPEAT_MS)
        self._release_timer.timeout.connect(self.release)
        self._restores_hands_free = settings.hands_free
        self._is_load_requested = self._is_recording_requested = self._has_user_input = False
        on_event = partial(tasks.post_to_ui, self.on_event)
        self.listener = Listener(tasks.menu, on_event, self._model, tasks.device, self._microphone)
        tasks.closing.connect(self.listener.close)
        tasks.menu_opened.connect(self._update_menu)
        tasks.turn_completed.connect(self._update_context)
        bar.speak_button.pressed.connect(self.press)
        bar.speak_button.released.connect(self.release)
        bar.speak_button.clicked.connect(self._show_state)  # reverts the button's own toggle
        commands.push_to_talk.triggered.connect(self.press)
        commands.hands_free.triggered.connect(self._set_hands_free)
        commands.open_audio.triggered.connect(self._prompt_audio_file)
        commands.speech_menu.aboutToShow.connect(self.listener.list_microphones)
        for path in list_sample_files():
            title = escape_mnemonic(path.stem.replace("-", " ").capitalize())
            commands.samples.addAction(title, partial(self._play_sample, path))
        self._populate_microphones(())
        self._populate_models()
        self._update_menu()

    @property
    def is_listening(self) -> bool:
        return self.state is ListenerState.LISTENING

    def load_model(self) -> None:
        if not self._is_load_requested:
            self._is_load_requested = True
            self.listener.load_model()

    def press(self) -> None:
        if self._release_timer.isActive():
            self._release_timer.stop()
        elif self._is_recording_requested and self.is_listening:
            self._stop_recording()
        else:
            self._press_time, self._is_recording_requested, self._has_user_input = (
                time.monotonic(),
                True,
                True,
            )
            self.started.emit()
            self.listener.start_recording()
            self.load_model()

    def release(self) -> None:
        press_time, self._press_time = self._press_time, None
        if press_time is not None and time.monotonic() - press_time > MAX_TAP_SECONDS:
            self._stop_recording()

    def release_key(self) -> None:
        """X11 repeats a held key as a release and a press, which Qt does not flag when the CPU is busy."""
        self._release_timer.start()

    def cancel(self) -> None:
        self.listener.cancel_recording()

    def submit(self, source: Path | Recording) -> None:
        self._has_user_input = True
        self.listener.submit_audio(source)

    def on_event(self, event: SpeechEvent) -> None:
        match event:
            case ListenerState():
                self._on_state_changed(event)
            case InputLevel():
                self._bar.meter.show_level(event.value)
            case MicrophoneList():
                self._populate_microphones(event.names)
            case Progress():
                self._bar.show_speech_note(event.message, fraction=event.fraction)
            case ModelLoaded():
                self._on_model_loaded(event)
            case PartialTranscript():
                self.partial_transcribed.emit(event.text)
            case FinalTranscript():
                self._on_final_transcript(event)
            case SpeechFailure():
                self._on_failure(event.message)

    def _stop_recording(self) -> None:
        self._press_time, self._is_recording_requested = None, False
        self.listener.stop_recording()

    def _play_sample(self, path: Path) -> None:
        self.listener.play(path)
        self.submit(path)

    def _prompt_audio_file(self) -> None:
        name_filter = f"Recordings ({' '.join(f'*{suffix}' for suffix in AUDIO_SUFFIXES)})"
        prompt_open_file(self._bar, "Open a recording", name_filter, self.submit)

    def _set_hands_free(self, enabled: bool) -> None:
        self._has_user_input, self._restores_hands_free = True, False
        self.load_model()
        self.listener.set_hands_free(enabled)
        self._tasks.save_settings(hands_free=enabled)

    def _update_context(self) -> None:
        self.listener.set_context(self._tasks.session.state.context)

    def _update_menu(self) -> None:
        if menu := self._tasks.menu:
            self.listener.set_menu(menu)
            self._update_context()
            self._tasks.run_io(
                lambda: self.listener.set_menu(menu, [taught.phrase for taught in load_phrases(menu)])
            )

    def _select_microphone(self, name: str | None) -> None:
        self._microphone, self._has_user_input = name, True
        self._bar.show_speech_note("")
        self.listener.set_microphone(name)
        self._tasks.save_settings(microphone=name)

    def _select_model(self, model: str | None) -> None:
        self._model, self._has_user_input = model, True
        self.listener.set_model(model)
        self._tasks.save_settings(speech_model=model)
        self._tasks.post_to_ui(self._populate_models)

    def _populate_microphones(self, names: tuple[str, ...]) -> None:
        options: dict[str | None, str] = {None: "The system’s default", **{name: name for name in names}}
        selected = self._microphone and resolve_microphone_name(self._microphone, names)
        _populate_menu(self._commands.microphones, options, selected, self._select_microphone)

    def _populate_models(self) -> None:
        menu = self._commands.speech_models
        options = {
            None if name == DEFAULT_MODEL else name: f"{name}\t{description}"
            for name, description in MODELS.items()
        }
        _populate_menu(menu, options, self._model, self._select_model)
        menu.addSeparator()
        menu.addAction(
            "From a directory…",
            lambda: prompt_directory(
                self._bar, "A Whisper model", lambda path: self._select_model(str(path))
            ),
        )

    def _on_state_changed(self, state: ListenerState) -> None:
        self._is_recording_requested &= not self.is_listening
        self.state = state
        if state is ListenerState.LISTENING:
            self._bar.show_speech_note("")
        elif state is not ListenerState.TRANSCRIBING:
            self._commands.hands_free.setChecked(state is ListenerState.WAITING)
            self.became_idle.emit()
        self._show_state()

    def _show_state(self) -> None:
        shows_meter = self.is_listening or self.state is ListenerState.WAITING
        self._bar.show_listening(STATE_LABELS[self.state], self.is_listening, shows_meter)

    def _on_model_loaded(self, event: ModelLoaded) -> None:
        self._bar.show_speech_note("")
        self._commands.speech_models.setTitle(f"&Whisper model ({event.device.upper()})")
        if not self.loaded_model and not self._has_user_input:
            self.listener.set_microphone(self._microphone)  # the pre-roll needs it open before the key press
            if self._restores_hands_free:
                self._commands.hands_free.setChecked(True)
                self.listener.set_hands_free(True)
        self.loaded_model = event.model

    def _on_final_transcript(self, event: FinalTranscript) -> None:
        if not event.text:
            self._tasks.error_reported.emit("No words were recognized, so the cart is unchanged.")
        elif event.complete:
            self.transcribed.emit(event)
        else:
            self._bar.input.setText(f"{self._bar.input.text()} {event.text}".strip())
            self._tasks.error_reported.emit(
                "The recording was cut off. Its transcript is in the box: complete it and press Enter."
            )

    def _on_failure(self, message: str) -> None:
        """Before the user has tried speech, an error is only a note under the order box."""
        if self.state is ListenerState.IDLE:
            self._commands.hands_free.setChecked(False)
        self._bar.show_speech_note("" if self._has_user_input else message, is_error=True)
        if self._has_user_input:
            self._tasks.error_reported.emit(message)


def _populate_menu(
    menu: QMenu,
    options: Mapping[str | None, str],
    selected: str | None,
    on_selected: Callable[[str | None], None],
) -> None:
    menu.clear()
    group = menu.findChild(QActionGroup) or QActionGroup(menu)
    for value, text in {**options, selected: options.get(selected, str(selected))}.items():
        action = group.addAction(menu.addAction(escape_mnemonic(text), partial(on_selected, value)))
        action.setCheckable(True)
        action.setChecked(value == selected)
