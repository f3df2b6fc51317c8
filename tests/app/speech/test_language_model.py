import pytest


def score_text(language, text):
    return sum(token.log_probability for token in language.analyze_text(text).scored_tokens)


@pytest.mark.parametrize(
    ("order", "misrecognition"),
    [
        ("a pie with some thin crust", "a pie with something crust"),
        ("a pie with ham but avoid olives", "a pie with ham but whole olives"),
        ("a ham and tuna pie", "a ham and to the pie"),
    ],
)
def test_order_is_more_probable_than_its_misrecognition(language, order, misrecognition):
    assert score_text(language, order) > score_text(language, misrecognition) + 3


def test_entries_of_one_class_have_equal_scores(language):
    assert score_text(language, "a pizza with ham") == score_text(language, "a pizza with rosemary")


def test_unknown_words_are_scored_by_frequency(language):
    assert score_text(language, "a pizza for the lawyer") > score_text(language, "a pizza for the xqzzy")
