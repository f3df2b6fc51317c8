"""Left-to-right tree layout with one item per row, which fits long orders without reducing the font."""

from collections.abc import Collection, Iterator, Sequence
from math import inf
from typing import NamedTuple

from app.ui.trees.diagram import DiagramNode, NodeShape
from app.ui.trees.geometry import (
    BoundingBox,
    ChildPlacement,
    LayoutBlock,
    MeasureNode,
    check_deadline,
    create_leaf_block,
)
from app.ui.trees.layout import TreeLayout

SIBLING_GAP = 5.0
LINK_WIDTH = 11.0  # between a label and its first child
BUS_HEIGHT = 7.0  # above a row, for the edges to its nodes
INDENT = 15.0
SECTION_GAP = 3.0
STACKED_LEVEL_SPACING = 0.55
WIDE_LAYOUT_WIDTH = 640.0
"""From this width, the root has its own column and wrapped rows align with the first row."""


class Section(NamedTuple):
    """A horizontal band of the layout: one child of the root, with the root-level words before it."""

    child_index: int | None
    blocks: tuple[tuple[float, float, LayoutBlock], ...]
    height: float


class RowLayout:
    """Lays out one diagram at one width, and caches the items' blocks."""

    def __init__(self, root: DiagramNode, measure: MeasureNode, has_word_leaves: bool, width: float) -> None:
        self._root, self._measure, self._has_word_leaves = root, measure, has_word_leaves
        self._is_wide = width >= WIDE_LAYOUT_WIDTH
        self._root_width, self._root_height = measure(root)
        self._left = self._root_width + 2 * LINK_WIDTH if self._is_wide else INDENT
        self._width = width - self._left
        branches = (child for child in root.children if child.shape is NodeShape.BRANCH)
        self._label_width = max((measure(branch)[0] for branch in branches), default=0)
        self._stacked_layout = TreeLayout(measure, has_word_leaves, STACKED_LEVEL_SPACING)
        self._items: dict[tuple[DiagramNode, bool], LayoutBlock] = {}

    @property
    def header_height(self) -> float:
        return 0 if self._is_wide else self._root_height

    def build_sections(self, folded_indices: Collection[int] = (), deadline: float = inf) -> list[Section]:
        sections: list[Section] = []
        words: list[LayoutBlock] = []
        for index, child in enumerate(self._root.children):
            if child.shape is NodeShape.WORD:
                words.append(create_leaf_block(child, *self._measure(child)))
                continue
            item = self._lay_out_item(child, index in folded_indices, deadline)
            blocks, height = self._place_words(words)
            fits_above_label = sum(word.width + SIBLING_GAP for word in words) <= self._label_width
            y = max(0, height - item.box.top) if fits_above_label else height
            sections.append(Section(index, (*blocks, (0, y, item)), y + item.height))
            words = []
        return [*sections, Section(None, *self._place_words(words))] if words else sections

    def join_sections(self, sections: Sequence[Section], tops: Sequence[float]) -> LayoutBlock:
        """Return the whole tree, with each section at the corresponding y coordinate in `tops`."""
        placed = [
            (self._left + x, self.header_height + top + y, block)
            for section, top in zip(sections, tops, strict=True)
            for x, y, block in section.blocks
        ]
        link_ys = [y + (block.box.top + block.box.bottom) / 2 for _, y, block in placed]
        if self._is_wide and placed:
            root_y = max(link_ys[0], self._root_height / 2)
            source = [(self._root_width, root_y), (self._left - LINK_WIDTH, root_y)]
        else:
            root_y, source = self._root_height / 2, [(INDENT / 2, self._root_height)]
        children = tuple(
            ChildPlacement(x, y, block, [*source, (source[-1][0], link_y), (x, link_y)] * (x == self._left))
            for (x, y, block), link_y in zip(placed, link_ys, strict=True)
        )
        box = BoundingBox(0, root_y - self._root_height / 2, self._root_width, root_y + self._root_height / 2)
        return _enclose(self._root, box, children, is_wrapped=True)

    def _place_words(
        self, words: list[LayoutBlock]
    ) -> tuple[tuple[tuple[float, float, LayoutBlock], ...], float]:
        rows = list(_break_rows(words, 0, 0, self._width))
        height = words[0].height if words else 0
        blocks = tuple((x, index * height, word) for index, row in enumerate(rows) for x, word in row)
        return blocks, height * len(rows)

    def _lay_out_item(self, node: DiagramNode, is_folded: bool, deadline: float) -> LayoutBlock:
        if (node, is_folded) not in self._items:
            displayed = node.to_folded() if is_folded else node
            self._items[node, is_folded] = self._lay_out_node(displayed, self._width, self._label_width)
            check_deadline(deadline)
        return self._items[node, is_folded]

    def _lay_out_slot(self, node: DiagramNode, max_width: float) -> LayoutBlock:
        """In a narrow layout, a label with several values is placed above them, which halves its width."""
        if not self._is_wide and node.children[1:] and not any(child.children for child in node.children):
            stacked = self._stacked_layout.lay_out(node)
            if stacked.width <= max_width:
                return stacked
        return self._lay_out_node(node, max_width)

    def _lay_out_node(self, node: DiagramNode, max_width: float, min_label_width: float = 0) -> LayoutBlock:
        width, height = self._measure(node)
        width = max(width, min_label_width)
        if not node.children:
            return create_leaf_block(node, width, height)
        first_left, bus_x = width + LINK_WIDTH, width + LINK_WIDTH / 2
        is_aligned = self._is_wide and first_left < max_width / 3
        wrapped_left = first_left if is_aligned else INDENT
        blocks = [self._lay_out_slot(child, max_width - wrapped_left) for child in node.children]
        box, bottom, children = BoundingBox(0, 0, width, height), 0.0, []
        rows = list(_break_rows(blocks, first_left, wrapped_left, max_width))
        for row in rows:
            is_first_row = row is rows[0]
            bus_y = bottom + (1 if is_first_row else BUS_HEIGHT / 2)
            top = bottom + (BUS_HEIGHT - 2 * is_first_row if row[1:] or not is_first_row else 0)
            bottom = top + max((block.height for _, block in row), default=height)
            for x, block in row:
                y = bottom - block.height
                if is_first_row and block is row[0][1]:
                    center_y = y + (block.box.top + block.box.bottom) / 2
                    link_y = y + block.box.bottom - height / 2 if self._has_word_leaves else center_y
                    box = box.translate(0, link_y - height / 2)
                    edge = [(width, link_y), (x + block.box.left, link_y)]
                else:
                    link_y = (box.top + box.bottom) / 2
                    if is_first_row or is_aligned:
                        edge = [(width, link_y), (bus_x, link_y), (bus_x, bus_y)]
                    else:
                        edge = [(INDENT / 2, box.bottom), (INDENT / 2, bus_y)]
                    edge += [(x + block.anchor_x, bus_y), (x + block.anchor_x, y + block.box.top)]
                children.append(ChildPlacement(x, y, block, edge))
        return _enclose(node, box, tuple(children), is_wrapped=len(rows) > 1)


