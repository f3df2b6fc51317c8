"""The index of all phrases that have a meaning on one menu."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import DISH, INGREDIENT, MentionCandidate, MentionType
from nlu.matching.tokens import stem
from nlu.matching.variants import Keys, derive_expansions, derive_variants, normalize_phrase

if TYPE_CHECKING:
    from nlu.menu import Menu


class PhraseSource(IntEnum):
    """A phrase keeps only the candidates from the lowest source that defines it."""

    MENU = 0
    VARIANT = 1
    EXPANSION = 2
    ENGLISH = 3
    FOOD = 4


class LexiconEntry(NamedTuple):
    keys: Keys
    candidate: MentionCandidate
    source: PhraseSource


def encode_key(key: str) -> str:
    """Return the part of a phrase code for `key`. Codes have no spaces, so "meat balls" finds "meatballs"."""
    return f"{key}#" if key[0].isdigit() else stem(key)


def encode_phrase(keys: Keys | list[str]) -> str:
    return "".join(map(encode_key, keys))


class Lexicon:
    def __init__(self, menu: Menu) -> None:
        self.entries: dict[str, list[LexiconEntry]] = {}
        """The entries for each phrase code."""
        self.prefixes: set[str] = set()
        """All proper prefixes of the phrase codes."""
        self.menu_words: set[str] = set()
        self.food_words: set[str] = set()
        self.words_before: dict[str, set[str]] = {}
        self.words_after: dict[str, set[str]] = {}
        """For each stem, the adjacent words in the menu's phrases."""
        self.unnamed_kinds = {
            encode_phrase(normalize_phrase(phrase))
            for kind in menu.items.values()
            if not kind.named_by
            for phrase in kind.all_phrases
        }
        """The phrase codes of the item kinds without a `named_by` slot."""
        self._word_types: dict[str, set[MentionType]] = {}

        phrases = [
            (phrase, normalize_phrase(phrase), candidate) for phrase, candidate in iter_menu_phrases(menu)
        ]
        phrases = [(phrase, keys, candidate) for phrase, keys, candidate in phrases if keys]
        for _, keys, candidate in phrases:
            self._add_entry(keys, candidate, PhraseSource.MENU)
            self._index_words(keys, candidate.type)
        for phrase, keys, candidate in phrases:
            for variant in derive_variants(phrase, keys):
                self._add_entry(variant, candidate, PhraseSource.VARIANT)
        for label, slot in menu.slots.items():
            values = {entry.name.lower(): value for value, entry in slot.entries.items()}
            if values.keys() >= {"small", "regular", "large"}:
                self._add_entry(
                    ("medium",), make_value_candidate(menu, label, values["regular"]), PhraseSource.VARIANT
                )
        for _, keys, candidate in phrases:
            for expansion in derive_expansions(keys):
                self._add_entry(expansion, candidate, PhraseSource.EXPANSION)
        for keys, candidate in list_english_phrases():
            self._add_entry(keys, candidate, PhraseSource.ENGLISH)
        for label, slot in menu.slots.items():
            for keys in filter(None, map(normalize_phrase, slot.all_phrases)):
                self._add_entry(keys, MentionCandidate(MentionType.SLOT, label), PhraseSource.ENGLISH)
        for keys, candidate in _list_food_phrases():
            self._add_entry(keys, candidate, PhraseSource.FOOD)

    def has_phrase(self, key: str) -> bool:
        """Return whether `key` is a complete phrase."""
        return encode_key(key) in self.entries

    def get_phrase_types(self, key: str) -> set[MentionType]:
        """Return the types of the entries whose complete phrase is `key`."""
        return {entry.candidate.type for entry in self.entries.get(encode_key(key), ())}

    def get_word_types(self, key: str) -> set[MentionType]:
        """Return the types of the menu phrases that contain `key`."""
        return self._word_types.get(stem(key), set())

    def _index_words(self, keys: Keys, mention_type: MentionType) -> None:
        for key in keys:
            self._word_types.setdefault(stem(key), set()).add(mention_type)
        for left, right in pairwise(keys if "".join(keys).isalpha() else ()):
            self.words_before.setdefault(stem(right), set()).add(left)
            self.words_after.setdefault(stem(left), set()).add(right)

    def _add_entry(self, keys: Keys, candidate: MentionCandidate, source: PhraseSource) -> None:
        (self.food_words if source is PhraseSource.FOOD else self.menu_words).update(keys)
        code = encode_phrase(keys)
        entries = self.entries.setdefault(code, [])
        is_respelling = entries and entries[0].candidate == candidate and entries[0].keys != keys
        if not entries or entries[0].source is source or is_respelling:
            entries.append(LexiconEntry(keys, candidate, source))
            while (code := code[:-1]) and code not in self.prefixes:
                self.prefixes.add(code)


def make_value_candidate(menu: Menu, slot: str, value: str) -> MentionCandidate:
    if slot in menu.naming_slots:
        return MentionCandidate(MentionType.NAME, slot, value)
    return MentionCandidate(MentionType.ADDON if menu.slots[slot].many else MentionType.OPTION, slot, value)


def iter_menu_phrases(menu: Menu) -> Iterator[tuple[str, MentionCandidate]]:
    """Yield the phrases of the menu's item kinds, entries and qualifiers."""
    for label, kind in menu.items.items():
        yield from ((phrase, MentionCandidate(MentionType.KIND, label)) for phrase in kind.all_phrases)
    for slot, value, entry in menu.iter_entries():
        candidate = make_value_candidate(menu, slot, value)
        yield from ((phrase, candidate) for phrase in entry.all_phrases)
    for value, qualifier in menu.qualifiers.items():
        yield from (
            (phrase, MentionCandidate(MentionType.QUALIFIER, "", value)) for phrase in qualifier.all_phrases
        )


@cache
def list_english_phrases() -> list[tuple[Keys, MentionCandidate]]:
    """Return the qualifiers, selectors and counts that every menu has."""
    vocabulary = load_vocabulary()
    tables = {MentionType.QUALIFIER: vocabulary.qualifiers, MentionType.SELECTOR: vocabulary.selectors}
    phrases = [
        (phrase, MentionCandidate(mention_type, "", value))
        for mention_type, table in tables.items()
        for value in table
        for phrase in table[value]
    ]
    phrases += [
        (phrase, MentionCandidate(MentionType.NUMBER, "", str(count)))
        for phrase, count in vocabulary.counts.items()
    ]
    return [(normalize_phrase(phrase), candidate) for phrase, candidate in phrases]


def get_food_label(keys: Keys | list[str]) -> str | None:
    """Return DISH or INGREDIENT if `keys` is in the general food list, whatever the menu has."""
    return _index_food_labels().get(encode_phrase(keys))


@cache
def _list_food_phrases() -> list[tuple[Keys, MentionCandidate]]:
    vocabulary = load_vocabulary()
    return [
        (normalize_phrase(phrase), MentionCandidate(MentionType.FOOD, label))
        for label, phrases in ((DISH, vocabulary.dishes), (INGREDIENT, vocabulary.ingredients))
        for phrase in phrases
    ]


@cache
def _index_food_labels() -> dict[str, str]:
    return {encode_phrase(keys): candidate.label for keys, candidate in reversed(_list_food_phrases())}
