"""Importing a menu from the layout of the FoodOrdering dataset: schema.json and alias files."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from nlu import limits
from nlu.errors import InputError
from nlu.files import decode_text
from nlu.labels import NOT, NUMBER, QUANTITY
from nlu.matching.tokens import stem_phrase, tokenize_keys
from nlu.menu.file import parse_menu, read_menu_text
from nlu.menu.writing import format_menu
from nlu.trees import Tree

SlotAliases = dict[str, list[str]]
"""The phrases of each value of one slot."""

_ALIAS_LINE = re.compile(r'"?(.+?)"?[\t,; |]+"?(\w+\(.*\))[\s,;"]*')
_MAX_ALIAS_LINE_LENGTH = 500
_COUNTED_VALUE = re.compile(r"\((\S+) (\d+) \)")
_MULTIPLES = {"1": "single", "2": "double", "3": "triple", "4": "quadruple"}


class SlotSchema(BaseModel):
    name: str = Field(alias="slotName")
    path: str
    negatable: bool = False
    qualified: bool = False


class IntentSchema(BaseModel):
    name: str
    slots: list[SlotSchema]
    phrases: list[str] = Field([], alias="entityNames")


class Schema(BaseModel):
    intents: list[IntentSchema]


def import_food_ordering(directory: Path, menu_name: str | None = None) -> str:
    """Return the menu in `directory` as TOML."""
    schema = _read_schema(directory / "schema.json")
    aliases: dict[str, SlotAliases] = {}
    for name, path in dict.fromkeys(
        (slot.name, slot.path) for intent in schema.intents for slot in intent.slots
    ):
        if name not in (NUMBER, NOT):  # the matcher defines numbers and negation for every menu
            for phrase, value in _read_aliases(directory, path):
                aliases.setdefault(name, {}).setdefault(value, []).append(phrase)
    qualifiers = aliases.pop(QUANTITY, {})
    items = {intent.name: _build_item(intent, aliases) for intent in schema.intents}
    _add_value_phrases(aliases, [phrase for item in items.values() for phrase in item["phrases"]])
    tables = {
        "format": 1,
        "name": menu_name or _infer_menu_name(directory),
        "items": items,
        "slots": {name: _build_slot(name, values, schema, items) for name, values in aliases.items()},
        "qualifiers": {value.upper(): _build_entry(value, phrases) for value, phrases in qualifiers.items()},
    }
    text = format_menu(tables)
    parse_menu(text)
    return text


def _read_schema(path: Path) -> Schema:
    try:
        return Schema.model_validate_json(read_menu_text(path, decode_text))
    except ValidationError as error:
        first_error = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first_error['loc']))} {first_error['msg']}") from None


def _infer_menu_name(directory: Path) -> str:
    resolved = directory.resolve()
    return (resolved.parent if resolved.name == "menu" else resolved).name.title() or "Menu"


def _humanize_label(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", label)).lower() or label


def _read_aliases(directory: Path, relative_path: str) -> Iterator[tuple[str, str]]:
    """Yield (phrase, EXR value) for each line of an alias file."""
    path = directory / relative_path
    if "\0" in relative_path or not path.resolve().is_relative_to(directory.resolve()):
        raise InputError(f"schema.json names {relative_path!r}, which is outside its directory")
    for line_number, line in enumerate(read_menu_text(path, decode_text).splitlines(), 1):
        if not line.strip(' \t,;"'):
            continue
        match = _ALIAS_LINE.fullmatch(line.strip()) if len(line) < _MAX_ALIAS_LINE_LENGTH else None
        term = _parse_term(match[2]) if match else None
        if not (match and term and tokenize_keys(match[1])):
            raise InputError(
                f"{path}, line {line_number}: expected a phrase, a tab, then a value such as SIZE(large)"
            )
        yield match[1].strip(), term.value


def _parse_term(text: str) -> Tree | None:
    """Parse `TOPPING(SCOOP(2))` as `(TOPPING (SCOOP 2 ) )`. Return None if `text` is not one term."""
    stack: list[tuple[str, list[Tree | str]]] = [("", [])]
    for word, parenthesis in re.findall(r"([^\s(),]+|\))\s*(\(?)", text):
        if word == ")" and len(stack) > 1 and stack[-1][1] and not parenthesis:
            label, children = stack.pop()
            stack[-1][1].append(Tree(label.upper(), tuple(children)))
        elif word == ")" or len(stack) > limits.MAX_TREE_DEPTH:
            return None
        elif parenthesis:
            stack.append((word, []))
        else:
            stack[-1][1].append(word)
    match stack:
        case [(_, [Tree() as term])]:
            return term
    return None


def _add_value_phrases(aliases: dict[str, SlotAliases], item_phrases: list[str]) -> None:
    """Add the phrases that a value's key implies, unless another value or an item also has them."""
    used = {
        stem_phrase(phrase) for slot in aliases.values() for phrases in slot.values() for phrase in phrases
    }
    used.update(map(stem_phrase, item_phrases))
    derived = {value: list(_derive_phrases(value)) for slot in aliases.values() for value in slot}
    claim_counts = Counter(stems for phrases in derived.values() for stems in set(map(stem_phrase, phrases)))
    for slot in aliases.values():
        for value, phrases in slot.items():
            for phrase in derived[value]:
                stems = stem_phrase(phrase)
                if stems not in used and claim_counts[stems] == 1 and len(stems) <= limits.MAX_PHRASE_WORDS:
                    phrases.append(phrase)


