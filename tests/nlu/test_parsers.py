"""The cases that both menu-independent parsers must pass."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlu import limits
from nlu.cart import read_cart, write_cart
from nlu.cart.acts import read_operations, write_operations
from nlu.cart.apply import apply_operations
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.menu import DEFAULT_MENU, parse_menu
from nlu.pcfg import PcfgParser
from nlu.semantics.resolution import resolve
from nlu.trees import is_exact_match, read_tree
from nlu.understanding import understand
from tests.nlu.shorthand import build_cart, build_order

ORDERS = [
    ("Two large pizzas with ham but no onions, and a Coke", "2 LARGE HAM -ONIONS; COKE"),
    ("a medium with extra cheese and light sauce on thin crust", "MEDIUM +CHEESE ~SAUCE THIN_CRUST"),
    ("a small pizza without olives or tuna", "SMALL -OLIVES -TUNA"),
    ("a large cheese pizza with no extra cheese", "LARGE CHEESE -+CHEESE"),
    ("a large pizza with everything except anchovies", "LARGE ALL_TOPPINGS -ANCHOVIES"),
    ("a large pizza, half ham and half olives", "LARGE <HAM >OLIVES"),
    ("a small, no wait, a large pepperoni pizza", "LARGE PEPPERONI"),
    ("three large pizzas, one with peppers and the others with ham", "LARGE PEPPERS; 2 LARGE HAM"),
    ("two mediums, one bacon, one tuna", "MEDIUM BACON; MEDIUM TUNA"),
    ("a small Hawaiian, and the same but medium", "SMALL HAWAIIAN; MEDIUM HAWAIIAN"),
    ("a small and a large Sprite", "SMALL SPRITE; LARGE SPRITE"),
    ("a dozen two liter bottles of Fanta", "12 2.LITER BOTTLE FANTA"),
    ("Water x3; medium supreme x2", "3 WATER; 2 MEDIUM SUPREME"),
    ("a medium supreme, I hate olives so leave those out", "MEDIUM SUPREME -OLIVES"),
    ("tow small pizzas with mush- mushrooms", "2 SMALL MUSHROOMS"),
    ("a large pizza and a coke, no onions", "LARGE -ONIONS; COKE"),
    ("I don't want a pizza", ""),
    ("what time do you close?", ""),
    ("", ""),
]
FRAGMENTS = """a two one 3 large small pizza pizzas coke can ham olives hawaiian thin extra no not without
with and , . half the other second both of them same another make it swap for instead remove cancel sorry
wings x2 undo less more 0 ( )"""


@pytest.fixture(params=["pcfg", "bart"], scope="module")
def parser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def parse_text(parser, matcher):
    return lambda text, context=NO_CONTEXT: parser.parse([matcher.match(text)], context)[0].best


@pytest.mark.parametrize(("text", "expected"), ORDERS)
def test_order_is_parsed(parse_text, pizza, text, expected):
    assert is_exact_match(parse_text(text).order, build_order(expected, pizza))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("make the pizza medium", "MEDIUM HAM OLIVES; 2 COKE"),
        ("take off the olives", "LARGE HAM; 2 COKE"),
        ("swap the ham for bacon", "LARGE BACON OLIVES; 2 COKE"),
        ("one less coke", "LARGE HAM OLIVES; COKE"),
        ("remove everything except the cokes", "2 COKE"),
        ("swap the ham for capers", "LARGE HAM OLIVES; 2 COKE"),
        ("let's start over", ""),
    ],
)
def test_edit_changes_cart(parse_text, pizza, text, expected):
    lines = build_cart("LARGE HAM OLIVES; 2 COKE", pizza)
    update = apply_operations(lines, parse_text(text, DialogueContext(lines, focus=(0, 1))).acts, pizza)
    assert is_exact_match(write_cart(update.cart), build_order(expected, pizza))


def test_off_menu_food_is_reported(parse_text, pizza):
    text = "a large pizza with capers and ham, and some chicken wings"
    assert [text[start:end] for start, end in parse_text(text).unknown] == ["capers", "chicken wings"]
    assert is_exact_match(parse_text(text).order, build_order("LARGE HAM", pizza))


def test_top_matches_paper_notation(parse_text, matcher):
    reading = parse_text("i want one medium pizza with peppers but no onions and a coke")
    assert str(reading.top) == (
        "(ORDER i want (PIZZAORDER (NUMBER one ) (SIZE medium ) pizza with (TOPPING peppers ) but no"
        " (NOT (TOPPING onions ) ) ) and (DRINKORDER (NUMBER a ) (DRINKTYPE coke ) ) )"
    )
    assert not reading.lossy
    assert is_exact_match(resolve(reading.top, matcher), reading.exr)


def test_lossy_top_is_marked(parse_text):
    assert parse_text("three large pizzas, one with peppers and the others with ham").lossy


def test_pcfg_returns_both_readings_of_ambiguous_order(pcfg, matcher, pizza):
    (parse,) = pcfg.parse([matcher.match("four large pizzas, half with ham")])
    for expected in ("4 LARGE <HAM", "2 LARGE HAM; 2 LARGE"):
        assert any(
            is_exact_match(each.exr, build_order(expected, pizza)) and each.derivation
            for each in parse.readings
        )


def test_order_of_twenty_items_is_parsed(parse_text, pizza):
    toppings = ["ham", "tuna", "bacon", "olives", "salami"] * 2
    text = ", ".join(
        f"{n} large pizzas with {each} and no onions, {n} cokes" for n, each in enumerate(toppings, 2)
    )
    expected = ";".join(f"{n} LARGE {each.upper()} -ONIONS; {n} COKE" for n, each in enumerate(toppings, 2))
    assert is_exact_match(parse_text(text).order, build_order(expected, pizza))


def test_quantity_above_limit_is_rejected(parse_text):
    with pytest.raises(InputError, match=f"{limits.MAX_QUANTITY:,}"):
        parse_text("a million pizzas")


def test_new_topping_needs_no_training(bart):
    added = 'HAM = { name = "ham"', 'NDUJA = { name = "nduja" }\nHAM = { name = "ham"'
    menu = parse_menu(DEFAULT_MENU.read_text("utf-8").replace(*added))
    lattice = Matcher(menu).match("a large pizza with extra nduja")
    for parser in (PcfgParser(menu), bart.with_menu(menu)):
        assert is_exact_match(parser.parse([lattice])[0].best.order, build_order("LARGE +NDUJA", menu))


@settings(max_examples=150)
@given(
    st.text(max_size=40) | st.lists(st.sampled_from(FRAGMENTS.split()), max_size=25).map(" ".join),
    st.booleans(),
)
def test_any_text_gives_valid_trees(parser, matcher, pizza, text, has_cart):
    lines = build_cart("2 LARGE HAM; 3 SMALL; COKE", pizza) if has_cart else ()
    (parse,) = parser.parse([matcher.match(text, spoken=has_cart)], DialogueContext(lines))
    assert 0 <= parse.confidence <= 1
    for reading in parse.readings:
        read_cart(reading.order, pizza)
        operations = read_operations(read_tree(str(reading.exr)), pizza)
        assert is_exact_match(write_operations(operations), reading.exr)
        apply_operations(lines, operations, pizza)
        assert "".join(reading.top.iterate_leaves()) == "".join(
            text.replace("(", "").replace(")", "").split()
        )


@pytest.mark.parametrize(
    "fragment", ["a ", "ham ", "no ", "two large pizzas and ", "extra ham, ", "é", "1 ", "the same "]
)
def test_repetition_at_length_limit_terminates(parse_text, pizza, fragment):
    reading = parse_text(fragment * (limits.MAX_ORDER_CHARACTERS // len(fragment)))
    assert len(read_cart(reading.order, pizza)) == len(reading.order.children)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a supreme with the peppers left out", "SUPREME -PEPPERS"),
        ("a large Hawaiian but with the ham taken off", "LARGE HAWAIIAN -HAM"),
        ("a large ham pizza, I don't mind olives", "LARGE HAM OLIVES"),
        ("five cokes, that's too many, two", "2 COKE"),
    ],
)
def test_selection_prefers_parser_that_covers_phrase(pcfg, bart, matcher, pizza, text, expected):
    (understanding,) = understand([text], matcher, [pcfg, bart])
    assert is_exact_match(understanding.chosen.best.order, build_order(expected, pizza))
