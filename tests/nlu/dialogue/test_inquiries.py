import pytest

UNKNOWN = "Sorry, I don't know."
MILKS = "We have whole milk and rice milk."
LATTE = "Latte: Espresso with steamed milk."


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (
            "Could I see the menu?",
            "We have drinks such as latte, and soups such as green bisque and red bisque.",
        ),
        ("wht sorts of milk have you got", MILKS),
        ("I'd like some milk. What are the options?", MILKS),
        ("which drinks are caffeine free", "We have cider."),
        ("Give me a rundown of the milks", MILKS),
        ("Do you have anything without nuts?", UNKNOWN),
        ("Is there caffeine in the cider?", "No. Cider: Warm spiced apple juice."),
        ("How do you make your latte?", LATTE),
        ("Do lattes have milk?", f"Yes. {LATTE}"),
        ("Help me pick a drink", "I recommend the latte."),
        ("What can I add to a lungo?", "We have maple syrup, sugar and foam."),
        ("do you carry rice milk", "Yes, we have rice milk."),
        ("Got any non-dairy milk?", "Yes, we have rice milk."),
        ("Do you have drinks without milk?", "Yes, we have lungo and cider."),
        ("Do you have goat milk?", f"Sorry, we don't have goat milk. {MILKS}"),
        ("do you sell bagels or cider", "Sorry, we don't have bagels. We have cider."),
        ("Do you have phone chargers?", UNKNOWN),
        ("Do you sell umbrellas?", "Sorry, we don't have umbrellas on the menu."),
        ("What goes into a latte?", LATTE),
        ("I've never had a latte, what is it?", LATTE),
        ("what's the difference between a latte and a lungo", f"{LATTE} Lungo: A long espresso."),
        ("Is there milk in the latte?", f"Yes. {LATTE}"),
        ("is the red bisque vegan", "Yes. The red bisque comes with tomatoes and basil."),
        ("Does the red bisque have gluten?", f"{UNKNOWN} The red bisque comes with tomatoes and basil."),
        ("how much are two lattes with rice milk", "Two lattes with rice milk cost $9.00."),
        ("What does a drink cost?", "A drink starts at $3.00."),
        ("is rice milk extra", "We charge $0.50 for rice milk."),
        ("Do you charge for sugar?", "We don't charge extra for sugar."),
        ("What's popular?", "I recommend the latte."),
        ("I'm torn between a cider and a latte. Which is better?", "I recommend the latte."),
        ("Who won the game last night?", UNKNOWN),
        ("When do you close?", UNKNOWN),
    ],
)
def test_question_is_answered_and_leaves_cart_unchanged(cafe_customer, question, expected):
    cafe_customer.say("a cider")
    cart = cafe_customer.state.cart
    assert cafe_customer.say(question) == expected
    assert cafe_customer.state.cart == cart


@pytest.mark.parametrize(
    "text",
    [
        "Could you make me a latte?",
        "Is it possible to get a latte?",
        "How about a latte?",
        "I was wondering if I could have a latte",
        "Do you think I can get a latte?",
        "how are you today i'll try a latte",
        "What I want is a latte",
    ],
)
def test_polite_request_is_an_order(cafe_customer, text):
    cafe_customer.say(text)
    assert cafe_customer.has_cart("(DRINK (NUMBER 1) (BREW LATTE))")


@pytest.mark.parametrize(
    "text", ["A latte please. Do you have rice milk?", "do you have rice milk i would like a latte"]
)
def test_order_and_question_in_one_turn(cafe_customer, text):
    assert cafe_customer.say(text) == "Got it, a latte. Yes, we have rice milk."
    assert cafe_customer.has_cart("(DRINK (NUMBER 1) (BREW LATTE))")


def test_pronoun_refers_to_previous_inquiry_subject(cafe_customer):
    assert cafe_customer.say("Do you have lungo?", "What's in it?") == "Lungo: A long espresso."
    assert cafe_customer.say("How much is it?") == "A lungo costs $3.00."
    cafe_customer.say("yes")
    assert not cafe_customer.state.cart
    assert cafe_customer.say("Do you have lungo?", "I'll take one") == "Got it, a lungo."
    assert cafe_customer.say("Do you have cider?", "two, please") == "Got it, two ciders."


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what have I ordered", "You have a large Hawaiian pizza and a Coke."),
        ("did you get my coke?", "Yes, you have a Coke."),
        ("do I have a sprite", "No, you have a large Hawaiian pizza and a Coke."),
        ("What do I owe you?", "Your total is $19.50."),
        ("Sorry, could you say that again?", "Got it, a large Hawaiian pizza and a Coke."),
    ],
)
def test_question_about_order(pizza_customer, question, expected):
    assert pizza_customer.say("a large hawaiian and a coke", question) == expected


@pytest.mark.parametrize(
    ("topping", "verdict"), [("pineapple", "Yes."), ("anchovies", "No."), ("ham", "No.")]
)
def test_ingredient_question_considers_refusals(pizza_customer, topping, verdict):
    pizza_customer.say("a large hawaiian with no ham")
    cart = pizza_customer.state.cart
    assert pizza_customer.say(f"is there {topping} on it?").startswith(verdict)
    assert pizza_customer.state.cart == cart
