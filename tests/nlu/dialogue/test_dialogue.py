import pickle
from dataclasses import replace
from decimal import Decimal

import pytest

from nlu.cart import Choice, Line
from nlu.dialogue import Conversation, Dialogue, MarkReason
from nlu.dialogue.state import MAX_UNDO_DEPTH
from nlu.errors import InputError
from nlu.menu import parse_menu


def format_pizzas(number, *details):
    return f"(PIZZAORDER (NUMBER {number}) {' '.join(details)})"


def format_drinks(number, name):
    return f"(DRINKORDER (NUMBER {number}) (DRINKTYPE {name}))"


LARGE, SMALL, HAM, TUNA, OLIVES = (
    "(SIZE LARGE)",
    "(SIZE SMALL)",
    "(TOPPING HAM)",
    "(TOPPING TUNA)",
    "(TOPPING OLIVES)",
)
COKE, HAM_PIZZA, TUNA_PIZZA = (
    format_drinks(1, "COKE"),
    format_pizzas(1, LARGE, HAM),
    format_pizzas(1, LARGE, TUNA),
)
FIRST = "(TARGET (WHICH 1))"


@pytest.mark.parametrize(
    ("edit", "reply"),
    [
        (f"(CHANGE {FIRST} {OLIVES})", "Okay, I added olives to the ham pizzas."),
        (f"(CHANGE (TARGET (NUMBER 1) {HAM}) {OLIVES})", "Okay, I added olives to one of the ham pizzas."),
        (f"(CHANGE (TARGET (WHICH ALL)) {OLIVES})", "Okay, I added olives to the pizzas."),
        (
            f"(CHANGE (DROP {TUNA}))",
            "Okay, I took the tuna off the second pizza. What would you like on the second pizza?",
        ),
        (f"(SWAP (DROP {TUNA}) {OLIVES})", "Okay, I swapped the tuna for olives on the second pizza."),
        (f"(CHANGE {FIRST} (NOT {OLIVES}))", "Okay, I'll leave the olives off the ham pizzas."),
        (f"(CHANGE {FIRST} {SMALL})", "Okay, I made the ham pizzas small."),
        (f"(CHANGE {FIRST} {SMALL} {TUNA})", "Okay, I made the ham pizzas small. I added tuna to them."),
        ("(SWAP (TARGET (DRINKTYPE COKE)) (DRINKTYPE FANTA))", "Okay, I changed the Coke to a Fanta."),
        ("(REMOVE (TARGET (DRINKTYPE COKE)))", "Okay, I removed the Coke."),
        ("(COPY (TARGET (DRINKTYPE COKE)))", "Okay, you now have two Cokes."),
        ("(CONFIRM (TARGET (LINE 3)))", "Yes, you have a Coke."),
        (format_drinks(2, "ICE_TEA"), "Got it, two iced teas."),
        ("(CLEAR)", "Okay, I cleared your order. What would you like?"),
        ("(REMOVE (TARGET (DRINKTYPE FANTA)))", "Sorry, I can't find a Fanta in your order."),
        (f"(CHANGE (TARGET (DRINKTYPE COKE)) {HAM})", "Sorry, I can't put ham on that."),
        (f"(CHANGE {FIRST} {HAM})", "You already have that."),
        ("(REDO)", "Sorry, I can't redo anything."),
        ("(ASK_TOTAL)", "Your total is $50.50."),
        ("(ASK_OPTIONS CONTAINERTYPE)", "We have bottles and cans."),
    ],
)
def test_reply_reports_only_the_change(customer, edit, reply):
    customer.submit(format_pizzas(2, LARGE, HAM) + TUNA_PIZZA + COKE)
    assert customer.submit(edit) == reply


def test_equal_changes_share_one_sentence(customer):
    customer.submit(HAM_PIZZA + format_pizzas(1, SMALL, TUNA))
    assert customer.submit("(CHANGE (TARGET (WHICH ALL)) (SIZE MEDIUM))") == "Okay, I made the pizzas medium."
    customer.submit("(DRINKORDER (NUMBER 2))")
    assert customer.submit(COKE + format_drinks(1, "FANTA")) == "Okay, you now have one Coke and one Fanta."


def test_reply_reuses_customer_wording(customer):
    assert customer.submit(HAM_PIZZA, text="A large ham pie") == "Got it, a large ham pie."
    assert customer.submit(f"(CHANGE {SMALL})", text="make it sm") == "Okay, I made the pie small."
    assert "pizza" in customer.submit(f"(CHANGE {OLIVES})", text="olives on the pizza")


