from dataclasses import replace
from decimal import Decimal

import pytest

from nlu import ASSETS
from nlu.cart import compute_line_price, compute_total, format_money, is_announced, read_cart, write_cart
from nlu.cart.acts import read_operations, write_operations
from nlu.cart.apply import apply_operations
from nlu.cart.targeting import RejectionReason
from nlu.errors import InputError
from nlu.menu import load_menu
from nlu.trees import is_exact_match, read_order
from tests.nlu.shorthand import build_cart, build_order

THREE_LINES = "LARGE HAM OLIVES; SMALL VEGETARIAN; 2 COKE"


def apply_exr(cart, exr, menu, focus=()):
    return apply_operations(cart, read_operations(exr, menu), menu, focus)


@pytest.mark.parametrize(
    ("lines", "price"),
    [
        ("2 LARGE HAM -ONIONS", "32.00"),
        ("LARGE +HAM", "18.00"),
        ("LARGE <HAM >ONIONS", "15.75"),
        ("LARGE COKE", "3.50"),
    ],
)
def test_line_price(pizza, lines, price):
    assert compute_line_price(build_cart(lines, pizza)[0], pizza) == Decimal(price)


def test_cart_total(pizza):
    assert format_money(compute_total(build_cart(THREE_LINES, pizza), pizza), pizza) == "$35.50"


def test_cart_round_trips_through_exr(pizza):
    lines = build_cart("3 LARGE -+CHEESE <HAM <~ONIONS >-TUNA; 2.LITER COKE", pizza)
    assert read_cart(read_order(str(write_cart(lines)).lower()), pizza) == lines


@pytest.mark.parametrize(
    ("exr", "cause"),
    [
        ("(SALAD )", "SALAD is not an item"),
        ("(PIZZAORDER (TOPPING GRAVEL ) )", "GRAVEL is not a TOPPING"),
        ("(DRINKORDER (TOPPING HAM ) )", "takes no TOPPING"),
        ("(PIZZAORDER (SIZE SMALL ) (SIZE LARGE ) )", "only one SIZE"),
        ("(PIZZAORDER (NOT (SIZE SMALL ) ) )", "cannot stand under NOT"),
        ("(PIZZAORDER (NUMBER 0 ) )", "from 1 to the limit"),
    ],
)
def test_invalid_exr_error_names_cause(pizza, exr, cause):
    with pytest.raises(InputError, match=cause):
        read_cart(read_order(exr), pizza)


@pytest.mark.parametrize(
    ("before", "edit", "expected"),
    [
        ("2 COKE", "(DRINKORDER (NUMBER 1) (DRINKTYPE COKE))", "3 COKE"),
        (THREE_LINES, "(REMOVE (TARGET (WHICH 2)))", "LARGE HAM OLIVES; 2 COKE"),
        (
            THREE_LINES,
            "(REMOVE (TARGET (DRINKTYPE COKE)) (NUMBER 1))",
            "LARGE HAM OLIVES; SMALL VEGETARIAN; COKE",
        ),
        (THREE_LINES, "(REMOVE (TARGET (TOPPING OLIVES)))", "LARGE HAM; SMALL VEGETARIAN; 2 COKE"),
        (THREE_LINES, "(REMOVE (TARGET (WHICH ALL_BUT) (DRINKTYPE COKE)))", "2 COKE"),
        (THREE_LINES, "(CHANGE (NOT (TOPPING HAM)))", "LARGE OLIVES; SMALL VEGETARIAN; 2 COKE"),
        (
            THREE_LINES,
            "(CHANGE (TARGET (WHICH ALL)) (SIZE MEDIUM))",
            "MEDIUM HAM OLIVES; MEDIUM VEGETARIAN; 2 COKE",
        ),
        (
            THREE_LINES,
            "(SWAP (DROP (TOPPING HAM)) (TOPPING TUNA))",
            "LARGE TUNA OLIVES; SMALL VEGETARIAN; 2 COKE",
        ),
        ("LARGE SUPREME", "(CHANGE (DROP (TOPPING ONIONS)))", "LARGE SUPREME -ONIONS"),
        ("LARGE GREEN_PEPPERS", "(CHANGE (DROP (TOPPING PEPPERS)))", "LARGE"),
        ("LARGE HAWAIIAN DEEP_DISH", "(CHANGE (STYLE THIN_CRUST))", "LARGE HAWAIIAN THIN_CRUST"),
        ("3 LARGE", "(CHANGE (TARGET (NUMBER 1)) (TOPPING HAM))", "LARGE HAM; 2 LARGE"),
        ("3 LARGE", "(CHANGE (TARGET (WHICH 2)) (TOPPING HAM))", "2 LARGE; LARGE HAM"),
        ("COKE; SPRITE; WATER", "(REMOVE (TARGET (WHICH 1))) (REMOVE (TARGET (WHICH 2)))", "WATER"),
        ("COKE; SPRITE; WATER", "(REMOVE (TARGET (WHICH LAST) (NUMBER 2)))", "COKE"),
        (
            "LARGE HAM; 3 LARGE",
            "(CHANGE (TARGET (WHICH 2)) (TOPPING TUNA))",
            "LARGE HAM; LARGE TUNA; 2 LARGE",
        ),
        ("PIZZAORDER", "(DESCRIBE (TARGET (LINE 1)) (NUMBER 3) (SIZE MEDIUM))", "3 MEDIUM"),
        ("3 MEDIUM", "(SPLIT (TARGET (LINE 1)) (NUMBER 1) (TOPPING HAM))", "MEDIUM HAM; 2 MEDIUM"),
        (
            "MEDIUM",
            "(SPLIT (TARGET (LINE 1)) (TOPPING HAM)) (SPLIT (TARGET (LINE 1)) (TOPPING TUNA))",
            "MEDIUM HAM; MEDIUM TUNA",
        ),
        ("2 COKE", "(CONFIRM (TARGET (LINE 1)))", "2 COKE"),
        ("2 LARGE HAM", "(COPY (SIZE SMALL))", "2 LARGE HAM; SMALL HAM"),
        ("2 LARGE HAM", "(COPY (TARGET (WHICH DOUBLE)))", "4 LARGE HAM"),
        ("LARGE HAM", "(CHANGE (KIND DRINKORDER) (NUMBER 4) (DRINKTYPE COKE))", "LARGE HAM; 4 COKE"),
        (THREE_LINES, "(CLEAR) (DRINKORDER (DRINKTYPE WATER))", "WATER"),
    ],
)
def test_edit_is_applied(pizza, before, edit, expected):
    update = apply_exr(build_cart(before, pizza), read_order(edit), pizza)
    assert not update.rejected
    assert is_exact_match(write_cart(update.cart), build_order(expected, pizza))


