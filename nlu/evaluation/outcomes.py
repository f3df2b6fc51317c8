"""Running labelled examples through the parsers and the dialogue manager."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import shorten
from typing import Protocol

from nlu.cart import merge_lines, read_cart, write_cart
from nlu.context import DialogueContext
from nlu.dialogue import Conversation, Dialogue
from nlu.errors import InputError
from nlu.evaluation.error_classes import ErrorClass, classify_difference
from nlu.labels import ORDER
from nlu.menu import Menu
from nlu.parsing import Notation, Parse, ParseStatus, Reading
from nlu.trees import Tree, is_exact_match, read_tree
from nlu.trees.top import decouple_top
from nlu.understanding import Understanding

CART = "cart"


class Pipeline(Protocol):
    menu: Menu
    dialogue: Dialogue

    def understand(
        self, texts: Sequence[str], context: DialogueContext, spoken: bool
    ) -> list[Understanding]: ...


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    exr: Tree | None = None
    """The items ordered or, for a turn of a conversation, the whole cart after it."""
    unknown: tuple[str, ...] | None = None
    """One word of each requested thing that is not on the menu."""
    earlier: tuple[str, ...] = ()
    cart_before: Tree | None = None
    spoken: bool = False
    menu: str | None = None
    """The name of the example's menu, if known."""
    top: Tree | None = None
    pcfg_error: bool | None = None
    """Whether the paper's PCFG gets the order wrong, as the PIZZA files record."""
    expected_words: tuple[str, ...] | None = None
    """For a menu question: a useful reply contains one of these."""
    menu_path: Path | None = None
    kind: str | None = None
    is_conversation: bool = False
    """Judge the final cart even if there is only one turn."""

    @property
    def in_conversation(self) -> bool:
        return self.is_conversation or bool(self.earlier) or self.cart_before is not None


@dataclass(frozen=True, slots=True)
class Outcome:
    example: Example
    understanding: Understanding
    answers: dict[str, Tree]
    """By parser, and under `CART` the chosen one. A parser that did not answer has an empty order."""
    correct: dict[str, bool]
    unsure: bool = False
    unknown: tuple[str, ...] = ()
    """The off-menu reports of all the example's turns."""
    reply: str = ""
    is_cart_unchanged: bool = True
    error_classes: dict[str, ErrorClass] = field(default_factory=dict)
    top_correct: dict[str, bool] = field(default_factory=dict)
    """Exact match of the slots' words with the example's TOP, if it has one."""

    @property
    def unknown_correct(self) -> bool:
        if (expected := self.example.unknown) is None:
            return True
        all_reported = all(
            any(word.casefold() in each.casefold() for each in self.unknown) for word in expected
        )
        return all_reported and bool(expected) == bool(self.unknown)

    def to_dict(self) -> dict[str, object]:
        return {
            "SRC": self.example.text,
            "EXR": str(self.example.exr),
            "wrong": {name: str(answer) for name, answer in self.answers.items() if not self.correct[name]},
            "unknown": list(self.unknown),
            "earlier": list(self.example.earlier),
            "error_classes": self.error_classes,
            "unsure": self.unsure,
        }


def evaluate(examples: Iterable[Example], engine: Pipeline) -> Iterator[Outcome]:
    """Yield outcomes one at a time, so that a caller can stop and the parse times are latencies."""
    for example in examples:
        try:
            yield _evaluate_example(example, engine)
        except InputError as error:
            raise InputError(f'"{shorten(example.text, 60)}": {error}') from None


def build_initial_state(example: Example, engine: Pipeline) -> Conversation:
    """Replay the earlier turns to restore the open question and the focus. `cart_before` overrides them."""
    return _replay_earlier_turns(example, engine)[0]


def compute_cart(
    state: Conversation, understanding: Understanding, reading: Reading, engine: Pipeline
) -> Tree:
    """Return the cart that would result if `reading` were chosen."""
    chosen = replace(understanding.chosen, readings=(reading,))
    return write_cart(_step(state, replace(understanding, chosen=chosen), engine).cart)


