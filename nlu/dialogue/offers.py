"""Offers the most similar menu entry in place of an off-menu request."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from nlu.acorn.morphology import ASSET_DIRECTORY
from nlu.acorn.vocabulary import Concept, WordCategory
from nlu.cart import Cart, Choice, Line, find_missing_slots, merge_lines
from nlu.cart.acts import Edit
from nlu.cart.revision import accepts_choices, is_item_name, revise_line
from nlu.dialogue.descriptions import LineDescriber
from nlu.dialogue.questions import make_offer
from nlu.dialogue.state import Conversation, Question
from nlu.dialogue.turn import Request
from nlu.discourse import is_within
from nlu.labels import Act
from nlu.matching.language import read_language_file, split_phrases
from nlu.matching.numbers import parse_numbers
from nlu.matching.tokens import stem, stem_phrase, tokenize_keys
from nlu.menu import Menu
from nlu.trees import Span

MAX_PREFIX_WORDS = 6
MAX_NAME_WORDS = 6

Words = tuple[str, ...]


class SubstituteFinder:
    def __init__(self, menu: Menu, describer: LineDescriber) -> None:
        self._menu, self._describer = menu, describer

    def make_offer(self, request: Request, span: Span, state: Conversation) -> Question | None:
        """Return an offer of a choice or an item like the food at `span`, or None if the menu has none."""
        menu, cart, text = self._menu, state.cart, request.text
        similar_phrases = _list_similar_phrases(stem_phrase(text[slice(*span)]))
        concept = next(filter(None, map(self._concepts_by_phrase.get, similar_phrases)), None)
        if concept is None or self._describer.vocabulary.get_category(concept) is WordCategory.SIZE:
            return None
        prefix = _get_prefix(text, span)
        if concept.value is None:
            return (
                None
                if menu.items[concept.label].named_by
                else self._offer_item(Line(concept.label), prefix, cart)
            )
        choice = Choice(concept.label, concept.value)
        if is_within(span, request.unavailable_dishes) and not is_item_name(choice, menu):
            return None  # an olive oil brownie is no request for olive oil
        lines = [cart[index] for index in state.focus if accepts_choices(cart[index].kind, [choice], menu)]
        if is_item_name(choice, menu):  # "a large root beer" can leave a line that lacks only its name
            lines = [line for line in lines if choice.slot in find_missing_slots(line, menu)]
        if lines:
            return self._offer_choice(
                min(lines, key=lambda line: _measure_distance(line.span, span)), choice, cart
            )
        kinds = menu.find_kinds_with_slots({choice.slot})
        return self._offer_item(Line(kinds[0], 1, (choice,)), prefix, cart) if kinds else None

    def _offer_item(self, line: Line, prefix: Words, cart: Cart) -> Question:
        """Offer `line` with the number and the size in `prefix`, as in "two large root beers"."""
        for start in range(len(prefix)):
            concept = self._concepts_by_phrase.get(tuple(map(stem, prefix[start:])))
            if concept and concept.value and self._is_slot_empty(line, concept.label):
                line = replace(line, choices=(Choice(concept.label, concept.value), *line.choices))
                prefix = prefix[:start]
                break
        line = replace(line, number=_read_final_number(prefix))
        return make_offer(self._describer.describe_line(line), merge_lines((*cart, line)), manner="instead")

    def _is_slot_empty(self, line: Line, slot: str) -> bool:
        return slot in self._menu.items[line.kind].slots and not line.get_choices(slot)

    def _offer_choice(self, line: Line, choice: Choice, cart: Cart) -> Question | None:
        describer, revised = (
            self._describer,
            revise_line(line, Edit(Act.CHANGE, choices=(choice,)), self._menu),
        )
        if revised == line:
            return None
        new_cart = merge_lines(revised if each is line else each for each in cart)
        if describer.get_head_concept(revised) != describer.get_head_concept(line):
            return make_offer(describer.describe_line(revised), new_cart, manner="instead")
        role = {
            "surface" if describer.is_postnominal(choice) else "purpose": describer.refer_to_line(line, cart)
        }
        return make_offer(describer.describe_choice(choice), new_cart, manner="instead", **role)

    @cached_property
    def _concepts_by_phrase(self) -> dict[Words, Concept]:
        named = [(Concept(label), kind.all_phrases) for label, kind in self._menu.items.items()]
        named += [
            (Concept(slot, value), entry.all_phrases) for slot, value, entry in self._menu.iter_entries()
        ]
        return {stem_phrase(phrase): concept for concept, phrases in reversed(named) for phrase in phrases}


def is_refused(text: str, span: Span) -> bool:
    """Return whether a negation such as "no" or "hold the" directly precedes `span`."""
    prefix = " ".join(("", *_get_prefix(text, span))).removesuffix(" the").removesuffix(" any")
    return prefix.endswith(_load_negations())


def _get_prefix(text: str, span: Span) -> Words:
    """Return the last words before `span` in its clause."""
    return tokenize_keys(re.split("[,.;?!]", text[max(span[0] - 200, 0) : span[0]])[-1])[-MAX_PREFIX_WORDS:]


def _list_similar_phrases(stems: Words) -> Iterator[Words]:
    """Yield substitutes for the whole name, then its ever shorter parts and substitutes for its head."""
    stems = stems[-MAX_NAME_WORDS:]
    yield from _load_substitutes().get(stems, ())
    for length in range(len(stems) - 1, 0, -1):
        for start in range(len(stems) - length, -1, -1):
            yield stems[start : start + length]
        yield from _load_substitutes().get(stems[-length:], ())


@cache
def _load_substitutes() -> dict[Words, list[Words]]:
    substitutes: dict[Words, list[Words]] = {}
    for line in (ASSET_DIRECTORY / "substitutes.txt").read_text(encoding="utf-8").splitlines():
        if line and line[0] != "#":
            group = list(map(stem_phrase, split_phrases(line)))
            for member in group:
                substitutes.setdefault(member, []).extend(group)
    return substitutes


@cache
def _load_negations() -> tuple[str, ...]:
    return tuple(f" {phrase}" for phrase in split_phrases(read_language_file("cues")["NO"]))


def _measure_distance(line_span: Span | None, request_span: Span) -> float:
    """Return the characters from the line's start to the request, or infinity if the line starts later."""
    return request_span[0] - line_span[0] if line_span and line_span[0] <= request_span[0] else float("inf")


def _read_final_number(keys: Words) -> int:
    for start in range(len(keys)):
        for stop, digits in parse_numbers(keys, start):
            if stop == len(keys) and digits.isdecimal() and len(digits) < 4:
                return int(digits) or 1
    return 1