@pytest.mark.parametrize(
    ("edit", "reason", "lines"),
    [
        ("(CHANGE (TOPPING BACON))", RejectionReason.AMBIGUOUS, (0, 1)),
        ("(REMOVE (TARGET (DRINKTYPE FANTA)))", RejectionReason.NO_SUCH_LINE, ()),
        ("(CHANGE (TARGET (DRINKTYPE COKE)) (TOPPING HAM))", RejectionReason.NOT_ALLOWED, (2,)),
    ],
)
def test_rejected_edit_leaves_cart_and_gives_reason(pizza, edit, reason, lines):
    update = apply_exr(build_cart(THREE_LINES, pizza), read_order(edit), pizza)
    assert update.cart == build_cart(THREE_LINES, pizza)
    assert [(rejection.reason, rejection.lines) for rejection in update.rejected] == [(reason, lines)]


def test_empty_target_selects_line_in_focus(pizza):
    update = apply_exr(
        build_cart(THREE_LINES, pizza), read_order("(CHANGE (TOPPING BACON))"), pizza, focus=[1]
    )
    assert (update.cart[1], update.focus) == (build_cart("SMALL VEGETARIAN BACON", pizza)[0], (1,))


def test_operations_round_trip_through_exr(pizza):
    exr = read_order(
        "(SPLIT (TARGET (LINE 2)) (NUMBER 1) (NOT (TOPPING HAM))) (DRINKORDER (NUMBER 2) (DRINKTYPE COKE))"
        " (SWAP (TARGET (KIND PIZZAORDER) (WHICH LAST)) (DROP (TOPPING HAM)) (TOPPING TUNA))"
        " (ASK_OPTIONS SIZE)"
    )
    assert write_operations(read_operations(exr, pizza)) == exr


@pytest.mark.parametrize(
    ("exr", "cause"),
    [
        ("(CHANGE (TARGET (KIND SALAD)))", "SALAD is not an item"),
        ("(REMOVE (TARGET (WHICH NEXT)))", "WHICH must be a whole number"),
        ("(ASK_OPTIONS COLOUR)", "COLOUR is not a slot"),
    ],
)
def test_invalid_operation_error_names_cause(pizza, exr, cause):
    with pytest.raises(InputError, match=cause):
        read_operations(read_order(exr), pizza)


def test_notes_survive_split_and_stay_out_of_exr(pizza):
    (line,) = build_cart("2 COKE", pizza)
    cart = (replace(line, notes=("no ice",)), line)
    update = apply_exr(cart, read_order("(SPLIT (TARGET (LINE 1)) (NUMBER 1) (SIZE LARGE))"), pizza)
    assert [(each.number, each.notes) for each in update.cart] == [
        (1, ("no ice",)),
        (1, ("no ice",)),
        (2, ()),
    ]
    assert is_exact_match(write_cart(update.cart), build_order("LARGE COKE; 3 COKE", pizza))


def test_counted_addon_is_priced_by_count():
    menu = load_menu(ASSETS / "menus" / "ice-cream.toml")
    single, triple = (
        read_cart(read_order(f"(ICE_CREAM_ORDER (FLAVOR VANILLA) {topping})"), menu)[0]
        for topping in ("(TOPPING CHERRY)", "(COMPLEX_TOPPING (QUANTITY 3) (TOPPING CHERRY))")
    )
    price = menu.get_price("ICE_CREAM_ORDER", "TOPPING", "CHERRY")
    assert triple.choices[-1].count == 3
    assert compute_line_price(triple, menu) - compute_line_price(single, menu) == 2 * price > 0


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("3 MEDIUM THIN_CRUST", True),
        ("DRINKORDER", True),
        ("HAM", False),
        ("SUPREME", False),
        ("COKE", False),
    ],
)
def test_line_without_defining_choice_is_announced(pizza, line, expected):
    assert is_announced(build_cart(line, pizza)[0], pizza) is expected
