"""Painting of a laid-out tree, shared by the screen, SVG and PNG."""

from math import dist

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen

from app.ui.spans import Spans
from app.ui.trees.diagram import DiagramNode, NodeShape
from app.ui.trees.geometry import BoundingBox, LayoutBlock, Point
from app.ui.widgets.label_colors import get_label_colors
from app.ui.widgets.theme import BASE_FONT_SIZE, Theme, blend_colors, get_cached_font, measure_text_width
from nlu.menu import Menu

CENTERED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
LABEL_HEIGHT, VALUE_HEIGHT, PADDING, CORNER_RADIUS = 22.0, 39.0, 5.0, 6.0
BADGE_SIZE = 15.0
DIMMED_OPACITY = 0.45
FOLDED_SUFFIX = " +"
DIFFERENCE_COLOR, LOST_COLOR = "#f59e0b", "#dc2626"


class NodeMetrics:
    """The fonts of a tree. Calling an instance returns a node's width and height."""

    def __init__(self) -> None:
        self.label_font = get_cached_font(BASE_FONT_SIZE, 600)
        self._text_fonts = {
            NodeShape.VALUE: get_cached_font(BASE_FONT_SIZE + 1, 700),
            NodeShape.PHRASE: get_cached_font(BASE_FONT_SIZE + 3, 600),
            NodeShape.WORD: get_cached_font(BASE_FONT_SIZE + 2),
        }

    def get_text_font(self, node: DiagramNode) -> QFont:
        return self._text_fonts.get(node.shape) or get_cached_font(BASE_FONT_SIZE)

    def measure_label(self, node: DiagramNode) -> float:
        return measure_text_width(_format_label(node), self.label_font) + 2 * PADDING

    def __call__(self, node: DiagramNode) -> Point:
        if node.shape is NodeShape.BRANCH:
            return self.measure_label(node) + 2, LABEL_HEIGHT
        text_width = measure_text_width(node.text, self.get_text_font(node))
        if node.shape is NodeShape.VALUE:
            return max(self.measure_label(node), text_width + 2 * PADDING), VALUE_HEIGHT
        if node.shape is NodeShape.FOLDED:
            return self.measure_label(node) + text_width + 2 * PADDING, LABEL_HEIGHT
        return text_width + 2, LABEL_HEIGHT


def to_rect(box: BoundingBox) -> QRectF:
    return QRectF(box.left, box.top, box.right - box.left, box.bottom - box.top)