def test_the_alternatives_are_ranked_and_start_with_the_reply(customer):
    text = customer.submit(format_pizzas(1, HAM, OLIVES))
    alternatives = customer.turn.reply.alternatives
    assert alternatives[0].text == text
    assert len({each.text for each in alternatives}) == len(alternatives) > 3
    assert [each.score for each in alternatives] == sorted(
        (each.score for each in alternatives), reverse=True
    )
    assert any(tree.label.startswith("GAP") for tree in customer.turn.reply.forest.to_tree().walk())
    assert pickle.loads(pickle.dumps(customer.turn)).state == customer.state


def test_empty_utterance_changes_nothing(customer):
    assert customer.submit("") == "What would you like?"
    customer.submit(COKE)
    assert customer.submit("") == "Would you like anything else?"
    assert customer.has_cart(COKE) and len(customer.state.past) == 1
    assert customer.submit("(NO)") == "You have a Coke. Your total is $2.50. Thank you."


def test_checkout_gives_a_receipt_and_keeps_the_cart(customer):
    customer.submit("(CHECKOUT)")
    assert customer.turn.receipt is None
    customer.submit(format_pizzas(2, LARGE, HAM) + COKE + "(CHECKOUT)")
    rows = [(row.number, row.text, row.price) for row in customer.turn.receipt.rows]
    assert rows == [(2, "Large ham pizzas", Decimal(32)), (1, "Coke", Decimal("2.5"))]
    assert customer.turn.receipt.total == Decimal("34.5")
    assert customer.turn.reply.text.count("Coke") == 1
    assert customer.has_cart(format_pizzas(2, LARGE, HAM) + COKE)


@pytest.mark.parametrize(
    "answer",
    [
        f"(CHANGE {LARGE})",
        f"(CHANGE (TARGET {LARGE}))",
        format_pizzas(1, LARGE),
        format_pizzas(2, LARGE, HAM),
    ],
)
def test_missing_slot_is_asked_once_and_can_be_filled_later(customer, answer):
    assert customer.submit(format_pizzas(2, HAM)).endswith("What size would you like for the pizzas?")
    assert customer.submit(COKE) == "Got it, a Coke."
    assert customer.marks == [(0, MarkReason.MISSING)]
    assert customer.submit("(CHECKOUT)").endswith(customer.state.question.text)
    customer.submit(answer)
    assert customer.has_cart(format_pizzas(2, LARGE, HAM) + COKE)
    assert not (customer.marks or customer.state.question)


def test_new_item_does_not_answer_slot_question(customer):
    customer.submit(format_pizzas(1, HAM))
    customer.submit(TUNA_PIZZA)
    assert customer.has_cart(format_pizzas(1, HAM) + TUNA_PIZZA)


@pytest.mark.parametrize(
    ("order", "answer", "cart"),
    [
        (format_pizzas(1, HAM) + format_pizzas(1, TUNA), f"(CHANGE {LARGE})", HAM_PIZZA + TUNA_PIZZA),
        (
            format_pizzas(3, HAM),
            format_pizzas(1, LARGE) + format_pizzas(2, SMALL),
            HAM_PIZZA + format_pizzas(2, SMALL, HAM),
        ),
        (
            format_pizzas(1, HAM) + format_pizzas(2, TUNA),
            format_pizzas(1, LARGE) + format_pizzas(1, SMALL),
            HAM_PIZZA + format_pizzas(2, SMALL, TUNA),
        ),
        ("(DRINKORDER (NUMBER 2))", COKE, format_drinks(2, "COKE")),
        ("(DRINKORDER (NUMBER 2))", COKE + format_drinks(1, "FANTA"), COKE + format_drinks(1, "FANTA")),
        ("(DRINKORDER (NUMBER 1))", format_drinks(3, "COKE"), format_drinks(3, "COKE")),
    ],
)
def test_slot_answers_are_distributed_over_lines(customer, order, answer, cart):
    customer.submit(order)
    customer.submit(answer)
    assert customer.has_cart(cart)


@pytest.mark.parametrize(
    "answer", [f"(CHANGE {FIRST})", f"(CHANGE (TARGET {HAM}))", f"(CHANGE {HAM})", format_pizzas(1, HAM)]
)
def test_ambiguous_edit_is_pending_until_answered(customer, answer):
    customer.submit(COKE + HAM_PIZZA + TUNA_PIZZA)
    assert (
        customer.submit(f"(CHANGE {OLIVES})") == "Which pizza did you mean, the ham pizza or the tuna pizza?"
    )
    assert customer.marks == [(1, MarkReason.AMBIGUOUS), (2, MarkReason.AMBIGUOUS)]
    customer.submit(answer)
    assert customer.has_cart(COKE + format_pizzas(1, LARGE, HAM, OLIVES) + TUNA_PIZZA) and not customer.marks


