"""The object that the speech worker hosts: a Recognizer on the best device that works."""

import ctypes
import os
import platform
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import ThreadpoolController

from app.speech.audio import list_sample_files, read_audio
from app.speech.backends.cuda import CudaUnavailableError, prepare_cuda
from app.speech.recognizer import Recognizer
from app.speech.utterance import SegmentTranscript, TranscriptionJob
from app.speech.whisper import Whisper
from nlu.context import DialogueContext
from nlu.menu import Menu

MAX_THREADS = 4
_MIN_TRIAL_LOG_PROBABILITY = -2.0  # per token


class LoadedRecognizer:
    def __init__(
        self, directories: Sequence[Path], device: str, menu: Menu, taught_phrases: Sequence[str]
    ) -> None:
        """Raises if CUDA is present but fails, since only a new process has a clean CUDA state."""
        # NumPy's BLAS threads spin after the spectrogram, on the cores that the encoder needs.
        ThreadpoolController().select(prefix="libscipy_openblas").limit(limits=1)
        self.device, self.device_reason = _select_device(device)
        thread_count = min(os.process_cpu_count() or 1, MAX_THREADS)
        models = [Whisper(directory, self.device, thread_count) for directory in directories]
        if self.device == "cuda":
            for model in models:
                _run_trial(model)
        self._recognizer = Recognizer(models[0], models[-1], always_review=self.device == "cuda")
        self.set_menu(menu, taught_phrases)

    def set_menu(self, menu: Menu, taught_phrases: Sequence[str]) -> None:
        self._recognizer.set_menu(menu, taught_phrases)
        _release_memory()

    def run_job(self, job: TranscriptionJob, context: DialogueContext) -> SegmentTranscript:
        result = self._recognizer.run_job(job, context)
        if job.draft:
            _release_memory()
        return result


def _select_device(requested_device: str) -> tuple[str, str]:
    """Return the device and the reason for it."""
    if requested_device == "cpu":
        return "cpu", "the CPU was requested"
    try:
        prepare_cuda()
    except CudaUnavailableError as error:
        return "cpu", str(error)
    return "cuda", "a trial transcription succeeded"


def _run_trial(model: Whisper) -> None:
    """CTranslate2 reports some CUDA errors only at the first inference, and others as NaN."""
    hypothesis = model.decode_text(model.encode_audio(read_audio(list_sample_files()[0]).samples), "")
    mean_log_probability = sum(hypothesis.log_probabilities) / len(hypothesis.log_probabilities)
    if not (hypothesis.text and mean_log_probability > _MIN_TRIAL_LOG_PROBABILITY):
        raise RuntimeError(
            f"the trial transcription has a mean log probability of {mean_log_probability:.1f}"
        )


def _release_memory() -> None:
    """glibc would otherwise keep the peak allocation of model loading or of a review."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
