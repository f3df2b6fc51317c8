"""Exact match on every labelled set: `python -m app.bench.accuracy [DATA_DIRECTORY]`."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from app.engine import Engine
from app.engine.sources import LocalParser
from app.storage.order_files import read_examples
from nlu import ASSETS
from nlu.evaluation import CART, Outcome, Report, Score, evaluate
from nlu.menu import DEFAULT_MENU, load_menu, parse_menu
from nlu.menu.foodordering import import_food_ordering
from nlu.registry import DEFAULT_PARSERS, PARSERS

DEFAULT_DATA_DIRECTORY = ASSETS.parents[1] / "shared" / "data"
_CASES, _BUILT_IN = ASSETS.parent / "tests" / "cases", ASSETS / "evaluation"


def list_labelled_sets(data: Path = DEFAULT_DATA_DIRECTORY) -> dict[str, tuple[Path, Path]]:
    """Return the menu and the file of each set. A menu that is a directory is imported."""
    coffee = data / "conversations/coffee"
    return {
        "pizza conversations": (DEFAULT_MENU, data / "conversations/pizza/dialogues.jsonl"),
        "coffee conversations": (coffee / "menu.toml", coffee / "dialogues.jsonl"),
        "menu questions": (coffee / "menu.toml", coffee / "questions.jsonl"),
        "reported inputs": (DEFAULT_MENU, data / "reports/cases.jsonl"),
        "PIZZA dev": (DEFAULT_MENU, data / "pizza/PIZZA_dev.json"),
        "burrito": (data / "food-ordering/burrito", data / "food-ordering/burrito/dev.json"),
        "sub": (data / "food-ordering/sub", data / "food-ordering/sub/dev.json"),
        "hard orders": (DEFAULT_MENU, data / "cases/orders.jsonl"),
        "hard dialogues": (DEFAULT_MENU, data / "cases/dialogues.jsonl"),
        "test orders": (DEFAULT_MENU, _CASES / "orders.jsonl"),
        "test dialogues": (DEFAULT_MENU, _CASES / "dialogues.jsonl"),
        "test conversations": (DEFAULT_MENU, _CASES / "conversations.jsonl"),
        "built-in orders": (DEFAULT_MENU, _BUILT_IN / "pizza-orders.jsonl"),
        "built-in conversations": (DEFAULT_MENU, _BUILT_IN / "pizza-conversations.jsonl"),
        "built-in slang": (DEFAULT_MENU, _BUILT_IN / "pizza-slang.jsonl"),
        "built-in ice cream": (
            DEFAULT_MENU.with_name("ice-cream.toml"),
            _BUILT_IN / "ice-cream-orders.jsonl",
        ),
    }


@cache
def load_shipped_engine(menu_path: Path, names: Sequence[str] = DEFAULT_PARSERS) -> Engine:
    """Return an engine without the user's taught phrases and checkpoints."""
    menu = parse_menu(import_food_ordering(menu_path)) if menu_path.is_dir() else load_menu(menu_path)

    def load_parser(name: str) -> LocalParser:
        checkpoint = PARSERS[name].checkpoint
        return LocalParser(name, menu, "auto", [checkpoint] if checkpoint else None)

    return Engine(menu).with_parsers(names, load_parser)


def evaluate_set(menu_path: Path, file: Path) -> Iterator[Outcome]:
    for example in read_examples(file, labelled=True):
        yield from evaluate([example], load_shipped_engine(example.menu_path or menu_path))


def main(data_directory: Path) -> None:
    headers = [
        "set",
        "size",
        CART,
        *DEFAULT_PARSERS,
        "cart and `unknown`",
        "correct or marked",
        "correct but marked",
    ]
    print("|", " | ".join(headers), "|")
    for name, paths in list_labelled_sets(data_directory).items():
        report = Report()
        for outcome in evaluate_set(*paths):
            report.add(outcome)
        total = report.scores[CART].total
        scores = [report.scores.get(each, Score()) for each in (CART, *DEFAULT_PARSERS)]
        scores += [report.with_unknown, Score(total - report.unmarked_count, total), report.marked_correct]
        cells = [name, str(total), *(f"{score.percent:.1f}" if score.total else "" for score in scores)]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_DATA_DIRECTORY)
