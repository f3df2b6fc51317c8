"""Trees as token sequences: one token for each constructor, entity and copied word.

All spans in this module are word ranges [start, stop).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from nlu.cart.acts import ANOTHER, MULTIPLES
from nlu.labels import (
    COMPLEX,
    DROP,
    EDIT_ACTS,
    EXTRA,
    HALF,
    KIND,
    LIGHT,
    NOT,
    NUMBER,
    ORDER,
    QUANTITY,
    TARGET,
    WHICH,
    Act,
)
from nlu.matching.language import load_vocabulary
from nlu.menu import Menu
from nlu.parsing import Notation
from nlu.trees import Span, Tree, canonicalize, merge_spans, read_tree

MAX_NUMBER = 100
"""An order with a larger count is unsupported."""
MAX_ADDON_COUNT = 9
EDIT_LABELS = (*EDIT_ACTS, Act.CONFIRM)
COMMAND_LABELS = (Act.CLEAR, Act.UNDO, Act.REDO, Act.CHECKOUT, Act.YES, Act.NO, Act.ASK_CART, Act.ASK_TOTAL)

_SPECIAL_SYMBOLS = ("<end>", ")", "<unsupported>", "<exr>", "<top>", "<decoupled>")
END_ID, CLOSE_ID, UNSUPPORTED_ID = range(3)
START_IDS = {Notation.EXR: 3, Notation.TOP: 4, Notation.DECOUPLED: 5}


class OutputVocabulary:
    """A symbol is a special token, an opening such as "(NOT", or a leaf such as "(TOPPING HAM )".

    An id of `len(symbols) + index` copies the word at `index`. The root has no opening; END_ID closes it.
    """

    def __init__(self, symbols: Sequence[str]) -> None:
        self.symbols = list(symbols)
        self.leaves = {index: read_tree(each) for index, each in enumerate(symbols) if each.endswith(" )")}
        self.openings = {
            index: each[1:]
            for index, each in enumerate(symbols)
            if each[0] == "(" and index not in self.leaves
        }
        self._opening_ids = {label.upper(): index for index, label in self.openings.items()}
        self._opening_ids["COMPLEX"] = self._opening_ids[COMPLEX]
        self._leaf_ids = {canonicalize(leaf): index for index, leaf in self.leaves.items()}
        self._leaf_id_cache = {leaf: index for index, leaf in self.leaves.items()}
        self._leaf_labels = {leaf.label.upper() for leaf in self.leaves.values()}

    @classmethod
    def from_menu(cls, menu: Menu) -> Self:
        counts = range(2, MAX_ADDON_COUNT + 1) if any(slot.countable for slot in menu.slots.values()) else ()
        labels = (*menu.items, *menu.slots, NUMBER, QUANTITY, NOT, COMPLEX, HALF, TARGET, DROP, *EDIT_LABELS)
        leaf_values: dict[str, Sequence[object]] = {
            **{label: list(slot.entries) for label, slot in menu.slots.items()},
            NUMBER: range(1, MAX_NUMBER + 1),
            QUANTITY: list(dict.fromkeys((EXTRA, LIGHT, *menu.qualifiers, *counts))),
            KIND: list(menu.items),
            WHICH: [*(each for each in load_vocabulary().selectors if each != ANOTHER), *MULTIPLES],
            Act.ASK_OPTIONS: [*menu.slots, *menu.items],
        }
        leaves = [f"({label} {value} )" for label, values in leaf_values.items() for value in values]
        commands = [f"({label} )" for label in (*COMMAND_LABELS, Act.ASK_OPTIONS)]
        return cls([*_SPECIAL_SYMBOLS, *(f"({label}" for label in labels), *leaves, *commands])

    def __len__(self) -> int:
        return len(self.symbols)

    def get_opening_id(self, label: str) -> int:
        """Return UNSUPPORTED_ID if `label` is not in the vocabulary."""
        return self._opening_ids.get(label.upper(), UNSUPPORTED_ID)

    def linearize_exr(self, exr: Tree) -> tuple[list[int], list[Span | None]]:
        """Return the ids and the span of each. A symbol that the vocabulary lacks becomes UNSUPPORTED_ID.

        Inside an item, NUMBER comes first and the other children follow in the order of their spans.
        """
        ids: list[int] = []
        spans: list[Span | None] = []

        def append_node(node: Tree) -> None:
            spans.append(node.span)
            if node.label.upper() in self._leaf_labels:
                leaf_id = self._leaf_id_cache.get(node)
                ids.append(leaf_id or self._leaf_ids.get(canonicalize(node), UNSUPPORTED_ID))
                return
            ids.append(self.get_opening_id(node.label))
            for child in sorted(node.subtrees, key=_get_sort_key):
                append_node(child)
            ids.append(CLOSE_ID)
            spans.append(None)

        for child in exr.subtrees:
            append_node(child)
        return [*ids, END_ID], [*spans, None]

    def linearize_top(self, top: Tree, word_count: int, decoupled: bool = False) -> list[int]:
        """`top` has spans in place of words. With `decoupled`, only words in innermost slots are copied."""

        def iterate_ids(node: Tree, span: Span, depth: int) -> Iterator[int]:
            copies_words = not decoupled or (depth > 1 and not node.subtrees)
            index = span[0]
            for child in node.subtrees:
                assert child.span
                yield from range(len(self) + index, len(self) + child.span[0]) if copies_words else ()
                yield self.get_opening_id(child.label)
                yield from iterate_ids(child, child.span, depth + 1)
                yield CLOSE_ID
                index = child.span[1]
            yield from range(len(self) + index, len(self) + span[1]) if copies_words else ()

        return [*iterate_ids(top, (0, word_count), 0), END_ID]

    def build_tree(self, ids: Sequence[int], spans: Sequence[Span | None] = ()) -> Tree:
        """Return the tree of a well-formed sequence. A node's span covers its children and copied words."""
        stack: list[tuple[str, list[Tree], list[Span | None]]] = [(ORDER, [], [])]
        for position, token_id in enumerate(ids):
            span = spans[position] if spans else None
            if token_id in self.openings:
                stack.append((self.openings[token_id], [], [span]))
                continue
            if leaf := self.leaves.get(token_id):
                stack[-1][1].append(Tree(leaf.label, leaf.children, span))
            elif token_id == CLOSE_ID:
                label, children, covered_spans = stack.pop()
                span = merge_spans(covered_spans)
                stack[-1][1].append(Tree(label, tuple(children), span))
            elif token_id >= len(self):
                span = (token_id - len(self), token_id - len(self) + 1)
            stack[-1][2].append(span)
        return Tree(ORDER, tuple(stack[0][1]))

    def format_tokens(self, ids: Sequence[int], words: Sequence[str]) -> str:
        """Return the bracket notation of any sequence, well-formed or not."""
        table = [")", *self.symbols[1:], *words]
        parts = [table[token_id] if token_id < len(table) else "<past the end>" for token_id in ids]
        return " ".join([f"({ORDER}", *parts])


def _get_sort_key(node: Tree) -> tuple[bool, bool, float]:
    return (
        node.label != TARGET,
        node.label not in (NUMBER, QUANTITY),
        node.span[0] if node.span else float("inf"),
    )