def _evaluate_example(example: Example, engine: Pipeline) -> Outcome:
    state, unknown = _replay_earlier_turns(example, engine)
    (understanding,) = engine.understand([example.text], state.context, example.spoken)
    unknown += understanding.unknown
    if example.expected_words is not None:
        turn = engine.dialogue.step(state, understanding)
        is_unchanged = turn.state.cart == state.cart
        is_useful = not example.expected_words or any(
            word.casefold() in turn.reply.text.casefold() for word in example.expected_words
        )
        answers, correct = {CART: write_cart(turn.state.cart)}, {CART: is_useful and is_unchanged}
        return Outcome(example, understanding, answers, correct, False, (), turn.reply.text, is_unchanged)

    expected, unsure = example.exr, understanding.unsure
    if example.in_conversation:
        expected = expected and _normalize_cart(expected, engine.menu)
        answers = {
            each.parser: compute_cart(state, understanding, each.best, engine)
            for each in understanding.parses
        }
        unsure = _step(state, understanding, engine).unsure
    else:
        answers = {each.parser: each.best.order for each in understanding.parses}
    answers[CART] = answers[understanding.chosen.parser]
    correct = {
        name: expected is not None and is_exact_match(tree, expected) for name, tree in answers.items()
    }
    error_classes = {
        name: classify_difference(tree, expected)
        for name, tree in answers.items()
        if expected and not correct[name]
    }
    parses = (*understanding.parses, *understanding.unanswered)
    top_correct = {each.parser: _matches_top(each, example.top) for each in parses if example.top}
    for parse in parses:
        if parse.status is not ParseStatus.ANSWERED:
            answers[parse.parser], correct[parse.parser] = Tree(ORDER), False
            error_classes[parse.parser] = _classify_unanswered(parse)
        if parse.notation is not Notation.EXR and top_correct.get(parse.parser) and not correct[parse.parser]:
            error_classes[parse.parser] = ErrorClass.ENTITY_RESOLUTION
    return Outcome(
        example,
        understanding,
        answers,
        correct,
        unsure,
        tuple(unknown),
        error_classes=error_classes,
        top_correct=top_correct,
    )


def _replay_earlier_turns(example: Example, engine: Pipeline) -> tuple[Conversation, list[str]]:
    """Return the state after the earlier turns, and their off-menu reports unless a stored cart is given."""
    state, unknown = Conversation(), []
    for text in example.earlier:
        (understanding,) = engine.understand([text], state.context, example.spoken)
        state = _step(state, understanding, engine)
        unknown += understanding.unknown
    if example.cart_before is None:
        return state, unknown
    if not is_exact_match(write_cart(state.cart), example.cart_before):
        state = engine.dialogue.restore(read_cart(example.cart_before, engine.menu))
    return state, []


def _step(state: Conversation, understanding: Understanding, engine: Pipeline) -> Conversation:
    try:
        return engine.dialogue.step(state, understanding).state
    except InputError:
        return state  # a turn that exceeds a limit is refused and changes nothing


def _normalize_cart(order: Tree, menu: Menu) -> Tree:
    try:
        return write_cart(merge_lines(read_cart(order, menu)))
    except InputError:
        return order  # no cart on this menu can match it


def _get_top(parse: Parse) -> Tree | None:
    """Return the parse's TOP tree. One that failed entity resolution has it only in `raw_output`."""
    if parse.readings:
        return parse.best.top
    if parse.notation is not Notation.EXR:
        with suppress(InputError):
            return read_tree(parse.raw_output)
    return None


def _matches_top(parse: Parse, expected: Tree) -> bool:
    top = _get_top(parse)
    return top is not None and is_exact_match(decouple_top(top), decouple_top(expected))


def _classify_unanswered(parse: Parse) -> ErrorClass:
    if parse.status is ParseStatus.ABSTAINED:
        return ErrorClass.ABSTAINED
    return ErrorClass.ENTITY_RESOLUTION if _get_top(parse) else ErrorClass.ILL_FORMED
