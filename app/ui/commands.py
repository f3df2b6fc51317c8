"""The window's actions, with their menu entries and shortcuts."""

from collections.abc import Callable, Iterable

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from app.ui.trees.notation import VIEWS
from app.ui.trees.pane import TreeCommand

PAGES = ("Order", "Menu", "Flags", "Evaluate", "Teach")
THEMES = ("System", "Light", "Dark")


class Commands:
    def __init__(self, window: QWidget) -> None:
        self._window = window
        self.menu_bar = QMenuBar()
        add_action, add_group = self._add_action, self._add_action_group

        menu = self.menu_bar.addMenu("&File")
        self.open_audio = add_action(menu, "Open a &recording…", "Ctrl+O")
        self.open_menu = add_action(menu, "Open a &menu…", "Ctrl+Shift+O")
        self.import_menu = add_action(menu, "Import a me&nu…", "Ctrl+Shift+I")
        self.recent_menus = menu.addMenu("Re&cent menus")
        self.builtin_menus = menu.addMenu("&Built-in menus")
        menu.addSeparator()
        self.import_flags = add_action(menu, "&Import flags…")
        self.export_flags = add_action(menu, "&Export flags…", "Ctrl+Shift+E")
        self.export_history = add_action(menu, "Export the &history…")
        menu.addSeparator()
        self.quit = add_action(menu, "&Quit", "Ctrl+Q")

        menu = self.menu_bar.addMenu("&Order")
        self.focus_input = add_action(menu, "&Type an order", "Ctrl+L")
        self.examples = menu.addMenu("E&xamples")
        self.edit_utterance = add_action(menu, "&Edit the words and parse again", "Ctrl+R")
        self.use_other_parse = add_action(menu, "Use the &other parser’s answer", "Ctrl+T")
        self.flag = add_action(menu, "&Flag this result", "F8")
        self.flag_details = add_action(menu, "Flag and &correct…", "Shift+F8")
        menu.addSeparator()
        self.undo = add_action(menu, "&Undo", "Ctrl+Z")
        self.redo = add_action(menu, "&Redo", "Ctrl+Shift+Z", "Ctrl+Y")
        self.add_item = add_action(menu, "&Add an item…", "Ctrl+I")
        self.clear_cart = add_action(menu, "Em&pty the cart", "Ctrl+Shift+Backspace")
        self.checkout = add_action(menu, "Chec&k out", "Ctrl+Return")
        self.new_order = add_action(menu, "&New order", "Ctrl+N")

        self.speech_menu = menu = self.menu_bar.addMenu("&Speech")
        self.push_to_talk = add_action(menu, "&Talk (hold, or tap to start and stop)", "F2")
        self.push_to_talk.setAutoRepeat(False)
        self.hands_free = add_action(menu, "&Hands-free", "F3", checkable=True)
        self.play_recording = add_action(menu, "&Play the recording", "F4")
        self.samples = menu.addMenu("&Spoken samples")
        self.microphones = menu.addMenu("&Microphone")
        self.speech_models = menu.addMenu("&Whisper model")
        menu.addSeparator()
        self.speak_replies = add_action(menu, "Speak &replies", "F6", checkable=True)

        menu = self.menu_bar.addMenu("&Tree")
        self.views = add_group(menu, VIEWS, "Ctrl+{}")
        menu.addSeparator()
        self.next_reading = add_action(menu, "&Next reading", "Ctrl+.")
        self.previous_reading = add_action(menu, "&Previous reading", "Ctrl+,")
        self.unconstrained = add_action(menu, "Decode without &constraints", "Ctrl+Shift+U", checkable=True)
        menu.addSeparator()
        self.maximize_pane = add_action(menu, "&Maximize the tree", "Ctrl+M", checkable=True)
        self.tree_actions = {
            command: add_action(menu, command.text, *command.shortcuts) for command in TreeCommand
        }

        menu = self.menu_bar.addMenu("&View")
        self.pages = add_group(menu, PAGES, "Alt+{}")
        menu.addSeparator()
        self.show_cart = add_action(menu, "&Cart", "Ctrl+B", checkable=True)
        self.show_cart.setChecked(True)
        self.history = add_action(menu, "&History", "Ctrl+Shift+H", checkable=True)
        self.previous_turn = add_action(menu, "&Earlier turn or error", "Ctrl+PgUp")
        self.next_turn = add_action(menu, "&Later turn or error", "Ctrl+PgDown")
        self.reply_candidates = add_action(menu, "Other &wordings of the reply", "F7")
        menu.addSeparator()
        self.larger_text = add_action(menu, "Lar&ger text", "Alt++", "Alt+=")
        self.smaller_text = add_action(menu, "&Smaller text", "Alt+-")
        self.reset_text = add_action(menu, "&Default text size", "Alt+0")
        self.themes = add_group(menu.addMenu("&Theme"), THEMES)
        self.presentation_mode = add_action(menu, "&Full screen with large type", "F11", checkable=True)

        menu = self.menu_bar.addMenu("&Help")
        self.next_tour_step = add_action(menu, "Guided &tour: start, or next step", "F5")
        self.previous_tour_step = add_action(menu, "Guided tour: &previous step", "Shift+F5")
        menu.addSeparator()
        self.shortcuts = add_action(menu, "&Keyboard shortcuts", "F1")
        self.log = add_action(menu, "Open the error &log")
        self.about = add_action(menu, "&About Orderly")

    def _add_action(self, menu: QMenu, text: str, *shortcuts: str, checkable: bool = False) -> QAction:
        action = QAction(text, self._window)
        action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts if shortcut])
        action.setCheckable(checkable)
        menu.addAction(action)
        self._window.addAction(action)  # keeps the shortcuts active while the menu bar is hidden
        return action

    def _add_action_group(self, menu: QMenu, names: Iterable[str], shortcut: str = "") -> dict[str, QAction]:
        """Add mutually exclusive actions. `shortcut` is formatted with each one's 1-based index."""
        group = QActionGroup(self._window)
        actions = {
            name: group.addAction(self._add_action(menu, name, shortcut.format(number), checkable=True))
            for number, name in enumerate(names, 1)
        }
        group.actions()[0].setChecked(True)
        return actions


def connect_action(action: QAction, handler: Callable[[], object]) -> None:
    """Call `handler` without arguments when `action` is triggered."""
    action.triggered.connect(lambda: handler())


def get_checked_name(actions: dict[str, QAction]) -> str:
    return next(name for name, action in actions.items() if action.isChecked())
