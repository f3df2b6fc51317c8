"""A horizontal bar chart."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.ui.widgets.label_colors import SLOT_COLORS
from app.ui.widgets.theme import Theme

ROW_HEIGHT = 36


class ChartBar(NamedTuple):
    name: str
    fraction: float
    """The bar's length, from 0 to 1."""
    value_text: str


class BarChart(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.bars: Sequence[ChartBar] = ()
        self.setAccessibleName(name)

    def show_bars(self, bars: Sequence[ChartBar]) -> None:
        self.bars = bars
        self.setAccessibleDescription("; ".join(f"{bar.name} {bar.value_text}" for bar in bars))
        self.updateGeometry()
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, Theme.active.scale_pixels(ROW_HEIGHT) * len(self.bars))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = Theme.active
        font, height, gap = theme.get_font(16, 600), theme.scale_pixels(ROW_HEIGHT), theme.scale_pixels(14)
        measure_width = QFontMetrics(font).horizontalAdvance
        left = gap + max((measure_width(bar.name) for bar in self.bars), default=0)
        length = (
            self.width() - left - gap - max((measure_width(bar.value_text) for bar in self.bars), default=0)
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            for index, bar in enumerate(self.bars):
                row = QRectF(0, index * height, self.width(), height)
                painter.setPen(QColor(theme.text))
                painter.drawText(row, Qt.AlignmentFlag.AlignVCenter, bar.name)
                painter.drawText(
                    row, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, bar.value_text
                )
                painter.setPen(Qt.PenStyle.NoPen)
                bar_color = SLOT_COLORS[index % len(SLOT_COLORS)][theme.dark]
                for fraction, color in ((1.0, theme.raised), (bar.fraction, bar_color)):
                    painter.setBrush(QColor(color))
                    rect = QRectF(left, row.top() + height / 5, length * fraction, height * 0.6)
                    painter.drawRoundedRect(rect, 5, 5)
