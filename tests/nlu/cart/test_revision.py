import pytest

from nlu.cart import Choice
from nlu.cart.revision import fit_choices
from nlu.menu import parse_menu

MENU = parse_menu("""
name = "Cafe"
items.DRINK = { name = "drink", slots = ["MILK"] }
slots.MILK = { name = "milk", negatable = true, entries = { OAT = { name = "oat" }, SOY = { name = "soy" } } }
""")
OAT, NO_SOY = Choice("MILK", "OAT"), Choice("MILK", "SOY", negated=True)


@pytest.mark.parametrize(
    ("choices", "expected"), [((OAT, NO_SOY), (OAT,)), ((NO_SOY, OAT), (OAT,)), ((NO_SOY,), (NO_SOY,))]
)
def test_value_of_a_single_value_slot_supersedes_refusals(choices, expected):
    assert fit_choices("DRINK", choices, MENU) == expected
