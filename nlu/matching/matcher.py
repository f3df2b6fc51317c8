"""The matcher's pipeline, from text to a lattice of mentions."""

from collections.abc import Iterator

from nlu import limits
from nlu.errors import InputError
from nlu.inflection import is_plural
from nlu.matching.coordination import find_implied_heads, find_shared_heads
from nlu.matching.counts import (
    drop_non_counts,
    drop_numbers_in_names,
    find_numbers,
    label_addon_counts,
    label_line_numbers,
    label_trailing_counts,
)
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import ON_MENU_TYPES, Lattice, Mention, MentionCandidate, MentionType
from nlu.matching.lexicon import Lexicon, encode_key
from nlu.matching.normalization import HESITATION, PHONETIC_PENALTY, TokenEdge, TokenNormalizer
from nlu.matching.off_menu import label_off_menu_food
from nlu.matching.partial import PartialNameIndex
from nlu.matching.selection import (
    drop_compositional_mentions,
    drop_false_starts,
    drop_idiom_mentions,
    merge_stutters,
    select_best_path,
)
from nlu.matching.tokenized_text import TokenizedText
from nlu.menu import Menu

INFLECTION_PENALTY, COMMA_PENALTY = -0.05, -1.5


class Matcher:
    def __init__(self, menu: Menu) -> None:
        self.menu, self._vocabulary = menu, load_vocabulary()
        self._lexicon = Lexicon(menu)
        self._normalizer = TokenNormalizer(self._lexicon)
        self._partial_names = PartialNameIndex(menu, self._lexicon)

    def match(self, text: str, spoken: bool = False) -> Lattice:
        """Return the lattice of `text`. If `spoken`, dictionary words also match menu words phonetically."""
        if len(text) > limits.MAX_ORDER_CHARACTERS:
            raise InputError(
                f"the order is longer than the limit of {limits.MAX_ORDER_CHARACTERS:,} characters"
            )
        tokenized, edges = self._normalizer.normalize(text, spoken)
        mentions = self._find_mentions(tokenized, edges, spoken)
        initial_path = select_best_path(mentions, len(edges))
        path = sorted(initial_path + self._find_unknown_words(initial_path, tokenized))
        path = merge_stutters(drop_false_starts(path, tokenized.keys), tokenized)
        path = label_off_menu_food(path, tokenized, self.menu)
        path = label_trailing_counts(label_line_numbers(path, tokenized), tokenized)
        path = label_addon_counts(drop_numbers_in_names(path, tokenized), tokenized, self.menu)
        # A parser may choose an overlapping alternative, except where the context decided the meaning.
        decided = {
            index
            for mention in set(initial_path)
            .symmetric_difference(path)
            .union(mention for mention in path if mention.find_candidate(MentionType.FOOD))
            for index in range(mention.start, mention.stop)
        }
        alternatives = [
            mention for mention in mentions if decided.isdisjoint(range(mention.start, mention.stop))
        ]
        return Lattice(text, tuple(tokenized.tokens), tuple(sorted({*path, *alternatives})), tuple(path))

    def _find_mentions(
        self, text: TokenizedText, edges: list[list[TokenEdge]], spoken: bool
    ) -> list[Mention]:
        """Return the best mention for each token range that has one."""
        by_range: dict[tuple[int, int], Mention] = {}
        for start, start_edges in enumerate(edges):
            for mention in (
                *self._find_phrases(text, edges, start, spoken),
                *find_numbers(text, start_edges, start, self._lexicon),
            ):
                existing = by_range.get((start, mention.stop))
                if not existing or mention.score > existing.score:
                    by_range[start, mention.stop] = mention
        for find_inexact in (self._find_elided_heads, self._partial_names.find_mentions):
            for mention in list(find_inexact(text, list(by_range.values()))):
                existing = by_range.get((mention.start, mention.stop))
                if not existing or existing.find_candidate(MentionType.FOOD):
                    by_range[mention.start, mention.stop] = mention
        mentions = drop_compositional_mentions(drop_idiom_mentions(list(by_range.values()), text.keys), text)
        return drop_non_counts(mentions, text)

    def _find_elided_heads(self, text: TokenizedText, mentions: list[Mention]) -> Iterator[Mention]:
        yield from find_shared_heads(mentions, text, self._lexicon)
        yield from find_implied_heads(mentions, text, self._lexicon)

    def _find_phrases(
        self, text: TokenizedText, edges: list[list[TokenEdge]], start: int, spoken: bool
    ) -> Iterator[Mention]:
        """Yield the lexicon phrases that begin at token `start`, by depth-first search over `edges`."""
        lexicon, keys = self._lexicon, text.keys
        stack: list[tuple[int, str, tuple[TokenEdge, ...]]] = [(start, "", ())]
        while stack:
            index, prefix, prefix_edges = stack.pop()
            if prefix_edges and (
                text.get_key(index) == HESITATION or (spoken and text.get_key(index) == ",")
            ):
                stack.append((index + 1, prefix, prefix_edges))
            for edge in edges[index] if index < len(keys) else ():
                code, path = prefix + encode_key(edge.key), (*prefix_edges, edge)
                if code in lexicon.prefixes:
                    stack.append((edge.stop, code, path))
                if code in lexicon.entries and (result := self._resolve_phrase(code, path)):
                    candidates, score = result
                    skipped_commas = keys[start : edge.stop].count(",") - code.count(",")
                    yield text.make_mention(
                        start, edge.stop, *candidates, score=score + COMMA_PENALTY * skipped_commas
                    )

    def _resolve_phrase(
        self, code: str, path: tuple[TokenEdge, ...]
    ) -> tuple[list[MentionCandidate], float] | None:
        """Return the candidates and score of the entries for `code`, or None if `path` is a false match."""
        keys, entries = tuple(edge.key for edge in path), self._lexicon.entries[code]
        common_words, score = self._vocabulary.common_words, sum(edge.score for edge in path)
        if exact := [entry for entry in entries if entry.keys == keys]:
            exact_types = {entry.candidate.type for entry in exact}
            entries = exact + [entry for entry in entries if entry.candidate.type not in exact_types]
        elif (
            common_words.issuperset(keys)
            and keys[-1] not in self._vocabulary.generic_heads
            and not any(keys[:-1] == entry.keys[:-1] and is_plural(keys[-1]) for entry in entries)
        ):
            return None  # "be an" is not "bean", and "green" is not "greens"
        else:
            score += INFLECTION_PENALTY
        guesses = [edge for edge in path if edge.score <= PHONETIC_PENALTY]
        if guesses and entries[0].candidate.type not in ON_MENU_TYPES:
            return None
        if any(edge.requires_context for edge in guesses) and not self._has_context(path, guesses):
            return None
        return list(dict.fromkeys(entry.candidate for entry in entries)), score

    def _has_context(self, path: tuple[TokenEdge, ...], guesses: list[TokenEdge]) -> bool:
        """Return whether the exact words of `path` are specific enough to support its one guessed word."""
        common_words, adjectives = self._vocabulary.common_words, self._vocabulary.food_adjectives
        exact_keys = [edge.key for edge in path if edge not in guesses]
        is_specific = any(key not in common_words for key in exact_keys)
        is_modified = not adjectives.isdisjoint(exact_keys) and (
            len(path) > 2 or guesses[0].key not in common_words
        )
        return len(guesses) == 1 and (is_specific or is_modified)

    def _find_unknown_words(self, path: list[Mention], text: TokenizedText) -> list[Mention]:
        covered = {index for mention in path for index in range(mention.start, mention.stop)}
        return [
            text.make_mention(index, index + 1, MentionCandidate(MentionType.UNKNOWN))
            for index, key in enumerate(text.keys)
            if index not in covered and not self._normalizer.is_known(key)
        ]
