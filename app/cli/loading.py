"""Menus, engines and sessions for commands, with warnings on standard error."""

from collections.abc import Sequence
from pathlib import Path

from app.cli.terminal import print_warning
from app.core.session import Event, Session
from app.engine import Engine, create_engine, open_menu
from app.engine.sources import ParserStatus
from nlu.menu import Menu, load_menu


def load_engine(menu: Menu, device: str, parsers: Sequence[str] | None = None) -> Engine:
    return create_engine(menu, parsers, device, print_warning)


def load_selected_menu(path: Path | None) -> Menu:
    return open_menu(path, print_warning)


def start_session(menu: Path | None, device: str, parsers: Sequence[str] | None = None) -> Session:
    if menu:
        load_menu(menu)  # a session falls back to the default menu, but a script must stop
    return Session(menu, device, _print_parser_warning, recover=False, parsers=parsers)


def _print_parser_warning(event: Event) -> None:
    if isinstance(event, ParserStatus) and event.message:
        print_warning(event.message)
