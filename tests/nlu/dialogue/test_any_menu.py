"""Random operations on every menu give a well-formed reply and a consistent state."""

import random
import re

import pytest

from nlu import ASSETS
from nlu.cart import merge_lines, read_cart, write_cart
from nlu.cart.acts import ALL, LAST, Edit, Target, write_edit
from nlu.dialogue import Dialogue
from nlu.inflection import singularize
from nlu.labels import EDIT_ACTS
from nlu.matching.tokens import tokenize_keys
from nlu.menu import load_menu
from tests.nlu.dialogue.random_carts import generate_cart, generate_choices

MENUS = sorted(ASSETS.glob("**/menus/*.toml"))
ACTS = ["", "(UNDO)", "(REDO)", "(YES)", "(NO)", "(CLEAR)", "(CHECKOUT)", "(ASK_CART)", "(ASK_TOTAL)"]


def generate_utterance(rng, cart, menu):
    draw = rng.random()
    if draw < 0.25:
        return " ".join(map(str, write_cart(generate_cart(rng, menu)[:2]).children))
    if draw < 0.5:
        return rng.choice([*ACTS, f"(ASK_OPTIONS {rng.choice([*menu.items, *menu.slots])})"])
    line = rng.choice(cart if cart and draw < 0.9 else generate_cart(rng, menu))
    existing_choices = tuple(rng.sample(line.choices, min(len(line.choices), rng.randint(0, 2))))
    target = rng.choice(
        [
            Target(),
            Target(line.kind),
            Target(None, existing_choices),
            Target(number=1),
            Target(which=rng.choice(["2", ALL, LAST])),
        ]
    )
    new = generate_choices(rng, line.kind, menu)
    new = tuple(rng.sample(new, min(len(new), rng.randint(0, 2))))
    dropped = tuple(each for each in existing_choices if not each.negated and rng.random() < 0.4)
    return str(
        write_edit(Edit(rng.choice(EDIT_ACTS), target, rng.choice([None, None, None, 2, 300]), new, dropped))
    )


@pytest.mark.parametrize("path", MENUS, ids=lambda path: path.stem)
def test_random_conversation_keeps_invariants(path, create_customer):
    rng, menu = random.Random(path.stem), load_menu(path)
    customer = create_customer(menu)
    for _ in range(80):
        exrs = [generate_utterance(rng, customer.state.cart, menu) for _ in range(rng.choice([1, 1, 1, 2]))]
        reply = customer.submit(*exrs, confidence=0.6 if exrs[1:] else 0.99)
        state = customer.state
        assert re.fullmatch(r"[A-Z][^<>?]*[.?]", reply) and not re.search(
            r"\b(an?|the|no) (an?|the|and)\b| [,.]", reply
        )
        assert state.cart == merge_lines(read_cart(write_cart(state.cart), menu)) or any(
            choice.half for line in state.cart for choice in line.choices
        )
        line_indices = [mark.line for mark in state.marks] + list(
            state.question.lines if state.question else ()
        )
        assert all(0 <= index < len(state.cart) for index in line_indices)
        assert not reply.endswith("?") or reply.endswith("you like?") or reply.endswith(state.question.text)


@pytest.mark.parametrize("path", MENUS, ids=lambda path: path.stem)
def test_read_back_names_every_choice(path):
    rng, menu = random.Random(path.stem), load_menu(path)
    dialogue = Dialogue(menu)
    for _ in range(50):
        cart = generate_cart(rng, menu)
        words = {singularize(word) for word in tokenize_keys(dialogue.say(write_cart(cart)).text)}
        for line in cart:
            for choice in line.choices:
                assert {singularize(word) for word in tokenize_keys(menu.get_entry(*choice.entity).name)} - {
                    "the"
                } <= words
