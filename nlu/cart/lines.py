"""Cart lines and their choices."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from nlu.labels import Act
from nlu.menu import Menu
from nlu.menu.model import DISH_GROUP
from nlu.trees import Span


@dataclass(frozen=True, slots=True)
class Choice:
    """One requested or refused value of one slot."""

    slot: str
    value: str
    negated: bool = False
    quantity: str | None = None
    """A qualifier such as EXTRA or, in a countable slot, a count in digits."""
    half: int = 0
    """0 for the whole item, otherwise 1 or 2."""
    span: Span | None = field(default=None, compare=False)
    quantity_span: Span | None = field(default=None, compare=False)

    @property
    def entity(self) -> tuple[str, str]:
        return self.slot, self.value

    @property
    def count(self) -> int:
        return int(self.quantity) if self.quantity and self.quantity.isdecimal() else 1


ItemKey = tuple[str, frozenset[Choice], frozenset[str]]


@dataclass(frozen=True, slots=True)
class Line:
    kind: str
    number: int = 1
    choices: tuple[Choice, ...] = ()
    unsure: bool = field(default=False, compare=False)
    span: Span | None = field(default=None, compare=False)
    """Spans refer to the utterance that added or last changed the line."""
    number_span: Span | None = field(default=None, compare=False)
    notes: tuple[str, ...] = ()
    """Free-text requests such as "square cut". EXR does not include them."""
    is_plain: bool = field(default=False, compare=False)
    """Whether the line is final although it has no defining choice, as in "a plain pizza"."""
    batch: int = field(default=0, compare=False)
    """Lines that were ordered together have the same nonzero value."""
    category: str = field(default="", compare=False)
    """The tag by which a line without a name was announced, such as "soda". Its name must have that tag."""

    @property
    def act(self) -> Act:
        """As an operation, a line adds itself to the cart."""
        return Act.ADD

    @property
    def item_key(self) -> ItemKey:
        """Equal for lines that differ only in `number`."""
        return self.kind, frozenset(self.choices), frozenset(self.notes)

    def get_choices(self, slot: str) -> list[Choice]:
        """Return the choices of `slot` that are not negated."""
        return [choice for choice in self.choices if choice.slot == slot and not choice.negated]


Cart = tuple[Line, ...]


class LineState(StrEnum):
    ANNOUNCED = auto()
    PARTIAL = auto()
    COMPLETE = auto()


def merge_lines(lines: Iterable[Line]) -> Cart:
    """Merge lines with equal `item_key` at the index of the first."""
    by_key: dict[ItemKey, Line] = {}
    for line in lines:
        key = line.item_key
        if earlier := by_key.get(key):
            line = replace(line, number=earlier.number + line.number, unsure=earlier.unsure or line.unsure)
        by_key[key] = line
    return tuple(by_key.values())


def find_missing_slots(line: Line, menu: Menu) -> list[str]:
    return [slot for slot in menu.items[line.kind].required if not line.get_choices(slot)]


def is_defining(choice: Choice, menu: Menu) -> bool:
    """Return whether `choice` says what an item is (name, topping, dish style), unlike a size or a crust."""
    if choice.negated or not (choice.slot in menu.naming_slots or menu.slots[choice.slot].many):
        return False
    return choice.slot in menu.naming_slots or menu.get_entry(*choice.entity).group in (None, DISH_GROUP)


def is_announced(line: Line, menu: Menu) -> bool:
    """Return whether `line` is a placeholder, such as "three mediums", that a later turn must describe."""
    kind = menu.items[line.kind]
    if line.is_plain:
        return False
    if kind.named_by:
        return not line.get_choices(kind.named_by)
    is_described = any(choice.negated or is_defining(choice, menu) for choice in line.choices)
    return not is_described and any(menu.slots[slot].many for slot in kind.slots)


def is_undescribed(line: Line, menu: Menu) -> bool:
    """Return whether `line` has no defining choice, apart from qualified ones such as "extra cheese"."""
    return not (line.is_plain or any(is_defining(each, menu) and not each.quantity for each in line.choices))


def get_line_state(line: Line, menu: Menu) -> LineState:
    if is_announced(line, menu):
        return LineState.ANNOUNCED
    return LineState.PARTIAL if find_missing_slots(line, menu) else LineState.COMPLETE
