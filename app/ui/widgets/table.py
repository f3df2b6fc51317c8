"""A table view of a sequence, which formats only the visible rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from app.ui.widgets.controls import escape_tooltip
from app.ui.widgets.theme import Theme

ModelIndex = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
MAX_CELL_CHARACTERS, ROW_HEIGHT = 400, 36


@dataclass(frozen=True)
class TableColumn[RowT]:
    title: str
    stretch: int
    text: Callable[[RowT], str]
    color: Callable[[RowT], QColor | str] | None = None
    """A colored column also has a bold font."""


class _TableModel(QAbstractTableModel):
    def __init__(self, table: QTableView, columns: Sequence[TableColumn[Any]]) -> None:
        super().__init__(table)
        self.columns = columns
        self.rows: Sequence[Any] = ()

    def rowCount(self, parent: ModelIndex = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: ModelIndex = ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        is_title = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.columns[section].title if is_title else None

    def data(self, index: ModelIndex, role: int = Role.DisplayRole) -> object:
        if role not in _ROLES:
            return None
        column, row = self.columns[index.column()], self.rows[index.row()]
        if role == Role.ForegroundRole:
            return QColor(column.color(row)) if column.color else None
        if role == Role.FontRole:
            return Theme.active.get_font(15, 600) if column.color else None
        text = column.text(row)[:MAX_CELL_CHARACTERS].replace("\n", " ")
        return escape_tooltip(text) if role == Role.ToolTipRole else text


_ROLES = frozenset(map(int, (Role.DisplayRole, Role.ToolTipRole, Role.ForegroundRole, Role.FontRole)))


class Table[RowT](QTableView):
    opened = Signal(object)
    selection_changed = Signal()

    def __init__(self, name: str, columns: Sequence[TableColumn[RowT]], placeholder: str = "") -> None:
        super().__init__()
        self.placeholder = placeholder
        self._model = _TableModel(self, columns)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionsClickable(False)
        # A separate selection model keeps the header from iterating over the selected rows when it paints.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        self.doubleClicked.connect(self.open_current)
        self.selectionModel().selectionChanged.connect(self.selection_changed)

    @property
    def rows(self) -> Sequence[RowT]:
        return self._model.rows

    @property
    def selected_rows(self) -> list[RowT]:
        ranges = sorted(
            (selection_range.top(), selection_range.bottom())
            for selection_range in self.selectionModel().selection().toList()
        )
        return [row for top, bottom in ranges for row in self.rows[top : bottom + 1]]

    def show_rows(self, rows: Sequence[RowT]) -> None:
        scroll_position = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        self.verticalScrollBar().setValue(scroll_position)
        self.selection_changed.emit()

    def select_first(self, predicate: Callable[[RowT], bool]) -> bool:
        """Select the first row that satisfies `predicate`, and return whether there is one."""
        index = next((index for index, row in enumerate(self.rows) if predicate(row)), None)
        if index is not None:
            self.select_row(index)
        return index is not None

    def select_row(self, index: int) -> None:
        """Select only the row at `index`. Unlike `selectRow`, this ignores held modifier keys."""
        flags = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
        self.selectionModel().setCurrentIndex(self._model.index(index, 0), flags)

    def open_current(self) -> None:
        if self.currentIndex().isValid():
            self.opened.emit(self.rows[self.currentIndex().row()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.open_current()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resize_cells()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._resize_cells()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(Theme.active.muted))
                rect = self.viewport().rect().adjusted(24, 0, -24, 0)
                painter.drawText(
                    rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.placeholder
                )

    def _resize_cells(self) -> None:
        self.verticalHeader().setDefaultSectionSize(Theme.active.scale_pixels(ROW_HEIGHT))
        stretches = [column.stretch for column in self._model.columns]
        for index, stretch in enumerate(stretches):
            self.setColumnWidth(index, self.viewport().width() * stretch // sum(stretches))
