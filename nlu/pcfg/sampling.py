"""Random sentences from a grammar."""

from collections.abc import Iterator
from itertools import accumulate
from random import Random
from weakref import WeakKeyDictionary

from nlu.pcfg.combinators import Alternation, Catalog, Concatenation, Expression, Nonterminal, Terminal

_DISTRIBUTIONS: WeakKeyDictionary[Catalog, tuple[object, list[str], list[float]]] = WeakKeyDictionary()


def sample_terminals(start: Expression, random: Random) -> Iterator[str]:
    """Yield the terminals of one random derivation: a phrase for a catalog, otherwise the symbol."""
    pending = [start]
    while pending:
        match pending.pop():
            case Catalog() as catalog:
                yield _sample_phrase(catalog, random)
            case Terminal(symbol):
                yield symbol
            case Concatenation(parts):
                pending += reversed(parts)
            case Alternation(options, probabilities):
                pending += random.choices(options, probabilities)
            case Nonterminal(_, body):
                pending.append(body)


def _sample_phrase(catalog: Catalog, random: Random) -> str:
    """Cumulative weights are cached until `catalog.aliases` is reassigned, so a draw is a binary search."""
    aliases = catalog.aliases
    if catalog not in _DISTRIBUTIONS or _DISTRIBUTIONS[catalog][0] is not aliases:
        _DISTRIBUTIONS[catalog] = aliases, list(aliases), list(accumulate(aliases.values()))
    _, phrases, cumulative_weights = _DISTRIBUTIONS[catalog]
    return random.choices(phrases, cum_weights=cumulative_weights)[0]
