import pytest
from PySide6.QtGui import QColor

from app.ui.widgets.label_colors import get_label_colors
from app.ui.widgets.theme import DARK, LIGHT
from nlu.labels import RESERVED_LABELS


def compute_contrast_ratio(*colors):
    def compute_luminance(color):
        linear = [
            channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
            for channel in QColor(color).getRgbF()
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(map(compute_luminance, colors)) / min(map(compute_luminance, colors))


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])
def test_text_contrast_meets_wcag_aa(pizza, theme):
    pairs = [
        get_label_colors(label, pizza, theme)[::2] for label in (*RESERVED_LABELS, *pizza.items, *pizza.slots)
    ]
    pairs += [(theme.muted, theme.page), (theme.accent_text, theme.accent_soft)]
    pairs += [(theme.good, theme.good_soft), (theme.warn, theme.warn_soft), (theme.bad, theme.bad_soft)]
    assert min(compute_contrast_ratio(*pair) for pair in pairs) >= 4.5


def test_each_slot_has_a_distinct_color(pizza):
    assert len({get_label_colors(slot, pizza, LIGHT).text.name() for slot in pizza.slots}) == len(pizza.slots)
