"""The effect of an edit on one line."""

from collections.abc import Iterable
from dataclasses import replace

from nlu.cart.acts import Edit
from nlu.cart.lines import Choice, Line
from nlu.labels import Act
from nlu.matching.tokens import stem_phrase
from nlu.menu import Menu
from nlu.menu.model import DISH_GROUP


def find_choice(line: Line, choice: Choice, menu: Menu) -> Choice | None:
    """Return the choice of `line` that `choice` refers to: "the peppers" can mean its green peppers."""
    same_slot = line.get_choices(choice.slot)
    exact = next((each for each in same_slot if each.value == choice.value), None)
    if exact or not same_slot:
        return exact
    phrases = [set(stem_phrase(phrase)) for phrase in menu.get_entry(*choice.entity).all_phrases]
    for candidate in same_slot:
        name = set(stem_phrase(menu.get_entry(*candidate.entity).name))
        if any(stems <= name for stems in phrases):
            return candidate
    return None


def is_item_name(choice: Choice, menu: Menu) -> bool:
    return choice.slot in menu.naming_slots or menu.get_entry(*choice.entity).group == DISH_GROUP


def accepts_choices(kind: str, choices: Iterable[Choice], menu: Menu) -> bool:
    return all(choice.slot in menu.items[kind].slots for choice in choices)


def find_exclusive_choice(line: Line, choice: Choice, menu: Menu) -> Choice | None:
    """Return the choice of `line` in the single-value slot or the group of `choice`, such as its crust."""
    group = menu.get_entry(*choice.entity).group
    for candidate in line.get_choices(choice.slot):
        if not menu.slots[choice.slot].many or (group and menu.get_entry(*candidate.entity).group == group):
            return candidate
    return None


def add_choice(choices: tuple[Choice, ...], new: Choice, menu: Menu) -> tuple[Choice, ...]:
    """Append `new` to `choices`, and remove those that it repeats or contradicts."""
    kept = []
    for old in choices:
        if old.entity == new.entity and old.half == new.half:
            if old.quantity and not (new.quantity or old.negated or new.negated):
                return choices
            if old.negated == new.negated or not (new if new.negated else old).quantity:
                continue
        elif (
            old.entity == new.entity
            and not old.half
            and (old.negated, old.quantity) == (new.negated, new.quantity)
        ):
            continue  # "olives, on one half only"
        elif old.slot == new.slot and not menu.slots[new.slot].many:
            if not new.negated:
                continue
            if not old.negated:
                return choices  # a single-value slot that has its value needs no refusal of another
        kept.append(old)
    return (*kept, new)


def fit_choices(kind: str, choices: Iterable[Choice], menu: Menu) -> tuple[Choice, ...]:
    """Return the consistent subset of `choices` that an item of `kind` accepts. Later choices win."""
    kept: tuple[Choice, ...] = ()
    for choice in choices:
        if choice.slot in menu.items[kind].slots and (
            menu.slots[choice.slot].negatable or not choice.negated
        ):
            kept = add_choice(kept, choice, menu)
    return kept


def revise_line(line: Line, edit: Edit, menu: Menu) -> Line:
    """Return `line` after `edit`. A new kind that comes with choices discards the old choices."""
    kind = edit.kind or line.kind
    choices = [] if kind != line.kind and edit.choices else list(line.choices)
    removed = _find_replaced_choices(line, edit, menu)
    negations = [] if edit.act is Act.SWAP else [replace(choice, negated=True) for choice in edit.dropped]
    for new in (*negations, *edit.choices):
        old = find_choice(line, new, menu) if new.negated or new.quantity else None
        if old and new.negated and not new.half:
            removed.append(old)
            continue
        if old and old.value == new.value and not (new.negated or new.half):
            new = replace(new, half=old.half)  # "heavy on the olives" applies on the half that has them
        choices.append(new)
    return replace(
        line,
        kind=kind,
        choices=fit_choices(kind, (choice for choice in choices if choice not in removed), menu),
        number=edit.number or line.number,
        number_span=edit.number_span if edit.number else line.number_span,
        is_plain=line.is_plain or edit.is_plain,
    )


def convert_to_line(edit: Edit, menu: Menu) -> Line | None:
    """Return the item that `edit` orders if the cart has no matching line, as in "we need four colas"."""
    target = edit.target
    if edit.act is Act.REMOVE or edit.dropped or target.lines or (target.which or "").isdecimal():
        return None
    target_choices = () if edit.act is Act.SWAP else target.choices
    choices = (*target_choices, *edit.choices)
    requested = [choice for choice in choices if not choice.negated]
    kind = edit.kind or target.kind
    is_named = any(choice.slot in menu.naming_slots for choice in requested)
    if requested and (kind or edit.number or target_choices or is_named):
        for label in [kind] if kind else menu.find_kinds_with_slots({choice.slot for choice in choices}):
            if accepts_choices(label, choices, menu):
                number, choices = edit.number or target.number or 1, fit_choices(label, choices, menu)
                return Line(label, number, choices, span=edit.span, number_span=edit.number_span)
    return None


def _find_replaced_choices(line: Line, edit: Edit, menu: Menu) -> list[Choice]:
    """Return the choices of `line` that the new values of `edit` replace."""
    if not (edit.choices or edit.dropped):
        return []
    restated = {choice.entity for choice in edit.choices}
    others = [choice for choice in line.choices if choice.entity not in restated]
    present = {choice.entity for choice in line.choices}
    additions = [choice for choice in edit.choices if choice.entity not in present]

    def get_family(choice: Choice) -> tuple[str, str | None, bool]:
        return choice.slot, menu.get_entry(*choice.entity).group, choice.negated

    def is_flavor(choice: Choice) -> bool:
        return (
            not choice.negated
            and menu.slots[choice.slot].many
            and get_family(choice)[1] in (None, DISH_GROUP)
        )

    def get_head(choice: Choice) -> tuple[str, ...]:
        return stem_phrase(menu.get_entry(*choice.entity).name)[-1:]

    exclusive = {get_family(new) for new in additions if get_family(new)[1] or new.slot in menu.naming_slots}
    replaced = [old for old in others if get_family(old) in exclusive and not old.negated]
    if edit.act is not Act.SWAP:
        return replaced
    if edit.dropped:
        return replaced + [old for choice in edit.dropped if (old := find_choice(line, choice, menu))]
    if edit.kind and any(map(is_flavor, additions)):
        return replaced + [old for old in others if is_flavor(old)]
    for new in additions:
        siblings = [old for old in others if get_family(old) == get_family(new) and not get_family(old)[1]]
        if siblings and menu.slots[new.slot].many and new.quantity in (None, siblings[-1].quantity):
            targeted = [
                old for old in siblings if old.entity in {each.entity for each in edit.target.choices}
            ]
            same_head = [old for old in siblings if get_head(old) == get_head(new)]
            return replaced + (targeted or same_head[-1:] or siblings[-1:])
    return replaced
