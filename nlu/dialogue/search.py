"""Looks up a noun phrase among a menu's names, tags and descriptions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from nlu.acorn.vocabulary import Concept, MenuVocabulary, WordCategory
from nlu.cart import Choice, Line
from nlu.cart.revision import accepts_choices, fit_choices
from nlu.discourse import NounPhrase
from nlu.matching.lattice import ON_MENU_TYPES, VALUE_TYPES, MentionType
from nlu.matching.tokens import stem_phrase
from nlu.menu import Menu
from nlu.menu.model import DISH_GROUP, Entry

_ABSENCE = re.compile(r"\b(?:(?:no|non|without) |non(?=\w{4}))(\w+)|\b(\w+) free\b")


class SearchResult(NamedTuple):
    concepts: Sequence[Concept] = ()
    """The entries that fit the phrase, in menu order."""
    category: str | None = None
    """The item kind or slot that the phrase's head word names."""
    is_exact: bool = False
    """Whether the phrase is a name of its only concept."""
    is_whole_category: bool = False
    """Whether the phrase is only the category's name."""


def normalize_terms(stems: Iterable[str]) -> list[str]:
    """Return search terms, with "dairy free", "non-dairy" and "no dairy" all as "dairy-free"."""
    return _ABSENCE.sub(lambda match: f"{match[1] or match[2]}-free", " ".join(stems)).split()


def extract_terms(texts: Iterable[str]) -> set[str]:
    return set[str]().union(*map(_extract_text_terms, texts))


@lru_cache(maxsize=4096)
def _extract_text_terms(text: str) -> frozenset[str]:
    return frozenset(normalize_terms(stem_phrase(text)))


