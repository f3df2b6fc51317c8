"""A flow layout: items are placed from left to right and wrap into lines."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtWidgets import QLayout, QLayoutItem


def compute_flow_rects(sizes: Iterable[QSize], width: int, gap: int) -> Iterator[QRect]:
    """Yield a rectangle per size, centered vertically on the tallest preceding item of its line."""
    x = y = height = 0
    for size in sizes:
        item_width, item_height = size.width(), size.height()
        if x and x + item_width > width:
            x, y, height = 0, y + height + gap, 0
        height = max(height, item_height)
        yield QRect(x, y + (height - item_height) // 2, min(item_width, width), item_height)
        x += item_width + gap


class FlowLayout(QLayout):
    def __init__(self, gap: int = 6) -> None:
        super().__init__()
        self._gap = gap
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((rect.bottom() + 1 for rect in self._compute_rects(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, 0)

    def setGeometry(self, bounds: QRect) -> None:
        super().setGeometry(bounds)
        for item, rect in zip(self._items, self._compute_rects(bounds.width()), strict=True):
            item.setGeometry(rect.translated(bounds.topLeft()))

    def _compute_rects(self, width: int) -> Iterator[QRect]:
        return compute_flow_rects((item.sizeHint() for item in self._items), width, self._gap)
