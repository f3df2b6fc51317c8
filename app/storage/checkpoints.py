"""The user's own checkpoints: for each model a stack over the shipped weights, whose top is in use.

Checkpoints that were adopted together have the same round number, and are rolled back together.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from app.storage.files import create_directory, get_data_directory, lock_file
from nlu.errors import InputError
from nlu.files import sync_directory
from nlu.menu import Menu
from nlu.neural.words import list_menu_phrases
from nlu.registry import PARSERS, ParserSpec

_PATTERN = f"taught-{'[0-9]' * 4}.safetensors"


def get_checkpoint_directory(spec: ParserSpec, menu: Menu) -> Path:
    """A menu-specific parser has one directory for each set of item kinds and entries."""
    directory = _get_model_directory(spec)
    if spec.is_menu_specific:
        return directory / hashlib.sha256(repr(sorted(list_menu_phrases(menu))).encode()).hexdigest()[:12]
    return directory


def list_taught_checkpoints(spec: ParserSpec, menu: Menu) -> list[Path]:
    """Return the stack of `spec` for `menu`, oldest first."""
    return sorted(get_checkpoint_directory(spec, menu).glob(_PATTERN)) if spec.checkpoint else []


def count_training_rounds() -> int:
    """Return how many times `roll_back_checkpoints` can be called."""
    return len({path.name for path in _find_checkpoints(PARSERS.values())})


def adopt_checkpoints(candidates: Mapping[str, Path], menu: Menu) -> list[Path]:
    """Move each parser's candidate, a file inside the data directory, to the top of its stack."""
    adopted_paths = []
    with lock_file(get_data_directory() / "checkpoints"):
        numbers = (int(path.stem.removeprefix("taught-")) for path in _find_checkpoints(PARSERS.values()))
        file_name = f"taught-{max(numbers, default=0) + 1:04}.safetensors"
        for parser, candidate in candidates.items():
            directory = get_checkpoint_directory(PARSERS[parser], menu)
            create_directory(directory)
            with candidate.open("r+b") as file:
                os.fsync(file.fileno())
            adopted_paths.append(candidate.rename(directory / file_name))
            sync_directory(directory)
    return adopted_paths


def roll_back_checkpoints(parser: str | None = None) -> list[Path]:
    """Delete the checkpoints of the latest round, or the latest one of `parser`. Return their paths."""
    with lock_file(get_data_directory() / "checkpoints"):
        paths = _find_checkpoints([PARSERS[parser]] if parser else PARSERS.values())
        if not paths:
            raise InputError("There is nothing to roll back: the shipped weights are in use")
        latest_name = max(path.name for path in paths)
        latest_paths = sorted(path for path in paths if path.name == latest_name)
        for path in latest_paths:
            path.unlink()
    return latest_paths


def _get_model_directory(spec: ParserSpec) -> Path:
    assert spec.checkpoint
    return get_data_directory() / spec.checkpoint.parent.name


def _find_checkpoints(specs: Iterable[ParserSpec]) -> set[Path]:
    return {path for spec in specs if spec.checkpoint for path in _get_model_directory(spec).rglob(_PATTERN)}
