"""Evaluation sets, the scores of each set's previous run, and the export of a run."""

import json
import tomllib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from app.feedback.flag import Flag
from app.storage.files import get_data_directory, lock_file, read_file, replace_file, write_output
from app.storage.order_files import read_examples
from nlu import ASSETS
from nlu.evaluation import Example, Report
from nlu.menu import Menu

SET_DIRECTORY = ASSETS / "evaluation"
SCORES_FILE_NAME = "evaluation-scores.json"
FLAG_SET_TITLE = "My flags"

type Percents = dict[str, float]
"""Exact match by parser name."""


class EvaluationSet(NamedTuple):
    key: str
    """Identifies the set among the stored scores."""
    title: str
    description: str
    load_examples: Callable[[], Iterable[Example]]


@dataclass(frozen=True)
class EvaluationRun:
    evaluation_set: EvaluationSet
    menu: Menu
    report: Report
    completed_count: int
    example_count: int
    previous_percents: Percents


def list_builtin_sets(menu: Menu) -> list[EvaluationSet]:
    index = tomllib.loads((SET_DIRECTORY / "sets.toml").read_text(encoding="utf-8"))
    return [
        create_file_set(SET_DIRECTORY / entry["file"])._replace(
            key=entry["file"], title=entry["title"], description=entry["description"]
        )
        for entry in index["sets"]
        if entry["menu"] == menu.name
    ]


def create_file_set(path: Path) -> EvaluationSet:
    return EvaluationSet(
        str(path.absolute()), path.name, path.name, partial(read_examples, path, labelled=True)
    )


def create_flag_set(flags: Sequence[Flag], menu: Menu) -> EvaluationSet:
    def load_examples() -> list[Example]:
        return [flag.example for flag in flags if flag.correction and flag.menu == menu.name]

    return EvaluationSet(FLAG_SET_TITLE, FLAG_SET_TITLE, "Your corrected flags on this menu", load_examples)


def load_previous_percents(evaluation_set: EvaluationSet, menu: Menu) -> Percents:
    return _read_scores().get(f"{menu.name}: {evaluation_set.key}", {})


def save_percents(run: EvaluationRun) -> None:
    path = get_data_directory() / SCORES_FILE_NAME
    percents = run.previous_percents | {name: score.percent for name, score in run.report.scores.items()}
    with lock_file(path):
        scores = _read_scores() | {f"{run.menu.name}: {run.evaluation_set.key}": percents}
        replace_file(path, json.dumps(scores, indent=2, ensure_ascii=False).encode())


def export_run(run: EvaluationRun, path: Path) -> None:
    """Write only the errors, as a labelled file, if `path` ends in `.jsonl`; otherwise the JSON report."""
    errors = [outcome.to_dict() for outcome in run.report.errors]
    if path.suffix.lower() == ".jsonl":
        content = "".join(json.dumps(error, ensure_ascii=False) + "\n" for error in errors)
    else:
        header = {
            "set": run.evaluation_set.title,
            "menu": run.menu.name,
            "previous_exact_match": run.previous_percents,
        }
        content = json.dumps(header | run.report.to_dict() | {"errors": errors}, indent=2, ensure_ascii=False)
    write_output(path, content.encode())


def _read_scores() -> dict[str, Percents]:
    """The file is a cache, so an invalid one reads as empty."""
    with suppress(ValidationError):
        return TypeAdapter(dict[str, dict[str, float]]).validate_json(
            read_file(get_data_directory() / SCORES_FILE_NAME)
        )
    return {}
