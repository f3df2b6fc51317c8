"""Push-to-talk and hands-free listening: the speech package's interface for the window."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial, wraps
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Concatenate

import numpy as np

from app.speech.audio import DURATION_LIMIT_MESSAGE, SAMPLE_RATE, Recording, Samples, read_audio
from app.speech.devices import (
    SILENT_MICROPHONE_MESSAGE,
    STALL_TIMEOUT_SECONDS,
    STALLED_MICROPHONE_MESSAGE,
    AudioDevices,
    DeviceError,
)
from app.speech.events import InputLevel, ListenerState, MicrophoneList, SpeechEvent, SpeechFailure
from app.speech.streaming import StreamingTranscriber
from app.speech.transcriber import Transcriber
from app.speech.utterance import Utterance
from app.speech.vad import FRAME_SAMPLES, TRAILING_FRAMES, load_detector
from app.storage.log import describe_error
from nlu.context import DialogueContext
from nlu.menu import Menu

PRE_ROLL_SECONDS = 0.5  # speech can start before the key press
POST_ROLL_SECONDS = 0.3  # and end after the key release
ECHO_SECONDS = 0.3  # input is ignored for this long after the application's own output
IDLE_BUFFER_SECONDS = 5.0  # the hands-free silence that is buffered before it is discarded

_NO_SAMPLES = np.zeros(0, np.float32)


def _run_on_listener_thread[**Arguments](
    method: Callable[Concatenate[Listener, Arguments], None],
) -> Callable[Concatenate[Listener, Arguments], None]:
    """Queue calls in order with the audio blocks, so that the listener's state needs no lock."""

    @wraps(method)
    def enqueue_call(self: Listener, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        self._tasks.put(partial(method, self, *args, **kwargs))

    return enqueue_call


class Listener:
    """No method blocks or raises. Results and errors are passed to `on_event` on other threads."""

    def __init__(
        self,
        menu: Menu,
        on_event: Callable[[SpeechEvent], None],
        model: str | None = None,
        device: str = "auto",
        microphone: str | None = None,
        *,
        transcriber: Transcriber | None = None,
        devices: AudioDevices | None = None,
    ) -> None:
        self._on_event = on_event
        self._transcriber = transcriber or Transcriber(menu, model, device, self._emit_event)
        self._devices = devices or AudioDevices()
        self._microphone = microphone
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._stream = StreamingTranscriber(self._transcriber, self._emit_event, self._wake_thread)
        self._is_closed = self._is_microphone_open = self._is_key_down = False
        self._is_hands_free = self._is_muted = self._suppress_silence_warning = False
        self._was_reply_spoken = False
        self._state = ListenerState.IDLE
        self._pre_roll = _NO_SAMPLES
        self._utterance: Utterance | None = None
        self._release_time: float | None = None
        self._last_block_time = self._ignore_input_until = 0.0
        self._thread = threading.Thread(target=self._run_tasks, name="listener", daemon=True)
        self._thread.start()

    def load_model(self) -> None:
        """Fetch and load the model in advance. Emits Progress, then ModelLoaded or SpeechFailure."""
        self._tasks.put(load_detector)
        self._stream.load_model()

    def set_model(self, model: str | None) -> None:
        self._stream.set_model(model)

    def set_menu(self, menu: Menu, taught_phrases: Sequence[str] = ()) -> None:
        self._transcriber.set_menu(menu, taught_phrases)

    def set_context(self, context: DialogueContext) -> None:
        """Set the dialogue state in which the next utterance is spoken."""
        self._transcriber.set_context(context)

    def submit_audio(self, source: Path | Recording) -> None:
        """Transcribe an audio file or a recording as one utterance."""
        self._stream.submit_audio(source)
        self._wake_thread()

    @_run_on_listener_thread
    def list_microphones(self) -> None:
        if self._is_key_down or self._has_speech:
            return  # a rescan closes the microphone
        was_open, self._is_microphone_open = self._is_microphone_open, False
        self._emit_event(MicrophoneList(tuple(self._devices.list_microphones())))
        if was_open:
            self._open_microphone()

    @_run_on_listener_thread
    def set_microphone(self, name: str | None) -> None:
        """Open a microphone (None is the system default) now, for the level meter and the pre-roll."""
        self._microphone, self._is_microphone_open = name, False
        self._open_microphone()

    @_run_on_listener_thread
    def start_recording(self) -> None:
        """Handle the press of the push-to-talk key."""
        if self._release_time is not None:
            self._finish_utterance()
        self._devices.stop_playback()
        self._ignore_input_until = 0.0
        self._open_microphone()
        self._is_key_down = True
        if not self._has_speech:
            self._start_utterance()

    def stop_recording(self) -> None:
        """Handle the release of the push-to-talk key. A FinalTranscript follows."""
        self._handle_release(time.perf_counter())

    @_run_on_listener_thread
    def cancel_recording(self) -> None:
        self._discard_utterance()
        self._pre_roll = _NO_SAMPLES

    @_run_on_listener_thread
    def set_hands_free(self, enabled: bool) -> None:
        self._is_hands_free = enabled
        if enabled:
            self._open_microphone()
        elif not self._is_key_down:
            self._finish_utterance()

    @_run_on_listener_thread
    def set_muted(self, muted: bool) -> None:
        """While muted, input is ignored unless the key is down."""
        if self._is_muted and not muted:
            self._ignore_input_until = max(self._ignore_input_until, time.perf_counter() + ECHO_SECONDS)
        self._is_muted = muted
        self._was_reply_spoken |= muted

    @_run_on_listener_thread
    def play(self, source: Path | Recording) -> None:
        recording = read_audio(source) if isinstance(source, Path) else source
        try:
            self._devices.play(recording)
        except DeviceError as error:  # an output error, so the microphone stays open
            self._emit_event(SpeechFailure(str(error)))
        else:
            self._ignore_input_until = time.perf_counter() + recording.seconds + ECHO_SECONDS

    def close(self) -> None:
        """Stop immediately. No event follows, and no process remains."""
        self._is_closed = True
        self._wake_thread()
        self._stream.close()
        self._thread.join(timeout=1)  # PortAudio must not terminate while a stream is open

    @property
    def _has_speech(self) -> bool:
        return self._utterance is not None and self._utterance.has_speech

    def _wake_thread(self) -> None:
        self._tasks.put(lambda: None)

    def _run_tasks(self) -> None:
        while not self._is_closed:
            try:
                self._run_next_task()
            except Exception as error:
                self._emit_event(SpeechFailure(describe_error(error)))
                if isinstance(error, DeviceError):
                    self._close_microphone()
            self._update_state()
        self._devices.close()
        self._devices.stop_playback()

    def _run_next_task(self) -> None:
        try:
            task = self._tasks.get(timeout=STALL_TIMEOUT_SECONDS / 4 if self._is_microphone_open else None)
        except Empty:
            if time.perf_counter() - self._last_block_time > STALL_TIMEOUT_SECONDS:
                raise DeviceError(STALLED_MICROPHONE_MESSAGE) from None
        else:
            task()

    @_run_on_listener_thread
    def _handle_release(self, release_time: float) -> None:
        if self._is_key_down and self._utterance and self._release_time is None:
            self._release_time = release_time
            with self._stream.condition:
                self._utterance.mark_released()
                self._stream.condition.notify()
            if not self._utterance.is_mid_word:
                self._finish_utterance()

    @_run_on_listener_thread
    def _process_block(self, samples: Samples) -> None:
        if not self._is_microphone_open or not len(samples):
            return
        now = self._last_block_time = time.perf_counter()
        decibels = 10 * math.log10(float(np.mean(samples**2)) + 1e-12)
        self._emit_event(InputLevel(min(max(1 + decibels / 60, 0), 1)))
        if not self._is_key_down and (self._is_muted or now < self._ignore_input_until):
            self._pre_roll = _NO_SAMPLES
            self._finish_utterance(complete=False)
            return
        if self._is_hands_free and not self._utterance:
            self._start_utterance()
        self._pre_roll = np.concatenate([self._pre_roll, samples])[-int(PRE_ROLL_SECONDS * SAMPLE_RATE) :]
        if self._utterance:
            with self._stream.condition:
                self._utterance.append_samples(samples)
                self._stream.condition.notify()
            self._check_endpoint(self._utterance, now)

    def _check_endpoint(self, utterance: Utterance, now: float) -> None:
        if utterance.is_full:
            self._emit_event(SpeechFailure(f"Stopped listening: {DURATION_LIMIT_MESSAGE}"))
            self._finish_utterance(complete=False)
        elif self._release_time is not None:
            if not utterance.is_mid_word or now - self._release_time >= POST_ROLL_SECONDS:
                self._finish_utterance()
        elif not self._is_key_down:
            is_idle = not utterance.has_speech and utterance.recording.seconds > IDLE_BUFFER_SECONDS
            if is_idle or utterance.is_turn_over:
                self._finish_utterance()

    def _start_utterance(self) -> None:
        # A spoken reply mutes the input, so speech that resumes after a short pause would be lost.
        self._utterance = Utterance(self._pre_roll, allows_short_pause=not self._was_reply_spoken)
        self._stream.set_live_utterance(self._utterance)

    def _finish_utterance(self, complete: bool = True) -> None:
        utterance, was_key_down = self._utterance, self._is_key_down
        end_time = self._release_time or time.perf_counter()
        self._discard_utterance()
        if not utterance:
            return
        if utterance.recording.seconds > 1 and not utterance.recording.samples.any():
            if was_key_down or not self._suppress_silence_warning:
                self._emit_event(SpeechFailure(SILENT_MICROPHONE_MESSAGE))
            self._suppress_silence_warning = True
        elif utterance.has_speech or (was_key_down and complete):
            self._suppress_silence_warning = True  # the microphone works, so later zeros are a noise gate's
            # Only the pause is kept: it has none of the last word, and may have the onset of the next.
            pause_samples = max((utterance.pause_frames or 0) - TRAILING_FRAMES, 0) * FRAME_SAMPLES
            self._pre_roll = self._pre_roll[max(len(self._pre_roll) - pause_samples, 0) :]
            self._stream.finish_utterance(utterance, end_time, complete, report_empty=was_key_down)

    def _discard_utterance(self) -> None:
        self._utterance, self._is_key_down, self._release_time = None, False, None
        self._stream.set_live_utterance(None)

    def _open_microphone(self) -> None:
        if not self._is_microphone_open:
            self._devices.open(self._microphone, self._process_block)
            self._is_microphone_open, self._pre_roll, self._suppress_silence_warning = (
                True,
                _NO_SAMPLES,
                False,
            )
            self._last_block_time = time.perf_counter()

    def _close_microphone(self) -> None:
        self._finish_utterance(complete=self._release_time is not None)
        self._is_microphone_open = self._is_hands_free = False
        self._devices.close()
        self._emit_event(InputLevel(0))

    def _update_state(self) -> None:
        if self._release_time is None and (self._is_key_down or self._has_speech):
            state = ListenerState.LISTENING
        elif self._release_time is not None or self._stream.is_busy:
            state = ListenerState.TRANSCRIBING
        else:
            state = ListenerState.WAITING if self._is_hands_free else ListenerState.IDLE
        if state is not self._state:
            self._state = state
            self._emit_event(state)

    def _emit_event(self, event: SpeechEvent) -> None:
        if not self._is_closed:
            self._on_event(event)
