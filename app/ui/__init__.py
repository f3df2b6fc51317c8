"""The Qt user interface. Widgets display values and emit signals; the session holds the logic."""

from __future__ import annotations

import gc
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication

from app.storage.log import install_exception_hooks
from nlu import ASSETS

if TYPE_CHECKING:
    from app.ui.window import MainWindow

GIL_SWITCH_INTERVAL_SECONDS = 0.0005  # bounds how long a parsing thread blocks the UI thread
SIGNAL_POLL_INTERVAL_MS = 250
FONT_FAMILY = "Inter"


def open_window(menu: Path | None, device: str, parsers: Sequence[str] | None = None) -> MainWindow:
    """Show the main window, creating the QApplication if necessary. The caller runs the event loop."""
    with _freeze_allocations():
        from app.ui.window import MainWindow

        _configure_application()
        window = MainWindow(menu, device, parsers)
        window.show()
    return window


def run_application(menu: Path | None, device: str, parsers: Sequence[str] | None = None) -> int:
    window = open_window(menu, device, parsers)
    tasks = window.tasks
    install_exception_hooks(lambda message: tasks.post_to_ui(tasks.error_reported.emit, message))
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: tasks.post_to_ui(window.shut_down))
    # Python runs signal handlers only while it executes bytecode.
    poll_timer = QTimer(window, interval=SIGNAL_POLL_INTERVAL_MS)
    poll_timer.timeout.connect(lambda: None)
    poll_timer.start()
    exit_code = QApplication.exec()
    window.shut_down()
    return exit_code


@contextmanager
def _freeze_allocations() -> Iterator[None]:
    """Exclude the objects allocated in this block from garbage collection, which would stall the UI."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _configure_application() -> None:
    if not QApplication.instance():
        QApplication(["orderly"])
    QApplication.setApplicationName("Orderly")
    QApplication.setDesktopFileName("orderly")
    QApplication.setStyle("Fusion")  # the only style that renders a style sheet equally on every platform
    font = QApplication.font()
    if font.family() != FONT_FAMILY:
        for path in sorted((ASSETS / "ui" / "fonts").glob("*.otf")):
            QFontDatabase.addApplicationFont(str(path))
        font.setFamilies([FONT_FAMILY, *font.families()])
        QApplication.setFont(font)
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
