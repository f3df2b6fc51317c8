"""Problems in a menu file, in plain language and with their line numbers."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import TYPE_CHECKING, NamedTuple

from nlu.errors import InputError
from nlu.menu.model import Entry, FrozenModel, ItemKind, Menu, NamedEntity, Slot

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

KeyPath = tuple[str, ...]

_KEY = r"""(?:[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*')"""
_STATEMENT = re.compile(rf"\s*(?P<header>\[+\s*)?(?P<key>{_KEY}(?:\s*\.\s*{_KEY})*)\s*(?(header)\]|=)")
_MAX_SYNTAX_ERRORS = 20
_SYNTAX_ADVICE = {
    "Invalid value": "a value is not valid; put text in straight double quotes and write prices as 4.50",
    "Cannot overwrite": "this key is defined twice; rename or remove one",
    "Cannot declare": "this table is defined twice; rename or remove one",
    "Duplicate": "a key is defined twice on this line",
    "Illegal character": "a closing quotation mark is missing",
    "Unterminated": "a closing quotation mark is missing",
    "Unclosed array": "a comma or a closing ] is missing here or on the line above",
    "Unclosed inline": "a comma or a closing } is missing; prices take a decimal point, as in 4.50",
    "Expected '='": "expected key = value; a key with spaces needs double quotes; a comment starts with #",
    "Expected ']'": "a table name needs a closing ] and cannot contain spaces",
    "Expected newline": "extra text after the value; text needs double quotes, and prices a decimal point",
}
_EXPECTED_VALUES = {
    "string": "text in double quotes",
    "bool": "true or false, without quotes",
    "tuple": 'a list, such as ["one", "two"]',
    "int": "a whole number",
    "decimal": "a number without a currency sign, such as 4.50",
    "finite": "a number without a currency sign, such as 4.50",
    "dict": "a table",
    "model": 'a table, such as { name = "large" }',
}


class MenuProblem(NamedTuple):
    key: KeyPath
    message: str
    is_error: bool = True
    """False for a warning, which does not prevent the menu from loading."""
    line: int | None = None

    def __str__(self) -> str:
        parts = (self.line and f"line {self.line}", not self.is_error and "warning", ".".join(self.key))
        return ": ".join([*(part for part in parts if part), self.message])


class MenuError(InputError):
    """A menu or price list with errors. `problems` has all of them; the message names the first."""

    def __init__(self, problems: Sequence[MenuProblem], source: str = "") -> None:
        remainder = f" (and {len(problems) - 1} more; see `orderly menu check`)" if problems[1:] else ""
        super().__init__(f"{source}{': ' * bool(source)}{problems[0]}{remainder}")
        self.problems, self.source = list(problems), source

    def __reduce__(self) -> tuple[type[MenuError], tuple[list[MenuProblem], str]]:
        return MenuError, (self.problems, self.source)


def suggest_name(name: str, valid_names: Iterable[str]) -> str:
    """Return "; did you mean X?" for the valid name nearest to `name`, or "" if none is near."""
    names = {valid.lower(): valid for valid in valid_names}
    matches = get_close_matches(name.lower(), names, n=1)
    return f"; did you mean {names[matches[0]]}?" if matches else ""


def find_syntax_errors(text: str) -> list[MenuProblem]:
    """Return the TOML errors of `text`. Parsing resumes after an error in a one-line statement."""
    lines = text.split("\n")
    problems: list[MenuProblem] = []
    while len(problems) < _MAX_SYNTAX_ERRORS:
        try:
            tomllib.loads("\n".join(lines))
            break
        except (ValueError, RecursionError) as error:
            position = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", str(error))
            line = int(position[1]) if position and position[1] else len(text.rstrip().split("\n"))
            reason = (
                str(error)[: position.start()] if position else "a value is too large or too deeply nested"
            )
            advice = (advice for prefix, advice in _SYNTAX_ADVICE.items() if reason.startswith(prefix))
            problems.append(MenuProblem((), next(advice, f"not valid TOML: {reason.lower()}"), line=line))
            statement = _STATEMENT.match(lines[line - 1])
            is_multiline = lines[line - 1].count("[") != lines[line - 1].count("]") or "Unclosed" in reason
            if (
                not (position and statement)
                or statement["header"]
                or (is_multiline and "{" not in lines[line - 1])
            ):
                break
            lines[line - 1] = ""
    return problems


def describe_validation_error(error: ErrorDetails) -> MenuProblem | None:
    """Translate a pydantic error. Return None for the branch of a union that the value is not meant for."""
    location = [str(part) for part in error["loc"]]
    if "price" in location[-3:-1] and location[-1] != "price":  # the part after "price" names a branch
        branch = location.pop(len(location) - location[::-1].index("price"))
        is_table = isinstance(error["input"], dict) or location[-1] != "price"
        if branch.startswith("dict") != is_table:
            return None
    key = tuple(part for part in location if part != "[key]")
    context, error_type = error.get("ctx", {}), error["type"]
    match error_type:
        case "missing":
            key, message = key[:-1], f"{key[-1]} is missing"
        case "extra_forbidden":
            fields = _find_model(key[:-1]).model_fields
            message = "unknown key" + (suggest_name(key[-1], fields) or f"; the keys are {', '.join(fields)}")
        case "greater_than_equal":
            message = f"must be at least {context['ge']}"
        case "less_than_equal":
            message = f"must be at most {context['le']:,}"
        case "too_short" | "string_too_short":
            message = "must not be empty"
        case "string_too_long":
            message = f"must be at most {context['max_length']:,} characters long"
        case "string_pattern_mismatch":
            message = "a label cannot be empty or contain spaces or parentheses; use _ between words"
        case "literal_error":
            message = f"must be {context['expected']}; this file may be from a newer version"
        case _:
            expected = _EXPECTED_VALUES.get(error_type.split("_")[0])
            message = f"must be {expected}" if expected else error["msg"]
    return MenuProblem(key, message)


def _find_model(key: KeyPath) -> type[FrozenModel]:
    tables: dict[str, type[FrozenModel]] = {"items": ItemKind, "slots": Slot, "qualifiers": NamedEntity}
    return Entry if len(key) > 2 else tables[key[0]] if key else Menu


def locate_problems(problems: Iterable[MenuProblem], text: str) -> list[MenuProblem]:
    """Return `problems` sorted by line, each at the statement that defines the longest prefix of its key."""
    if not (problems := list(problems)):
        return []
    lines: dict[KeyPath, int] = {}
    table: KeyPath = ()
    for line_number, line in enumerate(text.split("\n"), 1):
        if statement := _STATEMENT.match(line):
            key = tuple(map(_unquote_key, re.findall(_KEY, statement["key"])))
            table = key if statement["header"] else table
            key = key if statement["header"] else table + key
            for length in range(1, len(key) + 1):
                lines.setdefault(key[:length], line_number)

    def locate(problem: MenuProblem) -> MenuProblem:
        prefixes = (problem.key[:length] for length in range(len(problem.key), 0, -1))
        return problem._replace(line=next((lines[prefix] for prefix in prefixes if prefix in lines), 1))

    return sorted(map(locate, problems), key=lambda problem: problem.line or 0)


def _unquote_key(key: str) -> str:
    if key[0] in "\"'":
        with suppress(ValueError):
            return str(tomllib.loads(f"key = {key}")["key"])
    return key
