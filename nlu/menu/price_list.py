"""Building a menu from a flat list of names, categories and prices."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Any

from nlu import limits
from nlu.inflection import singularize
from nlu.labels import RESERVED_LABELS
from nlu.matching.language import read_language_file
from nlu.matching.tokens import stem_phrase, tokenize, tokenize_keys
from nlu.menu.problems import MenuError, MenuProblem
from nlu.menu.writing import create_label, format_menu

MAX_PRICE = 1_000_000
MAX_NAME_CHARACTERS, MAX_DESCRIPTION_CHARACTERS = 200, 1000

_SIZE_SLOT = "SIZE"
_MAX_INGREDIENT_WORDS = 3


@dataclass(frozen=True, slots=True)
class PriceRow:
    line: int
    name: str
    price: Decimal | None = None
    category: str = ""
    size: str = ""
    description: str = ""
    phrases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    ingredients: tuple[str, ...] = ()
    recommended: bool = False


@cache
def load_import_words() -> dict[str, Any]:
    return read_language_file("price_lists")


@cache
def get_size_pattern() -> str:
    """Return a case-insensitive regular expression for a size word or a measure."""
    words = load_import_words()
    names = sorted([*words["sizes"], *words["size_abbreviations"]], key=len, reverse=True)
    measure = r"""\d+(?:\.\d+)?\s?(?:["”″]|(?:in|inch|oz|ml|cl|l|pc|pcs|pieces?)\b\.?)"""
    return rf"(?i:{measure}|(?<!['’])\b(?:{'|'.join(names)})\b)"


def normalize_size(size: str) -> str:
    size = re.sub(r"\s?(?:[\"”″]|in\b\.?)", " inch", size.strip().lower())
    return str(load_import_words()["size_abbreviations"].get(size, size))


def build_menu(rows: Sequence[PriceRow], name: str, currency: str = "$") -> str:
    """Return the TOML of a menu with one item kind for each category. Raise `MenuError` for invalid rows."""
    rows = _extract_sizes(_unify_categories(rows))
    if problems := list(_check_rows(rows)):
        raise MenuError(problems)
    categories: dict[str, list[PriceRow]] = {}
    for row in rows:
        categories.setdefault(row.category or load_import_words()["default_category"], []).append(row)
    modifiers = [category for category in categories if is_modifier_category(category)]
    modifiers = modifiers if len(modifiers) < len(categories) else []
    sizes = {size: create_label(size, ()) for size in _sort_sizes(row.size for row in rows if row.size)}
    items: dict[str, dict[str, Any]] = {}
    slots: dict[str, dict[str, Any]] = {}
    if sizes:
        slots[_SIZE_SLOT] = {
            "name": "size",
            "entries": {label: {"name": size} for size, label in sizes.items()},
        }
    for category in sorted(categories, key=modifiers.__contains__):
        nouns = [
            singularize(part)
            for part in re.split(r"\s*(?:&|,|/|\band\b)\s*", category)
            if tokenize_keys(part)
        ]
        noun = " or ".join(nouns) or load_import_words()["default_category"]
        noun = "add-on" if noun == "extra" else noun  # "extra" is a qualifier
        label = create_label(noun, {*RESERVED_LABELS, *items, *slots})
        slots[label] = {"name": noun, "entries": _build_entries(categories[category], sizes)}
        if category in modifiers:
            _attach_modifier(label, slots[label], items)
            continue
        sized = [bool(row.size) for row in categories[category]]
        items[create_label(f"{label} order", {*items, *slots})] = {
            "name": noun,
            "phrases": nouns if nouns[1:] else [],
            "slots": [_SIZE_SLOT] * any(sized) + [label],
            "named_by": label,
            "required": [label] + [_SIZE_SLOT] * all(sized),
        }
    if sizes and not any(_SIZE_SLOT in item["slots"] for item in items.values()):  # only add-ons have sizes
        for item in items.values():
            item["slots"].insert(0, _SIZE_SLOT)
    return format_menu({"format": 1, "name": name, "currency": currency, "items": items, "slots": slots})


def _unify_categories(rows: Sequence[PriceRow]) -> list[PriceRow]:
    """Give the spellings of one category ("Soups", "soup.") the same lowercase name."""
    names: dict[tuple[str, ...], str] = {}
    spellings = {
        category: names.setdefault(
            stem_phrase(category), unicodedata.normalize("NFKC", category).lower().strip(" .:")
        )
        for category in dict.fromkeys(row.category for row in rows)
    }
    return [replace(row, category=spellings[row.category]) for row in rows]


def _extract_sizes(rows: Sequence[PriceRow]) -> list[PriceRow]:
    """Move a size out of each name that is listed in several sizes: "Latte (small)", "Large Latte"."""
    pattern = re.compile(rf"({get_size_pattern()})\s+(.+)|(.+?)[\s,(–-]+({get_size_pattern()})\)?")
    splits = {}
    for row in rows:
        if not row.size and (match := pattern.fullmatch(row.name)):
            splits[row] = replace(row, name=match[2] or match[3], size=normalize_size(match[1] or match[4]))
    variants = {(row.category, row.name.casefold(), row.size) for row in splits.values()}
    size_counts = Counter((category, name) for category, name, _ in variants)
    return [
        split
        if (split := splits.get(row)) and size_counts[split.category, split.name.casefold()] > 1
        else row
        for row in rows
    ]


def _check_rows(rows: Sequence[PriceRow]) -> Iterable[MenuProblem]:
    if not rows:
        yield MenuProblem((), 'no items were found; write one on each line, such as "Tomato soup 4.50"')
    if len(rows) > limits.MAX_MENU_ENTRIES:
        yield MenuProblem((), f"more rows than the limit of {limits.MAX_MENU_ENTRIES:,}")
        return
    first_rows: dict[tuple[str, tuple[str, ...], str], PriceRow] = {}
    for row in rows:
        first = first_rows.setdefault((row.category, tokenize_keys(row.name), row.size), row)
        texts = [row.name, *row.phrases, *filter(None, (row.category, row.size))]
        if wordless := [text for text in texts if not any(map(str.isalnum, tokenize_keys(text)))]:
            message = f'"{wordless[0]}" has no word in it' if wordless[0] else "the name is missing"
        elif long := [
            t for t in texts if len(tokenize(t)) > limits.MAX_PHRASE_WORDS or len(t) > MAX_NAME_CHARACTERS
        ]:
            message = f'"{long[0][:40]}…" is too long for a name; put " - " before a description'
        elif row.price is not None and not 0 <= row.price <= MAX_PRICE:
            message = f"the price {row.price} is not between 0 and {MAX_PRICE:,}"
        elif first.price != row.price:
            message = (
                f'"{row.name}" has another price on line {first.line}; add a size to both, or remove one'
            )
        else:
            continue
        yield MenuProblem((), message, line=row.line)


def _sort_sizes(sizes: Iterable[str]) -> list[str]:
    order = load_import_words()["sizes"]
    return sorted(dict.fromkeys(sizes), key=lambda size: order.index(size) if size in order else len(order))


def is_modifier_category(category: str) -> bool:
    """Return whether `category` holds add-ons or options rather than items."""
    words, stems = load_import_words(), [singularize(key) for key in tokenize_keys(category)]
    heads = [word for word in stems if word not in ("option", "choice", "alternative", "on", "in")][-1:]
    is_explicit = heads != stems[-1:] or heads[:1] in (["size"], ["crust"], ["milk"])
    return any(
        head in words["addon_words"] or (head in words["option_words"] and is_explicit) for head in heads
    )


def _attach_modifier(label: str, slot: dict[str, Any], items: dict[str, dict[str, Any]]) -> None:
    """Set the flags of an add-on or option slot, and add it to the item kinds that it applies to."""
    words = load_import_words()
    slot_words = {singularize(key) for key in tokenize_keys(slot["name"])}
    if slot_words.isdisjoint(words["option_words"]):
        slot.update(many=True, negatable=True, qualifiable=True, countable=True, entries=slot.pop("entries"))
    item_words = {kind: set(tokenize_keys(item["name"])) - {"or"} for kind, item in items.items()}
    named_kinds = [kind for kind in items if item_words[kind] & slot_words]
    is_for_drinks = not slot_words.isdisjoint(words["drink_modifier_words"])
    similar_kinds = [
        kind for kind in items if item_words[kind].isdisjoint(words["drink_words"]) != is_for_drinks
    ]
    is_general = not slot_words.isdisjoint(("size", "extra", "add", "addon", "modifier", "addition"))
    for kind in named_kinds or (list(items) if is_general else similar_kinds) or list(items):
        items[kind]["slots"].append(label)


def _build_entries(rows: list[PriceRow], size_labels: dict[str, str]) -> dict[str, dict[str, Any]]:
    rows_by_name: dict[tuple[str, ...], list[PriceRow]] = {}
    for row in rows:
        rows_by_name.setdefault(tokenize_keys(row.name), []).append(row)
    entries: dict[str, dict[str, Any]] = {}
    for variants in rows_by_name.values():
        row = variants[0]
        description = next(filter(None, (variant.description for variant in variants)), "")
        prices = {size_labels[variant.size]: variant.price for variant in variants if variant.size}
        entries[create_label(row.name, entries)] = {
            "name": row.name,
            "phrases": row.phrases,
            "price": {size: price for size, price in prices.items() if price is not None} or row.price,
            "description": description[:MAX_DESCRIPTION_CHARACTERS],
            "ingredients": row.ingredients or _extract_ingredients(description),
            "tags": row.tags,
            "recommended": row.recommended,
        }
    return entries


def _extract_ingredients(description: str) -> list[str]:
    """Return the parts of a description that is only a list: "tomato, mozzarella and basil"."""
    parts = re.split(r",\s*(?:and\s+)?|\s+(?:and|&)\s+", description.rstrip(". "))
    is_list = "," in description and all(0 < len(part.split()) <= _MAX_INGREDIENT_WORDS for part in parts)
    return [part.lower()[:MAX_NAME_CHARACTERS] for part in parts] if is_list else []
