import pytest

from nlu.ngrams import NgramModel, count_ngrams

COUNTS = count_ngrams(sentence.split() for sentence in ["| a b c", "| a b d", "| a b c", "| d a"])


def test_first_symbol_is_only_context():
    assert (COUNTS["|",], COUNTS["|", "a"], COUNTS["a", "b", "c"], COUNTS[()]) == (0, 3, 2, 11)


@pytest.mark.parametrize("min_count", [1, 2])
@pytest.mark.parametrize("context", [(), ("|",), ("a",), ("a", "b"), ("x", "y")])
def test_probabilities_sum_to_one_with_one_unseen_symbol(context, min_count):
    model = NgramModel({ngram: count for ngram, count in COUNTS.items() if count >= min_count}, 0.6)
    symbols = [symbol for symbol in "abcd" if symbol in model]
    assert sum(model.get_probability(context, symbol) for symbol in [*symbols, "unseen"]) == pytest.approx(1)


def test_longer_context_overrides_unigram_order():
    model = NgramModel(COUNTS, 0.6)
    assert model.get_probability((), "a") > model.get_probability((), "c")
    assert model.get_probability(("a", "b"), "c") > model.get_probability(("a", "b"), "a")
