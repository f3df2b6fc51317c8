"""Results go to standard output; messages and progress go to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from app.core.worker import Progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def sanitize_text(text: str) -> str:
    """Return `text` with terminal control characters replaced by spaces."""
    return _CONTROL.sub(" ", text)


def print_warning(message: str) -> None:
    print(f"orderly: {sanitize_text(message)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value))


@contextmanager
def open_progress_bar(enabled: bool = True) -> Iterator[Callable[[Progress], None]]:
    """Yield a callback that draws a bar on a terminal, and otherwise logs every 10% of a long job."""
    if not enabled:
        yield lambda _: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress as Bars

        with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            task = bars.add_task("", visible=False)

            def show_progress(progress: Progress) -> None:
                message, done = escape(sanitize_text(progress.message)), progress.fraction or 0
                bars.update(task, description=message, total=1, completed=done, visible=True)

            yield show_progress
    else:
        yield _ProgressLogger()


class _ProgressLogger:
    QUIET_SECONDS = 2

    def __init__(self) -> None:
        self._quiet_until = monotonic() + self.QUIET_SECONDS
        self._last_line = ""

    def __call__(self, progress: Progress) -> None:
        tenths = int(10 * (progress.fraction or 0))
        line = (
            f"{sanitize_text(progress.message)} [{'#' * tenths:10}] {10 * tenths}%"
            if progress.fraction
            else progress.message
        )
        if line != self._last_line and monotonic() > self._quiet_until:
            print(line, file=sys.stderr)
            self._last_line = line
