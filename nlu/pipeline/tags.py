"""Conversion between a TOP token sequence and the flat BIO tags of the two taggers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, takewhile
from typing import NamedTuple

from nlu.labels import COMPLEX, HALF, NOT
from nlu.neural.linearization import CLOSE_ID, END_ID, OutputVocabulary
from nlu.trees import Span, Tree

OUTSIDE, INSIDE, UNSUPPORTED = range(3)
"""An intent's B tag is the id of its opening symbol. UNSUPPORTED tags the start of the utterance."""
_FIRST_BEGIN_TAG = 2
_WRAPPERS = [each for count in range(4) for each in combinations((HALF, NOT, COMPLEX), count)]


class Segment(NamedTuple):
    opening_id: int
    span: Span
    context: Span
    """The span with the adjacent words that are in no intent. A refusal can be among them."""


def count_entity_tags(symbol_count: int) -> int:
    return _FIRST_BEGIN_TAG + symbol_count * sum(len(wrappers) + 1 for wrappers in _WRAPPERS)


class TagSet:
    """An entity's B tag is its path below the intent, and how much of it is shared with the last entity."""

    def __init__(self, vocabulary: OutputVocabulary) -> None:
        self._vocabulary = vocabulary
        self._paths = [
            ((*map(vocabulary.get_opening_id, wrappers), opening_id), shared_depth)
            for opening_id in range(len(vocabulary))
            for wrappers in _WRAPPERS
            for shared_depth in range(len(wrappers) + 1)
        ]
        self._tags = {path: tag for tag, path in enumerate(self._paths, _FIRST_BEGIN_TAG)}

    def encode_tags(self, token_ids: Sequence[int], word_count: int) -> tuple[list[int], list[int]]:
        """Return the intent tag and the entity tag of each word."""
        intent_tags, entity_tags = [OUTSIDE] * word_count, [OUTSIDE] * word_count
        for item in self._vocabulary.build_tree(token_ids).subtrees:
            _tag_span(intent_tags, item, self._vocabulary.get_opening_id(item.label))
            previous: tuple[Tree, ...] = ()
            for path in _iterate_paths(item):
                shared_depth = sum(node is other for node, other in zip(path, previous, strict=False))
                ids = tuple(self._vocabulary.get_opening_id(node.label) for node in path)
                _tag_span(entity_tags, path[-1], self._tags[ids, shared_depth])
                previous = path
        return intent_tags, entity_tags

    def decode_tags(self, segments: Sequence[Segment], entity_tags: Sequence[int]) -> list[int]:
        """Return the TOP token sequence. An I tag that follows no B tag is read as O."""
        opening_ids = {segment.span[0]: segment.opening_id for segment in segments}
        stops = {segment.span[1] for segment in segments}
        ids: list[int] = []
        stack: list[int] = []
        is_in_slot = False

        def move_to(depth: int, openings: Sequence[int] = ()) -> None:
            ids.extend([CLOSE_ID] * (len(stack) - depth) + list(openings))
            stack[depth:] = openings

        outside_ids: list[int] = []  # held back until it is known which wrappers they are in
        for index, tag in enumerate(entity_tags):
            if index in stops or index in opening_ids:
                move_to(min(len(stack), 1))
                ids += outside_ids
                move_to(0, [opening_ids[index]] if index in opening_ids else [])
                outside_ids, is_in_slot = [], False
            if stack and tag >= _FIRST_BEGIN_TAG:
                path, shared_depth = self._paths[tag - _FIRST_BEGIN_TAG]
                pairs = zip(path[:shared_depth], stack[1:], strict=False)
                shared_depth = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
                move_to(1 + shared_depth)
                ids += outside_ids
                move_to(len(stack), path[shared_depth:])
                outside_ids, is_in_slot = [], True
            is_in_slot = is_in_slot and tag != OUTSIDE
            (ids if is_in_slot or not stack else outside_ids).append(len(self._vocabulary) + index)
        move_to(min(len(stack), 1))
        ids += outside_ids
        move_to(0)
        return [*ids, END_ID]


def find_segments(intent_tags: Sequence[int]) -> list[Segment]:
    """An I tag extends the last intent, also across O tags."""
    spans: list[Span] = []
    for index, tag in enumerate(intent_tags):
        if tag > UNSUPPORTED:
            spans.append((index, index + 1))
        elif tag == INSIDE and spans:
            spans[-1] = (spans[-1][0], index + 1)
    lower_bounds, upper_bounds = (
        [0, *(stop for _, stop in spans)],
        [*(start for start, _ in spans), len(intent_tags)],
    )
    return [
        Segment(intent_tags[span[0]], span, (lower_bounds[index], upper_bounds[index + 1]))
        for index, span in enumerate(spans)
    ]


def _tag_span(tags: list[int], node: Tree, begin_tag: int) -> None:
    if node.span:
        tags[slice(*node.span)] = [begin_tag] + [INSIDE] * (node.span[1] - node.span[0] - 1)


def _iterate_paths(node: Tree) -> Iterator[tuple[Tree, ...]]:
    for child in node.subtrees:
        yield from ((child, *path) for path in _iterate_paths(child)) if child.subtrees else [(child,)]
