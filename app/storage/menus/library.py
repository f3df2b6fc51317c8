"""The user's menu files: imported menus, editable copies of built-in ones, and the recently opened."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from app.storage.files import create_directory, get_data_directory, replace_file, translate_write_errors
from nlu import ASSETS
from nlu.menu import parse_menu
from nlu.menu.file import read_menu_text
from nlu.menu.writing import create_label

MAX_RECENT_MENUS = 8
_MAX_FILE_STEM_LENGTH = 60


def is_builtin_menu(path: Path) -> bool:
    return path.resolve().is_relative_to(ASSETS.resolve())


def save_new_menu(text: str, name: str) -> Path:
    """Write `text` to a new file in the data directory, named after `name`, and return its path."""
    stem = create_label(name, ()).lower().replace("_", "-")[:_MAX_FILE_STEM_LENGTH]
    directory = get_data_directory() / "menus"
    paths = (directory / (f"{stem}-{number}.toml" if number > 1 else f"{stem}.toml") for number in count(1))
    path = next(path for path in paths if not path.exists())
    with translate_write_errors(directory):
        create_directory(directory)
    replace_file(path, text.encode())
    return path


def edit_menu_file(path: Path, edit: Callable[[str], str]) -> Path:
    """Apply `edit` to the text of `path`, and return the path written. A built-in menu is copied first."""
    text = read_menu_text(path)
    menu = parse_menu(text, str(path))
    if is_builtin_menu(path):
        return save_new_menu(edit(text), menu.name)
    replace_file(path, edit(text).encode())
    return path


def add_recent_menu(recent: Sequence[Path], path: Path) -> tuple[Path, ...]:
    """Return `recent` with `path` first. Built-in menus are listed elsewhere."""
    if is_builtin_menu(path):
        return tuple(recent)
    return tuple(dict.fromkeys((path.absolute(), *recent)))[:MAX_RECENT_MENUS]