def test_most_recent_line_resolves_ambiguity(customer):
    for exr in (HAM_PIZZA, TUNA_PIZZA, COKE, f"(CHANGE {OLIVES})"):
        customer.submit(exr)
    assert customer.has_cart(HAM_PIZZA + format_pizzas(1, LARGE, TUNA, OLIVES) + COKE)


@pytest.mark.parametrize(
    ("edit", "next_exr", "cart"),
    [
        (f"(CHANGE {OLIVES})", COKE, HAM_PIZZA + format_pizzas(1, LARGE, TUNA, OLIVES) + COKE),
        (f"(CHANGE {OLIVES})", "(UNDO)", HAM_PIZZA + TUNA_PIZZA),
        (f"(CHANGE {OLIVES})", "(NO)", HAM_PIZZA + TUNA_PIZZA),
        ("(REMOVE (TARGET (KIND PIZZAORDER)))", COKE, HAM_PIZZA + TUNA_PIZZA + COKE),
        ("(REMOVE (TARGET (KIND PIZZAORDER)))", "(CHANGE (TARGET (WHICH ALL)))", ""),
    ],
)
def test_turn_after_disambiguation_question(customer, edit, next_exr, cart):
    for exr in (HAM_PIZZA + TUNA_PIZZA, edit, next_exr):
        customer.submit(exr)
    assert customer.has_cart(cart)


def test_an_implausible_quantity_stays_marked_until_it_is_confirmed(customer):
    assert customer.submit(format_drinks(500, "COKE")).endswith("Do you really want 500 Cokes?")
    assert customer.marks == [(0, MarkReason.IMPLAUSIBLE)]
    assert customer.submit("(YES)") == "Okay."
    assert customer.has_cart(format_drinks(500, "COKE")) and not customer.marks


@pytest.mark.parametrize(
    "answer", ["(CHANGE (NUMBER 5))", "(CHANGE (TARGET (NUMBER 5)))", format_drinks(5, "COKE")]
)
def test_an_implausible_quantity_can_be_corrected(customer, answer):
    customer.submit(format_drinks(500, "COKE") + HAM_PIZZA)
    assert customer.submit("(NO)").endswith("How many Cokes would you like?")
    customer.submit(answer)
    assert customer.has_cart(format_drinks(5, "COKE") + HAM_PIZZA)


@pytest.mark.parametrize(
    ("answer", "cart"),
    [("(YES)", HAM_PIZZA), ("(NO)", TUNA_PIZZA), (f"(NO) (CHANGE {SMALL})", format_pizzas(1, SMALL, HAM))],
)
def test_low_confidence_disagreement_raises_question(customer, answer, cart):
    assert customer.submit(HAM_PIZZA, TUNA_PIZZA, confidence=0.6).endswith("Is that right?")
    assert customer.marks == [(0, MarkReason.UNSURE)]
    customer.submit(answer)
    assert customer.has_cart(cart) and not customer.marks


def test_an_unsure_line_is_marked_without_a_question_when_no_parser_differs(customer):
    assert customer.submit(COKE, confidence=0.6) == "Got it, a Coke."
    assert customer.marks == [(0, MarkReason.UNSURE)]


def test_item_from_other_parser_is_offered(customer):
    assert customer.submit("", COKE, confidence=0.6) == "Would you like a Coke?"
    customer.submit("(YES)")
    assert customer.has_cart(COKE)


def test_retake_replaces_turn(customer):
    customer.submit(HAM_PIZZA, TUNA_PIZZA, confidence=0.6)
    turn = customer.dialogue.retake(customer.turn, customer.turn.understanding.parses[1].best)
    assert turn.reply.text == "Got it, a large tuna pizza."
    assert [each.cart for each in turn.state.past] == [()] and not turn.state.marks


