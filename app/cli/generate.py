"""`orderly generate`."""

from itertools import islice
from pathlib import Path

from app.cli.loading import load_selected_menu
from app.cli.terminal import print_json
from nlu.generator import generate_samples


def generate_orders(count: int, seed: int, edits: bool, menu: Path | None) -> None:
    for sample in islice(generate_samples(load_selected_menu(menu), seed, edits), count):
        context = {"ongoing": sample.ongoing} if edits else {}
        print_json({"SRC": sample.text, "EXR": str(sample.exr), "TOP": str(sample.top), **context})
