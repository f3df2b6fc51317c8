"""Parsers loaded from the registry, with the user's taught checkpoints, in the calling process."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

from app.storage.checkpoints import list_taught_checkpoints
from nlu.context import DialogueContext
from nlu.errors import InputError
from nlu.matching.lattice import Lattice
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.parsing import Parse
from nlu.registry import PARSERS

# Instances of one parser share state: the PCFG's automaton grows during a parse.
_LOCKS = {name: threading.Lock() for name in PARSERS}


class LoadState(StrEnum):
    LOADING = "loading"
    READY = "ready"
    FAILED = "failed"


@dataclass(frozen=True)
class ParserStatus:
    parser: str
    state: LoadState
    message: str = ""
    """An error or a warning. A READY parser can have one."""
    device: str = ""
    device_reason: str = ""


class ParserSource(Protocol):
    """A parser that accepts any menu and can be temporarily unavailable."""

    def parse(
        self, menu: Menu, lattices: Sequence[Lattice], context: DialogueContext, **options: object
    ) -> list[Parse] | None:
        """Return one parse for each lattice, or None while the parser is unavailable."""

    def wait(self) -> None:
        """Block until the parser is ready or has failed to load."""


class LocalParser:
    """A thread-safe ParserSource in this process. It uses the first of `checkpoints` that loads."""

    def __init__(
        self, name: str, menu: Menu, device: str = "auto", checkpoints: Sequence[Path] | None = None
    ) -> None:
        self._spec, self._menu, self._device = PARSERS[name], menu, device
        self._fixed_checkpoints = checkpoints
        self._factory = resolve_name(self._spec.factory)
        self.checkpoint: Path | None = None
        self._checkpoints: Sequence[Path] = ()
        if self._spec.checkpoint is None:
            with _LOCKS[name]:
                self._parser: Any = self._factory(menu)
            self.status = ParserStatus(name, LoadState.READY, device="cpu")
        else:
            self.status = self._load_checkpoint()

    def parse(
        self, menu: Menu, lattices: Sequence[Lattice], context: DialogueContext, **options: object
    ) -> list[Parse]:
        """`options` that the parser's spec does not list are ignored."""
        accepted = {key: value for key, value in options.items() if key in self._spec.options}
        with _LOCKS[self._spec.name]:
            if menu.version != self._menu.version:
                self._switch_menu(menu)
            parses: list[Parse] = self._parser.parse(lattices, context, **accepted)
            return parses

    def wait(self) -> None:
        """The constructor has loaded the parser."""

    def _switch_menu(self, menu: Menu) -> None:
        self._menu = menu
        if self.checkpoint is None:
            self._parser = self._factory(menu)
        elif self._list_checkpoints() == self._checkpoints:
            self._parser = self._parser.with_menu(menu)
        else:  # the user trained this parser for one of the two menus
            self.status = self._load_checkpoint()

    def _list_checkpoints(self) -> Sequence[Path]:
        assert self._spec.checkpoint
        taught_checkpoints = list_taught_checkpoints(self._spec, self._menu)
        return self._fixed_checkpoints or [*reversed(taught_checkpoints), self._spec.checkpoint]

    def _load_checkpoint(self) -> ParserStatus:
        title, device, warnings = self._spec.title, self._device, []
        self._checkpoints = checkpoints = self._list_checkpoints()
        for self.checkpoint in checkpoints:
            try:
                self._parser = self._factory(
                    self._menu, "cpu" if device == "cpu" else "auto", self.checkpoint
                )
                break
            except InputError as error:
                if self.checkpoint == checkpoints[-1]:
                    raise
                warnings = [
                    f"{error}. {title} uses the previous checkpoint; see `orderly train --roll-back`."
                ]
        (warm_up,) = self._parser.parse(
            [Matcher(self._menu).match(next(iter(self._menu.items.values())).name)]
        )
        reason = self._parser.runtime.device.reason if hasattr(self._parser, "runtime") else ""
        if device == "cuda" and warm_up.device == "cpu":
            warnings.insert(0, f"CUDA is not working here, so {title} runs on the CPU ({reason}).")
        return ParserStatus(self._spec.name, LoadState.READY, " ".join(warnings), warm_up.device, reason)
