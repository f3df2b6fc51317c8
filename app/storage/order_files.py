"""Reads order lists, labelled files and conversations."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from app.storage.tables import InputRow, read_rows
from nlu import limits
from nlu.errors import InputError
from nlu.evaluation import Example
from nlu.menu import DEFAULT_MENU
from nlu.trees import Tree, read_order

TEXT_COLUMNS = (
    *("src", "text", "utterance", "turns", "utterances", "transcript", "sentence"),
    *("order_text", "customer_order", "order", "orders"),
)
"""The names of the utterance column, in order of precedence."""


def read_examples(path: Path, labelled: bool = False) -> Iterator[Example]:
    """Yield every row without its labels or, if `labelled`, only the labelled rows, which must exist."""
    has_examples = False
    for row in read_rows(path, TEXT_COLUMNS):
        *earlier, text = _parse_utterances(row) or ("",)
        if not labelled:
            yield Example(text)
        elif (text or earlier) and (example := _parse_labels(row, text, path.parent)):
            has_examples = True
            yield replace(example, earlier=tuple(earlier))
    if labelled and not has_examples:
        raise InputError(f"{path} has no labelled order: each needs SRC and EXR, as JSON keys or CSV columns")


def read_conversations(path: Path) -> Iterator[tuple[str, ...]]:
    return map(_parse_utterances, read_rows(path, TEXT_COLUMNS))


def read_orders(path: Path) -> Iterator[tuple[InputRow, Tree]]:
    for row in read_rows(path, ("exr",)):
        if not (order := _parse_tree(row, "exr")):
            raise row.create_error("there is no EXR")
        yield row, order


def parse_string_list(row: InputRow, column: str) -> tuple[str, ...] | None:
    """Return a list of strings, which a table cell holds as JSON, or None if the field is empty."""
    if (value := row.fields.get(column, "")) == "":
        return None
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, list):
        strings = tuple(element.get("text") if isinstance(element, dict) else element for element in value)
        if all(isinstance(string, str) for string in strings):
            return tuple(map(str, strings))
    raise row.create_error(f'{column} must be a list of texts, such as ["one", "two"]')


def parse_boolean(row: InputRow, column: str) -> bool | None:
    value = str(row.fields.get(column, "")).lower()
    return value in ("true", "yes", "1") if value else None


def _parse_labels(row: InputRow, text: str, directory: Path) -> Example | None:
    exr = _parse_tree(row, "exr")
    expected_words = None if exr else parse_string_list(row, "expected")
    if exr is None and expected_words is None:
        return None
    menu, is_flag = str(row.fields.get("menu", "")), "menu_version" in row.fields
    return Example(
        text,
        exr,
        parse_string_list(row, "unknown"),
        cart_before=_parse_tree(row, "cart_before"),
        spoken=bool(parse_boolean(row, "spoken")),
        menu=menu if menu and is_flag else None,
        menu_path=_find_menu(menu, directory) if menu and not is_flag else None,
        top=_parse_tree(row, "top"),
        pcfg_error=parse_boolean(row, "pcfg_err"),
        expected_words=expected_words,
        kind=str(row.fields.get("kind", "")) or None,
        is_conversation="turns" in row.fields,
    )


def _find_menu(name: str, directory: Path) -> Path | None:
    """Resolve a `menu` field: a TOML file relative to `directory`, or the stem of a shipped menu."""
    if name.lower().endswith(".toml"):
        return directory / name
    return next((path for path in DEFAULT_MENU.parent.glob("*.toml") if path.stem == name.lower()), None)


def _parse_utterances(row: InputRow) -> tuple[str, ...]:
    column = next((name for name in TEXT_COLUMNS if name in row.fields), None)
    if column is None:
        raise row.create_error("there is no SRC")
    value = row.fields[column]
    if column == "turns" or isinstance(value, list):
        utterances = parse_string_list(row, column) or ()
    elif not isinstance(value, str):
        raise row.create_error(f"{column.upper()} must be text")
    elif column.startswith("order") and value.lstrip("#").isdecimal():
        raise row.create_error(f"the {column} column holds a number; name the column with the orders SRC")
    else:
        utterances = (*filter(None, parse_string_list(row, "earlier") or ()), value)
    if max(map(len, utterances), default=0) > limits.MAX_ORDER_CHARACTERS:
        raise row.create_error(
            f"the order is longer than the limit of {limits.MAX_ORDER_CHARACTERS:,} characters"
        )
    return utterances


def _parse_tree(row: InputRow, column: str) -> Tree | None:
    if not (text := str(row.fields.get(column, "")).strip()):
        return None
    try:
        return read_order(text)
    except InputError as error:
        raise row.create_error(f"{column.upper()}: {error}") from None
