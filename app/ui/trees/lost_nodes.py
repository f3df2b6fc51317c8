"""Detection of the EXR nodes that TOP cannot express, with the reason for each."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from app.ui.trees.difference import NodePath
from nlu.labels import NUMBER
from nlu.trees import Span, Tree

MAX_REASONS = 2


class LostNodes(NamedTuple):
    paths: frozenset[NodePath] = frozenset()
    explanation: str = ""


def find_lost_nodes(exr: Tree, text: str) -> LostNodes:
    """Return the slots of `exr` that no TOP tree over `text` can hold. Uses the nodes' spans.

    In TOP each word has one parent, each slot covers words, and each item covers contiguous words.
    """
    reasons: dict[NodePath, str] = {}
    paths_by_span: dict[Span, list[NodePath]] = defaultdict(list)
    for path, slot in _iterate_slots(exr, ()):
        if slot.span:
            paths_by_span[slot.span].append(path)
        elif slot.label == NUMBER and slot.value != "1":
            reasons[path] = f"no word says {NUMBER} {slot.value}, and TOP can only label words"
    owners: list[tuple[NodePath, str]] = []
    for (start, end), (owner, *others) in sorted(paths_by_span.items()):
        owners.append((owner, text[start:end]))
        item_count = len({path[0] for path in (owner, *others)})
        for path in others:
            if path[0] != owner[0]:
                reasons[path] = (
                    f"“{text[start:end]}” belongs to {item_count} items, and a word has one parent"
                )
    seen_items = set()
    for item_index, run in groupby(owners, key=lambda owner: owner[0][0]):
        if item_index in seen_items:
            for path, words in run:
                reasons[path] = f"“{words}” is cut off from its item by another, and branches cannot cross"
        seen_items.add(item_index)
    distinct = list(dict.fromkeys(reasons.values()))
    explanation = "; ".join(distinct[:MAX_REASONS])
    if remaining := len(distinct[MAX_REASONS:]):
        explanation += f"; and {remaining} more"
    return LostNodes(frozenset(reasons), explanation)


def _iterate_slots(tree: Tree, path: NodePath) -> Iterator[tuple[NodePath, Tree]]:
    if len(path) > 1 and not tree.subtrees:
        yield path, tree
    for index, child in enumerate(tree.children):
        if isinstance(child, Tree):
            yield from _iterate_slots(child, (*path, index))
