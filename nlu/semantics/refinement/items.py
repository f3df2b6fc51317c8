"""Refinement of items: restatements of described lines, and descriptions of announced ones."""

from collections.abc import Sequence
from dataclasses import replace

from nlu.cart import Choice, Line
from nlu.cart.acts import Edit, Operation
from nlu.cart.lines import is_announced, is_undescribed
from nlu.cart.revision import accepts_choices, find_choice
from nlu.labels import Act
from nlu.semantics.refinement.options import refine_options
from nlu.semantics.refinement.state import (
    Lines,
    RefinementState,
    Replacements,
    count_line_items,
    has_described_sibling,
)
from nlu.semantics.refinement.surface import ItemSurface, read_markers, read_surfaces


def refine_items(operations: Sequence[Operation], state: RefinementState, is_recap: bool) -> list[Operation]:
    """Replace each item that refers to a line of the cart with its edits."""
    if not (lines := [operation for operation in operations if isinstance(operation, Line)]):
        return list(operations)
    items = [_infer_kind(item, state) for item in read_surfaces(lines, state.lattice)]
    state.markers = read_markers(items, state.lattice, is_recap)
    by_kind = {kind: state.filter_lines(kind) for kind in dict.fromkeys(item.line.kind for item in items)}
    replacements: Replacements = {}
    for kind, existing in by_kind.items():
        if existing:
            same_kind = [item for item in items if item.line.kind == kind]
            replacements |= _refine_kind(same_kind, existing, state, has_new_kind=not all(by_kind.values()))
    refined: list[Operation] = []
    surfaces = iter(items)
    for operation in operations:
        refined += (replacements.get(next(surfaces)) if isinstance(operation, Line) else None) or [operation]
    return refined


def _infer_kind(item: ItemSurface, state: RefinementState) -> ItemSurface:
    """Give an item without a noun or a name, such as "a large", the kind of a line that accepts it."""
    line = item.line
    if item.has_head or state.filter_lines(line.kind):
        return item
    for index in (*state.context.question_lines, *state.context.focus):
        other = state.lines.get(index)
        if (
            other
            and accepts_choices(other.kind, line.choices, state.menu)
            and (item.count or 0) <= other.number
        ):
            return replace(item, line=replace(line, kind=other.kind))
    return item


def _refine_kind(
    items: list[ItemSurface], lines: Lines, state: RefinementState, has_new_kind: bool
) -> Replacements:
    """Refine `items` against `lines`, which all have one kind."""
    is_same_total = sum(item.line.number for item in items) == count_line_items(lines) > 1
    is_whole_order = is_same_total and len(items) == 1 and is_undescribed(items[0].line, state.menu)
    if is_whole_order or not any(state.get_content(item.line) or item.line.is_plain for item in items):
        return refine_options(items, lines, state)
    is_full_recap = is_same_total and len(items) > 1 and not state.markers.is_continuing
    placeholders = {index: line for index, line in lines.items() if _is_placeholder(index, items, state)}
    replacements: Replacements = {}
    if is_full_recap or state.markers.is_recap or not placeholders:
        described = {index: line for index, line in lines.items() if index not in placeholders}
        matches = _match_items(items, described, state, is_full_recap)
        has_new_item = has_new_kind or len(matches) < len(items)
        for item, index in matches.items():
            if edit := _restate_line(item, index, state, is_full_recap, has_new_item):
                replacements[item] = [edit]
    remaining = [item for item in items if item not in replacements]
    placeholders = placeholders or _find_divisible_line(remaining, lines, state)
    return replacements | _describe_placeholders(remaining, placeholders, state, is_only_item=len(items) == 1)


def _is_placeholder(index: int, items: list[ItemSurface], state: RefinementState) -> bool:
    """Besides an announced line, "three large with extra cheese" is one if `items` can be its parts."""
    line, menu, cart = state.lines[index], state.menu, state.context.cart
    if is_announced(line, menu) or not is_undescribed(line, menu):
        return is_announced(line, menu)
    if cart[index].number == 1:
        return any(other.is_plain and other.batch == line.batch for other in cart)
    choices = (choice for item in items for choice in item.line.choices)
    has_own_option = any(
        not menu.slots[choice.slot].many and line.get_choices(choice.slot) for choice in choices
    )
    return sum(item.line.number for item in items) == line.number or not has_own_option


def _find_divisible_line(items: list[ItemSurface], lines: Lines, state: RefinementState) -> Lines:
    """Return the described line in focus that "one with olives, one with ham" partitions."""
    index = next((index for index in state.context.focus if index in lines), None)
    if index is None or state.markers.is_continuing or not all(item.is_partitive for item in items):
        return {}
    return {index: lines[index]} if sum(item.line.number for item in items) <= lines[index].number > 1 else {}


