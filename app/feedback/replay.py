"""Replays flags with the current menu and models."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from app.engine import Engine
from app.feedback.flag import Flag
from nlu.cart.acts import read_operations
from nlu.errors import InputError
from nlu.evaluation import CART, Outcome, build_initial_state, compute_cart, evaluate
from nlu.parsing import Reading
from nlu.trees import Tree, is_exact_match, read_order, read_tree


class RerunStatus(StrEnum):
    FIXED = "fixed"
    STILL_WRONG = "still wrong"
    CHANGED = "changed"  # CHANGED and SAME apply to flags without a correction
    SAME = "same"
    OTHER_MENU = "other menu"


@dataclass(frozen=True)
class RerunResult:
    flag: Flag
    status: RerunStatus
    outcome: Outcome | None = None
    """None if `status` is OTHER_MENU."""


def rerun_flags(flags: Iterable[Flag], engine: Engine) -> Iterator[RerunResult]:
    engine.wait_until_ready()
    for flag in flags:
        yield _rerun_flag(flag, engine)


def compute_recorded_carts(flag: Flag, engine: Engine) -> dict[str, Tree]:
    """Return the cart that each parser's recorded EXR gives. Those that do not fit the menu are omitted."""
    taken = flag.parsers.get(flag.taken)
    carts = {
        name: read_order(flag.cart_after)
        for name, parse in flag.parsers.items()
        if taken and parse.exr == taken.exr
    }
    if flag.menu != engine.menu.name or len(carts) == len(flag.parsers):
        return carts
    with suppress(InputError):
        state = build_initial_state(flag.example, engine)
        understanding = engine.preview(flag.text, state.context)
        for name in flag.parsers.keys() - carts.keys():
            with suppress(InputError):
                exr = read_tree(flag.parsers[name].exr)
                reading = Reading(exr, top=exr, acts=read_operations(exr, engine.menu))
                carts[name] = compute_cart(state, understanding, reading, engine)
    return carts


def _rerun_flag(flag: Flag, engine: Engine) -> RerunResult:
    if flag.menu != engine.menu.name:
        return RerunResult(flag, RerunStatus.OTHER_MENU)
    try:
        (outcome,) = evaluate([flag.example], engine)
    except InputError:  # an item of `cart_before` is no longer on the menu
        return RerunResult(flag, RerunStatus.OTHER_MENU)
    if flag.correction:
        is_fixed = all(outcome.correct.get(name, True) for name in (CART, *flag.wrong))
        status = RerunStatus.FIXED if is_fixed else RerunStatus.STILL_WRONG
    else:
        is_same = is_exact_match(outcome.answers[CART], read_order(flag.cart_after))
        status = RerunStatus.SAME if is_same else RerunStatus.CHANGED
    return RerunResult(flag, status, outcome)
