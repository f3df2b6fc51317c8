"""The menu schema. The models mirror the tables of the TOML file."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from nlu import limits

Label = Annotated[str, StringConstraints(pattern=r"^[^\s()]+$")]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Description = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
Price = Annotated[Decimal, Field(ge=0, le=1_000_000)]

DISH_GROUP = "dish"


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class NamedEntity(FrozenModel):
    name: Phrase
    phrases: tuple[Phrase, ...] = ()

    @property
    def all_phrases(self) -> tuple[str, ...]:
        """`name` followed by `phrases`, without duplicates."""
        return tuple(dict.fromkeys((self.name, *self.phrases)))


class DescribedEntity(NamedEntity):
    """An item kind or an entry, with the facts that answer questions about it."""

    description: Description | None = None
    tags: tuple[Phrase, ...] = ()
    recommended: bool = False


class Entry(DescribedEntity):
    """One value of a slot. Its key is the text under the slot's label in EXR."""

    price: Price | dict[Label, Price] | None = None
    group: Label | None = None
    """Values in one group replace each other in an edit. Those in `DISH_GROUP` identify the whole item."""
    ingredients: tuple[Phrase, ...] = ()


class Slot(NamedEntity):
    """An attribute of an item, such as its size. It is single-valued unless `many` is set."""

    many: bool = False
    negatable: bool = False
    qualifiable: bool = False
    countable: bool = False
    halves: bool = False
    price: Price | None = None
    entries: dict[str, Entry] = Field(min_length=1)


class ItemKind(DescribedEntity):
    """A kind of item. A value of the slot `named_by` is sufficient to order one."""

    slots: tuple[Label, ...] = ()
    named_by: Label | None = None
    required: tuple[Label, ...] = ()
    price: Price | None = None


class Menu(FrozenModel):
    format: Literal[1] = 1
    name: Phrase
    currency: str = Field("$", max_length=8)
    plausible_quantity: int = Field(200, ge=1, le=limits.MAX_QUANTITY)
    examples: dict[Phrase, tuple[str, ...]] = {}
    items: dict[Label, ItemKind] = Field(min_length=1)
    slots: dict[Label, Slot] = {}
    qualifiers: dict[Label, NamedEntity] = {}
    """Qualifiers in addition to EXTRA and LIGHT, or additional phrases for those two."""

    def model_post_init(self, _: object, /) -> None:
        # Computed eagerly: one thread could otherwise cache them while another pickles the menu.
        _ = self.version, self.naming_slots

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    @cached_property
    def naming_slots(self) -> frozenset[str]:
        return frozenset(kind.named_by for kind in self.items.values() if kind.named_by)

    @property
    def entry_count(self) -> int:
        return sum(len(slot.entries) for slot in self.slots.values())

    def iter_entries(self) -> Iterator[tuple[str, str, Entry]]:
        """Yield (slot label, value, entry) in file order."""
        for label, slot in self.slots.items():
            for value, entry in slot.entries.items():
                yield label, value, entry

    def find_kinds_with_slots(self, slots: set[str]) -> list[str]:
        """Return the item kinds that have all of `slots`, ordered by `rank_kind`."""
        kinds = [label for label, kind in self.items.items() if slots.issubset(kind.slots)]
        return sorted(kinds, key=lambda label: self.rank_kind(label, slots))

    def rank_kind(self, kind: str, slots: set[str]) -> int:
        """Return 0 if `slots` contains the naming slot of `kind`, 1 if it has none, and 2 otherwise."""
        named_by = self.items[kind].named_by
        return 1 if named_by is None else 0 if named_by in slots else 2

    def get_entry(self, slot: str, value: str) -> Entry:
        return self.slots[slot].entries[value]

    def is_option_slot(self, slot: str) -> bool:
        """Return whether `slot` is single-valued and names no item, like a size."""
        return not self.slots[slot].many and slot not in self.naming_slots

    def get_price(
        self, kind: str, slot: str, value: str, chosen_values: Iterable[str] = ()
    ) -> Decimal | None:
        """Return the price of an entry on an item of `kind` that also has `chosen_values`.

        A price table is keyed by item kind or by size. If no size in it was chosen, the lowest price applies.
        """
        price = self.get_entry(slot, value).price
        if isinstance(price, dict):
            size_prices = [amount for key, amount in price.items() if key not in self.items]
            matches = (price[key] for key in (*chosen_values, kind) if key in price)
            price = next(matches, min(size_prices, default=None))
        return self.slots[slot].price if price is None else price

    def find_ingredient_entries(self, slot: str, value: str) -> list[tuple[str, str]]:
        """Return (slot, value) for each of the entry's `ingredients` that is a phrase of an add-on."""
        ingredients = {name.casefold().rstrip("s") for name in self.get_entry(slot, value).ingredients}
        return [
            (other_slot, other_value)
            for other_slot, other_value, entry in (self.iter_entries() if ingredients else ())
            if other_slot not in self.naming_slots
            and any(phrase.casefold().rstrip("s") in ingredients for phrase in entry.all_phrases)
        ]

    def with_phrases(self, phrases: Iterable[tuple[str, str | None, str]]) -> Menu:
        """Return a copy with additional phrases, each (slot, value, phrase) or (item kind, None, phrase).

        A phrase for an entry or item kind that the menu does not have is ignored.
        """
        tables = self.model_dump()
        for label, value, phrase in phrases:
            if value is None:
                table = tables["items"].get(label)
            else:
                table = tables["slots"].get(label, {"entries": {}})["entries"].get(value)
            if table:
                table["phrases"] = (*table["phrases"], phrase)
        return Menu.model_validate(tables)
