"""An object hosted in a child process, so that native code cannot stall or crash the application."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Concatenate, Self, cast

from nlu.errors import InputError

NICENESS = 5


class WorkerError(Exception):
    """A call failed in the worker. The message is one line; a note holds the traceback."""


class WorkerCrashedError(WorkerError):
    """The process died. The next call starts a new one."""


class WorkerClosedError(WorkerError):
    """The worker was closed before or during the call."""


@dataclass(frozen=True)
class Progress:
    message: str
    fraction: float | None = None
    """From 0 to 1, or None if the total is unknown."""


@dataclass(frozen=True)
class _Response:
    value: object = None
    error: Exception | None = None


class Worker[Hosted]:
    """Builds `factory()` in a child process and runs functions on it, one call at a time.

    The factory and the functions must be picklable. Calls block. Any thread may call or close.
    """

    def __init__(
        self,
        name: str,
        factory: Callable[[], Hosted],
        on_progress: Callable[[Progress], None] = lambda _: None,
    ) -> None:
        self._name = name
        self._factory = factory
        self._on_progress = on_progress
        self._child: tuple[BaseProcess, Connection] | None = None
        self._is_closed = False
        self._call_lock = threading.Lock()
        self._process_lock = threading.Lock()  # close() takes only this one, so it never waits for a call

    @property
    def pid(self) -> int | None:
        """The process id, or None while there is no live process."""
        child = self._child
        return child[0].pid if child and child[0].is_alive() else None

    def start(self) -> None:
        """Block until the object is built, starting a process unless one is alive."""
        with self._call_lock:
            self._connect()

    def call[**Arguments, Result](
        self,
        function: Callable[Concatenate[Hosted, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Return `function(hosted_object, ...)`. An InputError propagates; others become a WorkerError."""
        with self._call_lock:
            return cast(Result, self._send_request(self._connect(), (function, args, kwargs)))

    def call_with_retry[**Arguments, Result](
        self,
        function: Callable[Concatenate[Hosted, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Like `call`, but repeat the call once in a new process if the process dies."""
        try:
            return self.call(function, *args, **kwargs)
        except WorkerCrashedError:
            return self.call(function, *args, **kwargs)

    def close(self) -> None:
        """Kill the process, even during a call, and reject later calls."""
        self._is_closed = True
        self._kill_process()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> Connection:
        with self._process_lock:
            if self._is_closed:
                raise self._create_disconnect_error()
            if self._child and self._child[0].is_alive():
                return self._child[1]
            context = multiprocessing.get_context("spawn")  # forking would copy Qt and its threads
            parent_end, child_end = context.Pipe()
            process = context.Process(target=_serve_requests, args=(child_end,), name=self._name, daemon=True)
            process.start()
            child_end.close()
            self._child = process, parent_end
        try:
            self._send_request(parent_end, self._factory)
        except BaseException:
            self._kill_process()
            raise
        return parent_end

    def _send_request(self, pipe: Connection, request: object) -> object:
        try:
            self._run_pipe_operation(pipe.send, request)
            while isinstance(response := self._run_pipe_operation(pipe.recv), Progress):
                self._on_progress(response)
        except BaseException:
            self._kill_process()  # otherwise the next call would read this call's response
            raise
        if response.error is not None:
            raise response.error
        return response.value

    def _run_pipe_operation(self, operation: Callable[..., Any], *args: object) -> Any:
        try:
            return operation(*args)
        except (EOFError, OSError):
            raise self._create_disconnect_error() from None

    def _create_disconnect_error(self) -> WorkerError:
        if self._is_closed:
            return WorkerClosedError(f"{self._name} was closed.")
        return WorkerCrashedError(f"{self._name} stopped unexpectedly and will be restarted.")

    def _kill_process(self) -> None:
        with self._process_lock:
            if self._child:
                self._child[0].kill()
                self._child[0].join()
                self._child = None


_parent_pipe: Connection | None = None
_send_lock = threading.Lock()


def report_progress(progress: Progress) -> None:
    """Send `progress` to the worker's `on_progress`. Outside a worker this does nothing."""
    _send_message(progress)


def initialize_child_process() -> None:
    """Leave Ctrl+C to the parent, run below the window's priority, and exit when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _send_message(message: Progress | _Response) -> None:
    if _parent_pipe is not None:
        with _send_lock:  # libraries report progress from their own threads
            _parent_pipe.send(message)


def _serve_requests(pipe: Connection) -> None:
    global _parent_pipe
    _parent_pipe = pipe
    initialize_child_process()
    hosted = []
    try:
        _send_response(lambda: hosted.append(pipe.recv()()))
        while True:
            _send_response(lambda: _apply_function(hosted[0], *pipe.recv()))
    except OSError:
        return  # the parent has exited


def _apply_function(hosted: object, function: Callable[..., object], args: Any, kwargs: Any) -> object:
    return function(hosted, *args, **kwargs)


def _send_response(job: Callable[[], object]) -> None:
    try:
        _send_message(_Response(job()))
    except InputError as error:
        _send_message(_Response(error=error))
    except Exception as error:
        # Sent as text: unpickling a library's own exception would import the library in the parent.
        failure = WorkerError(f"{type(error).__name__}: {error}".splitlines()[0])
        failure.add_note(traceback.format_exc())
        _send_message(_Response(error=failure))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
