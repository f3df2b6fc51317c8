"""Exact match on labelled orders, conversations and menu questions."""

from nlu.evaluation.error_classes import ErrorClass
from nlu.evaluation.outcomes import CART, Example, Outcome, build_initial_state, compute_cart, evaluate
from nlu.evaluation.report import Report, Score

__all__ = [
    "CART",
    "ErrorClass",
    "Example",
    "Outcome",
    "Report",
    "Score",
    "build_initial_state",
    "compute_cart",
    "evaluate",
]
