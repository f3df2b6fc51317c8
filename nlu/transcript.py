"""A speech recognizer's output, as the language pipeline receives it."""

from typing import NamedTuple

from nlu.trees import Span


class UncertainWord(NamedTuple):
    """Words of a transcript whose most probable alternative would give a different cart."""

    span: Span
    """Character offsets in the transcript. The span is empty where a word may be missing."""
    probability: float
    """The probability that the transcribed words are correct."""
    alternative: str
    """The replacement for the span. It is empty if the words may not have been spoken."""


class Transcript(NamedTuple):
    text: str
    uncertain_words: tuple[UncertainWord, ...] = ()
    """In ascending order of probability."""
