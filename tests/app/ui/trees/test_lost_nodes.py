from app.ui.trees.lost_nodes import find_lost_nodes
from nlu.trees import Tree


def create_order(text, *items):
    """Each item is a list of (label, value, word); a slot without a word gets no span."""

    def create_slot(label, value, word):
        return Tree(label, (value,), word and (text.index(word), text.index(word) + len(word)))

    return Tree("ORDER", tuple(Tree("ITEM", tuple(create_slot(*slot) for slot in item)) for item in items))


def test_a_shared_word_and_a_computed_number_are_lost():
    text = "three large, one ham and the others bacon"
    large = ("SIZE", "LARGE", "large")
    order = create_order(
        text,
        [("NUMBER", "1", "one"), large, ("TOPPING", "HAM", "ham")],
        [("NUMBER", "2", None), large, ("TOPPING", "BACON", "bacon")],
    )
    paths, explanation = find_lost_nodes(order, text)
    assert paths == {(1, 0), (1, 1)}
    assert "NUMBER 2" in explanation and "“large” belongs to 2 items" in explanation


def test_a_slot_that_another_item_separates_from_its_own_is_lost():
    text = "ham, coke, large"
    order = create_order(
        text, [("TOPPING", "HAM", "ham"), ("SIZE", "LARGE", "large")], [("DRINK", "COKE", "coke")]
    )
    paths, explanation = find_lost_nodes(order, text)
    assert paths == {(0, 1)} and "cannot cross" in explanation


def test_the_default_number_is_not_lost():
    assert find_lost_nodes(
        create_order("ham", [("NUMBER", "1", None), ("TOPPING", "HAM", "ham")]), "ham"
    ) == (set(), "")
