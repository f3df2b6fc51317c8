from random import Random

import pytest

from nlu import ASSETS
from nlu.cart.acts import read_operations
from nlu.menu import load_menu
from nlu.neural.grammar import OutputGrammar
from nlu.neural.linearization import CLOSE_ID, END_ID, UNSUPPORTED_ID, OutputVocabulary
from nlu.neural.pairs import PairSource
from nlu.parsing import Notation
from nlu.trees import is_exact_match, read_tree


@pytest.fixture(scope="module")
def vocabulary(pizza):
    return OutputVocabulary.from_menu(pizza)


@pytest.fixture(scope="module")
def grammar(pizza, vocabulary):
    return OutputGrammar(pizza, vocabulary)


@pytest.fixture(scope="module")
def pairs(pizza):
    return PairSource(pizza, seed=1, edit_share=0.5).create_pairs(0, 200)


def list_spans(tree):
    return [(node.label, node.span) for child in tree.subtrees for node in child.walk()]


def test_exr_round_trip(pairs, vocabulary, grammar):
    linearized = [(pair, vocabulary.linearize_exr(pair.exr)[0]) for pair in pairs]
    supported = [(pair, ids) for pair, ids in linearized if UNSUPPORTED_ID not in ids]
    assert len(supported) > 0.9 * len(pairs)
    for pair, ids in supported:
        assert grammar.accepts(Notation.EXR, len(pair.words), ids), pair
        assert is_exact_match(vocabulary.build_tree(ids), pair.exr)


def test_top_round_trip_keeps_the_spans(pairs, vocabulary, grammar):
    for pair in (pair for pair in pairs if pair.top and not pair.lossy):
        ids = vocabulary.linearize_top(pair.top, len(pair.words))
        assert [each - len(vocabulary) for each in ids if each >= len(vocabulary)] == list(
            range(len(pair.words))
        )
        assert list_spans(vocabulary.build_tree(ids)) == list_spans(pair.top)


@pytest.mark.parametrize("menu_name", ["pizza", "ice-cream"])
def test_every_exr_that_the_grammar_accepts_is_valid(menu_name):
    menu, random = load_menu(ASSETS / "menus" / f"{menu_name}.toml"), Random(0)
    vocabulary = OutputVocabulary.from_menu(menu)
    grammar = OutputGrammar(menu, vocabulary)
    for _ in range(300):
        state, ids = grammar.get_start_state(Notation.EXR, 0), []
        while not state.is_final:
            groups = (vocabulary.leaves, vocabulary.openings, (CLOSE_ID, END_ID))
            allowed = [
                found for group in groups if (found := [each for each in group if state.advance(each)])
            ]
            ids.append(random.choice(random.choice(allowed)))  # raises at a dead end
            state = state.advance(ids[-1])
        assert len(read_operations(vocabulary.build_tree(ids), menu)) == len(
            vocabulary.build_tree(ids).children
        )


@pytest.mark.parametrize(
    "item",
    [
        "(PIZZAORDER (SIZE LARGE ) )",
        "(PIZZAORDER (NUMBER 1 ) (SIZE LARGE ) (SIZE SMALL ) )",
        "(PIZZAORDER (NUMBER 1 ) (DRINKTYPE COKE ) )",
        "(PIZZAORDER (NUMBER 1 ) (NOT (SIZE LARGE ) ) )",
        "(PIZZAORDER (NUMBER 1 ) (COMPLEX_TOPPING (TOPPING HAM ) ) )",
        "(PIZZAORDER (NUMBER 1 ) (TOPPING HAM ) (TOPPING HAM ) )",
        "(PIZZAORDER (NUMBER 101 ) )",
        "(TOPPING HAM )",
    ],
)
def test_grammar_rejects_invalid_exr(vocabulary, grammar, item):
    assert not grammar.accepts(Notation.EXR, 0, vocabulary.linearize_exr(read_tree(f"(ORDER {item} )"))[0])


def test_top_copies_every_word_in_order_and_decoupled_only_slot_words(vocabulary, grammar):
    item, size = map(vocabulary.get_opening_id, ("PIZZAORDER", "SIZE"))
    first, second = len(vocabulary), len(vocabulary) + 1
    full = [item, first, size, second, CLOSE_ID, CLOSE_ID, END_ID]
    decoupled = [item, size, second, CLOSE_ID, CLOSE_ID, END_ID]
    swapped = [item, second, size, first, CLOSE_ID, CLOSE_ID, END_ID]
    assert [grammar.accepts(Notation.TOP, 2, ids) for ids in (full, decoupled, swapped)] == [
        True,
        False,
        False,
    ]
    assert [grammar.accepts(Notation.DECOUPLED, 2, ids) for ids in (full, decoupled)] == [False, True]
