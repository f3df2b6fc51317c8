"""The probability that a reading is correct, for one parser and for a whole turn."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from nlu import ASSETS
from nlu.cart import Cart, Line, find_missing_slots, is_announced
from nlu.cart.acts import Command, Operation
from nlu.cart.apply import apply_operations
from nlu.context import DialogueContext
from nlu.errors import InputError
from nlu.labels import Act
from nlu.matching.lattice import ON_MENU_TYPES, Lattice, MentionType
from nlu.menu import Menu
from nlu.parsing import Parse, Reading
from nlu.trees import canonicalize

WEIGHTS_PATH = ASSETS / "confidence" / "weights.json"
MENTION_PARSERS = ("bart", "pcfg")
"""They share the matcher and the interpreter, so their errors are correlated. The first is preferred."""
_MIN_PROBABILITY = 0.01
"""Parsers are trained on generated data, so more extreme probabilities say nothing about real utterances."""
_MIN_EXACT_SCORE = -0.5
_HISTORY_ACTS = (Act.UNDO, Act.REDO, Act.CLEAR)

Features = Mapping[str, float]


def rank_readings(readings: Sequence[Reading], unexplored: float = 0.0) -> tuple[Reading, ...]:
    """Merge equivalent readings, and normalize their weights. `unexplored` is the weight of all others."""
    total = unexplored + sum(reading.probability for reading in readings) or 1.0  # the weights may underflow
    distinct: dict[object, Reading] = {}
    for reading in readings:
        key = (canonicalize(reading.exr), bool(reading.unknown)) if readings[1:] else None
        equivalent = distinct.get(key)
        probability = reading.probability / total + (equivalent.probability if equivalent else 0.0)
        distinct[key] = replace(equivalent or reading, probability=probability)
    return tuple(sorted(distinct.values(), key=lambda reading: -reading.probability))


def _compute_log_odds(probability: float) -> float:
    probability = min(max(probability, _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)
    return math.log(probability / (1 - probability))


def extract_features(reading: Reading) -> tuple[float, ...]:
    """Return the inputs of a Calibration, in the order of its fields."""
    is_empty = not (reading.exr.children or reading.unknown)
    return 1.0, _compute_log_odds(reading.probability), math.log1p(len(reading.skipped)), is_empty


class Calibration(NamedTuple):
    """The logistic regression that gives one parser's confidence in its best reading."""

    bias: float
    certainty: float
    skipped: float
    empty: float

    def predict_confidence(self, reading: Reading) -> float:
        log_odds = sum(weight * value for weight, value in zip(self, extract_features(reading), strict=True))
        return 1 / (1 + math.exp(-log_odds))


class Hypothesis(NamedTuple):
    """One effect on the cart, which one or more parsers propose."""

    parse: Parse
    """The parse that represents it."""
    supporters: tuple[str, ...]
    """The names of the parsers that propose it."""
    features: Features


@dataclass(frozen=True)
class _Effect:
    items: frozenset[object] | None
    """The new cart's items and quantities, or None if a limit refuses the reading."""
    history_acts: tuple[Act, ...] = ()
    cart: Cart = field(default=(), compare=False)


def select_parse(
    lattice: Lattice, parses: Sequence[Parse], context: DialogueContext, menu: Menu
) -> tuple[Parse, float]:
    """Return the best of the answered `parses`, and the probability that its cart is correct."""
    return select_hypothesis(build_hypotheses(lattice, parses, context, menu), load_weights())


def select_hypothesis(hypotheses: Sequence[Hypothesis], weights: Features) -> tuple[Parse, float]:
    """The model is a softmax over the hypotheses and "none is correct", whose score is 0."""
    odds = [
        math.exp(sum(weights[name] * value for name, value in hypothesis.features.items()))
        for hypothesis in hypotheses
    ]
    return hypotheses[odds.index(max(odds))].parse, max(odds) / (1 + sum(odds))


@cache
def load_weights() -> Features:
    weights: Features = json.loads(WEIGHTS_PATH.read_bytes())
    return weights


