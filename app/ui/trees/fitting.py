"""Selection of one layout style, zoom and set of folded items for trees that are displayed together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import NamedTuple

from app.ui.trees.diagram import DiagramNode, NodeShape, TreeDiagram
from app.ui.trees.difference import pair_children
from app.ui.trees.geometry import LayoutBlock
from app.ui.trees.layout import TreeLayout
from app.ui.trees.painting import LABEL_HEIGHT, NodeMetrics
from app.ui.trees.row_layout import RowLayout, align_sections

ZOOMS = (1.6, 1.45, 1.3, 1.2, 1.1, 1.0)
"""At zoom 1 a label has the font size of the menu bar. Automatic fitting never goes below it."""
MIN_TOP_DOWN_ZOOM_RATIO = 0.7
"""The top-down style is used if its zoom is at least this fraction of the row style's."""
RELAXED_LEVEL_SPACING = 1.8
MAX_EXTRA_GAP = 12.0  # between items, when there is spare height
MAX_CACHED_WIDTHS = 16

type ItemKey = tuple[int, int]
"""A diagram's index and the index of a child of its root. Paired items share one key."""


class TreeFit(NamedTuple):
    blocks: list[LayoutBlock]
    zoom: float


class TreeFitter:
    """Fits diagrams into their viewports with a common style and zoom, and with paired items aligned."""

    def __init__(self, diagrams: Sequence[TreeDiagram]) -> None:
        self._diagrams, self._metrics = diagrams, NodeMetrics()
        self._has_items = all(diagram.has_items for diagram in diagrams)
        reference = diagrams[0].tree
        self._pairings = [
            pair_children(reference, diagram.tree)
            if index
            else {i: i for i in range(len(reference.children))}
            for index, diagram in enumerate(diagrams)
        ]
        self._tree_layouts: dict[tuple[int, float], TreeLayout] = {}
        self._row_layouts: dict[tuple[int, float], RowLayout] = {}
        self._folded_roots: dict[tuple[int, frozenset[int]], DiagramNode] = {}

    def get_item_key(self, diagram_index: int, child_index: int) -> ItemKey:
        pairs = self._pairings[diagram_index]
        return (0, pairs[child_index]) if child_index in pairs else (diagram_index, child_index)

    def compute_min_height(self, widths: Sequence[float], limit: float, deadline: float = inf) -> float:
        """Return the height that the unfolded trees need at zoom 1, or infinity if it exceeds `limit`."""
        if self._estimate_row_height() > limit:
            return inf
        blocks = self._lay_out_rows(widths, set(), deadline)
        return max(block.height for block in blocks)

    def fit(
        self, widths: Sequence[float], height: float, expanded: Mapping[ItemKey, bool], deadline: float = inf
    ) -> TreeFit:
        """`expanded` holds the items that the user folded or unfolded; others fold only if necessary."""
        if len(self._row_layouts) > MAX_CACHED_WIDTHS * len(self._diagrams):
            self._row_layouts.clear()
        folded = {key for key, is_expanded in expanded.items() if not is_expanded}
        if not self._has_items:
            return self._fit_top_down(widths, height, folded, deadline) or TreeFit(
                self._lay_out_top_down(widths, folded, 1, deadline), 1
            )
        rows = self._fit_rows(widths, height, folded, deadline)
        top_down = self._fit_top_down(widths, height, folded, deadline)
        if top_down and (not rows or top_down.zoom >= MIN_TOP_DOWN_ZOOM_RATIO * rows.zoom):
            return top_down
        return rows or TreeFit(self._fold_to_fit(widths, height, expanded, folded, deadline), 1)

    @cached_property
    def _roots(self) -> list[DiagramNode]:
        return [diagram.build_root() for diagram in self._diagrams]

    @cached_property
    def _compact_roots(self) -> list[DiagramNode]:
        return [diagram.build_root(compact=True) for diagram in self._diagrams]

    def _iterate_items(self) -> Iterator[tuple[ItemKey, DiagramNode]]:
        for diagram_index, root in enumerate(self._compact_roots):
            for child_index, child in enumerate(root.children):
                if child.is_foldable:
                    yield self.get_item_key(diagram_index, child_index), child

    def _get_folded_indices(self, diagram_index: int, folded: set[ItemKey]) -> frozenset[int]:
        children = self._diagrams[diagram_index].tree.children
        return frozenset(i for i in range(len(children)) if self.get_item_key(diagram_index, i) in folded)

    def _estimate_row_height(self) -> float:
        """Return a lower bound of the row style's height."""
        return LABEL_HEIGHT * max(len(diagram.tree.subtrees) for diagram in self._diagrams)

    def _fit_rows(
        self, widths: Sequence[float], height: float, folded: set[ItemKey], deadline: float
    ) -> TreeFit | None:
        fit = None
        for zoom in reversed(ZOOMS):
            if self._estimate_row_height() * zoom > height:
                break
            blocks = self._lay_out_rows([width / zoom for width in widths], folded, deadline)
            if _compute_zoom(blocks, widths, height) < zoom:
                break
            fit = TreeFit(blocks, zoom)
        if not fit:
            return None
        section_count = sum(len(diagram.tree.subtrees) for diagram in self._diagrams) + 1
        extra_gap = min(MAX_EXTRA_GAP, (height / fit.zoom - fit.blocks[0].height) / section_count)
        return TreeFit(
            self._lay_out_rows([width / fit.zoom for width in widths], folded, deadline, extra_gap), fit.zoom
        )

    def _fold_to_fit(
        self,
        widths: Sequence[float],
        height: float,
        expanded: Mapping[ItemKey, bool],
        folded: set[ItemKey],
        deadline: float,
    ) -> list[LayoutBlock]:
        """Fold the last items until the trees fit. If they cannot fit, fold nothing more and scroll."""
        if self._estimate_row_height() <= height:
            items = list(self._iterate_items())
            marked = {key for key, item in items if item.contains_difference or item.contains_lost_node}
            candidates = list(dict.fromkeys(key for key, _ in items if key not in {*marked, *expanded}))
            for count in range(1, len(candidates) + bool(marked)):
                blocks = self._lay_out_rows(widths, {*folded, *candidates[-count:]}, deadline)
                if blocks[0].height <= height:
                    return blocks
        return self._lay_out_rows(widths, folded, deadline)

    def _lay_out_rows(
        self, widths: Sequence[float], folded: set[ItemKey], deadline: float, extra_gap: float = 0
    ) -> list[LayoutBlock]:
        layouts, section_lists = [], []
        for index, (diagram, width) in enumerate(zip(self._diagrams, widths, strict=True)):
            if (index, width) not in self._row_layouts:
                root = self._compact_roots[index]
                self._row_layouts[index, width] = RowLayout(
                    root, self._metrics, diagram.has_word_leaves, width
                )
            layouts.append(self._row_layouts[index, width])
            section_lists.append(
                layouts[-1].build_sections(self._get_folded_indices(index, folded), deadline)
            )
        tops = align_sections(section_lists, self._pairings, extra_gap)
        blocks = [
            layout.join_sections(sections, section_tops)
            for layout, sections, section_tops in zip(layouts, section_lists, tops, strict=True)
        ]
        width, height = max(block.width for block in blocks), max(block.height for block in blocks)
        # Equal bounds give every view the same origin when it centers its tree.
        return [
            replace(block, width=max(block.width, min(width, max_width)), height=height)
            for block, max_width in zip(blocks, widths, strict=True)
        ]

    def _fit_top_down(
        self, widths: Sequence[float], height: float, folded: set[ItemKey], deadline: float
    ) -> TreeFit | None:
        leaf_count = max(sum(1 for _ in diagram.tree.iterate_leaves()) for diagram in self._diagrams)
        if not folded and leaf_count * LABEL_HEIGHT > max(widths):
            return None
        compact, relaxed = (
            self._lay_out_top_down([inf] * len(widths), folded, spacing, deadline)
            for spacing in (1, RELAXED_LEVEL_SPACING)
        )
        zoom, relaxed_zoom = (min(ZOOMS[0], _compute_zoom(b, widths, height)) for b in (compact, relaxed))
        if relaxed_zoom >= max(1, 0.95 * zoom):
            return TreeFit(relaxed, relaxed_zoom)
        return TreeFit(compact, zoom) if zoom >= 1 else None

    def _lay_out_top_down(
        self, widths: Sequence[float], folded: set[ItemKey], spacing: float, deadline: float
    ) -> list[LayoutBlock]:
        blocks = []
        for index, (diagram, width) in enumerate(zip(self._diagrams, widths, strict=True)):
            indices, root = self._get_folded_indices(index, folded), self._roots[index]
            if (index, indices) not in self._folded_roots:
                children = tuple(
                    child.to_folded() if i in indices and child.shape is NodeShape.BRANCH else child
                    for i, child in enumerate(root.children)
                )
                self._folded_roots[index, indices] = replace(root, children=children)
            layout = self._tree_layouts.setdefault(
                (index, spacing), TreeLayout(self._metrics, diagram.has_word_leaves, spacing)
            )
            blocks.append(layout.lay_out(self._folded_roots[index, indices], width, deadline))
        height = max(block.height for block in blocks)
        return [replace(block, height=height) for block in blocks]


def _compute_zoom(blocks: Sequence[LayoutBlock], widths: Sequence[float], height: float) -> float:
    """Return the largest zoom at which every block fits its viewport, with a tolerance for rounding."""
    zooms = (min(width / b.width, height / b.height) for b, width in zip(blocks, widths, strict=True))
    return round(min(zooms), 6)
