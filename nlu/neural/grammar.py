"""Which token may follow which: a pushdown automaton over the output vocabulary, built lazily from a menu.

A complete EXR sequence that it accepts is valid on the menu. A TOP sequence also copies the words in order.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from nlu.labels import COMPLEX, DROP, HALF, KIND, NOT, NUMBER, ORDER, QUANTITY, TARGET, WHICH, Act
from nlu.menu import Menu
from nlu.neural.linearization import (
    CLOSE_ID,
    COMMAND_LABELS,
    EDIT_LABELS,
    END_ID,
    UNSUPPORTED_ID,
    OutputVocabulary,
)
from nlu.parsing import Notation

_COUNT = "<count>"
"""The label of a QUANTITY whose value is a number, which only countable slots take."""
_VALUE = "<value>"
"""Marks in `_Frame.used` that the node has a slot value."""
_SECOND_HALF = "<second half>"
_SINGLE_CHILDREN: dict[str, tuple[str, ...]] = {
    TARGET: (NUMBER, KIND, WHICH),
    **dict.fromkeys(EDIT_LABELS, (NUMBER, KIND, TARGET, DROP)),
}


class GrammarState(Protocol):
    @property
    def is_final(self) -> bool: ...

    def advance(self, token_id: int) -> GrammarState | None:
        """Return the state after `token_id`, or None if the token is not allowed here."""


class _Frame(NamedTuple):
    """An open node."""

    label: str
    slots: frozenset[str]
    """The slots whose values may still be added to it."""
    used: frozenset[str] = frozenset()


_Stack = tuple[_Frame, ...]


class OutputGrammar:
    def __init__(self, menu: Menu, vocabulary: OutputVocabulary) -> None:
        self.menu, self.vocabulary = menu, vocabulary
        self._slots_under = {
            label: frozenset(key for key, slot in menu.slots.items() if getattr(slot, flag))
            for label, flag in (
                (NOT, "negatable"),
                (COMPLEX, "qualifiable"),
                (HALF, "halves"),
                (_COUNT, "countable"),
            )
        }
        self._exr_states: dict[_Stack, _ExrState] = {}

    def get_start_state(self, notation: Notation, word_count: int) -> GrammarState:
        stack = (_Frame(ORDER, frozenset()),)
        if notation is Notation.EXR:
            return _DistinctLeavesState(self.get_exr_state(stack), self.vocabulary)
        return _TopState(self, notation is Notation.DECOUPLED, word_count, stack)

    def accepts(self, notation: Notation, word_count: int, token_ids: Iterable[int]) -> bool:
        state: GrammarState | None = self.get_start_state(notation, word_count)
        for token_id in token_ids:
            state = state and state.advance(token_id)
        return state is not None and state.is_final

    def get_exr_state(self, stack: _Stack) -> _ExrState:
        return self._exr_states.get(stack) or self._exr_states.setdefault(stack, _ExrState(self, stack))

    def open_node(self, stack: _Stack, label: str) -> _Stack | None:
        *outer, frame = stack
        slots, marker = frame.slots, label
        if frame.label == ORDER:
            if label not in self.menu.items and label not in EDIT_LABELS:
                return None
            slots = frozenset(self.menu.items[label].slots if label in self.menu.items else self.menu.slots)
            return (frame._replace(used=frozenset([_VALUE])), _Frame(label, slots))
        if label in self._slots_under:
            slots &= self._slots_under[label]
            marker = _SECOND_HALF if label == HALF and HALF in frame.used else label
            enclosing_labels = {NOT: (NOT, COMPLEX), COMPLEX: (COMPLEX,), HALF: (NOT, COMPLEX, HALF)}[label]
            if not slots or frame.label in enclosing_labels or (label == HALF and _SECOND_HALF in frame.used):
                return None
        elif label not in (TARGET, DROP) or not self._takes_single_child(frame, label):
            return None
        return (*outer, frame._replace(used=frame.used | {marker}), _Frame(label, slots))

    def add_leaf(self, stack: _Stack, label: str) -> _Stack | None:
        *outer, frame = stack
        if frame.label == ORDER:
            is_command = label in (*COMMAND_LABELS, Act.ASK_OPTIONS)
            return (frame._replace(used=frozenset([_VALUE])),) if is_command else None
        if label in frame.slots:
            is_single = not self.menu.slots[label].many and stack[1].label in self.menu.items
            if is_single:
                outer = [each._replace(slots=each.slots - {label}) for each in outer]
            slots = frame.slots - {label} if is_single else frame.slots
            return (*outer, _add_value(frame._replace(slots=slots)))
        if label == _COUNT:
            frame, label = frame._replace(slots=frame.slots & self._slots_under[_COUNT]), QUANTITY
            if not frame.slots:
                return None
        if label in (TARGET, DROP) or not self._takes_single_child(frame, label):
            return None
        return (*outer, frame._replace(used=frame.used | {label}))

    def close_node(self, stack: _Stack) -> _Stack | None:
        frame = stack[-1]
        needs_value = frame.label in (NOT, COMPLEX, HALF, DROP)
        if len(stack) == 1 or (needs_value and _VALUE not in frame.used):
            return None
        if frame.label == COMPLEX and QUANTITY not in frame.used:
            return None
        return (*stack[:-2], _add_value(stack[-2]))

    def _takes_single_child(self, frame: _Frame, label: str) -> bool:
        if frame.label in self.menu.items:
            return label == NUMBER and label not in frame.used
        labels = (QUANTITY,) if frame.label == COMPLEX else _SINGLE_CHILDREN.get(frame.label, ())
        return label in labels and label not in frame.used


def _add_value(frame: _Frame) -> _Frame:
    """NOT and COMPLEX take exactly one value. Other nodes keep no count, which keeps the states few."""
    slots = frozenset() if frame.label in (NOT, COMPLEX) else frame.slots
    return _Frame(frame.label, slots, frame.used - {NOT, COMPLEX} | {_VALUE})


class _ExrState:
    """Shared between all sequences, so each transition is computed once."""

    def __init__(self, grammar: OutputGrammar, stack: _Stack) -> None:
        self._grammar, self._stack = grammar, stack
        self._transitions: dict[int, _ExrState | None] = {}
        self.is_final = not stack

    def advance(self, token_id: int) -> _ExrState | None:
        if token_id not in self._transitions:
            stack = None if self.is_final else self._compute_stack(token_id)
            self._transitions[token_id] = None if stack is None else self._grammar.get_exr_state(stack)
        return self._transitions[token_id]

    def _compute_stack(self, token_id: int) -> _Stack | None:
        grammar, stack = self._grammar, self._stack
        leaf = grammar.vocabulary.leaves.get(token_id)
        needs_number = stack[-1].label in grammar.menu.items and NUMBER not in stack[-1].used
        if needs_number and not (leaf and leaf.label == NUMBER):
            return None
        if leaf:
            return grammar.add_leaf(
                stack, _COUNT if leaf.label == QUANTITY and leaf.value.isdecimal() else leaf.label
            )
        if label := grammar.vocabulary.openings.get(token_id):
            return grammar.open_node(stack, label)
        if token_id == CLOSE_ID:
            return grammar.close_node(stack)
        return () if _ends_sequence(stack, token_id) else None


class _DistinctLeavesState(NamedTuple):
    """Also rejects a leaf that repeats a sibling. This part of the state is too varied to be shared."""

    structure: _ExrState
    vocabulary: OutputVocabulary
    sibling_ids: tuple[tuple[int, ...], ...] = ()
    """The leaves of each open node below the root."""

    @property
    def is_final(self) -> bool:
        return self.structure.is_final

    def advance(self, token_id: int) -> _DistinctLeavesState | None:
        structure, siblings = self.structure.advance(token_id), self.sibling_ids
        if structure is None or (siblings and token_id in siblings[-1]):
            return None
        if token_id in self.vocabulary.openings:
            siblings = (*siblings, ())
        elif siblings:
            siblings = siblings[:-1] if token_id == CLOSE_ID else (*siblings[:-1], (*siblings[-1], token_id))
        return _DistinctLeavesState(structure, self.vocabulary, siblings)


class _TopState(NamedTuple):
    grammar: OutputGrammar
    decoupled: bool
    word_count: int
    stack: _Stack
    next_word: int = 0
    slot_word_count: int | None = None
    """The number of words in the innermost slot that is open, or None if none is open."""

    @property
    def is_final(self) -> bool:
        return not self.stack

    def advance(self, token_id: int) -> _TopState | None:
        grammar = self.grammar
        if self.is_final:
            return None
        if token_id >= len(grammar.vocabulary):
            return self._copy_word(token_id - len(grammar.vocabulary))
        if self.slot_word_count is not None:
            return (
                self._replace(slot_word_count=None) if token_id == CLOSE_ID and self.slot_word_count else None
            )
        has_words_left = self.next_word < self.word_count
        if label := grammar.vocabulary.openings.get(token_id):
            if label in EDIT_LABELS or not has_words_left:
                return None
            if label in grammar.menu.slots or label in (NUMBER, QUANTITY):
                stack = grammar.add_leaf(self.stack, label)
                return self._replace(stack=stack, slot_word_count=0) if stack else None
            stack = grammar.open_node(self.stack, label)
        elif token_id == CLOSE_ID:
            stack = grammar.close_node(self.stack)
        else:
            is_complete = token_id == UNSUPPORTED_ID or self.decoupled or not has_words_left
            return self._replace(stack=()) if is_complete and _ends_sequence(self.stack, token_id) else None
        return self._replace(stack=stack) if stack else None

    def _copy_word(self, index: int) -> _TopState | None:
        count = self.slot_word_count
        may_skip_words = self.decoupled and count == 0
        if not self.next_word <= index < self.word_count or (index > self.next_word and not may_skip_words):
            return None
        if count is None and self.decoupled:
            return None
        return self._replace(next_word=index + 1, slot_word_count=None if count is None else count + 1)


def _ends_sequence(stack: _Stack, token_id: int) -> bool:
    return len(stack) == 1 and (token_id == END_ID or (token_id == UNSUPPORTED_ID and not stack[0].used))
