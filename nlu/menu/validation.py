"""Checks of a menu beyond its schema: errors in its references, and warnings about its phrases and keys."""

from collections.abc import Iterator
from itertools import islice

from nlu import limits
from nlu.errors import InputError
from nlu.labels import RESERVED_LABELS
from nlu.matching.lattice import VALUE_TYPES, MentionCandidate, MentionType
from nlu.matching.lexicon import encode_phrase, iter_menu_phrases
from nlu.matching.tokens import tokenize
from nlu.matching.variants import normalize_phrase
from nlu.menu.model import DISH_GROUP, Menu, NamedEntity
from nlu.menu.problems import KeyPath, MenuProblem, suggest_name
from nlu.trees.tree import read_children

_GRAMMAR_WORDS = frozenset(("a", "an", "and", "or", "with", "without", "no", "not", "extra", "light", "half"))
_MAX_COMPARISONS = 50
"""The number of earlier meanings of one phrase that are compared with a new one."""


def find_errors(menu: Menu) -> Iterator[MenuProblem]:
    yield from _check_labels(menu)
    yield from _check_items(menu)
    yield from _check_slots(menu)


def find_warnings(menu: Menu) -> Iterator[MenuProblem]:
    """Yield colliding phrases and keys without effect."""
    for key, message in (*_find_collisions(menu), *_find_ineffective_keys(menu)):
        yield MenuProblem(key, message, is_error=False)


def _check_labels(menu: Menu) -> Iterator[MenuProblem]:
    used_labels = set(RESERVED_LABELS)
    for table, labels in (("items", menu.items), ("slots", menu.slots)):
        for label in labels:
            if label.upper() in used_labels:
                yield MenuProblem(
                    (table, label), "this label already means something else in EXR; choose another"
                )
            used_labels.add(label.upper())


def _check_items(menu: Menu) -> Iterator[MenuProblem]:
    for label, kind in menu.items.items():
        yield from _check_phrases(("items", label), kind)
        for slot in kind.slots:
            if slot not in menu.slots:
                yield MenuProblem(
                    ("items", label, "slots"), f"there is no slot {slot}{suggest_name(slot, menu.slots)}"
                )
        for key, slots in (("required", kind.required), ("named_by", [kind.named_by])):
            for name in slots:
                if name and name not in kind.slots:
                    message = f"{name} is not one of this item's slots{suggest_name(name, kind.slots)}"
                    yield MenuProblem(("items", label, key), message)


def _check_slots(menu: Menu) -> Iterator[MenuProblem]:
    used_slots = {slot for kind in menu.items.values() for slot in kind.slots}
    for label in menu.slots.keys() - used_slots:
        yield MenuProblem(("slots", label), "no item takes this slot; add it to an item's slots")
    price_keys = {
        *menu.items,
        *(value for slot, value, _ in menu.iter_entries() if menu.is_option_slot(slot)),
    }
    for label, value, entry in menu.iter_entries():
        key = ("slots", label, "entries", value)
        yield from _check_phrases(key, entry)
        try:
            canonical = " ".join(map(str, read_children(value)))
            if not canonical or canonical != value:
                yield MenuProblem(key, f'write the key as it appears in EXR: "{canonical or "NAME"}"')
        except InputError as error:
            yield MenuProblem(key, str(error))
        for name in entry.price if isinstance(entry.price, dict) else ():
            if name not in price_keys:
                yield MenuProblem(
                    (*key, "price"),
                    f"there is no item {name}, nor such a size{suggest_name(name, price_keys)}",
                )


def _check_phrases(key: KeyPath, entity: NamedEntity) -> Iterator[MenuProblem]:
    for phrase in entity.all_phrases:
        tokens = tokenize(phrase)
        if not any(token.key.isalnum() for token in tokens):
            yield MenuProblem(key, f'"{phrase}" has no word in it')
        elif len(tokens) > limits.MAX_PHRASE_WORDS:
            yield MenuProblem(key, f'"{phrase}" is longer than the limit of {limits.MAX_PHRASE_WORDS} words')


def _find_collisions(menu: Menu) -> Iterator[tuple[KeyPath, str]]:
    meanings: dict[str, dict[MentionCandidate, str]] = {}
    for phrase, candidate in iter_menu_phrases(menu):
        keys = normalize_phrase(phrase)
        earlier = meanings.setdefault(encode_phrase(keys), {})
        if candidate in earlier:
            continue
        key = _get_key(candidate)
        if len(keys) == 1 and keys[0].isdecimal():
            yield (
                key,
                f'"{phrase}" is also a count, so it hides the quantity {keys[0]}; add a unit or "#"',
            )
        elif len(keys) == 1 and keys[0] in _GRAMMAR_WORDS and candidate.type in VALUE_TYPES:
            yield key, f'"{phrase}" hides the ordinary meaning of that word; use a longer phrase'
        for other, other_phrase in islice(earlier.items(), _MAX_COMPARISONS):
            if _is_ambiguous(menu, candidate, other):
                yield key, f'"{phrase}" collides with "{other_phrase}" of {".".join(_get_key(other))}'
                break
        earlier[candidate] = phrase


def _get_key(candidate: MentionCandidate) -> KeyPath:
    if candidate.type is MentionType.KIND:
        return "items", candidate.label
    if candidate.type is MentionType.QUALIFIER:
        return "qualifiers", candidate.value
    return "slots", candidate.label, "entries", candidate.value


def _is_ambiguous(menu: Menu, first: MentionCandidate, second: MentionCandidate) -> bool:
    """Return whether the item being ordered fails to tell two meanings of one phrase apart."""
    types = {first.type, second.type}
    if MentionType.QUALIFIER in types or types in ({MentionType.KIND}, {MentionType.NAME}):
        return True
    return any(first.label in kind.slots and second.label in kind.slots for kind in menu.items.values())


def _find_ineffective_keys(menu: Menu) -> Iterator[tuple[KeyPath, str]]:
    if menu.qualifiers and not any(slot.qualifiable for slot in menu.slots.values()):
        yield ("qualifiers",), "has no effect, since no slot is qualifiable"
    for label, slot in menu.slots.items():
        is_addon_slot = slot.many and label not in menu.naming_slots
        if slot.countable and not is_addon_slot:
            yield ("slots", label, "countable"), "has no effect without many = true, or on a named_by slot"
        if slot.qualifiable and label in menu.naming_slots:
            yield ("slots", label, "qualifiable"), "has no effect on a named_by slot"
        if slot.price is not None and not any(
            e.price is None or isinstance(e.price, dict) for e in slot.entries.values()
        ):
            yield ("slots", label, "price"), "has no effect, since every entry has its own price"
        for value, entry in slot.entries.items():
            key = ("slots", label, "entries", value)
            if entry.group not in (None, DISH_GROUP) and not slot.many:
                yield (*key, "group"), "has no effect without many = true on the slot"
            for name in entry.price if isinstance(entry.price, dict) else ():
                if name in menu.items and label not in menu.items[name].slots:
                    yield (
                        (*key, "price"),
                        f"the price for {name} has no effect, since that item does not take {label}",
                    )