@pytest.mark.parametrize(
    ("text", "unknown", "offer", "cart"),
    [
        ("two root beers", "root beers", "two Dr Peppers", HAM_PIZZA + format_drinks(2, "DR_PEPPER")),
        (
            "with goat cheese",
            "goat cheese",
            "feta on the pizza",
            format_pizzas(1, LARGE, HAM, "(TOPPING FETA_CHEESE)"),
        ),
        (
            "no, 2 large lemonades",
            "lemonades",
            "two large Sprites",
            HAM_PIZZA + f"(DRINKORDER (NUMBER 2) {LARGE} (DRINKTYPE SPRITE))",
        ),
        ("a Pepsi Max", "Pepsi Max", "a Pepsi", HAM_PIZZA + format_drinks(1, "PEPSI")),
    ],
)
def test_most_similar_entry_is_offered(customer, text, unknown, offer, cart):
    customer.submit(HAM_PIZZA)
    reply = customer.submit("", text=text, unknown=unknown)
    assert reply == f"Sorry, we don't have {unknown}. Would you like {offer} instead?"
    assert customer.has_cart(HAM_PIZZA)
    customer.submit("(ASK_TOTAL)")
    customer.submit("(YES)")
    assert customer.has_cart(cart)


def test_offer_expires_and_requires_similar_entry(customer):
    assert (
        customer.submit("", text="sushi", unknown="sushi")
        == "Sorry, we don't have sushi. We have pizzas and drinks."
    )
    assert "instead" not in customer.submit(HAM_PIZZA, text="a large ham without any corn", unknown="corn")
    customer.submit("(UNDO)")
    customer.submit("", text="root beer", unknown="root beer")
    customer.submit(COKE)
    customer.submit("(YES)")
    assert customer.has_cart(COKE)


def test_undo_and_redo_by_voice_and_by_key(customer):
    for exr in (COKE, HAM_PIZZA, "", "(UNDO) (UNDO)"):
        customer.submit(exr)
    assert customer.has_cart(COKE) and customer.state.can_redo
    assert customer.run_action(Dialogue.redo) == "Got it, a large ham pizza."
    customer.submit(f"(UNDO) {TUNA_PIZZA}")
    assert customer.has_cart(COKE + TUNA_PIZZA) and not customer.state.can_redo
    customer.run_action(Dialogue.clear)
    customer.run_action(Dialogue.undo)
    assert customer.has_cart(COKE + TUNA_PIZZA)


def test_no_op_edit_adds_no_undo_step(customer):
    for exr in (HAM_PIZZA, f"(CHANGE {LARGE})", "(UNDO)"):
        customer.submit(exr)
    assert customer.has_cart("")


def test_undo_stack_is_bounded(customer):
    for number in range(1, MAX_UNDO_DEPTH + 20):
        customer.submit(f"(CLEAR) {format_drinks(number, 'COKE')}")
    assert len(customer.state.past) == MAX_UNDO_DEPTH


def test_mouse_edits_merge_and_can_be_undone(customer):
    customer.submit(HAM_PIZZA + TUNA_PIZZA + COKE)
    customer.run_action(Dialogue.replace_line, 1, replace(customer.state.cart[0], number=2))
    assert customer.has_cart(format_pizzas(3, LARGE, HAM) + COKE) and customer.turn.changed_indices == (0,)
    assert customer.run_action(Dialogue.remove_line, 1) == "Okay, I removed the Coke."
    assert [line.kind for line in customer.turn.removed_lines] == ["DRINKORDER"]
    customer.run_action(Dialogue.undo)
    assert customer.has_cart(format_pizzas(3, LARGE, HAM) + COKE)
    with pytest.raises(InputError, match="takes no TOPPING"):
        customer.run_action(Dialogue.add_line, Line("DRINKORDER", 1, (Choice("TOPPING", "HAM"),)))
    with pytest.raises(InputError, match="no longer"):
        customer.run_action(Dialogue.remove_line, 5)


def test_a_restored_cart_has_its_open_question(customer):
    customer.state = customer.dialogue.restore((Line("PIZZAORDER"),))
    assert customer.state.question.text == "What size would you like for the pizza?"
    assert not customer.state.can_undo
    assert customer.dialogue.restore(()) == Conversation()
    assert (
        customer.dialogue.restore((Line("DRINKORDER", 1, (Choice("DRINKTYPE", "COKE"),)),)).question is None
    )


def test_a_menu_without_prices_or_kind_words(create_customer):
    menu = """name = "Stall"
    items.SIDE = { name = "side", slots = ["DISH"], named_by = "DISH" }
    slots.DISH = { name = "dish", entries = { FRIES = { name = "fries" }, EGG = { name = "egg roll" } } }"""
    customer = create_customer(parse_menu(menu))
    assert (
        customer.submit("(SIDE (DISH FRIES)) (SIDE (DISH EGG))")
        == "Got it, an order of fries and an egg roll."
    )
    assert customer.submit("(ASK_TOTAL)") == "The menu doesn't list prices."
    assert "total" not in customer.submit("(CHECKOUT)")
