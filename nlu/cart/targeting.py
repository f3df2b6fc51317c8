"""Resolution of an edit's target to rows of the cart."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from nlu.cart.acts import ALL, HALF_OF, REST, Edit, Target
from nlu.cart.lines import Choice, Line, find_missing_slots, is_announced, is_defining, is_undescribed
from nlu.cart.revision import find_choice, find_exclusive_choice, revise_line
from nlu.labels import Act
from nlu.menu import Menu


class RejectionReason(StrEnum):
    AMBIGUOUS = "ambiguous"
    NO_SUCH_LINE = "no such line"
    NOT_ALLOWED = "not allowed"


@dataclass(eq=False, slots=True)
class EditorRow:
    """A line and its state during one utterance."""

    line: Line
    origin: int
    """The index of the line at the start of the utterance. Rows split from one line have the same origin."""
    in_focus: bool = False
    is_assigned: bool = False
    """Whether an edit of this utterance selected the row, which excludes it from "the others"."""
    is_new: bool = False
    is_changed: bool = False
    is_removed: bool = False

    @property
    def group(self) -> int:
        """Equal for rows that were ordered together."""
        return self.line.batch or -1 - self.origin


Rows = list[EditorRow]


def count_items(rows: Sequence[EditorRow]) -> int:
    return sum(row.line.number for row in rows)


def prefer_rows(rows: Rows, predicate: Callable[[Line], object]) -> Rows:
    """Return the rows whose line satisfies `predicate`, or all `rows` if none does."""
    return [row for row in rows if predicate(row.line)] or rows


def match_description(rows: Rows, target: Target, menu: Menu) -> Rows:
    """Return the rows that have the kind and the choices of `target`."""
    rows = [row for row in rows if target.kind in (None, row.line.kind)]
    for choice in target.choices:
        if choice.negated:
            rows = [row for row in rows if choice in row.line.choices]
        else:
            exact = [
                row
                for row in rows
                if any(each.value == choice.value for each in row.line.get_choices(choice.slot))
            ]
            rows = exact or [row for row in rows if find_choice(row.line, choice, menu)]
    return rows


def select_main_rows(rows: Rows, edit: Edit, menu: Menu) -> Rows:
    """Prefer the kinds that require a slot of `edit`: a size is for the item that must have one."""
    slots = {choice.slot for choice in edit.choices}
    return prefer_rows(rows, lambda line: slots.intersection(menu.items[line.kind].required))


def select_countable_rows(rows: Rows, edit: Edit, menu: Menu) -> Rows:
    """Return the rows that "all" and ordinals range over."""
    main_rows = select_main_rows(rows, edit, menu)
    return main_rows if count_items(main_rows) > 1 else rows


def select_all_rows(rows: Rows, edit: Edit, menu: Menu) -> Rows:
    if edit.dropped:
        rows = prefer_rows(rows, lambda line: all(find_choice(line, each, menu) for each in edit.dropped))
    return rows if edit.number and not edit.choices else select_countable_rows(rows, edit, menu)


def select_likeliest_rows(rows: Rows, all_rows: Rows, edit: Edit, menu: Menu) -> Rows:
    """Narrow `rows` by successive preferences. More than one row in the result is an ambiguity."""
    target = edit.target
    referring = [choice for choice in edit.choices if choice.negated or choice.quantity or edit.number]
    if not (target.number or target.which == REST) or edit.dropped:
        for choice in (*edit.dropped, *referring):
            rows = [row for row in rows if find_choice(row.line, choice, menu)] or rows
    split_origins = {row.origin for row in all_rows if row.is_assigned}
    if target.number or target.which:
        rows = [row for row in rows if row.origin in split_origins] or rows
        if not edit.dropped and edit.act is Act.CHANGE:
            rows = prefer_rows(rows, lambda line: is_undescribed(line, menu))
            rows = prefer_rows(rows, lambda line: is_announced(line, menu))
    if target.number or target.which == HALF_OF:
        rows = prefer_rows(rows, lambda line: line.number > (target.number or 1))
    if target.which == REST and not split_origins:
        rows = select_main_rows(rows, edit, menu)
        return [row for row in rows if not row.in_focus] or rows
    single_slots = {choice.slot for choice in edit.choices if not menu.slots[choice.slot].many}
    if single_slots and not any(
        single_slots.intersection(find_missing_slots(row.line, menu)) for row in rows
    ):
        rows = [row for row in rows if row.in_focus] or rows
    rows = prefer_rows(
        rows,
        lambda line: any(
            slot in menu.items[line.kind].required or line.get_choices(slot) for slot in single_slots
        ),
    )
    rows = prefer_rows(rows, lambda line: any(not line.get_choices(slot) for slot in single_slots))
    if edit.act is not Act.COPY and rows[1:]:
        changed = prefer_rows(rows, lambda line: revise_line(line, edit, menu) != line)
        # "I said ham" repeats the description of the line in focus, and describes no further item.
        repeats = edit.act is Act.SWAP and all(is_announced(row.line, menu) for row in changed)
        rows = rows if repeats else changed
    if target.choices and len(identified := select_identified_rows(rows, all_rows, target, menu)) == 1:
        return identified
    return [row for row in rows if row.in_focus] or rows


def select_identified_rows(rows: Rows, all_rows: Rows, target: Target, menu: Menu) -> Rows:
    """Return the rows that `target` names among others of their kind: by a style or by all their add-ons."""
    entities = {choice.entity for choice in target.choices}
    is_style = not any(menu.slots[slot].qualifiable for slot, _ in entities)
    kind_counts = Counter(row.line.kind for row in all_rows)

    def is_identified(line: Line) -> bool:
        add_ons = {each.entity for each in line.choices if menu.slots[each.slot].many and not each.negated}
        return kind_counts[line.kind] > 1 and (is_style or add_ons <= entities)

    return [row for row in rows if is_identified(row.line)]


def select_group_rows(anchors: Rows, rows: Rows, edit: Edit, menu: Menu) -> Rows:
    """Return the rows for a size or a crust without a target: those ordered with `anchors` that lack one.

    If none lacks it, the parts of one announced line all change. The result is empty for any other edit.
    """
    is_bare = (
        edit.act is Act.CHANGE
        and edit.target == Target(edit.target.kind)
        and not (edit.number or edit.dropped)
    )
    if not (is_bare and edit.choices and len({row.group for row in anchors}) == 1):
        return []
    anchor = anchors[0]

    def is_shared(choice: Choice) -> bool:
        is_option = (
            choice.slot in menu.items[anchor.line.kind].required or menu.get_entry(*choice.entity).group
        )
        return bool(is_option) and not (choice.negated or is_defining(choice, menu))

    if not all(map(is_shared, edit.choices)):
        return []
    group = [row for row in rows if row.group == anchor.group and row.line.kind == anchor.line.kind]
    lacking = [
        row for row in group if not all(find_exclusive_choice(row.line, each, menu) for each in edit.choices)
    ]
    return lacking or (group if all(row.line.is_plain for row in group) else [])


def is_single_target(edit: Edit) -> bool:
    """Return whether `edit` selects a part of the cart, as "one of them" and "the second" do."""
    return bool(edit.target.number or edit.target.which not in (None, ALL))


def is_ordinal(edit: Edit) -> bool:
    return (edit.target.which or "").isdecimal()
