"""Importing a menu from a pasted list, a CSV file or a FoodOrdering directory, with a live preview."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from app.storage.log import describe_error
from app.storage.menus.importer import ImportedMenu, derive_menu_name, import_path, import_text
from app.ui.file_dialogs import prompt_directory, prompt_open_file
from app.ui.formatting import format_count
from app.ui.menus.problems import ProblemTable
from app.ui.menus.rows import MenuRow, format_row_price, iter_rows
from app.ui.task_runner import TaskRunner, guard_callback
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Label,
    create_card,
    create_column,
    create_line_edit,
    create_row,
    resize_dialog,
)
from app.ui.widgets.table import Table, TableColumn
from app.ui.widgets.theme import Theme
from nlu.files import decode_text
from nlu.menu import MenuError, MenuProblem
from nlu.menu.file import read_menu_text

PREVIEW_DELAY_MS = 250
PLACEHOLDER = """Paste names and prices, or cells from a spreadsheet:

Soups
Tomato soup  4.50
Minestrone  small 4.00 / large 6.00

Extras
Croutons  0.50"""


class ImportDialog(QDialog):
    """Emits `imported` with an `ImportedMenu` when the user confirms."""

    imported = Signal(object)

    def __init__(self, parent: QWidget, tasks: TaskRunner) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import a menu")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._tasks = tasks
        self._directory: Path | None = None
        self._fallback_name = ""
        self._result: ImportedMenu | None = None
        self._revision = 0
        """Incremented on each change of the input, so that an outdated preview is discarded."""
        self._timer = QTimer(self, singleShot=True, interval=PREVIEW_DELAY_MS)
        self.name = create_line_edit("Name of the menu")
        self.text = QPlainTextEdit(placeholderText=PLACEHOLDER, tabChangesFocus=True)
        self.text.setAccessibleName("Names and prices")
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.summary = Label(role="muted", wrap=True)
        columns: list[TableColumn[MenuRow]] = [
            TableColumn("Name", 38, lambda row: row.entity.name, lambda _: Theme.active.text),
            TableColumn("Slot", 22, lambda row: row.group_name),
            TableColumn(
                "Price", 40, lambda row: format_row_price(self._result.menu, row) if self._result else ""
            ),
        ]
        self.preview = Table("Preview", columns, "The entries appear here as you type.")
        self.problems = ProblemTable(has_keys=False)
        self._problems_card = create_card(create_column(self.problems, margins=6))
        self._problems_card.hide()
        name_filter = "Tables and lists (*.csv *.tsv *.txt *.md *.json)"
        self.file_button = Button(
            "CSV or text file…", partial(prompt_open_file, self, "Import a file", name_filter, self.load_path)
        )
        self.directory_button = Button(
            "FoodOrdering directory…", partial(prompt_directory, self, "Import a directory", self.load_path)
        )
        self.import_button = Button("Import and open", self._confirm, "primary")
        self.import_button.setShortcut("Ctrl+Return")
        self.import_button.setEnabled(False)
        preview = create_column(
            (create_card(create_column(self.preview, margins=6)), 3), (self._problems_card, 2), self.summary
        )
        self.setLayout(
            create_column(
                (create_row((create_column(self.name, (self.text, 1)), 4), (preview, 5), gap=12), 1),
                create_row(
                    self.file_button,
                    self.directory_button,
                    STRETCH,
                    Button("Cancel", self.reject),
                    self.import_button,
                ),
                gap=12,
                margins=12,
            )
        )
        self._timer.timeout.connect(self._update_preview)
        self.name.textChanged.connect(self._schedule_preview)
        self.text.textChanged.connect(self._on_text_changed)
        self.problems.selection_changed.connect(self._select_problem_line)
        resize_dialog(self, 1060, 600)
        self.text.setFocus()

    def load_path(self, path: Path) -> None:
        """Preview a directory, or load a file into the text field, where its errors can be corrected."""

        def show_text(text: str) -> None:
            self._fallback_name = derive_menu_name(path)
            self.text.setPlainText(text)

        if path.is_dir() or path.name == "schema.json":
            self.text.clear()
            self._directory = path
            self._schedule_preview()
        else:
            read = partial(read_menu_text, path, decode_text)
            self._tasks.run_io(read, guard_callback(self, show_text), guard_callback(self, self._show_error))

    def _on_text_changed(self) -> None:
        self._directory = None
        self._schedule_preview()

    def _schedule_preview(self) -> None:
        self._revision += 1
        self.import_button.setEnabled(False)
        self._timer.start()

    def _update_preview(self) -> None:
        text, name, revision = self.text.toPlainText(), self.name.text().strip() or None, self._revision

        def guard(callback: Callable[..., None]) -> Callable[..., object]:
            return guard_callback(self, lambda value: callback(value) if revision == self._revision else None)

        if self._directory:
            convert = partial(import_path, self._directory, name)
        elif text.strip():
            convert = partial(import_text, text, name, self._fallback_name)
        else:
            self._show_result(None, [])
            return
        on_success = guard(lambda result: self._show_result(result, result.warnings))
        self._tasks.run_in_background(convert, on_success, guard(self._show_error))

    def _show_error(self, error: BaseException) -> None:
        self._show_result(
            None, error.problems if isinstance(error, MenuError) else [MenuProblem((), describe_error(error))]
        )

    def _show_result(self, result: ImportedMenu | None, problems: list[MenuProblem]) -> None:
        self._result = result
        self.preview.show_rows([row for row in iter_rows(result.menu) if row.value] if result else [])
        self.problems.show_rows(problems)
        self._problems_card.setVisible(bool(problems))
        self.import_button.setEnabled(result is not None)
        if result:
            menu = result.menu
            kinds = format_count(len(menu.items), "kind")
            self.summary.setText(f"{menu.name}: {kinds} of item, {format_count(menu.entry_count, 'choice')}.")
        else:
            self.summary.setText(
                f"Correct {format_count(len(problems), 'error')} to continue." if problems else ""
            )

    def _select_problem_line(self) -> None:
        for problem in self.problems.selected_rows[:1]:
            if problem.line and not self._directory:
                cursor = QTextCursor(self.text.document().findBlockByNumber(problem.line - 1))
                cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
                self.text.setTextCursor(cursor)

    def _confirm(self) -> None:
        self.imported.emit(self._result)
        self.accept()
