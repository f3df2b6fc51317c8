"""The cart that a simulated customer intends to order."""

from __future__ import annotations

from dataclasses import dataclass, replace
from random import Random

from nlu.cart import Cart, Choice, Line, merge_lines
from nlu.labels import EXTRA, LIGHT
from nlu.menu import Menu
from nlu.menu.model import DISH_GROUP

_PART_NUMBERS = (
    *((1,),) * 9,
    *((2,),) * 3,
    *((1, 1),) * 5,
    *((1, 1, 1),) * 3,
    *((3,), (4,), (2, 1), (1, 2), (1, 3), (2, 2), (1, 1, 1, 1), (2, 1, 1), (1, 1, 2), (3, 2)),
)
"""The quantities of the differently described parts of the main item. Repetition sets the frequency."""


@dataclass(frozen=True, slots=True)
class Goal:
    """Several items of one kind, which share some values and differ in others, and side items."""

    kind: str
    name: Choice | None
    size: Choice | None
    """A shared value of the kind's first single-value slot."""
    style: Choice | None
    """A shared value that is neither the size nor an add-on, such as a crust."""
    addon: Choice | None
    """An add-on for all the parts."""
    parts: tuple[Line, ...]
    """The quantity and own values of each part."""
    sides: tuple[Line, ...]

    @property
    def item_count(self) -> int:
        return sum(part.number for part in self.parts)

    @property
    def cart(self) -> Cart:
        shared = tuple(filter(None, (self.name, self.size, self.style, self.addon)))
        return merge_lines(
            (*(replace(part, choices=(*shared, *part.choices)) for part in self.parts), *self.sides)
        )


def list_choices(menu: Menu, kind: str, category: str) -> list[Choice]:
    """Return the values of `kind` in a `category`: name, size, style, dish or addon."""
    item = menu.items[kind]
    single_slots = [slot for slot in item.slots if slot != item.named_by and not menu.slots[slot].many]

    def get_category(slot: str, group: str | None) -> str:
        if slot == item.named_by:
            return "name"
        if slot in single_slots:
            return "size" if slot == single_slots[0] else "style"
        return "dish" if group == DISH_GROUP else "style" if group else "addon"

    choices = [
        Choice(slot, value)
        for slot in item.slots
        for value, entry in menu.slots[slot].entries.items()
        if get_category(slot, entry.group) == category
    ]
    qualifiable = [choice for choice in choices if menu.slots[choice.slot].qualifiable]
    return (qualifiable or choices) if category == "addon" else choices


def sample_goal(menu: Menu, random: Random) -> Goal:
    def sample_choice(kind: str, category: str, probability: float) -> Choice | None:
        choices = list_choices(menu, kind, category)
        return random.choice(choices) if choices and random.random() < probability else None

    def sample_addon() -> Choice:
        addon = addons.pop()
        quantity = random.choices((None, EXTRA, LIGHT), (16, 3, 1))[0]
        return replace(addon, quantity=quantity) if menu.slots[addon.slot].qualifiable else addon

    def sample_part(number: int, max_addon_count: int) -> Line:
        if len(addons) > 2 and menu.slots[addons[-1].slot].halves and random.random() < 0.06:
            return Line(kind, number, tuple(replace(addons.pop(), half=half) for half in (1, 2)))
        option = options.pop() if options else None
        dish = sample_choice(kind, "dish", 0.3)
        addon_count = random.choice((0, 0, 0, 1) if dish or option else (1, 1, 1, 2, 2, 3, max_addon_count))
        choices = [*filter(None, [option, dish]), *(sample_addon() for _ in addons[:addon_count])]
        if choices and addons and menu.slots[addons[-1].slot].negatable and random.random() < 0.1:
            choices.append(replace(addons.pop(), negated=True))
        return Line(kind, number, tuple(choices))

    kind = random.choice([kind for kind in menu.items if list_choices(menu, kind, "addon")] or [*menu.items])
    name = sample_choice(kind, "name", 1.0)
    size, style = sample_choice(kind, "size", 0.8), sample_choice(kind, "style", 0.55)
    addons = list_choices(menu, kind, "addon")
    random.shuffle(addons)
    numbers = random.choice(_PART_NUMBERS) if len(addons) > 8 else (random.randint(1, 3),)
    options = []  # values of one slot in which the parts differ
    if len(numbers) > 1 and random.random() < (0.6 if name else 0.15):
        category, shared = random.choice((("size", size), ("style", style)))
        options = [each for each in list_choices(menu, kind, category) if shared and each.slot == shared.slot]
        random.shuffle(options)
        size, style = (None, style) if category == "size" else (size, None)
    shared_addon = sample_addon() if addons and sum(numbers) > 1 and random.random() < 0.3 else None
    parts = [sample_part(number, 7 if len(numbers) == 1 else 3) for number in numbers]
    parts = [part for part in parts if part.choices] or parts[:1]
    if len(parts) > 1 and random.random() < (0.3 if name else 0.05):
        parts[-1] = replace(parts[-1], choices=())
    side_kinds = [other for other, item in menu.items.items() if item.named_by and other != kind]
    sides = []
    for side_kind in random.choices(side_kinds, k=random.choice((0, 0, 0, 1, 1, 2))) if side_kinds else ():
        choices = (sample_choice(side_kind, "name", 1.0), sample_choice(side_kind, "size", 0.3))
        sides.append(Line(side_kind, random.choice((1, 1, 2, 2, 3)), tuple(filter(None, choices))))
    return Goal(kind, name, size, style, shared_addon, tuple(parts), tuple(sides))
