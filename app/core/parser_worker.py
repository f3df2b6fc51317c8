"""The one worker process that hosts all neural parsers, each loaded when it is first requested."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial

from app.core.worker import Worker, WorkerClosedError, WorkerCrashedError, WorkerError
from app.engine.sources import LoadState, LocalParser, ParserStatus
from app.storage.log import describe_error
from nlu.context import DialogueContext
from nlu.matching.lattice import Lattice
from nlu.menu import Menu
from nlu.parsing import Parse
from nlu.registry import PARSERS


class _ParserHost:
    """The object inside the worker. It caches the last menu, so that a request carries only its version."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._menu: Menu | None = None
        self._parsers: dict[str, LocalParser] = {}

    def load(self, name: str, menu: Menu) -> ParserStatus:
        self._parsers[name] = LocalParser(name, menu, self._device)
        self._menu = menu
        return self._parsers[name].status

    def parse(
        self,
        name: str,
        menu: Menu | str,
        lattices: Sequence[Lattice],
        context: DialogueContext,
        options: Mapping[str, object],
    ) -> list[Parse] | None:
        """Return None if `menu` is a version that differs from the cached menu's."""
        if isinstance(menu, Menu):
            self._menu = menu
        elif self._menu is None or self._menu.version != menu:
            return None
        if name not in self._parsers:  # the process was replaced while another parser was loading
            self.load(name, self._menu)
        return self._parsers[name].parse(self._menu, lattices, context, **options)


class ParserWorker:
    """Loads parsers in the background, and reloads them if the process dies. Thread-safe."""

    def __init__(self, device: str, on_status: Callable[[ParserStatus], None]) -> None:
        self._factory = partial(_ParserHost, device)
        self._on_status = on_status
        self._lock = threading.RLock()
        self._loader = ThreadPoolExecutor(1, "parser-loader")
        self._worker = Worker("The parser process", self._factory)
        self._menus: dict[str, Menu] = {}
        self._loads: dict[str, Future[ParserStatus]] = {}
        self._is_closed = False

    @property
    def pid(self) -> int | None:
        return self._worker.pid

    def get_source(self, name: str, menu: Menu, **options: object) -> RemoteParser:
        """Start loading the parser unless it was requested before. `options` go to its `parse`."""
        with self._lock:
            if name not in self._menus:
                self._menus[name] = menu
                self._start_load(name, "")
        return RemoteParser(self, name, options)

    def parse(
        self,
        name: str,
        menu: Menu,
        lattices: Sequence[Lattice],
        context: DialogueContext,
        options: Mapping[str, object],
    ) -> list[Parse] | None:
        """Return None if the parser is loading, failed to load or raised an unexpected error."""
        with self._lock:
            worker, load = self._worker, self._loads.get(name)
        if not (load and load.done() and load.result().state is LoadState.READY):
            return None
        try:
            if worker.pid is None:  # a call would block the turn during the restart
                raise WorkerCrashedError("The parser process stopped unexpectedly and will be restarted.")
            parses = worker.call(_ParserHost.parse, name, menu.version, lattices, context, options)
            return parses or worker.call(_ParserHost.parse, name, menu, lattices, context, options)
        except WorkerClosedError:
            pass
        except WorkerCrashedError as error:
            self._restart(worker, str(error))
        except WorkerError as error:
            self._on_status(replace(load.result(), message=describe_error(error)))
        return None

    def wait_until_loaded(self, name: str) -> None:
        while (load := self._loads.get(name)) and not load.done():
            wait([load])

    def reload(self) -> None:
        self._restart(self._worker, "")

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._worker.close()
        self._loader.shutdown()

    def _restart(self, worker: Worker[_ParserHost], reason: str) -> None:
        with self._lock:
            if worker is self._worker and not self._is_closed:
                worker.close()
                self._worker = Worker("The parser process", self._factory)
                for name in self._menus:
                    self._start_load(name, reason)

    def _start_load(self, name: str, reason: str) -> None:
        if not self._is_closed:
            self._on_status(ParserStatus(name, LoadState.LOADING, reason))
            self._loads[name] = self._loader.submit(self._load, self._worker, name)

    def _load(self, worker: Worker[_ParserHost], name: str) -> ParserStatus:
        try:
            status = worker.call_with_retry(_ParserHost.load, name, self._menus[name])
        except WorkerClosedError:
            return ParserStatus(name, LoadState.FAILED)
        except Exception as error:
            message = f"{PARSERS[name].title} could not be loaded. {describe_error(error)}"
            status = ParserStatus(name, LoadState.FAILED, message)
        self._on_status(status)
        return status


@dataclass(frozen=True)
class RemoteParser:
    """The ParserSource of one parser in a ParserWorker."""

    worker: ParserWorker
    name: str
    options: Mapping[str, object] = field(default_factory=dict)

    def parse(
        self, menu: Menu, lattices: Sequence[Lattice], context: DialogueContext, **options: object
    ) -> list[Parse] | None:
        return self.worker.parse(self.name, menu, lattices, context, {**self.options, **options})

    def wait(self) -> None:
        self.worker.wait_until_loaded(self.name)
