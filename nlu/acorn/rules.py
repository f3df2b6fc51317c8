"""Reads the grammar and indexes each rule by its rarest feature. docs/replies.md has the notation."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nlu.acorn.terms import Term
from nlu.trees import Tree
from nlu.trees.tree import read_children

REST = "?rest"


class TermExpression(NamedTuple):
    """A term: the one in the variable `base`, or a new one, with these features set."""

    base: str | None
    features: tuple[tuple[str, Expression], ...]


class FunctionCall(NamedTuple):
    function: str
    arguments: tuple[Expression, ...]


Expression = str | TermExpression | FunctionCall
"""A string is a variable (`?x`), a word in quotes, or a symbol."""


class Expansion(NamedTuple):
    """One right-hand side."""

    parts: tuple[Expression, ...]
    fills: str | None = None
    """The variable of the gap that receives the parts, or None if they stay in position."""


@dataclass(frozen=True, slots=True)
class GrammarRule:
    name: str
    required: frozenset[str]
    constants: Term
    absent: frozenset[str]
    acts: frozenset[str]
    """The speech acts under which it applies; under all if empty."""
    variables: tuple[tuple[str, str], ...]
    consumed: frozenset[str]
    """The features that `?rest` no longer has."""
    gaps: tuple[str, ...]
    expansions: tuple[Expansion, ...]
    """Alternatives. A rule with none rejects what it matches."""

    @property
    def keys(self) -> list[Hashable]:
        """The index keys that a matching term has: feature names, or (name, value) pairs."""
        fixed = dict(self.constants)
        return [(name, fixed[name]) if name in fixed else name for name in sorted(self.required)]


class RuleIndex:
    def __init__(self, rules: Iterable[GrammarRule]) -> None:
        self.rules = tuple(rules)
        key_counts = Counter(key for rule in self.rules for key in rule.keys)
        self._buckets: dict[Hashable, list[int]] = {}
        for rule_index, rule in enumerate(self.rules):
            self._buckets.setdefault(min(rule.keys, key=key_counts.__getitem__), []).append(rule_index)

    def find_candidates(self, term: Term) -> Sequence[int]:
        """Return the indices of the rules that could match `term`, in ascending order."""
        buckets, indices = self._buckets, list[int]()
        for pair in term:
            if pair[0] in buckets:
                indices += buckets[pair[0]]
            if pair in buckets:
                indices += buckets[pair]
        indices.sort()
        return indices


def read_rules(text: str) -> Iterator[GrammarRule]:
    for tree in read_children(re.sub(r";;.*", "", text)):
        match tree:
            case Tree("grule", (str(name), Tree() as left, *_)):
                yield _read_rule(name, left, tree.subtrees[1:])
            case _:
                raise ValueError(f"not a rule: {tree}")


def _read_rule(name: str, left: Tree, right: Sequence[Tree]) -> GrammarRule:
    sections: dict[str, dict[str, str]] = {"": {}, "&keep": {}, "&optional": {}, "&absent": {}}
    section, acts = "", []
    atoms = iter([left.label, *left.iterate_leaves()])
    for atom in atoms:
        if atom in sections:
            section = atom
        elif atom == ":g":
            if next(atoms) != ":speechact":
                raise ValueError(f"{name}: an utterance's only global feature is :speechact")
            acts += next(atoms).split("|")
        else:
            sections[section][atom[1:]] = "" if section == "&absent" else next(atoms)
    required, optional = sections[""] | sections["&keep"], sections["&optional"]
    return GrammarRule(
        name,
        frozenset(required),
        frozenset(pair for pair in required.items() if not pair[1].startswith("?")),
        frozenset(sections["&absent"]),
        frozenset(acts),
        tuple(pair for pair in (required | optional).items() if pair[1].startswith("?")),
        frozenset(sections[""] | optional),
        tuple(side.value for side in right if side.label == "g->"),
        tuple(_read_expansion(side) for side in right if side.label != "g->"),
    )


def _read_expansion(side: Tree) -> Expansion:
    parts = tuple(map(_read_expression, side.children))
    return Expansion(parts[1:], str(parts[0])) if side.label == "b->" else Expansion(parts)


def _read_expression(tree: Tree | str) -> Expression:
    if isinstance(tree, str):
        return TermExpression(REST, ()) if tree == REST else tree
    if tree.label[0] not in "?:":
        return FunctionCall(tree.label, tuple(map(_read_expression, tree.children)))
    base, rest = (tree.label, tree.children) if tree.label[0] == "?" else (None, (tree.label, *tree.children))
    pairs = zip(rest[::2], rest[1::2], strict=True)
    return TermExpression(base, tuple((str(name)[1:], _read_expression(value)) for name, value in pairs))