def _derive_phrases(value: str) -> Iterator[str]:
    """Yield the words of `value`; for (SYRUP_SHOT 2 ), forms such as "2 extra shot of syrup"."""
    if not value.startswith("(") and any(map(str.isalpha, value)):
        yield _humanize_label(value.replace(".", " point "))
    elif match := _COUNTED_VALUE.fullmatch(value):
        words, count = _humanize_label(match[1]).split(), match[2]
        nouns = dict.fromkeys((" ".join(words), words[-1], " of ".join(reversed(words[-2:]))))
        if count == "1" and words[1:]:
            yield f"extra {' '.join(words[:-1])}"
        for noun in nouns:
            yield from (f"{count} {modifier}{noun}" for modifier in ("", "extra ", "additional ", "more "))
            if count in _MULTIPLES:
                yield f"{_MULTIPLES[count]} {noun}"
            if count == "1":
                yield from (f"{modifier} {noun}" for modifier in ("extra", "additional", "another"))
                if " " in noun:
                    yield noun


def _build_item(intent: IntentSchema, aliases: dict[str, SlotAliases]) -> dict[str, Any]:
    slots = [slot for slot in intent.slots if slot.name in aliases]
    name = _humanize_label(intent.name).removesuffix(" order")
    plain_slots = [slot.name for slot in slots if not (slot.negatable or slot.qualified)]
    related_slots = [
        slot.name for slot in slots if set(_humanize_label(slot.name).split()) & set(name.split())
    ]
    naming_slots = [slot for slot in related_slots if slot.upper().endswith("TYPE")]
    naming_slots = naming_slots or [slot for slot in related_slots if slot in plain_slots]
    if not (naming_slots or intent.phrases):
        naming_slots = plain_slots
    named_by = next((slot for slot in naming_slots if "SIZE" not in slot.upper()), None)
    phrases = [phrase for phrase in intent.phrases if tokenize_keys(phrase)]
    if named_by:  # "side of chips" is omitted, so that "chips" matches as a value
        heads = {
            stem_phrase(phrase)[-1]
            for value_phrases in aliases[named_by].values()
            for phrase in value_phrases
        }
        phrases = [
            phrase for phrase in phrases if len(stems := stem_phrase(phrase)) == 1 or stems[-1] not in heads
        ]
    item = {
        "name": name,
        "phrases": list(dict.fromkeys([name, *phrases])),
        "slots": [slot.name for slot in slots],
    }
    return item | ({"named_by": named_by, "required": [named_by]} if named_by else {})


def _build_slot(
    name: str, values: SlotAliases, schema: Schema, items: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    usages = [slot for intent in schema.intents for slot in intent.slots if slot.name == name]
    negatable, qualifiable = any(slot.negatable for slot in usages), any(slot.qualified for slot in usages)
    if named_intents := [intent for intent in schema.intents if items[intent.name].get("named_by") == name]:
        # An item with a phrase such as "side of chips" takes further values along with that one.
        many = any(set(intent.phrases) - set(items[intent.name]["phrases"]) for intent in named_intents)
    else:
        many = negatable or qualifiable or not re.search(r"SIZE|VOLUME|TYPE$", name.upper())
    flags = {"many": many, "negatable": negatable, "qualifiable": qualifiable}
    return {
        "name": _humanize_label(name).removesuffix(" type"),
        **{flag: True for flag, is_set in flags.items() if is_set},
        "entries": {value: _build_entry(value, phrases) for value, phrases in values.items()},
    }


def _build_entry(value: str, phrases: list[str]) -> dict[str, Any]:
    name = next((phrase for phrase in phrases if tokenize_keys(phrase) == tokenize_keys(value)), phrases[0])
    other_phrases = [phrase for phrase in dict.fromkeys(phrases) if phrase != name]
    return {"name": name} | ({"phrases": other_phrases} if other_phrases else {})
