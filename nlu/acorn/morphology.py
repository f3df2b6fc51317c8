"""Verb forms, parts of speech, numerals and spelling, from the lexicon file and inflect."""

import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

from nlu import ASSETS
from nlu.acorn.forest import Leaf, Tag
from nlu.inflection import get_inflect_engine

ASSET_DIRECTORY = ASSETS / "acorn"
MAX_SPELLED_NUMBER = 99
MAX_SPELLED_ORDINAL = 10


class Morphology:
    def __init__(self, tables: dict[str, Any]) -> None:
        """`tables` is the content of lexicon.toml."""
        self.concepts: dict[str, list[str]] = tables["concepts"]
        self.word_classes = {name: frozenset(words.split()) for name, words in tables["word-classes"].items()}
        self._verbs = {
            verb: dict(zip(tables["verb-forms"], forms.split(), strict=False))
            for verb, forms in tables["verbs"].items()
        }
        self._parts_of_speech = {word: pos for pos, words in tables["pos"].items() for word in words.split()}
        for forms in self._verbs.values():
            for form, word in forms.items():
                self._parts_of_speech.setdefault(word, tables["verb-forms"][form])

    def get_tag(self, token: str) -> Tag:
        return Tag(token, self._parts_of_speech.get(token, "NN"))

    def make_leaf(self, text: str) -> Leaf:
        return Leaf(text, self.get_tag(text.lower()))

    def inflect_verb(self, base: str, form: str) -> Leaf:
        return self.make_leaf(self._verbs[base][form])

    def join_words(self, words: Sequence[str]) -> str:
        """Return the text of `words`, with capitals, "a" or "an", and no space before a clitic."""
        parts: list[str] = []
        for previous, word, following in zip([".", *words], words, [*words[1:], ""], strict=False):
            if word == "a" and following:
                word = _select_article(following)
            if previous in (".", "?"):
                word = word[0].upper() + word[1:]
            parts.append(word if not parts or word in self.word_classes["clitic"] else f" {word}")
        return "".join(parts)


@cache
def load_morphology() -> Morphology:
    return Morphology(tomllib.loads((ASSET_DIRECTORY / "lexicon.toml").read_text(encoding="utf-8")))


@lru_cache(maxsize=256)
def spell_number(number: int) -> str:
    return (
        str(get_inflect_engine().number_to_words(str(number)))
        if number <= MAX_SPELLED_NUMBER
        else f"{number:,}"
    )


def spell_ordinal(number: int) -> str:
    return get_inflect_engine().ordinal(
        spell_number(number) if number <= MAX_SPELLED_ORDINAL else str(number)
    )


@lru_cache(maxsize=4096)
def _select_article(phrase: str) -> str:
    """Return "a" or "an". inflect reads no digits, so a leading number is spelled out for it."""
    engine = get_inflect_engine()
    digits = "".join(takewhile(str.isdecimal, phrase))[:9]
    return engine.a(str(engine.number_to_words(digits)) if digits else phrase).split()[0]
