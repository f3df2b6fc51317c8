"""Widgets that list the errors and warnings of a menu file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QWidget

from app.ui.formatting import format_count
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Label,
    create_card,
    create_column,
    create_row,
    resize_dialog,
)
from app.ui.widgets.table import Table, TableColumn
from app.ui.widgets.theme import Theme
from nlu.menu import MenuProblem

_MAX_WRAPPED_ROWS = 100


class ProblemTable(Table[MenuProblem]):
    def __init__(self, has_keys: bool = True) -> None:
        columns: list[TableColumn[MenuProblem]] = [
            TableColumn("Line", 7 if has_keys else 10, lambda problem: str(problem.line or ""), _get_color),
            TableColumn("Problem", 64, lambda problem: problem.message[0].upper() + problem.message[1:]),
        ]
        if has_keys:
            columns.append(TableColumn("Key", 29, lambda problem: ".".join(problem.key)))
        super().__init__("Problems", columns)
        self.setWordWrap(True)
        self.horizontalHeader().sectionResized.connect(self._fit_rows)

    def show_rows(self, rows: Sequence[MenuProblem]) -> None:
        super().show_rows(rows)
        self._fit_rows()

    def _fit_rows(self) -> None:
        for row in range(min(len(self.rows), _MAX_WRAPPED_ROWS)):
            padding = Theme.active.scale_pixels(12)
            self.setRowHeight(
                row, max(self.sizeHintForRow(row) + padding, self.verticalHeader().defaultSectionSize())
            )


class ProblemsDialog(QDialog):
    """Lists the errors of a menu file that could not be opened."""

    def __init__(
        self, parent: QWidget, path: Path, problems: Sequence[MenuProblem], retry: Callable[[], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("The menu has errors")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.table = ProblemTable()
        self.table.show_rows(problems)
        self.retry_button = Button("Try again", self.accept, "primary")
        self.accepted.connect(retry)
        summary = Label(
            f"{path.name} has {format_count(len(problems), 'error')}, so it was not opened.", "strong", True
        )
        edit_button = Button("Open in a text editor", lambda: open_in_editor(path))
        buttons = create_row(edit_button, STRETCH, Button("Close", self.reject), self.retry_button)
        self.setLayout(
            create_column(
                summary, (create_card(create_column(self.table, margins=6)), 1), buttons, margins=12
            )
        )
        resize_dialog(self, 900, 420)


def open_in_editor(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path.absolute()))


def _get_color(problem: MenuProblem) -> str:
    return Theme.active.bad if problem.is_error else Theme.active.warn
