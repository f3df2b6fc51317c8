"""A scrollable view of wrapped lines of chips, in the largest font at which all of them are visible."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from app.ui.spans import Spans, overlaps_any
from app.ui.widgets.chip import Chip
from app.ui.widgets.flow import compute_flow_rects
from app.ui.widgets.theme import BASE_FONT_SIZE, Theme

FONT_SIZES = (22, 19, 17, BASE_FONT_SIZE)
CHIP_GAP, SECTION_PADDING, MARGIN = 4, 6, 2


class ChipLine(NamedTuple):
    chips: Sequence[Chip]
    indent_level: int = 0
    has_hanging_indent: bool = False


class ChipSection(NamedTuple):
    lines: Sequence[ChipLine]
    fill: str | None = None
    """The color of the panel behind the lines, if there is one."""


type BuildSections = Callable[[int], Sequence[ChipSection]]
"""Returns the content for a font size."""


class ChipView(QAbstractScrollArea):
    spans_hovered = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.chip_rects: list[tuple[Chip, QRect]] = []
        self.highlighted_spans: Spans = ()
        self.font_sizes: Sequence[int] = FONT_SIZES
        """The candidates, largest first."""
        self._panels: list[tuple[str, QRect]] = []
        self._build_sections: BuildSections = lambda _: ()
        self._current_index: int | None = None
        self._layout_key: object = None
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)

    @property
    def text(self) -> str:
        return " ".join(f"{chip.badge} {chip.text}".strip() for chip, _ in self.chip_rects)

    @property
    def current_chip(self) -> Chip | None:
        return None if self._current_index is None else self.chip_rects[self._current_index][0]

    def show_sections(self, build_sections: BuildSections) -> None:
        self._build_sections, self._layout_key, self._current_index = build_sections, None, None
        self._update_layout()
        self.verticalScrollBar().setValue(0)
        self.setAccessibleDescription(self.text)

    def highlight_spans(self, spans: Spans) -> None:
        if spans != self.highlighted_spans:
            self.highlighted_spans = spans
            self.viewport().update()

    def get_max_height(self, font_size: int) -> int:
        return self.maximumViewportSize().height() - 2 * MARGIN

    def set_content_height(self, height: int, max_height: int) -> None:
        self.verticalScrollBar().setRange(0, max(0, height - max_height))
        self.verticalScrollBar().setPageStep(max_height)
        self.verticalScrollBar().setSingleStep(Theme.active.scale_pixels(28))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(self._origin)
            visible = event.rect().translated(-self._origin)
            painter.setPen(Qt.PenStyle.NoPen)
            for color, rect in self._panels:
                painter.setBrush(QColor(color))
                painter.drawRoundedRect(rect, 10, 10)
            for chip, rect in self.chip_rects:
                if rect.intersects(visible):
                    chip.paint(painter, rect, overlaps_any(chip.spans, self.highlighted_spans))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_layout()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.StyleChange:
            self._update_layout()
        elif event.type() == QEvent.Type.Leave:
            self._set_current_index(None)
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._set_current_index(None)
        super().focusOutEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint() - self._origin
        indices = (index for index, (_, rect) in enumerate(self.chip_rects) if rect.contains(point))
        self._set_current_index(next(indices, None))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}.get(event.key())
        if step and self.chip_rects:
            start = min(0, -step) if self._current_index is None else self._current_index
            index = (start + step) % len(self.chip_rects)
            self._set_current_index(index)
            self.verticalScrollBar().setValue(self.chip_rects[index][1].top())
        else:
            super().keyPressEvent(event)

    @property
    def _origin(self) -> QPoint:
        return QPoint(MARGIN, MARGIN - self.verticalScrollBar().value())

    def _set_current_index(self, index: int | None) -> None:
        if index != self._current_index:
            self._current_index = index
            self.spans_hovered.emit(self.current_chip.spans if self.current_chip else ())

    def _update_layout(self) -> None:
        width = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width()
        key = width, self.get_max_height(BASE_FONT_SIZE), Theme.active
        if key == self._layout_key:
            return
        self._layout_key = key
        *larger_sizes, smallest_size = self.font_sizes
        font_size, height = smallest_size, self._lay_out(smallest_size, width)
        for size in larger_sizes:
            could_fit = height * size / smallest_size <= self.get_max_height(size)
            if could_fit and self._lay_out(size, width) <= self.get_max_height(size):
                font_size = size
                break
        if height <= self.get_max_height(smallest_size):
            height = self._lay_out(font_size, width)
        self.set_content_height(height, self.get_max_height(font_size))
        self.viewport().update()

    def _lay_out(self, font_size: int, width: int) -> int:
        """Position the chips and panels, and return their total height."""
        scale = Theme.active.scale_pixels
        gap, bottom = scale(CHIP_GAP), 0
        self.chip_rects, self._panels = [], []
        for lines, fill in self._build_sections(font_size):
            padding, top = scale(SECTION_PADDING) if fill else 0, bottom
            bottom += padding
            for chips, indent_level, has_hanging_indent in lines:
                left, line_top = padding + indent_level * scale(font_size), bottom
                hang = has_hanging_indent * scale(font_size)
                rects = compute_flow_rects((chip.size for chip in chips), width - left - hang - padding, gap)
                for chip, rect in zip(chips, rects, strict=True):
                    self.chip_rects.append((chip, rect.translated(left + hang * bool(rect.top()), line_top)))
                    bottom = max(bottom, line_top + rect.bottom() + 1 + gap)
            if fill:
                bottom += padding
                self._panels.append((fill, QRect(0, top, width, bottom - gap - top)))
        return max(0, bottom - gap)
