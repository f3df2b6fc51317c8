"""Builds semantic terms for cart lines: full descriptions, and referring expressions."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby

from nlu.acorn.morphology import spell_number
from nlu.acorn.terms import Term, coordinate_terms, make_term
from nlu.acorn.vocabulary import Concept, MenuVocabulary, WordCategory
from nlu.cart import Cart, Choice, Line
from nlu.menu import Menu

MAX_GROUPED_ITEMS = 12
MAX_LISTED_LINES = 12
MAX_REFERENCES = 5
MAX_COMPOUND_MODIFIERS = 3
POSTNOMINAL_CATEGORIES = (
    WordCategory.SUBSTANCE,
    WordCategory.PHRASE,
    WordCategory.COUNT,
    WordCategory.PLURAL,
)
"""The noun categories. A choice in one of them follows "with", unless it names the item."""


def count_items(item_count: int) -> Term:
    return make_term("item", indicator="a", number=item_count)


class LineDescriber:
    def __init__(self, menu: Menu, vocabulary: MenuVocabulary) -> None:
        self._menu, self.vocabulary = menu, vocabulary

    def describe_lines(self, lines: Sequence[Line]) -> Term:
        """Describe `lines` grouped by kind. Lines that differ only in a few add-ons share their noun."""
        lines_by_kind: dict[str, list[Line]] = {}
        for line in lines:
            lines_by_kind.setdefault(line.kind, []).append(line)
        terms: list[Term] = []
        for group in lines_by_kind.values():
            terms += (
                [self._describe_group(group)]
                if self._can_share_noun(group)
                else map(self.describe_line, group)
            )
        return coordinate_terms(terms, "plus")

    def summarize_lines(self, lines: Sequence[Line], counted: bool = False) -> Term:
        """Describe `lines`, or the first few and a count of the other items. `counted` says "one" for "a"."""
        listed = lines if len(lines) <= MAX_LISTED_LINES else lines[: MAX_LISTED_LINES // 2]
        if not counted and listed is lines:
            return self.describe_lines(lines)
        terms = [self.describe_line(line, counted=counted and "yes") for line in listed]
        omitted_count = sum(line.number for line in lines[len(listed) :])
        return coordinate_terms([*terms, make_term(more=omitted_count)] if omitted_count else terms, "plus")

    def sort_choices(self, line: Line) -> Line:
        """Return `line` with its choices by descending price, and those with a qualifier last."""

        def get_sort_key(choice: Choice) -> tuple[bool, Decimal]:
            return bool(choice.quantity), -(self._menu.get_price(line.kind, *choice.entity) or Decimal())

        return replace(line, choices=tuple(sorted(line.choices, key=get_sort_key)))

    def describe_line(self, line: Line, indicator: str = "a", **features: Hashable) -> Term:
        head, naming = self.get_head_concept(line), self.get_naming_choices(line)
        unhalved = [choice for choice in line.choices if not choice.half and choice not in naming]
        slot_order = self._menu.items[line.kind].slots
        prenominal = sorted(
            (choice for choice in unhalved if not self.is_postnominal(choice)),
            key=lambda choice: slot_order.index(choice.slot),
        )
        containers = self._describe_category(prenominal, WordCategory.CONTAINER)
        properties = self._describe_adjectives(
            choice for choice in prenominal if self.get_category(choice) == WordCategory.ADJECTIVE
        )
        return self.describe_concept(
            head,
            indicator=indicator,
            number=line.number,
            generic=head.value is None and containers and "yes",
            sizes=self._describe_category(prenominal, WordCategory.SIZE),
            properties=properties + containers[1:],
            container=containers and containers[0],
            modifiable=not properties and self._allows_compounds(line) and "yes",
            adverbials=self._describe_category(prenominal, WordCategory.ADVERBIAL),
            halves=tuple(self._describe_halves(line)),
            **self._describe_add_ons(unhalved),
            **features,
        )

    def refer_to_line(
        self, line: Line, cart: Cart, excluded: Sequence[Choice] = (), **features: Hashable
    ) -> Term:
        """Return the shortest description that identifies `line` in `cart` without the choices `excluded`."""
        head = self.get_head_concept(line)
        same_head = [other for other in cart if self.get_head_concept(other) == head]
        distractors = [other for other in same_head if other.item_key != line.item_key]
        selected = list(self.get_naming_choices(line))
        candidates = [choice for choice in line.choices if not choice.half and choice not in excluded]
        candidates.sort(key=lambda choice: (choice.negated, self.get_category(choice) == WordCategory.SIZE))
        while distractors and candidates:
            best = min(candidates, key=lambda choice: sum(choice in other.choices for other in distractors))
            if all(best in other.choices for other in distractors):
                break
            selected.append(best)
            distractors = [other for other in distractors if best in other.choices]
        if distractors:
            rank = [other.item_key for other in same_head].index(line.item_key) + 1
            return self.describe_concept(head, indicator="the", ordinal=rank, number=line.number, **features)
        return self.describe_line(replace(line, choices=tuple(selected)), "the", **features)

    def refer_to_lines(self, lines: Sequence[Line], cart: Cart, excluded: Sequence[Choice] = ()) -> Term:
        head = self.get_head_concept(lines[0])
        if len(lines) > 1 and list(lines) == [
            other for other in cart if self.get_head_concept(other) == head
        ]:
            return self.describe_concept(head, indicator="the", number=len(lines))
        if len(lines) > MAX_REFERENCES:
            return count_items(sum(line.number for line in lines))
        return coordinate_terms([self.refer_to_line(line, cart, excluded) for line in lines])

    def describe_choice(self, choice: Choice) -> Term:
        if not choice.quantity:
            return self.describe_concept(Concept(*choice.entity))
        qualifier = self._menu.qualifiers.get(choice.quantity)
        text = spell_number(choice.count) if choice.quantity.isdecimal() else choice.quantity.lower()
        amount = make_term(text=qualifier.name if qualifier else text, token="<amount>")
        return self.describe_concept(
            Concept(*choice.entity), amount=amount, form=choice.count > 1 and "counted"
        )

    def describe_concept(self, concept: Concept, **features: Hashable) -> Term:
        return make_term(concept, category=self.vocabulary.get_category(concept), **features)

    def get_head_concept(self, line: Line) -> Concept:
        """Return the concept of the line's head noun: its naming choice, or else its kind."""
        return next((Concept(*choice.entity) for choice in self.get_naming_choices(line)), Concept(line.kind))

    def get_naming_choices(self, line: Line) -> tuple[Choice, ...]:
        """Return a tuple of the choice that names the item, or an empty tuple."""
        named_by = self._menu.items[line.kind].named_by or ""
        return tuple(each for each in line.get_choices(named_by) if not (each.half or each.quantity))[:1]

    def get_category(self, choice: Choice) -> WordCategory:
        return self.vocabulary.get_category(Concept(*choice.entity))

    def is_postnominal(self, choice: Choice) -> bool:
        """Return whether `choice` is realised after the head noun."""
        return (
            bool(choice.negated or choice.half or choice.quantity)
            or self.get_category(choice) in POSTNOMINAL_CATEGORIES
        )

    def _strip_add_ons(self, line: Line) -> Line:
        prenominal = (choice for choice in line.choices if not self.is_postnominal(choice))
        return replace(line, choices=(*self.get_naming_choices(line), *prenominal))

    def _can_share_noun(self, lines: Sequence[Line]) -> bool:
        """Return whether `lines` differ only in a few add-ons and have at most MAX_GROUPED_ITEMS items."""
        base = self._strip_add_ons(lines[0])
        return (
            len(lines) > 1
            and sum(line.number for line in lines) <= MAX_GROUPED_ITEMS
            and all(self._strip_add_ons(line).item_key == base.item_key for line in lines)
            and all(0 < len(line.choices) - len(base.choices) <= 3 for line in lines)
            and not any(choice.half or choice.negated for line in lines for choice in line.choices)
        )

    def _describe_group(self, lines: Sequence[Line]) -> Term:
        base = self._strip_add_ons(lines[0])
        add_ons = [[each for each in line.choices if each not in base.choices] for line in lines]
        subsets = [
            make_term(indicator="subset", number=line.number, **self._describe_add_ons(choices))
            for line, choices in zip(lines, add_ons, strict=True)
        ]
        combined = replace(base, number=sum(line.number for line in lines))
        return self.describe_line(combined, subsets=coordinate_terms(subsets, "plus"))

    def _describe_add_ons(self, choices: Iterable[Choice]) -> dict[str, Hashable]:
        postnominal = [choice for choice in choices if self.is_postnominal(choice)]
        refused = tuple(self.describe_choice(choice) for choice in postnominal if choice.negated)
        return {
            "including": tuple(self.describe_choice(choice) for choice in postnominal if not choice.negated),
            "excluding": refused and make_term("negation", members=refused),
        }

    def _describe_halves(self, line: Line) -> Iterable[Term]:
        halves = sorted({choice.half for choice in line.choices} - {0})
        for half, half_name in zip(halves, ("first", "second"), strict=False):
            yield make_term(
                half=half_name,
                headless="yes",
                **self._describe_add_ons(each for each in line.choices if each.half == half),
            )

    def _describe_category(self, choices: Iterable[Choice], category: WordCategory) -> tuple[Term, ...]:
        return tuple(
            self.describe_choice(choice) for choice in choices if self.get_category(choice) == category
        )

    def _describe_adjectives(self, choices: Iterable[Choice]) -> tuple[Term, ...]:
        """Return stacked adjectives for negatable slots, and one coordination for each other slot."""
        terms: list[Term] = []
        for slot, group in groupby(choices, lambda choice: choice.slot):
            values = [self.describe_choice(choice) for choice in group]
            terms += values if self._menu.slots[slot].negatable else [coordinate_terms(values)]
        return tuple(terms)

    def _allows_compounds(self, line: Line) -> bool:
        """Return whether add-ons may precede the noun, as in "a ham pie". Not if a slot names the item."""
        kind = self._menu.items[line.kind]
        return (
            not kind.named_by
            and sum(
                self.is_postnominal(each) and not (each.negated or each.quantity) for each in line.choices
            )
            <= MAX_COMPOUND_MODIFIERS
            and all(
                self.vocabulary.get_slot_category(slot) != WordCategory.ADJECTIVE for slot in kind.required
            )
            and all(
                self._menu.slots[each.slot].many or not self.is_postnominal(each) for each in line.choices
            )
            and not any(choice.half for choice in line.choices)
        )
