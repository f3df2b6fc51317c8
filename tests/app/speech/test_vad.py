from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.speech.vad import (
    LEADING_FRAMES,
    TRAILING_FRAMES,
    VoiceActivityDetector,
    find_segments,
    find_speech_runs,
    to_frames,
)
from tests.app.speech.fakes import load_samples, make_room_noise

probability_sequences = st.lists(
    st.tuples(st.sampled_from([0.0, 0.4, 0.9]), st.integers(1, 900)), max_size=12
).map(lambda runs: [probability for probability, length in runs for _ in range(length)])


def test_block_size_does_not_affect_the_probabilities():
    samples, detector = load_samples("mushrooms"), VoiceActivityDetector()
    blockwise = [
        probability
        for block in np.array_split(samples, 77)
        for probability in detector.process_samples(block)
    ]
    np.testing.assert_allclose(blockwise, VoiceActivityDetector().process_samples(samples), atol=1e-4)


def test_speech_is_detected_in_a_quiet_room():
    (run,) = find_speech_runs(
        VoiceActivityDetector().process_samples(
            np.concatenate([make_room_noise(2), load_samples("large"), make_room_noise(2)])
        )
    )
    assert to_frames(2) <= run.start < run.end <= to_frames(3.2)


def test_segments_have_margins_and_exclude_clicks():
    assert find_segments([0.0] * 50 + [0.9] * 20 + [0.0] * 50) == [
        (50 - LEADING_FRAMES, 70 + TRAILING_FRAMES)
    ]
    assert find_segments([0.0] * 50 + [0.9] + [0.0] * 50) == []


@given(probability_sequences)
def test_segments_cover_all_speech_once_and_fit_the_whisper_window(probabilities):
    segments = find_segments(probabilities)
    covered = {frame for segment in segments for frame in range(*segment)}
    assert all(covered.issuperset(range(*run)) for run in find_speech_runs(probabilities))
    assert all(before.end <= after.start for before, after in pairwise(segments))
    assert all(0 < end - start <= to_frames(29) and end <= len(probabilities) for start, end in segments)
