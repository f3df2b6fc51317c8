"""The syntactic category and the inflected forms of a menu's words, inferred from their slots and forms."""

import re
from collections.abc import Iterable
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from nlu.acorn.forest import ForestNode, Leaf, make_disjunct
from nlu.acorn.morphology import load_morphology
from nlu.inflection import PREPOSITIONS, is_plural, pluralize, singularize
from nlu.matching.tokens import stem, stem_phrase
from nlu.menu import Menu, Slot
from nlu.menu.model import NamedEntity


class WordCategory(StrEnum):
    COUNT = "count"  # a Coke, two Cokes
    PLURAL = "plural"  # an order of fries
    SIZE = "size"  # before all other adjectives
    ADJECTIVE = "adjective"  # only before the noun
    SUBSTANCE = "substance"  # after "with", or before the noun in the singular
    PHRASE = "phrase"  # has a determiner of its own, so only after "with"
    ADVERBIAL = "adverbial"  # a prepositional phrase after everything else, such as "to go"
    CONTAINER = "container"  # a can of, in a can


class Concept(NamedTuple):
    """An item kind, a slot, or with `value` an entry of a slot."""

    label: str
    value: str | None = None


class MenuVocabulary:
    """Analyses each concept on first use, so that construction takes constant time."""

    def __init__(self, menu: Menu) -> None:
        self._menu = menu
        self._analyses: dict[Concept, tuple[WordCategory, dict[str, str]]] = {}
        self._slot_categories: dict[str, WordCategory] = {}
        self._nodes: dict[tuple[Concept, str], ForestNode] = {}

    def get_category(self, concept: Concept) -> WordCategory:
        return self._analyze_concept(concept)[0]

    def get_slot_category(self, slot: str) -> WordCategory:
        if slot not in self._slot_categories:
            self._slot_categories[slot] = _classify_slot(self._menu.slots[slot])
        return self._slot_categories[slot]

    def get_wordings(self, concept: Concept, form: str) -> ForestNode:
        """Return the wordings of `concept`. `form` is singular, plural, counted, modifier or bare."""
        if (concept, form) not in self._nodes:
            category, wordings = self._analyze_concept(concept)
            synonyms = tuple(wordings)
            self._nodes[concept, form] = make_disjunct(
                self.make_leaf(concept, form, _inflect_wording(wording, category, form))._replace(
                    base=base, synonyms=synonyms
                )
                for base, wording in wordings.items()
            )
        return self._nodes[concept, form]

    def make_leaf(self, concept: Concept, form: str, text: str) -> Leaf:
        """Return a leaf whose token is the word's class, so that the language models fit any menu."""
        category = self.get_category(concept)
        if category in (WordCategory.COUNT, WordCategory.PLURAL):
            token = "items" if form == "plural" else "item"
        elif category not in (WordCategory.SUBSTANCE, WordCategory.PHRASE):
            token = category
        elif is_plural(text):
            token = "foods"
        elif form == "modifier":
            token = "compound"
        else:
            token = "piece" if is_plural(self._get_entity(concept).name) else "food"
        return Leaf(text, load_morphology().get_tag(f"<{token}>"))

    def find_used_wordings(self, text: str, concepts: Iterable[Concept]) -> list[str]:
        """Return, for each of `concepts`, the base of its longest wording that occurs in `text`."""
        padded_text = f" {_get_base(text)} "
        used = (
            [base for base in self._analyze_concept(concept)[1] if f" {base} " in padded_text]
            for concept in concepts
        )
        return [max(bases, key=len) for bases in used if bases]

    def _analyze_concept(self, concept: Concept) -> tuple[WordCategory, dict[str, str]]:
        """Return the category of the concept's name, and its wordings of that category by their bases."""
        if concept not in self._analyses:
            entity = self._get_entity(concept)
            category = self._classify_wording(concept, entity.name)
            wordings = {_get_base(entity.name): entity.name}
            # The other phrases of sizes and containers are mostly abbreviations.
            if category not in (WordCategory.SIZE, WordCategory.CONTAINER):
                for phrase in entity.phrases:
                    if self._classify_wording(concept, phrase) == category and _is_noun_phrase(phrase):
                        wordings.setdefault(_get_base(phrase), phrase)
            self._analyses[concept] = category, wordings
        return self._analyses[concept]

    def _get_entity(self, concept: Concept) -> NamedEntity:
        if concept.value is not None:
            return self._menu.get_entry(concept.label, concept.value)
        return self._menu.items.get(concept.label) or self._menu.slots[concept.label]

    def _classify_wording(self, concept: Concept, wording: str) -> WordCategory:
        word_classes, words = load_morphology().word_classes, wording.lower().split()
        if concept.value is None or concept.label in self._menu.naming_slots:
            plural = any(map(is_plural, re.split(" and | & ", wording)))
            return WordCategory.PLURAL if plural else WordCategory.COUNT
        if words[0] in PREPOSITIONS and words[1:] and not self._menu.slots[concept.label].many:
            return WordCategory.ADVERBIAL
        is_phrase = words[0] in word_classes["determiner"]
        return WordCategory.PHRASE if is_phrase else self.get_slot_category(concept.label)


def _classify_slot(slot: Slot) -> WordCategory:
    """Return the category from the slot's role or name, or else from its entries' head words."""
    word_classes = load_morphology().word_classes
    names = [entry.name for entry in islice(slot.entries.values(), 50)]

    def has_word_class(class_name: str) -> bool:
        heads = set(map(stem, word_classes[class_name]))
        name_matches, *entry_matches = (
            not heads.isdisjoint(stem_phrase(name)[-1:]) for name in (slot.name, *names)
        )
        return name_matches or 2 * sum(entry_matches) > len(names)

    if slot.qualifiable or slot.halves or has_word_class("substance"):
        return WordCategory.SUBSTANCE
    if not slot.many and has_word_class("container"):
        return WordCategory.CONTAINER
    if not slot.many and has_word_class("size"):
        return WordCategory.SIZE
    plural_count = sum(map(is_plural, names))
    return WordCategory.SUBSTANCE if slot.many and 4 * plural_count > len(names) else WordCategory.ADJECTIVE


def _get_base(phrase: str) -> str:
    return " ".join(stem_phrase(phrase))


def _inflect_wording(wording: str, category: WordCategory, form: str) -> str:
    if form != "bare" and category == WordCategory.COUNT:
        wording = re.sub(r"(?i)^the ", "", wording)  # the number replaces the article: "two Hulks"
    if form == "counted" or (form == "plural" and category in (WordCategory.COUNT, WordCategory.CONTAINER)):
        return pluralize(wording)
    if form == "modifier" and category == WordCategory.SUBSTANCE:
        return singularize(wording)
    if form == "modifier" and wording[0].isdigit() and category == WordCategory.SIZE:
        return wording.replace(" ", "-")
    return wording


def _is_noun_phrase(phrase: str) -> bool:
    """Return False for phrases such as "side of" and "cheesy", which are not noun phrases."""
    words, adjectives = phrase.lower().split(), load_morphology().word_classes["adjective"]
    return PREPOSITIONS.isdisjoint((words[0], words[-1])) and words[-1] not in adjectives
