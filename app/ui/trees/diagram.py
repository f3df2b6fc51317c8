"""Conversion of a tree into drawable nodes, each with its text, source spans and markers."""

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from app.ui.spans import Spans, collect_spans, is_contained, overlaps_any
from app.ui.trees.difference import NodePath
from nlu.menu import Menu
from nlu.trees import Tree

MAX_SUMMARY_CHARACTERS = 28


class NodeShape(Enum):
    BRANCH = auto()  # a label
    VALUE = auto()  # a label above its value
    FOLDED = auto()  # an item's label, followed by its first words
    PHRASE = auto()  # the words that fill a slot
    WORD = auto()  # any other word


@dataclass(frozen=True, slots=True, eq=False)
class DiagramNode:
    shape: NodeShape
    label: str
    """Also selects the color, so a phrase has the label of its slot."""
    text: str = ""
    spans: Spans = ()
    children: tuple[DiagramNode, ...] = ()
    path: NodePath = ()
    differs: bool = False
    is_lost: bool = False
    """Whether this EXR node has no counterpart in TOP."""

    @property
    def is_foldable(self) -> bool:
        return len(self.path) == 1 and (bool(self.children) or self.shape is NodeShape.FOLDED)

    @property
    def contains_difference(self) -> bool:
        return self.differs or any(child.contains_difference for child in self.children)

    @property
    def contains_lost_node(self) -> bool:
        return self.is_lost or any(child.contains_lost_node for child in self.children)

    @property
    def name(self) -> str:
        return f"{self.label} {'' if self.shape is NodeShape.BRANCH else self.text}".strip()

    def is_highlighted(self, hovered_spans: Spans) -> bool:
        if all(child.shape is NodeShape.PHRASE for child in self.children):
            return overlaps_any(self.spans, hovered_spans)
        return is_contained(self.spans, hovered_spans)

    def to_folded(self) -> DiagramNode:
        summary = self.text
        if len(summary) > MAX_SUMMARY_CHARACTERS:
            summary = summary[: MAX_SUMMARY_CHARACTERS - 1].rstrip() + "…"
        return replace(
            self,
            shape=NodeShape.FOLDED,
            text=summary,
            children=(),
            differs=self.contains_difference,
            is_lost=self.contains_lost_node,
        )


@dataclass(frozen=True, slots=True)
class TreeDiagram:
    tree: Tree
    menu: Menu = field(hash=False)
    text: str = ""
    has_word_leaves: bool = False
    """Whether the leaves are words of `text`, which are then drawn on a common baseline."""
    differing_paths: frozenset[NodePath] = frozenset()
    lost_paths: frozenset[NodePath] = frozenset()
    has_items: bool = True
    """Whether the root's children are order items, which can be drawn one per row."""

    def build_root(self, compact: bool = False) -> DiagramNode:
        """With `compact`, a slot and its phrase become one node."""
        return _NodeBuilder(self, compact).build_node(self.tree, ())


class _NodeBuilder:
    def __init__(self, diagram: TreeDiagram, compact: bool) -> None:
        self._diagram, self._compact = diagram, compact
        self._offset = 0

    def build_node(self, tree: Tree, path: NodePath) -> DiagramNode:
        diagram, spans = self._diagram, collect_spans(tree)
        markers = path in diagram.differing_paths, path in diagram.lost_paths
        is_terminal = bool(path and tree.children) and not tree.subtrees
        if is_terminal and not diagram.has_word_leaves:
            return DiagramNode(NodeShape.VALUE, tree.label, tree.value, spans, (), path, *markers)
        if tree.span:
            self._offset = tree.span[0] if path else 0
        if is_terminal and tree.label not in diagram.menu.items and len(path) > 1:
            word_spans = tuple(span for word in tree.iterate_leaves() for span in self._locate_word(word))
            spans = spans or word_spans
            if self._compact:
                return DiagramNode(NodeShape.VALUE, tree.label, tree.value, spans, (), path, *markers)
            children = [DiagramNode(NodeShape.PHRASE, tree.label, tree.value, spans, (), (*path, 0))]
        else:
            children = [
                self.build_node(child, (*path, index))
                if isinstance(child, Tree)
                else DiagramNode(NodeShape.WORD, "", child, self._locate_word(child), (), (*path, index))
                for index, child in enumerate(tree.children)
            ]
        words = diagram.text[slice(*tree.span)] if tree.span else ""
        summary = " ".join(words.split() or tree.iterate_leaves())
        return DiagramNode(NodeShape.BRANCH, tree.label, summary, spans, tuple(children), path, *markers)

    def _locate_word(self, word: str) -> Spans:
        match = re.compile(re.escape(word), re.IGNORECASE).search(self._diagram.text, self._offset)
        if not match:
            return ()
        self._offset = match.end()
        return (match.span(),)
