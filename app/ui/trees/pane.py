"""A tree view with its title, caption and toolbar."""

from enum import Enum
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from app.storage.files import write_output
from app.ui.file_dialogs import prompt_save_file
from app.ui.trees.diagram import TreeDiagram
from app.ui.trees.export import render_image, serialize_json
from app.ui.trees.view import TreeView
from app.ui.widgets.controls import Button, ElidedLabel, Label, create_column, create_row, set_role


class TreeCommand(Enum):
    """An operation on a tree, with its menu text and shortcuts."""

    ZOOM_IN = "Zoom in", "Ctrl++", "Ctrl+="
    ZOOM_OUT = "Zoom out", "Ctrl+-"
    FIT = "Fit", "Ctrl+0"
    UNFOLD = "Unfold all items", "Ctrl+]"
    FOLD = "Fold all items", "Ctrl+["
    COPY_BRACKETS = "Copy as brackets", "Ctrl+Shift+C"
    COPY_JSON = "Copy as JSON", "Ctrl+Shift+J"
    SAVE_SVG = "Save as SVG…", "Ctrl+S"
    SAVE_PNG = "Save as PNG…", "Ctrl+Shift+S"

    def __init__(self, text: str, *shortcuts: str) -> None:
        self.text, self.shortcuts = text, shortcuts

    @property
    def is_export(self) -> bool:
        return self.name.startswith(("COPY", "SAVE"))


class TreePane(QWidget):
    maximize_requested = Signal()

    def __init__(self, source_name: str, is_maximizable: bool = False) -> None:
        """`source_name` says what produced the tree, for screen readers and file names."""
        super().__init__()
        self.source_name = source_name
        self.view = TreeView(source_name)
        self.title, self.caption = Label(role="tag"), ElidedLabel(role="caption")
        self.maximize_button = Button(
            on_click=self.maximize_requested.emit, role="small", glyph="maximize", name="Maximize (Ctrl+M)"
        )
        buttons = [
            Button(on_click=partial(self.run_command, command), role="small", glyph=glyph, name=command.text)
            for command, glyph in (
                (TreeCommand.ZOOM_OUT, "zoom-out"),
                (TreeCommand.ZOOM_IN, "zoom-in"),
                (TreeCommand.FIT, "zoom-fit"),
            )
        ]
        buttons += [self.maximize_button] if is_maximizable else []
        buttons.append(
            Button(on_click=self._show_menu, role="small", glyph="more", name="Copy, save or fold")
        )
        for button in buttons:
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the Tree menu has their shortcuts
        self.heading = create_row(
            self.title, (self.caption, 1), create_row(*buttons, gap=0), margins=(12, 3, 6, 0)
        )
        self.setLayout(create_column(self.heading, (self.view, 1), gap=0))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)

    def show_diagram(
        self, title: str, caption: str, diagram: TreeDiagram | None, warning: bool = False
    ) -> None:
        self.title.setText(title)
        self.caption.setText(caption)
        set_role(self.caption, "caption-warn" if warning else "caption")
        self.view.setAccessibleName(f"{self.source_name} {title} tree")
        self.view.show_diagram(diagram)

    def run_command(self, command: TreeCommand) -> None:
        if not (diagram := self.view.diagram):
            return
        match command:
            case TreeCommand.ZOOM_IN | TreeCommand.ZOOM_OUT:
                self.view.zoom_by(1 if command is TreeCommand.ZOOM_IN else -1)
            case TreeCommand.FIT:
                self.view.fit_to_view()
            case TreeCommand.UNFOLD | TreeCommand.FOLD:
                self.view.set_all_expanded(command is TreeCommand.UNFOLD)
            case TreeCommand.COPY_BRACKETS:
                QGuiApplication.clipboard().setText(str(diagram.tree))
            case TreeCommand.COPY_JSON:
                QGuiApplication.clipboard().setText(serialize_json(diagram.tree))
            case TreeCommand.SAVE_SVG | TreeCommand.SAVE_PNG:
                self._prompt_save(diagram, "svg" if command is TreeCommand.SAVE_SVG else "png")

    def _show_menu(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for command in TreeCommand:
            menu.addAction(f"{command.text}\t{command.shortcuts[0]}", partial(self.run_command, command))
        menu.popup(self.mapToGlobal(self.view.geometry().topRight() - QPoint(menu.sizeHint().width(), 0)))

    def _prompt_save(self, diagram: TreeDiagram, suffix: str) -> None:
        def write_image(path: Path) -> None:
            write_output(path, render_image(diagram, svg=suffix == "svg"))

        file_name = f"{self.source_name}-{self.title.text()}.{suffix}".lower().replace(" ", "-")
        prompt_save_file(
            self, "Save the tree", file_name, f"{suffix.upper()} image (*.{suffix})", write_image
        )
