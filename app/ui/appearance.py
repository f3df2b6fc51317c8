"""Synchronization of the theme, the font scale and the saved layout with the window."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from app.ui.commands import Commands, connect_action, get_checked_name
from app.ui.widgets.theme import DARK, LIGHT, Theme

BASE_WIDTH, BASE_HEIGHT = 1280, 720
SCALES = ((0, 1.0, 1.05), (1.25, 1.15, 1.25), (1.4, 1.3, 1.5), (1.9, 1.7, 2.0), (2.8, 2.4, 3.0))
"""Each row: the minimum ratio of the window to the base size, the scale, and the scale in full screen."""
TEXT_SIZE_FACTOR, TEXT_SIZE_STEPS = 1.1, range(-3, 5)
RESIZE_DEBOUNCE_MS = 120


class AppearanceController(QObject):
    def __init__(self, window: QWidget, commands: Commands, settings: Mapping[str, object]) -> None:
        super().__init__(window)
        self._window, self._commands = window, commands
        self._applied_theme: Theme | None = None
        step = settings.get("text_size")
        self._text_size_step = step if isinstance(step, int) and step in TEXT_SIZE_STEPS else 0
        self._debounce_timer = QTimer(self, singleShot=True, interval=RESIZE_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self.apply_theme)
        for key, actions in (("theme", commands.themes), ("notation", commands.views)):
            if action := actions.get(str(settings.get(key))):
                action.setChecked(True)
        commands.history.setChecked(settings.get("history") is True)
        if not window.restoreGeometry(QByteArray.fromBase64(str(settings.get("geometry", "")).encode())):
            window.resize((window.screen().availableSize() * 0.9).expandedTo(window.minimumSize()))
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
        for action in commands.themes.values():
            action.triggered.connect(self.apply_theme)
        for action, delta in (
            (commands.larger_text, 1),
            (commands.smaller_text, -1),
            (commands.reset_text, 0),
        ):
            connect_action(action, partial(self._change_text_size, delta))
        commands.presentation_mode.triggered.connect(self._set_presentation_mode)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.apply_theme)
        window.installEventFilter(self)
        self.apply_theme()

    @property
    def saved_settings(self) -> dict[str, object]:
        return {
            "theme": get_checked_name(self._commands.themes),
            "notation": get_checked_name(self._commands.views),
            "history": self._commands.history.isChecked(),
            "text_size": self._text_size_step,
            "geometry": self._window.saveGeometry().toBase64().toStdString(),
        }

    def apply_theme(self) -> None:
        """The font scale grows with the window, so that text stays legible on a large projector."""
        name, size = get_checked_name(self._commands.themes), self._window.size()
        is_system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        ratio = min(size.width() / BASE_WIDTH, size.height() / BASE_HEIGHT)
        _, scale, presentation_scale = max(row for row in SCALES if ratio >= row[0])
        if self._commands.presentation_mode.isChecked():
            scale = presentation_scale
        base_theme = DARK if name == "Dark" or (name == "System" and is_system_dark) else LIGHT
        theme = replace(base_theme, scale=scale * TEXT_SIZE_FACTOR**self._text_size_step)
        if theme != self._applied_theme:
            self._applied_theme = theme
            theme.apply()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._debounce_timer.start()
        return False

    def _change_text_size(self, delta: int) -> None:
        """A `delta` of 0 restores the default size."""
        step = self._text_size_step + delta if delta else 0
        if step in TEXT_SIZE_STEPS:
            self._text_size_step = step
            self._debounce_timer.start()

    def _set_presentation_mode(self, enabled: bool) -> None:
        state, full_screen = self._window.windowState(), Qt.WindowState.WindowFullScreen
        self._window.setWindowState(state | full_screen if enabled else state & ~full_screen)
        self._debounce_timer.start()