class MenuSearch:
    def __init__(self, menu: Menu, vocabulary: MenuVocabulary) -> None:
        self._menu, self._vocabulary = menu, vocabulary

    def get_entry(self, concept: Concept) -> Entry:
        return self._menu.get_entry(concept.label, concept.value or "")

    def search(self, phrase: NounPhrase, prefer_exact: bool = True) -> SearchResult:
        """With `prefer_exact`, an entry's own name finds only that entry, and not all that contain it."""
        category, head, modifiers = self._split_category(normalize_terms(phrase.stems))
        inner_category, inner_head, inner_modifiers = self._split_category(modifiers)
        if inner_category in self._menu.items and category in self._menu.items:  # "black tea drinks"
            category, head, modifiers = inner_category, inner_head, inner_modifiers
        elif inner_category in self._menu.items:  # "drink sweeteners"
            modifiers = inner_modifiers
        slots = self._get_slots(category)
        values = [(each, value) for each in phrase.mentions if (value := each.find_candidate(*VALUE_TYPES))]
        exact = None
        if len(values) == 1 and (
            phrase.stems[0] != "no" or len(phrase.stems) == values[0][0].stop - values[0][0].start
        ):
            (mention, value), length = values[0], len(phrase.stems)
            uncovered = length - (mention.stop - mention.start)
            if not uncovered or (uncovered == len(head) and value.label in slots):
                exact = SearchResult([Concept(value.label, value.value)], category, True)
        if exact and prefer_exact:
            return exact
        if category and not modifiers:
            tagged = self._find_concepts(head, slots, self._tag_index)
            return SearchResult(tagged or self.list_category(category), category, is_whole_category=True)
        indices = (self._name_index, self._tag_index)
        concepts = self._find_concepts(modifiers, slots, *indices)
        if category in self._menu.items and len(slots) > 1:  # "pineapple pizzas" are dishes if any has it
            varieties = set(self.list_category(category))
            matches = self._find_concepts(modifiers, slots, *indices, self._description_index)
            concepts = [each for each in matches if each in varieties] or concepts
        if category and (not concepts or exact):
            concepts = self._find_concepts(modifiers, slots, *indices, self._description_index)
        if not concepts and len(modifiers) == 1 and modifiers[0].endswith("-free"):
            concepts = self._find_without(
                modifiers[0].removesuffix("-free"), category or next(iter(self._menu.items))
            )
        return exact if exact and len(concepts) < 2 else SearchResult(concepts, category)

    def merge_filters(self, phrases: Sequence[NounPhrase]) -> Sequence[NounPhrase]:
        """Merge a category and a following filter ("teas", "no caffeine") if the result has matches."""
        if len(phrases) < 2 or not self.search(phrases[0]).is_whole_category:
            return phrases
        head, modifier = phrases[:2]
        merged = NounPhrase(f"{modifier.text} {head.text}", (*modifier.stems, *head.stems))
        result = self.search(merged)
        return [merged] if result.concepts and not result.is_whole_category else phrases

    def is_orderable(self, phrase: NounPhrase) -> bool:
        """Return whether all of `phrase` is a combination of entries, such as "iced latte"."""
        covered = sum(
            each.stop - each.start for each in phrase.mentions if each.find_candidate(*ON_MENU_TYPES)
        )
        if covered == len(phrase.stems):
            return self.build_line([phrase]) is not None
        category, _, modifiers = self._split_category(list(phrase.stems))
        kind = self._menu.items.get(category or "")
        concepts = self._find_concepts(modifiers, kind.slots if kind else (), self._name_index)
        return any(
            tuple(modifiers) in map(stem_phrase, self.get_entry(each).all_phrases) for each in concepts
        )

    def list_category(self, label: str) -> list[Concept]:
        """Return a slot's entries. For a kind: its names, or its dishes, or its first slot but the size."""
        menu = self._menu
        if label in menu.slots:
            return [Concept(label, value) for value in menu.slots[label].entries]
        slots = self._get_slots(label)
        concepts = [concept for slot in slots for concept in self.list_category(slot)]
        dishes = [each for each in concepts if self.get_entry(each).group == DISH_GROUP]
        first = next(
            (slot for slot in slots if self._vocabulary.get_slot_category(slot) != WordCategory.SIZE), None
        )
        return dishes or [concept for concept in concepts if concept.label == first]

    def build_line(self, phrases: Sequence[NounPhrase]) -> Line | None:
        """Return the item that the menu mentions of `phrases` describe together, if a kind can hold them."""
        mentions = [mention for phrase in phrases for mention in phrase.mentions]
        found = [candidate for each in mentions if (candidate := each.find_candidate(*ON_MENU_TYPES))]
        choices = [Choice(each.label, each.value) for each in found if each.type is not MentionType.KIND]
        kinds = [each.label for each in found if each.type is MentionType.KIND]
        kinds += self._menu.find_kinds_with_slots({each.slot for each in choices}) if choices else []
        kind = next((each for each in kinds if accepts_choices(each, choices, self._menu)), None)
        return Line(kind, phrases[0].number, fit_choices(kind, choices, self._menu)) if kind else None

    def _split_category(self, terms: list[str]) -> tuple[str | None, list[str], list[str]]:
        """Return the kind or slot that the last terms or the first name, those terms, and the other terms."""
        for start in range(len(terms)):
            if label := self._categories.get(tuple(terms[start:])):
                return label, terms[start:], terms[:start]
        if (
            terms[1:]
            and (label := self._categories.get((terms[0],)))
            and set(terms[1:]) <= self._tag_index.keys()
        ):
            return label, terms[:1], terms[1:]  # "are the milks vegan?"
        return None, [], terms

    def _find_without(self, term: str, category: str) -> list[Concept]:
        """Return the described entries of `category` that lack `term`, if the menu sells it."""
        if term not in self._name_index and (term,) not in self._categories:
            return []
        indices = (self._name_index, self._tag_index, self._description_index)
        excluded = set(self._find_concepts([term], self._get_slots(category), *indices))
        entries = {
            each: self.get_entry(each) for each in self.list_category(category) if each not in excluded
        }
        return [each for each, entry in entries.items() if entry.description or entry.ingredients]

    def _get_slots(self, category: str | None) -> Sequence[str]:
        if kind := self._menu.items.get(category or ""):
            return [kind.named_by] if kind.named_by else kind.slots
        return [category] if category else list(self._menu.slots)

    def _find_concepts(
        self, terms: list[str], slots: Sequence[str], *indices: dict[str, set[int]]
    ) -> list[Concept]:
        """Return the entries of `slots` that have each of `terms` in one of `indices`."""
        matches = [set[int]().union(*(index.get(term, ()) for index in indices)) for term in terms]
        concepts = (
            self._concepts[number] for number in sorted(set.intersection(*matches) if matches else ())
        )
        return [concept for concept in concepts if concept.label in slots]

    @cached_property
    def _concepts(self) -> list[Concept]:
        return [Concept(slot, value) for slot, value, _ in self._menu.iter_entries()]

    @cached_property
    def _categories(self) -> dict[tuple[str, ...], str]:
        named = (*self._menu.slots.items(), *self._menu.items.items())
        return {stem_phrase(phrase): label for label, each in named for phrase in each.all_phrases}

    @cached_property
    def _name_index(self) -> dict[str, set[int]]:
        return _invert(self.get_entry(each).all_phrases for each in self._concepts)

    @cached_property
    def _tag_index(self) -> dict[str, set[int]]:
        return _invert((*entry.tags, entry.group or "") for entry in map(self.get_entry, self._concepts))

    @cached_property
    def _description_index(self) -> dict[str, set[int]]:
        return _invert(
            (entry.description or "", *entry.ingredients) for entry in map(self.get_entry, self._concepts)
        )


def _invert(documents: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    """Return, for each term, the numbers of the documents that contain it."""
    index = defaultdict[str, set[int]](set)
    for number, texts in enumerate(documents):
        for term in extract_terms(filter(None, texts)):
            index[term].add(number)
    return dict(index)
