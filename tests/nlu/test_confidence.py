import json
from dataclasses import replace
from itertools import combinations

import pytest

from nlu.cart import write_cart
from nlu.confidence import WEIGHTS_PATH, build_hypotheses, load_weights, rank_readings, select_parse
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.parsing import Parse
from nlu.semantics import interpret_exr
from nlu.trees import read_tree
from nlu.understanding import CONFIDENCE_THRESHOLD
from tests.nlu.shorthand import build_cart

TEXT, CORRECT, WRONG = "a large pizza with ham", "LARGE HAM", "LARGE -HAM"
NAMES = ("pcfg", "bart", "bart-exr")


@pytest.fixture
def create_parse(matcher, pizza):
    def create(name, items=CORRECT, probability=0.99, context=NO_CONTEXT, **fields):
        exr = read_tree(items) if items.startswith("(") else write_cart(build_cart(items, pizza))
        reading = interpret_exr(exr, matcher.match(TEXT), pizza, context)
        return Parse(
            name, "", "cpu", (replace(reading, probability=probability, **fields),), probability, 0.0
        )

    return create


@pytest.fixture
def select(matcher, pizza):
    return lambda *parses: select_parse(matcher.match(TEXT), parses, NO_CONTEXT, pizza)


@pytest.mark.parametrize("names", [subset for size in (1, 2, 3) for subset in combinations(NAMES, size)])
def test_plain_order_is_confident_with_any_subset_of_parsers(create_parse, select, names):
    assert CONFIDENCE_THRESHOLD < select(*map(create_parse, names))[1] < 1


def test_agreement_of_mention_parsers_counts_less_than_independent_evidence(create_parse, select):
    def get_odds(*names):
        confidence = select(*map(create_parse, names))[1]
        return confidence / (1 - confidence)

    assert get_odds("bart") < get_odds("pcfg", "bart") < get_odds("pcfg") * get_odds("bart")


def test_independent_dissent_lowers_the_confidence_without_overruling(create_parse, select):
    agreeing = create_parse("pcfg"), create_parse("bart")
    chosen, confidence = select(*agreeing, create_parse("bart-exr", WRONG))
    assert chosen.parser == "bart"
    assert confidence < select(*agreeing)[1] < select(*agreeing, create_parse("bart-exr"))[1]


def test_independent_vote_decides_a_disagreement(create_parse, select):
    parses = create_parse("pcfg", probability=0.95), create_parse("bart", WRONG, 0.8, unexplained=())
    assert select(*parses)[1] < CONFIDENCE_THRESHOLD
    assert select(*parses, create_parse("bart-exr"))[0].parser == "pcfg"


def test_mistake_that_both_parsers_share_is_doubted_if_words_are_unexplained(create_parse, select):
    spans = ((2, 7), (19, 22))
    parses = [create_parse(name, skipped=spans, unexplained=spans) for name in ("pcfg", "bart")]
    assert select(*parses)[1] < CONFIDENCE_THRESHOLD


def test_different_acts_with_the_same_effect_are_one_hypothesis(create_parse, matcher, pizza):
    context = DialogueContext(build_cart(CORRECT, pizza), focus=(0,))
    parses = [
        create_parse(name, exr, context=context)
        for name, exr in (("pcfg", "(ORDER )"), ("bart", "(ORDER (YES ) )"))
    ]
    (hypothesis,) = build_hypotheses(matcher.match(TEXT), parses, context, pizza)
    assert hypothesis.supporters == ("pcfg", "bart")


def test_readings_whose_weights_underflow_keep_their_order(create_parse):
    readings = [create_parse("pcfg", items, probability=0.0).best for items in (CORRECT, WRONG)]
    assert rank_readings(readings) == tuple(readings)


def test_fitted_weights_have_the_features_of_the_prior():
    assert load_weights().keys() == json.loads(WEIGHTS_PATH.with_name("prior.json").read_bytes()).keys()


def test_command_of_the_pcfg_is_preferred_for_the_same_cart(create_parse, select):
    checkout, yes, nothing = "(ORDER (CHECKOUT ) )", "(ORDER (YES ) )", "(ORDER )"
    assert select(create_parse("pcfg", checkout, 0.6), create_parse("bart", yes))[0].parser == "pcfg"
    assert select(create_parse("pcfg", nothing), create_parse("bart", checkout))[0].parser == "bart"
