import math
from random import Random

import pytest

from nlu.pcfg.automaton import Automaton
from nlu.pcfg.catalogs import CatalogIndex
from nlu.pcfg.chart import find_derivations
from nlu.pcfg.combinators import Alternation, Catalog, Nonterminal, SemanticAction, Terminal, many, optional
from nlu.pcfg.derivation import LatticeToken
from nlu.pcfg.sampling import sample_terminals
from nlu.pcfg.weights import SMOOTHING_COUNT, estimate_weights


def parse_words(grammar, text, skip_score=-9.0):
    tokens = [
        [LatticeToken(index + 1, word, 0.0, skip_score, word, word)]
        for index, word in enumerate(text.split())
    ]
    return list(find_derivations(Automaton(grammar), tokens, 5))


def push_value(symbol, value):
    return Terminal(symbol, lambda stack, _: (*stack, value))


@pytest.fixture
def balanced():
    """The paper's example: a^n b^n, whose value is n."""
    rule = Nonterminal("S")
    increment = SemanticAction(lambda stack: (*stack[:-1], stack[-1] + 1))
    rule.body = SemanticAction(lambda stack: (*stack, 0)) | Terminal("a") + rule + Terminal("b") + increment
    return rule


@pytest.fixture
def subtraction():
    rule, number = Nonterminal("E"), push_value("9", 9) | push_value("2", 2)
    subtract = SemanticAction(lambda stack: (*stack[:-2], stack[-2] - stack[-1]))
    rule.body = Alternation((rule + Terminal("-") + number + subtract, number), (0.4, 0.6))
    return rule


def test_center_recursion_runs_semantic_actions(balanced):
    best = parse_words(balanced, "a a b b")[0]
    assert best.evaluate() == (2,)
    assert best.log_probability == pytest.approx(3 * math.log(0.5))
    assert str(best.build_tree()) == "(ROOT (S:0.5 (a a ) (S:0.25 (a a ) (b b ) ) (b b ) ) )"


def test_left_recursion_is_left_associative(subtraction):
    best = parse_words(subtraction, "9 - 2 - 2")[0]
    assert best.evaluate() == (5,)
    assert best.log_probability == pytest.approx(math.log(0.4 * 0.4 * 0.6 * 0.5**3))
    assert str(best.build_tree()) == "(ROOT (E:0.2 (E:0.2 (E:0.3 (9 9 ) ) (- - ) (2 2 ) ) (- - ) (2 2 ) ) )"


def test_left_recursion_has_no_depth_limit(subtraction):
    assert parse_words(subtraction, "9" + " - 2" * 500)[0].evaluate() == (9 - 2 * 500,)


def test_indirect_left_recursion_accepts_its_samples():
    first, second = Nonterminal("A"), Nonterminal("B")
    first.body = Alternation((optional(Terminal("p")) + second + Terminal("x"), Terminal("a")), (0.4, 0.6))
    second.body = Alternation((first + Terminal("y"), second + Terminal("z"), Terminal("b")), (0.3, 0.3, 0.4))
    random = Random(0)
    for _ in range(40):
        words = list(sample_terminals(first, random))
        assert list(parse_words(first, " ".join(words), None)[0].build_tree().iterate_leaves()) == words
    assert not parse_words(first, "a x", None)
    (best,) = parse_words(first, "a y z x", None)
    assert best.log_probability == pytest.approx(math.log(0.4 * 0.5 * 0.3 * 0.3 * 0.6))
    assert str(best.build_tree()) == "(ROOT (A:0.2 (B:0.3 (B:0.3 (A:0.6 (a a ) ) (y y ) ) (z z ) ) (x x ) ) )"


def test_cyclic_grammar_terminates():
    rule = Nonterminal("S")
    rule.body = rule + optional(Terminal("b")) | Terminal("a")
    assert len(parse_words(rule, "a b b", None)) == 1


def test_action_before_left_recursion_is_rejected():
    rule = Nonterminal("S")
    rule.body = SemanticAction(lambda stack: stack) + rule + Terminal("a") | Terminal("a")
    with pytest.raises(ValueError, match="left recursion of 'S'"):
        Automaton(rule)


def test_skipped_token_costs_its_skip_score(balanced):
    best = parse_words(balanced, "a x b")[0]
    assert best.evaluate() == (1,)
    assert [token.words for token, transition in best.steps if not transition] == ["x"]
    assert best.log_probability == pytest.approx(2 * math.log(0.5) - 9)


def test_derivations_are_sorted_by_probability():
    word = Alternation((push_value("x", "rare"), push_value("x", "common")), (0.2, 0.8))
    derivations = parse_words(many(word + Terminal(".")), "x . x .")
    assert [derivations[index].evaluate() for index in (0, -1)] == [("common", "common"), ("rare", "rare")]
    scores = [derivation.log_probability for derivation in derivations]
    assert scores == sorted(scores, reverse=True)


def test_estimate_is_smoothed_relative_frequency(balanced):
    estimate_weights(balanced, [parse_words(balanced, "a a a b b b")[0]] * 10)
    expected = (30 + SMOOTHING_COUNT) / (40 + 2 * SMOOTHING_COUNT)
    assert balanced.body.probabilities[1] == pytest.approx(expected, abs=1e-3)


def test_samples_belong_to_grammar(balanced):
    random = Random(0)
    sentences = [list(sample_terminals(balanced, random)) for _ in range(30)]
    assert all(words == ["a"] * (len(words) // 2) + ["b"] * (len(words) // 2) for words in sentences)
    assert len({len(words) for words in sentences}) > 2


def test_catalog_samples_follow_alias_probabilities():
    random, catalog = Random(0), Catalog("C", aliases={"often": 0.9, "seldom": 0.1})
    samples = [next(sample_terminals(catalog, random)) for _ in range(200)]
    assert 165 < samples.count("often") < 195


def test_catalog_index_finds_every_phrase_at_position():
    songs = Catalog(
        "SONG", aliases={f"the song {number}": 1e-5 for number in range(50_000)} | {"the song": 0.5}
    )
    index = CatalogIndex([songs, Catalog("DT", aliases={"the": 1.0})])
    tokens = index.find_tokens(["play", "the", "song", "49999", "now"], 1)
    assert [(token.symbol, token.stop) for token in tokens] == [("DT", 2), ("SONG", 3), ("SONG", 4)]


def test_order_derivation_has_categories_and_probabilities(pcfg, matcher):
    derivation = pcfg.parse([matcher.match("two large pizzas with no ham")])[0].best.derivation
    labels = [node.label.partition(":") for node in derivation.walk()]
    assert {"S", "NP", "PP", "NegP", "CD", "JJ", "NN"} <= {name for name, _, _ in labels}
    assert all(
        0 < float(probability) <= 1 for name, _, probability in labels if name in ("S", "NP", "PP", "NegP")
    )
