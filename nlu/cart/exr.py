"""Conversion between cart lines and EXR."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from nlu import limits
from nlu.cart.lines import Cart, Choice, Line, merge_lines
from nlu.errors import InputError
from nlu.labels import COMPLEX, EXTRA, HALF, LIGHT, NOT, NUMBER, ORDER, QUANTITY
from nlu.menu import Menu
from nlu.trees import Span, Tree, canonicalize, merge_spans
from nlu.trees.tree import read_children


def write_cart(cart: Iterable[Line]) -> Tree:
    """Return the EXR of `cart`. EXR has no notes, so lines that differ only in `notes` are merged."""
    lines = tuple(cart)
    if any(line.notes for line in lines):
        lines = merge_lines(replace(line, notes=()) for line in lines)
    return Tree(ORDER, tuple(map(write_line, lines)))


def write_line(line: Line) -> Tree:
    children = (write_number(line.number, line.number_span), *write_choices(line.choices))
    return Tree(line.kind, children, line.span)


def write_number(number: int, span: Span | None) -> Tree:
    return Tree(NUMBER, (str(number),), span)


def write_choices(choices: Iterable[Choice]) -> list[Tree]:
    by_half: dict[int, list[Tree]] = {0: []}
    for choice in choices:
        tree = Tree(choice.slot, read_children(choice.value), choice.span)
        if choice.quantity:
            tree = build_node(COMPLEX, [Tree(QUANTITY, (choice.quantity,), choice.quantity_span), tree])
        by_half.setdefault(choice.half, []).append(build_node(NOT, [tree]) if choice.negated else tree)
    return [*by_half.pop(0), *(build_node(HALF, trees) for trees in by_half.values())]


def build_node(label: str, children: list[Tree]) -> Tree:
    """Return a node whose span covers those of `children`."""
    return Tree(label, tuple(children), merge_spans(child.span for child in children))


def read_cart(order: Tree, menu: Menu) -> Cart:
    """Return the lines of `order`. Raises `InputError` naming the first node that `menu` does not allow."""
    return tuple(read_line(item, menu) for item in require_subtrees(order))


def read_line(item: Tree, menu: Menu) -> Line:
    kind = resolve_label(item.label, menu.items, "an item on this menu")
    number, number_span, choices = read_details(require_subtrees(item), menu)
    line = Line(kind, number or 1, choices, span=item.span, number_span=number_span)
    for slot in {choice.slot for choice in choices}:
        if slot not in menu.items[kind].slots:
            raise InputError(f"{kind} takes no {slot}")
        if not menu.slots[slot].many and len(line.get_choices(slot)) > 1:
            raise InputError(f"{kind} takes only one {slot}")
    return line


def read_details(trees: Iterable[Tree], menu: Menu) -> tuple[int | None, Span | None, tuple[Choice, ...]]:
    """Return the number, the number's span and the choices among the children of an item or an edit."""
    number, number_span, half = None, None, 0
    choices: list[Choice] = []
    for tree in trees:
        if tree.label.upper() == NUMBER:
            if number:
                raise InputError(f"an item takes only one {NUMBER}")
            number, number_span = read_number(tree), tree.span
        elif tree.label.upper() == HALF:
            half += 1
            for choice in _read_choices(require_subtrees(tree), menu):
                if half > 2 or not menu.slots[choice.slot].halves:
                    raise InputError(f"{choice.slot} cannot go on that half")
                choices.append(replace(choice, half=half))
        else:
            choices += _read_choices([tree], menu)
    return number, number_span, tuple(choices)


def read_number(tree: Tree) -> int:
    if not (tree.value.isdecimal() and len(tree.value) < 10 and 1 <= int(tree.value) <= limits.MAX_QUANTITY):
        raise InputError(
            f"{tree.label} must be a whole number from 1 to the limit of {limits.MAX_QUANTITY:,}"
        )
    return int(tree.value)


def resolve_label(label: str, known_labels: Iterable[str], description: str) -> str:
    """Return the member of `known_labels` that equals `label`. EXR is case-insensitive."""
    for known_label in known_labels:
        if known_label.upper() == label.upper():
            return known_label
    raise InputError(f"{label} is not {description}")


def require_subtrees(tree: Tree) -> tuple[Tree, ...]:
    """Return the children of `tree`. Raises `InputError` if one is a bare word."""
    for child in tree.children:
        if isinstance(child, str):
            raise InputError(f"{child} stands under {tree.label} without a slot around it")
    return tree.subtrees


def _read_choices(trees: Iterable[Tree], menu: Menu) -> Iterator[Choice]:
    for tree in trees:
        if tree.label.upper() == NOT:
            for choice in _read_choices(require_subtrees(tree), menu):
                if choice.negated or not menu.slots[choice.slot].negatable:
                    raise InputError(f"{choice.slot} cannot stand under {NOT}")
                yield replace(choice, negated=True)
        elif tree.label.upper() in (COMPLEX, "COMPLEX"):
            yield _read_qualified_choice(tree, menu)
        else:
            yield _read_entity(tree, menu)


def _read_qualified_choice(tree: Tree, menu: Menu) -> Choice:
    children = sorted(require_subtrees(tree), key=lambda child: child.label.upper() != QUANTITY)
    if len(children) != 2 or children[0].label.upper() != QUANTITY:
        raise InputError(f"{COMPLEX} takes one {QUANTITY} and one value")
    qualifier, choice = children[0], _read_entity(children[1], menu)
    slot = menu.slots[choice.slot]
    if slot.countable and qualifier.value.isdecimal():
        count = read_number(qualifier)
        return replace(choice, quantity=str(count), quantity_span=qualifier.span) if count > 1 else choice
    if not slot.qualifiable:
        raise InputError(f"{choice.slot} takes no {QUANTITY}")
    quantity = resolve_label(qualifier.value, [EXTRA, LIGHT, *menu.qualifiers], f"a {QUANTITY}")
    return replace(choice, quantity=quantity, quantity_span=qualifier.span)


def _read_entity(tree: Tree, menu: Menu) -> Choice:
    slot = resolve_label(tree.label, menu.slots, "a slot on this menu")
    entries = menu.slots[slot].entries
    if tree.value in entries:
        return Choice(slot, tree.value, span=tree.span)
    expected = canonicalize(tree)
    for value in entries:
        if canonicalize(Tree(slot, read_children(value))) == expected:
            return Choice(slot, value, span=tree.span)
    raise InputError(f"{tree.value or 'nothing'} is not a {slot} on this menu")
