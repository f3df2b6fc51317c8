"""The decisions between the two models, with scripted hypotheses in place of Whisper."""

import numpy as np
import pytest

from app.speech.recognizer import Recognizer
from app.speech.utterance import TranscriptionJob
from app.speech.whisper import Hypothesis
from nlu.context import NO_CONTEXT, DialogueContext

ORDER = "Hello, I want two pizzas with ham and extra cheese."


class ScriptedWhisper:
    """Decodes `text`, or the start of its prompt. Texts that are not in `scores` are very improbable."""

    def __init__(
        self, text=None, alternatives=None, log_probability=-0.05, unprompted_score=-2.0, scores=None
    ):
        self.text, self.alternatives, self.scores = text, alternatives or {}, {text: 0.0, **(scores or {})}
        self.log_probability, self.unprompted_score = log_probability, unprompted_score
        self.prompts = []

    def count_tokens(self, text):
        return len(text.split())

    def encode_audio(self, samples, previous=None, full_window=False):
        return samples

    def decode_text(self, audio, prompt, draft=""):
        self.prompts.append(prompt)
        text = self.text or prompt[:40]
        return Hypothesis(text, 0.0, self.alternatives, (self.log_probability,) * (len(text.split()) + 2))

    def score_text(self, audio, prompt, text):
        return self.scores.get(text, -40.0) if prompt else self.unprompted_score


@pytest.fixture
def recognize(pizza):
    def recognize(draft_model, review_model, context=NO_CONTEXT):
        recognizer, samples = Recognizer(draft_model, review_model), np.zeros(1)
        recognizer.set_menu(pizza)
        draft = recognizer.run_job(TranscriptionJob(None, samples), context)
        return (
            draft if draft.is_final else recognizer.run_job(TranscriptionJob(None, samples, draft), context)
        )

    return recognize


@pytest.mark.parametrize(
    ("word", "alternative", "log_odds", "is_reviewed"),
    [
        ("two", " ten", -1, True),
        ("with", " without", -1, True),
        ("extra", " no", -3, True),
        ("ham", " him", -0.1, True),
        ("pizzas", " peps", -8, False),
        ("pizzas", " pizza", -0.1, False),
        ("with", ",", -0.1, False),
        ("want", " wand", -0.5, False),
    ],
)
def test_draft_is_reviewed_if_an_alternative_token_would_change_the_order(
    recognize, word, alternative, log_odds, is_reviewed
):
    review_model = ScriptedWhisper(ORDER)
    recognize(
        ScriptedWhisper(ORDER, {ORDER.index(word) - 1: {f" {word}": 0.0, alternative: log_odds}}),
        review_model,
    )
    assert bool(review_model.prompts) is is_reviewed


@pytest.mark.parametrize(
    "draft", ["Two blokes.", "Two Cokes. " * 5, None], ids=["flawed", "looping", "prompt echo"]
)
def test_review_replaces_a_faulty_draft(recognize, draft):
    assert recognize(ScriptedWhisper(draft), ScriptedWhisper("Two Cokes.")).text == "Two Cokes."


def test_confusable_count_is_reviewed_and_marked_even_if_both_models_agree(recognize):
    model = ScriptedWhisper("Fifteen Cokes.", scores={"Fifty Cokes.": -1.0})
    text, (word,) = (result := recognize(model, model)).text, result.uncertain_words
    assert (text[slice(*word.span)], word.alternative.lower()) == ("Fifteen", "fifty")


def test_looping_review_is_replaced_by_the_draft(recognize):
    review_model = ScriptedWhisper("Tuner, tuner, tuner.", scores={"Tuner.": -1.0})
    assert recognize(ScriptedWhisper("Tuner."), review_model).text == "Tuner."


def test_repetition_that_both_models_decode_is_kept(recognize):
    model = ScriptedWhisper("No onions, no onions.")
    assert recognize(model, model).text == "No onions, no onions."


def test_menu_words_that_only_the_prompt_supports_are_rejected(recognize):
    review_model = ScriptedWhisper("Two Cokes.", log_probability=-1.0, unprompted_score=-30)
    assert recognize(ScriptedWhisper("Skoke oot.", log_probability=-1.0), review_model).text == ""


def test_open_question_is_in_the_prompt(recognize):
    model = ScriptedWhisper("Large.")
    recognize(model, model, DialogueContext(last_reply="One pizza. What size?", question="slot"))
    assert model.prompts[0].endswith("hold that. What size?")
