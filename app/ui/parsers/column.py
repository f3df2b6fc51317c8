"""The body of a parser pane: up to two trees, or a text view, above a note."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.ui.trees.pane import TreePane
from app.ui.widgets.chip_view import FONT_SIZES, BuildSections, ChipView
from app.ui.widgets.controls import Label, create_column, create_container, create_splitter

PANE_COUNT = 2


class AnswerColumn(QWidget):
    def __init__(self, side: str) -> None:
        super().__init__()
        self.panes = [TreePane(side, is_maximizable=True) for _ in range(PANE_COUNT)]
        self.splitter = create_splitter(*self.panes, vertical=True, role="divided")
        self.text_view = ChipView(f"The {side} parser’s output")
        self._text_container = create_container(create_column(self.text_view, margins=(10, 8, 0, 6)))
        self.placeholder = Label(role="muted", wrap=True)
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            create_column((self.splitter, 1), (self._text_container, 1), (self.placeholder, 1), gap=0)
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumWidth(160)

    def show_trees(self) -> None:
        self._show_only(self.splitter)

    def show_text(self, build_sections: BuildSections, is_compared: bool) -> None:
        """Compared columns both use the smallest font, so that they have one scale."""
        self.text_view.font_sizes = FONT_SIZES[-1:] if is_compared else FONT_SIZES
        self._show_only(self._text_container)
        self.text_view.show_sections(build_sections)

    def show_placeholder(self, message: str) -> None:
        self._show_only(self.placeholder)
        self.placeholder.setText(message)

    def _show_only(self, visible_widget: QWidget) -> None:
        if visible_widget is not self._text_container:
            self.text_view.show_sections(lambda _: ())
        if visible_widget is not self.splitter:
            for pane in self.panes:
                pane.view.show_diagram(None)
        for widget in (self.splitter, self._text_container, self.placeholder):
            widget.setVisible(widget is visible_widget)
