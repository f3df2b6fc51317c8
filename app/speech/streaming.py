"""The transcription thread: finished utterances first and in order, then the one being spoken."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.speech.audio import Recording, read_audio
from app.speech.events import FinalTranscript, ModelLoaded, PartialTranscript, SpeechEvent, SpeechFailure
from app.speech.transcriber import Transcriber
from app.speech.utterance import SegmentTranscript, TranscriptionJob, Utterance
from app.storage.log import describe_error


class StreamingTranscriber:
    """Callers hold `condition` while they modify the live utterance, and notify it afterwards."""

    def __init__(
        self, transcriber: Transcriber, on_event: Callable[[SpeechEvent], None], on_result: Callable[[], None]
    ) -> None:
        self.condition = threading.Condition()
        self._transcriber, self._on_event, self._on_result = transcriber, on_event, on_result
        self._tasks: deque[Callable[[], None]] = deque()
        self._live_utterance: Utterance | None = None
        self._loaded: ModelLoaded | None = None
        self._pending_count = 0
        self._is_closed = False
        threading.Thread(target=self._run_tasks, name="transcription", daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self._pending_count > 0

    def load_model(self) -> None:
        self._enqueue_task(self._load_and_report)

    def set_model(self, model: str | None) -> None:
        self._enqueue_task(partial(self._transcriber.set_model, model))
        self.load_model()

    def set_live_utterance(self, utterance: Utterance | None) -> None:
        with self.condition:
            self._live_utterance = utterance
            self.condition.notify()

    def finish_utterance(
        self, utterance: Utterance, end_time: float, complete: bool, report_empty: bool
    ) -> None:
        """Emit a FinalTranscript, unless it is empty and `report_empty` is false."""
        self._enqueue_final(lambda: utterance, end_time, complete, report_empty)

    def submit_audio(self, source: Path | Recording) -> None:
        def read_utterance() -> Utterance:
            return Utterance((read_audio(source) if isinstance(source, Path) else source).samples)

        self._enqueue_final(read_utterance, time.perf_counter(), complete=True, report_empty=True)

    def close(self) -> None:
        with self.condition:
            self._is_closed = True
            self.condition.notify()
        self._transcriber.close()

    def _load_and_report(self) -> None:
        self._loaded = None
        self._ensure_model()

    def _ensure_model(self) -> None:
        loaded = self._transcriber.load_model(on_review_model_fetched=self.load_model)
        if loaded != self._loaded:
            self._loaded = loaded
            self._on_event(loaded)

    def _run_job(self, job: TranscriptionJob) -> SegmentTranscript:
        self._ensure_model()
        return self._transcriber.run_job(job)

    def _enqueue_final(
        self, get_utterance: Callable[[], Utterance], end_time: float, complete: bool, report_empty: bool
    ) -> None:
        def transcribe_utterance() -> None:
            try:
                utterance = get_utterance()
                while job := utterance.get_next_job(ended=True):
                    if job.draft and job.draft.text:  # displayed during the review
                        self._on_event(PartialTranscript(utterance.transcript.text))
                    utterance.record_result(job, self._run_job(job))
                text, uncertain_words = utterance.transcript
                if report_empty or text:
                    latency_ms = (time.perf_counter() - end_time) * 1000
                    self._on_event(
                        FinalTranscript(text, utterance.recording, latency_ms, complete, uncertain_words)
                    )
            finally:
                with self.condition:
                    self._pending_count -= 1
                self._on_result()

        with self.condition:
            self._pending_count += 1
            self._enqueue_task(transcribe_utterance)

    def _enqueue_task(self, task: Callable[[], None]) -> None:
        with self.condition:
            self._tasks.append(task)
            self.condition.notify()

    def _run_tasks(self) -> None:
        while task := self._wait_for_task():
            try:
                task()
            except Exception as error:
                if not self._is_closed:
                    self._on_event(SpeechFailure(describe_error(error)))

    def _wait_for_task(self) -> Callable[[], None] | None:
        with self.condition:
            while not self._is_closed:
                if self._tasks:
                    return self._tasks.popleft()
                if self._live_utterance and (job := self._live_utterance.get_next_job(ended=False)):
                    return partial(self._run_live_job, self._live_utterance, job)
                self.condition.wait()
            return None

    def _run_live_job(self, utterance: Utterance, job: TranscriptionJob) -> None:
        try:
            result = self._run_job(job)
        except Exception:  # reported if it recurs when the utterance is finished
            with self.condition:
                if self._live_utterance is utterance:
                    self._live_utterance = None
            return
        with self.condition:
            previous_text = utterance.transcript.text
            utterance.record_result(job, result)
            text = utterance.transcript.text if self._live_utterance is utterance else previous_text
        if text and text != previous_text:
            self._on_event(PartialTranscript(text))