def build_hypotheses(
    lattice: Lattice, parses: Sequence[Parse], context: DialogueContext, menu: Menu
) -> list[Hypothesis]:
    """Group `parses` by the effect of their best reading, and compute each group's features."""

    @cache
    def predict_effect(acts: tuple[Operation, ...]) -> _Effect:
        history_acts = tuple(operation.act for operation in acts if operation.act in _HISTORY_ACTS)
        try:
            cart = apply_operations(context.cart, acts, menu, context.focus).cart
        except InputError:
            return _Effect(None)
        return _Effect(_list_items(cart), history_acts, cart)

    hypotheses = []
    for effect in dict.fromkeys(predict_effect(parse.best.acts) for parse in parses):
        supporters = [parse for parse in parses if predict_effect(parse.best.acts) == effect]
        probabilities = {
            parse.parser: sum(
                each.probability for each in parse.readings if predict_effect(each.acts) == effect
            )
            for parse in parses
        }
        representative = max(supporters, key=_rank_supporter)
        names = tuple(parse.parser for parse in supporters)
        is_unchanged = effect == _Effect(_list_items(context.cart))
        features = {
            **_extract_vote_features(names, probabilities),
            **_extract_reading_features(representative.best, lattice, is_unchanged),
            **(
                {}
                if is_unchanged
                else _extract_cart_features(representative.best, context.cart, effect.cart, menu)
            ),
        }
        hypotheses.append(Hypothesis(representative, names, features))
    return hypotheses


def _list_items(cart: Cart) -> frozenset[object]:
    return frozenset((line.item_key, line.number) for line in cart)


def _rank_supporter(parse: Parse) -> tuple[bool, bool, bool, float]:
    """Rank parses that give the same cart. An off-menu report comes first, so that no request is dropped.

    Final carts cannot tell YES from CHECKOUT, so commands are not fitted: the PCFG's listed phrases decide.
    """
    reading = parse.best
    return (
        parse.parser in MENTION_PARSERS,
        bool(reading.unknown and reading.exr.children),
        parse.parser == "pcfg" and any(isinstance(operation, Command) for operation in reading.acts),
        parse.confidence + (parse.parser == "bart"),
    )


def _extract_vote_features(supporters: Sequence[str], probabilities: Mapping[str, float]) -> Features:
    """`probabilities` has each answering parser's probability for the hypothesis. An absent parser adds 0."""
    features = {
        "bias": 1.0,
        "both_mention_parsers": float(all(name in supporters for name in MENTION_PARSERS)),
    }
    for name in MENTION_PARSERS:
        if name in supporters:
            features |= {f"{name}_vote": 1.0, f"{name}_log_odds": _compute_log_odds(probabilities[name])}
        elif name in probabilities:
            features |= {f"{name}_dissent": 1.0, f"{name}_alternative": math.sqrt(probabilities[name])}
    if others := [name for name in probabilities if name not in MENTION_PARSERS]:
        votes = [name for name in others if name in supporters]
        features["independent_vote"] = len(votes) / len(others)
        features["independent_dissent"] = 1 - features["independent_vote"]
        features["independent_log_odds"] = sum(
            _compute_log_odds(probabilities[name]) for name in votes
        ) / len(others)
    return features


def _extract_reading_features(reading: Reading, lattice: Lattice, is_unchanged: bool) -> Features:
    menu_mentions = [mention for mention in lattice.best_path if mention.find_candidate(*ON_MENU_TYPES)]
    if is_unchanged:
        counts = {
            "unchanged_menu_words": len(menu_mentions),
            "unchanged_unexplained_words": len(reading.unexplained),
        }
    else:
        kind_word_count = sum(mention.candidates[0].type is MentionType.KIND for mention in menu_mentions)
        counts = {
            "menu_words": len(menu_mentions),
            "unexplained_words": len(reading.unexplained),
            "skipped_menu_words": sum(mention.span in reading.skipped for mention in menu_mentions),
            "inexact_matches": sum(mention.score < _MIN_EXACT_SCORE for mention in menu_mentions),
            "off_menu_requests": len(reading.unknown),
            "surplus_kind_words": max(kind_word_count - len(reading.acts), 0),
        }
    return {"unchanged": is_unchanged, **{name: math.log1p(count) for name, count in counts.items()}}


def _extract_cart_features(reading: Reading, before: Cart, after: Cart, menu: Menu) -> Features:
    """Describe the change. A description that was misread as a new item leaves these traces in the cart."""
    added = [operation for operation in reading.acts if isinstance(operation, Line)]
    siblings = [(line, other) for line in added for other in after if other.kind == line.kind]
    return {
        "guess": reading.is_guess,
        "ongoing": bool(before),
        "removal": any(operation.act in (Act.REMOVE, Act.CLEAR) for operation in reading.acts),
        "repeated_kind": any(line.kind == other.kind for line in added for other in before),
        "beside_announced_line": any(
            is_announced(other, menu) and not is_announced(line, menu) for line, other in siblings
        ),
        "lacks_sibling_slot": any(
            other.get_choices(slot) for line, other in siblings for slot in find_missing_slots(line, menu)
        ),
    }
