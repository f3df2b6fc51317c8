import subprocess
import sys
import time
from collections import Counter
from itertools import combinations

import psutil
import pytest
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
)

from app.storage.log import describe_error
from app.storage.settings import load_settings
from app.ui.commands import PAGES
from app.ui.flags.editor import FlagEditor
from app.ui.trees.group import get_base_zoom
from app.ui.widgets.theme import Theme
from nlu import ASSETS

ICE_CREAM = ASSETS / "menus" / "ice-cream.toml"
ONE_ITEM = "two large pizzas with extra ham but no onions"
NINE_ITEMS = (
    f"{ONE_ITEM}, a small pizza with bacon, a medium thin crust pizza, a large veggie pizza, "
    "three cokes, a diet pepsi, two cans of sprite, a large iced tea and a coffee"
)


def open_every_page(user):
    for name in reversed(PAGES):
        user.open_page(name)
    user.press_keys("Shift+F8")
    user.wait_for_dialog(FlagEditor)


@pytest.mark.parametrize("is_presenting", [False, True], ids=["windowed", "presenting"])
@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080)], ids=str)
def test_nothing_is_clipped_or_too_small_with_one_item_or_nine(user, qtbot, size, is_presenting):
    window = user.window
    user.resize_window(*size, is_presenting)
    for text, line_count in ((ONE_ITEM, 1), (NINE_ITEMS, 9)):
        user.press_keys("Ctrl+N")
        user.submit_order(text)
        qtbot.wait(50)
        assert len(user.cart) == line_count and window.size().toTuple() == size
        for widget in window.findChildren(QPushButton):
            if widget.isVisible():
                assert widget.width() >= widget.sizeHint().width(), widget.accessibleName()
                assert widget.parentWidget().rect().contains(widget.geometry()), widget.accessibleName()
        for view in (pane.view for pane in user.comparison.visible_panes):
            assert view.block and view.zoom >= get_base_zoom()
            assert not view.horizontalScrollBar().maximum() and not view.verticalScrollBar().maximum()
        for layout in map(user.page.cart.lines.get_row_layout, range(line_count)):
            rects = [rect for _, rect in layout.chip_rects]
            assert all(QRect(0, 0, *layout.size.toTuple()).contains(rect) for rect in rects)
            assert not any(a.intersects(b) for a, b in combinations(rects, 2))


def test_every_control_has_a_name_and_no_label_renders_user_markup(user):
    user.submit_order("a coke <img src=x>")
    open_every_page(user)
    for widget_class in (QPushButton, QLineEdit, QPlainTextEdit, QComboBox, QAbstractItemView):
        for widget in user.window.findChildren(widget_class):
            is_internal = isinstance(widget, QHeaderView) or isinstance(widget.parent(), QComboBox)
            assert (
                widget.accessibleName() or is_internal or widget.window().windowType() == Qt.WindowType.Popup
            )
    for label in user.window.findChildren(QLabel):
        is_escaped = label.textFormat() == Qt.TextFormat.RichText and "<img" not in label.text()
        assert label.textFormat() == Qt.TextFormat.PlainText or is_escaped


def test_shortcuts_are_unique(user):
    keys = Counter(
        key.toString() for action in user.window.findChildren(QAction) for key in action.shortcuts()
    )
    assert len(keys) > 35 and keys.most_common(1)[0][1] == 1


def test_the_empty_order_input_consumes_no_shortcut(user):
    for action in user.window.findChildren(QAction):
        for key in (keys[0] for keys in action.shortcuts()):
            event = QKeyEvent(QEvent.Type.ShortcutOverride, key.key(), key.keyboardModifiers())
            event.ignore()
            user.page.bar.input.event(event)
            assert not event.isAccepted(), action.text()


def test_tab_reaches_the_words_the_trees_and_the_cart(user):
    user.submit_order(ONE_ITEM)
    reached = set()
    for _ in range(60):
        user.press_keys("Tab")
        reached.add(user.window.focusWidget())
    trees = {pane.view for pane in user.comparison.visible_panes}
    assert {user.page.bar.speak_button, user.page.bar.tokens, user.page.cart.lines, *trees} <= reached


