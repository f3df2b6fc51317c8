"""A widget that displays one tree, with zooming, panning, folding and hovering by mouse or keyboard."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from app.ui.spans import Spans
from app.ui.trees.diagram import DiagramNode, NodeShape, TreeDiagram
from app.ui.trees.geometry import LayoutBlock
from app.ui.trees.group import MARGIN, TreeGroup
from app.ui.trees.painting import paint_tree, to_rect
from app.ui.widgets.theme import Theme

ZOOM_STEP, MIN_ZOOM, MAX_ZOOM = 1.2, 0.2, 8.0
WHEEL_STEP = 120  # the angle delta of one wheel notch
SCROLL_STEP = 24


class TreeView(QAbstractScrollArea):
    spans_hovered = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.diagram: TreeDiagram | None = None
        self.zoom = 1.0
        self.highlighted_spans: Spans = ()
        self._block: LayoutBlock | None = None
        """Stays until the next layout is complete, so that resizing does not flicker."""
        self._current_node: DiagramNode | None = None
        self._press_position = self._drag_position = QPoint()
        self.group = TreeGroup([self])
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setMouseTracking(True)
        self.viewport().setAutoFillBackground(False)
        self.setMinimumSize(120, 50)

    @property
    def block(self) -> LayoutBlock | None:
        """The current layout, completed synchronously if it is pending."""
        self.group.update_layout()
        return self._block

    def show_diagram(self, diagram: TreeDiagram | None) -> None:
        self.diagram, self._block, self._current_node, self.highlighted_spans = diagram, None, None, ()
        self.setAccessibleDescription(str(diagram.tree) if diagram else "")
        self.viewport().update()
        self.group.reset()

    def set_layout(self, block: LayoutBlock, zoom: float) -> None:
        """Display `block`, scrolled to its first differing node if it does not fit."""
        self._block = block
        for scroll_bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            scroll_bar.setRange(0, 0)
        self._set_zoom(zoom)
        if self.verticalScrollBar().maximum():
            top = next((box.top for node, box in block.boxes if node.differs), 0)
            self.verticalScrollBar().setValue(round(top * zoom - self.viewport().height() / 2))

    def highlight_spans(self, spans: Spans) -> None:
        if spans != self.highlighted_spans:
            self.highlighted_spans = spans
            self.viewport().update()

    def fit_to_view(self) -> None:
        self.group.invalidate()

    def zoom_by(self, steps: float, center: QPointF | None = None) -> None:
        """Zoom every view of the group, keeping the viewport position `center` fixed."""
        zoom = min(MAX_ZOOM, max(MIN_ZOOM, self.zoom * ZOOM_STEP**steps)) if self.block else self.zoom
        for view in self.group.views:
            view._zoom_about(zoom, center or QPointF(view.viewport().rect().center()))

    def set_all_expanded(self, is_expanded: bool) -> None:
        if self.block:
            indices = [node.path[0] for node, _ in self.block.boxes if node.is_foldable]
            self.group.set_expanded(self, indices, is_expanded)

    def get_node_position(self, node: DiagramNode) -> QPoint:
        assert self.block
        box = next(box for candidate, box in self.block.boxes if candidate is node)
        return self._get_transform().map(to_rect(box).center()).toPoint()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.diagram and self._block:
            with QPainter(self.viewport()) as painter:
                painter.setTransform(self._get_transform())
                paint_tree(
                    painter,
                    self._block,
                    self.diagram.menu,
                    Theme.active,
                    self.highlighted_spans,
                    self._current_node,
                )

    def event(self, event: QEvent) -> bool:
        # Not in `resizeEvent`: scroll bars also resize the viewport, which must not reset the user's zoom.
        if event.type() in (QEvent.Type.Resize, QEvent.Type.StyleChange, QEvent.Type.Show):
            self.fit_to_view()
        elif event.type() == QEvent.Type.Leave:
            self._set_current_node(None)
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_zoom(self.zoom)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._set_current_node(None)
        super().focusOutEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(event.angleDelta().y() / WHEEL_STEP, event.position())
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_position = self._drag_position = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._pan_by(event.position().toPoint() - self._drag_position)
            self._drag_position = event.position().toPoint()
        else:
            node = self._find_node(event.position())
            is_foldable = node and node.is_foldable
            self.setCursor(Qt.CursorShape.PointingHandCursor if is_foldable else Qt.CursorShape.ArrowCursor)
            self._set_current_node(node)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        distance = (event.position().toPoint() - self._press_position).manhattanLength()
        if event.button() == Qt.MouseButton.LeftButton and distance < QApplication.startDragDistance():
            self._toggle_folded(self._find_node(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Right:
                self._move_current_node(1)
            case Qt.Key.Key_Left:
                self._move_current_node(-1)
            case Qt.Key.Key_Space | Qt.Key.Key_Return | Qt.Key.Key_Enter:
                self._toggle_folded(self._current_node)
            case _:
                super().keyPressEvent(event)

    def _move_current_node(self, step: int) -> None:
        if self.block:
            nodes = [node for node, _ in self.block.boxes]
            index = nodes.index(self._current_node) if self._current_node in nodes else min(0, -step)
            self._scroll_to_node(nodes[(index + step) % len(nodes)])

    def _scroll_to_node(self, node: DiagramNode) -> None:
        self._set_current_node(node)
        rect, position = self.viewport().rect(), self.get_node_position(node)
        if not rect.adjusted(20, 20, -20, -20).contains(position):
            self._pan_by(rect.center() - position)

    def _toggle_folded(self, node: DiagramNode | None) -> None:
        if node and node.is_foldable:
            self.group.set_expanded(self, node.path, node.shape is NodeShape.FOLDED)
            assert self.block
            self._scroll_to_node(next(other for other, _ in self.block.boxes if other.path == node.path))

    def _set_current_node(self, node: DiagramNode | None) -> None:
        if node is not self._current_node:
            self._current_node = node
            self.viewport().update()
            self.spans_hovered.emit(node.spans if node else ())

    def _find_node(self, position: QPointF) -> DiagramNode | None:
        if not self._block:
            return None
        point = self._get_transform().inverted()[0].map(position)
        return next((node for node, box in self._block.boxes if to_rect(box).contains(point)), None)

    def _zoom_about(self, zoom: float, center: QPointF) -> None:
        if self._block:
            point = self._get_transform().inverted()[0].map(center)
            self._set_zoom(zoom)
            self._pan_by((center - self._get_transform().map(point)).toPoint())

    def _set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        if self._block:
            viewport = self.viewport()
            for scroll_bar, length, viewport_length in (
                (self.horizontalScrollBar(), self._block.width, viewport.width()),
                (self.verticalScrollBar(), self._block.height, viewport.height()),
            ):
                overflow = int(length * zoom) + 2 * MARGIN - viewport_length
                scroll_bar.setRange(0, overflow if overflow > MARGIN else 0)
                scroll_bar.setPageStep(viewport_length)
                scroll_bar.setSingleStep(SCROLL_STEP)
            viewport.update()

    def _pan_by(self, offset: QPoint) -> None:
        for scroll_bar, step in (
            (self.horizontalScrollBar(), offset.x()),
            (self.verticalScrollBar(), offset.y()),
        ):
            scroll_bar.setValue(scroll_bar.value() - step)

    def _get_transform(self) -> QTransform:
        assert self._block
        viewport, zoom = self.viewport(), self.zoom
        x = max(MARGIN, (viewport.width() - self._block.width * zoom) / 2)
        y = max(MARGIN, (viewport.height() - self._block.height * zoom) / 2)
        return QTransform(
            zoom, 0, 0, zoom, x - self.horizontalScrollBar().value(), y - self.verticalScrollBar().value()
        )
