"""Application of the edits that refer to items of the same utterance, so that only their result remains."""

from collections.abc import Sequence
from dataclasses import replace

from nlu.cart import Line
from nlu.cart.acts import ALL, REST, Edit, Operation, Target
from nlu.cart.editor import CartEditor
from nlu.cart.revision import convert_to_line
from nlu.cart.targeting import RejectionReason, Rows, count_items, is_ordinal
from nlu.labels import Act
from nlu.menu import Menu
from nlu.trees import merge_spans


def fold_edits(operations: Sequence[Operation], menu: Menu, ongoing: bool) -> list[Operation]:
    """Return the other operations around the utterance's final items. `ongoing`: the cart has lines."""
    editor = CartEditor(menu)
    before: list[Operation] = []
    after: list[Operation] = []
    deferred: list[Edit] = []
    has_items = any(isinstance(operation, Line) for operation in operations)
    for operation in operations:
        if isinstance(operation, Line):
            editor.add_line(operation)
            continue
        unfolded = before if editor.is_empty else after
        if isinstance(operation, Edit):
            edit = editor.normalize_edit(operation)
            if (
                has_items
                and not ongoing
                and editor.is_empty
                and _is_general(edit)
                and not (edit.kind or is_ordinal(edit))
            ):
                deferred.append(edit)  # "no onions on anything, please: two large ..."
            elif not (_try_edit(editor, edit, ongoing) or (not ongoing and _apply_as_request(editor, edit))):
                unfolded.append(operation)
        elif operation.act is Act.UNDO and not editor.is_empty:
            editor.remove_focused_rows()
        elif operation.act is Act.CLEAR:
            editor, before, after, ongoing = CartEditor(menu), [operation], [], False
        else:
            unfolded.append(operation)
    for edit in deferred:
        _apply_deferred(editor, edit)
    return [*before, *(row.line for row in editor.rows), *after]


def _is_general(edit: Edit) -> bool:
    return edit.act is Act.CHANGE and not (edit.target.choices or edit.target.kind)


def _try_edit(editor: CartEditor, edit: Edit, ongoing: bool) -> bool:
    """Apply `edit` if it refers to the items of this utterance. Return whether it did."""
    which = edit.target.which
    if ongoing and which and which.isdecimal() and count_items(editor.rows) < 2:
        return False
    rows, reason = editor.find_rows(edit, guess=True)
    if not editor.is_empty and _is_general(edit) and (edit.target.number or which == REST) and edit.choices:
        template = (rows or editor.rows)[-1]
        choices = template.line.choices
        follows_values = edit.target.span and edit.span and edit.target.span[0] > edit.span[0]  # "ham on one"
        is_only_item = (
            len(rows) == 1 and editor.count_origin_items(template) == 1 and choices and not follows_values
        )
        if reason is RejectionReason.NO_SUCH_LINE or (
            not reason and is_only_item and not any(each.half for each in choices)
        ):
            editor.add_line(editor.build_sibling(template.line, edit))
            return True
    if reason:
        if reason is RejectionReason.NO_SUCH_LINE and not ongoing and (line := editor.build_extra_line(edit)):
            editor.add_line(line)
            return True
        return False
    rows = _select_unspecified(rows, edit, editor.menu) if which == ALL else rows
    editor.apply_edit(edit, rows)
    for row in editor.rows if edit.act is not Act.COPY else ():
        if row.in_focus:
            row.line = replace(
                row.line, span=edit.span if row.is_assigned else merge_spans([row.line.span, edit.span])
            )
    return True


def _apply_as_request(editor: CartEditor, edit: Edit) -> bool:
    """With an empty cart, a target that matches nothing is a request: "I'd like the spicy"."""
    target, slots = edit.target, editor.menu.slots
    has_only_addons = target.choices and all(slots[choice.slot].many for choice in target.choices)
    if edit.act is Act.CHANGE and has_only_addons and not (target.kind or target.number or edit.number):
        request = replace(edit, target=Target(), choices=(*target.choices, *edit.choices))
        if _try_edit(editor, request, ongoing=False):
            return True
    if any(slots[choice.slot].many and not choice.negated for choice in edit.choices):
        # An ordinal only enumerates the items: "first a large ham, second a small tuna".
        edit = replace(edit, target=replace(target, which=None), number=edit.number or target.number or 1)
    if line := convert_to_line(edit, editor.menu):
        editor.add_line(line)
    return line is not None


def _apply_deferred(editor: CartEditor, edit: Edit) -> None:
    """Apply an edit that preceded the items to all of them. An item's own option takes precedence."""
    slots, rows = editor.menu.slots, editor.rows
    choices = tuple(
        choice
        for choice in edit.choices
        if slots[choice.slot].many or not all(row.line.get_choices(choice.slot) for row in rows)
    )
    target = replace(edit.target, which=edit.target.which or ALL)
    _try_edit(editor, replace(edit, target=target, choices=choices), ongoing=False)


def _select_unspecified(rows: Rows, edit: Edit, menu: Menu) -> Rows:
    """Exclude the lines with their own option or number from "all large" and "two of each"."""
    if edit.number:
        return [row for row in rows if not row.line.number_span] or rows
    single_slots = [choice.slot for choice in edit.choices if not menu.slots[choice.slot].many]
    return [row for row in rows if not any(map(row.line.get_choices, single_slots))] or rows
