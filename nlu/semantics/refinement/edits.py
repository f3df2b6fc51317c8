"""Refinement of edits: bare counts and add-ons, replaced toppings, and "the same"."""

from collections.abc import Sequence
from dataclasses import replace

from nlu.cart import Choice, Line
from nlu.cart.acts import ALL, LAST, REST, Command, Edit, Operation, Target
from nlu.cart.editor import CartEditor
from nlu.cart.lines import is_announced, is_defining
from nlu.cart.revision import accepts_choices, convert_to_line, revise_line
from nlu.cart.targeting import RejectionReason, is_single_target, match_description
from nlu.labels import Act
from nlu.matching.lattice import MentionType
from nlu.semantics.cues import get_token_range, has_marker, match_marker
from nlu.semantics.refinement.state import RefinementState


def modifies_unavailable_dish(operation: Operation, state: RefinementState) -> bool:
    """Return whether a bare count, size or add-on is for the off-menu dish of the previous turn."""
    lattice, menu = state.lattice, state.menu
    if (
        not state.context.follows_unavailable
        or isinstance(operation, Command)
        or operation.act not in (Act.ADD, Act.CHANGE)
    ):
        return False
    if any(
        each.find_candidate(MentionType.KIND, MentionType.NAME, MentionType.SELECTOR)
        for each in lattice.best_path
    ):
        return False
    if not (choices := operation.choices):
        return not has_marker("RECOUNTING", lattice)
    accepting = [line for line in state.context.cart if accepts_choices(line.kind, choices, menu)]
    if any(is_defining(choice, menu) or choice.negated for choice in choices):
        is_counted = isinstance(operation, Line) and operation.number_span
        return has_marker("MODIFYING", lattice) and not (is_counted or accepting)
    return all(
        not menu.slots[each.slot].many and all(line.get_choices(each.slot) for line in accepting)
        for each in choices
    )


def refine_leading_edits(operations: Sequence[Operation], state: RefinementState) -> list[Operation]:
    """Refine the edits before the first item, and apply them to `state.lines`."""
    editor = CartEditor(state.menu, state.context.cart, state.context.focus)
    refined = list(operations)
    for position, operation in enumerate(operations):
        if isinstance(operation, Line):
            break
        if isinstance(operation, Edit):
            refined[position] = edit = _refine_edit(operation, editor, state, is_first=not position)
            if isinstance(edit, Edit) and operations[position + 1 :]:
                edit = editor.normalize_edit(edit)
                rows, reason = editor.find_rows(edit)
                if reason is None:
                    editor.apply_edit(edit, rows)
                # Of a line that was split, the last row is the undescribed remainder.
                state.lines = {row.origin: row.line for row in editor.rows if row.origin in state.lines}
    return refined


def _refine_edit(edit: Edit, editor: CartEditor, state: RefinementState, is_first: bool) -> Edit | Line:
    target = edit.target
    if target.which in ("2", LAST) and has_marker("PENULTIMATE", state.lattice):
        rows = match_description(editor.rows, target, state.menu)
        return replace(edit, target=Target(lines=(rows[-2].origin,))) if rows[1:] else edit
    if edit.act in (Act.CHANGE, Act.COPY) and not target.choices and has_marker("SAME", state.lattice):
        return _repeat_description(edit, state) or edit
    if edit.act is not Act.CHANGE:
        return edit
    if (
        target.number and edit == Edit(Act.CHANGE, Target(number=target.number)) and not edit.is_plain
    ):  # "three."
        return replace(edit, target=Target(), number=target.number, number_span=target.span)
    defining = [choice for choice in edit.choices if is_defining(choice, state.menu)]
    if defining and not edit.dropped:
        if is_first and (description := _describe_placeholders(edit, defining, state)):
            return description
        if replaced := _find_replaced_choices(edit, defining[0], editor, state):
            return replace(edit, dropped=replaced)
    if target.choices and not target.which:
        edit = editor.normalize_edit(edit)
        if editor.find_rows(edit)[1] is RejectionReason.NO_SUCH_LINE:
            return convert_to_line(edit, state.menu) or edit
    return edit


def _describe_placeholders(edit: Edit, defining: list[Choice], state: RefinementState) -> Edit | None:
    """Direct bare toppings to the announced lines, unless "with" or "and" extends the line in focus."""
    menu, kind = state.menu, edit.target.kind
    if edit.target != Target(kind) or edit.number:
        return None
    announced = {
        index: line
        for index, line in state.lines.items()
        if is_announced(line, menu)
        and kind in (None, line.kind)
        and accepts_choices(line.kind, edit.choices, menu)
    }
    start = get_token_range(state.lattice, edit.span).start
    is_qualified = all(choice.quantity for choice in defining)
    extends_focus = is_qualified or has_marker("EXTENDING", state.lattice, 0, start)
    if not announced or (extends_focus and not set(state.context.focus) <= announced.keys()):
        return None
    target = Target(lines=tuple(state.select_batch(announced)))
    return replace(edit, act=Act.DESCRIBE, target=target, is_plain=not is_qualified)


def _find_replaced_choices(
    edit: Edit, value: Choice, editor: CartEditor, state: RefinementState
) -> tuple[Choice, ...]:
    """Return the toppings that `edit` replaces in "make the ham one a veggie" or "the second just cheese".

    A bare description of an announced line, followed by one of "the other", was for the first item only.
    """
    target, menu, lattice = edit.target, state.menu, state.lattice
    if (
        not (is_single_target(edit) or target.choices)
        or value.quantity
        or value.half
        or has_marker("ADDING", lattice)
    ):
        return ()
    rows = [
        row
        for row in match_description(editor.rows, target, menu)
        if accepts_choices(row.line.kind, edit.choices, menu)
    ]
    if len(rows) != 1 or menu.items[(line := rows[0].line).kind].named_by:
        return ()
    is_next_item = (
        line.is_plain and line.number > 1 and target.which in (REST, LAST, "2") and not rows[0].is_assigned
    )
    if not (
        is_next_item or match_marker("REPLACING", lattice, get_token_range(lattice, value.span).start - 1)
    ):
        return ()
    kept = {choice.entity for choice in edit.choices}
    return tuple(
        each
        for each in line.choices
        if is_defining(each, menu) and not each.quantity and each.entity not in kept
    )


def _repeat_description(edit: Edit, state: RefinementState) -> Edit | None:
    """Return the edit for "the second one the same": the line in focus describes an announced item."""
    described = {index: line for index, line in state.lines.items() if not is_announced(line, state.menu)}
    if not described:
        return None
    source = described[next((index for index in state.context.focus if index in described), max(described))]
    for index, line in state.lines.items():
        if index not in described and (line.kind, line.batch) == (source.kind, source.batch):
            choices = revise_line(source, replace(edit, kind=None), state.menu).choices
            number = (
                line.number if edit.target.which in (ALL, REST) else edit.target.number or edit.number or 1
            )
            return Edit(Act.SPLIT, Target(lines=(index,)), number, choices, span=edit.span)
    # An earlier edit of the utterance, such as "the second one", has already made the copy.
    has_copied = edit.act is Act.COPY and state.lines != dict(enumerate(state.context.cart))
    return replace(edit, act=Act.CHANGE) if has_copied else None
