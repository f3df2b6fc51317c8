"""Top-down tidy tree layout. Subtrees are packed by their contours, and wrap at a maximum width."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from math import inf

from app.ui.trees.diagram import DiagramNode, NodeShape
from app.ui.trees.geometry import (
    BoundingBox,
    ChildPlacement,
    LayoutBlock,
    MeasureNode,
    check_deadline,
    create_leaf_block,
)

SIBLING_GAP = 6.0
LEVEL_GAP = 16.0
SINGLE_CHILD_GAP = 7.0
FIRST_ROW_GAP = 5.0  # above the first of several rows
WRAP_INDENT = 16.0  # leaves space for the vertical edge to wrapped rows
MAX_OVERLAP = 30.0  # how far a subtree's bounds may extend under its neighbor

type BlockRow = list[tuple[float, LayoutBlock]]


class TreeLayout:
    """Lays out the nodes of one diagram at any width, and caches the blocks."""

    def __init__(self, measure: MeasureNode, has_word_leaves: bool, level_spacing: float = 1) -> None:
        """`level_spacing` multiplies the vertical gaps."""
        self._measure = measure
        self._level_spacing = level_spacing
        self._has_word_leaves = has_word_leaves
        self._blocks: dict[tuple[DiagramNode, float], LayoutBlock] = {}
        self._offsets: dict[tuple[LayoutBlock, LayoutBlock], float] = {}

    def lay_out(self, node: DiagramNode, width: float = inf, deadline: float = inf) -> LayoutBlock:
        """Raise `LayoutTimeoutError` once `perf_counter()` is past `deadline`."""
        if width < inf:
            unwrapped = self.lay_out(node, inf, deadline)
            if unwrapped.width <= width or not node.children:
                return unwrapped
        if (node, width) not in self._blocks:
            child_width = width - (WRAP_INDENT if node.children[1:] else 0)
            children = [self.lay_out(child, child_width, deadline) for child in node.children]
            self._blocks[node, width] = self._join_rows(node, list(self._break_rows(children, child_width)))
            check_deadline(deadline)
        return self._blocks[node, width]

    def _break_rows(self, blocks: list[LayoutBlock], width: float) -> Iterator[BlockRow]:
        row: BlockRow = []
        for block in blocks:
            needs_own_row = bool(row) and (block.is_wrapped or row[-1][1].is_wrapped)
            x = 0.0
            for left, neighbor in [] if needs_own_row else row[-3:]:
                if left + neighbor.width + SIBLING_GAP > row[-1][0]:
                    x = max(x, left + self._compute_offset(neighbor, block))
            if row and (needs_own_row or x + block.width > width):
                yield row
                row, x = [], 0
            row.append((x, block))
        if row:
            yield row

    def _compute_offset(self, first: LayoutBlock, second: LayoutBlock) -> float:
        """Return the smallest horizontal offset of `second` from `first` at which they do not collide."""
        if (first, second) not in self._offsets:
            dy = first.height - second.height if self._has_word_leaves else 0
            offset = first.width - MAX_OVERLAP
            for left_box in _compute_contours(first)[1]:
                for right_box in _compute_contours(second)[0]:
                    if left_box.top < right_box.bottom + dy + 2 and right_box.top + dy < left_box.bottom + 2:
                        offset = max(offset, left_box.right - right_box.left + SIBLING_GAP)
            self._offsets[first, second] = offset
        return self._offsets[first, second]

    def _join_rows(self, node: DiagramNode, rows: list[BlockRow]) -> LayoutBlock:
        width, height = self._measure(node)
        if not rows:
            return create_leaf_block(node, width, height)
        if rows[1:]:
            left, indent, source_x = 0.0, WRAP_INDENT, WRAP_INDENT / 2 + 2
        else:
            center = _compute_center(rows[0])
            indent = max(0, width / 2 - center)
            source_x = center + indent
            left = source_x - width / 2
        children = []
        bottom, gap = height, self._level_spacing * (LEVEL_GAP if node.children[1:] else SINGLE_CHILD_GAP)
        for row in rows:
            row_height = max(block.height for _, block in row)
            uses_side_edges = len(rows) > 1 and row is rows[0]  # saves one level gap
            top = bottom + (FIRST_ROW_GAP if uses_side_edges else gap)
            for x, block in row:
                x, y = x + indent, top + (row_height - block.height if self._has_word_leaves else 0)
                target_x = x + block.anchor_x
                source, bus_y = (source_x, height), bottom + gap / 2
                if uses_side_edges:
                    source = (width, height / 2) if target_x > width else (target_x, height)
                    bus_y = source[1]
                edge = [source, (source[0], bus_y), (target_x, bus_y), (target_x, y)]
                children.append(ChildPlacement(x, y, block, edge))
            bottom = top + row_height
        is_wrapped = len(rows) > 1 or rows[0][0][1].is_wrapped
        right = max(left + width, *(child.x + child.block.width for child in children))
        box = BoundingBox(left, 0, left + width, height)
        return LayoutBlock(node, box, right, bottom, tuple(children), is_wrapped)


@lru_cache(maxsize=16)
def _compute_contours(block: LayoutBlock) -> tuple[list[BoundingBox], list[BoundingBox]]:
    """Return the node and edge boxes with which a left neighbor, and a right one, could collide."""
    boxes = [box for _, box in block.boxes]
    boxes.append(BoundingBox(block.anchor_x, -inf, block.anchor_x, 0))
    for _, points in block.edges:
        boxes += (BoundingBox(min(x1, x2), y1, max(x1, x2), y2) for (x1, y1), (x2, y2) in pairwise(points))
    depth = MAX_OVERLAP + SIBLING_GAP
    left_contour = [box for box in boxes if box.left < depth]
    return left_contour, [box for box in boxes if box.right > block.width - depth]


def _compute_center(row: BlockRow) -> float:
    """Return the midpoint of the children, snapped to a nearby child so that its edge is straight."""
    anchors = [x + block.anchor_x for x, block in row]
    label_anchors = [x + block.anchor_x for x, block in row if block.node.shape is not NodeShape.WORD]
    center = (anchors[0] + anchors[-1]) / 2
    nearest = min(label_anchors or anchors, key=lambda anchor: abs(anchor - center))
    return nearest if abs(nearest - center) < LEVEL_GAP else center
