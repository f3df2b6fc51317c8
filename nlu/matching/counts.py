"""Deciding what each number counts: an item before or after it, an add-on, or nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from nlu.inflection import is_plural
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import (
    ARTICLE,
    DISH,
    INGREDIENT,
    MEASURE,
    ON_MENU_TYPES,
    POSTFIX,
    Mention,
    MentionCandidate,
    MentionType,
)
from nlu.matching.lexicon import Lexicon
from nlu.matching.normalization import HESITATION, MISSPELLING_PENALTY, TokenEdge
from nlu.matching.numbers import parse_numbers
from nlu.matching.tokenized_text import TokenizedText
from nlu.matching.tokens import PUNCTUATION_KEYS, stem

if TYPE_CHECKING:
    from nlu.menu import Menu

_POSTFIX_MARKERS = ("x", "times", "qty", "quantity")
_GROUP_SIZES = {"pair": 2, "trio": 3}
_PACKS = ("pack", "case", "crate")
_GROUP_NOUNS = frozenset(noun + suffix for noun in (*_GROUP_SIZES, *_PACKS) for suffix in ("", "s"))
_MAX_COUNT_DIGITS, _MAX_MODIFIERS, _MAX_GROUP_TOKENS = 4, 4, 6
_NON_COUNT = re.compile(r"\b\d{1,2}:\d\d\b|\b\d{3}[-.) ]+\d{3}[-. ]\d{4}\b|\b\d{3}-\d{4}\b|\b\d+/\d+/\d+\b")
"""Clock times, telephone numbers and dates."""
_BEFORE_ITEM_INDEX = frozenset(
    ("the", "on", "for", "to", "from", "of", "cancel", "remove", "delete", "make", "change")
)
_COUNT_SEPARATORS = ("-", "–", "—", ":", "=", "(")
_LINE_NOUNS = ("item", "line", "number")
_HEAD_TYPES = (MentionType.KIND, MentionType.NAME)
_MEASURE = MentionCandidate(MentionType.FOOD, MEASURE)


def find_numbers(
    text: TokenizedText, edges: list[TokenEdge], start: int, lexicon: Lexicon
) -> Iterator[Mention]:
    """Yield the counts and measures that begin at token `start`, whose edges are `edges`."""
    vocabulary, key = load_vocabulary(), text.keys[start]
    factors = [(start, 1)]
    if key in vocabulary.articles:
        yield text.make_mention(start, start + 1, MentionCandidate(MentionType.NUMBER, ARTICLE, "1"))
        factors.append((start + 1, 1))
    elif key == "number" and start + 1 < len(text.keys) and MentionType.NAME in lexicon.get_word_types(key):
        for stop, _ in parse_numbers(text.keys, start + 1):  # a numbered dish that the menu lacks
            yield text.make_mention(
                start, stop, MentionCandidate(MentionType.FOOD, DISH), score=MISSPELLING_PENALTY
            )
    elif key == "twice" and lexicon.get_phrase_types(text.get_key(start - 1)) & set(_HEAD_TYPES):
        yield text.make_mention(start, start + 1, MentionCandidate(MentionType.NUMBER, POSTFIX, "2"))
    elif key in _POSTFIX_MARKERS:
        number_start = start + 1 + (text.get_key(start + 1) in (",", "of"))
        for stop, digits in parse_numbers(text.keys, number_start) if number_start < len(text.keys) else ():
            if digits.isdecimal():
                label = "" if text.get_key(start - 1) == "." else POSTFIX  # "qty 4, small cola"
                yield text.make_mention(start, stop, MentionCandidate(MentionType.NUMBER, label, digits))
    for stop, digits, score, _ in edges:
        if digits[0].isdigit():
            unit_stop = stop
            while stem(text.get_key(unit_stop)) in vocabulary.units:
                unit_stop += 1
                # "3 pieces" with no food after it is a count, unless the menu sells by the piece.
                is_bare = (
                    stem(text.keys[stop]) == "piece" and text.get_key(unit_stop) in vocabulary.after_food
                )
                is_bare = is_bare and digits.isdecimal() and not lexicon.get_word_types("piece")
                candidate = (
                    MentionCandidate(MentionType.NUMBER, "", digits)
                    if is_bare and text.get_key(start - 1) != "a"
                    else _MEASURE
                )
                yield text.make_mention(start, unit_stop, candidate, score=MISSPELLING_PENALTY)
            is_count = digits.isascii() and digits.isdecimal()
            candidate = MentionCandidate(MentionType.NUMBER, "", digits) if is_count else _MEASURE
            yield text.make_mention(start, stop, candidate, score=score)
            if is_count and len(digits) <= _MAX_COUNT_DIGITS:
                factors.append((stop, int(digits)))
    if _GROUP_NOUNS.isdisjoint(text.keys[start : start + _MAX_GROUP_TOKENS]):
        return
    for index, factor in factors:
        for stop, size in _parse_group(text, index, index > start, lexicon):
            yield text.make_mention(start, stop, MentionCandidate(MentionType.NUMBER, "", str(factor * size)))


def _parse_group(
    text: TokenizedText, start: int, is_counted: bool, lexicon: Lexicon
) -> Iterator[tuple[int, int]]:
    """Yield (stop, size) for "pairs of", "six-packs of" or "packs of six", unless the menu uses the noun."""
    noun = stem(text.get_key(start))
    if noun in _GROUP_SIZES and not lexicon.get_word_types(noun) and text.get_key(start + 1) == "of":
        yield start + 2, _GROUP_SIZES[noun]
    is_pack_of = noun in _PACKS and text.get_key(start + 1) == "of"
    number_start = start + 2 if is_pack_of else start
    for stop, digits in parse_numbers(text.keys, number_start) if number_start < len(text.keys) else ():
        pack = text.get_key(start if is_pack_of else stop)
        is_size = digits.isdecimal() and len(digits) < _MAX_COUNT_DIGITS
        if is_size and stem(pack) in _PACKS and not lexicon.get_word_types(pack):
            if is_pack_of:
                yield stop, int(digits)
            elif is_counted or not (is_plural(pack) and stop - start > 1):  # "twenty six-packs" is 20 * 6
                yield stop + 1 + (text.get_key(stop + 1) == "of"), int(digits)


def drop_non_counts(mentions: list[Mention], text: TokenizedText) -> list[Mention]:
    """Remove times, dates and telephone numbers. A long number before an item stays, to be refused."""
    spans = [match.span() for match in _NON_COUNT.finditer(text.text)]
    menu_starts = {mention.start for mention in mentions if mention.find_candidate(*ON_MENU_TYPES)}

    def is_non_count(mention: Mention) -> bool:
        candidate = mention.candidates[0]
        if candidate.type is not MentionType.NUMBER and candidate != _MEASURE:
            return False
        digits = max(
            candidate.value, text.keys[mention.start] * text.keys[mention.start].isdecimal(), key=len
        )
        is_long = len(digits) > _MAX_COUNT_DIGITS and not candidate.label and mention.stop not in menu_starts
        return is_long or any(start <= mention.span[0] < end for start, end in spans)

    return [mention for mention in mentions if not is_non_count(mention)]


def drop_numbers_in_names(path: list[Mention], text: TokenizedText) -> list[Mention]:
    """Remove a number that describes an item: "a large four cheese", "two 3-meat pies", "a 5 star burger"."""
    vocabulary = load_vocabulary()

    def is_in_name(index: int, mention: Mention) -> bool:
        candidate, noun = mention.candidates[0], text.get_key(mention.stop)
        if candidate.type is not MentionType.NUMBER or candidate.label or candidate.value == "1":
            return False
        has_article = _find_item_start(path, index).candidates[0].label == ARTICLE
        if noun in vocabulary.counted_ingredients and len(candidate.value) == 1:
            is_singular = not any(map(is_plural, text.keys[mention.stop : mention.stop + 2]))
            return text.text.startswith("-", mention.span[1]) or (has_article and is_singular)
        is_mentioned = any(
            other.start == mention.stop and other.candidates[0].type is not MentionType.UNKNOWN
            for other in path[index + 1 : index + 2]
        )
        is_noun = noun.isalpha() and not (
            is_mentioned or is_plural(noun) or noun in ("of", HESITATION, *vocabulary.after_food)
        )
        return is_noun and has_article and text.get_key(mention.start - 1) in vocabulary.articles

    return [mention for index, mention in enumerate(path) if not is_in_name(index, mention)]


def label_line_numbers(path: list[Mention], text: TokenizedText) -> list[Mention]:
    """Turn the numbers of cart lines into SELECTORs: "line 4", "items 1 and 2"."""
    result: list[Mention] = []
    list_stop = None  # the token index after the last line number
    for index, mention in enumerate(path):
        candidate, previous_key = mention.candidates[0], text.get_key(mention.start - 1)
        if candidate.type is MentionType.SELECTOR and stem(text.keys[mention.start]) in _LINE_NOUNS:
            list_stop = mention.stop if is_plural(text.keys[mention.start]) else None
        elif candidate.type is MentionType.NUMBER and not candidate.label and len(candidate.value) < 3:
            precedes_mention = index + 1 < len(path) and path[index + 1].start == mention.stop
            is_listed = list_stop is not None and set(text.keys[list_stop : mention.start]) <= {"and", ","}
            if is_listed or (stem(previous_key) in _LINE_NOUNS[:2] and not precedes_mention):
                mention = mention._replace(candidates=(candidate._replace(type=MentionType.SELECTOR),))
                list_stop = mention.stop if is_listed or is_plural(previous_key) else None
        result.append(mention)
    return result


def label_trailing_counts(path: list[Mention], text: TokenizedText) -> list[Mention]:
    """Label as POSTFIX each number that ends its item: "cola - 2, water 3", "cola 2 water 3"."""
    result = list(path)
    # Without separators, a number counts the item before it only if the whole list has that form.
    is_postfix_list = bool(path) and not path[0].find_candidate(MentionType.NUMBER)
    is_next_postfix = False
    for index in reversed(range(1, len(path))):
        mention, candidate = path[index], path[index].candidates[0]
        if candidate.type is not MentionType.NUMBER:
            continue
        next_key = text.get_key(mention.stop)
        is_final = (
            next_key in ("and", "please", "thanks", *PUNCTUATION_KEYS)
            and text.get_key(mention.stop + 1) != "of"
        )
        if (is_final or (is_postfix_list and is_next_postfix)) and _can_count_previous_item(
            path, index, text
        ):
            result[index] = mention._replace(candidates=(candidate._replace(label=POSTFIX),))
        is_next_postfix = result[index].candidates[0].label == POSTFIX
    return result


def _can_count_previous_item(path: list[Mention], index: int, text: TokenizedText) -> bool:
    item, number = path[index - 1], path[index]
    if number.candidates[0].label or text.keys[number.start] == "one" or text.get_text(number.stop) == ":":
        return False
    item_start = _find_item_start(path, index - 1)
    previous_key = text.get_key(item_start.start - 1)
    if previous_key in _BEFORE_ITEM_INDEX or not item.find_candidate(*ON_MENU_TYPES):
        return False  # "on pizza 2" selects a line
    if separator := text.text[item.span[1] : number.span[0]].strip(" \t"):
        return separator in _COUNT_SEPARATORS
    is_sized_item = item_start is not item and item_start.find_candidate(MentionType.OPTION)
    return bool(item.find_candidate(*_HEAD_TYPES) or (is_sized_item and previous_key in PUNCTUATION_KEYS))


def _find_item_start(path: list[Mention], index: int) -> Mention:
    """Return the first of the adjacent mentions that end with `path[index]`."""
    while index and path[index - 1].stop == path[index].start:
        index -= 1
    return path[index]


def label_addon_counts(path: list[Mention], text: TokenizedText, menu: Menu) -> list[Mention]:
    """Turn the count of an add-on into a QUALIFIER: "with two sugars", "three pumps of vanilla".

    A count of one adds no information, and becomes part of the add-on's mention.
    """
    result: list[Mention] = []
    index = 0
    while index < len(path):
        count, following = path[index], path[index + 1 : index + 1 + _MAX_MODIFIERS]
        addon = _find_counted_addon(count, following, text, menu)
        if addon is None:
            result.append(count)
            index += 1
            continue
        digits = count.candidates[0].value or max(parse_numbers(text.keys, count.start))[1]
        if digits == "1" or not digits.isdecimal():
            result.append(addon._replace(start=count.start, span=text.get_span(count.start, addon.stop)))
        else:
            qualifier = MentionCandidate(MentionType.QUALIFIER, "", digits)
            result += [text.make_mention(count.start, addon.start, qualifier), addon]
        index += 2 + following.index(addon)
    return result


def _find_counted_addon(
    count: Mention, following: list[Mention], text: TokenizedText, menu: Menu
) -> Mention | None:
    """Return the add-on among `following` that `count` counts, if any."""
    portions, candidate = load_vocabulary().portions, count.candidates[0]
    is_measure = candidate == _MEASURE  # "two slices", whose unit is a portion
    if not following or not (
        is_measure or (candidate.type is MentionType.NUMBER and candidate.label != POSTFIX)
    ):
        return None
    start = count.stop - is_measure
    if (
        candidate.value != "1"
        and following[0].start == start
        and text.keys[start] in ("extra", "more", "additional")
    ):
        start, following = following[0].stop, following[1:]
    if not following or _precedes_head(following):
        return None
    addon = following[0]
    gap = list(map(stem, text.keys[start : addon.start]))
    has_portion = bool(gap) and gap[0] in portions and gap[1:] in ([], ["of"])
    if not gap and candidate.label == ARTICLE:  # "an espresso shot"
        has_portion = not portions.isdisjoint(text.keys[addon.start : addon.stop])
    if not has_portion and (gap or is_measure or candidate.label == ARTICLE):
        return None
    previous_key = text.get_key(count.start - 1)
    if addon.candidates == (MentionCandidate(MentionType.FOOD, INGREDIENT),):
        return addon if has_portion or previous_key in ("with", "add") else None
    if any(other.type is not MentionType.ADDON for other in addon.candidates):
        return None
    label = addon.candidates[0].label
    # On a kind without a name, an add-on can stand for the item: "with two pepperoni".
    can_be_item = not menu.slots[label].countable and any(
        label in kind.slots and not kind.named_by for kind in menu.items.values()
    )
    if has_portion:
        return addon if not can_be_item or previous_key == "with" else None
    is_attached = previous_key in ("with", "add") or is_plural(text.keys[addon.stop - 1])
    return addon if is_attached and not can_be_item else None


def _precedes_head(mentions: list[Mention]) -> bool:
    """Return whether `mentions` starts with modifiers of an item name: "two vanilla lattes"."""
    for mention, successor in pairwise(mentions):
        if successor.start > mention.stop or successor.find_candidate(MentionType.NUMBER):
            break
        if successor.find_candidate(*_HEAD_TYPES):
            return True
    return False