def align_sections(
    section_lists: Sequence[Sequence[Section]], pairings: Sequence[dict[int, int]], extra_gap: float = 0
) -> list[list[float]]:
    """Return each section's y coordinate, with paired sections at equal y.

    `pairings[i]` maps the child indices of tree `i` to those of the first tree.
    """
    tops: list[list[float]] = [[] for _ in section_lists]
    bottoms = [0.0] * len(section_lists)

    def place_sections(tree_index: int, end: int) -> None:
        for section in section_lists[tree_index][len(tops[tree_index]) : end]:
            top = bottoms[tree_index] + SECTION_GAP + (extra_gap if bottoms[tree_index] else 0)
            tops[tree_index].append(top)
            bottoms[tree_index] = top + section.height

    positions = [
        {pairs[index]: position for position, (index, *_) in enumerate(sections) if index in pairs}
        for sections, pairs in zip(section_lists, pairings, strict=True)
    ]
    for key in positions[0]:
        members = [index for index, known in enumerate(positions) if known.get(key, -1) >= len(tops[index])]
        for index in members:
            place_sections(index, positions[index][key])
        top = max(bottoms[index] for index in members)
        for index in members:
            bottoms[index] = top
            place_sections(index, positions[index][key] + 1)
    for index, sections in enumerate(section_lists):
        place_sections(index, len(sections))
    return tops


def _break_rows(
    blocks: list[LayoutBlock], first_left: float, wrapped_left: float, max_width: float
) -> Iterator[list[tuple[float, LayoutBlock]]]:
    """Yield rows of (x, block). The first row is empty if no block fits beside the parent's label."""
    row: list[tuple[float, LayoutBlock]] = []
    x = first_left
    for block in blocks:
        needs_own_row = block.is_wrapped or (bool(row) and row[-1][1].is_wrapped)
        if (needs_own_row or x + block.width > max_width) and x > wrapped_left:
            yield row
            row, x = [], wrapped_left
        row.append((x, block))
        x += block.width + SIBLING_GAP
    if row:
        yield row


def _enclose(
    node: DiagramNode, box: BoundingBox, children: tuple[ChildPlacement, ...], is_wrapped: bool
) -> LayoutBlock:
    width = max([box.right, *(child.x + child.block.width for child in children)])
    height = max([box.bottom, *(child.y + child.block.height for child in children)])
    return LayoutBlock(node, box, width, height, children, is_wrapped)
