"""`orderly eval`."""

from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.table import Table

from app.cli.loading import load_engine, load_selected_menu
from app.cli.terminal import open_progress_bar, print_json, print_warning, sanitize_text
from app.core.worker import Progress
from app.storage.order_files import read_examples
from nlu.errors import InputError
from nlu.evaluation import CART, ErrorClass, Example, Outcome, Report, Score, evaluate
from nlu.menu import Menu
from nlu.parsing import Notation
from nlu.registry import BASELINE_PARSER, PARSERS


def evaluate_file(
    file: Path, errors: bool, as_json: bool, menu: Path | None, device: str, parsers: list[str] | None = None
) -> None:
    examples = load_labelled_examples(file, load_selected_menu(menu))
    examples.sort(key=lambda example: str(example.menu_path))
    report = Report()
    with open_progress_bar() as show_progress:
        for menu_path, group in groupby(examples, lambda example: example.menu_path):
            engine = load_engine(load_selected_menu(menu_path or menu), device, parsers)
            for outcome in evaluate(group, engine):
                report.add(outcome)
                show_progress(Progress("Evaluating", report.scores[CART].total / len(examples)))
    if as_json:
        print_json(
            report.to_dict() | ({"errors": [each.to_dict() for each in report.errors]} if errors else {})
        )
        return
    for outcome in report.errors if errors else ():
        _print_error(outcome)
    if report.cart_unchanged.total == len(examples):
        print(f"Questions usefully answered: {report.scores[CART]}\nCart unchanged: {report.cart_unchanged}")
    else:
        _print_scores(report, has_paper_subset=any(each.pcfg_error is not None for each in examples))


def load_labelled_examples(file: Path, menu: Menu) -> list[Example]:
    """Return the labelled examples for `menu`, and report how many others the file has."""
    labelled = list(read_examples(file, labelled=True))
    usable = [each for each in labelled if each.menu in (None, menu.name)]
    if not usable:
        raise InputError(f"{file} holds flags on the {labelled[0].menu} menu; name that menu with --menu")
    unlabelled_count = sum(1 for _ in read_examples(file)) - len(labelled) if file.is_file() else 0
    for count, reason in (
        (unlabelled_count, "without an EXR"),
        (len(labelled) - len(usable), "on another menu"),
    ):
        if count:
            print_warning(f"{file}: left out {count} {reason}")
    return usable


def _print_scores(report: Report, has_paper_subset: bool) -> None:
    cart = report.scores[CART]
    names = [*(name for name in PARSERS if name in report.scores), CART]
    top_parsers = {
        name: report.error_classes[name] for name in names[:-1] if PARSERS[name].notation is not Notation.EXR
    }
    hard_count = report.hard_scores.get(CART, Score()).total
    columns = {
        "exact match": {name: str(report.scores[name]) for name in names},
        "95% interval": {name: "{:.1f} to {:.1f}".format(*report.scores[name].interval) for name in names},
        "PCFG errors": {name: f"{score.percent:.1f}%" for name, score in report.hard_scores.items()},
        "TOP match": {name: f"{score.percent:.1f}%" for name, score in report.top_scores.items()},
        "ER errors": {
            name: f"{counts[ErrorClass.ENTITY_RESOLUTION]} of {counts.total()}"
            for name, counts in top_parsers.items()
        },
        "median ms": {name: f"{report.get_median_ms(name):.1f}" for name in report.ms},
    }
    table = Table("parser", box=None)
    for header in filter(columns.get, columns):
        table.add_column(header, justify="right")
    for name in names:
        table.add_row(name, *(cells.get(name, "") for cells in columns.values() if cells))
    print(f"Exact match on {cart.total:,} labelled order{'s' * (cart.total != 1)}")
    Console(width=120, highlight=False).print(table)
    if hard_count:
        source = "the paper's PCFG" if has_paper_subset else BASELINE_PARSER
        print(f"PCFG errors: exact match on the {hard_count:,} that {source} gets wrong")
    if top_parsers:
        print("ER errors: the errors that are due to entity resolution")
    if report.with_unknown.total:
        print(f"Cart and off-menu list both right: {report.with_unknown}")
    print(f"Wrong carts not marked as unsure: {report.unmarked_count} of {cart.total - cart.correct}")
    print(f"Right carts marked as unsure: {report.marked_correct.correct} of {cart.correct}")


def _print_error(outcome: Outcome) -> None:
    example = outcome.example
    rows = {"label": example.exr or example.expected_words, "reply": outcome.reply}
    for name, answer in outcome.answers.items():
        parse = outcome.understanding.get_parse(name)
        rows[name] = "right" if outcome.correct[name] else (parse and parse.reason) or answer
    if not outcome.unknown_correct:
        rows["unknown"] = f"{list(outcome.unknown)}, labelled {list(example.unknown or ())}"
    print(sanitize_text(" | ".join([*example.earlier, example.text])))
    print(*(sanitize_text(f"  {name:7} {value}") for name, value in rows.items() if value), "", sep="\n")
