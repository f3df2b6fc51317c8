from nlu.dialogue import Dialogue, OrderDetails


def list_line_notes(customer):
    return [line.notes for line in customer.state.cart]


def test_note_goes_on_the_item_that_it_follows(pizza_customer):
    reply = pizza_customer.say("a large ham pizza, square cut, and a coke with no ice")
    assert reply == "Got it, a large ham pizza and a Coke. I've noted “square cut” and “no ice”."
    assert list_line_notes(pizza_customer) == [("square cut",), ("no ice",)]


def test_later_note_goes_on_a_suitable_line_and_can_be_undone(pizza_customer):
    pizza_customer.say(
        "a sprite and a coke", "and a large ham pizza", "no ice in the sprite", "ranch on the side"
    )
    assert list_line_notes(pizza_customer) == [("no ice",), (), ("ranch on the side",)]
    assert len(pizza_customer.state.cart[2].choices) == 2
    pizza_customer.say("undo")
    assert list_line_notes(pizza_customer) == [("no ice",), (), ()]


def test_note_does_not_spread_to_an_equal_item(pizza_customer):
    pizza_customer.say("a coke with no ice and a coke")
    assert list_line_notes(pizza_customer) == [("no ice",), ()]


def test_refused_off_menu_ingredient_is_a_note(pizza_customer):
    assert "don't have" not in pizza_customer.say("a large supreme, no corn")
    assert list_line_notes(pizza_customer) == [("no corn",)]


def test_request_without_menu_words_is_a_note_on_the_order(pizza_customer):
    pizza_customer.say("can you write happy birthday on the box", "a coke", "please start over", "undo")
    assert pizza_customer.state.notes == ("write happy birthday on the box",)


def test_requirement_without_menu_words_is_a_note_on_the_order(pizza_customer):
    pizza_customer.say("a coke", "the box should say happy birthday")
    assert pizza_customer.state.notes == ("the box should say happy birthday",)


def test_party_as_an_occasion_is_not_a_size(pizza_customer):
    pizza_customer.say("four ham pizzas for my kid's party", "and I'll go for a party size tuna pizza")
    assert pizza_customer.has_cart(
        "(PIZZAORDER (NUMBER 4) (TOPPING HAM)) (PIZZAORDER (NUMBER 1) (SIZE PARTY_SIZE) (TOPPING TUNA))"
    )


def test_menu_entry_is_a_choice_and_not_a_note(cafe_customer):
    cafe_customer.say("a latte with light foam and no ice")
    assert cafe_customer.has_cart("(DRINK (NUMBER 1) (BREW LATTE) (COMPLEX (QUANTITY LIGHT) (SYRUP FOAM)))")
    assert list_line_notes(cafe_customer) == [("no ice",)]


def test_receipt_has_notes_allergies_and_details(pizza_customer):
    pizza_customer.say(
        "a large ham pizza well done", "I'm allergic to peanuts and shellfish", "please ring the bell"
    )
    pizza_customer.say("deliver it to 42 Main Street at 6:30, my name is Sam, I'll pay cash", "that's all")
    receipt = pizza_customer.turn.receipt
    assert [(row.number, row.notes) for row in receipt.rows] == [(1, ("well done",))]
    assert (receipt.allergies, receipt.notes) == (("peanuts", "shellfish"), ("please ring the bell",))
    assert receipt.details == OrderDetails("delivery", "Sam", "42 Main Street", None, "6:30", "cash")


def test_allergy_after_receipt_gives_new_receipt(pizza_customer):
    assert (
        pizza_customer.say("a coke", "that's all", "I have a nut allergy") == "I've noted your nut allergy."
    )
    assert pizza_customer.turn.receipt.allergies == ("nut",)
    pizza_customer.say("I'd like a sprite")
    assert pizza_customer.turn.starts_new_order and pizza_customer.state.allergies == ("nut",)


def test_item_with_listed_allergen_gets_warning(cafe_customer):
    assert cafe_customer.say("I'm allergic to walnuts") == "I've noted your walnut allergy."
    assert cafe_customer.say("a red bisque") == "Got it, a red bisque."
    assert cafe_customer.say("and a green bisque").endswith("Careful, the green bisque contains walnuts.")


def test_all_names_of_one_turn_are_kept(pizza_customer):
    pizza_customer.say("a coke for Dana and a sprite for Lee")
    assert pizza_customer.state.details.name == "Dana, Lee"


def test_later_detail_replaces_earlier(pizza_customer):
    pizza_customer.say("a coke for delivery", "actually pickup, not delivery")
    assert pizza_customer.state.details.to_dict() == {"fulfillment": "pickup"}


def test_mouse_edits_keep_and_remove_notes(pizza_customer):
    pizza_customer.say("a coke with no ice")
    pizza_customer.run_action(Dialogue.set_cart, pizza_customer.state.cart)
    pizza_customer.run_action(Dialogue.set_details, OrderDetails(name="Ada"))
    assert list_line_notes(pizza_customer) == [("no ice",)]
    assert pizza_customer.state.details.rows() == (("Name", "Ada"),)
    pizza_customer.run_action(Dialogue.remove_note, "no ice")
    assert list_line_notes(pizza_customer) == [()]


def test_counted_add_on_and_adverbial_are_worded(cafe_customer):
    reply = cafe_customer.submit(
        "(DRINK (BREW LATTE) (SERVICE TO_GO) (COMPLEX_TOPPING (QUANTITY 2) (SYRUP SUGAR)))"
    )
    assert reply == "Got it, a latte with two sugars to go."


def test_counted_ice_cubes_are_a_note(pizza_customer):
    pizza_customer.say("a coke with three ice cubes")
    assert list_line_notes(pizza_customer) == [("three ice cubes",)]
