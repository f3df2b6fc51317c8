import pytest

from nlu.context import DialogueContext


@pytest.mark.parametrize(
    "text",
    [
        "Two large pizzas with ham, and a Coke.",
        "Large.",
        "One pizza with ham and two with tuna.",
        "That's all, thanks.",
    ],
)
def test_plain_order_has_no_flaw(language, text):
    assert language.analyze_text(text).flaw_spans == []


@pytest.mark.parametrize(
    ("text", "word"),
    [("A pizza with hymn.", "hymn"), ("A pizza with tuner.", "tuner"), ("A large can.", "can")],
)
def test_flaw_spans_cover_the_suspect_word(language, text, word):
    assert any(word in phrase for phrase in language.analyze_text(text).flawed_phrases)


def test_quantity_over_the_limit_raises_no_error(language):
    assert not language.analyze_text("Six million pizzas.").completes_turn


@pytest.mark.parametrize(
    ("other", "is_equal"),
    [
        ("Hi, two pies with ham and no onion, please", True),
        ("Ten pizzas with ham, no onions.", False),
        ("Two pizzas with ham, onions.", False),
        ("Two pizzas with no ham, onions.", False),
    ],
)
def test_signature_depends_only_on_what_affects_the_cart(language, other, is_equal):
    signatures = {
        language.analyze_text(text).signature for text in ("Two pizzas with ham, no onions.", other)
    }
    assert (len(signatures) == 1) is is_equal


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("A large pizza with ham.", None, True),
        ("A pizza with ham.", None, False),
        ("A large pizza.", None, False),
        ("Large.", "slot", True),
        ("Yes.", "confirm", True),
        ("Well.", "slot", False),
    ],
)
def test_turn_is_complete_after_a_specified_item_or_an_answer(language, text, question, expected):
    assert language.analyze_text(text, DialogueContext(question=question)).completes_turn is expected
