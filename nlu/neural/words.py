"""The input of word-level parsers, and conversion between character spans and word ranges."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from nlu.matching.tokens import PUNCTUATION_KEYS, Token, stem, stem_phrase, tokenize_keys
from nlu.menu import Menu
from nlu.trees import Span, Tree

MAX_WORDS = 96


class TrainingPair(NamedTuple):
    """An utterance and its trees, whose spans are word ranges [start, stop)."""

    words: tuple[str, ...]
    ongoing: bool
    """Whether there is a cart."""
    exr: Tree
    top: Tree | None
    """Has spans in place of words. None if the utterance does more than order items."""
    lossy: bool = False
    """Whether `top` is only the nearest tree, and resolves to another EXR."""


def select_words(tokens: Iterable[Token]) -> list[Token]:
    """Drop leading and repeated punctuation, such as what remains of a masked address."""
    words: list[Token] = []
    for token in tokens:
        if token.key not in PUNCTUATION_KEYS or (words and words[-1].key not in PUNCTUATION_KEYS):
            words.append(token)
    return words


def map_spans(tree: Tree, convert: Callable[[Span], Span | None]) -> Tree:
    children = tuple(
        child if isinstance(child, str) else map_spans(child, convert) for child in tree.children
    )
    return Tree(tree.label, children, tree.span and convert(tree.span))


def convert_to_word_ranges(tree: Tree, words: Sequence[Token]) -> Tree:
    starts, ends = [word.start for word in words], [word.end for word in words]

    def convert(span: Span) -> Span | None:
        start, stop = bisect_right(ends, span[0]), bisect_left(starts, span[1])
        return (start, stop) if start < stop else None

    return map_spans(tree, convert)


def convert_top_to_word_ranges(top: Tree, words: Sequence[Token]) -> Tree:
    """Return `top` without its words and without the nodes that cover no word."""

    def prune(node: Tree) -> Tree:
        return Tree(node.label, tuple(prune(child) for child in node.subtrees if child.span), node.span)

    return prune(convert_to_word_ranges(top, words))


def convert_to_character_spans(tree: Tree, words: Sequence[Token]) -> Tree:
    return map_spans(tree, lambda span: (words[span[0]].start, words[span[1] - 1].end))


def list_menu_phrases(menu: Menu) -> dict[str, list[str]]:
    """Return the phrases of each item kind and entry, display name first."""
    return {label: list(kind.all_phrases) for label, kind in menu.items.items()} | {
        f"{label} {value}": list(entry.all_phrases)
        for label, slot in menu.slots.items()
        for value, entry in slot.entries.items()
    }


class PhraseRewriter:
    """Replaces each phrase that was added to the menu after training by the name that the model knows."""

    def __init__(
        self, phrases: Mapping[str, Sequence[str]], trained_phrases: Mapping[str, Sequence[str]]
    ) -> None:
        self._replacements: dict[tuple[str, ...], tuple[str, ...] | None] = {
            stem_phrase(phrase): tokenize_keys(trained_phrases[key][0])
            for key in phrases
            for phrase in phrases[key]
            if phrase not in trained_phrases[key]
        }
        if self._replacements:  # a known phrase protects the new phrases inside it
            self._replacements |= {
                stem_phrase(each): None for known in trained_phrases.values() for each in known
            }
        self._max_length = max(map(len, self._replacements), default=0)

    def rewrite(self, words: list[Token]) -> list[Token]:
        """Each word of a replacement has the span of the whole phrase."""
        if not self._replacements:
            return words
        stems, start = tuple(stem(word.key) for word in words), 0
        rewritten: list[Token] = []
        while start < len(words):
            stops = range(min(start + self._max_length, len(words)), start, -1)
            stop = next((stop for stop in stops if stems[start:stop] in self._replacements), start + 1)
            if keys := self._replacements.get(stems[start:stop]):
                rewritten += [Token(key, words[start].start, words[stop - 1].end) for key in keys]
            else:
                rewritten += words[start:stop]
            start = stop
        return rewritten
