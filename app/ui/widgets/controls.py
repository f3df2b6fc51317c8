"""Basic widgets and layout helpers. `role` selects a style sheet rule; text is never parsed as markup."""

import html
from collections.abc import Callable, Sequence
from typing import Self

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from app.ui.widgets.icons import create_icon
from app.ui.widgets.theme import Theme

STRETCH = None
type LayoutItem = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or layout, optionally with its stretch factor, or `STRETCH` for a spacer."""
type Margins = tuple[int, int, int, int] | int


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        if wrap:  # prevents a very long word from widening the window
            self.setMinimumWidth(1)

    def set_optional_text(self, text: str) -> None:
        """Set `text`, and hide the label if it is empty."""
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(Label):
    """A single-line label that elides its text, and then has the full text as its tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role)
        self.short_text = ""
        """Replaces a text that does not fit, before any eliding."""
        self.explanation = ""
        """A tooltip that takes precedence over the full text."""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        rect, metrics = self.contentsRect(), self.fontMetrics()
        fits = metrics.horizontalAdvance(self.text()) <= rect.width()
        text = self.text() if fits else self.short_text or self.text()
        self.setToolTip(escape_tooltip(self.explanation or ("" if fits else self.text())))
        with QPainter(self) as painter:
            painter.drawText(
                rect, self.alignment(), metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
            )


class Button(QPushButton):
    def __init__(
        self,
        text: str = "",
        on_click: Callable[[], object] | None = None,
        role: str = "",
        glyph: str = "",
        name: str = "",
    ) -> None:
        """`name` is the tooltip and the accessible name; it is required if `text` is empty."""
        super().__init__(escape_mnemonic(text))
        self._glyph = glyph
        self._icon_key: object = None
        self.setProperty("role", role or ("" if text else "icon"))
        self.setAccessibleName(name or text)
        self.setToolTip(escape_tooltip(name))
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the focus in the order input
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._update_icon()
        if on_click:
            self.clicked.connect(lambda: on_click())

    @classmethod
    def from_action(cls, action: QAction, glyph: str = "", text: str = "", role: str = "") -> Self:
        """Return a button that triggers `action`, mirrors its state and names its shortcut."""
        button = cls(text, action.trigger, role, glyph, action.iconText())
        if shortcut := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            button.setToolTip(escape_tooltip(f"{action.iconText()} ({shortcut})"))
        button.setCheckable(action.isCheckable())
        button.setChecked(action.isChecked())
        button.setEnabled(action.isEnabled())
        action.toggled.connect(button.setChecked)
        button.clicked.connect(lambda: button.setChecked(action.isChecked()))  # a checked tab stays checked
        action.enabledChanged.connect(button.setEnabled)
        return button

    def set_glyph(self, glyph: str) -> None:
        self._glyph = glyph
        self._update_icon()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._update_icon()
        super().changeEvent(event)

    def _update_icon(self) -> None:
        theme = Theme.active
        if self._glyph and (self._glyph, theme) != self._icon_key:  # each reparenting changes the style
            self._icon_key = self._glyph, theme
            color = "#ffffff" if self.property("role") in ("primary", "speak") else theme.muted
            aspect_ratio = 1.2 if self.text() else 1
            self.setIcon(create_icon(self._glyph, color, aspect_ratio))
            self.setIconSize(QSize(theme.scale_pixels(18 * aspect_ratio), theme.scale_pixels(18)))


class Card(QFrame):
    def __init__(self, role: str = "card") -> None:
        super().__init__()
        self.setProperty("role", role)


def create_line_edit(name: str, placeholder: str = "") -> QLineEdit:
    line_edit = QLineEdit()
    line_edit.setAccessibleName(name)
    line_edit.setPlaceholderText(placeholder or name)
    return line_edit


def create_container(layout: QLayout) -> QWidget:
    container = QWidget()
    container.setLayout(layout)
    return container


def create_scroll_area(layout: QLayout) -> QScrollArea:
    content, area = create_container(layout), QScrollArea()
    area.setWidgetResizable(True)
    area.setWidget(content)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    content.setAutoFillBackground(False)
    return area


def create_splitter(*widgets: QWidget, vertical: bool = False, role: str = "") -> QSplitter:
    splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    splitter.setProperty("role", role)
    splitter.setChildrenCollapsible(False)
    for widget in widgets:
        splitter.addWidget(widget)
    return splitter


def create_row(*items: LayoutItem, gap: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _populate_layout(QHBoxLayout(), items, gap, margins)


def create_column(*items: LayoutItem, gap: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _populate_layout(QVBoxLayout(), items, gap, margins)


def create_card(layout: QLayout, role: str = "card") -> Card:
    card = Card(role)
    card.setLayout(layout)
    return card


def create_page_layout(
    title: str, summary: QWidget, tools: Sequence[LayoutItem], *body: LayoutItem
) -> QBoxLayout:
    """Return the layout that all pages but the order page share."""
    heading = create_row(Label(title, "page-title"), (summary, 1), create_row(*tools), gap=14)
    return create_column(heading, *body, gap=10, margins=(16, 12, 16, 0))


def clear_layout(layout: QLayout) -> None:
    while layout.count() and (item := layout.takeAt(0)):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif child_layout := item.layout():
            clear_layout(child_layout)


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.updateGeometry()


def resize_dialog(dialog: QWidget, width: int, height: int) -> None:
    """Resize `dialog` to the scaled `width` and `height`, within the screen."""
    dialog.resize(
        (QSize(width, height) * Theme.active.scale).boundedTo(dialog.screen().availableSize() * 0.95)
    )


def escape_tooltip(text: str) -> str:
    """Return `text` as escaped HTML, since Qt always detects markup in tooltips."""
    return f"<span>{html.escape(text)}</span>" if text else ""


def escape_mnemonic(text: str) -> str:
    """Escape the ampersands that would mark a mnemonic in a button or menu."""
    return text.replace("&", "&&")


def _populate_layout(
    layout: QBoxLayout, items: tuple[LayoutItem, ...], gap: int, margins: Margins
) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        elif item is not None:
            layout.addWidget(item, stretch)
    return layout