def _describe_placeholders(
    items: list[ItemSurface], placeholders: Lines, state: RefinementState, is_only_item: bool
) -> Replacements:
    replacements: Replacements = {}
    counts = {index: line.number for index, line in placeholders.items()}
    for item in items:
        accepting = {index: line for index, line in placeholders.items() if _can_describe(item, line, state)}
        if not accepting:
            state.is_guess |= bool(placeholders) and not item.is_additional
            continue
        is_generic = not item.has_head or item.is_plural or len(state.filter_lines(item.line.kind)) == 1
        if is_only_item and not item.has_count and is_generic:  # "pepperoni pizza" describes them all
            replacements[item] = [
                replace(state.build_edit(item, state.select_batch(accepting)), is_plain=True)
            ]
            continue
        index = next((index for index in accepting if counts[index] > 0), max(accepting))
        number = item.line.number
        counts[index] -= number
        is_whole = (
            is_only_item
            and counts[index] <= 0
            and accepting[index].number == state.context.cart[index].number
        )
        replacements[item] = [
            state.build_edit(item, [index], number) if is_whole else state.build_split(item, index, number)
        ]
    return replacements


def _can_describe(item: ItemSurface, placeholder: Line, state: RefinementState) -> bool:
    menu = state.menu
    if state.has_conflict(item, placeholder) and not state.markers.is_correction:
        return False
    names = (menu.get_entry(*each.entity) for each in item.line.choices if each.slot in menu.naming_slots)
    if placeholder.category and item.count and not all(placeholder.category in name.tags for name in names):
        return False  # "two sodas", "two teas"
    if placeholder.number > 1 or has_described_sibling(placeholder, state.context.cart, menu):
        return not (item.is_additional and menu.items[placeholder.kind].named_by)
    return not (item.is_additional or (state.markers.is_continuing and placeholder.choices))


def _match_items(
    items: list[ItemSurface], lines: Lines, state: RefinementState, is_full_recap: bool
) -> dict[ItemSurface, int]:
    """Map each item that restates a line to the index of that line. Exact matches come first."""
    markers, matches = state.markers, dict[ItemSurface, int]()
    if (markers.is_continuing or markers.has_beneficiary) and not (markers.is_recap or items[0].is_definite):
        return matches
    contents = {index: state.get_content(line) for index, line in lines.items()}
    counts = {index: line.number for index, line in lines.items()}
    for is_exact in (True, False):
        for item in (item for item in items if item not in matches and not item.is_additional):
            content = state.get_content(item.line)
            is_loose = is_full_recap or markers.is_recap or markers.is_correction
            ranked = [
                (line.number == item.line.number, index in state.context.focus, -index)
                for index, line in lines.items()
                if counts[index] > 0
                and (
                    content == contents[index]
                    if is_exact
                    else _is_similar(item, content, index, state, is_loose)
                )
                and ((markers.is_correction and not is_exact) or not state.has_conflict(item, line))
            ]
            if ranked:
                matches[item] = index = -max(ranked)[-1]
                counts[index] -= item.line.number
    return matches


def _is_similar(
    item: ItemSurface, content: set[Choice], index: int, state: RefinementState, is_loose: bool
) -> bool:
    """Return whether `content`, that of `item`, extends the content of line `index` or is a part of it."""
    line, context = state.lines[index], state.context
    if not (content and (line_content := state.get_content(line))):
        return False
    if content >= line_content:
        return (
            is_loose or item.is_definite or (context.question == "slot" and index in context.question_lines)
        )
    return (is_loose or item.is_definite) and all(find_choice(line, choice, state.menu) for choice in content)


def _restate_line(
    item: ItemSurface, index: int, state: RefinementState, is_full_recap: bool, has_new_item: bool
) -> Edit | None:
    """Return the edit for an item that matches line `index`, or None if it is an addition after all."""
    number, markers = item.line.number, state.markers
    edit = state.build_edit(item, [index])
    if number == state.lines[index].number or not item.has_count:
        return edit
    is_part = number < state.lines[index].number
    if is_part and edit.act is Act.DESCRIBE and not markers.is_correction:
        state.is_guess |= not is_full_recap
        return state.build_split(item, index, number)
    if is_part and (is_full_recap or (markers.is_recap and item.count is None)):
        return edit
    state.is_guess |= not (markers.is_correction or markers.is_recap)
    if not markers.is_correction and (item.count is None or (has_new_item and not markers.is_recap)):
        return None
    return state.build_edit(item, [index], number)
