"""The menu-independent EXR constructors. docs/notations.md describes each."""

from enum import StrEnum


class Act(StrEnum):
    """The function of a part of an utterance. Each value except ADD is also a child label of ORDER."""

    ADD = "ADD"
    CHANGE = "CHANGE"
    SWAP = "SWAP"
    COPY = "COPY"
    REMOVE = "REMOVE"
    CLEAR = "CLEAR"
    UNDO = "UNDO"
    REDO = "REDO"
    CHECKOUT = "CHECKOUT"
    ASK_CART = "ASK_CART"
    ASK_TOTAL = "ASK_TOTAL"
    ASK_OPTIONS = "ASK_OPTIONS"
    YES = "YES"
    NO = "NO"
    CONFIRM = "CONFIRM"
    DESCRIBE = "DESCRIBE"
    SPLIT = "SPLIT"


EDIT_ACTS = (Act.CHANGE, Act.SWAP, Act.COPY, Act.REMOVE)
"""The acts that the customer states as changes to existing lines."""
REFINEMENT_ACTS = (Act.CONFIRM, Act.DESCRIBE, Act.SPLIT)
"""The acts that replace an item when it refers to an existing line."""
CLAUSE_ACTS = tuple(act for act in Act if act not in (Act.DESCRIBE, Act.SPLIT))
"""The acts that a parser can assign to a clause."""

ORDER, NUMBER, NOT, HALF = "ORDER", "NUMBER", "NOT", "HALF"
COMPLEX, QUANTITY, EXTRA, LIGHT = "COMPLEX_TOPPING", "QUANTITY", "EXTRA", "LIGHT"
TARGET, KIND, WHICH, DROP, LINE = "TARGET", "KIND", "WHICH", "DROP", "LINE"

RESERVED_LABELS = frozenset(
    {*Act, ORDER, NUMBER, NOT, HALF, COMPLEX, "COMPLEX", QUANTITY, TARGET, KIND, WHICH, DROP}
) - {*REFINEMENT_ACTS}
"""The labels that a menu cannot define. If it defines another, such as SPLIT, its meaning wins."""
