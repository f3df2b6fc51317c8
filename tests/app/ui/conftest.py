import gc
import sys
from functools import partial

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QFileDialog

import app.ui
from app.speech.listener import Listener
from nlu.cart import write_cart
from nlu.trees import is_exact_match, read_order
from tests.app.speech.fakes import FakeDevices, FakeTranscriber
from tests.app.ui.fakes import FakeParserWorker

TIMEOUT_MS = 20_000
# Warnings that the test platform causes, not the window.
PLATFORM_WARNINGS = ("^This plugin does not support", "^Couldn't (load|resolve) pipewire")


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.qt_log_ignore(*PLATFORM_WARNINGS))


class WindowDriver:
    """Operates the real window with key presses and clicks."""

    def __init__(self, qtbot, menu, parsers, devices, transcriber):
        self.qtbot, self.devices, self.transcriber = qtbot, devices, transcriber
        self.window = window = app.ui.open_window(menu, "cpu", parsers)
        window.resize(1280, 720)
        self.page, self.status, self.commands = window.order_page, window.status_line, window.commands
        self.session, self.comparison = window.tasks.session, window.order_page.comparison
        self.parsers = self.session.parser_worker
        self.wait_until(lambda: window.speech_input)
        self.set_focus(window)

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

    def wait_for_turn(self):
        return self.qtbot.waitSignal(self.window.tasks.turn_completed, timeout=TIMEOUT_MS)

    def set_focus(self, widget):
        widget.window().activateWindow()
        self.wait_until(widget.window().isActiveWindow)
        if widget is not widget.window():
            widget.setFocus()

    def resize_window(self, width, height, is_presenting=False):
        self.commands.presentation_mode.setChecked(is_presenting)
        self.window.resize(width, height)
        self.window.appearance.apply_theme()

    def type_text(self, text):
        self.page.bar.input.setText(text)
        self.qtbot.keyClick(self.page.bar.input, Qt.Key.Key_Return)

    def submit_order(self, text):
        with self.wait_for_turn():
            self.type_text(text)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def press_keys(self, keys):
        self.qtbot.keySequence(self.window.focusWidget(), keys)

    def click(self, button):
        assert button.isVisible() and button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def wait_for_dialog(self, dialog_class):
        def find_dialogs():
            return [dialog for dialog in self.window.findChildren(dialog_class) if dialog.isVisible()]

        self.wait_until(find_dialogs)
        return find_dialogs()[-1]

    def choose_file(self, path):
        dialog = self.wait_for_dialog(QFileDialog)
        dialog.focusWidget().setText(str(path))
        dialog.accept()
        self.set_focus(self.window)

    def wait_for_message(self, text):
        def check_message():
            assert text in self.status.message.text()

        self.qtbot.waitUntil(check_message, timeout=TIMEOUT_MS)

    def open_page(self, name):
        self.click(self.window.header.tabs[name])
        return self.window.stack.currentWidget()

    @property
    def cart(self):
        """The accessible text of each cart line, without its price."""
        return [
            row.accessible_text.rsplit(", ", 1)[0] for row in self.page.cart.lines.rows if not row.removed
        ]

    def has_cart(self, exr):
        return is_exact_match(write_cart(row.line for row in self.page.cart.lines.rows), read_order(exr))


@pytest.fixture
def launch(qtbot, monkeypatch):
    """Open windows with a fake microphone, a fake Whisper and, unless `real_parsers`, fake neural parsers."""
    drivers, interval = [], sys.getswitchinterval()
    monkeypatch.setattr("app.speech.listener.STALL_TIMEOUT_SECONDS", 600)  # a fake microphone may pause
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)

    def open_window(menu=None, real_parsers=False, devices=None, parsers=("pcfg", "bart")):
        devices, transcriber = devices or FakeDevices(), FakeTranscriber()
        listener = partial(Listener, devices=devices, transcriber=transcriber)
        monkeypatch.setattr("app.ui.audio.speech_input.Listener", listener)
        if not real_parsers:
            monkeypatch.setattr("app.core.session.ParserWorker", FakeParserWorker)
        drivers.append(WindowDriver(qtbot, menu, parsers, devices, transcriber))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        driver.window.shut_down()
        driver.window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    sys.setswitchinterval(interval)
    gc.unfreeze()


@pytest.fixture
def user(launch):
    return launch()
