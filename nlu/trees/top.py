"""TOP, whose leaves are the words of the text, and TOP-Decoupled."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from nlu.labels import COMPLEX, DROP, HALF, NOT, NUMBER, TARGET
from nlu.trees.tree import Span, Tree, merge_spans

_COMPOSITE = (NOT, COMPLEX, HALF, TARGET, DROP)


class _Slot(NamedTuple):
    span: Span
    path: tuple[Tree, ...]
    """From the item down to the slot."""


def derive_top(exr: Tree, text: str) -> tuple[Tree, bool]:
    """Return the TOP tree nearest to `exr`, whose nodes carry spans, and whether it is lossy.

    It is lossy if words belong to two items, an item's words are not contiguous, or a number was computed.
    """
    slots: list[_Slot] = []
    lossy = False
    for item in exr.subtrees:
        for path in _iterate_slot_paths(item, ()):
            leaf = path[-1]
            if leaf.span:
                slots.append(_Slot(leaf.span, path))
            else:
                lossy |= leaf.label == NUMBER and leaf.value != "1"
    disjoint_slots: list[_Slot] = []
    for slot in sorted(slots, key=lambda slot: slot.span):
        if not disjoint_slots or disjoint_slots[-1].span[1] <= slot.span[0]:
            disjoint_slots.append(slot)
        else:
            lossy |= slot.path[0] is not disjoint_slots[-1].path[0]
    items = _group_slots(disjoint_slots, 0)
    lossy |= len(items) > len({id(slot.path[0]) for slot in disjoint_slots})
    slotless_items = [
        item for item in exr.subtrees if item.span and not any(slot.path[0] is item for slot in slots)
    ]
    items = sorted(
        [*items, *(Tree(item.label, (), item.span) for item in slotless_items)],
        key=lambda item: item.span or (),
    )
    return insert_words(Tree(exr.label, tuple(items), (0, len(text))), text), lossy


def decouple_top(top: Tree) -> Tree:
    """Return `top` without the words outside its leaf slots."""

    def prune_words(tree: Tree, depth: int) -> Tree:
        if depth > 1 and not tree.subtrees:
            return tree
        return Tree(tree.label, tuple(prune_words(child, depth + 1) for child in tree.subtrees), tree.span)

    return prune_words(top, 0)


def _iterate_slot_paths(tree: Tree, ancestors: tuple[Tree, ...]) -> Iterator[tuple[Tree, ...]]:
    if ancestors and tree.label not in _COMPOSITE:
        yield (*ancestors, tree)
    else:
        for child in tree.subtrees:
            yield from _iterate_slot_paths(child, (*ancestors, tree))


def _group_slots(slots: list[_Slot], depth: int) -> list[Tree]:
    """Return one node for each run of slots with the same ancestor at `depth`."""
    runs = [list(run) for _, run in groupby(slots, key=lambda slot: id(slot.path[depth]))]
    trees = []
    for index, run in enumerate(runs):
        node = run[0].path[depth]
        span = merge_spans(slot.span for slot in run)
        if depth == 0 and node.span and span:  # an item also covers its own word, unless a neighbor has it
            low = runs[index - 1][-1].span[1] if index else 0
            high = runs[index + 1][0].span[0] if index + 1 < len(runs) else node.span[1]
            start = node.span[0] if low <= node.span[0] <= span[0] else span[0]
            span = (start, node.span[1] if span[1] <= node.span[1] <= high else span[1])
        children = _group_slots(run, depth + 1) if len(run[0].path) > depth + 1 else []
        trees.append(Tree(node.label, tuple(children), span))
    return trees


def insert_words(tree: Tree, text: str, start: int = 0) -> Tree:
    """Return `tree` with the words of its span inserted around its children."""
    assert tree.span
    position = start = max(start, tree.span[0])
    children: list[Tree | str] = []
    for child in tree.subtrees:
        assert child.span
        if child.span[1] > position:
            children += [*_split_words(text[position : child.span[0]]), insert_words(child, text, position)]
            position = child.span[1]
    return Tree(tree.label, (*children, *_split_words(text[position : tree.span[1]])), (start, tree.span[1]))


def _split_words(text: str) -> list[str]:
    """Split on whitespace and drop parentheses, which the bracket notation reserves."""
    return text.replace("(", " ").replace(")", " ").split()
