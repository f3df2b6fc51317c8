"""Serialization of a tree as JSON, SVG or PNG."""

import json
from math import ceil, sqrt

from PySide6.QtCore import QBuffer, QRect, QSize
from PySide6.QtGui import QColor, QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator

from app.ui.trees.diagram import TreeDiagram
from app.ui.trees.layout import TreeLayout
from app.ui.trees.painting import NodeMetrics, paint_tree
from app.ui.widgets.theme import LIGHT
from nlu.trees import Tree

MARGIN = 16
MAX_WIDTH = 2400  # a wider tree is wrapped
PNG_ZOOM, MAX_PNG_PIXELS = 3, 40_000_000


def serialize_json(tree: Tree) -> str:
    def to_json_value(node: Tree | str) -> object:
        if isinstance(node, str):
            return node
        return {"label": node.label, "children": [to_json_value(child) for child in node.children]}

    return json.dumps(to_json_value(tree), indent=2, ensure_ascii=False)


def render_image(diagram: TreeDiagram, svg: bool) -> bytes:
    """Return the unfolded tree on a white background, as SVG if `svg` is true and otherwise as PNG."""
    block = TreeLayout(NodeMetrics(), diagram.has_word_leaves).lay_out(diagram.build_root(), MAX_WIDTH)
    size = QSize(ceil(block.width) + 2 * MARGIN, ceil(block.height) + 2 * MARGIN)
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QSvgGenerator | QImage
    if svg:
        device, zoom = QSvgGenerator(), 1.0
        device.setOutputDevice(buffer)
        device.setSize(size)
        device.setViewBox(QRect(0, 0, size.width(), size.height()))
        device.setTitle(diagram.tree.label)
    else:
        zoom = min(PNG_ZOOM, sqrt(MAX_PNG_PIXELS / (size.width() * size.height())))
        device = QImage(size * zoom, QImage.Format.Format_RGB32)
    with QPainter(device) as painter:
        painter.scale(zoom, zoom)
        painter.fillRect(-1, -1, size.width() + 2, size.height() + 2, QColor(LIGHT.card))
        painter.translate(MARGIN, MARGIN)
        paint_tree(painter, block, diagram.menu, LIGHT)
    if isinstance(device, QImage):
        QImageWriter(buffer, b"png").write(device)
    return bytes(buffer.data().data())
