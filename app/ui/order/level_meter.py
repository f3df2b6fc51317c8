"""The recent microphone levels, as bars that scroll to the left."""

from collections import deque

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.ui.widgets.theme import Theme

BAR_COUNT = 12


class LevelMeter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.levels = deque([0.0] * BAR_COUNT, BAR_COUNT)
        self.setAccessibleName("Microphone level")

    def show_level(self, level: float) -> None:
        """`level` ranges from 0 to 1."""
        self.levels.append(level)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(Theme.active.scale_pixels(BAR_COUNT * 6), Theme.active.scale_pixels(30))

    def paintEvent(self, event: QPaintEvent) -> None:
        step = self.width() / BAR_COUNT
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(Theme.active.bad))
            for index, level in enumerate(self.levels):
                height = max(step / 2, min(level, 1) * self.height() * 0.85)
                bar = QRectF(index * step, (self.height() - height) / 2, step / 2, height)
                painter.drawRoundedRect(bar, step / 4, step / 4)