def paint_tree(
    painter: QPainter,
    block: LayoutBlock,
    menu: Menu,
    theme: Theme,
    hovered_spans: Spans = (),
    current_node: DiagramNode | None = None,
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    visible = painter.transform().inverted()[0].mapRect(QRectF(painter.viewport()))
    top, bottom = visible.top() - VALUE_HEIGHT, visible.bottom() + VALUE_HEIGHT
    for is_word, opacity, width in ((True, 0.35, 1.1), (False, 1, 1.4)):
        painter.setPen(QPen(blend_colors(theme.edge, theme.card, opacity), width))
        for node, points in block.edges:
            if (node.shape is NodeShape.WORD) == is_word and points[0][1] < bottom and points[-1][1] > top:
                painter.drawPath(_create_rounded_path(points))
    boxes = [(node, box) for node, box in block.boxes if top < box.top < bottom]
    metrics = NodeMetrics()
    highlighted = {
        node
        for node, _ in boxes
        if node is current_node or (hovered_spans and node.is_highlighted(hovered_spans))
    }
    for node, box in boxes:
        painter.setOpacity(DIMMED_OPACITY if hovered_spans and highlighted and node not in highlighted else 1)
        _paint_node(painter, node, to_rect(box), metrics, menu, theme, node in highlighted)
    painter.setOpacity(1)
    for node, box in boxes:
        if node.differs:
            _paint_marker(painter, to_rect(box), theme, is_lost=False)
        elif node.is_lost:
            _paint_marker(painter, to_rect(box), theme, is_lost=True)


def _format_label(node: DiagramNode) -> str:
    return node.label + (FOLDED_SUFFIX if node.shape is NodeShape.FOLDED else "")


def _paint_node(
    painter: QPainter,
    node: DiagramNode,
    rect: QRectF,
    metrics: NodeMetrics,
    menu: Menu,
    theme: Theme,
    is_highlighted: bool,
) -> None:
    fill, border, color = get_label_colors(node.label, menu, theme)
    if node.shape is NodeShape.FOLDED:
        fill, color = blend_colors(border.name(), theme.card, 0.14), QColor(theme.accent_text)
    is_text, is_solid = node.shape in (NodeShape.WORD, NodeShape.PHRASE), fill == border
    if not is_text:
        painter.setPen(
            QPen(QColor(theme.text) if is_solid else color, 2) if is_highlighted else QPen(border, 1)
        )
        painter.setBrush(fill)
        painter.drawRoundedRect(rect, CORNER_RADIUS, CORNER_RADIUS)
    elif is_highlighted:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(blend_colors(theme.accent_text, theme.card, 0.18))
        painter.drawRoundedRect(rect.adjusted(-2, 0, 2, 0), CORNER_RADIUS, CORNER_RADIUS)
    label_rect, text_rect = QRectF(rect), QRectF(rect)
    label_rect.setHeight(LABEL_HEIGHT)
    text_rect.setTop(rect.bottom() - LABEL_HEIGHT)
    if node.shape is NodeShape.FOLDED:
        label_rect.setWidth(metrics.measure_label(node))
        text_rect.setLeft(label_rect.right())
    painter.setPen(QColor(theme.text) if node.shape is NodeShape.WORD or (is_text and is_solid) else color)
    if not is_text:
        painter.setFont(metrics.label_font)
        painter.drawText(label_rect, CENTERED, _format_label(node))
    if node.shape is not NodeShape.BRANCH:
        if not (is_text or is_solid):
            painter.setPen(QColor(theme.text))
        painter.setFont(metrics.get_text_font(node))
        painter.drawText(text_rect, CENTERED, node.text)


def _paint_marker(painter: QPainter, rect: QRectF, theme: Theme, is_lost: bool) -> None:
    """Paint an outline and a symbol, so that the marker does not depend on color alone."""
    color = QColor(LOST_COLOR if is_lost else DIFFERENCE_COLOR)
    pen = QPen(color, 2.5 if is_lost else 3)
    if is_lost:
        pen.setDashPattern([2, 2])
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.adjusted(-0.5, -0.5, 0.5, 0.5), CORNER_RADIUS, CORNER_RADIUS)
    badge = QRectF(rect.right() - BADGE_SIZE + 6, rect.top() - BADGE_SIZE + 6, BADGE_SIZE, BADGE_SIZE)
    painter.setPen(QPen(QColor(theme.card), 1.5))
    painter.setBrush(color)
    painter.drawEllipse(badge)
    painter.setPen(QColor("#ffffff" if is_lost else "#000000"))
    painter.setFont(get_cached_font(13, 700))
    painter.drawText(badge.translated(0, -0.7), CENTERED, "×" if is_lost else "≠")


def _create_rounded_path(points: list[Point]) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    for previous, corner, following in zip(points, points[1:], points[2:], strict=False):
        lengths = dist(previous, corner), dist(corner, following)
        radius, vertex = min(CORNER_RADIUS, min(lengths) / 2), QPointF(*corner)
        if radius:
            path.lineTo(vertex + (QPointF(*previous) - vertex) * (radius / lengths[0]))
            path.quadTo(vertex, vertex + (QPointF(*following) - vertex) * (radius / lengths[1]))
        else:
            path.lineTo(vertex)
    path.lineTo(*points[-1])
    return path
