from dataclasses import replace

import pytest

from app.feedback.cart_patch import patch_cart
from nlu.cart import Choice, Line
from nlu.errors import InputError

PLAIN = Line("PIZZAORDER")
HAM = Line("PIZZAORDER", choices=(Choice("TOPPING", "HAM"),))
COKE = Line("DRINKORDER", choices=(Choice("DRINKTYPE", "COKE"),))


def test_patch_keeps_notes_positions_and_later_lines():
    cart = (replace(PLAIN, notes=("square cut",)), COKE)
    assert patch_cart(cart, (PLAIN,), (HAM,)) == (replace(HAM, notes=("square cut",)), COKE)


def test_patch_adds_and_removes_lines():
    assert patch_cart((HAM,), (HAM,), (COKE,)) == (COKE,)
    assert patch_cart((COKE,), (), (COKE,)) == (replace(COKE, number=2),)


def test_patch_is_refused_if_the_flagged_line_has_changed():
    with pytest.raises(InputError, match="no longer"):
        patch_cart((replace(PLAIN, number=2),), (PLAIN,), (HAM,))
