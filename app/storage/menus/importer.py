"""Converting a CSV file, a pasted list or a FoodOrdering directory to a menu file."""

import re
from pathlib import Path
from typing import NamedTuple

from app.storage.menus.prices import find_currency
from app.storage.menus.table_reader import has_header, read_table
from app.storage.menus.text_reader import read_text
from nlu import limits
from nlu.errors import InputError
from nlu.files import decode_text
from nlu.menu import Menu, MenuError, MenuProblem, parse_menu
from nlu.menu.file import read_menu_text
from nlu.menu.foodordering import import_food_ordering
from nlu.menu.price_list import MAX_NAME_CHARACTERS, PriceRow, build_menu

DEFAULT_MENU_NAME = "My menu"


class ImportedMenu(NamedTuple):
    text: str
    """The menu as TOML."""
    menu: Menu
    warnings: list[MenuProblem]
    """Lines of the input that were skipped or have no price."""


def import_path(path: Path, name: str | None = None) -> ImportedMenu:
    """Import a FoodOrdering directory (or its schema.json), or a file with a price list."""
    if path.is_dir() or path.name == "schema.json":
        text = import_food_ordering(path if path.is_dir() else path.parent, name)
        return ImportedMenu(text, parse_menu(text), [])
    return import_text(read_menu_text(path, decode_text), name, derive_menu_name(path))


def derive_menu_name(path: Path) -> str:
    return re.sub(r"[\s_-]+", " ", path.stem).strip().capitalize()


def import_text(text: str, name: str | None = None, fallback_name: str = "") -> ImportedMenu:
    """Import a table or a list. The menu's name is `name`, the list's title or `fallback_name`.

    Raise `MenuError` with every line that is invalid.
    """
    if len(text) > limits.MAX_MENU_BYTES:
        raise InputError(f"the list is larger than the limit of {limits.MAX_MENU_BYTES // 10**6} MB")
    if re.search(r"(?m)^\[(?:items|slots)\.", text):
        raise InputError("this is already a menu file; open it instead of importing it")
    text = "\n".join(text.splitlines())
    results = list(read_table(text) if has_header(text) else read_text(text))
    problems = [result for result in results if isinstance(result, MenuProblem)]
    rows = [result for result in results if isinstance(result, PriceRow)]
    title = next(
        (result.title() if result.isupper() else result for result in results if isinstance(result, str)), ""
    )
    name = ((name or "").strip() or title or fallback_name or DEFAULT_MENU_NAME)[:MAX_NAME_CHARACTERS]
    try:
        menu_text = build_menu(rows, name, find_currency(text) or "$")
    except MenuError as error:
        problems += error.problems if rows or not problems else []
    problems.sort(key=lambda problem: problem.line or 0)
    if errors := [problem for problem in problems if problem.is_error or not rows]:
        raise MenuError([error._replace(is_error=True) for error in errors])
    return ImportedMenu(menu_text, parse_menu(menu_text), problems)
