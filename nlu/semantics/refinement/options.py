"""Refinement of items without content, such as "three mediums" or "one large and two small"."""

from nlu.cart.acts import Edit, Target
from nlu.cart.lines import is_announced
from nlu.cart.revision import find_exclusive_choice
from nlu.labels import Act
from nlu.semantics.refinement.state import Lines, RefinementState, Replacements, count_line_items
from nlu.semantics.refinement.surface import ItemSurface


def refine_options(items: list[ItemSurface], lines: Lines, state: RefinementState) -> Replacements:
    """Refine `items` against `lines`, which all have one kind."""
    menu = state.menu
    choices = [choice for item in items for choice in item.line.choices if not choice.negated]
    announced = {index: line for index, line in lines.items() if is_announced(line, menu)}
    lacking = {
        index: line
        for index, line in lines.items()
        if not all(find_exclusive_choice(line, each, menu) for each in choices)
    }
    if _are_additions(items, announced, lacking, state):
        return {}
    is_same_total = sum(item.line.number for item in items) == count_line_items(lines) > 1
    scope = lines if is_same_total else state.select_batch(lacking or announced or lines)
    if items[1:]:
        return _distribute_options(items, scope, state)
    (item,), markers, total = items, state.markers, count_line_items(scope)
    is_marked, is_same_count = markers.is_correction or markers.is_recap, item.count in (None, total)
    overrides = is_marked or (is_same_count and (announced or not item.has_head))
    if not overrides and any(state.has_conflict(item, line) for line in scope.values()):
        return {}
    if is_same_count:
        return {item: [state.build_edit(item, scope)]}
    if lacking and item.line.number < total and not markers.is_correction:
        return _distribute_options(items, scope, state)
    if len(scope) == 1:
        state.is_guess |= not (announced or lacking or is_marked or state.context.question == "slot")
        return {item: [state.build_edit(item, scope, item.line.number)]}
    state.is_guess = True
    if markers.is_recap or (item.line.number < total and not item.line.choices):
        return {item: [Edit(Act.CONFIRM, Target(lines=tuple(scope)), span=item.line.span)]}
    return {}


def _are_additions(
    items: list[ItemSurface], announced: Lines, lacking: Lines, state: RefinementState
) -> bool:
    markers, has_head = state.markers, any(item.has_head for item in items)
    needs_name = state.menu.items[items[0].line.kind].named_by
    if any(item.is_additional for item in items):
        return True
    if markers.is_recap or items[0].is_definite:
        return False
    if needs_name and has_head and not (announced or markers.is_correction):
        return True  # "a soda" after a tea is another drink
    is_answer = bool(lacking) and not has_head
    has_blank_line = not needs_name and any(
        line.number == 1 and not line.choices for line in announced.values()
    )
    return markers.is_continuing and not (is_answer or has_blank_line)


def _distribute_options(items: list[ItemSurface], lines: Lines, state: RefinementState) -> Replacements:
    """Assign the options of `items` to the items of `lines` in order."""
    if len(items) == len(lines) and all(item.line.number == 1 for item in items):
        return {item: [state.build_edit(item, [index])] for item, index in zip(items, lines, strict=True)}
    counts = {index: line.number for index, line in lines.items()}
    replacements: Replacements = {}
    for item in items:
        accepting = [index for index, line in lines.items() if not state.has_conflict(item, line)]
        remaining = item.line.number
        for index in accepting:
            count = remaining if index == accepting[-1] else min(remaining, counts[index])
            if count > 0:
                replacements.setdefault(item, []).append(state.build_split(item, index, count))
                counts[index], remaining = counts[index] - count, remaining - count
    return replacements
