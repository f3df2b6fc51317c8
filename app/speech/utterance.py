"""One turn of speech as it arrives: its samples, its segments and their transcripts."""

import re
from dataclasses import dataclass

import numpy as np

from app.speech.audio import MAX_RECORDING_SECONDS, SAMPLE_RATE, Recording, Samples
from app.speech.vad import (
    FRAME_SAMPLES,
    TRAILING_FRAMES,
    SpeechSegment,
    VoiceActivityDetector,
    find_segments,
    find_speech_runs,
    to_frames,
)
from nlu.transcript import Transcript, UncertainWord

PARTIAL_INTERVAL_FRAMES = to_frames(0.9)
WORD_END_FRAMES = to_frames(0.06)
# The pause that ends a hands-free turn, by how the transcript ends.
COMPLETE_PAUSE_FRAMES = to_frames(0.45)
DEFAULT_PAUSE_FRAMES = to_frames(1.2)
UNFINISHED_PAUSE_FRAMES = to_frames(3.5)

_UNFINISHED_ENDING = re.compile(
    r"(\.\.\.|…|[,-]|\b(an?|the|and|or|but|with|without|plus|also|of|for|to|some|extra|half|like|want|have|get"
    r"|u+[hm]+|e+r+m?|h?m+|let me (see|think)|let's see|hold on|hang on|wait|maybe|actually)\W*)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class SegmentTranscript:
    text: str
    is_final: bool
    """False for a draft that needs a review."""
    uncertain_words: tuple[UncertainWord, ...] = ()
    completes_turn: bool = False
    """Whether the text is a complete order or answer."""


@dataclass(frozen=True)
class TranscriptionJob:
    segment: SpeechSegment
    samples: Samples
    draft: SegmentTranscript | None = None
    """The transcript to review. Without one, the job is to produce a draft."""
    is_partial: bool = False
    """Whether the speaker is still speaking."""


class Utterance:
    def __init__(self, samples: Samples, allows_short_pause: bool = True) -> None:
        self._min_pause_frames = COMPLETE_PAUSE_FRAMES if allows_short_pause else DEFAULT_PAUSE_FRAMES
        self._release_frame: int | None = None
        self._buffer = np.zeros(0, np.float32)
        self._sample_count = 0
        self._detector = VoiceActivityDetector()
        self._probabilities: list[float] = []
        self._results: dict[int, tuple[SpeechSegment, SegmentTranscript]] = {}  # by start frame
        self.append_samples(samples)

    def append_samples(self, samples: Samples) -> None:
        end = self._sample_count + len(samples)
        if end > len(self._buffer):
            self._buffer = np.pad(self._buffer, (0, end))
        self._buffer[self._sample_count : end] = samples
        self._sample_count = end
        self._probabilities += self._detector.process_samples(samples)

    def mark_released(self) -> None:
        """The push-to-talk key is up, so the draft can start before the detector confirms the pause."""
        self._release_frame = len(self._probabilities)

    @property
    def recording(self) -> Recording:
        return Recording(self._buffer[: self._sample_count])

    @property
    def is_full(self) -> bool:
        return self._sample_count >= MAX_RECORDING_SECONDS * SAMPLE_RATE

    @property
    def pause_frames(self) -> int | None:
        """The frames since the last speech, or None before any speech."""
        runs = find_speech_runs(self._probabilities)
        return len(self._probabilities) - runs[-1].end if runs else None

    @property
    def has_speech(self) -> bool:
        return self.pause_frames is not None

    @property
    def is_mid_word(self) -> bool:
        return (pause := self.pause_frames) is not None and pause < WORD_END_FRAMES

    @property
    def is_turn_over(self) -> bool:
        """Whether the current pause ends a hands-free turn."""
        pause = self.pause_frames or 0
        if not self._min_pause_frames <= pause < UNFINISHED_PAUSE_FRAMES:
            return pause >= UNFINISHED_PAUSE_FRAMES
        if self.get_next_job(ended=True) or _UNFINISHED_ENDING.search(self.transcript.text):
            return False
        return pause >= DEFAULT_PAUSE_FRAMES or any(
            result.completes_turn for result in self._list_results()[-1:]
        )

    @property
    def transcript(self) -> Transcript:
        """The latest transcripts of all segments, joined."""
        text, uncertain_words = "", []
        for result in self._list_results():
            text += " " if text else ""
            for word in result.uncertain_words:
                uncertain_words.append(
                    word._replace(span=(word.span[0] + len(text), word.span[1] + len(text)))
                )
            text += result.text
        return Transcript(text, tuple(sorted(uncertain_words, key=lambda word: word.probability)))

    def get_next_job(self, ended: bool) -> TranscriptionJob | None:
        """Return the job to run now. If the recording has `ended`, None means that `transcript` is final."""
        segments, pause = find_segments(self._probabilities), self.pause_frames or 0
        for segment in segments:
            is_last = segment is segments[-1]
            transcribed, result = self._results.get(
                segment.start, (SpeechSegment(segment.start, segment.start), None)
            )
            is_after_release = self._release_frame is not None and transcribed.end >= self._release_frame
            # A job that starts at the key release has no trailing margin, and lacks the incomplete frame.
            is_covered = (
                is_last and is_after_release and transcribed.end >= len(self._probabilities) - pause - 1
            )
            draft = result if transcribed == segment or is_covered else None
            if is_last and pause < TRAILING_FRAMES and not ended:
                if self._release_frame is None:
                    # A job cannot be cancelled, so none starts when the final one may be imminent.
                    is_due = not pause and segment.end - transcribed.end >= PARTIAL_INTERVAL_FRAMES
                    return self._create_job(segment, 0, is_partial=True) if is_due else None
                if is_after_release:
                    return None
            if not (draft and draft.is_final):
                # A review starts later, so it can include more of a last word that fades into the noise.
                return self._create_job(segment, TRAILING_FRAMES if draft and is_last else 0, draft)
        return None

    def record_result(self, job: TranscriptionJob, result: SegmentTranscript) -> None:
        self._results[job.segment.start] = job.segment, result

    def _create_job(
        self,
        segment: SpeechSegment,
        extra_frames: int,
        draft: SegmentTranscript | None = None,
        is_partial: bool = False,
    ) -> TranscriptionJob:
        samples = self.recording.samples[
            segment.start * FRAME_SAMPLES : (segment.end + extra_frames) * FRAME_SAMPLES
        ]
        return TranscriptionJob(segment, samples, draft, is_partial)

    def _list_results(self) -> list[SegmentTranscript]:
        starts = (segment.start for segment in find_segments(self._probabilities))
        results = (self._results[start][1] for start in starts if start in self._results)
        return [result for result in results if any(map(str.isalnum, result.text))]
