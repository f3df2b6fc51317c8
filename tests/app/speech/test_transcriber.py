"""Real Whisper, in its worker process."""

import os
import shutil
import sys
import threading

import numpy as np
import psutil
import pytest

from app.engine import Engine
from app.speech import transcriber as transcriber_module
from app.speech.audio import Recording, list_sample_files, read_audio
from app.speech.models import DEFAULT_MODEL, ModelError, ModelStore
from app.speech.transcriber import Transcriber
from app.speech.utterance import SegmentTranscript, TranscriptionJob
from app.speech.vad import SpeechSegment
from nlu.trees import is_exact_match
from tests.app.speech.fakes import load_samples, make_room_noise
from tests.app.speech.noises import generate_noises

SAMPLE_ORDERS = {
    "a-change-of-mind": "a large veggie pizza with extra cheese and two cans of sprite",
    "half-and-half": "a large pizza, half pepperoni and half mushrooms",
    "three-different-pizzas": "three medium pizzas, one with peppers and the others with sausage",
    "two-large-pizzas-with-ham": "two large pizzas with ham but no onions and a coke",
}
NOISES = generate_noises()
LARGE = Recording(load_samples("large"))


@pytest.mark.parametrize("path", list_sample_files(), ids=lambda path: path.stem)
def test_bundled_sample_gives_its_order_without_uncertainty(transcriber, pizza, path):
    transcript = transcriber.transcribe(read_audio(path))
    spoken, typed = Engine(pizza).understand([transcript.text, SAMPLE_ORDERS[path.stem]], spoken=True)
    assert spoken.chosen.best.order.subtrees and not transcript.uncertain_words
    assert is_exact_match(spoken.chosen.best.order, typed.chosen.best.order)


@pytest.mark.parametrize("gain", [1, 0.03])
def test_one_word_answer_is_transcribed_once(transcriber, gain):
    assert (
        transcriber.transcribe(Recording(LARGE.samples * np.float32(gain))).text.lower().strip(".") == "large"
    )


@pytest.mark.parametrize("name", NOISES)
def test_noise_and_unintelligible_speech_give_no_text(transcriber, name):
    assert transcriber.transcribe(Recording(NOISES[name])).text == ""


@pytest.mark.parametrize("name", ["white noise", "humming", "reversed speech 0"])
def test_review_rejects_noise_that_passed_the_voice_detector(transcriber, name):
    job = TranscriptionJob(SpeechSegment(0, 0), NOISES[name], SegmentTranscript("Two Cokes", is_final=False))
    assert transcriber.run_job(job).text == ""


def test_recording_longer_than_the_whisper_window_is_transcribed_completely(transcriber):
    orders = [read_audio(path).samples for path in list_sample_files()]
    recording = Recording(
        np.concatenate([part for order in orders for part in (order, make_room_noise(3.5))])
    )
    text = transcriber.transcribe(recording).text.lower()
    assert recording.seconds > 30
    assert [text.count(word) for word in ("sprite", "pepperoni", "sausage", "coke")] == [1, 1, 1, 1]


def is_torch_imported(_):
    return "torch" in sys.modules


def test_worker_does_not_import_torch(transcriber):
    transcriber.load_model()
    assert not transcriber._worker.call(is_torch_imported)


def crash_once(recognizer, job, context, run_job=transcriber_module._run_job):
    if os.getpid() == job.segment.start:
        psutil.Process().kill()
    return run_job(recognizer, job, context)


def test_job_is_repeated_in_a_new_worker_after_a_crash(pizza, models_directory, monkeypatch):
    monkeypatch.setattr(transcriber_module, "_run_job", crash_once)
    with Transcriber(pizza, "base.en", "cpu", models_directory=models_directory) as transcriber:
        transcriber.load_model()
        pid = transcriber._worker.pid
        assert (
            "large"
            in transcriber.run_job(TranscriptionJob(SpeechSegment(pid, pid), LARGE.samples)).text.lower()
        )
        assert transcriber._worker.pid not in (None, pid)


class BrokenCudaFactory(transcriber_module._RecognizerFactory):
    def __call__(self):
        from app.speech import loading

        loading.prepare_cuda = lambda: None
        return super().__call__()


def test_cuda_failure_falls_back_to_the_cpu_and_keeps_the_reason(pizza, models_directory, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(transcriber_module, "_RecognizerFactory", BrokenCudaFactory)
    with Transcriber(pizza, "base.en", "cuda", models_directory=models_directory) as transcriber:
        loaded = transcriber.load_model()
        assert loaded.device == "cpu" and loaded.device_reason.startswith("CUDA failed: ")
        assert "large" in transcriber.transcribe(LARGE).text.lower()


@pytest.mark.cuda
def test_cuda_gives_the_same_transcript(transcriber, pizza, models_directory):
    with Transcriber(pizza, device="cuda", models_directory=models_directory) as cuda_transcriber:
        assert cuda_transcriber.load_model().device == "cuda"
        assert cuda_transcriber.transcribe(LARGE).text.lower() == transcriber.transcribe(LARGE).text.lower()


@pytest.mark.parametrize("download_fails", [False, True])
def test_draft_model_works_while_the_review_model_downloads(
    pizza, models_directory, tmp_path, monkeypatch, download_fails
):
    may_finish, finished = threading.Event(), threading.Event()
    (tmp_path / "whisper-base.en").symlink_to(models_directory / "whisper-base.en")

    def install_source(*_):
        assert may_finish.wait(120)
        if download_fails:
            raise ModelError("the download failed")
        return tmp_path / "whisper-base.en"  # faster to load than the real review model

    monkeypatch.setattr(ModelStore, "_install_source", install_source)
    with Transcriber(pizza, device="cpu", models_directory=tmp_path) as transcriber:
        assert transcriber.load_model(finished.set).model == "base.en"
        assert "large" in transcriber.transcribe(LARGE).text.lower()
        may_finish.set()
        assert finished.wait(120)
        if download_fails:
            with pytest.raises(ModelError, match="download failed"):
                transcriber.load_model(finished.set)
        assert transcriber.load_model(finished.set).model == ("base.en" if download_fails else DEFAULT_MODEL)


def test_corrupt_model_in_a_local_directory_is_reported(pizza, models_directory, tmp_path):
    directory = shutil.copytree(models_directory / "whisper-base.en", tmp_path / "local")
    with (directory / "model.bin").open("r+b") as weights:
        weights.truncate(100_000)
    with Transcriber(pizza, str(directory)) as transcriber, pytest.raises(ModelError, match="did not load"):
        transcriber.load_model()
