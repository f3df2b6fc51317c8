"""Application of an utterance's operations to a cart."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from nlu import limits
from nlu.cart.acts import Edit, Operation
from nlu.cart.editor import CartEditor
from nlu.cart.lines import Cart, Line, merge_lines
from nlu.cart.revision import convert_to_line
from nlu.cart.targeting import RejectionReason
from nlu.errors import InputError
from nlu.labels import Act
from nlu.menu import Menu


@dataclass(frozen=True, slots=True)
class LineChange:
    before: Line | None
    """None if the line was added."""
    after: Line | None
    """None if the line was removed. Its number counts the changed items, before equal lines merge."""


@dataclass(frozen=True, slots=True)
class RejectedEdit:
    edit: Edit
    reason: RejectionReason
    lines: tuple[int, ...]
    """The indices in the new cart of the lines that the edit could refer to."""


@dataclass(frozen=True, slots=True)
class CartUpdate:
    cart: Cart
    changes: tuple[LineChange, ...]
    rejected: tuple[RejectedEdit, ...]
    focus: tuple[int, ...]
    """The indices of the lines that a pronoun refers to in the next turn."""


def apply_operations(
    cart: Cart, operations: Iterable[Operation], menu: Menu, focus: Iterable[int] = ()
) -> CartUpdate:
    """Apply `operations` in order. Commands other than CLEAR have no effect here."""
    editor = CartEditor(menu, cart, focus)
    batch = 1 + max((line.batch for line in cart), default=0)
    changes: list[LineChange] = []
    rejections: list[tuple[Edit, RejectionReason, list[Line]]] = []

    def add_line(line: Line) -> None:
        line = line if line.batch else replace(line, batch=batch)
        editor.add_line(line)
        changes.append(LineChange(None, line))

    for operation in operations:
        if isinstance(operation, Line):
            add_line(operation)
        elif isinstance(operation, Edit):
            edit = editor.normalize_edit(operation)
            rows, reason = editor.find_rows(edit)
            if reason is None:
                changes += [LineChange(old, new) for old, new in editor.apply_edit(edit, rows) if old != new]
            elif reason is not RejectionReason.AMBIGUOUS and (
                line := editor.build_extra_line(edit) or convert_to_line(edit, menu)
            ):
                add_line(line)
            else:
                rejections.append((edit, reason, [row.line for row in rows]))
        elif operation.act is Act.CLEAR:
            changes += [LineChange(row.line, None) for row in editor.rows]
            editor = CartEditor(menu)

    rows = editor.rows
    lines = merge_lines(row.line for row in rows)
    if any(line.number > limits.MAX_QUANTITY for line in lines):
        raise InputError(f"that makes more of one item than the limit of {limits.MAX_QUANTITY:,}")
    indices = {line.item_key: index for index, line in enumerate(lines)}

    def find_indices(subset: Iterable[Line]) -> tuple[int, ...]:
        return tuple(sorted({indices[key] for line in subset if (key := line.item_key) in indices}))

    focused = [row for row in rows if row.is_changed and (row.in_focus or row.is_new)]
    focused = focused or [row for row in rows if row.in_focus]
    rejected = tuple(RejectedEdit(edit, reason, find_indices(subset)) for edit, reason, subset in rejections)
    return CartUpdate(lines, tuple(changes), rejected, find_indices(row.line for row in focused))
