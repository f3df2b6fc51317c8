"""Finding food that the menu lacks, and keeping its words from ordering something else."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nlu.inflection import is_plural
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import (
    DISH,
    INGREDIENT,
    MEASURE,
    OFF_MENU_TYPES,
    Mention,
    MentionCandidate,
    MentionType,
)
from nlu.matching.lexicon import get_food_label
from nlu.matching.spelling import load_word_frequencies
from nlu.matching.tokenized_text import TokenizedText

if TYPE_CHECKING:
    from nlu.menu import Menu

_DISH = MentionCandidate(MentionType.FOOD, DISH)
_INGREDIENT = MentionCandidate(MentionType.FOOD, INGREDIENT)
_MAX_DISH_MODIFIERS = 4
_BEFORE_BARE_DISH = ("want", "need", "order", "my", "that")
_SUBJECT_PRONOUNS = ("i", "you", "we", "they")


def label_off_menu_food(path: list[Mention], text: TokenizedText, menu: Menu) -> list[Mention]:
    """Return `path` with each off-menu food as one FOOD mention that includes its modifiers."""
    labeled: list[Mention] = []
    for index, mention in enumerate(path):
        successor = (
            path[index + 1] if index + 1 < len(path) and path[index + 1].start == mention.stop else None
        )
        if _is_cut_of_addon(mention, labeled, text):
            continue
        if mention.candidates[0].type is MentionType.UNKNOWN:
            candidate = _classify_unknown_word(mention, labeled, successor, text)
        else:
            arguments = (mention, labeled, successor, text, menu)
            candidate = (
                _DISH if _has_off_menu_name(*arguments) or _is_addon_ordered_as_dish(*arguments) else None
            )
        mention = mention._replace(candidates=(candidate,)) if candidate else mention
        labeled.append(_absorb_modifiers(mention, labeled, text) if _DISH in mention.candidates else mention)
    return labeled


def _is_cut_of_addon(mention: Mention, preceding: list[Mention], text: TokenizedText) -> bool:
    """Return whether `mention` only says how an add-on is cut: "with bacon strips"."""
    if (
        not preceding
        or text.keys[mention.start] not in load_vocabulary().cuts
        or _DISH not in mention.candidates
    ):
        return False
    addon = preceding[-1]
    is_attached = text.get_key(addon.start - 1) in ("with", "extra", "no")
    return is_attached and addon.stop == mention.start and addon.find_candidate(MentionType.ADDON) is not None


def _classify_unknown_word(
    mention: Mention, preceding: list[Mention], successor: Mention | None, text: TokenizedText
) -> MentionCandidate | None:
    """Return a FOOD candidate for a word in a position that only food takes, otherwise None."""
    vocabulary, index = load_vocabulary(), mention.start
    key, previous_key = text.keys[index], text.get_key(index - 1)
    previous = preceding[-1] if preceding else None
    if len(key) < 3 or key.endswith(("ly", "ed")):
        return None
    is_rare = key not in load_word_frequencies()
    is_counted = (
        previous
        and previous.stop == index
        and previous.find_candidate(MentionType.NUMBER, MentionType.OPTION)
    )
    if successor and successor.find_candidate(MentionType.KIND):  # "a Calabrian pie"
        return _INGREDIENT if is_counted and (is_rare or text.is_capitalized(index)) else None
    if text.get_key(mention.stop) not in vocabulary.after_food or text.is_capitalized(index):
        return None
    if is_counted:
        return _DISH if is_rare else None
    has_item = any(not other.find_candidate(MentionType.UNKNOWN, MentionType.SELECTOR) for other in preceding)
    is_conjunct = previous and previous.stop + 1 == index and previous_key in ("and", "or")
    is_listed = (
        is_conjunct
        and previous
        and (previous.find_candidate(MentionType.ADDON) or _INGREDIENT in previous.candidates)
    )
    is_added = previous_key in ("add", "extra") or (previous_key == "with" and has_item)
    return _INGREDIENT if is_added or (is_listed and (is_rare or is_plural(key))) else None


def _has_off_menu_name(
    kind: Mention, preceding: list[Mention], successor: Mention | None, text: TokenizedText, menu: Menu
) -> bool:
    """Return whether `kind` needs a name and is given one that the menu lacks: "a pumpkin spice coffee"."""
    if kind.options or not all(
        candidate.type is MentionType.KIND and _requires_name(candidate.label, menu)
        for candidate in kind.candidates
    ):
        return False
    modifiers = _list_adjacent(preceding, kind.start)
    is_named = any(
        other.find_candidate(MentionType.NAME) for other in [*modifiers, *filter(None, [successor])]
    )
    return not is_named and any(
        _INGREDIENT in other.candidates
        and not other.options
        and text.keys[other.start] not in load_vocabulary().food_options
        for other in modifiers
    )


def _is_addon_ordered_as_dish(
    addon: Mention, preceding: list[Mention], successor: Mention | None, text: TokenizedText, menu: Menu
) -> bool:
    """Return whether `addon` is used as a dish: "three hamburgers", where hamburger is only a topping."""
    candidate, keys = addon.candidates[0], text.keys[addon.start : addon.stop]
    if candidate.type is not MentionType.ADDON or addon.candidates[1:] or get_food_label(keys) != DISH:
        return False
    slot = menu.slots[candidate.label]
    modifies_successor = successor and not successor.find_candidate(MentionType.OPTION, MentionType.NUMBER)
    if modifies_successor or slot.countable or not slot.negatable:
        return False
    modifiers = _list_adjacent(preceding, addon.start)
    count = next((other for other in modifiers if other.find_candidate(MentionType.NUMBER)), None)
    previous_key = text.get_key((count or addon).start - 1)
    if previous_key in ("with", "add", "no", "extra"):
        return False
    if is_plural(keys[-1]):
        return True
    is_sized = modifiers and modifiers[0].find_candidate(MentionType.OPTION, MentionType.ADDON)
    # After a plural item, a counted add-on describes one of them: "two pies, one hamburger and one ham".
    is_elliptical = any(
        other.find_candidate(MentionType.KIND) and is_plural(text.keys[other.stop - 1]) for other in preceding
    )
    return bool(count or (previous_key in _BEFORE_BARE_DISH and not preceding)) and not (
        is_sized or is_elliptical
    )


def _requires_name(kind: str, menu: Menu) -> bool:
    """Return whether an item of `kind` cannot be ordered without its name."""
    return menu.items[kind].named_by in menu.items[kind].required


def _list_adjacent(mentions: list[Mention], stop: int) -> list[Mention]:
    """Return the trailing `mentions` that are contiguous up to token `stop`, nearest first."""
    adjacent = []
    for mention in reversed(mentions[-_MAX_DISH_MODIFIERS:]):
        if mention.stop != stop:
            break
        adjacent.append(mention)
        stop = mention.start
    return adjacent


def _absorb_modifiers(dish: Mention, preceding: list[Mention], text: TokenizedText) -> Mention:
    """Extend `dish` over its modifiers, popping their mentions: "garlic knots" adds no garlic."""
    vocabulary, start = load_vocabulary(), dish.start
    for _ in range(_MAX_DISH_MODIFIERS):
        previous = preceding[-1] if preceding and preceding[-1].stop == start else None
        key = text.get_key(start - 1)
        if text.get_key(start - 2) in _SUBJECT_PRONOUNS:  # the word is a verb
            break
        if previous and all(map(_can_modify_dish, previous.candidates)):
            start = preceding.pop().start
        elif previous is None and (
            key in vocabulary.food_adjectives
            or (key[2:] and key.isalpha() and key not in vocabulary.common_words)
        ):
            start -= 1
        else:
            break
    return dish._replace(start=start, span=text.get_span(start, dish.stop))


def _can_modify_dish(candidate: MentionCandidate) -> bool:
    return candidate.type in (MentionType.ADDON, *OFF_MENU_TYPES) and candidate.label != MEASURE
