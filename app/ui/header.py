"""The window's header: the logo, the menu bar and the page tabs."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from app.ui.commands import Commands
from app.ui.widgets.controls import STRETCH, Button, Card, Label, create_row
from app.ui.widgets.icons import load_application_icon
from app.ui.widgets.theme import Theme

TAB_GLYPHS = ("cart", "list", "flag", "chart", "spark")
MIN_WIDTH_FOR_TAB_TEXT = 1000


class Header(Card):
    def __init__(self, commands: Commands) -> None:
        super().__init__("header")
        self._logo, self._flag_count = Label(), 0
        pages = zip(commands.pages.items(), TAB_GLYPHS, strict=True)
        self.tabs = {name: Button.from_action(action, glyph, name, "tab") for (name, action), glyph in pages}
        commands.menu_bar.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        brand, tabs = Label("Orderly", "brand"), create_row(*self.tabs.values(), gap=2)
        self.setLayout(
            create_row(self._logo, brand, commands.menu_bar, STRETCH, tabs, margins=(14, 4, 10, 5))
        )
        self._update_contents()

    def show_flag_count(self, count: int) -> None:
        self._flag_count = count
        self._update_contents()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._update_contents()
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_contents()

    def _update_contents(self) -> None:
        scale = Theme.active.scale_pixels
        self._logo.setPixmap(load_application_icon().pixmap(scale(26)))
        for name, tab in self.tabs.items():
            text = f"{name} ({self._flag_count:,})" if name == "Flags" and self._flag_count else name
            tab.setText(text if self.width() >= scale(MIN_WIDTH_FOR_TAB_TEXT) else "")
