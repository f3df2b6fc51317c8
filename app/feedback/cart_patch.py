"""Applies a flag's correction to a cart that may have changed since the flagged turn."""

from dataclasses import replace

from nlu.cart import Cart, Line, merge_lines
from nlu.errors import InputError


def patch_cart(cart: Cart, flagged: Cart, corrected: Cart) -> Cart:
    """Apply the difference between `flagged` and `corrected` to `cart`, keeping its other lines and notes.

    Raises `InputError` if a line that the correction changes is no longer in `cart`.
    """
    flagged_keys, corrected_keys = ({_get_key(line) for line in lines} for lines in (flagged, corrected))
    added = [line for line in corrected if _get_key(line) not in flagged_keys]
    removed_keys = flagged_keys - corrected_keys
    if not removed_keys <= set(map(_get_key, cart)):
        raise InputError("The cart was not changed: a line that the correction replaces is no longer in it")
    lines = []
    for line in cart:
        if _get_key(line) not in removed_keys:
            lines.append(line)
        elif candidates := [candidate for candidate in added if candidate.kind == line.kind]:
            successor = max(candidates, key=lambda candidate: len({*candidate.choices} & {*line.choices}))
            added.remove(successor)
            lines.append(replace(line, number=successor.number, choices=successor.choices, unsure=False))
    return merge_lines([*lines, *added])


def _get_key(line: Line) -> object:
    """Return what EXR represents of `line`."""
    return line.kind, line.number, frozenset(line.choices)
