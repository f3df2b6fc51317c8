import pytest

from app.ui.trees.difference import align_tree, explain_difference, find_differing_paths
from nlu.trees import read_order

HAM = "(PIZZAORDER (NUMBER 1 ) (TOPPING HAM ) {} )"
COKE = "(DRINKORDER (NUMBER 1 ) (DRINKTYPE COKE ) )"
ONIONS = "(TOPPING ONIONS )"


@pytest.mark.parametrize(
    ("left", "right", "explanation", "paths"),
    [
        (HAM.format(ONIONS) + COKE, COKE + HAM.format(ONIONS), "", set()),
        (
            HAM.format(ONIONS),
            HAM.format(f"(NOT {ONIONS} )"),
            "In the pizza, A has “onions” where B has “no onions”.",
            {(0, 2)},
        ),
        (HAM.format(""), HAM.format("") + COKE, "Only B has “drink: ×1, Coke”.", set()),
        (
            HAM.format("(SIZE SMALL )") + HAM.format(f"(SIZE LARGE ) (HALF {ONIONS} )"),
            HAM.format("(SIZE LARGE )") + HAM.format("(SIZE SMALL )"),
            "In pizza 2, only A has “onions on half”.",
            {(1, 3)},
        ),
        ("(UNDO )", "(CLEAR )", "A has “undo” where B has “clear”.", {(0,)}),
        (COKE + COKE, COKE, "Only A has “drink: ×1, Coke”.", {(1,)}),
    ],
)
def test_differences_are_located_and_explained(pizza, left, right, explanation, paths):
    left, right = read_order(left), read_order(right)
    assert explain_difference("A", left, "B", right, pizza) == explanation
    assert find_differing_paths(left, [right]) == paths


def test_words_between_slots_are_ignored():
    left = read_order("(ORDER hi (PIZZAORDER a (SIZE large ) pie ) please )")
    assert not find_differing_paths(
        left, [read_order("(ORDER hi a (PIZZAORDER (SIZE large ) pie please ) )")]
    )


def test_alignment_puts_items_and_slots_in_the_order_of_the_reference():
    reference = read_order(HAM.format(ONIONS) + COKE)
    tree = read_order(f"{COKE} (PIZZAORDER {ONIONS} (TOPPING BACON ) (NUMBER 1 ) )")
    assert align_tree(tree, reference) == read_order(
        f"(PIZZAORDER (NUMBER 1 ) (TOPPING BACON ) {ONIONS} ) {COKE}"
    )
