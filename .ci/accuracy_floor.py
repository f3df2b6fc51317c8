"""Fails if exact match with the shipped weights is below a floor on any evaluation set.

`ORDERLY_DATA` names the directory of the external sets, whose licences keep them out of the repository.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nlu.registry import PARSERS

DATA = Path(os.environ.get("ORDERLY_DATA", "../shared/data"))
PIZZA_DEV = Path(os.environ.get("PIZZA_DEV", DATA / "pizza" / "PIZZA_dev.json"))
COFFEE = DATA / "conversations" / "coffee"


class EvaluationSet(NamedTuple):
    path: Path
    floors: dict[str, float]
    """The minimum exact match in percent, by parser and for `cart`."""
    menu: Path | None = None


EVALUATION_SETS = (
    EvaluationSet(Path("tests/cases/dialogues.jsonl"), {"cart": 94}),
    EvaluationSet(
        PIZZA_DEV, {**dict.fromkeys(PARSERS, 93), "insertion": 85, "pcfg": 98, "bart": 98, "cart": 98}
    ),
    EvaluationSet(DATA / "conversations" / "pizza" / "dialogues.jsonl", {"cart": 87}),
    EvaluationSet(COFFEE / "dialogues.jsonl", {"cart": 95}, COFFEE / "menu.toml"),
    EvaluationSet(COFFEE / "questions.jsonl", {"cart": 93}, COFFEE / "menu.toml"),
    EvaluationSet(DATA / "reports" / "cases.jsonl", {"cart": 95}),
)


def check_floors(path: Path, floors: dict[str, float], menu: Path | None) -> bool:
    if not path.exists():
        print(f"{path}: NOT checked, because it does not exist")
        return True
    command = [sys.executable, "-m", "app", "eval", "--json", str(path)]
    command += ["--menu", str(menu)] if menu else []
    command += ["--parsers", ",".join(parsers)] if (parsers := sorted(floors.keys() - {"cart"})) else []
    with TemporaryDirectory() as data_directory:  # excludes taught phrases and checkpoints
        output = subprocess.check_output(command, env={**os.environ, "ORDERLY_HOME": data_directory})
    scores = json.loads(output)["exact_match"]
    for name, floor in floors.items():
        print(f"{path}: {name} {scores.get(name, 0)} (floor {floor})", flush=True)
    return all(scores.get(name, 0) >= floor for name, floor in floors.items())


if __name__ == "__main__":
    results = [check_floors(*evaluation_set) for evaluation_set in EVALUATION_SETS]
    sys.exit(0 if all(results) else "Exact match is below a floor.")
