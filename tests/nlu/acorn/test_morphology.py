import pytest

from nlu.acorn.morphology import load_morphology, spell_number, spell_ordinal

PHRASES = "An olive, A ham, An 8-ounce, An 18-inch, A 180-gram, An XL, A BLT, A one-pound, An Italian"


@pytest.mark.parametrize("expected", PHRASES.split(", "))
def test_article_depends_on_pronunciation(expected):
    assert load_morphology().join_words(["a", expected.split()[1]]) == expected


def test_spell_number():
    assert list(map(spell_number, (1, 19, 20, 25, 1200))) == [
        "one",
        "nineteen",
        "twenty",
        "twenty-five",
        "1,200",
    ]


def test_spell_ordinal():
    assert list(map(spell_ordinal, (2, 11, 21, 112))) == ["second", "11th", "21st", "112th"]


def test_no_space_precedes_punctuation_and_clitics():
    words = ["okay", ",", "I", "'ve", "paid", ".", "thanks", "?"]
    assert load_morphology().join_words(words) == "Okay, I've paid. Thanks?"
