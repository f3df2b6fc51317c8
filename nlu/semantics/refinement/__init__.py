"""Refinement of an utterance's operations against the cart.

Customers announce items, describe them and repeat them. An item that refers to an existing line becomes a
DESCRIBE, SPLIT or CONFIRM edit of that line. docs/notations.md states the rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from nlu.cart import Line
from nlu.cart.acts import Command, Operation
from nlu.cart.lines import is_announced, is_undescribed
from nlu.context import DialogueContext
from nlu.labels import Act
from nlu.matching.lattice import Lattice
from nlu.menu import Menu
from nlu.semantics.refinement.edits import modifies_unavailable_dish, refine_leading_edits
from nlu.semantics.refinement.items import refine_items
from nlu.semantics.refinement.state import RefinementState, has_described_sibling

__all__ = ["Refinement", "describes_placeholder", "refine_operations"]

_RECAP = Command(Act.CONFIRM)


@dataclass(frozen=True, slots=True)
class Refinement:
    operations: tuple[Operation, ...]
    is_guess: bool = False
    """Whether another reading of an item, such as an addition instead of a recount, is also plausible."""


def describes_placeholder(operations: Sequence[Operation], menu: Menu, context: DialogueContext) -> bool:
    """Return whether the first item describes a part of an announced line.

    The edits of such an utterance ("all of them", "the others") refer to that whole line.
    """
    first = next((operation for operation in operations if isinstance(operation, Line)), None)
    if first is None or is_announced(first, menu):
        return False
    placeholders = (line for line in context.cart if line.kind == first.kind and is_undescribed(line, menu))
    return any(
        line.number > first.number or has_described_sibling(line, context.cart, menu) for line in placeholders
    )


def refine_operations(
    operations: Sequence[Operation], lattice: Lattice, menu: Menu, context: DialogueContext
) -> Refinement:
    is_recap = _RECAP in operations
    operations = [operation for operation in operations if operation != _RECAP]
    state = RefinementState(lattice, menu, context, dict(enumerate(context.cart)))
    if len(operations) == 1 and modifies_unavailable_dish(operations[0], state):
        return Refinement(())
    resets_cart = any(operation.act in (Act.CLEAR, Act.UNDO, Act.REDO) for operation in operations)
    if not context.cart or resets_cart or context.question == "which":
        return Refinement(tuple(operations))
    operations = refine_leading_edits(operations, state)
    if is_recap or not context.checked_out:
        operations = refine_items(operations, state, is_recap)
    return Refinement(tuple(operations), state.is_guess)
