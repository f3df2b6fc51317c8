"""Partial and reordered names: "vinegar" for red wine vinegar, "chicken barbecue" for barbecue chicken."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from heapq import nsmallest
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from nlu.inflection import find_head_index, is_plural
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import (
    DISH,
    INGREDIENT,
    ON_MENU_TYPES,
    VALUE_TYPES,
    Mention,
    MentionCandidate,
    MentionType,
)
from nlu.matching.lexicon import Lexicon, PhraseSource, get_food_label
from nlu.matching.numbers import NUMBER_WORDS, parse_numbers
from nlu.matching.shorthand import is_number
from nlu.matching.tokenized_text import TokenizedText
from nlu.matching.tokens import PUNCTUATION_KEYS, stem, stem_phrase

if TYPE_CHECKING:
    from nlu.menu import Menu

PARTIAL_PENALTY = -0.15
MAX_PARTIAL_MATCHES = 200
"""The number of phrases that are examined for one span. It bounds the time on large menus."""

_FUNCTION_WORDS = frozenset(
    ("a", "an", "and", "of", "with", "the", "in", "on", "or", "de", *PUNCTUATION_KEYS)
)
_ANSWER_WORDS = frozenset(("the", "one", "a", "please", *PUNCTUATION_KEYS))


class Coverage(IntEnum):
    """Which words of a phrase a span contains. Lower is closer."""

    COMPLETE = 0  # all, possibly except a generic head: "vanilla" for vanilla syrup
    HEAD = 1  # the head noun: "curry" for green curry
    MODIFIERS = 2  # only modifiers: "tikka" for chicken tikka masala


class IndexedPhrase(NamedTuple):
    stems: tuple[str, ...]
    candidate: MentionCandidate
    is_variant: bool


class _ExactMatches:
    """The exact mentions of a text, by token index."""

    def __init__(self, mentions: list[Mention]) -> None:
        self.explained: set[int] = set()
        self.food: set[int] = set()
        self.by_start: dict[int, Mention] = {}
        self.by_stop: dict[int, Mention] = {}
        """The longest on-menu mention that starts or stops at each index."""
        for mention in sorted(mentions):
            indices = self.food if mention.find_candidate(MentionType.FOOD) else self.explained
            indices.update(range(mention.start, mention.stop))
            if mention.find_candidate(*ON_MENU_TYPES):
                self.by_start[mention.start] = mention
                self.by_stop.setdefault(mention.stop, mention)


class _Span:
    """A range of tokens that may be a partial name, and what its neighbors imply."""

    def __init__(self, text: TokenizedText, start: int, stop: int, exact: _ExactMatches) -> None:
        vocabulary = load_vocabulary()
        self.keys = text.keys[start:stop]
        self.words = [_get_stem(key) for key in self.keys if key not in _FUNCTION_WORDS]
        self.previous_key = previous = text.get_key(start - 1)
        self.left, self.right = left, right = exact.by_stop.get(start), exact.by_start.get(stop)
        self.food_label = get_food_label(self.keys)
        self.follows_food = start - 1 in exact.food and not left
        self.precedes_kind = bool(right and right.find_candidate(MentionType.KIND))
        self.precedes_food = bool(right and not self.precedes_kind) or stop in exact.food
        next_key = text.get_key(stop)
        self.is_final = (
            next_key in vocabulary.after_food or self.precedes_kind or (previous, next_key) == ("the", "one")
        )
        self.is_counted = (
            previous in ("the", "of", *vocabulary.articles)
            or is_number(previous)
            or bool(left and left.find_candidate(MentionType.OPTION))
        )
        is_requested = self.is_counted or (
            previous in vocabulary.before_counts and previous not in (",", "and")
        )
        self.is_item = self.precedes_kind or (is_requested and self.is_final)
        """Whether the span is where the name of an item would be."""
        self.expects_food = bool(
            is_requested
            or left
            or right
            or previous in vocabulary.before_food
            or previous in vocabulary.before_addons
        )


class PartialNameIndex:
    """An inverted index from word stems to the phrases of menu entries."""

    def __init__(self, menu: Menu, lexicon: Lexicon) -> None:
        self._vocabulary, self._lexicon = load_vocabulary(), lexicon
        self._phrases: list[IndexedPhrase] = []
        self._postings: dict[str, set[int]] = {}
        for entries in lexicon.entries.values():
            for keys, candidate, source in entries:
                if candidate.type in VALUE_TYPES and len(keys) > 1 and source <= PhraseSource.VARIANT:
                    stems = tuple(map(stem, keys))
                    for word in stems:
                        self._postings.setdefault(word, set()).add(len(self._phrases))
                    self._phrases.append(IndexedPhrase(stems, candidate, source is PhraseSource.VARIANT))
        self._generic_stems = {stem(word) for word in self._vocabulary.generic_heads} | {
            word for kind in menu.items.values() for word in stem_phrase(kind.name)[-1:]
        }
        self._kinds_by_slot = {
            slot: [label for label, kind in menu.items.items() if slot in kind.slots] for slot in menu.slots
        }

    def find_mentions(self, text: TokenizedText, exact_mentions: list[Mention]) -> Iterator[Mention]:
        """Yield a mention for each span whose words all occur in one phrase, unless it matched exactly."""
        exact, stems = _ExactMatches(exact_mentions), list(map(_get_stem, text.keys))
        for start, first_stem in enumerate(stems):
            if first_stem in _FUNCTION_WORDS or not (phrase_ids := self._postings.get(first_stem)):
                continue
            for stop in range(start + 1, len(stems) + 1):
                last_stem = stems[stop - 1]
                if last_stem == "of":  # "a shot of espresso" is an espresso shot
                    continue
                if stop > start + 1:
                    phrase_ids = phrase_ids & self._postings.get(last_stem, set())
                if not phrase_ids or last_stem in stems[start : stop - 1]:
                    break
                if last_stem not in _FUNCTION_WORDS and self._is_distinctive(text, start, stop, exact):
                    phrases = [self._phrases[index] for index in nsmallest(MAX_PARTIAL_MATCHES, phrase_ids)]
                    if candidates := self._select_candidates(_Span(text, start, stop, exact), phrases):
                        yield self._make_mention(text, start, stop, candidates)

    def _is_distinctive(self, text: TokenizedText, start: int, stop: int, exact: _ExactMatches) -> bool:
        """Return whether the span can identify an entry, and says more than its exact mentions do."""
        vocabulary, keys, previous = self._vocabulary, text.keys[start:stop], text.get_key(start - 1)
        if all(
            index in exact.explained or text.keys[index] in _FUNCTION_WORDS for index in range(start, stop)
        ):
            is_counted = previous in vocabulary.articles or is_number(previous)  # "a four cheese"
            return (
                is_counted and len(keys) > 1 and start not in exact.by_start and self._is_quantifier(keys[0])
            )
        if keys[1:] and (keys[-1] == "percent" or keys[-1] in vocabulary.generic_heads):
            return True
        if not keys[1:] and keys[0] in vocabulary.common_words:
            is_final = text.get_key(stop) in PUNCTUATION_KEYS
            if keys[0] in vocabulary.portions:  # "add a shot"
                return (
                    previous in vocabulary.articles
                    and text.get_key(start - 2) in ("add", "with")
                    and is_final
                )
            # "with whole", or the answer to "green or red?"
            return keys[0] in vocabulary.food_adjectives and (
                (previous == "with" and is_final)
                or _ANSWER_WORDS.issuperset(text.keys[:start] + text.keys[stop:])
            )
        return any(
            key.isalpha()
            and not (key in vocabulary.common_words or stem(key) in vocabulary.units or key in NUMBER_WORDS)
            and (keys[1:] or not key.endswith("ed"))
            for key in keys
        )

    def _is_quantifier(self, key: str) -> bool:
        is_qualifier = MentionType.QUALIFIER in self._lexicon.get_phrase_types(key)
        return is_qualifier or is_number(key) or key in ("no", "non", "without")

    def _select_candidates(self, span: _Span, phrases: list[IndexedPhrase]) -> list[MentionCandidate]:
        """Return the entries that fit `span` best."""
        candidates = {phrase.candidate for phrase in phrases}
        if not span.keys[1:] and any(
            not candidates.isdisjoint(other.candidates) for other in (span.left, span.right) if other
        ):
            return []  # the word repeats part of the adjacent name
        wants_name = span.is_item and (span.is_counted or not span.precedes_kind)
        ranks: dict[IndexedPhrase, tuple[bool, Coverage, bool]] = {}
        coverages = {phrase: self._measure_coverage(span.words, phrase) for phrase in phrases}
        # "Alfredo" ends "chicken Alfredo", but it is a modifier, as the entry's "Alfredo chicken" shows.
        modified = {
            phrase.candidate
            for phrase, coverage in coverages.items()
            if coverage is Coverage.MODIFIERS
            and len(phrase.stems) == 2
            and phrase.candidate.type is MentionType.ADDON
        }
        for phrase, coverage in coverages.items():
            if coverage is Coverage.HEAD and phrase.candidate in modified:
                coverage = Coverage.MODIFIERS
            if (
                self._fits_words(span, phrase, coverage)
                if span.words[1:]
                else self._fits_word(span, phrase, coverage, len(candidates) > 1)
            ):
                missing_words = set(phrase.stems).difference(span.words)
                is_special = not self._vocabulary.dietary_words.isdisjoint(missing_words) or (
                    phrase.stems[0] in missing_words
                    and phrase.candidate.type is MentionType.ADDON
                    and self._is_quantifier(phrase.stems[0])
                )
                ranks[phrase] = (
                    (phrase.candidate.type is MentionType.NAME) != wants_name,
                    coverage,
                    is_special,
                )
        if not ranks:
            return []
        best_rank = min(ranks.values())
        selected = [phrase.candidate for phrase, rank in ranks.items() if rank == best_rank]
        if (
            best_rank[1] is not Coverage.HEAD
        ):  # "a diet" fits diet cola as well as diet tea, whose head is generic
            siblings = (phrase.candidate for phrase in phrases if list(phrase.stems[:-1]) == span.words)
            selected += [candidate for candidate in siblings if candidate.label == selected[0].label]
        return list(dict.fromkeys(selected))

    def _fits_words(self, span: _Span, phrase: IndexedPhrase, coverage: Coverage) -> bool:
        """Return whether a span of several words can stand for `phrase`."""
        is_named_item = phrase.candidate.type is MentionType.NAME and span.is_item
        if not _is_subsequence(span.words, phrase.stems):
            # The "grilled" of "chicken grilled zucchini" belongs to the next word.
            modifies_next = span.precedes_food and span.keys[-1] in self._vocabulary.common_words
            return coverage is Coverage.COMPLETE and not modifies_next
        if " ".join(span.words) not in " ".join(phrase.stems):
            if self._is_quantifier(span.keys[0]):  # "extra sauce" is not extra hot sauce
                return coverage is Coverage.COMPLETE or (is_named_item and not is_number(span.keys[0]))
            if span.food_label:  # "Thai tea" is Thai iced tea, but "green tea" is not green cold steep tea
                return coverage is Coverage.COMPLETE or set(
                    phrase.stems
                ) <= self._vocabulary.food_options.union(span.words)
        return coverage is not Coverage.MODIFIERS or not span.food_label or is_named_item

    def _fits_word(self, span: _Span, phrase: IndexedPhrase, coverage: Coverage, has_rivals: bool) -> bool:
        """Return whether a span of one word can stand for `phrase`."""
        key, is_name = span.keys[0], phrase.candidate.type is MentionType.NAME
        if phrase.is_variant and coverage is not Coverage.COMPLETE and not span.food_label:
            return False
        is_item = span.is_item or (span.is_final and span.food_label is not None and is_plural(key))
        if coverage is Coverage.HEAD and span.food_label:  # "yellow curry" is not green curry
            is_modified = span.previous_key in self._vocabulary.food_adjectives or self._is_foreign(
                span.previous_key
            )
            is_other_food = (is_modified and not span.left) or (is_name and span.follows_food)
            return not is_other_food and (is_item or span.food_label == DISH or not is_name)
        if is_name:
            return is_item and (coverage is not Coverage.MODIFIERS or span.food_label != DISH)
        if coverage is Coverage.MODIFIERS:  # only to ask which was meant
            return has_rivals and span.expects_food and span.is_final and not span.food_label
        if coverage is Coverage.HEAD and span.left and span.left.find_candidate(MentionType.ADDON):
            return False  # "pepperoni lovers" is not meat lovers
        is_isolated = span.is_final or span.right is not None or key not in self._vocabulary.common_words
        return span.food_label is not None or (span.expects_food and is_isolated)

    def _is_foreign(self, key: str) -> bool:
        """Return whether `key` is a content word that no phrase of the menu or the food list contains."""
        known_words = (self._vocabulary.common_words, self._lexicon.menu_words, self._lexicon.food_words)
        return key.isalpha() and not is_number(key) and not any(key in words for words in known_words)

    def _measure_coverage(self, words: list[str], phrase: IndexedPhrase) -> Coverage:
        missing = set(phrase.stems).difference(words, _FUNCTION_WORDS)
        head = phrase.stems[find_head_index(phrase.stems)]
        if not missing or (missing == {head} and head in self._generic_stems):
            return Coverage.COMPLETE
        if head not in missing:
            return Coverage.HEAD
        modifiers = phrase.stems[: phrase.stems.index(head)]  # "tomato" for fresh tomato salsa
        is_inner_head = head in self._generic_stems and modifiers[-1:] == (words[-1],)
        return Coverage.HEAD if is_inner_head and (words[1:] or get_food_label(words)) else Coverage.MODIFIERS

    def _make_mention(
        self, text: TokenizedText, start: int, stop: int, candidates: list[MentionCandidate]
    ) -> Mention:
        """Return a mention of the candidates, or one with `options` if one item kind takes two of them."""
        kinds = [self._kinds_by_slot[candidate.label] for candidate in candidates]
        if all(set(first).isdisjoint(second) for first, second in combinations(kinds, 2)):
            return text.make_mention(start, stop, *candidates, score=PARTIAL_PENALTY)
        if candidates[0].type is MentionType.NAME:
            labels = dict.fromkeys(label for slot_kinds in kinds for label in slot_kinds)
            placeholders = [MentionCandidate(MentionType.KIND, label) for label in labels]
        else:
            placeholders = [MentionCandidate(MentionType.FOOD, INGREDIENT)]
        return text.make_mention(start, stop, *placeholders, score=PARTIAL_PENALTY)._replace(
            options=tuple(candidates)
        )


def _get_stem(key: str) -> str:
    return next(parse_numbers([key], 0), (0, key))[1] if key in NUMBER_WORDS else stem(key)


def _is_subsequence(words: list[str], phrase: tuple[str, ...]) -> bool:
    remaining = iter(phrase)
    return all(word in remaining for word in words)
