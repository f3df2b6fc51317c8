"""The moves in which a simulated customer reveals a goal. assets/generator/agenda.txt has their wording."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from nlu.cart import Choice, Line
from nlu.generator.goal import Goal, list_choices
from nlu.generator.grammar import expand_rule
from nlu.menu import Menu

_ORDINALS = ("first", "second", "third", "fourth")
_POSITION_NUMBERS = dict(zip(_ORDINALS, ("one", "two", "three", "four"), strict=True))


@dataclass(frozen=True, slots=True)
class Move:
    """One sentence of the agenda: a grammar rule, and the values of its `&` variables."""

    rule: str
    kind: str
    number: int = 1
    name: Choice | None = None
    size: Choice | None = None
    style: Choice | None = None
    values: tuple[Choice, ...] = ()
    reference: Choice | None = None
    """The value that identifies the line to edit, or that a correction replaces."""
    target: tuple[str, ...] = ()
    """The tokens that select some of the announced items."""
    ordinal: str = ""
    join_probability: float = 0.2
    """The probability that this move is in the same turn as the previous one."""

    def expand(self, random: Random, follows_announcement: bool = False) -> list[str]:
        """Return the tokens of a random wording. `follows_announcement` means: earlier in the same turn."""
        accepted = [choice for choice in self.values if not choice.negated]
        refusals = [
            expand_rule("refusal", random, {"value": _write_choice(choice)})
            for choice in self.values
            if choice.negated
        ]
        bindings = {
            "count": [f"$count={self.number}"],
            "number": [f"$number={self.number}"],
            "postfix_count": [random.choice(("x", "times", "-")), f"$number={self.number}"],
            "head": [f"$name={self.name.slot}={self.name.value}" if self.name else "$kind"],
            "size": _write_choice(self.size),
            "style": _write_choice(self.style),
            "values": _write_choices(accepted, random),
            "refusal": [token for refusal in refusals for token in refusal],
            "reference": _write_choice(self.reference),
            "target": self.target,
            "ordinal": [f"*{self.ordinal}"],
            "position": [f"*number_{_POSITION_NUMBERS.get(self.ordinal)}"],
            "both": ["{both}"] if self.number == 2 else ["*all", "of", "*them"],
            "share": ["<CHANGE>", "<target>"] if follows_announcement else ["<ADD>"],
        }
        return [f"@kind={self.kind}", "<want>", *expand_rule(self.rule, random, bindings)]


def _write_choice(choice: Choice | None) -> list[str]:
    if choice is None:
        return []
    qualifier = [f"$qualifier={choice.quantity}"] if choice.quantity else []
    return [*qualifier, f"$entry={choice.slot}={choice.value}"]


def _write_choices(choices: Sequence[Choice], random: Random) -> list[str]:
    if choices and choices[0].half:
        first_half, second_half = map(_write_choice, choices)
        return expand_rule("half_values", random, {"first_half": first_half, "second_half": second_half})
    tokens = []
    for index, choice in enumerate(choices):
        if index:
            tokens.append("{last_value_separator}" if index == len(choices) - 1 else "{value_separator}")
        tokens += expand_rule("value", random, {"value": _write_choice(choice)})
    return tokens


def plan_agenda(goal: Goal, menu: Menu, random: Random) -> list[Move]:
    """Return moves that together order exactly `goal.cart`, with corrections and digressions."""
    item = Move("", goal.kind, goal.item_count, goal.name)
    stated_goal, corrections = _plan_corrections(goal, item, menu, random)
    moves = [*_plan_main_item(stated_goal, random), *corrections]
    if random.random() < 0.2:
        moves += _plan_recap(goal, item, random)
    side_moves = [_create_side_move(line, menu) for line in goal.sides]
    moves += side_moves
    if random.random() < 0.15:
        moves += _plan_cancelled_side(goal, menu, random)
    for rule, probability in (("aside_turn", 0.5), ("aside_turn", 0.2), ("off_menu_request", 0.25)):
        if random.random() < probability:
            moves.insert(random.choice((len(moves), random.randint(1, len(moves)))), replace(item, rule=rule))
    first_rules = [rule for rule in ("opening_turn",) if random.random() < 0.1]
    last_rules = [rule for rule in ("refer_to_order", "closing_turn") if random.random() < 0.35]
    return [
        *(replace(item, rule=rule) for rule in first_rules),
        *moves,
        *(replace(item, rule=rule) for rule in last_rules),
    ]


def _plan_corrections(goal: Goal, item: Move, menu: Menu, random: Random) -> tuple[Goal, list[Move]]:
    """Return the goal as the customer first states it, and the moves that correct it to `goal`."""
    draw = random.random()
    if len(goal.parts) > 1 or draw > 0.3:
        return goal, []
    if draw < 0.1:
        stated_part = replace(goal.parts[0], number=goal.item_count % 4 + 1)
        return replace(goal, parts=(stated_part,)), [replace(item, rule="correct_count", join_probability=0)]
    category, value = ("size", goal.size) if draw < 0.22 else ("style", goal.style)
    choices = list_choices(menu, goal.kind, category)
    others = [choice for choice in choices if value and choice.slot == value.slot and choice != value]
    if not (value and others):
        return goal, []
    stated = random.choice(others)
    correction = replace(item, rule="correct_value", values=(value,), reference=stated, join_probability=0.1)
    return replace(goal, size=stated) if category == "size" else replace(goal, style=stated), [correction]


def _plan_main_item(goal: Goal, random: Random) -> Iterator[Move]:
    item = Move("", goal.kind, goal.item_count, goal.name, join_probability=0)
    size = goal.size if random.random() < 0.55 else None
    style = goal.style if random.random() < 0.2 else None
    is_vague = goal.name is None and random.random() < 0.5
    descriptions = list(_plan_descriptions(goal, item, random))
    if is_vague:
        yield replace(item, rule="announce_vague")
    if len(goal.parts) == 1 and goal.parts[0].choices and random.random() < 0.4:
        style, descriptions = None, []
        yield replace(item, rule="restate_item", size=size, values=goal.parts[0].choices)
    elif not is_vague or (goal.item_count > 1 and random.random() < 0.4):
        yield replace(item, rule="announce_count", size=size, style=style)
    elif goal.item_count > 1 or random.random() < 0.2:
        style = None
        yield replace(item, rule="state_count_and_size" if size else "state_count", size=size)
    else:
        size = style = None
    later_moves = []
    for value in (goal.size, goal.style, goal.addon):
        if value and value not in (size, style):
            needs_target = goal.item_count > 1 and (value is goal.addon or random.random() < 0.55)
            move = replace(item, rule="state_value", values=(value,))
            move = replace(move, rule="state_for_all", join_probability=0.45) if needs_target else move
            if value is not goal.addon and random.random() < (0.6 if value is goal.size else 0.2):
                yield move
            else:
                later_moves.append(move)
    yield from (*descriptions, *later_moves)


def _plan_descriptions(goal: Goal, item: Move, random: Random) -> Iterator[Move]:
    """Yield the moves that give each part its own values."""
    if len(goal.parts) == 1:
        choices = goal.parts[0].choices
        accepted_count = sum(not choice.negated for choice in choices)
        if goal.item_count > 1 and accepted_count == len(choices) > 0 and random.random() < 0.4:
            yield replace(item, rule="state_for_all", values=choices, join_probability=0.3)
        elif choices:
            split = 0 if choices[0].half else random.choice((0, 0, random.randrange(accepted_count)))
            for values in filter(None, (choices[:split], choices[split:])):
                yield replace(item, rule="state_addons", values=values)
        return
    are_singles = goal.item_count == len(goal.parts)
    strategy = random.choice(("items", "items", "partitive", "partitive", "ordinal", "mixed"))
    deferred = []
    if not goal.parts[-1].choices:
        strategy = "partitive"
    for index, part in enumerate(part for part in goal.parts if part.choices):
        move = replace(item, rule="part_target", number=part.number, values=part.choices, size=goal.size)
        move = replace(move, join_probability=0.75 if index else 0.35)
        can_defer = len(part.choices) > 1 and not (part.choices[-1].negated or part.choices[-1].half)
        if can_defer and random.random() < 0.12:
            deferred.append(
                replace(item, rule="refer_to_part", values=part.choices[-1:], reference=part.choices[0])
            )
            move = replace(move, values=part.choices[:-1])
        part_strategy = random.choice(("items", "partitive", "ordinal")) if strategy == "mixed" else strategy
        is_last = index == len(goal.parts) - 1
        if is_last and random.random() < (0.85 if part_strategy == "partitive" else 0.25):
            yield replace(
                move, target=("{last_single_target}" if part.number == 1 else "{last_plural_target}",)
            )
        elif part_strategy == "items":
            yield replace(move, rule="part_item")
        elif part_strategy == "ordinal" and are_singles:
            yield replace(move, target=("{ordinal_target}",), ordinal=_ORDINALS[index])
        elif index == 0 and (part_strategy == "ordinal" or (part.number > 1 and random.random() < 0.25)):
            target = ("the", "*first", f"$number={part.number}" if part.number > 1 else "one")
            yield replace(move, target=target)
        elif random.random() < 0.2:
            yield replace(move, rule="part_postfix")
        else:
            is_another = index and part.number == 1 and random.random() < 0.3
            yield replace(move, target=("*another",) if is_another else ("{some_target}",))
    yield from deferred


def _plan_recap(goal: Goal, item: Move, random: Random) -> Iterator[Move]:
    if random.random() < 0.5 or not all(part.choices for part in goal.parts):
        yield replace(item, rule="recap_total", size=goal.size, style=goal.style, join_probability=0)
        return
    for index, part in enumerate(goal.parts):
        values = tuple(choice for choice in part.choices if not choice.negated)
        move = replace(item, number=part.number, size=goal.size, values=values)
        yield replace(move, rule="recap_line" if index else "recap_first_line", join_probability=bool(index))


def _create_side_move(line: Line, menu: Menu) -> Move:
    naming_slot = menu.items[line.kind].named_by
    name = next(choice for choice in line.choices if choice.slot == naming_slot)
    size = next((choice for choice in line.choices if choice != name), None)
    return Move("side_item", line.kind, line.number, name, size, join_probability=0.35)


def _plan_cancelled_side(goal: Goal, menu: Menu, random: Random) -> Iterator[Move]:
    """Yield moves that order an item which is not in the goal, and remove it again."""
    ordered = {choice for line in goal.cart for choice in line.choices}
    names = [
        (kind, name)
        for kind in menu.items
        for name in list_choices(menu, kind, "name")
        if name not in ordered
    ]
    if names:
        kind, name = random.choice(names)
        yield Move("side_item", kind, random.randint(1, 2), name, join_probability=0)
        yield Move("cancel_item", kind, name=name, join_probability=0)
