"""The bracket notation of the PIZZA paper as lines of chips, one item per line."""

from collections.abc import Iterator

from PySide6.QtGui import QColor

from app.ui.spans import collect_spans
from app.ui.trees.diagram import TreeDiagram
from app.ui.trees.difference import NodePath
from app.ui.widgets.chip import Chip
from app.ui.widgets.chip_view import ChipLine
from app.ui.widgets.label_colors import get_label_colors
from app.ui.widgets.theme import Theme
from nlu.trees import Tree


def build_text_chips(text: str, font_size: int, color: str, weight: int = 400) -> list[Chip]:
    """Return one chip per word of `text`, so that the line can wrap."""
    font = Theme.active.get_font(font_size, weight)
    return [Chip(word, font, QColor(color)) for word in text.split()]


def build_bracket_lines(diagram: TreeDiagram, font_size: int) -> list[ChipLine]:
    lines: list[list[Chip]] = [[]]
    for chip, starts_item in _iterate_chips(diagram, diagram.tree, (), font_size):
        if starts_item:
            lines.append([])
        lines[-1].append(chip)
    return [
        ChipLine(chips, indent_level=bool(index), has_hanging_indent=True)
        for index, chips in enumerate(lines)
    ]


def _iterate_chips(
    diagram: TreeDiagram, tree: Tree, path: NodePath, font_size: int
) -> Iterator[tuple[Chip, bool]]:
    """Yield each chip of `tree`, and whether it starts a child of the root."""
    theme = Theme.active
    font, colors = theme.get_font(font_size, 600), get_label_colors(tree.label, diagram.menu, theme)
    badge, badge_color = ("≠", theme.warn) if path in diagram.differing_paths else ("", theme.bad)
    badge = badge or ("×" if path in diagram.lost_paths else "")
    if len(path) > 1 and not tree.subtrees:
        yield (
            Chip(str(tree), font, colors.text, colors.fill, collect_spans(tree), badge, QColor(badge_color)),
            False,
        )
        return
    color = colors.text if colors.fill != colors.border else QColor(theme.accent_text if path else theme.text)
    yield Chip(f"({tree.label}", font, color, badge=badge, badge_fill=QColor(badge_color)), len(path) == 1
    for index, child in enumerate(tree.children):
        if isinstance(child, Tree):
            yield from _iterate_chips(diagram, child, (*path, index), font_size)
        else:
            yield Chip(child, theme.get_font(font_size), QColor(theme.text)), False
    yield Chip(")", font, color), False
