"""The ONNX Runtime backend against CTranslate2's, which runs on the CPU here."""

import ctypes

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from app.speech.audio import list_sample_files, read_audio
from app.speech.backends import cuda
from app.speech.whisper import Whisper

PROMPT = "pizza, ham, onions, Coke."
SAMPLES = read_audio(list_sample_files()[-1]).samples


@pytest.fixture(scope="module")
def whisper(models_directory):
    return Whisper(models_directory / "whisper-base.en", "cpu")


@pytest.fixture(scope="module")
def reference(whisper):
    return whisper.decode_text(whisper.encode_audio(SAMPLES), PROMPT)


@pytest.mark.parametrize(
    "edit", [str, str.upper, lambda text: text[:20], lambda text: text.replace("ham", "red lamb")]
)
def test_draft_does_not_affect_the_decoded_text(whisper, reference, edit):
    result = whisper.decode_text(whisper.encode_audio(SAMPLES), PROMPT, edit(reference.text))
    assert result.text == reference.text
    np.testing.assert_allclose(result.log_probabilities, reference.log_probabilities, atol=0.2)


def test_score_includes_the_end_of_text(whisper, reference):
    audio = whisper.encode_audio(SAMPLES)
    score = whisper.score_text(audio, PROMPT, reference.text)
    assert score == pytest.approx(sum(reference.log_probabilities), abs=0.5)
    assert whisper.score_text(audio, PROMPT, reference.text.rpartition(" and ")[0]) < score - 5


def test_prompt_states_of_a_partial_recording_give_the_same_text(whisper, reference):
    partial = whisper.encode_audio(SAMPLES[:-16_000])
    draft = whisper.decode_text(partial, PROMPT).text
    result = whisper.decode_text(whisper.encode_audio(SAMPLES, partial), PROMPT, draft)
    assert draft != reference.text and result.text.lower() == reference.text.lower()


def test_backends_agree(whisper, reference, models_directory, monkeypatch):
    backend = cuda.CudaBackend(models_directory / "whisper-base.en", whisper._tokenizer, device="cpu")
    monkeypatch.setattr(whisper, "_backend", backend)
    audio = whisper.encode_audio(SAMPLES)
    result = whisper.decode_text(audio, PROMPT)
    # The encoder windows differ, so a near tie between two spellings can go either way.
    assert Levenshtein.distance(result.text, reference.text) <= 2
    own_score, reference_score = (
        whisper.score_text(audio, PROMPT, hypothesis.text) for hypothesis in (result, reference)
    )
    assert own_score == pytest.approx(sum(result.log_probabilities), abs=0.01)
    assert reference_score == pytest.approx(sum(reference.log_probabilities), abs=1.5)


def test_cublas_is_loadable_by_the_name_that_ctranslate2_uses():
    pytest.importorskip("nvidia.cublas", reason=f"needs {cuda.CUBLAS_DISTRIBUTION}")
    cuda.load_cublas()
    assert ctypes.CDLL(cuda.CUBLAS_LIBRARIES[-1]).cublasGemmEx


def test_missing_cublas_error_names_the_package(monkeypatch):
    monkeypatch.setattr(cuda, "CUBLAS_LIBRARIES", ["libmissing.so.12"])
    with pytest.raises(cuda.CudaUnavailableError, match="install nvidia-cublas-cu12"):
        cuda.load_cublas()
