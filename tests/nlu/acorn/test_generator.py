import pytest

from nlu.acorn import ReplyGenerator, WordHistory
from nlu.acorn.terms import SpeechAct, Utterance, make_term
from nlu.acorn.vocabulary import Concept
from nlu.dialogue import Dialogue
from nlu.trees import read_order

HAM, OLIVES = "(TOPPING HAM)", "(TOPPING OLIVES)"


@pytest.mark.parametrize(
    ("exr", "text"),
    [
        ("(ORDER)", "Your order is empty."),
        (f"(PIZZAORDER (SIZE EXTRA_LARGE) {OLIVES})", "An extra large olive pizza."),
        (f"(PIZZAORDER {OLIVES} {HAM} (NOT (TOPPING PEAS)))", "A pizza with ham and olives but no peas."),
        (f"(PIZZAORDER (STYLE ALL_TOPPINGS) (NOT {HAM}))", "A pizza with the works but no ham."),
        ("(PIZZAORDER (NOT (STYLE ALL_TOPPINGS)))", "A pizza without the works."),
        ("(PIZZAORDER (STYLE VEGAN) (TOPPING PEPPERONI))", "A vegan pizza with pepperoni."),
        (f"(PIZZAORDER (NOT {HAM}) (HALF {OLIVES}))", "A pizza with no ham, with olives on one half."),
        (
            f"(PIZZAORDER {HAM}) (PIZZAORDER {OLIVES}) (PIZZAORDER {HAM})",
            "Three pizzas, two with ham and one with olives.",
        ),
        (
            "(DRINKORDER (NUMBER 2) (VOLUME 2 LITER) (CONTAINERTYPE BOTTLE) (DRINKTYPE COKE))",
            "Two 2-liter bottles of Coke.",
        ),
    ],
)
def test_say_realizes_order(pizza, exr, text):
    assert Dialogue(pizza).say(read_order(exr)).text == text


def test_lexical_input_is_used_and_ordered(pizza):
    def make_topping(value, word):
        return make_term(Concept("TOPPING", value), lex=word)

    item = make_term(
        Concept("PIZZAORDER"),
        lex="pies",
        indicator="a",
        number=2,
        modifiable="yes",
        link="with",
        including=(make_topping("ONIONS", "onion"), make_topping("HAM", "ham")),
        excluding=make_term("negation", lex="hold", members=(make_topping("OLIVES", "black olives"),)),
    ) | {("count-lex", "2")}
    reply = ReplyGenerator(pizza).generate_reply([Utterance(SpeechAct.TELL, item)], WordHistory())
    assert reply.text == "2 onion pies with ham but hold the black olives."
