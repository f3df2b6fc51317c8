"""Parsing numbers written in digits or words."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

from text_to_num import text2num

NUMBER_WORDS = frozenset(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million
    billion dozen""".split()  # noqa: SIM905
)
_DIGITS = re.compile(r"[0-9]+(\.[0-9]+)?")
_MULTIPLIERS = {"dozen": 12, "dozens": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 1_000_000}
_DOZEN = 12
_AND_A_HALF = ("and", "a", "half")
_MAX_NUMBER_TOKENS = 8
_MAX_MULTIPLIED_DIGITS = 9


def parse_numbers(keys: Sequence[str], start: int) -> Iterator[tuple[int, str]]:
    """Yield (stop, digits) for each number that begins at `keys[start]`."""
    key = keys[start]
    if not (key in NUMBER_WORDS or key[0].isdigit() or key in ("a", "point")):
        return
    for stop, digits in _parse_decimals(keys, start):
        yield stop, digits
        multiplier = _MULTIPLIERS.get(keys[stop]) if stop < len(keys) else None
        is_spelled_out = digits.isdecimal() and not key[0].isdigit()  # "two hundred" is already one number
        if (
            multiplier
            and len(digits) <= _MAX_MULTIPLIED_DIGITS
            and (multiplier == _DOZEN or not is_spelled_out)
        ):
            product = Decimal(digits) * multiplier
            yield stop + 1, format_number(product)
            if multiplier == _DOZEN:
                yield from _parse_remainder(keys, stop + 1, product)
        elif keys[stop - 1] == "dozen":
            yield from _parse_remainder(keys, stop, Decimal(digits))


def _parse_remainder(keys: Sequence[str], start: int, dozens: Decimal) -> Iterator[tuple[int, str]]:
    """Yield the sum of `dozens` and a following "and a half" or "plus three"."""
    if tuple(keys[start : start + 3]) == _AND_A_HALF:
        yield start + 3, format_number(dozens + _DOZEN // 2)
    elif start + 1 < len(keys) and keys[start] in ("and", "plus"):
        for stop, digits in _parse_integers(keys, start + 1):
            if digits.isdecimal() and len(digits) <= 2 and int(digits) < _DOZEN:
                yield stop, format_number(dozens + int(digits))


def format_number(number: Decimal) -> str:
    """Return `number` without an exponent or trailing zeros."""
    return f"{number.normalize():f}"


def _parse_decimals(keys: Sequence[str], start: int) -> Iterator[tuple[int, str]]:
    if keys[start] == "point" and (fraction := _parse_words(tuple(keys[start + 1 : start + 2]))):
        yield start + 2, f"0.{fraction}"
    for stop, digits in _parse_integers(keys, start):
        yield stop, digits
        following = tuple(keys[stop : stop + 3])
        if not digits.isdecimal() or keys[stop - 1] == "dozen":
            continue
        if following == _AND_A_HALF:
            yield stop + 3, f"{digits}.5"
        elif following[:1] == ("point",) and (fraction := _parse_words(following[1:2])):
            yield stop + 2, f"{digits}.{fraction}"


def _parse_integers(keys: Sequence[str], start: int) -> Iterator[tuple[int, str]]:
    key = keys[start]
    if _DIGITS.fullmatch(key):
        integer, _, fraction = key.partition(".")
        yield start + 1, f"{integer.lstrip('0') or 0}.{fraction.rstrip('0')}".rstrip(".")
        return
    if key == "a":
        start += 1
        if start == len(keys) or keys[start] not in _MULTIPLIERS.keys() & NUMBER_WORDS:
            return
    if keys[start] == "dozen":
        yield start + 1, "12"
        return
    for stop in range(start + 1, min(start + _MAX_NUMBER_TOKENS, len(keys)) + 1):
        if keys[stop - 1] in NUMBER_WORDS:
            if not (digits := _parse_words(tuple(keys[start:stop]))):
                return
            yield stop, digits
        elif keys[stop - 1] != "and" or stop - 1 == start or keys[stop - 2] not in ("hundred", "thousand"):
            return


@lru_cache(maxsize=1024)
def _parse_words(keys: tuple[str, ...]) -> str | None:
    try:
        return str(text2num(" ".join(keys), "en"))
    except ValueError:
        return None
