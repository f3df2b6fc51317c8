from itertools import islice
from random import Random

import pytest

from nlu import ASSETS
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.generator import generate_samples
from nlu.matching.matcher import Matcher
from nlu.menu import load_menu
from nlu.neural.linearization import CLOSE_ID, END_ID
from nlu.neural.parser import Decoding
from nlu.neural.words import select_words
from nlu.parsing import ParseStatus
from nlu.seq2seq import DEFAULT_CHECKPOINT, BartDecoupledParser, BartExrParser, BartTopParser
from nlu.trees import is_exact_match, read_tree
from tests.nlu.shorthand import build_cart, build_order

TEXT = "Two large pizzas with extra ham but no onions, and a Coke"
EXPECTED = "2 LARGE +HAM -ONIONS; COKE"


@pytest.fixture(scope="module")
def parsers(pizza):
    return {each.name: each(pizza, "cpu") for each in (BartExrParser, BartTopParser, BartDecoupledParser)}


@pytest.fixture(params=["bart-exr", "bart-top", "bart-decoupled"])
def parser(request, parsers):
    return parsers[request.param]


@pytest.fixture(scope="module")
def samples(pizza):
    return list(islice(generate_samples(pizza, seed=77), 8))


def create_utterances(parser, samples, with_drafts):
    return [
        parser.create_utterance(
            select_words(each.lattice.tokens)[:90], NO_CONTEXT, each.reading if with_drafts else None
        )
        for each in samples
    ]


def decode_ids(parser, utterances):
    return [decoding.token_ids for decoding in parser.decode(utterances)]


def count_decoder_passes(parser, monkeypatch, utterances):
    methods, run = [], parser.runtime.run
    with monkeypatch.context() as patch:
        patch.setattr(
            parser.runtime, "run", lambda method, *inputs: methods.append(method) or run(method, *inputs)
        )
        parser.decode(utterances)
    return methods.count("decode")


def test_checkpoint_is_under_36_mb():
    assert DEFAULT_CHECKPOINT.stat().st_size < 36_000_000


def test_order_is_parsed_and_aligned(parser, matcher, pizza):
    (parse,) = parser.parse([matcher.match(TEXT)])
    assert is_exact_match(parse.best.exr, build_order(EXPECTED, pizza))
    aligned = {
        node.value: TEXT[slice(*node.span)]
        for node in parse.best.exr.walk()
        if node.span and not node.subtrees
    }
    assert aligned == {
        "2": "Two",
        "LARGE": "large",
        "EXTRA": "extra",
        "HAM": "ham",
        "ONIONS": "onions",
        "1": "a",
        "COKE": "Coke",
    }


def test_raw_output_is_in_the_notation_of_the_parser(parsers, matcher):
    assert [each.parse([matcher.match("get me two cokes")])[0].raw_output for each in parsers.values()] == [
        "(ORDER (DRINKORDER (NUMBER 2 ) (DRINKTYPE COKE ) ) )",
        "(ORDER get me (DRINKORDER (NUMBER two ) (DRINKTYPE cokes ) ) )",
        "(ORDER (DRINKORDER (NUMBER two ) (DRINKTYPE cokes ) ) )",
    ]


def test_any_draft_gives_the_result_of_plain_greedy_decoding(parser, samples):
    plain, random = create_utterances(parser, samples, with_drafts=False), Random(0)
    expected = [decode_ids(parser, [utterance])[0] for utterance in plain]
    assert decode_ids(parser, plain) == expected
    assert decode_ids(parser, create_utterances(parser, samples, with_drafts=True)) == expected
    corrupted = [[random.choice(ids) if random.random() < 0.2 else each for each in ids] for ids in expected]
    for drafts in (corrupted, expected[::-1]):
        assert (
            decode_ids(parser, [each._replace(draft=ids) for each, ids in zip(plain, drafts, strict=True)])
            == expected
        )


def test_correct_draft_takes_one_decoder_pass(parser, matcher, pcfg, monkeypatch):
    lattice = matcher.match("i want two large pizzas with ham and a coke")
    utterance = parser.create_utterance(lattice.tokens, NO_CONTEXT, pcfg.parse([lattice])[0].best)
    assert count_decoder_passes(parser, monkeypatch, [utterance]) == 1
    assert count_decoder_passes(parser, monkeypatch, [utterance._replace(draft=())]) == len(utterance.draft)


