"""Line icons, rendered in the colors of the theme."""

import tomllib
from functools import cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from app.ui.widgets.theme import ASSET_DIRECTORY, Theme, blend_colors

ICON_PIXELS = 72  # sufficient for the largest font on a high-DPI screen


def load_application_icon() -> QIcon:
    return QIcon(str(ASSET_DIRECTORY / "icon.svg"))


def create_icon(glyph: str, color: str, aspect_ratio: float = 1) -> QIcon:
    """An `aspect_ratio` above 1 adds padding on the right, before a button's text."""
    icon = QIcon(_render_glyph(glyph, color, aspect_ratio))
    icon.addPixmap(
        _render_glyph(glyph, blend_colors(color, Theme.active.card, 0.35).name(), aspect_ratio),
        QIcon.Mode.Disabled,
    )
    return icon


@cache
def _load_glyph_paths() -> dict[str, str]:
    return tomllib.loads((ASSET_DIRECTORY / "glyphs.toml").read_text(encoding="utf-8"))


@cache
def _render_glyph(glyph: str, color: str, aspect_ratio: float) -> QPixmap:
    svg = (
        f'<svg viewBox="0 0 24 24"><path d="{_load_glyph_paths()[glyph]}" fill="none" stroke="{color}" '
        'stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    pixmap = QPixmap(round(ICON_PIXELS * aspect_ratio), ICON_PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.encode()).render(painter, QRectF(0, 0, ICON_PIXELS, ICON_PIXELS))
    return pixmap
