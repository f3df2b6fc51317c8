"""Grammar combinators: `a + b` is a concatenation and `a | b` an alternation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

Stack = tuple[Any, ...]
"""The values that semantic actions build, with the top of the stack last."""


class Expression:
    def __add__(self, other: Expression) -> Concatenation:
        return Concatenation((*_get_parts(self), *_get_parts(other)))

    def __or__(self, other: Expression) -> Alternation:
        return Alternation((*_get_options(self), *_get_options(other)))


@dataclass(eq=False)
class Terminal(Expression):
    """Matches a token with this `symbol`. `action` receives the stack and the token's value."""

    symbol: str
    action: Callable[[Stack, Any], Stack] | None = None


@dataclass(eq=False)
class Catalog(Terminal):
    """A terminal that matches any phrase in `aliases`, which maps each to P(phrase | catalog)."""

    aliases: dict[str, float] = field(default_factory=dict)


@dataclass(eq=False)
class SemanticAction(Expression):
    """Matches the empty string and transforms the stack."""

    run: Callable[[Stack], Stack]


@dataclass(eq=False)
class Concatenation(Expression):
    parts: tuple[Expression, ...]


@dataclass(eq=False)
class Alternation(Expression):
    options: tuple[Expression, ...]
    probabilities: tuple[float, ...] = ()
    """One for each option; uniform by default."""

    def __post_init__(self) -> None:
        self.probabilities = self.probabilities or (1 / len(self.options),) * len(self.options)


EMPTY = Concatenation(())


@dataclass(eq=False)
class Nonterminal(Expression):
    """Assign `body` after construction to recurse. Left recursion, direct or indirect, is supported."""

    name: str
    body: Expression = field(default=EMPTY, repr=False)


def one_of(*options: Expression) -> Alternation:
    return Alternation(options)


def optional(expression: Expression) -> Alternation:
    return Alternation((EMPTY, expression))


def many(expression: Expression) -> Nonterminal:
    """Return the Kleene closure. It is unnamed, so it has no node in a derivation tree."""
    loop = Nonterminal("")
    loop.body = Alternation((EMPTY, *(option + loop for option in _get_options(expression))))
    return loop


def get_children(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Concatenation(children) | Alternation(children):
            return children
        case Nonterminal(_, body):
            return (body,)
    return ()


def walk_grammar(start: Expression) -> Iterator[Expression]:
    """Yield each expression reachable from `start` once, in depth-first preorder."""
    visited: set[Expression] = set()
    pending = [start]
    while pending:
        if (expression := pending.pop()) not in visited:
            visited.add(expression)
            yield expression
            pending += reversed(get_children(expression))


def _get_parts(expression: Expression) -> tuple[Expression, ...]:
    return expression.parts if isinstance(expression, Concatenation) else (expression,)


def _get_options(expression: Expression) -> tuple[Expression, ...]:
    return expression.options if isinstance(expression, Alternation) else (expression,)
