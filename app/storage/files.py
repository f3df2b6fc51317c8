"""The data directory, and file access that reports every failure as a `StorageError`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path
from pydantic import BaseModel, ValidationError

from nlu.errors import InputError
from nlu.files import write_atomically

LOCK_TIMEOUT_SECONDS = 10
RESERVED_NAMES = (
    "feedback.jsonl",
    "phrases.json",
    "settings.json",
    "evaluation-scores.json",
    "recordings",
    "carts",
    "models",
)
"""Entries of the data directory that no output file may replace."""


class StorageError(InputError):
    """A file could not be read or written. Its previous content is unchanged."""


def get_data_directory() -> Path:
    """Return the data directory, which the first write creates."""
    override = os.environ.get("ORDERLY_HOME")
    return Path(override).expanduser().absolute() if override else user_data_path("Orderly", appauthor=False)


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` or a lock timeout into a `StorageError` that names `path`."""
    try:
        yield
    except Timeout:
        raise StorageError(f"Could not save {path}: another Orderly process holds its lock") from None
    except OSError as error:
        raise StorageError(f"Could not save {path}: {error.strerror or error}") from None


def create_directory(directory: Path) -> None:
    get_data_directory().mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds customers' utterances
    directory.mkdir(parents=True, exist_ok=True)


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on `path` across threads, processes and symbolic links to it."""
    with translate_write_errors(path):
        create_directory(path.parent)
        target = Path(os.path.realpath(path))
        with FileLock(target.with_name(f".{target.name}.lock"), timeout=LOCK_TIMEOUT_SECONDS):
            yield


def replace_file(path: Path, content: bytes) -> None:
    with translate_write_errors(path), write_atomically(path) as file:
        file.write(content)


def check_output_path(path: Path, overwrite: bool = False) -> None:
    """Raise `InputError` if `path` is one of Orderly's data files or, without `overwrite`, has content."""
    target = Path(os.path.realpath(path))
    if any(target.is_relative_to(os.path.realpath(get_data_directory() / name)) for name in RESERVED_NAMES):
        raise InputError(f"{path} is one of Orderly's own data files; choose another output file")
    with translate_write_errors(path):
        if not overwrite and path.is_file() and path.stat().st_size:
            raise InputError(f"{path} already exists; choose another file, or replace it with --force")


def write_output(path: Path, content: bytes) -> None:
    """Write a user-specified file, which may be a pipe or a device. The caller confirms overwriting."""
    check_output_path(path, overwrite=True)
    with translate_write_errors(path):
        if path.absolute().parts[1:3] in (("dev", "stdout"), ("dev", "fd")) or (
            path.exists() and not path.is_file()
        ):
            path.write_bytes(content)
        else:
            replace_file(path, content)


def read_file(path: Path) -> bytes:
    """Return the content of `path`, or empty bytes if it does not exist."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise StorageError(f"Could not read {path}: {error.strerror}") from None


def load_json[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    """Load a small JSON file. Invalid content raises `StorageError`, so that it is never overwritten."""
    try:
        return model.model_validate_json(read_file(path).decode("utf-8-sig").strip() or "{}")
    except UnicodeDecodeError:
        reason = "not UTF-8 text"
    except ValidationError as error:
        reason = describe_validation_error(error)
    raise StorageError(f"{path} is damaged or comes from a newer version of Orderly ({reason})")


def save_json(path: Path, value: BaseModel) -> None:
    replace_file(path, value.model_dump_json(indent=2).encode() + b"\n")


def describe_validation_error(error: ValidationError) -> str:
    """Return the first error as `key: message`."""
    first = error.errors()[0]
    key, message = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
