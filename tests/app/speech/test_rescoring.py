"""Rescoring with the shipped weights and scripted acoustic scores."""

import pytest

from app.speech.phonetic_index import PhoneticIndex
from app.speech.rescoring import TranscriptRescorer
from app.speech.whisper import Hypothesis


@pytest.fixture(scope="module")
def rescore(language):
    rescorer = TranscriptRescorer(language)

    def rescore(decoded, alternative, acoustic_loss, draft=""):
        """Whisper rates `alternative` lower than `decoded` by `acoustic_loss`, and all else far lower."""
        scores = {decoded.lower(): 0.0, alternative.lower(): -acoustic_loss}
        hypothesis = Hypothesis(decoded, 0.0, create_alternatives(decoded, alternative))
        return rescorer.rescore_hypothesis(hypothesis, draft, lambda text: scores.get(text.lower(), -40.0))

    return rescore


def create_alternatives(decoded, alternative):
    """Make the first differing word of `alternative` a probable token."""
    offset = -1
    for word, other in zip(decoded.split(), alternative.split(), strict=False):
        if word != other:
            return {offset: {f" {other.lower().strip('.,')}": -2.0}}
        offset += len(word) + 1
    return {}


MISRECOGNITIONS = [
    ("A small pizza with olive snow pepperoni.", "A small pizza with olives no pepperoni."),
    ("A pie with ham then cross without peppers.", "A pie with ham thin crust without peppers."),
    ("A large pizza with ham and mopesto.", "A large pizza with ham and no pesto."),
    ("A large pie with ham but whole chicken.", "A large pie with ham but hold chicken."),
    ("I'd like free medium pizzas.", "I'd like three medium pizzas."),
    ("A veggie pizza and one small coat.", "A veggie pizza and one small Coke."),
]


@pytest.mark.parametrize(("decoded", "spoken"), MISRECOGNITIONS)
def test_improbable_phrase_is_replaced_by_an_acoustically_close_one(rescore, decoded, spoken):
    assert rescore(decoded, spoken, acoustic_loss=2).text == spoken


@pytest.mark.parametrize(("decoded", "other"), MISRECOGNITIONS)
def test_acoustically_clear_phrase_is_kept(rescore, decoded, other):
    assert rescore(decoded, other, acoustic_loss=12).text == decoded


@pytest.mark.parametrize(
    ("decoded", "other"),
    [
        ("A pizza and a corn.", "A pizza and a Coke."),
        ("A pizza with ham, avoid pepperoni.", "A pizza with ham, and pepperoni."),
        ("A pizza with ham, rush order.", "A pizza with ham, ricotta."),
        ("A pizza with ham, please, oh and a Coke.", "A pizza with ham, pesto and a Coke."),
    ],
)
def test_off_menu_food_negations_and_filler_do_not_become_menu_items(rescore, decoded, other):
    assert rescore(decoded, other, acoustic_loss=3).text == decoded


@pytest.mark.parametrize(
    ("decoded", "spoken"),
    [
        ("A pie with tuna but peas avoid pesto.", "A pie with tuna but please avoid pesto."),
    ],
)
def test_probable_token_is_tried_even_if_it_is_not_phonetically_close(rescore, decoded, spoken):
    assert rescore(decoded, spoken, acoustic_loss=0).text == spoken


def test_speech_without_a_menu_word_never_gains_one(rescore):
    assert rescore("Where is my coat?", "Where is my Coke?", acoustic_loss=0).text == "Where is my coat?"


def test_words_are_taken_from_the_draft(rescore):
    decoded, spoken = "A pizza with wheelbarrow and ham.", "A pizza with artichokes and ham."
    assert rescore(decoded, spoken, acoustic_loss=2, draft="Pizza with artichokes and him.").text == spoken


def test_negation_that_the_draft_lacks_is_kept(rescore):
    decoded, draft = "A pizza with ham and no extra cheese.", "A pizza with ham and extra cheese."
    assert rescore(decoded, draft, acoustic_loss=0, draft=draft).text == decoded


def test_food_that_no_model_decoded_is_always_uncertain(rescore):
    text, (word,) = rescore("A pizza and a small coat.", "A pizza and a small Coke.", acoustic_loss=1)
    assert (text[slice(*word.span)], word.alternative) == ("Coke", "coat")


def test_negation_that_only_the_draft_has_is_restored_or_marked(rescore):
    decoded, spoken = "A pizza with ham and extra cheese.", "A pizza with ham and no extra cheese."
    text, uncertain_words = rescore(decoded, spoken, acoustic_loss=1, draft=spoken)
    assert text == spoken or [word.alternative for word in uncertain_words] == ["no"]


@pytest.mark.parametrize("text", ["Two large pizzas with ham and a Coke.", "Fifteen Cokes.", "..."])
def test_clear_transcript_is_unchanged_and_certain(rescore, text):
    assert rescore(text, text, acoustic_loss=0) == (text, ())


def test_phonetic_matches_cross_word_boundaries():
    index = PhoneticIndex(["olives", "pesto", "12 oz", "lg"])
    assert "olives no" in index.find_similar("olive snow")
    assert index.find_similar("pest oh")[0] == "pesto"
    assert index.find_similar("12") == []
