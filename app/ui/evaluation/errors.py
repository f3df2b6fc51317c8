"""Grouping of a run's errors, and conversion of one error into what the order page displays."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from app.ui.formatting import format_component_name
from app.ui.order.cart_row import CartRow
from app.ui.parsers.answers import GOLD, DisplayedUtterance
from app.ui.trees.difference import explain_difference
from nlu.cart import read_cart
from nlu.context import NO_CONTEXT
from nlu.errors import InputError
from nlu.evaluation import CART, Outcome
from nlu.labels import ORDER
from nlu.menu import Menu
from nlu.parsing import Notation, Parse, Reading
from nlu.trees import Tree


class ErrorGroup(NamedTuple):
    title: str
    outcomes: Sequence[Outcome]


def group_errors(errors: Sequence[Outcome], parser: str | None) -> list[ErrorGroup]:
    """Return all errors, the orders that only one parser gets right, and the errors by class.

    With `parser`, only the groups that concern that parser are returned.
    """
    only_correct, by_class = defaultdict(list), defaultdict(list)
    for outcome in errors:
        correct = [name for name, is_correct in outcome.correct.items() if is_correct and name != CART]
        if len(correct) == 1 and len(outcome.correct) > 2 and parser in (None, correct[0]):
            only_correct[f"Only {format_component_name(correct[0])} is right"].append(outcome)
        for error_class in {value for name, value in outcome.error_classes.items() if parser in (None, name)}:
            by_class[error_class.capitalize()].append(outcome)
    title = f"Errors of {format_component_name(parser)}" if parser else "All errors"
    return [
        ErrorGroup(
            title, [outcome for outcome in errors if not (parser and outcome.correct.get(parser, True))]
        ),
        *(ErrorGroup(*group) for group in sorted(only_correct.items())),
        *(
            ErrorGroup(*group)
            for group in sorted(by_class.items(), key=lambda group: (-len(group[1]), group[0]))
        ),
    ]


def list_wrong_parsers(outcome: Outcome) -> list[str]:
    return [name for name, is_correct in outcome.correct.items() if not is_correct]


def select_error_parser(outcome: Outcome, preferred: str | None) -> str:
    """Return the parser to compare with the label: `preferred` if it is wrong, else the first wrong one."""
    wrong = [name for name in list_wrong_parsers(outcome) if name != CART]
    return (
        preferred
        if preferred and preferred in wrong
        else next(iter(wrong), outcome.understanding.chosen.parser)
    )


def describe_error(outcome: Outcome, parser: str, menu: Menu) -> str:
    parse, expected = outcome.understanding.get_parse(parser), outcome.example.exr
    if expected is None:
        return f"The reply was: {outcome.reply}"
    if parse and not parse.readings:
        return f"{format_component_name(parser)} {parse.status}: {parse.reason}"
    if outcome.correct[parser]:
        return f"Reported as off the menu: {', '.join(outcome.unknown) or 'nothing'}"
    return explain_difference(
        format_component_name(parser), outcome.answers[parser], "the label", expected, menu
    )


def build_error_display(outcome: Outcome, menu: Menu) -> tuple[DisplayedUtterance, list[CartRow], str]:
    """Return the utterance with its gold parse, the labelled cart, and a remark for the banner."""
    example, understanding = outcome.example, outcome.understanding
    expected, no_top, remark = example.exr or Tree(ORDER), Tree(ORDER), ""

    def replace_exr(parse: Parse, exr: Tree, top: Tree) -> Parse:
        return replace(parse, readings=(Reading(exr, top),), notation=Notation.EXR)

    if example.in_conversation:  # the label is the final cart, so the answers must be carts too
        parses = (
            replace_exr(parse, outcome.answers.get(parse.parser, no_top), no_top)
            for parse in understanding.parses
        )
        understanding = replace(understanding, parses=tuple(parses))
        remark = " The trees are the carts after the last turn."
        remark += f" Before it: “{example.earlier[-1][:120]}”" if example.earlier else ""
    gold = replace_exr(replace(understanding.chosen, parser=GOLD), expected, example.top or no_top)
    try:
        rows = [CartRow(line, menu) for line in read_cart(expected, menu)]
    except InputError as error:
        rows, remark = [], f" Its label does not fit the menu: {error}."
    utterance = DisplayedUtterance(
        understanding, menu, None if example.in_conversation else NO_CONTEXT, example.spoken, gold=gold
    )
    return utterance, rows, remark
