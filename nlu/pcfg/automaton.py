"""A grammar as a lazily built automaton. A state is the sequence of expressions that remain to be matched.

A left-recursive nonterminal is parsed left-corner style: first a non-recursive option, then an `Extension`,
which either ends the nonterminal or makes the match so far the left corner of a recursive option.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from nlu.pcfg.combinators import (
    Alternation,
    Concatenation,
    Expression,
    Nonterminal,
    SemanticAction,
    Stack,
    Terminal,
    get_children,
    walk_grammar,
)


@dataclass(frozen=True)
class Extension(Expression):
    """The point after a complete match of a left-recursive `nonterminal`."""

    nonterminal: Nonterminal
    enclosing: frozenset[Expression]
    """The nonterminals that started at the same position, whose own extensions cover their recursion."""


Pending = tuple[Expression, ...]
Trace = tuple[tuple[Alternation | Extension, int] | SemanticAction | Terminal, ...]
"""The decisions (an `Extension` has 0 to end and 1 to extend), the actions, and last the terminal."""


class Transition(NamedTuple):
    target: int
    score: float
    trace: Trace
    effect: tuple[SemanticAction | Callable[[Stack, Any], Stack], ...]
    """The semantic actions in `trace`. Derivations with equal effects have equal values."""


class _Expansion(NamedTuple):
    pending: Pending
    score: float = 0.0
    trace: Trace = ()
    active: frozenset[Expression] = frozenset()
    """The left-recursive nonterminals and extensions entered since the last terminal."""
    corner: Nonterminal | None = None
    """The matched nonterminal that an extension must reach before any terminal."""


class Automaton:
    START = 0

    def __init__(self, start: Expression) -> None:
        self.start = start
        self.left_recursive = find_left_recursive(start)
        self._states: list[Pending] = [(start,)]
        self._state_ids = {self._states[0]: self.START}
        self._transitions: dict[int, dict[str | None, list[Transition]]] = {}

    def get_transitions(self, state: int) -> dict[str | None, list[Transition]]:
        """Return the transitions from `state` by terminal symbol, best first. None is the end of input."""
        if state not in self._transitions:
            distinct: dict[tuple[str | None, Pending, object], Transition] = {}
            expansions = sorted(self._expand_state(self._states[state]), key=lambda pair: -pair[1].score)
            for symbol, (pending, score, trace, _, _) in expansions:
                actions = (step.action if isinstance(step, Terminal) else step for step in trace)
                effect = tuple(action for action in actions if action and not isinstance(action, tuple))
                if (symbol, pending, effect) not in distinct:
                    target = self._get_state_id(pending)
                    distinct[symbol, pending, effect] = Transition(target, score, trace, effect)
            by_symbol: dict[str | None, list[Transition]] = {}
            for (symbol, _, _), transition in distinct.items():
                by_symbol.setdefault(symbol, []).append(transition)
            self._transitions[state] = by_symbol
        return self._transitions[state]

    def _get_state_id(self, pending: Pending) -> int:
        if pending not in self._state_ids:
            self._state_ids[pending] = len(self._states)
            self._states.append(pending)
        return self._state_ids[pending]

    def _expand_state(self, state: Pending) -> Iterator[tuple[str | None, _Expansion]]:
        """Expand the leftmost expression in every way until a terminal or the end is reached."""
        stack = [_Expansion(state)]
        while stack:
            pending, score, trace, active, corner = expansion = stack.pop()
            if not pending:
                yield None, expansion
                continue
            first, rest = pending[0], pending[1:]
            match first:
                case Terminal(symbol):
                    if corner is None:
                        yield symbol, _Expansion(rest, score, (*trace, first))
                case SemanticAction():
                    stack.append(_Expansion(rest, score, (*trace, first), active, corner))
                case Concatenation(parts):
                    stack.append(_Expansion((*parts, *rest), score, trace, active, corner))
                case Alternation(options, probabilities):
                    for index in reversed(range(len(options))):
                        total, extended = score + math.log(probabilities[index]), (*trace, (first, index))
                        stack.append(_Expansion((options[index], *rest), total, extended, active, corner))
                case Nonterminal(_, body) if first not in self.left_recursive:
                    stack.append(_Expansion((body, *rest), score, trace, active, corner))
                case Nonterminal() if first is corner:
                    closed = frozenset(each for each in active if isinstance(each, Extension))
                    stack.append(_Expansion(rest, score, trace, closed))
                case Nonterminal(_, body) if first not in active:
                    enclosing = frozenset(each for each in active if isinstance(each, Nonterminal))
                    pending = (body, Extension(first, enclosing), *rest)
                    stack.append(_Expansion(pending, score, trace, active | {first}, corner))
                case Extension(nonterminal, enclosing) if nonterminal is not corner:
                    if first not in active and corner is None:  # a second one would derive A from A alone
                        pending, entered = (nonterminal.body, *pending), active | enclosing | {first}
                        stack.append(_Expansion(pending, score, (*trace, (first, 1)), entered, nonterminal))
                    stack.append(
                        _Expansion(rest, score, (*trace, (first, 0)), active - {nonterminal}, corner)
                    )


def find_left_recursive(start: Expression) -> frozenset[Nonterminal]:
    """Return the nonterminals that can derive themselves without consuming a token.

    Raises `ValueError` if a semantic action precedes the recursion: it would run after the left corner's.
    """
    expressions = list(walk_grammar(start))
    nullable: set[Expression] = set()
    while sum(_add_if_nullable(each, nullable) for each in reversed(expressions)):
        pass
    found = set()
    for nonterminal in (each for each in expressions if isinstance(each, Nonterminal)):
        pending, visited = [(nonterminal.body, False)], set()
        while pending:
            if (entry := pending.pop()) in visited:
                continue
            visited.add(entry)
            expression, follows_action = entry
            if expression is nonterminal:
                if follows_action:
                    raise ValueError(f"a semantic action precedes the left recursion of {nonterminal.name!r}")
                found.add(nonterminal)
                continue
            for child in get_children(expression):
                pending.append((child, follows_action))
                if isinstance(expression, Concatenation):
                    if child not in nullable:
                        break
                    follows_action |= isinstance(child, SemanticAction)
    return frozenset(found)


def _add_if_nullable(expression: Expression, nullable: set[Expression]) -> bool:
    """Add `expression` to `nullable` if it can match the empty string. Return whether it was added."""
    quantifier = any if isinstance(expression, Alternation) else all
    if expression in nullable or isinstance(expression, Terminal):
        return False
    if quantifier(child in nullable for child in get_children(expression)):
        nullable.add(expression)
    return expression in nullable
