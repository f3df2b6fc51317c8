import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlu import limits
from nlu.errors import InputError
from nlu.matching.lattice import MentionType
from nlu.matching.phonetics import PhoneticTable, compute_phonetic_distance, encode_phonetic

WORDS = """a an no and with of extra two 2 0 1/2 .5 dozen pack x l m coke pizza ham cheese chicken
barbecue burger one's item number uh shot slices piece less wings flurb Tyler in 000 ² ٣"""
FRAGMENTS = [*WORDS.split(), *'-+#$%(),.:=*½🍕❌\n"']


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2x LG w/ Jalapeños & meat balls", "2 LARGE JALAPENO_PEPPERS MEATBALLS"),
        ("meduim peperonni, halapenos, pizas", "MEDIUM PEPPERONI JALAPENO_PEPPERS PIZZAORDER"),
        ("largepizza with pepper oni and mush", "LARGE PIZZAORDER PEPPERONI MUSHROOMS"),
        ("red papers and spice red sauce", "RED_PEPPERS SPICY_RED_SAUCE"),
        ("green, uh, peppers", "GREEN_PEPPERS"),
        ("a diet coke coke, a pizza pizza", "1 DIET_COKE 1 PIZZAORDER"),
        ("can I get, give me a second, it should be an XL", "1 EXTRA_LARGE"),
        ("and a second coke", "#ANOTHER COKE"),
        ("one's ham, cheese on everything", "1 HAM CHEESE #ALL"),
        ("L", "LARGE"),
        ("2 L pepperoni, 2 L coke", "2 LARGE PEPPERONI 2_LITER COKE"),
        ("I m hungry", ""),
        ("a large 🍕 with 🍄🍍, two ☕", "1 LARGE PIZZAORDER MUSHROOMS PINEAPPLE 2 COFFEE"),
        ("a ham pizza 🍕 and a coke 🥤", "1 HAM PIZZAORDER 1 COKE"),
    ],
)
def test_typed_variants_and_misspellings(match_pizza, text, expected):
    assert match_pizza(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pizza -olives (-ham)", "pizza no olives no ham"),
        ("pizza ❌ olives, 0 onions, nocheese", "pizza no olives , no onions , no cheese"),
        ("cheeseless, sauce-less", "cheese free , sauce free"),
        ("-ham\n-olives", "ham . olives"),
    ],
)
def test_negation_shorthand_becomes_words(matcher, text, expected):
    assert " ".join(token.key for token in matcher.match(text).tokens) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I want to large pizzas and for Pepsis", "2 LARGE PIZZAORDER 4 PEPSI"),
        ("I'll try to medium pizzas", "2 MEDIUM PIZZAORDER"),
        ("can I get too large with tuna", "2 LARGE TUNA"),
        ("that is too large, too large for me", "LARGE LARGE"),
        ("change it to large pizzas, and for drinks", "LARGE PIZZAORDER DRINKORDER"),
        ("and to ham and olive pies", "2 HAM OLIVES PIZZAORDER"),
        ("read onions, not peppers", "RED_ONIONS PEPPERS"),
        ("a fountain dew", "1 MOUNTAIN_DEW"),
        ("a fin crust with caperoni and tuner", "1 THIN_CRUST PEPPERONI TUNA"),
        ("that was the worst, all the best", "#ALL"),
    ],
)
def test_speech_recognition_errors_are_corrected(match_pizza, text, expected):
    assert match_pizza(text, spoken=True) == expected


@pytest.mark.parametrize("text", ["corn", "capers", "chicken wings", "goat cheese", "root beer", "24 ounce"])
@pytest.mark.parametrize("spoken", [False, True])
def test_off_menu_food_is_not_corrected_to_a_menu_word(matcher, text, spoken):
    (mention,) = matcher.match(text, spoken).best_path
    assert (mention.candidates[0].type, mention.span) == (MentionType.FOOD, (0, len(text)))


def test_dictionary_word_is_corrected_only_in_speech(match_pizza):
    assert match_pizza("one spite") == "1"
    assert match_pizza("one spite", spoken=True) == "1 SPRITE"


def test_lattice_keeps_overlapping_mentions(matcher):
    values = {mention.candidates[0].value for mention in matcher.match("extra large").mentions}
    assert values == {"EXTRA", "LARGE", "EXTRA_LARGE"}


def test_text_above_the_length_limit_is_refused(matcher):
    with pytest.raises(InputError, match=f"{limits.MAX_ORDER_CHARACTERS:,}"):
        matcher.match("a" * (limits.MAX_ORDER_CHARACTERS + 1))


@given(
    st.lists(st.sampled_from([*FRAGMENTS, *" " * len(FRAGMENTS)]), max_size=24).map("".join) | st.text(),
    st.booleans(),
)
def test_best_path_is_ordered_disjoint_and_inside_the_text(matcher, text, spoken):
    lattice = matcher.match(text, spoken)
    indices = [index for mention in lattice.best_path for index in (mention.start, mention.stop)]
    offsets = [offset for token in lattice.tokens for offset in token[1:]]
    assert [0, *indices, len(lattice.tokens)] == sorted([0, *indices, len(lattice.tokens)])
    assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)])
    assert set(lattice.best_path) <= set(lattice.mentions)


def test_phonetic_table_agrees_with_the_pairwise_distance():
    phrases = ["thin crust", "tuna", "two"]
    (distances,) = PhoneticTable(phrases).compute_distances([encode_phonetic("fin crust")])
    assert list(distances) == [compute_phonetic_distance("fin crust", phrase) for phrase in phrases]
    assert distances[0] == 0.5
