"""Conversations whose final cart depends on the state. Turns are separated by "|"."""

import pytest

from nlu.cart import write_cart
from nlu.dialogue import Conversation, Dialogue
from nlu.trees import is_exact_match
from nlu.understanding import understand
from tests.nlu.shorthand import build_order

ANNOUNCEMENTS = [
    (
        "I'd like to order a pizza|three mediums|one cheese, the others veggie|"
        "thin crust, please|so that's three pizzas",
        "MEDIUM CHEESE THIN_CRUST; 2 MEDIUM VEGETARIAN THIN_CRUST",
    ),
    ("I want some pizza|a large ham pizza for my family", "LARGE HAM"),
    ("a pizza|large|one ham and one tuna", "LARGE HAM; LARGE TUNA"),
    ("four small pizzas|bacon and olives", "4 SMALL BACON OLIVES"),
    ("three large pizzas|ham on the first|the second one tuna", "LARGE HAM; LARGE TUNA; LARGE"),
    ("three small pizzas, a cheese, a ham and a supreme", "SMALL CHEESE; SMALL HAM; SMALL SUPREME"),
    ("three pizzas, all large. One ham and two tuna.", "LARGE HAM; 2 LARGE TUNA"),
    ("two large pizzas|the Hawaiian and the supreme", "LARGE HAWAIIAN; LARGE SUPREME"),
    ("two large pizzas|ham on the first|the second one the same", "2 LARGE HAM"),
    ("two large pizzas|ham|and tuna on the other one", "LARGE HAM; LARGE TUNA"),
    ("two mediums with extra cheese|one ham, one tuna", "MEDIUM +CHEESE HAM; MEDIUM +CHEESE TUNA"),
    ("three ham pizzas|one large and two small", "LARGE HAM; 2 SMALL HAM"),
    ("two large pizzas|the supreme for one, and for the other one, ham", "LARGE SUPREME; LARGE HAM"),
    ("two small pizzas|the first one ham|I said ham|the second one tuna", "SMALL HAM; SMALL TUNA"),
    ("two sodas|coke", "2 COKE"),
    ("two sodas|two teas", "2 DRINKORDER; 2 ICE_TEA"),
]
RESTATEMENTS = [
    ("two cokes|yes, two cokes", "2 COKE"),
    ("a large ham pizza|you got the large ham pizza, right?", "LARGE HAM"),
    ("a large ham pizza|no, I want three large ham pizzas", "3 LARGE HAM"),
    ("a ham pizza|medium size pizza", "MEDIUM HAM"),
    (
        "a small ham and a small tuna|two small pizzas, one ham, one tuna, both thin crust",
        "SMALL HAM THIN_CRUST; SMALL TUNA THIN_CRUST",
    ),
    ("a large ham and a large tuna|let's order those two pizzas", "LARGE HAM; LARGE TUNA"),
    ("a coke|another coke", "2 COKE"),
    ("a coke|and a coke", "2 COKE"),
    ("a coke|a coke for my sister", "2 COKE"),
    ("a large ham pizza|one more large ham pizza", "2 LARGE HAM"),
    ("a large ham pizza|a small ham pizza", "LARGE HAM; SMALL HAM"),
    ("a large ham pizza|a large ham and olive pizza", "LARGE HAM; LARGE HAM OLIVES"),
]
REFUSALS = [
    (
        "allergies: mushrooms. A large supreme and a small veggie",
        "LARGE SUPREME -MUSHROOMS; SMALL VEGETARIAN -MUSHROOMS",
    ),
    ("a large supreme|I'm intolerant to garlic", "LARGE SUPREME -GARLIC_POWDER"),
    ("a large ham pizza, any crust but thin", "LARGE HAM -THIN_CRUST"),
    ("large supreme, onions: no", "LARGE SUPREME -ONIONS"),
    ("a large pizza with either ham or bacon", "LARGE HAM"),
    (
        "a large veggie and a small supreme, neither with olives",
        "LARGE VEGETARIAN -OLIVES; SMALL SUPREME -OLIVES",
    ),
    ("a ham pizza|not small, large", "LARGE HAM"),
]
OFF_MENU_DISHES = [
    ("three Big Macs", ""),
    ("a quarter pounder with cheese and a coke", "COKE"),
    ("a large ham pizza|lemonade 2", "LARGE HAM"),
    ("a large ham pizza|and a lemonade|2", "LARGE HAM"),
    ("medium fries and a medium coke|make the fries large", "MEDIUM COKE"),
]
REFERENCES = [
    ("a coke, a sprite and a water|remove the first and the second", "WATER"),
    (
        "a large ham, a large tuna and a large veggie|make the last two small",
        "LARGE HAM; SMALL TUNA; SMALL VEGETARIAN",
    ),
    ("a large ham and a large tuna|make the ham one a supreme", "LARGE SUPREME; LARGE TUNA"),
    ("a large ham and a large tuna|extra cheese on everything", "LARGE HAM +CHEESE; LARGE TUNA +CHEESE"),
    (
        "a large ham and a large tuna|Extra cheese, too? On both of them.",
        "LARGE HAM +CHEESE; LARGE TUNA +CHEESE",
    ),
    ("two large ham pizzas, with no olives on one half", "2 LARGE HAM <-OLIVES"),
    ("a coke, a sprite and a water|remove the second to last one", "COKE; WATER"),
    ("three cokes|I didn't ask for three cokes, just two", "2 COKE"),
    ("a large ham pizza|I'll just take the pizza", "LARGE HAM"),
    ("a large ham pizza|All clear.", "LARGE HAM"),
]


@pytest.fixture(scope="module")
def dialogue(pizza):
    return Dialogue(pizza)


@pytest.mark.parametrize(
    ("turns", "expected"), [*ANNOUNCEMENTS, *RESTATEMENTS, *REFUSALS, *OFF_MENU_DISHES, *REFERENCES]
)
def test_conversation_ends_in_expected_cart(dialogue, matcher, pcfg, pizza, turns, expected):
    state = Conversation()
    for text in turns.split("|"):
        (understanding,) = understand([text], matcher, [pcfg], state.context)
        state = dialogue.step(state, understanding).state
    assert is_exact_match(write_cart(state.cart), build_order(expected, pizza))
