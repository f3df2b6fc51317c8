import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlu import limits
from nlu.errors import InputError
from nlu.semantics.resolution import resolve
from nlu.trees import Tree, is_exact_match, read_order, read_tree
from nlu.trees.top import decouple_top

words = st.text("abcXY_2.", min_size=1, max_size=4)
trees = st.recursive(
    st.builds(Tree, words),
    lambda inner: st.builds(Tree, words, st.lists(inner | words, max_size=4).map(tuple)),
    max_leaves=12,
)
TOP = read_tree(
    "(ORDER get me (PIZZAORDER (SIZE extra large ) pie with (COMPLEX_TOPPING (QUANTITY lots of )"
    " (TOPPING ham ) ) but no (NOT (TOPPING black olives ) ) ) and (DRINKORDER (NUMBER two )"
    " (VOLUME two liter ) (DRINKTYPE cokes ) ) )"
)


@given(trees)
def test_a_printed_tree_reads_back(tree):
    assert read_tree(str(tree)) == tree


@given(st.text("() aé\n\x00"))
def test_any_text_is_a_tree_or_a_clear_error(text):
    try:
        tree = read_order(text)
    except InputError as error:
        assert "bracket" in str(error)
    else:
        assert tree.label == "ORDER"


def test_exact_match_ignores_order_case_root_and_the_name_of_complex():
    ours = read_order("(ORDER (A (N 1 ) (COMPLEX_TOPPING (Q X ) (T Y ) ) ) (B ) )")
    assert is_exact_match(ours, read_order("(b) (a (COMPLEX (t y) (q x)) (n 1))"))
    assert not is_exact_match(ours, read_order("(B) (B) (A (N 1 ) (COMPLEX (Q X ) (T Y ) ) )"))


def test_a_tree_past_the_depth_limit_is_refused():
    with pytest.raises(InputError, match=str(limits.MAX_TREE_DEPTH)):
        read_tree("(A " * 10_000 + ")" * 10_000)


def test_decoupling_keeps_only_the_words_in_slots():
    assert (
        " ".join(decouple_top(TOP).iterate_leaves())
        == "extra large lots of ham black olives two two liter cokes"
    )


@pytest.mark.parametrize("top", [TOP, decouple_top(TOP)])
def test_resolution_finds_entities_and_adds_the_default_number(top, matcher):
    assert str(resolve(top, matcher)) == (
        "(ORDER (PIZZAORDER (NUMBER 1 ) (SIZE EXTRA_LARGE ) (COMPLEX_TOPPING (QUANTITY EXTRA )"
        " (TOPPING HAM ) ) (NOT (TOPPING OLIVES ) ) )"
        " (DRINKORDER (NUMBER 2 ) (VOLUME 2 LITER ) (DRINKTYPE COKE ) ) )"
    )


def test_resolution_names_words_that_are_no_entity(matcher):
    with pytest.raises(InputError, match="gravel"):
        resolve(read_tree("(ORDER (PIZZAORDER (TOPPING gravel ) ) )"), matcher)
