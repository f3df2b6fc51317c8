import pytest

from nlu.neural.corrections import convert_correction
from nlu.neural.jobs import Correction
from nlu.neural.words import PhraseRewriter
from nlu.trees import is_exact_match, read_order
from tests.nlu.shorthand import build_cart


@pytest.mark.parametrize(
    ("text", "before", "after", "expected"),
    [
        ("a brown fizz", "", "COKE", "(DRINKORDER (NUMBER 1 ) (DRINKTYPE COKE ) )"),
        ("banish the coke", "COKE; LARGE HAM", "LARGE HAM", "(REMOVE (TARGET (DRINKTYPE COKE ) ) )"),
        ("shrink it to small", "LARGE HAM", "SMALL HAM", "(CHANGE (SIZE SMALL ) )"),
        ("bump that to three", "COKE", "3 COKE", "(CHANGE (NUMBER 3 ) )"),
        ("nice weather", "COKE", "COKE", "(ORDER )"),
        ("surprise me", "COKE; LARGE HAM", "SPRITE; SMALL BACON", None),
    ],
)
def test_correction_becomes_the_exr_that_fits_the_words(pizza, matcher, text, before, after, expected):
    correction = Correction(text, build_cart(before, pizza), build_cart(after, pizza))
    pair = convert_correction(correction, matcher, pizza, PhraseRewriter({}, {}))
    assert is_exact_match(pair.exr, read_order(expected)) if expected else pair is None
