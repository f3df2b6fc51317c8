"""The colors of each label. A slot has the same colors in the tokens, the trees and the cart."""

from typing import NamedTuple

from PySide6.QtGui import QColor

from app.ui.widgets.theme import Theme, blend_colors
from nlu.labels import COMPLEX, NOT, NUMBER, ORDER, QUANTITY, Act
from nlu.menu import Menu

# Each pair: the color in the light theme, and in the dark theme.
SLOT_COLORS = (
    ("#1553c4", "#8bbcff"),
    ("#a21caf", "#f2a0fa"),
    ("#11702f", "#74e39a"),
    ("#0b6880", "#6cdcf2"),
    ("#6d28d9", "#c6b0ff"),
    ("#b0185f", "#ffa0cb"),
    ("#4f6608", "#c3e268"),
    ("#7c4a21", "#e3bb96"),
)
FOREST_CHOICE_PREFIX = "OR:"
QUANTITY_COLORS = ("#a8400a", "#ffb27a")
NUMBER_COLORS = ("#7a5c00", "#f3d763")


class LabelColors(NamedTuple):
    fill: QColor
    border: QColor
    text: QColor


def get_label_colors(label: str, menu: Menu, theme: Theme) -> LabelColors:
    if label == ORDER:
        return _create_solid_colors(theme.text, theme.card)
    if label in menu.items:
        return _create_solid_colors(theme.accent, "#ffffff")
    if label in Act.__members__:
        return _create_solid_colors("#0f766e", "#ffffff")
    if label in menu.slots:
        color = SLOT_COLORS[list(menu.slots).index(label) % len(SLOT_COLORS)][theme.dark]
    elif label in (COMPLEX, QUANTITY) or label.startswith(FOREST_CHOICE_PREFIX):
        color = QUANTITY_COLORS[theme.dark]
    else:
        color = {NOT: theme.bad, NUMBER: NUMBER_COLORS[theme.dark]}.get(label, theme.muted)
    fill = blend_colors(color, theme.card, 0.17 if theme.dark else 0.11)
    return LabelColors(fill, blend_colors(color, theme.card, 0.5), QColor(color))


def _create_solid_colors(fill: str, color: str) -> LabelColors:
    return LabelColors(QColor(fill), QColor(fill), QColor(color))
