"""Non-blocking file dialogs."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QSplitter, QTreeView, QWidget

from app.ui.widgets.controls import resize_dialog
from app.ui.widgets.theme import Theme

type PathCallback = Callable[[Path], object]

DIALOG_WIDTH, DIALOG_HEIGHT = 960, 580
SIDEBAR_WIDTH, COLUMN_WIDTHS = 170, (330, 100, 140, 160)


def prompt_open_file(parent: QWidget, title: str, name_filter: str, on_selected: PathCallback) -> None:
    dialog = QFileDialog(parent, title, filter=f"{name_filter};;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _open_dialog(dialog, on_selected)


def prompt_directory(parent: QWidget, title: str, on_selected: PathCallback) -> None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    _open_dialog(dialog, on_selected)


def prompt_save_file(
    parent: QWidget, title: str, file_name: str, name_filter: str, on_selected: PathCallback
) -> None:
    dialog = QFileDialog(parent, title, filter=name_filter)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(file_name).suffix)
    dialog.selectFile(file_name)
    _open_dialog(dialog, on_selected)


def _open_dialog(dialog: QFileDialog, on_selected: PathCallback) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: on_selected(Path(name)))
    theme = Theme.active
    resize_dialog(dialog, DIALOG_WIDTH, DIALOG_HEIGHT)
    dialog.open()
    # These widgets exist only in Qt's own dialog, whose default sizes ignore the font.
    if splitter := dialog.findChild(QSplitter):
        sidebar_width = theme.scale_pixels(SIDEBAR_WIDTH)
        splitter.setSizes([sidebar_width, dialog.width() - sidebar_width])
    if file_list := dialog.findChild(QTreeView):
        for index, width in enumerate(COLUMN_WIDTHS):
            file_list.setColumnWidth(index, theme.scale_pixels(width))
