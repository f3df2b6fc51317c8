from dataclasses import replace

import numpy as np
import pytest

from app.speech.audio import SAMPLE_RATE, list_sample_files, read_audio
from app.speech.utterance import SegmentTranscript, Utterance
from app.speech.vad import FRAME_SAMPLES, VoiceActivityDetector, find_speech_runs
from nlu.transcript import UncertainWord
from tests.app.speech.fakes import BLOCK_SAMPLES, load_samples, make_room_noise

ORDER = read_audio(list_sample_files()[-1]).samples


def stream_samples(samples, result, utterance=None):
    """Return the utterance and its jobs, for a recognizer that returns `result` immediately."""
    utterance, jobs = utterance or Utterance(make_room_noise(0)), []
    for start in range(0, len(samples), BLOCK_SAMPLES):
        utterance.append_samples(samples[start : start + BLOCK_SAMPLES])
        while job := utterance.get_next_job(ended=False):
            jobs.append(job)
            utterance.record_result(job, replace(result, is_final=result.is_final or job.draft is not None))
    return utterance, jobs


def test_partials_run_during_speech_and_the_review_during_the_pause():
    utterance, jobs = stream_samples(
        np.concatenate([ORDER, make_room_noise(0.5)]), SegmentTranscript("Two pizzas", False)
    )
    partials = [job for job in jobs if job.is_partial]
    assert len(partials) >= 2
    assert not any(job.draft for job in partials)
    assert jobs[-1].draft
    assert utterance.get_next_job(ended=True) is None
    assert utterance.transcript.text == "Two pizzas"


@pytest.mark.parametrize(("early_seconds", "job_count"), [(0, 1), (0.25, 2)])
def test_draft_starts_at_the_key_release_and_is_repeated_only_if_speech_continues(early_seconds, job_count):
    samples = np.concatenate([load_samples("mushrooms"), make_room_noise(0.5)])
    end = find_speech_runs(VoiceActivityDetector().process_samples(samples))[-1].end * FRAME_SAMPLES
    release = end - int(early_seconds * SAMPLE_RATE)
    utterance, result = Utterance(samples[:release]), SegmentTranscript("Mushrooms", True)
    utterance.mark_released()
    first_job = utterance.get_next_job(ended=False)
    utterance.record_result(first_job, result)
    _, later_jobs = stream_samples(samples[release:], result, utterance)
    assert not first_job.is_partial
    assert 1 + len(later_jobs) == job_count
    assert utterance.get_next_job(ended=True) is None


def test_silence_is_never_transcribed():
    utterance, jobs = stream_samples(make_room_noise(3), SegmentTranscript("Thanks for watching", True))
    assert (jobs, utterance.get_next_job(ended=True), utterance.transcript.text) == ([], None, "")
    assert not utterance.is_turn_over


def test_long_utterance_is_segmented_and_uncertain_spans_follow_the_joined_text():
    samples = np.tile(np.concatenate([ORDER, make_room_noise(0.4)]), 9)
    utterance, jobs = stream_samples(
        samples, SegmentTranscript("a ham", True, (UncertainWord((2, 5), 0.6, "lamb"),))
    )
    text, uncertain_words = utterance.transcript
    assert max(len(job.samples) for job in jobs) < 17 * SAMPLE_RATE
    assert text == "a ham a ham a ham"
    assert [word.span for word in uncertain_words] == [(2, 5), (8, 11), (14, 17)]


@pytest.mark.parametrize(
    ("text", "completes_turn", "pause_seconds", "is_over"),
    [
        ("A large pizza with ham.", True, 0.1, False),
        ("A large pizza with ham.", True, 0.6, True),
        ("A large pizza with ham and", True, 0.6, False),
        ("A large pizza.", False, 0.6, False),
        ("A large pizza.", False, 1.6, True),
        ("A large pizza with.", False, 2.5, False),
        ("A large pizza with... um...", False, 2.5, False),
        ("A large pizza, uh", False, 2.5, False),
        ("Two Cokes and", False, 2.5, False),
        ("Let me think.", False, 2.5, False),
        ("A large pizza with.", False, 4, True),
    ],
)
def test_hands_free_pause_depends_on_the_transcript(text, completes_turn, pause_seconds, is_over):
    samples = np.concatenate([load_samples("large"), make_room_noise(pause_seconds)])
    utterance, _ = stream_samples(samples, SegmentTranscript(text, True, completes_turn=completes_turn))
    assert utterance.is_turn_over is is_over


def test_hands_free_turn_does_not_end_before_its_transcript_is_final():
    assert not Utterance(np.concatenate([load_samples("large"), make_room_noise(2)])).is_turn_over


def test_short_pause_can_be_disabled():
    samples = np.concatenate([load_samples("large"), make_room_noise(0.6)])
    result = SegmentTranscript("Large.", True, completes_turn=True)
    utterance, _ = stream_samples(samples, result, Utterance(make_room_noise(0), allows_short_pause=False))
    assert not utterance.is_turn_over
