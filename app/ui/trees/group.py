"""Coordination of tree views that share one layout style, zoom and set of folded items."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from app.ui.trees.fitting import ItemKey, TreeFitter
from app.ui.trees.geometry import LayoutTimeoutError
from app.ui.widgets.theme import BASE_FONT_SIZE, Theme

if TYPE_CHECKING:
    from app.ui.trees.view import TreeView

MARGIN = 8
SIZE_QUANTUM = 4  # pixels; views whose sizes differ by a pixel get the same layout
TIME_SLICE_SECONDS = 0.006  # of layout work per event loop iteration


def get_base_zoom() -> float:
    """Return the zoom at which a tree label has the font size of the menu bar."""
    return Theme.active.scale_pixels(BASE_FONT_SIZE) / BASE_FONT_SIZE


def to_layout_units(pixels: int) -> float:
    """Convert a viewport's width or height to the unscaled length that is available to a tree."""
    return max(1, pixels // SIZE_QUANTUM * SIZE_QUANTUM - 2 * MARGIN) / get_base_zoom()


class TreeGroup(QObject):
    """Lays out its views in later event loop iterations, so that the cart is painted first."""

    def __init__(self, views: Sequence[TreeView]) -> None:
        super().__init__(views[0])
        self.views = views
        self._members: list[TreeView] = []
        self._fitter: TreeFitter | None = None
        self._expanded: dict[ItemKey, bool] = {}
        self._is_valid = False
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._run_time_slice)
        for view in views:
            view.group = self

    def reset(self) -> None:
        """Discard the layouts and folded items, after a view's diagram changed."""
        self._fitter, self._expanded = None, {}
        self.invalidate()

    def invalidate(self) -> None:
        self._is_valid = False
        self._timer.start()

    def set_expanded(self, view: TreeView, child_indices: Sequence[int], is_expanded: bool) -> None:
        if self._fitter and view in self._members:
            for index in child_indices:
                self._expanded[self._fitter.get_item_key(self._members.index(view), index)] = is_expanded
            self.invalidate()

    def update_layout(self, deadline: float = inf) -> None:
        members = [view for view in self.views if view.diagram and view.isVisibleTo(view.window())]
        if members != self._members:
            self._members = members
            self.reset()
        if self._is_valid or not members:
            return
        self._fitter = self._fitter or TreeFitter([view.diagram for view in members if view.diagram])
        sizes = [view.maximumViewportSize() for view in members]
        height = to_layout_units(min(size.height() for size in sizes))
        for scroll_bar_width in (0, members[0].verticalScrollBar().sizeHint().width()):
            widths = [to_layout_units(size.width() - scroll_bar_width) for size in sizes]
            blocks, zoom = self._fitter.fit(widths, height, self._expanded, deadline)
            if blocks[0].height * zoom <= height + 1:
                break
        self._is_valid = True
        for view, block in zip(members, blocks, strict=True):
            view.set_layout(block, zoom * get_base_zoom())

    def _run_time_slice(self) -> None:
        with suppress(LayoutTimeoutError):
            self.update_layout(perf_counter() + TIME_SLICE_SECONDS)
            return
        self._timer.start()
