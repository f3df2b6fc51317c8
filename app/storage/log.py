"""The log of unexpected errors. It holds tracebacks without their variables, and so no audio."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from app.storage.files import create_directory, get_data_directory
from nlu.errors import InputError

MAX_LOG_BYTES = 1_000_000


def get_log_path() -> Path:
    return get_data_directory() / "errors.log"


def describe_error(error: BaseException) -> str:
    """Return a one-line message for the user. Errors other than InputError are also logged."""
    if isinstance(error, InputError):
        return " ".join(str(error).splitlines())
    summary = f"Unexpected error: {type(error).__name__}: {error}".splitlines()[0][:300]
    with suppress(OSError):
        _write_log(error)
        return f"{summary} (details in {get_log_path()})"
    return summary


def install_exception_hooks(show_message: Callable[[str], None]) -> None:
    """Send uncaught exceptions of any thread or Qt slot to the log and to `show_message`."""
    sys.excepthook = lambda _kind, error, _traceback: show_message(describe_error(error))
    threading.excepthook = lambda caught: show_message(describe_error(caught.exc_value or caught.exc_type()))


class _Handler(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        raise  # the default prints a traceback, which a full disk must not cause


def _write_log(error: BaseException) -> None:
    create_directory(get_data_directory())
    handler = _Handler(
        get_log_path(), maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace"
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    details = (type(error), error, error.__traceback__)
    try:
        handler.handle(logging.makeLogRecord({"msg": "Unexpected error", "exc_info": details}))
    finally:
        handler.close()
