"""Whisper's prompt: text that precedes the recording and biases decoding towards the menu's words."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import zip_longest

import numpy as np

from app.speech.whisper import MAX_PROMPT_TOKENS
from nlu.inflection import pluralize
from nlu.matching.language import load_vocabulary
from nlu.matching.phonetics import PhoneticTable, encode_phonetic
from nlu.menu.model import Menu, NamedEntity

MAX_NEAREST_NAMES = 6
MAX_QUESTION_TOKENS = 30
_EXAMPLE_COUNTS = ("two", "three", "four", "five")


class MenuPrompt:
    """A list of the menu's names, an example order and the open question. Rare names have priority."""

    def __init__(self, menu: Menu, taught_phrases: Sequence[str], count_tokens: Callable[[str], int]) -> None:
        self._count_tokens = cache(count_tokens)
        self._example_order = self._create_example_order(menu)
        self._taught_phrases = list(reversed(taught_phrases))  # newest first
        groups: list[Mapping[str, NamedEntity]] = [
            menu.items,
            *(slot.entries for slot in menu.slots.values()),
        ]
        rows = zip_longest(*(group.values() for group in groups))
        names = [entity.name for row in rows for entity in row if entity]
        self._name_indices = {name: index for index, name in enumerate(names)}
        shortest_names = {
            word: name for name in sorted(names, key=len, reverse=True) for word in _split_words(name)
        }
        self._word_names, self._word_table = (
            list(shortest_names.values()),
            PhoneticTable(list(shortest_names)),
        )
        rarest_names = map(shortest_names.__getitem__, self._sort_by_rarity(shortest_names))
        self._default_names = self._select_names([*self._taught_phrases, *rarest_names], self._example_order)

    def build_text(self, flawed_phrases: Sequence[str] = (), question: str = "") -> str:
        """Names that are phonetically close to `flawed_phrases` displace the default ones."""
        suffix = self._example_order
        if question and self._count_tokens(question) <= MAX_QUESTION_TOKENS:
            suffix += f" {question}"
        words = [word for phrase in flawed_phrases for word in _split_words(phrase)]
        nearest = [name for word in words for name in self._find_nearest_names(word)]
        names = self._select_names([*self._taught_phrases, *nearest, *self._default_names], suffix)
        names.sort(key=lambda name: self._name_indices.get(name, len(self._name_indices)))
        return f"{', '.join(names)}. {suffix}"

    def _create_example_order(self, menu: Menu) -> str:
        """After a bare list, Whisper writes "no weight" for "no wait" and misspells the plurals of brands."""
        names = [
            entry.name for slot in sorted(menu.naming_slots) for entry in menu.slots[slot].entries.values()
        ]
        counted = zip(_EXAMPLE_COUNTS, map(pluralize, self._sort_by_rarity(names)), strict=False)
        kind = next(iter(menu.items.values()))
        slots = [menu.slots[slot] for slot in kind.slots if menu.slots[slot].many]
        addons = sorted((entry.name for slot in slots for entry in slot.entries.values()), key=len)
        details = "with {} and extra {} but no {}".format(*addons) if addons[2:] else "with extra or without"
        items = "".join(f"{count} {name}, " for count, name in counted) + "and " * bool(names)
        return f"Can I get {items}some {pluralize(kind.name)} {details}? No wait, hold that."

    def _sort_by_rarity(self, phrases: Iterable[str]) -> list[str]:
        """Phrases of several tokens come first, and of those the short ones, which are more confusable."""

        def get_key(phrase: str) -> tuple[bool, bool, int]:
            is_one_token = 1 in (self._count_tokens(phrase), self._count_tokens(phrase.capitalize()))
            return is_one_token, phrase in load_vocabulary().common_words, len(phrase)

        return sorted(phrases, key=get_key)

    def _find_nearest_names(self, word: str) -> list[str]:
        code = encode_phonetic(word)
        (distances,) = self._word_table.compute_distances([code])
        nearest = np.argsort(distances, kind="stable")[:MAX_NEAREST_NAMES]
        return [self._word_names[index] for index in nearest if distances[index] <= (len(code) + 1) / 2]

    def _select_names(self, names: Sequence[str], suffix: str) -> list[str]:
        """Return the first names that fit before `suffix`, omitting those that add no word."""
        selected, budget = [], MAX_PROMPT_TOKENS - self._count_tokens(suffix)
        seen_words: set[str] = set()
        for name in names:
            words = set(_split_words(name))
            if budget > 1 and not words <= seen_words and (cost := self._count_tokens(name) + 1) <= budget:
                selected.append(name)
                seen_words |= words
                budget -= cost
        return selected


def _split_words(phrase: str) -> list[str]:
    return [word for word in phrase.lower().replace("-", " ").split() if not word[0].isdigit()]
