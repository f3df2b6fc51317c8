"""Selects among candidate transcripts with a log-linear model, whose posterior gives word uncertainty."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from heapq import nlargest
from math import exp

from app.speech.analysis import WORD, MenuLanguage, TranscriptAnalysis
from app.speech.candidates import (
    Edit,
    estimate_log_odds,
    list_differences,
    propose_critical_edits,
    propose_phonetic_edits,
    propose_token_edits,
    spans_overlap,
)
from app.speech.phonetic_index import PhoneticIndex
from app.speech.weights import Features, load_weights
from app.speech.whisper import Hypothesis, TokenAlternatives
from nlu.matching.phonetics import compute_phonetic_distance
from nlu.transcript import Transcript, UncertainWord
from nlu.understanding import CONFIDENCE_THRESHOLD

# The search budget. Matching a candidate costs about 2 ms, and scoring it acoustically about 30 ms.
MAX_ROUNDS = 3
MAX_MATCHED, MAX_SCORED = 40, 4
BEAM_WIDTH = 2.5
"""A candidate is not scored acoustically if its estimated score is this far below the best."""


class TranscriptRescorer:
    def __init__(self, language: MenuLanguage) -> None:
        self.language, self.model = language, load_weights().rescoring
        self.index = PhoneticIndex(language.phrases)

    def rescore_hypothesis(
        self, hypothesis: Hypothesis, draft: str, score_text: Callable[[str], float]
    ) -> Transcript:
        """`draft` is another model's transcript. `score_text` returns a text's acoustic log probability."""
        search = CandidateSearch(self, hypothesis, draft, score_text)
        candidates = search.find_candidates()
        scores = {text: self.model.score_features(features) for text, features in candidates.items()}
        best = max(scores, key=scores.__getitem__)
        for text in search.list_critical_alternatives(best):
            acoustic_gain = min(candidates[text]["acoustic"] - candidates[best]["acoustic"], 0)
            scores[text] = max(
                scores[text], scores[best] + self.model.score_features({"acoustic": acoustic_gain})
            )
        return Transcript(best, _find_uncertain_words(best, scores, search.analyze_text))


class CandidateSearch:
    """Hill climbing from the hypothesis, by one edit in each round."""

    def __init__(
        self,
        rescorer: TranscriptRescorer,
        hypothesis: Hypothesis,
        draft: str,
        score_text: Callable[[str], float],
    ) -> None:
        self._model, self._index = rescorer.model, rescorer.index
        self._hypothesis, self._draft, self._score_text = hypothesis, draft or hypothesis.text, score_text
        self.analyze_text = cache(rescorer.language.analyze_text)
        decoded = [self.analyze_text(hypothesis.text), self.analyze_text(self._draft)]
        self._decoded_values = decoded[0].menu_values | decoded[1].menu_values
        self._min_negation_count = decoded[0].negation_count
        self._candidates: dict[str, Features] = {}
        self._critical_edits: dict[str, list[Edit]] = {}

    def find_candidates(self) -> dict[str, Features]:
        """Return the features of every text that was scored acoustically."""
        text, alternatives = self._hypothesis.text, self._hypothesis.alternatives
        self._add_candidate(text)
        for _ in range(MAX_ROUNDS):
            edits = self._select_edits(text, alternatives)
            best = max([text, *edits], key=self._add_candidate)
            if best == text:
                break
            text, alternatives = best, edits[best].shift_alternatives(text, alternatives)
        return self._candidates

    def list_critical_alternatives(self, best: str) -> set[str]:
        """Return the candidates that only acoustic evidence can rule out, whatever the language model says.

        They have a further negation or a confusable count, or lack a menu value that no model decoded.
        """
        texts = {edit.apply_to(best) for edit in self._critical_edits.get(best, ())}
        if self.analyze_text(best).menu_values - self._decoded_values:
            texts.add(self._hypothesis.text)
        return texts & self._candidates.keys()

    def _add_candidate(self, text: str) -> float:
        if text not in self._candidates:
            features = self._get_distance_features(text) | self._get_language_features(text)
            self._candidates[text] = features | {"acoustic": self._score_text(text)}
        return self._model.score_features(self._candidates[text])

    def _select_edits(self, text: str, alternatives: TokenAlternatives) -> dict[str, Edit]:
        """Return the edits of `text` to score acoustically, by the text that each gives."""
        self._critical_edits[text] = list(
            propose_critical_edits(self.analyze_text(text), alternatives, self._draft)
        )
        required = [*list_differences(text, self._draft), *self._critical_edits[text]]
        proposed = [
            *propose_phonetic_edits(self.analyze_text(text), self._index),
            *propose_token_edits(text, alternatives, self._index),
        ]
        edits = {edit.apply_to(text): edit for edit in (*proposed, *required)}
        estimates = {}
        for edited in edits:
            acoustic = self._candidates[text]["acoustic"] + estimate_log_odds(text, edited, alternatives)
            estimates[edited] = self._model.score_features(
                {"acoustic": acoustic} | self._get_distance_features(edited)
            )
        estimates = {
            edited: estimates[edited] + self._model.score_features(self._get_language_features(edited))
            for edited in nlargest(MAX_MATCHED, estimates, key=estimates.__getitem__)
            if self._is_allowed(text, edits[edited])
        }
        threshold = self._add_candidate(text) - BEAM_WIDTH
        selected = [
            edited
            for edited in nlargest(MAX_SCORED, estimates, key=estimates.__getitem__)
            if estimates[edited] > threshold
        ]
        selected += [edit.apply_to(text) for edit in required if self._is_allowed(text, edit)]
        return {edited: edits[edited] for edited in selected}

    def _is_allowed(self, text: str, edit: Edit) -> bool:
        """Apply the constraints that hold for any weights, and skip edits without an effect on the order."""
        before, after = self.analyze_text(text), self.analyze_text(edit.apply_to(text))
        if after.negation_count < self._min_negation_count or not WORD.search(after.text):
            return False
        if after.menu_values - before.menu_values - self._decoded_values:
            # Food that no model decoded can only replace a suspect word of an order, never filler.
            return bool(self._decoded_values) and any(
                spans_overlap(edit.span, span) for span in before.flaw_spans
            )
        fixes_spelling = len(after.approximate_spans) < len(before.approximate_spans)
        return after.signature != before.signature or fixes_spelling

    def _get_distance_features(self, text: str) -> Features:
        return {
            "hypothesis_distance": compute_phonetic_distance(text, self._hypothesis.text),
            "draft_distance": compute_phonetic_distance(text, self._draft),
        }

    def _get_language_features(self, text: str) -> Features:
        return {
            "language_model": sum(token.log_probability for token in self.analyze_text(text).scored_tokens)
        }


def _find_uncertain_words(
    best: str, scores: Mapping[str, float], analyze_text: Callable[[str], TranscriptAnalysis]
) -> tuple[UncertainWord, ...]:
    """Sum the posterior of the candidates that change the order at each span of `best`."""
    weights = {text: exp(score - scores[best]) for text, score in scores.items()}
    posteriors: dict[int, dict[Edit, float]] = defaultdict(lambda: defaultdict(float))  # by end offset
    for text, weight in weights.items():
        for edit in list_differences(best, text):
            if analyze_text(edit.apply_to(best)).signature != analyze_text(best).signature:
                posteriors[edit.span[1]][edit] += weight / sum(weights.values())
    words = []
    for edits in posteriors.values():
        span, replacement = max(edits, key=edits.__getitem__)
        words.append(UncertainWord(span, 1 - sum(edits.values()), replacement.strip()))
    uncertain = (word for word in words if word.probability < CONFIDENCE_THRESHOLD)
    return tuple(sorted(uncertain, key=lambda word: word.probability))
