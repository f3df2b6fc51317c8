"""The typed operations of an utterance, and their serialisation as EXR."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from nlu.cart.exr import (
    build_node,
    read_details,
    read_line,
    read_number,
    require_subtrees,
    resolve_label,
    write_choices,
    write_line,
    write_number,
)
from nlu.cart.lines import Choice, Line
from nlu.labels import DROP, EDIT_ACTS, KIND, LINE, ORDER, REFINEMENT_ACTS, TARGET, WHICH, Act
from nlu.menu import Menu
from nlu.trees import Span, Tree

ALL, ALL_BUT, REST, FIRST, LAST, HALF_OF, ANOTHER = "ALL", "ALL_BUT", "REST", "1", "LAST", "HALF", "ANOTHER"
MULTIPLES = {"DOUBLE": 2, "TRIPLE": 3}
_SELECTORS = (ALL, ALL_BUT, REST, LAST, HALF_OF, *MULTIPLES)


@dataclass(frozen=True, slots=True)
class Target:
    """Selects the lines of an edit. The empty target selects the lines in focus."""

    kind: str | None = None
    choices: tuple[Choice, ...] = ()
    which: str | None = None
    """A position from 1, ALL, ALL_BUT, REST, LAST or HALF_OF; in a COPY also a key of MULTIPLES."""
    number: int | None = None
    """A count of items, as in "one of them" or, with FIRST or LAST, "the first two"."""
    span: Span | None = field(default=None, compare=False)
    lines: tuple[int, ...] = ()
    """Indices into the cart at the start of the turn. If set, `kind`, `choices` and `which` are ignored."""


@dataclass(frozen=True, slots=True)
class Edit:
    """An operation on lines that are already in the cart."""

    act: Act
    target: Target = field(default_factory=Target)
    number: int | None = None
    choices: tuple[Choice, ...] = ()
    dropped: tuple[Choice, ...] = ()
    kind: str | None = None
    """The new item kind of the lines."""
    span: Span | None = field(default=None, compare=False)
    number_span: Span | None = field(default=None, compare=False)
    is_plain: bool = field(default=False, compare=False)
    """Whether the edit sets `Line.is_plain`."""


@dataclass(frozen=True, slots=True)
class Command:
    """An act without a target, such as UNDO or CHECKOUT."""

    act: Act
    topic: str = ""
    """The slot or item kind of ASK_OPTIONS."""
    span: Span | None = field(default=None, compare=False)


Operation = Line | Edit | Command


def write_operations(operations: Iterable[Operation]) -> Tree:
    return Tree(ORDER, tuple(map(write_operation, operations)))


def write_operation(operation: Operation) -> Tree:
    if isinstance(operation, Line):
        return write_line(operation)
    if isinstance(operation, Edit):
        return write_edit(operation)
    return Tree(operation.act.value, (operation.topic,) if operation.topic else (), operation.span)


def write_edit(edit: Edit) -> Tree:
    target = edit.target
    selectors = [
        *(Tree(LINE, (str(index + 1),)) for index in target.lines),
        *_write_leaf(KIND, target.kind, target.span),
        *_write_leaf(WHICH, target.which, target.span),
        *([write_number(target.number, target.span)] if target.number else []),
        *write_choices(target.choices),
    ]
    children = [
        *([build_node(TARGET, selectors)] if selectors else []),
        *([build_node(DROP, write_choices(edit.dropped))] if edit.dropped else []),
        *_write_leaf(KIND, edit.kind, None),
        *([write_number(edit.number, edit.number_span)] if edit.number else []),
        *write_choices(edit.choices),
    ]
    return Tree(edit.act.value, tuple(children), edit.span)


def read_operations(exr: Tree, menu: Menu) -> tuple[Operation, ...]:
    """Return the operations under the root. Raises `InputError` naming a node that `menu` does not allow."""
    return tuple(_read_operation(tree, menu) for tree in require_subtrees(exr))


def read_edit(tree: Tree, menu: Menu) -> Edit:
    parts, details = _partition_children(tree, TARGET, DROP, KIND)
    number, number_span, choices = read_details(details, menu)
    return Edit(
        Act(tree.label.upper()),
        _read_target(parts[TARGET], menu) if TARGET in parts else Target(),
        number,
        choices,
        read_details(require_subtrees(parts[DROP]), menu)[2] if DROP in parts else (),
        _read_kind(parts.get(KIND), menu),
        tree.span,
        number_span,
    )


def _read_operation(tree: Tree, menu: Menu) -> Operation:
    act = Act.__members__.get(tree.label.upper(), Act.ADD)
    if act is Act.ADD or tree.label in menu.items:
        return read_line(tree, menu)
    if act in EDIT_ACTS or (act in REFINEMENT_ACTS and (tree.children or act is not Act.CONFIRM)):
        return read_edit(tree, menu)
    topic = tree.value and resolve_label(
        tree.value, [*menu.slots, *menu.items], "a slot or item on this menu"
    )
    return Command(act, topic, tree.span)


def _read_target(tree: Tree, menu: Menu) -> Target:
    line_label = "" if LINE in menu.slots else LINE
    parts, details = _partition_children(tree, KIND, WHICH, line_label)
    number, _, choices = read_details(details, menu)
    which = parts[WHICH].value.upper() if WHICH in parts else None
    if which is not None and which not in _SELECTORS:
        which = str(read_number(parts[WHICH]))
    lines = tuple(read_number(child) - 1 for child in tree.subtrees if child.label.upper() == line_label)
    return Target(_read_kind(parts.get(KIND), menu), choices, which, number, tree.span, lines)


def _read_kind(tree: Tree | None, menu: Menu) -> str | None:
    return resolve_label(tree.value, menu.items, "an item on this menu") if tree else None


def _partition_children(tree: Tree, *labels: str) -> tuple[dict[str, Tree], list[Tree]]:
    """Return the children that have one of `labels`, by label, and the other children."""
    children = require_subtrees(tree)
    parts = {child.label.upper(): child for child in children if child.label.upper() in labels}
    return parts, [child for child in children if child.label.upper() not in labels]


def _write_leaf(label: str, value: str | None, span: Span | None) -> list[Tree]:
    return [Tree(label, (value,), span)] if value else []
