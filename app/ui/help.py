"""The dialogs of the Help menu."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMenu, QMenuBar, QPlainTextEdit, QWidget

from app import VERSION
from app.storage.files import get_data_directory, read_file
from app.storage.log import get_log_path
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Label,
    create_card,
    create_column,
    create_row,
    create_scroll_area,
    resize_dialog,
)
from app.ui.widgets.icons import load_application_icon
from app.ui.widgets.theme import Theme

LOG_TAIL_BYTES = 100_000
COLUMN_COUNT = 3
DESCRIPTION = (
    "Spoken food ordering, parsed side by side by a probabilistic grammar and by neural parsers. "
    "Speech is transcribed on this computer, and no audio or text leaves it."
)
CITATIONS = {
    "PARSING": "Arkoudas et al. (2022). PIZZA: A new benchmark for complex end-to-end task-oriented parsing.",
    "REPLIES": "Real-Time Stochastic Language Generation for Dialogue Systems (2005), which describes Acorn. "
    "ACL Anthology W05-1604.",
}


def show_shortcuts(parent: QWidget, menu_bar: QMenuBar) -> None:
    columns = [create_column(gap=3) for _ in range(COLUMN_COUNT)]
    menus = [menu for action in menu_bar.actions() if isinstance(menu := action.menu(), QMenu)]
    for menu in sorted(menus, key=lambda menu: -len(menu.actions())):
        shortest = min(columns, key=lambda column: column.count())
        shortest.addSpacing(8)
        shortest.addWidget(Label(menu.menuAction().iconText().upper(), "tag"))
        for action in menu.actions():
            if shortcut := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
                shortest.addLayout(
                    create_row((Label(action.iconText(), wrap=True), 1), Label(shortcut, "chip"))
                )
    for column in columns:
        column.addStretch()
    table = create_scroll_area(
        create_row(*((column, 1) for column in columns), gap=28, margins=(16, 4, 16, 12))
    )
    _show_dialog(parent, "Keyboard shortcuts", create_card(create_column(table, margins=2)), 1160, 680)


def show_log(parent: QWidget) -> None:
    """Show the log in a dialog, since a presentation computer may have no text viewer."""
    log_text = read_file(get_log_path())[-LOG_TAIL_BYTES:].decode(errors="replace")
    viewer = QPlainTextEdit(log_text or "No unexpected error has been logged.", readOnly=True)
    viewer.setAccessibleName("Error log")
    viewer.moveCursor(viewer.textCursor().MoveOperation.End)
    _show_dialog(parent, str(get_log_path()), viewer, 860, 480)


def show_about(parent: QWidget) -> None:
    logo = Label()
    logo.setPixmap(load_application_icon().pixmap(Theme.active.scale_pixels(84)))
    citations = [
        create_column(Label(topic, "tag"), Label(citation, wrap=True), gap=2)
        for topic, citation in CITATIONS.items()
    ]
    text = create_column(
        Label(f"Orderly {VERSION}", "page-title"),
        Label(DESCRIPTION, wrap=True),
        *citations,
        Label(f"Your flags and settings are in {get_data_directory()}", "muted", wrap=True),
        gap=14,
    )
    content = create_card(create_row(create_column(logo, STRETCH), (text, 1), gap=20, margins=20))
    _show_dialog(parent, "About Orderly", content, 700, 390)


def _show_dialog(parent: QWidget, title: str, content: QWidget, width: int, height: int) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(
        create_column((content, 1), create_row(STRETCH, Button("Close", dialog.accept)), margins=12)
    )
    resize_dialog(dialog, width, height)
    dialog.show()
