"""The `orderly` command without a subcommand, which opens the window."""

import os
import sys
from pathlib import Path

from nlu.errors import InputError


def open_window(menu: Path | None, device: str, parsers: list[str] | None = None) -> int:
    if menu:
        from nlu.menu import load_menu

        load_menu(menu)  # an invalid argument is reported on the command line
    if not has_display():  # Qt would abort
        raise InputError("There is no display for the window; `orderly chat` and `orderly parse` need none")
    try:
        from app.ui import run_application

        return run_application(menu, device, parsers)
    except ImportError as error:
        raise InputError(f"The window cannot start: {error}. `orderly doctor` says how to fix it") from None


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
