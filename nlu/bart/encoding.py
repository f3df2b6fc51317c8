"""The network's input: one position for each mention and for each token outside a mention.

Features describe a mention's role in the menu, never its identity, so the same weights serve any menu.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlu.bart.decisions import STEP_TYPES
from nlu.cart import is_announced
from nlu.context import DialogueContext
from nlu.inflection import is_plural
from nlu.matching.lattice import (
    ARTICLE,
    DISH,
    ON_MENU_TYPES,
    POSTFIX,
    VALUE_TYPES,
    Lattice,
    Mention,
    MentionType,
)
from nlu.menu import Menu
from nlu.menu.model import DISH_GROUP

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"
WINDOW_SIZE, WINDOW_MARGIN = 64, 16
"""Longer input is read in overlapping windows, so that time is linear in its length."""
_MAX_EARLIER_MENTIONS = 8
_MIN_EXACT_SCORE = -0.5

MENTION_FEATURES = (
    *("article", "postfix", "one", "dish", "plural", "qualifiable", "grouped", "halves", "required"),
    *("plain item", "said before", "same slot as last", "same item as last", "other item than last"),
    *("inexact", "count qualifier"),
)
STATE_FEATURES = (
    *("slot question", "other question", "announced line", "several items", "several lines"),
    *("in cart", "answers question"),
)
FEATURES = (*map(str, MentionType), "ongoing", *MENTION_FEATURES, *STATE_FEATURES)
"""Checkpoints store these names. Loading matches the feature embeddings by name."""
_FEATURE_BITS = {name: 1 << index for index, name in enumerate(FEATURES)}
_BIT_VALUES = np.array(list(_FEATURE_BITS.values()))
ON_MENU_MASK = sum(_FEATURE_BITS[mention_type] for mention_type in ON_MENU_TYPES)
STATE_MASK = sum(_FEATURE_BITS[name] for name in STATE_FEATURES)


class InputPosition(NamedTuple):
    first_word_id: int
    last_word_id: int
    feature_bits: int
    step_type: int
    """An index into STEP_TYPES, or -1 where the decoder takes no step."""


class InputWindow(NamedTuple):
    positions: Sequence[InputPosition]
    first_step: int
    output_steps: slice
    """The steps that this window decides. The others are context."""


class PointerBatch(NamedTuple):
    word_ids: NDArray[np.int64]  # (batch, positions, 2)
    features: NDArray[np.bool_]  # (batch, positions, features)
    position_mask: NDArray[np.bool_]  # (batch, positions)
    step_positions: NDArray[np.int64]  # (batch, steps)
    step_types: NDArray[np.int64]  # (batch, steps)


def _pack_features(features: Mapping[str, object]) -> int:
    return sum(_FEATURE_BITS[name] for name, is_set in features.items() if is_set)


class FeatureEncoder:
    def __init__(self, menu: Menu, vocabulary: Mapping[str, int]) -> None:
        self._menu, self._vocabulary = menu, vocabulary
        self._kinds_by_label = {
            slot: {label for label, kind in menu.items.items() if slot in kind.slots} for slot in menu.slots
        }
        self._kinds_by_label |= {label: {label} for label in menu.items}
        self._required_slots = {slot for kind in menu.items.values() for slot in kind.required}
        self._kinds_without_addons = {
            label
            for label, kind in menu.items.items()
            if not any(menu.slots[slot].many for slot in kind.slots if slot != kind.named_by)
        }

    def encode(self, lattice: Lattice, context: DialogueContext) -> list[InputPosition]:
        unknown_id, begin_id, end_id = (self._vocabulary[word] for word in (UNKNOWN, BEGIN, END))
        ids = [self._vocabulary.get(token.key, unknown_id) for token in lattice.tokens]
        state_bits = self._encode_state(context)
        positions = [InputPosition(begin_id, begin_id, state_bits, 0)]
        token_index = 0
        earlier: list[Mention] = []
        for mention in lattice.best_path:
            positions += [InputPosition(id_, id_, state_bits, -1) for id_ in ids[token_index : mention.start]]
            bits = state_bits | self._encode_mention(mention, lattice, earlier, context)
            step_type = STEP_TYPES.index(mention.candidates[0].type)
            positions.append(InputPosition(ids[mention.start], ids[mention.stop - 1], bits, step_type))
            token_index = mention.stop
            if bits & ON_MENU_MASK:
                earlier = [*earlier, mention][-_MAX_EARLIER_MENTIONS:]
        positions += [InputPosition(id_, id_, state_bits, -1) for id_ in ids[token_index:]]
        return [*positions, InputPosition(end_id, end_id, state_bits, 0)]

    def _encode_state(self, context: DialogueContext) -> int:
        """Return the features that are set at every position."""
        return _pack_features(
            {
                "ongoing": context.ongoing,
                "slot question": context.question_slot,
                "other question": context.question and not context.question_slot,
                "announced line": any(is_announced(line, self._menu) for line in context.cart),
                "several items": any(line.number > 1 for line in context.cart),
                "several lines": len(context.cart) > 1,
            }
        )

    def _encode_mention(
        self, mention: Mention, lattice: Lattice, earlier: list[Mention], context: DialogueContext
    ) -> int:
        mention_type, label, value = mention.candidates[0]
        features: dict[str, object] = {candidate.type: True for candidate in mention.candidates}
        features |= {
            "article": mention_type is MentionType.NUMBER and label == ARTICLE,
            "postfix": mention_type is MentionType.NUMBER and label == POSTFIX,
            "one": mention_type is MentionType.NUMBER and value == "1",
            "dish": mention_type is MentionType.FOOD and label == DISH,
            "plural": is_plural(lattice.tokens[mention.stop - 1].key),
            "inexact": mention.score < _MIN_EXACT_SCORE,
            "count qualifier": mention_type is MentionType.QUALIFIER and value.isdecimal(),
        }
        if mention_type in VALUE_TYPES:
            slot, group = self._menu.slots[label], self._menu.get_entry(label, value).group
            features |= {
                "qualifiable": slot.qualifiable,
                "halves": slot.halves,
                "required": label in self._required_slots,
                "dish": group == DISH_GROUP,
                "grouped": group not in (None, DISH_GROUP),
                "answers question": label == context.question_slot,
            }
        if kinds := self._find_kinds(mention):
            features |= {
                "plain item": kinds <= self._kinds_without_addons,
                "said before": any(other.candidates == mention.candidates for other in earlier),
                "in cart": context.is_in_cart(mention),
            }
            if earlier:
                shares_kind = bool(kinds & self._find_kinds(earlier[-1]))
                features |= {
                    "same item as last": shares_kind,
                    "other item than last": not shares_kind,
                    "same slot as last": earlier[-1].candidates[0].label == label,
                }
        return _pack_features(features)

    def _find_kinds(self, mention: Mention) -> set[str]:
        labels = [candidate.label for candidate in mention.candidates if candidate.type in ON_MENU_TYPES]
        return {kind for label in labels for kind in self._kinds_by_label[label]}


def split_windows(positions: Sequence[InputPosition]) -> list[InputWindow]:
    """Return overlapping windows whose `output_steps` cover each step once, in order."""

    def count_steps(start: int, stop: int) -> int:
        return sum(position.step_type >= 0 for position in positions[start:stop])

    windows: list[InputWindow] = []
    start = output_start = first_step = 0
    while output_start < len(positions):
        stop = start + WINDOW_SIZE
        output_stop = stop if stop >= len(positions) else stop - WINDOW_MARGIN
        output_steps = slice(count_steps(start, output_start), count_steps(start, output_stop))
        if output_steps.start < output_steps.stop:
            windows.append(InputWindow(positions[start:stop], first_step, output_steps))
        first_step += count_steps(start, output_stop - WINDOW_MARGIN)
        start, output_start = output_stop - WINDOW_MARGIN, output_stop
    return windows


def collate_batch(
    windows: Sequence[InputWindow], min_row_count: int = 1, min_length: int = 1
) -> PointerBatch:
    """Pad `windows` to one length. Positions and steps are both padded to at least `min_length`."""
    steps = [
        [(index, position.step_type) for index, position in enumerate(positions) if position.step_type >= 0]
        for positions, _, _ in windows
    ]
    row_count = max(len(windows), min_row_count)
    length = max(min_length, *(len(window.positions) for window in windows))
    position_table = np.zeros((row_count, length, 4), np.int64)
    position_mask = np.zeros((row_count, length), np.bool_)
    step_table = np.zeros((row_count, max(min_length, *map(len, steps)), 2), np.int64)
    for row, (window, window_steps) in enumerate(zip(windows, steps, strict=True)):
        position_table[row, : len(window.positions)] = window.positions
        position_mask[row, : len(window.positions)] = True
        step_table[row, : len(window_steps)] = window_steps
    return PointerBatch(
        position_table[..., :2].copy(),
        position_table[..., 2, None] & _BIT_VALUES > 0,
        position_mask,
        step_table[..., 0].copy(),
        step_table[..., 1].copy(),
    )
