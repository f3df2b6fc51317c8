"""Runs the session and other slow work off the UI thread, and delivers the results as signals."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from app.core.session import Event, Exchange, MenuOpened, Notice, Session
from app.core.worker import WorkerClosedError
from app.engine.sources import ParserStatus
from app.storage.log import describe_error
from app.storage.settings import update_settings
from nlu.menu import Menu

FIRST_PAINT_DELAY_MS, FIRST_PAINT_TIMEOUT_SECONDS = 10, 1

type Callback[T] = Callable[[T], object]


class TaskRunner(QObject):
    turn_completed = Signal(object)
    menu_opened = Signal(object)
    parser_status_changed = Signal(object)
    error_reported = Signal(str)
    info_reported = Signal(str)
    closing = Signal()
    _callback_posted = Signal(object)

    def __init__(
        self, parent: QObject, menu: Path | None, device: str, parsers: Sequence[str] | None
    ) -> None:
        super().__init__(parent)
        self.device = device
        self.menu: Menu | None = None
        self.closed = threading.Event()
        self._first_menu_shown = threading.Event()
        self._io_executor = ThreadPoolExecutor(1, "io")
        self._callback_posted.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)
        self.session = Session(menu, device, self._post_event, parsers=parsers)

    def post_to_ui(self, function: Callable[..., object], *arguments: object) -> None:
        """Call `function` on the UI thread, unless the window has closed. Thread-safe."""
        if not self.closed.is_set():
            with suppress(RuntimeError):  # the window was destroyed after the check
                self._callback_posted.emit(partial(function, *arguments))

    def watch_future[T](
        self,
        future: Future[T],
        on_success: Callback[T] | None = None,
        on_error: Callback[BaseException] | None = None,
    ) -> None:
        """Call `on_success` or `on_error` on the UI thread when `future` completes."""

        def post_result(_: object) -> None:
            if future.cancelled():
                return
            if (error := future.exception()) is None:
                if on_success:
                    self.post_to_ui(on_success, future.result())
            elif on_error:
                self.post_to_ui(on_error, error)

        future.add_done_callback(post_result)

    def run_io[T](
        self,
        task: Callable[[], T],
        on_success: Callback[T] | None = None,
        on_error: Callback[BaseException] | None = None,
    ) -> None:
        """Queue a short `task`. Tasks run in order, and `close` waits for them so that no write is lost."""
        self.watch_future(self._io_executor.submit(task), on_success, on_error or self.report_error)

    def run_in_background[T](
        self,
        task: Callable[[], T],
        on_success: Callback[T] | None = None,
        on_error: Callback[BaseException] | None = None,
    ) -> None:
        """Run a long `task` on a daemon thread, which `close` does not wait for."""

        def run_task() -> None:
            try:
                future.set_result(task())
            except Exception as error:
                future.set_exception(error)

        future: Future[T] = Future()
        self.watch_future(future, on_success, on_error or self.report_error)
        threading.Thread(target=run_task, daemon=True).start()

    def save_settings(self, **settings: object) -> None:
        self.run_io(lambda: update_settings(**settings))

    def report_error(self, error: BaseException) -> None:
        if not isinstance(error, WorkerClosedError):
            self.error_reported.emit(describe_error(error))

    def close(self) -> None:
        self.closed.set()
        self._first_menu_shown.set()
        self.closing.emit()
        self.session.close()
        self._io_executor.shutdown()

    def _invoke_callback(self, callback: Callable[[], object]) -> None:
        if not self.closed.is_set():
            callback()

    def _post_event(self, event: Event) -> None:
        """Runs on the session's threads."""
        self.post_to_ui(self._dispatch_event, event)
        if isinstance(event, MenuOpened):
            # The session's warm-up follows the first menu, and would delay the first paint.
            self._first_menu_shown.wait(FIRST_PAINT_TIMEOUT_SECONDS)

    def _dispatch_event(self, event: Event) -> None:
        match event:
            case Exchange():
                self.turn_completed.emit(event)
            case MenuOpened():
                self.menu = event.menu
                self.menu_opened.emit(event)
                QTimer.singleShot(FIRST_PAINT_DELAY_MS, self, self._first_menu_shown.set)
            case ParserStatus():
                self.parser_status_changed.emit(event)
                if event.message:
                    self.error_reported.emit(event.message)
            case Notice():
                self.error_reported.emit(event.message)


def guard_callback(
    owner: QObject, callback: Callable[..., object], fallback: Callable[..., object] = lambda *_: None
) -> Callable[..., object]:
    """Return a function that calls `callback`, or `fallback` if `owner` has been destroyed."""
    return lambda *arguments: (callback if isValid(owner) else fallback)(*arguments)
