import pytest

from nlu.cart import write_cart
from nlu.cart.acts import write_operations
from nlu.cart.apply import apply_operations
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.errors import InputError
from nlu.labels import Act
from nlu.semantics import interpret_exr
from nlu.trees import is_exact_match, read_order
from tests.nlu.shorthand import build_cart, build_order


@pytest.mark.parametrize(
    ("before", "text", "items", "acts", "expected"),
    [
        ("PIZZAORDER", "three mediums", "3 MEDIUM", [Act.DESCRIBE], "3 MEDIUM"),
        ("3 MEDIUM", "one ham and two tuna", "HAM; 2 TUNA", [Act.SPLIT] * 2, "MEDIUM HAM; 2 MEDIUM TUNA"),
        ("2 COKE", "yes, two cokes", "2 COKE", [Act.CONFIRM], "2 COKE"),
        ("2 COKE", "two more cokes", "2 COKE", [Act.ADD], "4 COKE"),
        ("", "a supreme, I react badly to olives", "SUPREME OLIVES", [Act.ADD], "SUPREME -OLIVES"),
    ],
)
def test_exr_without_spans_is_refined(matcher, pizza, before, text, items, acts, expected):
    cart = build_cart(before, pizza)
    exr = read_order(str(build_order(items, pizza)))
    reading = interpret_exr(
        exr, matcher.match(text), pizza, DialogueContext(cart, focus=(0,) if cart else ())
    )
    assert [act.act for act in reading.acts] == acts
    assert reading.exr == write_operations(reading.acts)
    assert is_exact_match(
        write_cart(apply_operations(cart, reading.acts, pizza).cart), build_order(expected, pizza)
    )


def test_exr_with_unknown_entity_is_rejected(matcher, pizza):
    with pytest.raises(InputError, match="GRAVEL"):
        interpret_exr(read_order("(PIZZAORDER (TOPPING GRAVEL))"), matcher.match("gravel"), pizza, NO_CONTEXT)


def test_exr_reading_reports_omitted_and_off_menu_words(matcher, pizza):
    text = "a large pizza with ham, olives and capers but no prosciutto"
    reading = interpret_exr(build_order("LARGE HAM", pizza), matcher.match(text), pizza, NO_CONTEXT)
    assert [text[slice(*span)] for span in reading.unexplained] == ["olives"]
    assert [text[slice(*span)] for span in reading.unknown] == ["capers"]


def test_unknown_word_is_unexplained_and_not_reported_as_food(matcher, pcfg):
    text = "a large ham pizza, zorblaxly"
    reading = pcfg.parse([matcher.match(text)])[0].best
    assert [text[slice(*span)] for span in reading.unexplained] == ["zorblaxly"]
    assert not reading.unknown


@pytest.mark.parametrize(
    ("text", "is_guess"), [("three cokes", True), ("no, three cokes", False), ("two cokes", False)]
)
def test_unmarked_recount_is_a_guess(matcher, pcfg, pizza, text, is_guess):
    context = DialogueContext(build_cart("2 COKE", pizza), focus=(0,))
    assert pcfg.parse([matcher.match(text)], context)[0].best.is_guess is is_guess


def test_item_after_checkout_is_not_refined(matcher, pcfg, pizza):
    context = DialogueContext(build_cart("COKE", pizza), focus=(0,), checked_out=True)
    assert [act.act for act in pcfg.parse([matcher.match("a coke")], context)[0].best.acts] == [Act.ADD]
