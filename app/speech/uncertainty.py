"""The features of two classifiers: whether a draft needs a review, and whether audio is unintelligible."""

from math import exp, log
from statistics import mean

from app.speech.analysis import NEGATIONS, WORD, MenuLanguage, TranscriptAnalysis
from app.speech.weights import Features
from app.speech.whisper import MIN_LOG_ODDS, Hypothesis
from nlu.inflection import singularize
from nlu.matching.numbers import NUMBER_WORDS
from nlu.matching.phonetics import compute_phonetic_distance, encode_phonetic

_MIN_PREFIX_LENGTH = 3
_FUNCTION_WORDS = frozenset(("a", "and", "of", "the"))


class DraftFeatureExtractor:
    def __init__(self, language: MenuLanguage) -> None:
        words = (language.words - _FUNCTION_WORDS) | NUMBER_WORDS
        # A token is the start of a word, with its leading space.
        self._content_tokens = {
            f" {word[:length]}"
            for word in words
            for length in range(min(_MIN_PREFIX_LENGTH, len(word)), len(word) + 1)
        }

    def extract_features(self, draft: Hypothesis, analysis: TranscriptAnalysis) -> Features:
        """Each odds feature sums the tokens that Whisper did not select, at the position of its maximum."""
        content_odds = negation_odds = term_odds = exp(MIN_LOG_ODDS)
        for offset, alternatives in draft.alternatives.items():
            match = WORD.search(draft.text, max(offset, 0))
            word = match[0].lower() if match else ""
            if match and match.start() > 0 and draft.text[match.start() - 1].isalnum():
                continue  # a token inside a word
            odds = {
                token: exp(value)
                for token, value in alternatives.items()
                if _is_other_word(token.strip(), word)
            }
            content_odds = max(
                content_odds, sum(odds[token] for token in odds if token in self._content_tokens)
            )
            negations = (odds[token] for token in odds if (token.strip() in NEGATIONS) != (word in NEGATIONS))
            negation_odds = max(negation_odds, sum(negations))
            if match and any(start <= match.start() < end for (start, end), _, _ in analysis.terms):
                term_odds = max(term_odds, sum(odds.values()))
        return {
            "bias": 1,
            "content_log_odds": log(content_odds),
            "negation_log_odds": log(negation_odds),
            "term_log_odds": log(term_odds),
            "mean_log_probability": mean(draft.log_probabilities),
            "min_language_model": min(token.log_probability for token in analysis.scored_tokens),
            "has_flaw": float(bool(analysis.flaw_spans)),
        }


def extract_intelligibility_features(
    review: Hypothesis, draft: str, unprompted_log_probability: float
) -> Features:
    """The last argument is the score of the review's text without a prompt, which cannot suggest words."""
    length = max(len(encode_phonetic(review.text)), len(encode_phonetic(draft)), 1)
    return {
        "bias": 1,
        "mean_log_probability": mean(review.log_probabilities),
        "unprompted_log_probability": unprompted_log_probability / len(review.log_probabilities),
        "draft_distance": compute_phonetic_distance(review.text, draft) / length,
        "no_speech_probability": review.no_speech_probability,
    }


def _is_other_word(token: str, word: str) -> bool:
    """False for punctuation, and for a prefix or another grammatical number of `word`."""
    return any(map(str.isalpha, token)) and not word.startswith(singularize(token))
