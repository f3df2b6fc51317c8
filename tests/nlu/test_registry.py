"""One suite over every parser in the registry."""

from pkgutil import resolve_name

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlu.cart import read_cart
from nlu.context import NO_CONTEXT
from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.menu import DEFAULT_MENU, load_menu
from nlu.parsing import Notation, ParseStatus
from nlu.registry import DEFAULT_PARSERS, PARSERS, resolve_parser_names
from nlu.trees import is_exact_match
from tests.nlu.shorthand import build_order

ORDERS = {
    "Two large pizzas with ham but no onions, and a Coke": "2 LARGE HAM -ONIONS; COKE",
    "a medium pizza with extra cheese and mushrooms on thin crust": "MEDIUM +CHEESE MUSHROOMS THIN_CRUST",
    "a small pizza without olives or tuna": "SMALL -OLIVES -TUNA",
    "one small bacon pie and three large sprites please": "SMALL BACON; 3 LARGE SPRITE",
    "what time do you close?": "",
}
WORDS = "a two 3 large pizza coke can ham olives thin extra no with and , half the second remove undo ( )"
MAX_CHECKPOINT_BYTES = 80_000_000


def create_parser(spec, menu):
    return resolve_name(spec.factory)(menu, *(("cpu", spec.checkpoint) if spec.checkpoint else ()))


@pytest.fixture(scope="module", params=PARSERS.values(), ids=list(PARSERS))
def spec(request):
    return request.param


@pytest.fixture(scope="module")
def parser(spec, pizza):
    return create_parser(spec, pizza)


def test_a_batch_of_orders_gets_the_expected_exr(spec, parser, matcher, pizza):
    parses = parser.parse([matcher.match(text) for text in ORDERS], NO_CONTEXT)
    for parse, expected in zip(parses, ORDERS.values(), strict=True):
        assert (parse.parser, parse.notation) == (spec.name, spec.notation)
        assert is_exact_match(parse.best.order, build_order(expected, pizza))


def test_top_holds_the_words_and_entities_are_aligned_to_them(spec, parser, matcher):
    text = "two large pizzas with ham"
    (parse,) = parser.parse([matcher.match(text)], NO_CONTEXT)
    assert list(parse.best.top.iterate_leaves()) == text.split()
    assert [text[slice(*node.span)] for node in parse.best.exr.walk() if node.label == "TOPPING"] == ["ham"]
    if spec.notation is not Notation.EXR:
        assert "(TOPPING ham )" in parse.raw_output


@settings(max_examples=25)
@given(text=st.text(max_size=30) | st.lists(st.sampled_from(WORDS.split()), max_size=15).map(" ".join))
def test_any_text_gets_a_valid_order_or_a_reason(parser, matcher, pizza, text):
    (parse,) = parser.parse([matcher.match(text)], NO_CONTEXT)
    if parse.status is ParseStatus.ANSWERED:
        assert len(read_cart(parse.best.order, pizza)) == len(parse.best.order.subtrees)
        assert 0 <= parse.confidence <= 1
    else:
        assert parse.reason and not parse.readings


def test_on_another_menu_a_parser_answers_or_names_the_training_command(spec, parser):
    menu = load_menu(DEFAULT_MENU.with_name("ice-cream.toml"))
    parser = parser.with_menu(menu) if spec.checkpoint else create_parser(spec, menu)
    (parse,) = parser.parse([Matcher(menu).match("a vanilla cone")], NO_CONTEXT)
    if spec.is_menu_specific:
        assert parse.status is ParseStatus.ABSTAINED
        assert f"orderly train --parser {spec.name}" in parse.reason
    else:
        assert "VANILLA" in str(parse.best.exr)


def test_a_parser_with_weights_has_a_trainer(spec):
    assert not spec.checkpoint or callable(resolve_name(spec.trainer))


def test_the_checkpoints_fit_the_size_budget():
    paths = {spec.checkpoint for spec in PARSERS.values() if spec.checkpoint}
    assert sum(path.stat().st_size for path in paths) < MAX_CHECKPOINT_BYTES


def test_parser_names_are_normalized_and_checked():
    assert resolve_parser_names([" BART", "pcfg", "bart"]) == ("bart", "pcfg")
    assert resolve_parser_names(["all"]) == tuple(PARSERS)
    assert resolve_parser_names(None) == DEFAULT_PARSERS
    with pytest.raises(InputError, match="no parser gpt"):
        resolve_parser_names(["gpt"])
