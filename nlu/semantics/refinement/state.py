"""The state that the refinement rules share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from nlu.cart import Choice, Line
from nlu.cart.acts import Edit, Target
from nlu.cart.lines import is_announced, is_defining
from nlu.cart.revision import revise_line
from nlu.context import DialogueContext
from nlu.labels import Act
from nlu.matching.lattice import Lattice
from nlu.menu import Menu
from nlu.semantics.refinement.surface import ItemSurface, UtteranceMarkers

Lines = dict[int, Line]
"""Cart lines by their index at the start of the turn."""
Replacements = dict[ItemSurface, list[Edit]]
"""The edits that replace the items that refer to existing lines."""


@dataclass(slots=True)
class RefinementState:
    lattice: Lattice
    menu: Menu
    context: DialogueContext
    lines: Lines
    """The cart after the edits that precede the utterance's first item."""
    markers: UtteranceMarkers = field(default_factory=UtteranceMarkers)
    is_guess: bool = False

    def filter_lines(self, kind: str) -> Lines:
        return {index: line for index, line in self.lines.items() if line.kind == kind}

    def select_batch(self, lines: Lines) -> Lines:
        """Return the members of `lines` that were ordered with the one in focus or in the open question."""
        anchors = (index for index in (*self.context.focus, *self.context.question_lines) if index in lines)
        batch = lines[next(anchors, max(lines))].batch
        return {index: line for index, line in lines.items() if line.batch == batch}

    def get_content(self, line: Line) -> set[Choice]:
        """Return the defining choices of `line` without their qualifiers."""
        return {replace(choice, quantity=None) for choice in line.choices if is_defining(choice, self.menu)}

    def has_conflict(self, item: ItemSurface, line: Line) -> bool:
        """Return whether `item` and `line` have different values in a single-value slot."""
        options = (
            each
            for each in self._get_choices(item, line)
            if not (each.negated or self.menu.slots[each.slot].many)
        )
        return any(old.value != new.value for new in options for old in line.get_choices(new.slot))

    def build_edit(self, item: ItemSurface, indices: Iterable[int], number: int | None = None) -> Edit:
        """Return the DESCRIBE of the lines at `indices` by `item`, or CONFIRM if it would change nothing."""
        edit = self._build_edit(Act.DESCRIBE, item, tuple(indices), number)
        pairs = (
            (self.lines[index], revise_line(self.lines[index], edit, self.menu))
            for index in edit.target.lines
        )
        if item.line.is_plain or any(
            (old.item_key, old.number) != (new.item_key, new.number) for old, new in pairs
        ):
            return edit
        return Edit(Act.CONFIRM, edit.target, span=edit.span)

    def build_split(self, item: ItemSurface, index: int, number: int) -> Edit:
        return self._build_edit(Act.SPLIT, item, (index,), number)

    def _build_edit(self, act: Act, item: ItemSurface, indices: tuple[int, ...], number: int | None) -> Edit:
        line, choices = item.line, self._get_choices(item, self.lines[indices[0]])
        edit = Edit(act, Target(lines=indices), number, choices, is_plain=line.is_plain)
        return replace(edit, span=line.span, number_span=line.number_span)

    def _get_choices(self, item: ItemSurface, line: Line) -> tuple[Choice, ...]:
        """Return the choices of `item`, less the "regular" of "a regular ham" if `line` has a size."""
        ignored = [
            each for each in item.ordinary if line.get_choices(each.slot) and self.get_content(item.line)
        ]
        return tuple(choice for choice in item.line.choices if choice not in ignored)


def count_line_items(lines: Lines) -> int:
    return sum(line.number for line in lines.values())


def has_described_sibling(line: Line, cart: Sequence[Line], menu: Menu) -> bool:
    siblings = (other for other in cart if other.batch == line.batch and other.kind == line.kind)
    return bool(line.batch) and not all(is_announced(other, menu) for other in siblings)
