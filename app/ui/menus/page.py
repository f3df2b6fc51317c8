"""The Menu view: a searchable, editable table of the open menu, with the problems of its file."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from app.storage.menus.library import is_builtin_menu
from app.ui.formatting import format_count
from app.ui.menus.controller import MenuController
from app.ui.menus.entry_dialog import EntryDialog, MenuEdit
from app.ui.menus.problems import ProblemTable, open_in_editor
from app.ui.menus.rows import MenuRow, format_row_price, iter_rows
from app.ui.task_runner import guard_callback
from app.ui.widgets.controls import (
    Button,
    ElidedLabel,
    Label,
    create_card,
    create_column,
    create_line_edit,
    create_page_layout,
    create_row,
    set_role,
)
from app.ui.widgets.label_colors import get_label_colors
from app.ui.widgets.table import Table, TableColumn
from app.ui.widgets.theme import Theme
from nlu.matching.tokens import tokenize_keys
from nlu.menu import Menu, MenuProblem, check_menu, load_menu
from nlu.menu.writing import remove_entry


class MenuPage(QWidget):
    def __init__(self, controller: MenuController, menu: Menu) -> None:
        super().__init__()
        self._controller, self._tasks = controller, controller.tasks
        self.search = create_line_edit("Search the menu")
        self.search.setClearButtonEnabled(True)
        self.summary = ElidedLabel(role="muted")
        columns: list[TableColumn[MenuRow]] = [
            TableColumn("Name", 17, _format_name, lambda _: Theme.active.text),
            TableColumn("Slot", 9, lambda row: row.group_name, self._get_slot_color),
            TableColumn("Price", 17, lambda row: format_row_price(self._menu, row)),
            TableColumn("Also called", 21, lambda row: ", ".join(row.entity.phrases)),
            TableColumn("Description", 21, lambda row: row.entity.description or ", ".join(row.entity.tags)),
            TableColumn("In EXR", 15, lambda row: row.value or row.label),
        ]
        self.table = Table("Menu entries", columns, "Nothing on the menu matches.")
        self.problems, self.problem_summary = ProblemTable(), Label(wrap=True)
        self._problems_card = create_card(
            create_column(
                create_row(self.problem_summary, margins=(8, 4, 8, 0)), self.problems, gap=2, margins=6
            )
        )
        self._problems_card.hide()
        self.add_button = Button("Add…", self._add_entry, glyph="plus", name="Add an entry")
        self.edit_button = Button(
            "Edit…", self.table.open_current, glyph="pencil", name="Edit the selected row (Enter)"
        )
        self.remove_button = Button(
            "Remove", self._confirm_removal, glyph="trash", name="Remove the selected entry"
        )
        self.file_button = Button(
            "Edit the file",
            lambda: open_in_editor(controller.path),
            name="Open the menu file in a text editor",
        )
        tools = [
            self.file_button,
            Button.from_action(controller.import_action, "list", "Import…"),
            Button.from_action(controller.open_action, "folder", "Open…"),
        ]
        self.setLayout(
            create_page_layout(
                "Menu",
                self.summary,
                tools,
                create_row((self.search, 1), self.add_button, self.edit_button, self.remove_button),
                (create_card(create_column(self.table, margins=6)), 2),
                (self._problems_card, 1),
            )
        )
        self.search.textChanged.connect(self._filter_rows)
        self.table.opened.connect(self._edit_row)
        self.table.selection_changed.connect(self._update_buttons)
        self._tasks.menu_opened.connect(lambda event: self.set_menu(event.menu))
        controller.file_changed.connect(self._check_file)
        self.set_menu(menu)
        self._check_file()

    def set_menu(self, menu: Menu) -> None:
        selected_keys = [row.key for row in self.table.selected_rows[:1]]
        self._menu, self._rows = menu, list(iter_rows(menu))
        self._search_texts: list[str] = []
        self._filter_rows()
        if selected_keys:
            self.table.select_first(lambda row: row.key in selected_keys)

    def _filter_rows(self) -> None:
        rows = self._rows
        if words := _normalize_text(self.search.text()).split():
            self._search_texts = self._search_texts or list(map(_get_search_text, rows))
            rows = [
                row
                for row, text in zip(rows, self._search_texts, strict=True)
                if all(word in text for word in words)
            ]
        self.table.show_rows(rows)
        match_count = f"{len(rows):,} of " if words else ""
        self.summary.setText(f"{self._menu.name} · {match_count}{format_count(len(self._rows), 'choice')}")

    def _update_buttons(self) -> None:
        rows = self.table.selected_rows
        self.add_button.setEnabled(bool(self._menu.slots))
        self.edit_button.setEnabled(len(rows) == 1)
        self.remove_button.setEnabled(len(rows) == 1 and bool(rows[0].value))

    def _get_slot_color(self, row: MenuRow) -> str:
        theme = Theme.active
        return get_label_colors(row.label, self._menu, theme).text.name() if row.value else theme.accent_text

    def _check_file(self) -> None:
        path = self._controller.path
        self.file_button.setVisible(not is_builtin_menu(path))
        self._tasks.run_io(
            partial(check_menu, path),
            self._show_problems,
            lambda error: self._show_problems([MenuProblem((), str(error))]),
        )

    def _show_problems(self, problems: list[MenuProblem]) -> None:
        error_count, name = sum(problem.is_error for problem in problems), self._controller.path.name
        self.problem_summary.setText(
            f"{name} has {format_count(error_count, 'error')}, so its previous version stays in use."
            if error_count
            else f"{name} has {format_count(len(problems), 'warning')}."
        )
        set_role(self.problem_summary, "bad" if error_count else "warn")
        self.problems.show_rows(problems)
        self._problems_card.setVisible(bool(problems))

    def _add_entry(self) -> None:
        slot = next((row.label for row in self.table.selected_rows if row.value), "")
        self._open_dialog(EntryDialog(self, self._menu, None, slot))

    def _edit_row(self, row: MenuRow) -> None:
        """Edit `row` as the file defines it: the menu in use also has the taught phrases."""

        def open_dialog(menu: Menu) -> None:
            if file_row := next((other for other in iter_rows(menu) if other.key == row.key), None):
                self._open_dialog(EntryDialog(self, menu, file_row))

        self._tasks.run_io(partial(load_menu, self._controller.path), open_dialog)

    def _open_dialog(self, dialog: EntryDialog) -> None:
        def save(edit: MenuEdit) -> None:
            on_error = guard_callback(dialog, dialog.show_error, self._tasks.report_error)
            self._controller.edit_menu(edit, guard_callback(dialog, dialog.accept), on_error)

        dialog.submitted.connect(save)
        dialog.open()

    def _confirm_removal(self) -> None:
        (row,) = self.table.selected_rows
        box = QMessageBox(self, textFormat=Qt.TextFormat.PlainText)
        box.setWindowTitle("Remove an entry")
        box.setText(f"Remove “{row.entity.name}” from the menu?")
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.addButton("Remove", QMessageBox.ButtonRole.AcceptRole).clicked.connect(
            lambda: self._controller.edit_menu(partial(remove_entry, slot=row.label, value=row.value))
        )
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.open()


def _format_name(row: MenuRow) -> str:
    return row.entity.name + " ★" * row.entity.recommended


def _get_search_text(row: MenuRow) -> str:
    entity = row.entity
    parts = (*entity.all_phrases, *entity.tags, row.group_name, row.label, row.value)
    return _normalize_text(" ".join(parts))


def _normalize_text(text: str) -> str:
    """Return `text` in lowercase and without accents, so that "jalapeno" finds "jalapeños"."""
    return text.lower() if text.isascii() else " ".join(tokenize_keys(text))
