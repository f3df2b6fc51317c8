"""The menu-independent word lists in assets/language. The files document each list."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

from nlu import ASSETS


@dataclass(frozen=True)
class Vocabulary:
    hesitations: frozenset[str]
    units: frozenset[str]
    portions: frozenset[str]
    articles: frozenset[str]
    common_words: frozenset[str]
    before_food: frozenset[str]
    before_addons: frozenset[str]
    before_counts: frozenset[str]
    after_food: frozenset[str]
    joining_words: list[str]
    canonical_phrases: list[str]
    count_homophones: dict[str, str]
    number_homophones: dict[str, str]
    size_initials: dict[str, str]
    idioms: list[str]
    abbreviations: dict[str, str]
    counts: dict[str, int]
    qualifiers: dict[str, list[str]]
    selectors: dict[str, list[str]]
    dishes: list[str]
    ingredients: list[str]
    generic_heads: frozenset[str]
    food_adjectives: frozenset[str]
    food_options: frozenset[str]
    cuts: frozenset[str]
    dietary_words: frozenset[str]
    counted_ingredients: frozenset[str]
    synonyms: list[list[str]]
    expansions: dict[str, list[str]]
    emoji: dict[str, str]


def read_language_file(name: str) -> dict[str, Any]:
    return tomllib.loads((ASSETS / "language" / f"{name}.toml").read_text(encoding="utf-8"))


def split_phrases(text: str) -> list[str]:
    """Split `text` at commas and line breaks."""
    return [phrase.strip() for phrase in text.replace("\n", ",").split(",") if phrase.strip()]


@cache
def load_vocabulary() -> Vocabulary:
    english, foods = read_language_file("english"), read_language_file("foods")
    return Vocabulary(
        hesitations=frozenset(english["hesitations"].split()),
        units=frozenset(english["units"].split()),
        portions=frozenset(english["portions"].split()),
        articles=frozenset(english["articles"]),
        common_words=frozenset(english["common_words"].split()),
        before_food=frozenset(english["before_food"].split()),
        before_addons=frozenset(english["before_addons"].split()),
        before_counts=frozenset(english["before_counts"].split()),
        after_food=frozenset(english["after_food"].split()),
        joining_words=split_phrases(english["joining_words"]),
        canonical_phrases=split_phrases(english["canonical_phrases"]),
        count_homophones=english["count_homophones"],
        number_homophones={
            f"{number} {next_key}": word
            for word, rule in english["number_homophones"].items()
            for number in rule["numbers"]
            for next_key in rule["before"].split()
        },
        size_initials=english["size_initials"],
        idioms=split_phrases(english["idioms"]),
        abbreviations=english["abbreviations"],
        counts=english["counts"],
        qualifiers={value: split_phrases(text) for value, text in english["qualifiers"].items()},
        selectors={value: split_phrases(text) for value, text in english["selectors"].items()},
        dishes=split_phrases(foods["dishes"]),
        ingredients=split_phrases(foods["ingredients"]),
        generic_heads=frozenset(foods["generic_heads"].split()),
        food_adjectives=frozenset(foods["adjectives"].split()),
        food_options=frozenset(foods["options"].split()),
        cuts=frozenset(foods["cuts"].split()),
        dietary_words=frozenset(foods["dietary_words"].split()),
        counted_ingredients=frozenset(foods["counted_ingredients"].split()),
        expansions={phrase: split_phrases(text) for phrase, text in foods["expansions"].items()},
        synonyms=[line.split(" = ") for line in foods["synonyms"].strip().splitlines()],
        emoji={
            character: phrase for phrase, characters in foods["emoji"].items() for character in characters
        },
    )
