"""Filling of a derivation's `$placeholders` from a menu, consistently within each item."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from random import Random

from nlu.inflection import pluralize
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import MentionCandidate, MentionType
from nlu.matching.lexicon import make_value_candidate
from nlu.matching.spelling import load_word_frequencies
from nlu.menu import Entry, Menu, Slot
from nlu.menu.model import DISH_GROUP

FilledPlaceholder = tuple[str, MentionCandidate | MentionType | None]
"""The phrase, and the candidate or mention type that the matcher must find for it."""
Entity = tuple[str, str]
"""A slot and one of its values."""

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_LARGE_COUNTS = (
    *("fifteen", "twenty", "twenty five", "thirty", "forty two", "a hundred", "one hundred and ten"),
    *("a dozen", "half a dozen", "two dozen", "a couple of", "a couple", "a pair of", "16", "24", "50"),
    *("thirteen", "fourteen", "13", "14", "15", "20"),
)
_MIN_WORD_FREQUENCY = 12_000
_DISPLAY_NAME_PROBABILITY = 0.6


@cache
def _list_general_words() -> list[str]:
    """Return frequent English words that are not ordering vocabulary."""
    common_words = load_vocabulary().common_words
    return sorted(
        word
        for word, frequency in load_word_frequencies().items()
        if frequency > _MIN_WORD_FREQUENCY and word not in common_words
    )


class SampleRejected(Exception):
    """The menu has no value for a placeholder, or the matcher does not find what the derivation meant."""


class PlaceholderFiller:
    """The state of one utterance: the current item kind, its grammatical number and its values so far."""

    def __init__(self, menu: Menu, random: Random) -> None:
        self._menu, self._random = menu, random
        self._uses_digits = random.random() < 0.25
        self._kind = next(iter(menu.items))
        self._entities: list[Entity] = []
        self.is_plural = False

    def apply_directive(self, directive: str) -> None:
        """Start an item, or set the grammatical number (`one`, `many`).

        `main` selects a kind with add-ons, `plain` a kind with a naming slot, `side` such a kind that is
        called a side, and `kind=LABEL` the given kind.
        """
        if directive in ("one", "many"):
            self.is_plural = directive == "many"
            return
        items = self._menu.items
        with_addons = [kind for kind in items if self._find_slots(lambda slot: slot.many, kind)]
        named = [kind for kind in items if items[kind].named_by]
        match directive.split("="):
            case ["kind", label]:
                kinds = [label]
            case ["main"]:
                kinds = with_addons
            case ["side"]:
                kinds = [kind for kind in named if "side" in items[kind].all_phrases]
            case _:
                kinds = named + [kind for kind in named if kind not in with_addons] * 3
        self._kind, self._entities, self.is_plural = self._choose(kinds), [], False

    def fill(self, placeholder: str) -> FilledPlaceholder:
        """Fill `name` or `name=argument`. With a trailing `?`, a missing value gives an empty phrase."""
        name, *arguments = placeholder.rstrip("?").split("=", 2)
        try:
            filled: FilledPlaceholder = getattr(self, f"_fill_{name}")(*arguments)
        except SampleRejected:
            if placeholder.endswith("?"):
                return "", None
            raise
        return filled

    def _fill_count(self, number: str = "") -> FilledPlaceholder:
        """Fill with `number`, or a random one. One may be an article."""
        if number:
            return self._fill_single() if number == "1" else self._fill_number(number)
        return self._fill_many() if self._random.random() < 0.35 else self._fill_single()

    def _fill_number(self, number: str | int) -> FilledPlaceholder:
        self.is_plural = int(number) != 1
        return str(number) if self._uses_digits else _NUMBER_WORDS[int(number)], MentionType.NUMBER

    def _fill_single(self) -> FilledPlaceholder:
        self.is_plural = False
        is_numeral = self._random.random() < (0.6 if self._uses_digits else 0.25)
        return self._fill_one() if is_numeral else ("a", MentionType.NUMBER)

    def _fill_one(self) -> FilledPlaceholder:
        return self._fill_number(1)

    def _fill_few(self) -> FilledPlaceholder:
        return self._fill_number(self._random.choice((2, 2, 3, 4)))

    def _fill_many(self) -> FilledPlaceholder:
        if self._random.random() < 0.14:
            self.is_plural = True
            return self._random.choice(_LARGE_COUNTS), MentionType.NUMBER
        return self._fill_number(min(2 + int(self._random.expovariate(0.45)), len(_NUMBER_WORDS) - 1))

    def _fill_digits(self) -> FilledPlaceholder:
        return "".join(self._random.choices("123456789", k=self._random.choice((3, 3, 4, 5, 10)))), None

    def _fill_kind(self) -> FilledPlaceholder:
        phrase = self._choose_phrase(self._menu.items[self._kind].all_phrases)
        return self._inflect((phrase, MentionCandidate(MentionType.KIND, self._kind)))

    def _fill_name(self, *entity: str) -> FilledPlaceholder:
        """Fill with the value `entity`, or a random one of the naming slot."""
        named_by = self._menu.items[self._kind].named_by
        filled = self._fill_entry(*entity) if entity else self._sample_value([named_by] if named_by else [])
        return self._inflect(filled) if self._random.random() < 0.85 else filled

    def _fill_name_or_addon(self) -> FilledPlaceholder:
        """Fill with a name that is also an add-on, if the menu has one."""
        slots = self._menu.slots.values()
        addon_names = {entry.name for slot in slots if slot.many for entry in slot.entries.values()}
        with suppress(SampleRejected):
            naming_slot = self._menu.items[self._kind].named_by or ""
            return self._sample_value([naming_slot], lambda entry: entry.name in addon_names)
        return self._fill_name()

    def _fill_head(self) -> FilledPlaceholder:
        return self._fill_name() if self._menu.items[self._kind].named_by else self._fill_kind()

    def _fill_option(self) -> FilledPlaceholder:
        """Fill with a value of a single-value slot that the item has not filled yet."""
        slots = self._list_empty_slots()
        return self._sample_value(slots[:1] if self._random.random() < 0.6 else slots)

    def _fill_variant(self) -> FilledPlaceholder:
        """Like `option`, but never a size. A kind without other single-value slots gets a style."""
        size_slots = self._find_slots(lambda slot: not slot.many)[:1]
        slots = [slot for slot in self._list_empty_slots() if slot not in size_slots]
        return self._sample_value(slots) if slots else self._fill_style()

    def _fill_size(self) -> FilledPlaceholder:
        return self._sample_value(self._find_slots(lambda slot: not slot.many)[:1])

    def _fill_sizes(self) -> FilledPlaceholder:
        return self._inflect(self._fill_size())

    def _fill_addon(self) -> FilledPlaceholder:
        qualifiable_slots = self._find_slots(lambda slot: slot.many and slot.qualifiable)
        return self._sample_value(qualifiable_slots or self._find_slots(lambda slot: slot.many))

    def _fill_style(self) -> FilledPlaceholder:
        slots = self._find_slots(lambda slot: slot.many and not slot.qualifiable)
        return self._sample_value(slots, lambda entry: entry.group != DISH_GROUP)

    def _fill_special(self) -> FilledPlaceholder:
        slots = self._find_slots(lambda slot: slot.many)
        return self._sample_value(slots, lambda entry: entry.group == DISH_GROUP)

    def _fill_last_value(self) -> FilledPlaceholder:
        return self._fill_entry(*self._choose(self._entities[-1:]))

    def _fill_earlier_addon(self) -> FilledPlaceholder:
        addons = [(slot, value) for slot, value in self._entities if self._menu.slots[slot].many]
        return self._fill_entry(*self._choose(addons))

    def _fill_entry(self, slot: str, value: str) -> FilledPlaceholder:
        phrase = self._choose_phrase(self._menu.get_entry(slot, value).all_phrases)
        return phrase, make_value_candidate(self._menu, slot, value)

    def _fill_qualifier(self, label: str = "") -> FilledPlaceholder:
        qualifiers = load_vocabulary().qualifiers
        if self._random.random() < 0.5:
            return label.lower() or "extra", MentionType.QUALIFIER
        phrases = qualifiers[label or self._random.choice(list(qualifiers))]
        return self._random.choice(phrases), MentionType.QUALIFIER

    def _fill_slot(self) -> FilledPlaceholder:
        slot = self._random.choice(list(self._menu.slots.values()))
        phrase = self._choose_phrase(slot.all_phrases)
        return pluralize(phrase) if self._random.random() < 0.6 else phrase, None

    def _fill_dish(self) -> FilledPlaceholder:
        return self._inflect((self._random.choice(load_vocabulary().dishes), MentionType.FOOD))

    def _fill_ingredient(self) -> FilledPlaceholder:
        return self._random.choice(load_vocabulary().ingredients), MentionType.FOOD

    def _fill_nonword(self) -> FilledPlaceholder:
        choose = self._random.choice
        return "".join(choose("bdklmnrstz") + choose("aiou") for _ in range(choose((3, 4)))), None

    def _fill_near_miss(self) -> FilledPlaceholder:
        """Fill with a proper name that differs from a menu word in one letter."""
        word = (
            self._random.choice([entry.name for _, _, entry in self._menu.iter_entries()]).split()[0].lower()
        )
        index = self._random.choice((0, self._random.randrange(len(word))))
        return word[:index] + self._random.choice("lmnrdbaeo") + word[index + 1 :], None

    def _fill_word(self) -> FilledPlaceholder:
        return self._random.choice(_list_general_words()), None

    def _find_slots(self, predicate: Callable[[Slot], bool], kind: str | None = None) -> list[str]:
        item = self._menu.items[kind or self._kind]
        return [slot for slot in item.slots if slot != item.named_by and predicate(self._menu.slots[slot])]

    def _list_empty_slots(self) -> list[str]:
        filled_slots = {slot for slot, _ in self._entities}
        return [slot for slot in self._find_slots(lambda slot: not slot.many) if slot not in filled_slots]

    def _sample_value(
        self, slots: list[str], predicate: Callable[[Entry], bool] = lambda entry: True
    ) -> FilledPlaceholder:
        entities = [
            (slot, value)
            for slot in slots
            for value, entry in self._menu.slots[slot].entries.items()
            if predicate(entry) and (slot, value) not in self._entities
        ]
        self._entities.append(self._choose(entities))
        return self._fill_entry(*self._entities[-1])

    def _choose[Option](self, options: list[Option]) -> Option:
        if not options:
            raise SampleRejected
        return self._random.choice(options)

    def _choose_phrase(self, phrases: tuple[str, ...]) -> str:
        uses_display_name = self._random.random() < _DISPLAY_NAME_PROBABILITY
        return phrases[0] if uses_display_name else self._random.choice(phrases)

    def _inflect(self, filled: FilledPlaceholder) -> FilledPlaceholder:
        phrase, expected = filled
        return pluralize(phrase) if self.is_plural else phrase, expected
