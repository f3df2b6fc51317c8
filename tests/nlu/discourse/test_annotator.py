import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlu.discourse import Signal, annotate, mask_lattice
from nlu.matching.matcher import Matcher

WORDS = """what do you have is there how much a two 42 6:30 ham coke no ice for Sam street allergic to
my name address on the side uh , . ? 🍄 -olives % tell me menu pickup"""


@pytest.fixture(scope="module")
def analyze(pizza):
    matcher = Matcher(pizza)

    def analyze_text(text):
        """Return the annotation, and the texts of the mentions that the parsers see."""
        lattice = matcher.match(text)
        annotation = annotate(lattice, pizza)
        masked = mask_lattice(lattice, annotation)
        for mention in masked.mentions:
            assert 0 <= mention.start < mention.stop <= len(masked.tokens)
        return annotation, [text[slice(*mention.span)] for mention in masked.best_path]

    return analyze_text


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        ("for Olive", {"name": "Olive"}),
        ("for Mr Bean", {"name": "Mr Bean"}),
        ("under the name Priya Nair", {"name": "Priya Nair"}),
        ("my name is basil", {"name": "basil"}),
        ("to 8 Mushroom Lane, apartment 12", {"address": "8 Mushroom Lane, apartment 12"}),
        ("my address is 17 high street", {"address": "17 high street"}),
        ("for pickup at 7:15 pm", {"fulfillment": "pickup", "time": "7:15 pm"}),
        ("I'll pick it up in 20 minutes", {"fulfillment": "pickup", "time": "in 20 minutes"}),
        ("have it delivered by six", {"fulfillment": "delivery", "time": "six"}),
        ("call me at (555) 010-2233", {"phone": "(555) 010-2233"}),
        ("I'll pay by credit card", {"payment": "credit card"}),
        ("from Casa Vittorio", {}),
    ],
)
def test_details_are_extracted_and_masked(analyze, suffix, expected):
    annotation, visible = analyze(f"two hawaiians {suffix}")
    assert {detail.key: detail.value for detail in annotation.details} == expected
    assert visible == ["two", "hawaiians"]


@pytest.mark.parametrize(
    "text",
    [
        "swap the ham for Bacon",
        "I'm looking for Pepperoni",
        "make one a meat lovers",
        "three pizzas, one a veggie and the other ham",
        "I'm starving, a large ham pizza",
        "two iced teas and a coke on the side",
        "a large pizza with ham, no onions, for lunch",
        "a pizza with, what do you call them, artichokes",
        "so that's two cokes, right?",
        "I'm not allergic to anything",
    ],
)
def test_order_words_are_not_annotated(analyze, text):
    annotation, _ = analyze(text)
    assert not annotation.spans


@pytest.mark.parametrize(
    ("text", "allergens", "visible"),
    [
        ("I'm severely allergic to peanuts, sesame and shellfish", ["peanuts", "sesame", "shellfish"], []),
        ("she has a tree nut allergy", ["tree nut"], []),
        ("I'm lactose intolerant", ["lactose"], []),
        ("allergies: mushrooms", ["mushrooms"], ["mushrooms"]),
        ("allergic to olives and walnuts", ["olives", "walnuts"], ["olives"]),
        ("no onions, I'm allergic to them", ["onions"], ["onions"]),
        ("I have allergies", [""], []),
    ],
)
def test_only_allergens_on_the_menu_stay_visible(analyze, text, allergens, visible):
    annotation, mentions = analyze(text)
    assert [note.text for note in annotation.notes if note.is_allergy] == allergens
    assert mentions == visible


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("and a coke", True),
        ("a coke as well", True),
        ("a coke and a sprite", False),
        ("hello, oh, a coke", False),
    ],
)
def test_continuation_requires_link_to_previous_turn(analyze, text, expected):
    assert (Signal.CONTINUATION in analyze(text)[0].signals) == expected


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=12))
def test_spans_lie_within_text(analyze, words):
    text = " ".join(words)
    assert all(0 <= start <= end <= len(text) for start, end in analyze(text)[0].spans)
