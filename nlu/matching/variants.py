"""Normalizing a menu phrase, and deriving its equivalent forms."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from nlu.matching.language import load_vocabulary
from nlu.matching.numbers import NUMBER_WORDS, format_number, parse_numbers
from nlu.matching.tokens import PUNCTUATION_KEYS, stem, tokenize, tokenize_keys

Keys = tuple[str, ...]
_SubstitutionIndex = dict[str, list[tuple[Keys, list[Keys]]]]
"""Maps the first stem of a phrase to all its stems and to its replacements."""

_MILLILITERS = {"milliliter": 1, "centiliter": 10, "liter": 1000}
_NUMBER_SIGN = re.compile(r"(?i)\b(?:no|nr|num)\b\.?\s*(?=\d)")
_NUMBERED_NAME = re.compile(r"(?i)(?:(?:#|no\.?|number)\s*(\d+)[.:)]?|([a-z]?\d+)[.)])\s+(?:[-–:]\s*)?(\D.+)")
_INVERTED_NAME = re.compile(r"([^\W\d][\w' ]*)(?: [-–] |, )(\w[\w' ]*)")
_PARENTHESIS = re.compile(r"\s*\([^()]*\)")


def normalize_phrase(phrase: str) -> Keys:
    """Return the keys of `phrase` with abbreviations expanded and numbers as digits."""
    keys = _expand_abbreviations(tokenize_keys(_NUMBER_SIGN.sub("number ", phrase)))
    if "zero" in keys or not any(key in NUMBER_WORDS or key[0].isdigit() for key in keys):
        return keys
    normalized, index = [], 0
    while index < len(keys):
        index, key = max(parse_numbers(keys, index), default=(index + 1, keys[index]))
        normalized.append(key)
    return tuple(normalized)


def derive_variants(phrase: str, keys: Keys) -> Iterator[Keys]:
    """Yield other forms of `phrase`, whose normalized form is `keys`."""
    if not phrase.replace(" ", "").isalpha():
        yield from _derive_punctuation_variants(phrase, keys)
    if keys[0] == "the" and keys[1:] and (keys[2:] or keys[1] not in load_vocabulary().common_words):
        keys = keys[1:]
        yield keys
    if keys[-1] == "1" and keys[1:]:  # "big ones" is the plural of "big one"
        yield (*keys[:-1], "one")
    yield from _convert_measures(keys)
    yield from _substitute_phrases(keys, _index_substitutions(is_one_way=False))


def derive_expansions(keys: Keys) -> Iterator[Keys]:
    """Yield `keys` with each one-way synonym. Unlike a variant, an expansion must match completely."""
    return _substitute_phrases(keys, _index_substitutions(is_one_way=True))


def _substitute_phrases(keys: Keys, index: _SubstitutionIndex) -> Iterator[Keys]:
    stems = tuple(map(stem, keys))
    for start, first_stem in enumerate(stems):
        for source, replacements in index.get(first_stem, ()):
            stop = start + len(source)
            if stems[start:stop] == source:
                yield from ((*keys[:start], *replacement, *keys[stop:]) for replacement in replacements)


def _expand_abbreviations(keys: Keys) -> Keys:
    abbreviations = load_vocabulary().abbreviations
    return tuple(
        key if key in ("l", "n") and not index else abbreviations.get(key, key)
        for index, key in enumerate(keys)
    )


def _derive_punctuation_variants(phrase: str, keys: Keys) -> Iterator[Keys]:
    punctuated = [token.key for token in tokenize(phrase)]
    while punctuated[-1] in PUNCTUATION_KEYS:
        punctuated.pop()
    if not PUNCTUATION_KEYS.isdisjoint(punctuated[1:]):  # "A.1. sauce"
        yield _expand_abbreviations(tuple(punctuated))
    if "and" in keys[1:-1] and len(keys[keys.index("and") - 1]) <= 2:  # "pbj" for "PB&J"
        yield tuple(key for key in keys if key != "and")
    if "(" in phrase and (short_keys := normalize_phrase(_PARENTHESIS.sub("", phrase))):
        yield short_keys
    if inverted := _INVERTED_NAME.fullmatch(phrase):  # "wrap - kids" is a kids wrap
        yield normalize_phrase(f"{inverted[2]} {inverted[1]}")
    if keys[:2] == ("100", "percent") and keys[2:]:  # "100% orange juice"
        yield keys[2:]
        yield from derive_variants(" ".join(keys[2:]), keys[2:])
    if numbered := _NUMBERED_NAME.fullmatch(phrase):  # "#5 Chicken Combo" has two names
        code = numbered[1] or numbered[2]
        yield normalize_phrase(f"number {code}" if code.isdecimal() else code)
        if name_keys := normalize_phrase(numbered[3]):
            yield name_keys


def _convert_measures(keys: Keys) -> Iterator[Keys]:
    """Yield `keys` with a volume in other metric units, and with "fluid ounce" for "ounce" or the reverse."""
    for index, key in enumerate(keys[:-1]):
        if not (key == "half" or (re.fullmatch(r"[0-9]+(\.[0-9]+)?", key) and len(key) < 9)):
            continue
        prefix, unit, suffix = keys[:index], stem(keys[index + 1]), keys[index + 2 :]
        if unit == "ounce":
            yield (*prefix, key, "fluid", unit, *suffix)
        elif unit == "fluid":
            yield (*prefix, key, *suffix)
        elif unit in _MILLILITERS:
            volume = Decimal("0.5" if key == "half" else key) * _MILLILITERS[unit]
            forms = [(format_number(volume / factor), name) for name, factor in _MILLILITERS.items()]
            idiomatic: dict[Decimal | int, list[Keys]] = {
                500: [("half", "liter"), ("half", "a", "liter")],
                1000: [("liter",)],
                1500: [("liter", "and", "a", "half")],
            }
            yield from ((*prefix, *form, *suffix) for form in (*forms, *idiomatic.get(volume, ())))


@cache
def _index_substitutions(is_one_way: bool) -> _SubstitutionIndex:
    vocabulary = load_vocabulary()
    synonyms = [(phrase, group) for group in vocabulary.synonyms for phrase in group]
    index: _SubstitutionIndex = {}
    for phrase, replacements in vocabulary.expansions.items() if is_one_way else synonyms:
        stems = tuple(map(stem, normalize_phrase(phrase)))
        index.setdefault(stems[0], []).append(
            (stems, [normalize_phrase(other) for other in replacements if other != phrase])
        )
    return index
