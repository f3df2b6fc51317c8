"""Comparison of trees regardless of sibling order: differing nodes, alignment and a description."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from nlu.labels import COMPLEX, HALF, NOT, NUMBER, ORDER, QUANTITY
from nlu.menu import Menu
from nlu.trees import Tree, canonicalize

type NodePath = tuple[int, ...]
"""The child indices that lead from the root to a node."""

MAX_SCORED_PAIRS = 400
"""Above this many candidate pairs, unequal children are paired by position instead of by similarity."""


class TreeDifference(NamedTuple):
    """The children that only one tree has, under a node that both trees have. Keys are child indices."""

    parent: Tree
    path: NodePath
    left_only: dict[int, Tree]
    right_only: dict[int, Tree]


def compute_signature(tree: Tree) -> str:
    """Return `canonicalize(tree)` without the words that TOP keeps between slots."""
    if not tree.subtrees:
        return canonicalize(tree)
    return f"({tree.label} {' '.join(sorted(map(compute_signature, tree.subtrees)))})"


def pair_children(left: Tree, right: Tree) -> dict[int, int]:
    """Map child indices of `right` to those of `left`: equal subtrees first, then similar ones."""
    pairs, left_only, right_only = _match_equal_children(left, right)
    return pairs | _match_similar_children(left_only, right_only)


def align_tree(tree: Tree, reference: Tree) -> Tree:
    """Return `tree` with its siblings in the order of their counterparts in `reference`, then the rest."""
    if len(tree.subtrees) != len(tree.children):
        return tree
    pairs, children = pair_children(reference, tree), list(tree.subtrees)
    for index, reference_index in pairs.items():
        counterpart = reference.children[reference_index]
        assert isinstance(counterpart, Tree)
        children[index] = align_tree(children[index], counterpart)
    order = sorted(range(len(children)), key=lambda index: pairs.get(index, len(reference.children)))
    return replace(tree, children=tuple(children[index] for index in order))


def find_differences(left: Tree, right: Tree, path: NodePath = ()) -> Iterator[TreeDifference]:
    _, left_only, right_only = _match_equal_children(left, right)
    similar_pairs = {} if path else _match_similar_children(left_only, right_only)
    items = [
        (left_index, left_only.pop(left_index), right_only.pop(right_index))
        for right_index, left_index in similar_pairs.items()
        if left_only[left_index].subtrees and right_only[right_index].subtrees
    ]
    if left_only or right_only:
        yield TreeDifference(left, path, left_only, right_only)
    for index, left_item, right_item in sorted(items, key=lambda item: item[0]):
        yield from find_differences(left_item, right_item, (*path, index))


def find_differing_paths(tree: Tree, others: Iterable[Tree]) -> frozenset[NodePath]:
    """Return the paths of the nodes in `tree` that one of `others` lacks."""
    return frozenset(
        (*difference.path, index)
        for other in others
        for difference in find_differences(tree, other)
        for index in difference.left_only
    )


def explain_difference(left_name: str, left: Tree, right_name: str, right: Tree, menu: Menu) -> str:
    """Return one sentence on how two EXR trees differ, or an empty string if they are equal."""
    differences = list(find_differences(left, right))
    if not differences:
        return ""
    first = differences[0]
    left_text, right_text = (_join_names(side.values(), menu) for side in (first.left_only, first.right_only))
    if left_text and right_text:
        clause = f"{left_name} has {left_text} where {right_name} has {right_text}"
    else:
        clause = f"only {left_name if left_text else right_name} has {left_text or right_text}"
    if first.path:
        clause = f"in {_name_item(left, first, menu)}, {clause}"
    if remaining := len(differences) - 1:
        clause += f", and they differ in {remaining} more {'place' if remaining == 1 else 'places'}"
    return f"{clause[0].upper()}{clause[1:]}."


def describe_tree(tree: Tree, menu: Menu) -> str:
    """Return an EXR subtree as text, using the menu's display names."""
    label, children = tree.label, [describe_tree(child, menu) for child in tree.subtrees]
    if label in menu.slots and tree.value in menu.slots[label].entries:
        return menu.get_entry(label, tree.value).name
    if label in menu.items:
        return f"{menu.items[label].name}: {', '.join(children)}"
    if label == ORDER:
        return "; ".join(children)
    inner = " ".join(children)
    descriptions = {
        NUMBER: f"×{tree.value}",
        NOT: f"no {inner}",
        HALF: f"{inner} on half",
        COMPLEX: inner,
        QUANTITY: _format_label(tree.value),
    }
    return descriptions.get(label, f"{_format_label(label)} {inner or _format_label(tree.value)}".strip())


def _format_label(label: str) -> str:
    return label.lower().replace("_", " ")


def _join_names(trees: Iterable[Tree], menu: Menu) -> str:
    names = [f"“{describe_tree(tree, menu)}”" for tree in trees]
    return " and ".join(names if len(names) < 4 else [*names[:2], f"{len(names) - 2} others"])


def _name_item(root: Tree, difference: TreeDifference, menu: Menu) -> str:
    label = difference.parent.label
    name = menu.items[label].name if label in menu.items else _format_label(label)
    indices = [index for index, child in _index_subtrees(root).items() if child.label == label]
    return f"{name} {indices.index(difference.path[0]) + 1}" if indices[1:] else f"the {name}"


def _index_subtrees(tree: Tree) -> dict[int, Tree]:
    return {index: child for index, child in enumerate(tree.children) if isinstance(child, Tree)}


def _match_equal_children(left: Tree, right: Tree) -> tuple[dict[int, int], dict[int, Tree], dict[int, Tree]]:
    """Return the right-to-left index map of equal children, and each tree's unmatched children."""
    left_only, right_only, pairs = _index_subtrees(left), _index_subtrees(right), {}
    candidates = defaultdict(list)
    for index, child in left_only.items():
        candidates[compute_signature(child)].append(index)
    for index, child in list(right_only.items()):
        if indices := candidates[compute_signature(child)]:
            pairs[index] = indices.pop(0)
            del left_only[pairs[index]], right_only[index]
    return pairs, left_only, right_only


def _match_similar_children(left: dict[int, Tree], right: dict[int, Tree]) -> dict[int, int]:
    """Greedily pair subtrees that have the same label, those with the fewest unequal children first."""
    left_slots, right_slots = (
        {index: set(map(compute_signature, child.subtrees)) for index, child in side.items()}
        for side in (left, right)
    )
    if len(left) * len(right) > MAX_SCORED_PAIRS:
        candidates = list(zip(left, right, strict=False))
    else:
        candidates = [(left_index, right_index) for left_index in left for right_index in right]
    candidates.sort(key=lambda pair: len(left_slots[pair[0]] ^ right_slots[pair[1]]))
    pairs: dict[int, int] = {}
    for left_index, right_index in candidates:
        is_unpaired = right_index not in pairs and left_index not in pairs.values()
        if is_unpaired and left[left_index].label == right[right_index].label:
            pairs[right_index] = left_index
    return pairs
