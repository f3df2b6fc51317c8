"""Generates alternative transcripts for rescoring."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from heapq import nsmallest
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from app.speech.analysis import CONFUSABLE_NUMBERS, NEGATIONS, WORD, TranscriptAnalysis
from app.speech.phonetic_index import PhoneticIndex
from app.speech.whisper import MIN_LOG_ODDS, TokenAlternatives
from nlu.matching.tokens import tokenize_keys
from nlu.trees import Span

MAX_REPLACED_WORDS = 3
MAX_SUSPECT_TOKENS = 2
"""Phonetic replacements are tried at each flaw, and at this many of the least probable tokens."""

_MAX_TOKEN_CHARACTERS = 12


class Edit(NamedTuple):
    span: Span
    replacement: str

    def apply_to(self, text: str) -> str:
        start, end = self.span
        edited = (
            " ".join((text[:start] + self.replacement + text[end:]).split())
            .replace(" ,", ",")
            .replace(" .", ".")
        )
        return edited[:1].upper() + edited[1:] if text[:1].isupper() else edited

    def shift_alternatives(self, text: str, alternatives: TokenAlternatives) -> TokenAlternatives:
        """Return the `alternatives` of `text` at their offsets in the edited text."""
        (start, end), growth = self.span, len(self.apply_to(text)) - len(text)
        kept = (offset for offset in alternatives if not start - 1 <= offset < end)
        return {offset + growth * (offset >= end): alternatives[offset] for offset in kept}


def propose_phonetic_edits(analysis: TranscriptAnalysis, index: PhoneticIndex) -> Iterator[Edit]:
    tokens = analysis.scored_tokens
    least_probable = nsmallest(
        MAX_SUSPECT_TOKENS, range(len(tokens)), key=lambda i: tokens[i].log_probability
    )
    # The error can be in the word before an improbable token.
    suspects = [
        *analysis.flaw_spans,
        *((tokens[max(i - 1, 0)].span[0], tokens[i].span[1]) for i in least_probable),
    ]
    for spans in _iterate_word_spans(analysis.text):
        for span in spans:
            if any(spans_overlap(span, suspect) for suspect in suspects):
                yield from (Edit(span, phrase) for phrase in index.find_similar(analysis.text[slice(*span)]))


def propose_token_edits(text: str, alternatives: TokenAlternatives, index: PhoneticIndex) -> Iterator[Edit]:
    """Substitute or insert each word that Whisper rated highly, or skip to the next word if that is one."""
    for spans in _iterate_word_spans(text):
        word, following = text[slice(*spans[0])], text[spans[0][1] :].lower()
        for token in alternatives.get(spans[0][0] - 1, {}):
            if not token.startswith(" ") or not token[1:] or word.lower() == token[1:]:
                continue
            if following.startswith(token):
                yield Edit(spans[0], "")
            for completion in index.complete_token(token[1:]):
                yield from (Edit(span, completion) for span in spans[:2])
                yield Edit(spans[0], f"{completion} {word}")


def propose_critical_edits(
    analysis: TranscriptAnalysis, alternatives: TokenAlternatives, draft: str
) -> Iterator[Edit]:
    """Edits that are always scored: "fifty" for "fifteen", and a negation that may be missing."""
    text = analysis.text
    yield from (Edit(word.span(), CONFUSABLE_NUMBERS[word[0].lower()]) for word in analysis.confusable_counts)
    for edit in list_differences(text, draft):
        if not NEGATIONS.isdisjoint(tokenize_keys(edit.replacement)):
            yield edit
    negations = []
    for word in WORD.finditer(text):
        if word[0].lower() not in NEGATIONS and (
            log_odds := alternatives.get(word.start() - 1, {}).get(" no")
        ):
            negations.append((log_odds, Edit(word.span(), f"no {word[0].lower()}")))
    if negations:
        yield max(negations)[1]


def list_differences(text: str, other: str) -> list[Edit]:
    """Return the word-level edits that turn `text` into `other`, ignoring case and punctuation."""
    words, other_words = list(WORD.finditer(text)), list(WORD.finditer(other))
    keys, other_keys = ([word[0].lower() for word in side] for side in (words, other_words))
    matcher = SequenceMatcher(None, keys, other_keys, autojunk=False)
    edits = []
    for operation, start, stop, other_start, other_stop in matcher.get_opcodes():
        replacement = " ".join(word[0] for word in other_words[other_start:other_stop])
        if operation == "insert":
            offset = words[start - 1].end() if start else 0
            edits.append(Edit((offset, offset), f" {replacement}" if start else f"{replacement} "))
        elif operation != "equal":
            edits.append(Edit((words[start].start(), words[stop - 1].end()), replacement))
    return edits


def estimate_log_odds(text: str, edited: str, alternatives: TokenAlternatives) -> float:
    """Return Whisper's log odds for the token at which `edited` diverges from `text`."""
    text, edited = f" {text}".lower(), f" {edited}".lower()
    divergence, best = Prefix.similarity(text, edited), MIN_LOG_ODDS
    ends = range(divergence + 1, divergence + _MAX_TOKEN_CHARACTERS)
    for start in range(max(divergence - _MAX_TOKEN_CHARACTERS, 0), divergence + 1):
        if tokens := alternatives.get(start - 1):
            best = max(best, *(tokens.get(edited[start:end], MIN_LOG_ODDS) for end in ends))
    return best


def spans_overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _iterate_word_spans(text: str) -> Iterator[Sequence[Span]]:
    """For each word, yield the replaceable spans that start at it, shortest first."""
    words = list(WORD.finditer(text))
    for index, first in enumerate(words):
        yield [(first.start(), last.end()) for last in words[index : index + MAX_REPLACED_WORDS]]
