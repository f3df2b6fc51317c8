import json
from dataclasses import replace

import pytest

from app.storage.open_cart import OpenCartStore
from nlu.cart import Choice, Line
from nlu.dialogue import Dialogue
from nlu.dialogue.state import OrderDetails

HAM = Line("PIZZAORDER", 1, (Choice("TOPPING", "HAM"),))


@pytest.fixture
def dialogue(pizza):
    return Dialogue(pizza)


def save_and_crash(state, menu):
    store = OpenCartStore()
    store.save_order(state, menu)
    store._release_file()


def test_notes_and_details_are_recovered(dialogue, pizza):
    cart = (HAM, replace(HAM, notes=("square cut",)), Line("PIZZAORDER", is_plain=True))
    state = dialogue.restore(cart, OrderDetails(name="Zoë", address="42 Main St"), ("ring twice",), ("nuts",))
    save_and_crash(state, pizza)
    recovered = OpenCartStore().recover_order(dialogue, pizza)
    assert (recovered.cart, recovered.details) == (cart, state.details)
    assert (recovered.notes, recovered.allergies) == (("ring twice",), ("nuts",))
    assert recovered.cart[2].is_plain


def test_order_for_another_menu_is_not_overwritten(dialogue, pizza, home):
    other_menu = pizza.model_copy(update={"name": "Other"})
    save_and_crash(dialogue.restore((HAM,)), other_menu)
    (home / "carts" / "2.json").write_text(json.dumps({"format": 2}))
    store = OpenCartStore()
    assert store.recover_order(dialogue, pizza) is None
    store.save_order(dialogue.restore((replace(HAM, number=2),)), pizza)
    store.close()
    assert OpenCartStore().recover_order(dialogue, other_menu).cart == (HAM,)
    assert json.loads((home / "carts" / "2.json").read_text()) == {"format": 2}


def test_order_of_a_running_process_is_not_recovered(dialogue, pizza):
    running = OpenCartStore()
    running.save_order(dialogue.restore((HAM,)), pizza)
    assert OpenCartStore().recover_order(dialogue, pizza) is None


def test_checkout_removes_the_customers_details_from_disk(dialogue, pizza, home):
    store, state = OpenCartStore(), dialogue.restore((HAM,), OrderDetails(name="Zoë"))
    store.save_order(state, pizza)
    store.save_order(replace(state, checked_out=True), pizza)
    assert not list((home / "carts").glob("*.json"))
