"""Aggregate scores over evaluation outcomes."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import sqrt
from statistics import NormalDist, median

from nlu.evaluation.error_classes import ErrorClass
from nlu.evaluation.outcomes import CART, Outcome
from nlu.registry import BASELINE_PARSER

_Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Score:
    correct: int = 0
    total: int = 0

    @property
    def percent(self) -> float:
        return 100 * self.correct / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson score interval, in percent."""
        if not self.total:
            return 0.0, 100.0
        center = self.correct + _Z_95**2 / 2
        margin = _Z_95 * sqrt(self.correct * (1 - self.correct / self.total) + _Z_95**2 / 4)
        scale = 100 / (self.total + _Z_95**2)
        return max(scale * (center - margin), 0.0), min(scale * (center + margin), 100.0)

    def with_result(self, is_correct: bool) -> Score:
        return Score(self.correct + is_correct, self.total + 1)

    def __str__(self) -> str:
        return f"{self.percent:.1f}% ({self.correct}/{self.total})"


@dataclass
class Report:
    scores: dict[str, Score] = field(default_factory=dict)
    hard_scores: dict[str, Score] = field(default_factory=dict)
    """On the orders that the PCFG gets wrong: the paper's PCFG if the file says, otherwise ours."""
    top_scores: dict[str, Score] = field(default_factory=dict)
    with_unknown: Score = Score()
    """The cart and the off-menu list both correct, over the examples that label that list."""
    marked_correct: Score = Score()
    """Correct carts that were marked as unsure, over all correct carts."""
    unmarked_count: int = 0
    """Wrong carts that were not marked as unsure."""
    cart_unchanged: Score = Score()
    """Over the menu questions."""
    error_classes: dict[str, Counter[ErrorClass]] = field(default_factory=lambda: defaultdict(Counter))
    errors: list[Outcome] = field(default_factory=list)
    ms: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, outcome: Outcome) -> None:
        example, is_correct = outcome.example, outcome.correct[CART]
        _add_results(self.scores, outcome.correct)
        _add_results(self.top_scores, outcome.top_correct)
        if example.pcfg_error or (
            example.pcfg_error is None and not outcome.correct.get(BASELINE_PARSER, True)
        ):
            _add_results(self.hard_scores, outcome.correct)
        for name, error_class in outcome.error_classes.items():
            self.error_classes[name][error_class] += 1
        for parse in (*outcome.understanding.parses, *outcome.understanding.unanswered):
            self.ms[parse.parser].append(parse.ms)
        if example.unknown is not None:
            self.with_unknown = self.with_unknown.with_result(is_correct and outcome.unknown_correct)
        if example.expected_words is not None:
            self.cart_unchanged = self.cart_unchanged.with_result(outcome.is_cart_unchanged)
        elif is_correct:
            self.marked_correct = self.marked_correct.with_result(outcome.unsure)
        else:
            self.unmarked_count += not outcome.unsure
        if not (all(outcome.correct.values()) and outcome.unknown_correct):
            self.errors.append(outcome)

    def get_median_ms(self, parser: str) -> float:
        return median(self.ms.get(parser) or [0.0])

    def to_dict(self) -> dict[str, object]:
        return {
            "orders": self.scores[CART].total,
            "exact_match": _get_percents(self.scores),
            "with_unknown": _get_percent(self.with_unknown),
            "wrong_and_unmarked": self.unmarked_count,
            "median_ms": {name: round(self.get_median_ms(name), 3) for name in self.ms},
            "interval": {
                name: [round(end, 2) for end in score.interval] for name, score in self.scores.items()
            },
            "pcfg_errors": self.hard_scores.get(CART, Score()).total,
            "exact_match_on_pcfg_errors": _get_percents(self.hard_scores),
            "top_exact_match": _get_percents(self.top_scores),
            "error_classes": {name: dict(counts) for name, counts in self.error_classes.items()},
            "correct_but_marked": _get_percent(self.marked_correct),
            "cart_unchanged": _get_percent(self.cart_unchanged),
        }


def _add_results(scores: dict[str, Score], results: dict[str, bool]) -> None:
    for name, is_correct in results.items():
        scores[name] = scores.get(name, Score()).with_result(is_correct)


def _get_percent(score: Score) -> float | None:
    return round(score.percent, 2) if score.total else None


def _get_percents(scores: dict[str, Score]) -> dict[str, float | None]:
    return {name: _get_percent(score) for name, score in scores.items()}
