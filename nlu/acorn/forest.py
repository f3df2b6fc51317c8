"""The packed word forest: every wording of a meaning, with each shared phrase stored once."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from nlu.trees import Tree


class Tag(NamedTuple):
    """The features of a leaf that language models see."""

    token: str
    """The word, or for numbers and a menu's words their class, such as `<food>`."""
    pos: str


class Leaf(NamedTuple):
    text: str
    tag: Tag
    base: str = ""
    """The uninflected wording, the key in the word history."""
    synonyms: tuple[str, ...] = ()
    """The bases of all wordings of the same concept, the display name first."""


@dataclass(frozen=True, slots=True, eq=False)
class Conjunct:
    """The concatenation of its children."""

    children: tuple[ForestNode, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Disjunct:
    """A choice among its children."""

    children: tuple[ForestNode, ...]


@dataclass(slots=True, eq=False)
class Gap:
    """A position that one rule creates empty and a later rule fills."""

    children: tuple[ForestNode, ...] = ()


ForestNode = Leaf | Conjunct | Disjunct | Gap
EMPTY = Conjunct(())


def make_conjunct(nodes: Iterable[ForestNode]) -> ForestNode:
    children = tuple(node for node in nodes if node is not EMPTY)
    return EMPTY if not children else children[0] if len(children) == 1 else Conjunct(children)


def make_disjunct(nodes: Iterable[ForestNode]) -> ForestNode:
    children = tuple(dict.fromkeys(nodes))
    return children[0] if len(children) == 1 else Disjunct(children)


@dataclass(frozen=True, slots=True)
class Forest:
    root: ForestNode

    def __str__(self) -> str:
        """Return one node per line, in the paper's notation."""
        names = self._name_nodes()

        def format_node(node: ForestNode) -> str:
            if isinstance(node, Leaf):
                return f':POS {node.tag.pos} -> "{node.text}"'
            separator = " | " if isinstance(node, Disjunct) else " "
            return "-> " + separator.join(names[child] for child in node.children)

        return "\n".join(f"{name} {format_node(node)}" for node, name in names.items())

    def to_tree(self) -> Tree:
        """Return the forest as a tree. A shared node is expanded only at its first occurrence."""
        names, visited = self._name_nodes(), set[ForestNode]()

        def convert_node(node: ForestNode) -> Tree | str:
            if isinstance(node, Leaf):
                return node.text
            if node in visited:
                return Tree(f"={names[node]}")
            visited.add(node)
            node_type = {Conjunct: "SEQ", Disjunct: "OR", Gap: "GAP"}[type(node)]
            return Tree(f"{node_type}:{names[node]}", tuple(map(convert_node, node.children)))

        converted = convert_node(self.root)
        return converted if isinstance(converted, Tree) else Tree("SEQ", (converted,))

    def _name_nodes(self) -> dict[ForestNode, str]:
        names: dict[ForestNode, str] = {}
        stack = [self.root]
        while stack:
            if (node := stack.pop()) not in names:
                names[node] = f"{'G' if isinstance(node, Gap) else 'N'}{len(names) + 1}"
                stack += () if isinstance(node, Leaf) else reversed(node.children)
        return names
