"""Writing a new menu as TOML, and editing an existing one while preserving its comments and layout."""

import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Item

from nlu.errors import InputError
from nlu.matching.tokens import tokenize_keys
from nlu.menu.file import parse_menu
from nlu.menu.problems import KeyPath


def format_menu(tables: Mapping[str, Any]) -> str:
    """Return the TOML for `tables`, with one line for each entry. Empty values are omitted."""
    return "\n".join(_format_table((), tables)) + "\n"


def create_label(name: str, used_labels: Collection[str]) -> str:
    """Return an uppercase label for `name` that is not in `used_labels`."""
    base = re.sub(r"\W", "_", "_".join(tokenize_keys(name))).upper() or "ENTRY"
    labels = (f"{base}_{number}" if number > 1 else base for number in range(1, len(used_labels) + 2))
    return next(label for label in labels if label not in used_labels)


def update_table(text: str, key: KeyPath, fields: Mapping[str, Any]) -> str:
    """Return `text` with `fields` set in the table at `key`. An empty value removes its field."""
    document = tomlkit.parse(text)
    table = _get_table(document, key)
    if isinstance(table, InlineTable):  # rebuilt, since tomlkit leaves stray commas after a removal
        _get_table(document, key[:-1])[key[-1]] = _create_item({**table, **fields})
    else:
        for name, value in fields.items():
            if _is_set(value):
                table[name] = _create_item(value)
            elif name in table:
                del table[name]
    return _dump_checked(document)


def add_entry(text: str, slot: str, fields: Mapping[str, Any]) -> str:
    """Return `text` with a new entry in `slot`, under a label derived from `fields["name"]`."""
    document = tomlkit.parse(text)
    entries = _get_table(document, ("slots", slot, "entries"))
    entries[create_label(fields["name"], set(entries))] = _create_item(fields)
    return _dump_checked(document)


def remove_entry(text: str, slot: str, value: str) -> str:
    document = tomlkit.parse(text)
    _get_table(document, ("slots", slot, "entries", value))
    entries = _get_table(document, ("slots", slot, "entries"))
    if len(entries) == 1:
        raise InputError(f"{value} is the only entry of {slot}; add another before removing it")
    del entries[value]
    return _dump_checked(document)


def _get_table(document: tomlkit.TOMLDocument, key: KeyPath) -> Any:
    try:
        return reduce(getitem, key, document)
    except KeyError:
        raise InputError(f"{'.'.join(key)} is no longer in the menu file") from None


def _dump_checked(document: tomlkit.TOMLDocument) -> str:
    text = tomlkit.dumps(document)
    parse_menu(text)
    return text


def _is_set(value: object) -> bool:
    return bool(value) or isinstance(value, Decimal)


def _create_item(value: Any) -> Item:
    return tomlkit.value(_format_value(value))


def _format_value(value: Any) -> str:
    """Return `value` as TOML on one line. A price has two decimals or more; a parsed item keeps its text."""
    if isinstance(value, Item):
        return value.as_string()
    if isinstance(value, Decimal):
        return f"{value:.2f}" if value == round(value, 2) else f"{value:f}"
    if isinstance(value, Mapping):
        pairs = (
            _format_pair(name, field)
            for name, field in value.items()
            if _is_set(field) or isinstance(field, Item)
        )
        return f"{{ {', '.join(pairs)} }}"
    item: Item = tomlkit.item(list(value) if isinstance(value, tuple) else value)
    return item.as_string()


def _format_pair(name: str, value: Any) -> str:
    return f"{tomlkit.key(name).as_string()} = {_format_value(value)}"


def _format_table(key: KeyPath, table: Mapping[str, Any]) -> Iterator[str]:
    is_entry_table = len(key) == 3
    fields = {name: value for name, value in table.items() if _is_set(value)}
    children = {
        name: value for name, value in fields.items() if isinstance(value, Mapping) and not is_entry_table
    }
    if key and len(fields) > len(children):
        yield f"\n[{'.'.join(tomlkit.key(part).as_string() for part in key)}]"
    yield from (_format_pair(name, value) for name, value in fields.items() if name not in children)
    for name, child in children.items():
        yield from _format_table((*key, name), child)