def test_exr_parser_writes_edits_and_top_parsers_abstain(parsers, matcher, pizza):
    context, lattice = DialogueContext(build_cart("LARGE HAM; COKE", pizza)), matcher.match("remove the coke")
    exr, *others = (each.parse([lattice], context)[0] for each in parsers.values())
    assert exr.best.exr == read_tree("(ORDER (REMOVE (TARGET (DRINKTYPE COKE ) ) ) )")
    assert [each.status for each in others] == [ParseStatus.ABSTAINED] * 2


def test_parser_abstains_on_another_menu_but_not_on_taught_phrases(parser, pizza):
    ice_cream = load_menu(ASSETS / "menus" / "ice-cream.toml")
    (parse,) = parser.with_menu(ice_cream).parse([Matcher(ice_cream).match("a cone")])
    assert parse.status is ParseStatus.ABSTAINED
    assert f"orderly train --parser {parser.name}" in parse.reason
    taught = pizza.with_phrases([("TOPPING", "MUSHROOMS", "champignons")])
    (parse,) = parser.with_menu(taught).parse([Matcher(taught).match("a large pizza with champignons")])
    assert is_exact_match(parse.best.exr, build_order("LARGE MUSHROOMS", pizza))


def test_parser_abstains_past_its_limits(parsers, matcher):
    texts = ("a coke and " * 40, "two hundred fifty cokes", "a coke", "")
    parses = parsers["bart-exr"].parse(list(map(matcher.match, texts)))
    assert [parse.status for parse in parses] == ["abstained", "abstained", "answered", "answered"]


def test_constraint_replaces_a_token_that_the_menu_forbids(parsers, matcher, pizza):
    toppings = pizza.slots["TOPPING"].model_copy(update={"negatable": False})
    parser = parsers["bart-exr"].with_menu(
        pizza.model_copy(update={"slots": pizza.slots | {"TOPPING": toppings}})
    )
    lattices = [matcher.match("a large pizza with no onions")]
    (unconstrained,), (constrained,) = parser.parse(lattices, constrained=False), parser.parse(lattices)
    assert unconstrained.status is ParseStatus.FAILED
    assert "(NOT (TOPPING ONIONS ) )" in unconstrained.raw_output
    assert constrained.status is ParseStatus.ANSWERED
    assert constrained.confidence < 0.5


def test_entity_resolution_failure_keeps_the_raw_output(parsers, matcher, monkeypatch):
    parser = parsers["bart-top"]
    item, slot = map(parser.vocabulary.get_opening_id, ("PIZZAORDER", "TOPPING"))
    monkeypatch.setattr(
        parser,
        "decode",
        lambda _: [Decoding([item, slot, len(parser.vocabulary), CLOSE_ID, CLOSE_ID, END_ID], 1.0)],
    )
    (parse,) = parser.parse([matcher.match("gravel")])
    assert (parse.status, parse.raw_output) == ("failed", "(ORDER (PIZZAORDER (TOPPING gravel ) ) )")
    assert "entity resolution" in parse.reason


@pytest.mark.parametrize(
    ("device", "precision"), [("cpu", "float32"), pytest.param("cuda", "fast", marks=pytest.mark.cuda)]
)
def test_torch_backend_agrees_with_int8(parser, pizza, samples, device, precision):
    other = type(parser)(pizza, device, precision=precision)
    utterances = create_utterances(parser, samples, with_drafts=True)
    expected = decode_ids(parser, utterances)
    singly = [decode_ids(other, [utterance])[0] for utterance in utterances]
    for actual in (singly, decode_ids(other, [each._replace(draft=()) for each in utterances[:-1]])):
        assert sum(first != second for first, second in zip(actual, expected, strict=False)) <= 1
    assert other.runtime.device.name == device


def test_padding_for_cuda_graphs_changes_nothing(parser, samples, monkeypatch):
    utterances = create_utterances(parser, samples[:5], with_drafts=False)
    expected = decode_ids(parser, utterances)
    monkeypatch.setattr(
        parser.runtime, "get_padded_size", lambda size, minimum=1: 1 << (size - 1).bit_length()
    )
    assert decode_ids(parser, utterances) == expected


def test_decoupled_item_without_slots_is_kept(parsers, matcher, monkeypatch):
    parser = parsers["bart-decoupled"]
    token_ids = [parser.vocabulary.get_opening_id("PIZZAORDER"), CLOSE_ID, END_ID]
    monkeypatch.setattr(parser, "decode", lambda _: [Decoding(token_ids, 1.0)])
    (parse,) = parser.parse([matcher.match("pizza")])
    assert parse.best.exr == read_tree("(ORDER (PIZZAORDER (NUMBER 1 ) ) )")
