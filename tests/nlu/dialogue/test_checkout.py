import pytest

from nlu.cart import Choice, Line
from nlu.dialogue import Dialogue, MarkReason
from nlu.transcript import UncertainWord

COKE, SPRITE = "(DRINKORDER (NUMBER 1) (DRINKTYPE COKE))", "(DRINKORDER (NUMBER 1) (DRINKTYPE SPRITE))"
HAM_PIZZA = "(PIZZAORDER (NUMBER 1) (SIZE LARGE) (TOPPING HAM))"
TUNA_PIZZA = "(PIZZAORDER (NUMBER 1) (SIZE LARGE) (TOPPING TUNA))"


@pytest.mark.parametrize("answer", ["pepperoni", "plain", "no"])
def test_announced_item_is_not_sold_until_described(pizza_customer, answer):
    assert pizza_customer.say("a large pizza", "that's all") == "What would you like on the pizza?"
    assert pizza_customer.turn.receipt is None and not pizza_customer.state.unsure
    pizza_customer.say(answer)
    assert len(pizza_customer.turn.receipt.rows) == 1


def test_checkout_asks_about_doubtful_line(pizza_customer):
    pizza_customer.say("a coke", confidence=0.5)
    assert pizza_customer.say("that's all") == "You have a Coke. Is that right?"
    assert pizza_customer.turn.receipt is None and pizza_customer.state.unsure
    pizza_customer.say("yes")
    assert pizza_customer.turn.receipt and not pizza_customer.state.unsure


def test_checkout_does_not_guess_ambiguous_edit(customer):
    for exr in (HAM_PIZZA + TUNA_PIZZA, "(CHANGE (TOPPING OLIVES))", "(CHECKOUT)"):
        reply = customer.submit(exr)
    assert reply.startswith("Which pizza") and customer.turn.receipt is None
    assert customer.has_cart(HAM_PIZZA + TUNA_PIZZA)


def test_guess_after_ignored_question_is_marked(customer):
    for exr in (HAM_PIZZA + TUNA_PIZZA, "(CHANGE (TOPPING OLIVES))", COKE):
        customer.submit(exr)
    assert customer.marks == [(1, MarkReason.UNSURE)]


@pytest.mark.parametrize(("answer", "number"), [("fifty", 50), ("fifteen", 15)])
def test_uncertain_spoken_count_is_asked_about(pizza_customer, answer, number):
    words = (UncertainWord((0, 7), 0.6, "fifty"),)
    reply = pizza_customer.say("fifteen cokes", confidence=0.6, uncertain_words=words)
    assert reply.endswith("Did you say fifteen or fifty?")
    pizza_customer.say(answer)
    assert [line.number for line in pizza_customer.state.cart] == [number] and not pizza_customer.marks


def test_objection_does_not_check_out(pizza_customer):
    assert pizza_customer.say("a coke", "hello") == "Hello. Would you like anything else?"
    assert pizza_customer.say("No, that's wrong") == "Sorry, what should I change?"
    assert pizza_customer.turn.receipt is None


def test_question_is_not_repeated_after_thanks(pizza_customer):
    assert pizza_customer.say("two ham pizzas", "thank you") == "You're welcome."
    assert pizza_customer.state.question.text == "What size would you like for the pizzas?"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello", ""),
        ("hey, how are you?", ""),
        ("I'd like to place an order", ""),
        ("I'd like a sprite", SPRITE),
        ("Hi, yes, a coke please", COKE),
    ],
)
def test_greeting_or_fresh_order_after_receipt_starts_new_order(pizza_customer, text, expected):
    pizza_customer.say("a coke for Sam", "I'm allergic to peanuts", "that's all", text)
    assert pizza_customer.turn.starts_new_order and pizza_customer.has_cart(expected)
    pizza_customer.say("undo")
    assert not (pizza_customer.state.details.name or pizza_customer.state.allergies)


@pytest.mark.parametrize(
    "text", ["oh, and a sprite", "can I add a sprite", "a sprite too", "hey, I forgot a sprite"]
)
def test_continuation_after_receipt_reopens_order(pizza_customer, text):
    pizza_customer.say("a coke", "that's all", text)
    assert pizza_customer.has_cart(COKE + SPRITE)
    assert not (pizza_customer.turn.starts_new_order or pizza_customer.state.checked_out)


@pytest.mark.parametrize(
    "text",
    ["thank you", "I'd like to order something else", "hello, are you there?", "hey, what was my total?"],
)
def test_small_talk_after_receipt_keeps_order(pizza_customer, text):
    pizza_customer.say("a coke", "that's all", text)
    assert pizza_customer.has_cart(COKE) and not pizza_customer.turn.starts_new_order


def test_start_over_drops_details_until_undone(pizza_customer):
    pizza_customer.say("a coke for Sam", "start over")
    assert pizza_customer.turn.starts_new_order and not pizza_customer.state.details.name
    pizza_customer.say("undo")
    assert pizza_customer.has_cart(COKE) and pizza_customer.state.details.name == "Sam"


@pytest.mark.parametrize(
    ("exr", "question", "remaining"),
    [
        ("(CLEAR)", "Should I clear your order?", ""),
        ("(REMOVE (TARGET (TOPPING HAM) (KIND PIZZAORDER)))", "Should I remove the pizza?", COKE),
    ],
)
@pytest.mark.parametrize("answer", ["(YES)", "(NO)"])
def test_removal_without_explicit_words_asks_first(customer, exr, question, remaining, answer):
    customer.submit(HAM_PIZZA + COKE)
    assert customer.submit(exr, text="words that ask for no removal") == question
    assert customer.has_cart(HAM_PIZZA + COKE)
    customer.submit(answer)
    assert customer.has_cart(remaining if answer == "(YES)" else HAM_PIZZA + COKE) and not customer.marks


@pytest.mark.parametrize("text", ["I'll just take the pizza", "All clear."])
def test_idiom_removes_nothing(pizza_customer, text):
    pizza_customer.say("a large ham pizza", text)
    assert pizza_customer.has_cart(HAM_PIZZA)


@pytest.mark.parametrize("answer", ["green", "the green bisque"])
def test_partial_name_is_asked_about(cafe_customer, answer):
    assert cafe_customer.say("a bisque").endswith("Would you like green bisque or red bisque?")
    cafe_customer.say(answer)
    assert cafe_customer.has_cart("(SOUP (NUMBER 1) (RECIPE GREEN))") and not cafe_customer.marks


def test_yes_before_another_order_does_not_accept_offer(pizza_customer):
    pizza_customer.say("a root beer", "yes a sprite")
    assert pizza_customer.has_cart(SPRITE)


def test_off_menu_dish_gets_no_offer_of_a_topping(pizza_customer):
    assert "instead" not in pizza_customer.say("a large ham pizza", "and an olive oil brownie")


def test_bulk_edit_is_summarised(customer, pizza):
    toppings = list(pizza.slots["TOPPING"].entries)[:60]
    lines = (Line("PIZZAORDER", 1, (Choice("SIZE", "LARGE"), Choice("TOPPING", each))) for each in toppings)
    customer.state = customer.dialogue.restore(tuple(lines))
    assert customer.submit("(CHANGE (TARGET (WHICH ALL)) (SIZE SMALL))") == "Okay, I changed sixty items."
    assert "fifty-four more" in customer.run_action(Dialogue.checkout)
    assert len(customer.turn.receipt.rows) == 60
