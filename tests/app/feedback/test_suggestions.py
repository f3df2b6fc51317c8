import pytest

from app.engine import Engine
from app.feedback.suggestions import suggest_phrases
from tests.app.feedback.builders import build_flag


def build_pizza(*toppings):
    return f"(PIZZAORDER (NUMBER 1 ) (SIZE LARGE ) {' '.join(f'(TOPPING {name} )' for name in toppings)} )"


def get_suggestions(menu, text, correction, **fields):
    phrases = suggest_phrases(build_flag(text, correction=correction, **fields), Engine(menu))
    return {phrase.phrase: phrase.value or phrase.label for phrase in phrases}


@pytest.mark.parametrize(
    ("text", "toppings", "expected"),
    [
        ("a large pizza with shrooms", ["MUSHROOMS"], {"shrooms": "MUSHROOMS"}),
        ("a large za with ham", ["HAM"], {"za": "PIZZAORDER"}),
        ("A large ZA with shrooms", ["MUSHROOMS"], {"za": "PIZZAORDER", "shrooms": "MUSHROOMS"}),
        (
            "a large pizza with oink and toadstools",
            ["HAM", "MUSHROOMS"],
            {"oink": "HAM", "toadstools": "MUSHROOMS"},
        ),
        ("a large pizza with piggy strips", ["BACON"], {"piggy strips": "BACON"}),
        ("a large pizza with little trees", ["BROCCOLI"], {"little trees": "BROCCOLI"}),
        ("for Zbigniew, a large pizza with toadstools", ["MUSHROOMS"], {"toadstools": "MUSHROOMS"}),
        ("a large pizza with no ham", ["HAM"], {}),
        ("a large pizza with ham and some sushi", ["HAM"], {}),
        ("a large pizza please", ["HAM"], {}),
        ("a large with ham for Zbigniew", ["HAM"], {}),
    ],
)
def test_correction_suggests_phrases(pizza, text, toppings, expected):
    assert get_suggestions(pizza, text, build_pizza(*toppings)) == expected


@pytest.mark.parametrize("cart_before", ["(ORDER )", build_pizza("PEPPERONI")])
def test_every_new_phrase_is_suggested_whatever_the_cart_had(pizza, cart_before):
    correction = cart_before.replace("(ORDER )", "") + build_pizza("PEPPERONI", "MUSHROOMS")
    suggestions = get_suggestions(pizza, "a za with shrooms and roni", correction, cart_before=cart_before)
    assert suggestions == {"za": "PIZZAORDER", "shrooms": "MUSHROOMS", "roni": "PEPPERONI"}


def test_edit_suggests_the_added_value_and_not_an_existing_one(pizza):
    before, after = build_pizza("HAM"), build_pizza("HAM", "OLIVES")
    assert get_suggestions(pizza, "add zorbles", after, cart_before=before) == {"zorbles": "OLIVES"}
