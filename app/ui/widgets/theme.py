"""The light and dark themes. One theme, at one scale, is active for the whole application."""

import re
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from string import Template
from typing import ClassVar

from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPalette
from PySide6.QtWidgets import QApplication

from nlu import ASSETS

ASSET_DIRECTORY = ASSETS / "ui"
BASE_FONT_SIZE = 15
"""The unscaled pixel size of ordinary text, including the menu bar's; style.qss has the same value."""


@dataclass(frozen=True)
class Theme:
    dark: bool
    page: str
    card: str
    raised: str
    border: str
    edge: str
    text: str
    muted: str
    accent: str
    accent_text: str
    accent_soft: str
    good: str
    good_soft: str
    warn: str
    warn_soft: str
    bad: str
    bad_soft: str
    scale: float = 1.0

    active: ClassVar[Theme]

    def scale_pixels(self, pixels: float) -> int:
        return round(pixels * self.scale)

    def get_font(self, pixels: float, weight: int = 400) -> QFont:
        return get_cached_font(self.scale_pixels(pixels), weight)

    def apply(self) -> None:
        """Make this the active theme. Every widget receives a `StyleChange` event."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        Theme.active = self
        sheet = Template((ASSET_DIRECTORY / "style.qss").read_text(encoding="utf-8"))
        scaled_sheet = re.sub(
            r"\b(\d+)px", lambda size: f"{self.scale_pixels(int(size[1]))}px", sheet.template
        )
        application.setStyleSheet("")  # replacing one style sheet by another is five times slower
        application.setPalette(self._create_palette())
        application.setStyleSheet(
            Template(scaled_sheet).substitute(asdict(self), asset_directory=ASSET_DIRECTORY.as_posix())
        )

    def _create_palette(self) -> QPalette:
        role = QPalette.ColorRole
        palette = QPalette(QColor(self.raised), QColor(self.page))
        for color, roles in (
            (self.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
            (self.card, (role.Base, role.ToolTipBase)),
            (self.raised, (role.AlternateBase,)),
            (self.muted, (role.PlaceholderText,)),
            (self.accent, (role.Highlight, role.Accent, role.Link)),
            ("#ffffff", (role.HighlightedText,)),
        ):
            for color_role in roles:
                palette.setColor(color_role, QColor(color))
        return palette


@cache
def get_cached_font(pixels: int, weight: int = 400) -> QFont:
    """Return a shared instance; copy it before modifying it."""
    font = QFont(QApplication.font())
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight(weight))
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so that text scales evenly
    return font


@lru_cache(maxsize=4096)
def measure_text_width(text: str, font: QFont) -> float:
    return QFontMetricsF(font).horizontalAdvance(text)


@cache
def blend_colors(foreground: str, background: str, opacity: float) -> QColor:
    top, bottom = QColor(foreground), QColor(background)
    channels = ((top.red(), bottom.red()), (top.green(), bottom.green()), (top.blue(), bottom.blue()))
    return QColor(*(round(a * opacity + b * (1 - opacity)) for a, b in channels))


LIGHT = Theme(
    dark=False,
    page="#eef0f6",
    card="#ffffff",
    raised="#f3f4f9",
    border="#d9dce8",
    edge="#8a91a8",
    text="#161a2b",
    muted="#596079",
    accent="#4f46e5",
    accent_text="#4338ca",
    accent_soft="#e8e8fe",
    good="#0b6e3f",
    good_soft="#dcf5e6",
    warn="#8a4b00",
    warn_soft="#ffeec7",
    bad="#b91c2c",
    bad_soft="#fee4e5",
)
DARK = Theme(
    dark=True,
    page="#0e1019",
    card="#191c2a",
    raised="#242839",
    border="#31364c",
    edge="#7a82a0",
    text="#f0f2fa",
    muted="#a3aac2",
    accent="#6159f0",
    accent_text="#b0b2ff",
    accent_soft="#2b2c5a",
    good="#63e0a0",
    good_soft="#15362b",
    warn="#ffca63",
    warn_soft="#3d3015",
    bad="#ff9199",
    bad_soft="#44202a",
)
Theme.active = LIGHT
