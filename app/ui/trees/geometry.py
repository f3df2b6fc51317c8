"""The result of a tree layout: boxes and edges in unscaled pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import NamedTuple

from app.ui.trees.diagram import DiagramNode

type Point = tuple[float, float]
type MeasureNode = Callable[[DiagramNode], Point]


class LayoutTimeoutError(Exception):
    """The deadline passed. Finished subtrees are cached, so the next call resumes the layout."""


def check_deadline(deadline: float) -> None:
    """Raise `LayoutTimeoutError` if `perf_counter()` is past `deadline`."""
    if perf_counter() > deadline:
        raise LayoutTimeoutError


class BoundingBox(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def translate(self, x: float, y: float) -> BoundingBox:
        return BoundingBox(self.left + x, self.top + y, self.right + x, self.bottom + y)


class ChildPlacement(NamedTuple):
    x: float
    y: float
    block: LayoutBlock
    edge: list[Point]
    """The polyline from the parent to the child, in the parent block's coordinates."""


@dataclass(frozen=True, eq=False)
class LayoutBlock:
    """A laid-out subtree with its top left corner at the origin."""

    node: DiagramNode
    box: BoundingBox
    width: float
    height: float
    children: tuple[ChildPlacement, ...] = ()
    is_wrapped: bool = False

    @property
    def anchor_x(self) -> float:
        return (self.box.left + self.box.right) / 2

    @cached_property
    def boxes(self) -> list[tuple[DiagramNode, BoundingBox]]:
        """Every node with its box, in preorder."""
        return [
            (self.node, self.box),
            *((node, box.translate(x, y)) for x, y, child, _ in self.children for node, box in child.boxes),
        ]

    @cached_property
    def edges(self) -> list[tuple[DiagramNode, list[Point]]]:
        """Every edge with the node at which it ends."""
        edges = []
        for dx, dy, child, edge in self.children:
            if edge:
                edges.append((child.node, edge))
            edges += ((node, [(x + dx, y + dy) for x, y in points]) for node, points in child.edges)
        return edges


def create_leaf_block(node: DiagramNode, width: float, height: float) -> LayoutBlock:
    return LayoutBlock(node, BoundingBox(0, 0, width, height), width, height)