def test_the_theme_follows_the_system_until_one_is_picked(user, monkeypatch):
    hints = QGuiApplication.styleHints()
    monkeypatch.setattr(type(hints), "colorScheme", lambda _: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert user.window.grab().toImage().pixelColor(2, 300).lightness() < 50
    user.commands.themes["Light"].trigger()
    assert user.window.grab().toImage().pixelColor(2, 300).lightness() > 200


def test_full_screen_has_a_larger_font_and_escape_leaves_it(user):
    default_size = user.page.bar.input.font().pixelSize()
    user.press_keys("F11")
    user.wait_until(lambda: user.page.bar.input.font().pixelSize() > default_size)
    assert user.window.isFullScreen()
    user.press_keys("Esc")
    assert not user.window.isFullScreen()


def test_the_menu_theme_and_view_are_restored(user, launch):
    user.press_keys("Ctrl+Shift+O")
    user.choose_file(ICE_CREAM)
    user.wait_until(lambda: load_settings().menu == ICE_CREAM)
    user.commands.themes["Dark"].trigger()
    user.press_keys("Ctrl+3")
    user.window.close()
    relaunched = launch()
    with relaunched.wait_for_turn():
        relaunched.click(relaunched.page.welcome.examples[0])
    assert relaunched.cart and "Pizza" not in relaunched.window.windowTitle() and Theme.active.dark
    assert relaunched.comparison.visible_panes[0].title.text() == "TOP"


def test_an_invalid_menu_is_rejected_and_the_cart_is_kept(user, tmp_path):
    user.submit_order("a coke")
    (tmp_path / "bad.toml").write_text("name = ")
    user.window.open_menu(tmp_path / "bad.toml")
    user.wait_for_message("bad.toml")
    assert user.cart == ["1 × Coke"] and load_settings().menu is None


def test_the_help_menu_opens_the_log(user):
    describe_error(RuntimeError("out of dough"))
    user.commands.log.trigger()
    assert "out of dough" in user.wait_for_dialog(QDialog).findChild(QPlainTextEdit).toPlainText()


def test_about_cites_both_papers(user):
    user.commands.about.trigger()
    text = " ".join(label.text() for label in user.wait_for_dialog(QDialog).findChildren(QLabel))
    assert "PIZZA: A new benchmark" in text and "Real-Time Stochastic Language Generation" in text


def test_the_text_size_has_keys_and_the_cart_can_be_hidden(user):
    user.submit_order(ONE_ITEM)
    user.press_keys("Alt+=")
    user.wait_until(lambda: Theme.active.scale > 1)
    user.press_keys("Alt+0")
    user.wait_until(lambda: Theme.active.scale == 1)
    width = user.comparison.width()
    user.press_keys("Ctrl+B")
    user.wait_until(lambda: user.comparison.width() > width)
    assert not user.page.cart.isVisible() and user.page.reply.isVisible()
    user.press_keys("Ctrl+B")
    user.wait_until(lambda: user.comparison.width() == width)


def test_the_next_turn_clears_an_old_error_and_other_pages_hide_the_timings(user, monkeypatch):
    user.status.show_error("No microphone was found")
    monkeypatch.setattr("app.ui.status_line.MIN_ERROR_DISPLAY_SECONDS", 0)
    user.submit_order("a coke")
    assert not user.status.message.text() and "parse" in user.status.timings.text()
    user.open_page("Flags")
    assert not user.status.timings.isVisible()


def test_a_killed_parser_process_restarts_and_the_pcfg_answers_meanwhile(launch):
    user = launch(real_parsers=True)
    user.session.engine.wait_until_ready()
    psutil.Process(user.parsers.pid).kill()
    user.submit_order("a coke")
    assert user.cart == ["1 × Coke"] and user.page.cart.source.text() == "from PCFG"
    user.wait_for_message("restarted")
    user.session.engine.wait_until_ready()
    user.wait_until(lambda: user.comparison.answers[1].reading)
    user.submit_order("a sprite")
    assert user.comparison.answers[1].reading and len(user.cart) == 2


PROGRAM = """
import psutil, sys, time, app.ui
from app.ui.audio.speech_input import SpeechInputController
SpeechInputController.load_model = lambda self: None  # no download
open_window = app.ui.open_window
def open_and_order(*arguments):
    window = open_window(*arguments)
    def report_when_spawned(_):
        while not psutil.Process().children():
            time.sleep(0.01)
        print(flush=True)
    window.tasks.watch_future(window.tasks.session.submit_utterance("two cokes"), report_when_spawned)
    return window
app.ui.open_window = open_and_order
sys.exit(app.ui.run_application(None, "cpu"))
"""


@pytest.mark.parametrize("crash", [False, True], ids=["closed", "killed"])
def test_stopping_during_loading_leaves_no_process_and_only_a_crash_keeps_the_cart(launch, crash):
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill() if crash else process.terminate()
        try:
            status, errors = process.wait(20), process.stderr.read()
        finally:
            process.kill()
    assert children and all(wait_for_exit(child) for child in children)
    assert crash or (status, errors) == (0, b"")
    assert launch().cart == (["2 × Coke"] if crash else [])


def wait_for_exit(process):
    for _ in range(200):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False


def test_closing_while_recording_closes_the_microphone(user):
    user.click(user.page.bar.speak_button)
    user.wait_until(lambda: user.window.speech_input.is_listening)
    user.window.close()
    assert not user.devices.opened.is_set()
