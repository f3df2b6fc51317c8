"""A mutable cart that applies the operations of one utterance."""

from collections.abc import Iterable
from dataclasses import replace

from nlu.cart import targeting
from nlu.cart.acts import ALL, ALL_BUT, FIRST, HALF_OF, LAST, MULTIPLES, REST, Edit, Target
from nlu.cart.lines import Line, is_announced, is_defining, is_undescribed
from nlu.cart.revision import accepts_choices, is_item_name, revise_line
from nlu.cart.targeting import EditorRow, RejectionReason, Rows, count_items
from nlu.labels import Act
from nlu.menu import Menu

Selection = tuple[Rows, RejectionReason | None]
"""The rows to edit or, with a reason, the rows that the edit could refer to."""
LinePair = tuple[Line | None, Line | None]
"""A line before and after an edit. None is a line that does not exist."""


class CartEditor:
    def __init__(self, menu: Menu, lines: Iterable[Line] = (), focus: Iterable[int] = ()) -> None:
        self.menu = menu
        focused = set(focus)
        # Removed rows stay in the list, so ordinals keep their meaning throughout the utterance.
        self._rows = [EditorRow(line, index, index in focused) for index, line in enumerate(lines)]
        self._focused = [row for row in self._rows if row.in_focus]
        self._initial_lines = [row.line for row in self._rows]
        self._origin_count = len(self._rows)

    @property
    def rows(self) -> Rows:
        return [row for row in self._rows if not row.is_removed]

    @property
    def is_empty(self) -> bool:
        return all(row.is_removed for row in self._rows)

    def add_line(self, line: Line) -> None:
        self._rows.append(EditorRow(line, self._origin_count, is_new=True))
        self._origin_count += 1
        self._set_focus(self._rows[-1:])

    def remove_focused_rows(self) -> None:
        for row in self._focused:
            row.is_removed = True

    def count_origin_items(self, row: EditorRow) -> int:
        """Return the number of items of the line that `row` was split from."""
        return count_items([other for other in self.rows if other.origin == row.origin])

    def normalize_edit(self, edit: Edit) -> Edit:
        """Convert "remove the olives" to a CHANGE that drops them, and "no Coke" to a REMOVE."""
        target, menu = edit.target, self.menu
        if edit.act is Act.REMOVE and target.choices and target == Target(choices=target.choices):
            if all(menu.slots[each.slot].many and not is_item_name(each, menu) for each in target.choices):
                rows = self.rows
                matches = targeting.match_description(rows, target, menu)
                if not (len(matches) == 1 and targeting.select_identified_rows(matches, rows, target, menu)):
                    return replace(edit, act=Act.CHANGE, target=Target(), dropped=target.choices)
        elif edit.act is Act.CHANGE and not edit.number and all(each.negated for each in edit.choices):
            refused = [replace(each, negated=False) for each in (*edit.dropped, *edit.choices)]
            if refused and is_item_name(refused[0], menu):
                return Edit(
                    Act.REMOVE, replace(target, choices=(*target.choices, refused[0])), span=edit.span
                )
        return self._repair_target(edit) if edit.act is not Act.REMOVE and not target.lines else edit

    def _repair_target(self, edit: Edit) -> Edit:
        """Reinterpret a target that the cart contradicts."""
        target, menu = edit.target, self.menu
        if edit.act is Act.COPY:  # "on another, ham" describes one more item of an announced line
            describes = (
                not target.choices
                and not target.which
                and any(is_defining(each, menu) for each in edit.choices)
            )
            rows = (
                [row for row in self.rows if accepts_choices(row.line.kind, edit.choices, menu)]
                if describes
                else []
            )
            open_rows = [row for row in rows if is_undescribed(row.line, menu) and not row.is_assigned]
            if open_rows and count_items(rows) > 1:
                return replace(
                    edit, act=Act.CHANGE, target=Target(number=edit.number or 1), number=None, kind=None
                )
            return edit
        rows = self.rows
        if not (target.choices and rows) or targeting.match_description(rows, target, menu):
            return edit
        slots = {
            choice.slot for choice in edit.choices if not menu.slots[choice.slot].many
        } - menu.naming_slots
        if edit.act is Act.SWAP and slots >= {choice.slot for choice in target.choices}:  # "large, not small"
            return replace(edit, target=replace(target, choices=()))
        is_partitive = targeting.is_single_target(edit) and not edit.number
        is_addon = not (target.kind or target.which or edit.choices or edit.number) and not any(
            is_item_name(each, menu) for each in target.choices
        )
        if (
            edit.act is Act.CHANGE
            and not edit.dropped
            and (is_addon or (is_partitive and any(is_announced(row.line, menu) for row in rows)))
        ):
            # "the second one ham" and "I'll take the hazelnut" name values, and no existing line
            return replace(edit, target=replace(target, choices=()), choices=(*target.choices, *edit.choices))
        return edit

    def find_rows(self, edit: Edit, guess: bool = False) -> Selection:
        """Resolve the target of `edit`. With `guess`, an ambiguity resolves to the last candidate."""
        target, menu, all_rows = edit.target, self.menu, self.rows
        if target.lines:
            origins = set(target.lines)
            rows = [row for row in all_rows if row.origin in origins]
            return rows, None if rows else RejectionReason.NO_SUCH_LINE
        is_ordinal = (target.which or "").isdecimal()
        matches = targeting.match_description(self._rows if is_ordinal else all_rows, target, menu)
        if not matches:
            return [], RejectionReason.NO_SUCH_LINE
        if target.which == ALL_BUT:
            kept = set(matches)
            return [row for row in all_rows if row not in kept], None
        values = (*edit.choices, *edit.dropped)
        kinds = {
            kind for kind in ([edit.kind] if edit.kind else menu.items) if accepts_choices(kind, values, menu)
        }
        rows = [row for row in matches if row.line.kind in kinds]
        if not rows and not (edit.kind and edit.act in (Act.SWAP, Act.COPY)):
            return matches, RejectionReason.NOT_ALLOWED
        rows = rows or matches
        if target.which == ALL:
            return targeting.select_all_rows(rows, edit, menu), None
        if is_ordinal or target.which == LAST:
            return self._select_by_position(rows, edit)
        if target.which in (REST, HALF_OF) or target.number:
            rows = [row for row in rows if not row.is_assigned]
            if not rows:
                return [], RejectionReason.NO_SUCH_LINE
        likeliest = targeting.select_likeliest_rows(rows, all_rows, edit, menu)
        if group := targeting.select_group_rows(likeliest, rows, edit, menu):
            return group, None
        if (
            len(likeliest) == 1
            or target.number == count_items(likeliest)
            or (target.which == REST and not guess)
        ):
            return likeliest, None
        if guess or edit.act is Act.COPY:
            return likeliest[-1:], None
        return likeliest, RejectionReason.AMBIGUOUS

    def apply_edit(self, edit: Edit, rows: Rows) -> list[LinePair]:
        """Apply `edit` to `rows`, the result of `find_rows`, and return the affected lines."""
        if edit.act is Act.COPY:
            return self._copy_rows(edit, rows)
        if edit.act is Act.SPLIT:
            return self._split_row(edit, rows)
        if len(rows) == 1:
            if half := self._find_half(rows[0], edit):
                halved = tuple(replace(choice, half=half) for choice in edit.choices)
                edit = replace(edit, target=Target(), choices=halved)
            rows = [self._take_share(rows[0], edit)]
        before = [row.line for row in rows]
        if edit.act is Act.REMOVE:
            for row in rows:
                row.is_removed = True
            return [(line, None) for line in before]
        is_single = targeting.is_single_target(edit)
        describes = is_single and any(is_defining(choice, self.menu) for choice in edit.choices)
        for row in rows:
            is_plain = edit.is_plain or (describes and is_undescribed(row.line, self.menu))
            row.line = revise_line(row.line, replace(edit, is_plain=True) if is_plain else edit, self.menu)
            row.is_assigned |= is_single and bool(
                edit.choices or edit.dropped or edit.is_plain or edit.number
            )
        self._set_focus(rows)
        return [(line, row.line) for line, row in zip(before, rows, strict=True)]

    def build_extra_line(self, edit: Edit) -> Line | None:
        """Return the new item of "and one with olives" or "the second with ham" if none is undescribed."""
        rows = [row for row in self.rows if accepts_choices(row.line.kind, edit.choices, self.menu)]
        target = edit.target
        if not (rows and edit.act is Act.CHANGE and edit.choices) or target.choices or target.lines:
            return None
        is_next = target.which in (REST, str(count_items(rows) + 1)) or (target.number and not target.which)
        return self.build_sibling(rows[-1].line, edit) if is_next and rows[-1].is_assigned else None

    def build_sibling(self, line: Line, edit: Edit) -> Line:
        """Return a new item with the single-value choices of `line` and the choices of `edit`."""
        inherited = tuple(choice for choice in line.choices if not self.menu.slots[choice.slot].many)
        target = edit.target
        base = Line(
            line.kind,
            target.number or 1,
            inherited,
            span=edit.span,
            number_span=target.span,
            batch=line.batch,
        )
        return revise_line(base, replace(edit, target=Target()), self.menu)

    def _copy_rows(self, edit: Edit, rows: Rows) -> list[LinePair]:
        factor = MULTIPLES.get(edit.target.which or "", 1) - 1
        copies = [
            Line(
                line.kind,
                factor * line.number or 1,
                line.choices,
                span=edit.span,
                notes=line.notes,
                is_plain=line.is_plain,
            )
            for line in (row.line for row in rows)
        ]
        copies = [revise_line(copy, edit, self.menu) for copy in copies]
        for copy in copies:
            self.add_line(copy)
        return [(None, copy) for copy in copies]

    def _split_row(self, edit: Edit, rows: Rows) -> list[LinePair]:
        """Describe `edit.number` items of a line. Items beyond its count get its initial choices."""
        count, remainder = edit.number or 1, next((row for row in rows if not row.is_assigned), None)
        origin = rows[-1].origin
        is_initial = origin < len(self._initial_lines)
        template = (
            remainder.line if remainder else self._initial_lines[origin] if is_initial else rows[-1].line
        )
        is_plain = edit.is_plain or any(is_defining(choice, self.menu) for choice in edit.choices)
        line = revise_line(template, replace(edit, number=count, is_plain=is_plain), self.menu)
        part = EditorRow(line, origin, is_assigned=True, is_new=True)
        if remainder is None:
            self._rows.insert(self._rows.index(rows[-1]) + 1, part)
        elif count < remainder.line.number:
            remainder.line = replace(template, number=template.number - count, number_span=None)
            self._rows.insert(self._rows.index(remainder), part)
        else:
            self._rows[self._rows.index(remainder)] = part
        self._set_focus([part])
        return [(replace(template, number=min(count, template.number)) if remainder else None, line)]

    def _find_half(self, row: EditorRow, edit: Edit) -> int:
        """Return the half of each item that `edit` is for, if "half" cannot mean half the items; else 0."""
        if edit.target.which not in (HALF_OF, REST) or not all(
            self.menu.slots[each.slot].halves for each in edit.choices
        ):
            return 0
        has_half = any(choice.half for choice in row.line.choices)
        if edit.target.which == HALF_OF:
            return 1 + has_half if has_half or self.count_origin_items(row) % 2 else 0
        return 2 if has_half and not any(choice.half == 2 for choice in row.line.choices) else 0

    def _take_share(self, row: EditorRow, edit: Edit) -> EditorRow:
        """Return the part of `row` that `edit` is for."""
        target = edit.target
        count = self.count_origin_items(row) // 2 if target.which == HALF_OF else target.number
        if (
            not count
            and target.which == REST
            and row.line.number == self.count_origin_items(row) > 1
            and len(self.rows) == 1
        ):
            self._take_items(row, 1)  # "the other one" of a line that has not been split
            return row
        if not count and edit.act is Act.REMOVE:
            count = edit.number
        if not count or target.which == ALL:
            return row
        part = self._take_items(row, count)
        if part is not row and target.number:
            part.line = replace(part.line, number_span=target.span)
        return part

    def _take_items(self, row: EditorRow, count: int) -> EditorRow:
        """Split the first `count` items off `row`, and return their row."""
        line = row.line
        if count >= line.number:
            return row
        part = EditorRow(replace(line, number=count, number_span=None), row.origin, is_removed=row.is_removed)
        row.line, row.is_changed = replace(line, number=line.number - count, number_span=None), True
        self._rows.insert(self._rows.index(row), part)
        return part

    def _select_by_position(self, rows: Rows, edit: Edit) -> Selection:
        """Resolve an ordinal or LAST. It counts lines, or items if the rows are parts of one line."""
        target, menu = edit.target, self.menu
        count = target.number or 1
        has_placeholder = any(is_undescribed(row.line, menu) and row.line.number > 1 for row in rows)
        if target.which == LAST and count == 1 and not has_placeholder:
            return ([row for row in rows if not row.is_assigned] or rows)[-1:], None
        if not target.kind:
            rows = targeting.select_countable_rows(rows, edit, menu)
        by_line = len({row.origin for row in rows}) > 1 and not has_placeholder
        if target.which not in (FIRST, LAST):
            count = 1
        for total in (len(rows), count_items(rows)) if by_line else (count_items(rows),):
            start = max(total - count, 0) if target.which == LAST else int(target.which or 1) - 1
            if start + count <= total or (start < total and total == count_items(rows)):
                is_line_index = by_line and total == len(rows)
                selected = (
                    rows[start : start + count] if is_line_index else self._take_range(rows, start, count)
                )
                selected = [row for row in selected if not row.is_removed]
                return selected, None if selected else RejectionReason.NO_SUCH_LINE
        return [], RejectionReason.NO_SUCH_LINE

    def _take_range(self, rows: Rows, start: int, count: int) -> Rows:
        """Return rows for the `count` items from index `start` of the items of `rows`."""
        selected = []
        for row in rows:
            if start >= row.line.number:
                start -= row.line.number
            elif count > 0:
                if start:
                    self._take_items(row, start)
                selected.append(self._take_items(row, count))
                start, count = 0, count - selected[-1].line.number
        return selected

    def _set_focus(self, rows: Rows) -> None:
        for row in self._focused:
            row.in_focus = False
        for row in rows:
            row.in_focus = row.is_changed = True
        self._focused = rows
