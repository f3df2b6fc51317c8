"""Reading, checking and writing the TOML text of a menu."""

import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from nlu import limits
from nlu.errors import InputError
from nlu.menu.model import Menu
from nlu.menu.problems import (
    MenuError,
    MenuProblem,
    describe_validation_error,
    find_syntax_errors,
    locate_problems,
)
from nlu.menu.validation import find_errors, find_warnings


def load_menu(path: Path) -> Menu:
    """Return the menu in `path`. Raise `MenuError` if it has errors, and `InputError` if it is unreadable."""
    return parse_menu(read_menu_text(path), str(path))


def parse_menu(text: str, source: str = "") -> Menu:
    menu, errors = _validate_text(text)
    if menu is None or errors:
        raise MenuError(errors, source)
    return menu


def check_menu(path: Path) -> list[MenuProblem]:
    """Return all errors and warnings of the file, in line order."""
    return check_menu_text(read_menu_text(path))


def check_menu_text(text: str) -> list[MenuProblem]:
    menu, errors = _validate_text(text)
    return locate_problems([*errors, *find_warnings(menu)], text) if menu else errors


def read_menu_text(path: Path, decode: Callable[[bytes], str] | None = None) -> str:
    """Return the text of `path` with normalized line breaks. The default encoding is UTF-8, as in TOML."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.MAX_MENU_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > limits.MAX_MENU_BYTES:
        raise InputError(f"{path} is larger than the limit of {limits.MAX_MENU_BYTES // 10**6} MB")
    try:
        text = decode(content) if decode else content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path} is not a text file; save it as CSV or as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _validate_text(text: str) -> tuple[Menu | None, list[MenuProblem]]:
    """Return the menu and its errors. With schema errors, the menu is what remains without those keys."""
    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError):
        return None, find_syntax_errors(text)
    menu, errors = None, []
    try:
        menu = Menu.model_validate(tables)
    except ValidationError as error:
        errors = [problem for details in error.errors() if (problem := describe_validation_error(details))]
        for details in error.errors():
            _remove_invalid_value(tables, details["loc"])
        with suppress(ValidationError):
            menu = Menu.model_validate(tables)
    if menu and menu.entry_count > limits.MAX_MENU_ENTRIES:
        return None, [MenuProblem(("slots",), f"more entries than the limit of {limits.MAX_MENU_ENTRIES:,}")]
    return menu, locate_problems([*errors, *(find_errors(menu) if menu else ())], text)


def _remove_invalid_value(table: dict[str, Any], location: tuple[int | str, ...]) -> None:
    """Remove the value at `location`, or replace an invalid name, so that the other checks can run."""
    key = str(location[0])
    if location[1:] and key != "price" and isinstance(child := table.get(key), dict):
        _remove_invalid_value(child, location[1:])
    elif key == "name":
        table[key] = f"unnamed {id(table)}"
    elif key != "slots":  # without an item's slots, the other checks would report errors that do not exist
        table.pop(key, None)
