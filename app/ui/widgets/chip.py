"""A painted word or tag, linked to the spans of the utterance that it represents."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from app.ui.spans import Spans
from app.ui.widgets.theme import Theme, blend_colors, get_cached_font, measure_text_width

LINE_HEIGHT_RATIO = 1.55


@dataclass(frozen=True)
class Chip:
    text: str
    font: QFont
    text_color: QColor
    fill: QColor | None = None
    spans: Spans = ()
    badge: str = ""
    """A prefix that is painted in inverted colors."""
    badge_fill: QColor | None = None
    strikeout: bool = False
    tooltip: str = ""
    """A chip with a tooltip is underlined."""

    @cached_property
    def size(self) -> QSize:
        width = ceil(measure_text_width(self.text, self.font)) + 2 * self._padding + self._badge_width
        return QSize(width + 1, round(self.font.pixelSize() * LINE_HEIGHT_RATIO))

    def paint(self, painter: QPainter, rect: QRect, is_highlighted: bool = False) -> None:
        theme, bounds = Theme.active, QRectF(rect)
        radius = bounds.height() / 4
        painter.setPen(Qt.PenStyle.NoPen)
        if self.fill or is_highlighted:
            painter.setBrush(self.fill or blend_colors(theme.accent_text, theme.card, 0.18))
            painter.drawRoundedRect(bounds if self.fill else bounds.adjusted(-2, 0, 2, 0), radius, radius)
        if self.badge:
            badge_rect = QRectF(bounds.left(), bounds.top(), self._badge_width, bounds.height())
            painter.setBrush(self.badge_fill or self.text_color)
            painter.drawRoundedRect(badge_rect, radius, radius)
            painter.setPen(QColor(theme.card))
            painter.setFont(self._badge_font)
            painter.drawText(badge_rect, Qt.AlignmentFlag.AlignCenter, self.badge)
        font = QFont(self.font)
        font.setStrikeOut(self.strikeout)
        text, text_rect = self.text, bounds.adjusted(self._badge_width + self._padding, 0, -self._padding, 0)
        if rect.width() < self.size.width():
            text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, int(text_rect.width()))
        painter.setFont(font)
        painter.setPen(self.text_color)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
        if self.tooltip:
            painter.setPen(QPen(QColor(theme.warn), 2, Qt.PenStyle.DotLine))
            painter.drawLine(text_rect.bottomLeft(), text_rect.bottomRight())
        if is_highlighted and self.fill:
            painter.setPen(QPen(self.text_color, 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(bounds.adjusted(0.5, 0, -0.5, 0), radius, radius)

    @property
    def _padding(self) -> int:
        return round(self.font.pixelSize() * 0.38) if self.fill or self.badge else 0

    @property
    def _badge_font(self) -> QFont:
        return get_cached_font(round(self.font.pixelSize() * 0.88), 700)

    @property
    def _badge_width(self) -> int:
        return ceil(measure_text_width(self.badge, self._badge_font)) + 2 * self._padding if self.badge else 0
