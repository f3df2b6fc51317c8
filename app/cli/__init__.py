"""The `orderly` command. Each subcommand is a function, imported only when it is run."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from app.cli.arguments import read_arguments

INTERRUPTED, PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    _prepare_streams()
    try:
        options = vars(read_arguments(arguments))
        status: int | None = resolve_name(options.pop("run"))(**options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except Exception as error:
        from app.cli.terminal import print_warning
        from app.storage.log import describe_error

        if isinstance(error, OSError) and error.errno == errno.ENOSPC:  # other writes name their file
            print_warning(f"Could not write the output: {error.strerror}")
            _discard_output()
        else:
            print_warning(describe_error(error))
        return 1
    return status or 0


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # as in a windowed bundle
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
            stream.reconfigure(errors="replace")


def _discard_output() -> None:
    """Redirect stdout to the null device: flushing it at exit would print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
