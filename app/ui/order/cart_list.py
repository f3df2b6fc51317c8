"""The list of cart lines, in the largest font at which all of them are visible."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem

from app.ui.order.cart_row import CartRow, CartRowLayout
from app.ui.spans import Spans
from app.ui.widgets.controls import Button, create_card, create_row
from app.ui.widgets.table import ModelIndex
from app.ui.widgets.theme import Theme
from nlu import limits
from nlu.cart import Line

ROW_STYLES = ((22, False), (19, False), (19, True), (17, True), (15, True))
"""Each style: the font size, and whether rows are dense."""
ESTIMATED_ROW_HEIGHT, VISIBLE_ROW_COUNT = 56, 8
TOOLBAR_GAP = 4

type RowStyle = tuple[int, int, bool]
"""The row width, the font size and whether rows are dense."""


class CartList(QListWidget):
    spans_hovered = Signal(object)
    quantity_change_requested = Signal(int, int)
    """With the row index and the change of its count: 1 or -1."""
    edit_requested = Signal(int)
    removal_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[CartRow] = ()
        self.highlighted_spans: Spans = ()
        self.active_index = -1
        """The row under the mouse or the keyboard focus."""
        self._is_editable = True
        self._style: RowStyle = (0, *ROW_STYLES[-1])
        self._layouts: dict[tuple[int, RowStyle], CartRowLayout] = {}
        self.setAccessibleName("Cart")
        self.setAccessibleDescription("Plus and minus change the number, Enter edits, Delete removes")
        self.setItemDelegate(_RowDelegate(self))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        buttons = [
            Button(
                on_click=lambda: self._request_quantity_change(-1),
                role="small",
                glyph="minus",
                name="One fewer (−)",
            ),
            Button(
                on_click=lambda: self._request_quantity_change(1),
                role="small",
                glyph="plus",
                name="One more (+)",
            ),
            Button(on_click=self._request_edit, role="small", glyph="pencil", name="Change (Enter)"),
            Button(on_click=self._request_removal, role="small", glyph="trash", name="Remove (Delete)"),
        ]
        for button in buttons:
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.toolbar = create_card(create_row(*buttons, gap=0, margins=2))
        self.toolbar.setParent(self.viewport())
        self.toolbar.hide()
        self.currentRowChanged.connect(self._activate_row)
        self.clicked.connect(lambda index: self._activate_row(index.row()))
        self.doubleClicked.connect(self._request_edit)

    def show_rows(self, rows: Sequence[CartRow], editable: bool = True) -> None:
        active_index, shows_toolbar = self.active_index, not self.toolbar.isHidden()
        previous_rows = self.rows
        self.rows, self._is_editable, self.active_index = rows, editable, -1
        reused = {
            index
            for index, (old, new) in enumerate(zip(previous_rows, rows, strict=False))
            if new.is_same(old)
        }
        self._layouts = {key: layout for key, layout in self._layouts.items() if key[0] in reused}
        with QSignalBlocker(self):
            self.model().removeRows(len(rows), max(0, self.count() - len(rows)))
            self.addItems([""] * (len(rows) - self.count()))
            self.setCurrentRow(-1)
        with QSignalBlocker(self.model()):  # `_select_style` schedules one layout for all the changes
            for index in set(range(len(rows))) - reused:
                self.item(index).setText(rows[index].accessible_text)
                self.item(index).setSizeHint(QSize(1, Theme.active.scale_pixels(ESTIMATED_ROW_HEIGHT)))
        self._select_style()
        if self.hasFocus() and rows:
            self.setCurrentRow(min(max(active_index, 0), len(rows) - 1))
        self._activate_row(active_index if active_index < len(rows) else -1, shows_toolbar)
        if changed := [index for index, row in enumerate(rows) if row.changed or row.removed]:
            for index in {*range(max(0, changed[0] - VISIBLE_ROW_COUNT), changed[0] + 1), changed[-1]}:
                self.get_row_layout(index)  # so that the scroll position is exact
            self.scrollToItem(self.item(changed[-1]))
            self.scrollToItem(self.item(changed[0]))

    def get_row_layout(self, index: int) -> CartRowLayout:
        """Rows are laid out on demand. Until then, they have an estimated or outdated height."""
        if (index, self._style) not in self._layouts:
            self._layouts[index, self._style] = self.rows[index].compute_layout(*self._style)
        layout, item = self._layouts[index, self._style], self.item(index)
        if item.sizeHint().height() != layout.size.height():
            item.setSizeHint(QSize(1, layout.size.height()))
            self.scheduleDelayedItemsLayout()
        return layout

    def highlight_spans(self, spans: Spans) -> None:
        self.highlighted_spans = spans
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._select_style()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.StyleChange:
            self._layouts.clear()
            self._select_style()
        elif event.type() == QEvent.Type.Leave:
            self._activate_row(-1)
        return super().event(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() != Qt.FocusReason.MouseFocusReason:
            self._activate_row(self.currentRow())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._activate_row(-1)
        super().focusOutEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Hovering highlights a row. Its toolbar appears on the right half of the row, or on a click."""
        point = event.position().toPoint()
        index, is_right_half = self.indexAt(point).row(), point.x() > self.viewport().width() / 2
        if index != self.active_index or (is_right_half and self.toolbar.isHidden()):
            self._activate_row(index, shows_toolbar=is_right_half)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Plus | Qt.Key.Key_Equal:
                self._request_quantity_change(1)
            case Qt.Key.Key_Minus:
                self._request_quantity_change(-1)
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                self._request_edit()
            case Qt.Key.Key_Delete | Qt.Key.Key_Backspace:
                self._request_removal()
            case _:
                super().keyPressEvent(event)

    @property
    def _editable_line(self) -> Line | None:
        row = self.rows[self.active_index] if self._is_editable and self.active_index >= 0 else None
        return row.line if row and not row.removed else None

    def _request_quantity_change(self, delta: int) -> None:
        if self._editable_line and 1 <= self._editable_line.number + delta <= limits.MAX_QUANTITY:
            self.quantity_change_requested.emit(self.active_index, delta)

    def _request_edit(self) -> None:
        if self._editable_line:
            self.edit_requested.emit(self.active_index)

    def _request_removal(self) -> None:
        if self._editable_line:
            self.removal_requested.emit(self.active_index)

    def _activate_row(self, index: int, shows_toolbar: bool = True) -> None:
        previous_index, self.active_index = self.active_index, index
        if self._editable_line:
            self.toolbar.adjustSize()
            price = self.get_row_layout(index).price_rect.translated(
                self.visualItemRect(self.item(index)).topLeft()
            )
            self.toolbar.move(
                price.left() - self.toolbar.width() - TOOLBAR_GAP,
                price.center().y() - self.toolbar.height() // 2,
            )
        self.toolbar.setVisible(shows_toolbar and bool(self._editable_line))
        self.viewport().update()
        if index >= 0 or previous_index >= 0:
            self.spans_hovered.emit(self.rows[index].spans if index >= 0 else ())

    def _select_style(self) -> None:
        size = self.maximumViewportSize()
        if len(self._layouts) > len(ROW_STYLES) * len(self.rows):
            self._layouts.clear()
        # A row is at least 2 times the font size high, and a title with its price about 14 times as wide.
        max_font_size = min(size.height() / (2 * len(self.rows) or 1), size.width() / 14) / Theme.active.scale
        for font_size, is_dense in (style for style in ROW_STYLES if style[0] <= max_font_size):
            self._style = size.width(), font_size, is_dense
            if (
                sum(self.get_row_layout(index).size.height() for index in range(len(self.rows)))
                <= size.height()
            ):
                break
        else:
            self._style = size.width() - self.verticalScrollBar().sizeHint().width(), *ROW_STYLES[-1]
        self.scheduleDelayedItemsLayout()


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, cart_list: CartList) -> None:
        super().__init__(cart_list)
        self._list = cart_list

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        layout = self._list.get_row_layout(index.row())
        painter.save()
        painter.translate(option.rect.topLeft())
        layout.paint(painter, self._list.highlighted_spans, index.row() == self._list.active_index)
        painter.restore()
