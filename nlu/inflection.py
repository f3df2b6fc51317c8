"""Singular and plural forms of noun phrases, on inflect."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import inflect

PREPOSITIONS = frozenset(("of", "with", "without", "on", "in", "to", "for", "au", "con", "de", "al"))

_SINGULAR_ENDING_IN_S = re.compile(r"(?i).*(ss|us|['’]s)|\w?s|molasses|series|this")
# inflect treats these as mass nouns or misinflects them. Food is ordered in countable portions.
_PLURAL_IN_S = re.compile(
    r"(?i).*(blondie|brownie|cookie|hoagie|slushie|smoothie|veggie|brioche|ganache|quiche|mousse"
    r"|[^t]o|[^a]to|gelato|macchiato|affogato|fish|salmon|shrimp|tuna|cod|trout|bison|man|\bmary|\bfrosty|[^a-z])"
)
_IMPORT_LOCK = threading.Lock()


@cache
def get_inflect_engine() -> inflect.engine:
    """Import inflect on first use, without typeguard's runtime type checks.

    Instrumenting inflect's methods takes 1.9 s of CPU time; the import alone takes 0.1 s.
    """
    stub = ModuleType("typeguard")
    vars(stub)["typechecked"] = lambda function: function
    with _IMPORT_LOCK:
        sys.modules.setdefault("typeguard", stub)
        try:
            import inflect
        finally:
            if sys.modules["typeguard"] is stub:
                del sys.modules["typeguard"]
    return inflect.engine()


@lru_cache(maxsize=4096)
def pluralize(phrase: str) -> str:
    """Return `phrase` with its head noun in the plural: "cups of soup"."""
    return _inflect_head(phrase, _pluralize_word)


@lru_cache(maxsize=4096)
def singularize(phrase: str) -> str:
    """Return `phrase` with its head noun in the singular."""
    return _inflect_head(phrase, _singularize_word)


def is_plural(phrase: str) -> bool:
    return singularize(phrase) != phrase


def find_head_index(words: list[str] | tuple[str, ...]) -> int:
    """Return the index of the last word, or of the last before a preposition or a parenthesis."""
    boundaries = (
        index for index, word in enumerate(words) if index and (word in PREPOSITIONS or word[0] == "(")
    )
    return next(boundaries, len(words)) - 1


def _inflect_head(phrase: str, inflect_word: Callable[[str], str]) -> str:
    if not (words := phrase.split()):
        return phrase
    index = find_head_index(words)
    inflected = inflect_word(words[index])
    return phrase if inflected == words[index] else " ".join([*words[:index], inflected, *words[index + 1 :]])


def _pluralize_word(word: str) -> str:
    if not word[-1].isalnum() or _singularize_word(word) != word:
        return word
    if word.isupper() or (_PLURAL_IN_S.fullmatch(word) and not word.endswith("sh")):
        return word + "s"
    last_part = re.split(r"\W", word)[-1]
    plural = get_inflect_engine().plural_noun(last_part.lower())
    if not plural.endswith("s"):  # a pronoun or a mass noun
        return word if plural == last_part.lower() else word + "s"
    return _replace_suffix(word, last_part.lower(), plural)


def _singularize_word(word: str) -> str:
    if not word.endswith("s") or _SINGULAR_ENDING_IN_S.fullmatch(word):
        return word
    if _PLURAL_IN_S.fullmatch(word[:-1]):
        return word[:-1]
    last_part = re.split(r"\W", word)[-1].lower()
    singular = get_inflect_engine().singular_noun(last_part)
    return _replace_suffix(word, last_part, singular) if singular else word


def _replace_suffix(word: str, old: str, new: str) -> str:
    """Replace the lowercase suffix `old` of `word` by `new`, keeping the case of their common prefix."""
    common = next(
        (index for index, pair in enumerate(zip(old, new, strict=False)) if len(set(pair)) > 1), None
    )
    common = min(len(old), len(new)) if common is None else common
    return word[: len(word) - len(old) + common] + new[common:]
