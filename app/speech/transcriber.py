"""Converts recordings to text with a Recognizer in a worker process."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from app.core.worker import Progress, Worker, WorkerClosedError, WorkerError
from app.speech.audio import Recording
from app.speech.events import ModelLoaded
from app.speech.models import DEFAULT_MODEL, ModelError, ModelStore
from app.speech.utterance import SegmentTranscript, TranscriptionJob, Utterance
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.menu import Menu
from nlu.transcript import Transcript

if TYPE_CHECKING:
    from app.speech.loading import LoadedRecognizer


@dataclass(frozen=True, eq=False)
class RecognizerConfig:
    menu: Menu
    taught_phrases: tuple[str, ...] = ()
    model_directories: tuple[Path, ...] = ()
    device: str = "auto"


class _RecognizerFactory:
    """Pickled at each start of the worker, so a restarted process gets the current configuration."""

    config: RecognizerConfig

    def __call__(self) -> LoadedRecognizer:
        from app.speech.loading import LoadedRecognizer

        config = self.config
        return LoadedRecognizer(config.model_directories, config.device, config.menu, config.taught_phrases)


class Transcriber:
    """Calls block and come from one thread. `set_menu`, `set_context` and `close` may come from any."""

    def __init__(
        self,
        menu: Menu,
        model: str | None = None,
        device: str = "auto",
        on_progress: Callable[[Progress], None] = lambda _: None,
        models_directory: Path | None = None,
    ) -> None:
        self._model, self._requested_device = model or DEFAULT_MODEL, device
        self._on_progress, self._models_directory = on_progress, models_directory
        self._vocabulary: tuple[Menu, tuple[str, ...]] = menu, ()
        self._context = NO_CONTEXT
        self._store = ModelStore(models_directory, on_progress)
        self._factory = _RecognizerFactory()
        self._worker: Worker[LoadedRecognizer] | None = None
        self._loaded: ModelLoaded | None = None
        self._review_fetch: Future[Path | None] | None = None
        self._is_closed = False

    def set_menu(self, menu: Menu, taught_phrases: Sequence[str] = ()) -> None:
        """Bias recognition towards this menu's names, with `taught_phrases` first."""
        self._vocabulary = menu, tuple(taught_phrases)

    def set_context(self, context: DialogueContext) -> None:
        """Set the dialogue state in which the next utterance is spoken."""
        self._context = context

    def set_model(self, model: str | None) -> None:
        self._store.close()
        self._store = ModelStore(self._models_directory, self._on_progress)
        self._model, self._loaded, self._review_fetch = model or DEFAULT_MODEL, None, None

    def load_model(self, on_review_model_fetched: Callable[[], None] | None = None) -> ModelLoaded:
        """Fetch and load the model unless it is loaded.

        With `on_review_model_fetched`, return as soon as the draft model is usable. The callback runs on
        another thread when the fetch of the review model ends, and the next call then loads that model.
        """
        if self._loaded is None:
            directories = self._store.fetch_model(self._model)
            draft_name, _, review_name = (
                self._model.partition("+") if self._model == DEFAULT_MODEL else ("", "", "")
            )
            if on_review_model_fetched and review_name and not self._store.has_model(review_name):
                self._start_worker(draft_name, (next(directories),), self._requested_device)
                self._review_fetch = _fetch_in_background(directories, on_review_model_fetched)
            else:
                self._start_worker(self._model, tuple(directories), self._requested_device)
        if (fetch := self._review_fetch) and fetch.done():
            self._review_fetch = None  # if it failed, this call raises and the draft model stays in use
            if directory := fetch.result():
                config = self._factory.config
                self._start_worker(
                    self._model, (*config.model_directories, directory), self._requested_device
                )
        assert self._loaded
        return self._loaded

    def transcribe(self, recording: Recording) -> Transcript:
        """The text is empty for silence, noise, music and unintelligible speech."""
        utterance = Utterance(recording.samples)
        while job := utterance.get_next_job(ended=True):
            utterance.record_result(job, self.run_job(job))
        return utterance.transcript

    def run_job(self, job: TranscriptionJob) -> SegmentTranscript:
        if self._loaded is None:
            self.load_model()
        menu, taught_phrases = self._vocabulary
        if menu is not self._factory.config.menu or taught_phrases != self._factory.config.taught_phrases:
            self._factory.config = replace(self._factory.config, menu=menu, taught_phrases=taught_phrases)
            self._call_worker(_set_menu, menu, taught_phrases)
        return self._call_worker(_run_job, job, self._context)

    def close(self) -> None:
        self._is_closed = True
        self._store.close()
        if self._worker:
            self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start_worker(self, model: str, directories: tuple[Path, ...], device: str, reason: str = "") -> None:
        self._on_progress(Progress("Loading the speech model"))
        if self._worker:
            self._worker.close()
        self._loaded, self._factory.config = None, RecognizerConfig(*self._vocabulary, directories, device)
        self._worker = Worker("Speech recognition", self._factory)
        if self._is_closed:
            self._worker.close()
        try:
            actual_device, actual_reason = self._worker.call(_get_device)
            self._loaded = ModelLoaded(model, actual_device, reason or actual_reason)
        except WorkerClosedError:
            raise
        except WorkerError as error:
            if device == "cpu":
                raise ModelError(f"The speech model {model} did not load: {error}") from error
            self._start_worker(model, directories, "cpu", f"CUDA failed: {error}")

    def _call_worker[*Arguments, Result](
        self, function: Callable[[LoadedRecognizer, *Arguments], Result], *args: *Arguments
    ) -> Result:
        """After a failure on CUDA, repeat the call on the CPU."""
        assert self._worker and self._loaded
        try:
            return self._worker.call_with_retry(function, *args)
        except WorkerError as error:
            if self._loaded.device == "cpu" or self._is_closed:
                raise
            directories = self._factory.config.model_directories
            self._start_worker(self._loaded.model, directories, "cpu", f"CUDA failed: {error}")
            return self._call_worker(function, *args)


def _fetch_in_background(directories: Iterator[Path], on_done: Callable[[], None]) -> Future[Path | None]:
    future: Future[Path | None] = Future()

    def fetch_next() -> None:
        try:
            future.set_result(next(directories))
        except WorkerClosedError:
            future.set_result(None)
            return
        except Exception as error:
            future.set_exception(error)
        on_done()

    threading.Thread(target=fetch_next, name="review model download", daemon=True).start()
    return future


# These run in the worker. Passing LoadedRecognizer's methods instead would import it in the calling process.


def _get_device(recognizer: LoadedRecognizer) -> tuple[str, str]:
    return recognizer.device, recognizer.device_reason


def _set_menu(recognizer: LoadedRecognizer, menu: Menu, taught_phrases: tuple[str, ...]) -> None:
    recognizer.set_menu(menu, taught_phrases)


def _run_job(
    recognizer: LoadedRecognizer, job: TranscriptionJob, context: DialogueContext
) -> SegmentTranscript:
    return recognizer.run_job(job, context)
