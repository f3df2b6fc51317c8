"""Text-to-speech for the replies."""

import shutil
import sys
from typing import TYPE_CHECKING

from PySide6.QtCore import QLoggingCategory, QObject, QProcess, Signal

if TYPE_CHECKING:
    from PySide6.QtTextToSpeech import QTextToSpeech

NO_ENGINE_MESSAGE = "Replies cannot be spoken: no speech synthesizer was found. On Linux, install espeak-ng."


class SpeechOutput(QObject):
    """Uses espeak-ng on Linux, where Qt's only engine needs speech-dispatcher. Otherwise uses Qt."""

    speaking_changed = Signal(bool)
    """Emitted with True before any audio, so that the microphone is muted in time."""
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.engine_name = ""
        """A Qt engine to use in place of the automatic choice."""
        self.engine: QTextToSpeech | EspeakEngine | None = None

    def ensure_engine(self) -> bool:
        """Start the synthesizer if necessary. Emits `failed` and returns False if there is none."""
        self.engine = self.engine or self._create_espeak_engine() or self._create_qt_engine()
        if not self.engine:
            self.failed.emit(NO_ENGINE_MESSAGE)
        return self.engine is not None

    def speak_text(self, text: str) -> None:
        if text and self.ensure_engine() and self.engine:
            self.speaking_changed.emit(True)
            self.engine.say(text)

    def stop(self) -> None:
        if self.engine:
            self.engine.stop()
            self.speaking_changed.emit(False)

    def _create_espeak_engine(self) -> EspeakEngine | None:
        if self.engine_name or sys.platform != "linux" or not (program := shutil.which("espeak-ng")):
            return None
        engine = EspeakEngine(program, self)
        engine.finished.connect(self._on_finished)
        return engine

    def _create_qt_engine(self) -> QTextToSpeech | None:
        try:
            from PySide6.QtTextToSpeech import QTextToSpeech
        except ImportError:  # it needs system libraries that the rest of Qt does not
            return None
        QLoggingCategory.setFilterRules("qt.speech.tts*=false")
        names = [name for name in QTextToSpeech.availableEngines() if name != "mock"]
        for name in [self.engine_name] if self.engine_name else names:
            engine = QTextToSpeech(name, self)
            if engine.state() != QTextToSpeech.State.Error:
                engine.stateChanged.connect(self._on_qt_state_changed)
                return engine
            engine.deleteLater()
        return None

    def _on_qt_state_changed(self, state: QTextToSpeech.State) -> None:
        if state == state.Error and self.engine and not isinstance(self.engine, EspeakEngine):
            self._on_finished(self.engine.errorString())
        else:
            self.speaking_changed.emit(state != state.Ready)

    def _on_finished(self, error: str) -> None:
        self.speaking_changed.emit(False)
        if error:
            self.failed.emit(f"The reply could not be spoken: {error}")


class EspeakEngine(QObject):
    """Runs one espeak-ng process for each text. `say` and `stop` match QTextToSpeech."""

    finished = Signal(str)
    """Has an error message, or an empty string. It is not emitted for interrupted speech."""

    def __init__(self, program: str, parent: QObject) -> None:
        super().__init__(parent)
        self._process = QProcess(self)
        self._process.setProgram(program)
        self._process.setArguments(["-v", "en-us", "-s", "160", "-b", "1", "--stdin"])
        self._process.finished.connect(self._on_process_finished)
        self._process.errorOccurred.connect(self._on_process_error)

    def say(self, text: str) -> None:
        self.stop()
        self._process.start()
        self._process.write(text.replace("[[", "").encode(errors="replace"))  # "[[" starts phoneme input
        self._process.closeWriteChannel()

    def stop(self) -> None:
        self._process.blockSignals(True)
        self._process.kill()
        self._process.waitForFinished(1000)
        self._process.blockSignals(False)

    def _on_process_finished(self, exit_code: int) -> None:
        # Without an output device, espeak-ng prints an error and still exits with 0.
        has_error = exit_code or b"error:" in bytes(self._process.readAllStandardError().data())
        self.finished.emit("espeak-ng could not play audio; check the output device" if has_error else "")

    def _on_process_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.finished.emit(self._process.errorString())
