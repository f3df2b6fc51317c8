"""A labelled tree, its bracket notation and unordered exact match."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from nlu import limits
from nlu.errors import InputError

Span = tuple[int, int]
"""Start and end offsets, in characters of the original text."""


@dataclass(frozen=True, slots=True)
class Tree:
    label: str
    children: tuple[Tree | str, ...] = ()
    span: Span | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return " ".join([f"({self.label}", *map(str, self.children), ")"])

    @property
    def subtrees(self) -> tuple[Tree, ...]:
        return tuple(child for child in self.children if isinstance(child, Tree))

    @property
    def value(self) -> str:
        """The children as text, such as `2 LITER` in `(VOLUME 2 LITER )`."""
        return " ".join(map(str, self.children))

    def walk(self) -> Iterator[Tree]:
        yield self
        for child in self.subtrees:
            yield from child.walk()

    def iterate_leaves(self) -> Iterator[str]:
        for child in self.children:
            if isinstance(child, Tree):
                yield from child.iterate_leaves()
            else:
                yield child


def merge_spans(spans: Iterable[Span | None]) -> Span | None:
    """Return the smallest span that contains all of `spans`, or None if there are none."""
    present = [span for span in spans if span]
    return (min(start for start, _ in present), max(end for _, end in present)) if present else None


def read_children(text: str) -> tuple[Tree | str, ...]:
    """Return the top-level trees and words of `text`."""
    stack: list[tuple[str, list[Tree | str]]] = [("", [])]
    for token in re.findall(r"\(\s*[^\s()]*|\)|[^\s()]+", text):
        if token.startswith("("):
            if not (label := token[1:].strip()):
                raise InputError("an opening bracket has no label after it")
            if len(stack) > limits.MAX_TREE_DEPTH:
                raise InputError(f"the tree is deeper than the limit of {limits.MAX_TREE_DEPTH} levels")
            stack.append((label, []))
        elif token == ")":
            if len(stack) == 1:
                raise InputError("a closing bracket has no opening one")
            label, children = stack.pop()
            stack[-1][1].append(Tree(label, tuple(children)))
        else:
            stack[-1][1].append(token)
    if len(stack) > 1:
        raise InputError(f"the bracket that opens {stack[-1][0]} is never closed")
    return tuple(stack[0][1])


def read_tree(text: str) -> Tree:
    match read_children(text):
        case (Tree() as tree,):
            return tree
    raise InputError("expected one tree in brackets, such as (ORDER )")


def read_order(text: str) -> Tree:
    """Read an order with or without its `ORDER` root, which the FoodOrdering sets leave out."""
    children = read_children(text)
    trees = tuple(child for child in children if isinstance(child, Tree))
    if not trees or len(trees) < len(children):
        raise InputError("expected an order in brackets, such as (ORDER )")
    rooted = len(trees) == 1 and trees[0].label.upper() == "ORDER"
    return Tree("ORDER", trees[0].children if rooted else trees)


def canonicalize(tree: Tree | str) -> str:
    """Return a string that is invariant to sibling order, letter case and the two names of COMPLEX."""
    if isinstance(tree, str):
        return tree.upper()
    label = tree.label.upper()
    label = "COMPLEX_TOPPING" if label == "COMPLEX" else label
    return " ".join([f"({label}", *sorted(map(canonicalize, tree.children)), ")"])


def is_exact_match(first: Tree, second: Tree) -> bool:
    return canonicalize(first) == canonicalize(second)
