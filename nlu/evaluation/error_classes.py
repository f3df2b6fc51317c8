"""Classification of a wrong answer by its coarsest difference from the label."""

from collections import Counter
from enum import StrEnum

from nlu.labels import NOT, NUMBER, QUANTITY
from nlu.trees import Tree, canonicalize


class ErrorClass(StrEnum):
    ABSTAINED = "abstained"
    ILL_FORMED = "ill-formed output"
    ENTITY_RESOLUTION = "entity resolution"
    MISSING_ITEM = "missing item"
    EXTRA_ITEM = "extra item"
    NUMBER = "wrong number"
    MISSING_VALUE = "missing value"
    EXTRA_VALUE = "extra value"
    WRONG_VALUE = "wrong value"
    QUANTITY = "wrong qualifier"
    NEGATION = "wrong negation"
    ATTACHMENT = "wrong attachment"


def classify_difference(answer: Tree, expected: Tree) -> ErrorClass:
    """Return the class of the difference between two orders that are not an exact match."""
    if len(answer.subtrees) != len(expected.subtrees):
        return (
            ErrorClass.MISSING_ITEM
            if len(answer.subtrees) < len(expected.subtrees)
            else ErrorClass.EXTRA_ITEM
        )
    actual_values, expected_values = _count_values(answer), _count_values(expected)
    missing, extra = expected_values - actual_values, actual_values - expected_values
    if missing or extra:
        return (
            ErrorClass.WRONG_VALUE
            if missing and extra
            else ErrorClass.MISSING_VALUE
            if missing
            else ErrorClass.EXTRA_VALUE
        )
    for label, error_class in (
        (NUMBER, ErrorClass.NUMBER),
        (QUANTITY, ErrorClass.QUANTITY),
        (NOT, ErrorClass.NEGATION),
    ):
        if _count_nodes(answer, label) != _count_nodes(expected, label):
            return error_class
    return ErrorClass.ATTACHMENT


def _count_values(order: Tree) -> Counter[str]:
    slots = (node for item in order.subtrees for slot in item.subtrees for node in slot.walk())
    return Counter(
        canonicalize(node)
        for node in slots
        if not node.subtrees and node.label.upper() not in (NUMBER, QUANTITY)
    )


def _count_nodes(order: Tree, label: str) -> Counter[str]:
    return Counter(canonicalize(node) for node in order.walk() if node.label.upper() == label)
