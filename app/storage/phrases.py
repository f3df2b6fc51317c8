"""Phrases that the user taught, stored apart from the menu files that they extend."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from app.storage.files import describe_validation_error, get_data_directory, load_json, lock_file, save_json
from nlu import limits
from nlu.errors import InputError
from nlu.matching.tokens import tokenize_keys
from nlu.menu import Menu

MAX_PHRASE_CHARACTERS = 200


class TaughtPhrase(BaseModel):
    model_config = ConfigDict(frozen=True)

    menu: str
    """The menu's name, which survives edits to the menu file."""
    label: str
    value: str | None = None
    """None if `label` is an item kind and not a slot."""
    phrase: str

    def get_display_name(self, menu: Menu) -> str | None:
        """Return the name of the item kind or entry that this phrase denotes, or None if `menu` lacks it."""
        if self.value is None:
            return menu.items[self.label].name if self.label in menu.items else None
        entries = menu.slots[self.label].entries if self.label in menu.slots else {}
        return entries[self.value].name if self.value in entries else None


class _PhraseFile(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: Literal[1] = 1
    phrases: list[JsonValue] = []
    """Validated one by one, so that an invalid entry neither disables the others nor is lost on a write."""


def load_phrases(menu: Menu, warn: Callable[[str], object] = lambda _: None) -> list[TaughtPhrase]:
    """Return the phrases taught for `menu`. Invalid entries are skipped and reported through `warn`."""
    path, phrases = _get_phrases_path(), []
    for number, entry in enumerate(load_json(path, _PhraseFile).phrases, 1):
        try:
            phrases.append(_parse_entry(entry))
        except InputError as error:
            warn(f"{path}, phrase {number} is ignored. {error}")
    return [phrase for phrase in phrases if phrase.menu == menu.name]


def apply_phrases(menu: Menu, phrases: list[TaughtPhrase]) -> Menu:
    if not phrases:
        return menu
    return menu.with_phrases((phrase.label, phrase.value, phrase.phrase) for phrase in phrases)


def add_phrase(phrase: TaughtPhrase) -> None:
    """Store `phrase`, replacing any phrase of the same menu with the same words."""
    _check_length(phrase.phrase)
    key = phrase.menu, tokenize_keys(phrase.phrase)
    _update_phrases(lambda stored: (stored.menu, tokenize_keys(stored.phrase)) == key, [phrase.model_dump()])


def remove_phrase(phrase: TaughtPhrase) -> None:
    _update_phrases(lambda stored: stored == phrase, [])


def _parse_entry(entry: JsonValue) -> TaughtPhrase:
    try:
        phrase = TaughtPhrase.model_validate(entry)
    except ValidationError as error:
        raise InputError(describe_validation_error(error)) from None
    _check_length(phrase.phrase)
    return phrase


def _check_length(text: str) -> None:
    has_word = any(map(str.isalnum, text))
    if (
        not has_word
        or len(text) > MAX_PHRASE_CHARACTERS
        or len(tokenize_keys(text)) > limits.MAX_PHRASE_WORDS
    ):
        limit = f"{limits.MAX_PHRASE_WORDS} words and at most {MAX_PHRASE_CHARACTERS} characters"
        raise InputError(f"A phrase takes from 1 to {limit}")


def _update_phrases(should_remove: Callable[[TaughtPhrase], bool], added: list[JsonValue]) -> None:
    def is_retained(entry: JsonValue) -> bool:
        try:
            return not should_remove(_parse_entry(entry))
        except InputError:
            return True

    path = _get_phrases_path()
    with lock_file(path):
        stored = load_json(path, _PhraseFile)
        stored.phrases = [*filter(is_retained, stored.phrases), *added]
        save_json(path, stored)


def _get_phrases_path() -> Path:
    return get_data_directory() / "phrases.json"
