"""The arguments and progress reports of training and fine-tuning. Importing this does not import torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nlu.cart import Cart
from nlu.menu import Menu


class TrainingProgress(NamedTuple):
    step: int
    step_count: int
    remaining_seconds: float | None = None
    loss: float | None = None
    device: str = ""


ProgressCallback = Callable[[TrainingProgress], None]


@dataclass(frozen=True)
class TrainingRequest:
    output_path: Path
    menu: Menu
    seed: int = 0
    step_count: int | None = None
    """None selects the parser's default."""
    device: str = "auto"
    max_seconds: float | None = None
    """If set, the learning rate schedule is compressed so that training ends within this time."""
    pairs_path: Path | None = None
    """A PIZZA-format file to train on instead of the generator."""
    conversations_directory: Path | None = None
    """A directory with `*/train.jsonl` files of real conversations, to mix with the generator's."""
    initial_checkpoint: Path | None = None
    """Weights to start from, instead of pretrained or random ones."""


class Correction(NamedTuple):
    text: str
    cart_before: Cart
    cart_after: Cart


@dataclass(frozen=True)
class FineTuningRequest:
    base_checkpoint: Path
    output_path: Path
    menu: Menu
    corrections: Sequence[Correction]
    device: str = "auto"


Trainer = Callable[[TrainingRequest, ProgressCallback], None]
FineTuner = Callable[[FineTuningRequest, ProgressCallback], None]


def ignore_progress(progress: TrainingProgress) -> None:
    """The default ProgressCallback."""
