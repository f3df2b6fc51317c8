"""The menu: everything that can be ordered. No menu is defined in Python source."""

from nlu import ASSETS
from nlu.menu.file import check_menu, load_menu, parse_menu
from nlu.menu.model import Entry, ItemKind, Menu, Slot
from nlu.menu.problems import MenuError, MenuProblem

DEFAULT_MENU = ASSETS / "menus" / "pizza.toml"

__all__ = [
    "DEFAULT_MENU",
    "Entry",
    "ItemKind",
    "Menu",
    "MenuError",
    "MenuProblem",
    "Slot",
    "check_menu",
    "load_menu",
    "parse_menu",
]
