"""Atomic writes and text decoding, shared by every package that touches files."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def decode_text(content: bytes) -> str:
    """Decode UTF-8, UTF-16 with a byte-order mark (Excel's "Unicode text") or Windows-1252 (its CSV)."""
    from bs4.dammit import UnicodeDammit  # slow to import, and most commands read no user file

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` on success. An exception or a crash leaves `path` unchanged.

    The mode and group of an existing file are preserved, and a symbolic link is followed.
    Callers serialize concurrent writes to one `path`.
    """
    target, staging = _get_paths(path)
    original = target.stat() if target.exists() else None
    mode = stat.S_IMODE(original.st_mode) if original else 0o666
    staging.unlink(missing_ok=True)
    try:
        with open(staging, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if original:
                with suppress(OSError, AttributeError):  # not on Windows, nor on every file system
                    os.chown(staging, original.st_uid, original.st_gid)
                with suppress(OSError):
                    staging.chmod(mode)  # the umask applied at creation
            yield file
            file.flush()
            os.fsync(file.fileno())
        staging.replace(target)
    finally:
        with suppress(OSError):
            staging.unlink()
    sync_directory(target.parent)


@contextmanager
def create_directory_atomically(path: Path) -> Iterator[Path]:
    """Yield an empty directory that replaces `path` on success, so `path` is never partly written."""
    target, staging = _get_paths(path)
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        for child in filter(Path.is_file, staging.rglob("*")):
            with child.open("r+b") as file:
                os.fsync(file.fileno())
        shutil.rmtree(target, ignore_errors=True)
        staging.rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    sync_directory(target.parent)


def sync_directory(directory: Path) -> None:
    with suppress(OSError):  # Windows cannot open a directory, and needs no sync
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _get_paths(path: Path) -> tuple[Path, Path]:
    """Return the resolved `path` and its staging path, whose fixed name lets a write remove a stale copy."""
    target = Path(os.path.realpath(path))
    return target, target.with_name(f".{target.name}.new")
