"""Persists the order in progress, so that it can be recovered after a crash."""

from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from app.storage.files import (
    create_directory,
    get_data_directory,
    load_json,
    save_json,
    translate_write_errors,
)
from nlu.cart import read_cart
from nlu.cart.exr import write_line
from nlu.dialogue import Conversation, Dialogue
from nlu.dialogue.state import OrderDetails
from nlu.errors import InputError
from nlu.labels import ORDER
from nlu.menu import Menu
from nlu.trees import Tree, read_order


class _LineAttributes(BaseModel):
    """The fields of a `Line` that EXR does not represent."""

    notes: tuple[str, ...] = ()
    is_plain: bool = False
    unsure: bool = False


class _CartFile(BaseModel):
    format: Literal[1] = 1
    menu: str = ""
    cart: str = "(ORDER )"
    lines: list[_LineAttributes] = []
    """Parallel to the items of `cart`."""
    details: OrderDetails = OrderDetails()
    notes: tuple[str, ...] = ()
    allergies: tuple[str, ...] = ()


class OpenCartStore:
    """Each process owns one numbered file, through a lock that the OS releases when the process dies.

    An order left for another menu, or an unreadable one, is never overwritten.
    """

    def __init__(self) -> None:
        self._directory = get_data_directory() / "carts"
        self._path: Path | None = None
        self._lock: FileLock | None = None
        self._saved = _CartFile()

    def recover_order(self, dialogue: Dialogue, menu: Menu) -> Conversation | None:
        """Take over an order that a crashed process left for `menu`, if there is one."""
        for path in sorted(self._directory.glob("*.json")):
            with suppress(InputError):
                if self._acquire_file(path) and (saved := load_json(path, _CartFile)).menu == menu.name:
                    cart = read_cart(read_order(saved.cart), menu)
                    lines = [
                        replace(line, **dict(fields)) for line, fields in zip(cart, saved.lines, strict=False)
                    ]
                    self._saved = saved
                    return dialogue.restore(
                        (*lines, *cart[len(lines) :]), saved.details, saved.notes, saved.allergies
                    )
            self._release_file()
        return None

    def save_order(self, state: Conversation, menu: Menu) -> None:
        """Write `state`'s order if it changed. An empty or checked-out order removes the file."""
        saved = _CartFile(
            cart=str(Tree(ORDER, tuple(map(write_line, state.cart)))),
            lines=[_LineAttributes.model_validate(line, from_attributes=True) for line in state.cart],
            details=state.details,
            notes=state.notes,
            allergies=state.allergies,
        )
        if state.checked_out or saved == _CartFile():
            self.close()
            return
        saved.menu = menu.name
        if saved != self._saved:
            save_json(self._path or self._acquire_unused_file(), saved)
            self._saved = saved

    def close(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()
        self._release_file()

    def _acquire_unused_file(self) -> Path:
        for number in count(1):
            path = self._directory / f"{number}.json"
            if self._acquire_file(path) and not path.exists():
                break
            self._release_file()
        return path

    def _acquire_file(self, path: Path) -> bool:
        with translate_write_errors(path), suppress(Timeout):
            create_directory(path.parent)
            lock = FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
            lock.acquire()
            self._path, self._lock = path, lock
        return self._path == path

    def _release_file(self) -> None:
        if self._lock:
            self._lock.release()
        self._path, self._lock, self._saved = None, None, _CartFile()
