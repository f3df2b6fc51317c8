"""Two-pass recognition: a fast draft, and a review by a larger model if the draft may be wrong."""

from collections.abc import Sequence
from functools import partial
from math import exp
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, utils

from app.speech.analysis import WORD, MenuLanguage, TranscriptAnalysis
from app.speech.audio import SAMPLE_RATE, Samples
from app.speech.prompt import MenuPrompt
from app.speech.rescoring import TranscriptRescorer
from app.speech.uncertainty import DraftFeatureExtractor, extract_intelligibility_features
from app.speech.utterance import SegmentTranscript, TranscriptionJob
from app.speech.weights import load_weights
from app.speech.whisper import EncodedAudio, Hypothesis, Whisper
from nlu.context import DialogueContext
from nlu.menu import Menu

REVIEW_THRESHOLD = 0.15
"""A draft is reviewed if its error probability is higher. This trades latency against accuracy."""
NEGATION_REVIEW_THRESHOLD = 0.01
"""The same for a token that would add or remove a negation, which the draft model underrates."""
REJECTION_THRESHOLD = 0.3
"""Audio is rejected if P(unintelligible) is higher. A wrong item costs more than a retry."""
NO_SPEECH_THRESHOLD = 0.75
MAX_UNPROMPTED_SECONDS = 1.5
"""The most new audio for which a draft reuses the prompt states of a partial transcript."""

EMPTY_TRANSCRIPT = SegmentTranscript("", is_final=True)


class _PartialResult(NamedTuple):
    samples: Samples
    audio: EncodedAudio
    text: str


class Recognizer:
    def __init__(self, draft_model: Whisper, review_model: Whisper, always_review: bool = False) -> None:
        self._draft_model, self._review_model, self._always_review = draft_model, review_model, always_review
        self._partial: _PartialResult | None = None

    def set_menu(self, menu: Menu, taught_phrases: Sequence[str] = ()) -> None:
        self.prompt = MenuPrompt(menu, taught_phrases, self._draft_model.count_tokens)
        self.language = MenuLanguage(menu)
        self.feature_extractor = DraftFeatureExtractor(self.language)
        self.rescorer = TranscriptRescorer(self.language)

    def run_job(self, job: TranscriptionJob, context: DialogueContext) -> SegmentTranscript:
        if job.draft:
            return self._review_draft(job.samples, job.draft.text, context)
        prompt = self.prompt.build_text(question=_get_question(context))
        draft = self._decode_draft(job, prompt)
        if draft.no_speech_probability > NO_SPEECH_THRESHOLD:
            return EMPTY_TRANSCRIPT
        if _echoes_prompt(draft.text, prompt):
            return SegmentTranscript("", is_final=False)
        if job.is_partial or self._always_review or draft.is_repetitive:
            return SegmentTranscript(draft.text, is_final=False)
        analysis = self.language.analyze_text(draft.text, context)
        is_final = self.is_draft_reliable(draft, analysis)
        return SegmentTranscript(draft.text, is_final, completes_turn=is_final and analysis.completes_turn)

    def is_draft_reliable(self, draft: Hypothesis, analysis: TranscriptAnalysis) -> bool:
        if analysis.flaw_spans or analysis.confusable_counts:
            return False
        features = self.feature_extractor.extract_features(draft, analysis)
        log_odds = max(
            load_weights().draft_error.score_features(features),
            features["content_log_odds"],
            features["term_log_odds"],
        )
        may_lack_negation = _to_probability(features["negation_log_odds"]) > NEGATION_REVIEW_THRESHOLD
        return _to_probability(log_odds) < REVIEW_THRESHOLD and not may_lack_negation

    def decode_review(
        self, samples: Samples, draft: str, context: DialogueContext
    ) -> tuple[EncodedAudio, str, Hypothesis]:
        """Return the review model's encoder output, its prompt and its hypothesis."""
        flawed_phrases = self.language.analyze_text(draft, context).flawed_phrases
        prompt = self.prompt.build_text(flawed_phrases, _get_question(context))
        audio = self._review_model.encode_audio(samples)
        return audio, prompt, self._review_model.decode_text(audio, prompt, draft)

    def _decode_draft(self, job: TranscriptionJob, prompt: str) -> Hypothesis:
        """A partial result of the recording supplies the expected text and, if recent, the prompt states."""
        previous = self._partial
        if previous and not np.array_equal(previous.samples, job.samples[: len(previous.samples)]):
            previous = None
        is_recent = (
            previous and len(job.samples) - len(previous.samples) < MAX_UNPROMPTED_SECONDS * SAMPLE_RATE
        )
        reused = previous.audio if previous and is_recent and not job.is_partial else None
        audio = self._draft_model.encode_audio(job.samples, reused)
        draft = self._draft_model.decode_text(audio, prompt, previous.text if previous else "")
        if not reused:
            self._partial = _PartialResult(job.samples, audio, draft.text)
        return draft

    def _review_draft(self, samples: Samples, draft: str, context: DialogueContext) -> SegmentTranscript:
        audio, prompt, review = self.decode_review(samples, draft, context)
        if review.no_speech_probability > NO_SPEECH_THRESHOLD or not WORD.search(review.text):
            return EMPTY_TRANSCRIPT
        score_text = partial(self._review_model.score_text, audio, prompt)
        if review.is_repetitive and draft and not Hypothesis(draft).is_repetitive:
            # The draft is scored anew: the tokens of a loop are near certain, and would hide gibberish.
            token_count = self._review_model.count_tokens(draft) + 1
            log_probabilities = (score_text(draft) / token_count,) * token_count
            review = Hypothesis(draft, review.no_speech_probability, {}, log_probabilities)
        text, uncertain_words = self.rescorer.rescore_hypothesis(review, draft, score_text)
        # Last, because a pass without the prompt replaces the cached prompt states.
        features = extract_intelligibility_features(
            review, draft, self._review_model.score_text(audio, "", review.text)
        )
        if _to_probability(load_weights().unintelligible.score_features(features)) > REJECTION_THRESHOLD:
            return EMPTY_TRANSCRIPT
        completes_turn = not uncertain_words and self.language.analyze_text(text, context).completes_turn
        return SegmentTranscript(text, True, uncertain_words, completes_turn)


def _get_question(context: DialogueContext) -> str:
    """Return the last sentence of the last reply if a question is open."""
    return context.last_reply.rpartition(". ")[2] if context.question else ""


def _echoes_prompt(text: str, prompt: str) -> bool:
    return text.count(",") > 1 and fuzz.partial_ratio(text, prompt, processor=utils.default_process) > 90


def _to_probability(log_odds: float) -> float:
    return 1 / (1 + exp(-max(log_odds, -50)))
