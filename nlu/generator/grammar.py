"""The grammars in assets/generator, compiled to PCFG combinators. orders.txt describes their notation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from random import Random

from nlu import ASSETS
from nlu.pcfg.combinators import (
    EMPTY,
    Alternation,
    Concatenation,
    Expression,
    Nonterminal,
    Terminal,
    walk_grammar,
)
from nlu.pcfg.sampling import sample_terminals

OPTIONAL_PROBABILITY = 0.3

Bindings = Mapping[str, Sequence[str]]
"""The tokens that replace each `&name`. They may contain `{rule}` references."""


def expand_rule(name: str, random: Random, bindings: Bindings | None = None) -> list[str]:
    """Return the tokens of one random derivation of the rule `name`."""
    tokens = []
    for symbol in sample_terminals(load_rules()[name], random):
        for token in bindings[symbol[1:]] if bindings and symbol[0] == "&" else (symbol,):
            tokens += expand_rule(token[1:-1], random, bindings) if token[0] == "{" else [token]
    return tokens


def list_words() -> list[str]:
    """Return the literal words of all rules, sorted."""
    grammar = Alternation(tuple(load_rules().values()))
    symbols = {node.symbol for node in walk_grammar(grammar) if isinstance(node, Terminal)}
    literals = " ".join(symbol for symbol in symbols if symbol[0] not in "<@$%&")
    return sorted(set(re.findall("[a-z']+", literals)))


@cache
def load_rules() -> dict[str, Nonterminal]:
    alternatives: dict[str, list[str]] = {}
    for path in sorted((ASSETS / "generator").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith(" "):
                alternatives[next(reversed(alternatives))].append(line)
            elif line and not line.startswith("#"):
                name, _, body = line.partition(":")
                assert name not in alternatives, f"the rule {name} is defined twice"
                alternatives[name] = [body] if body else []
    rules = {name: Nonterminal(name) for name in alternatives}
    for name, rule in rules.items():
        weights, options = [], []
        for line in alternatives[name]:
            match = re.fullmatch(r"\s*(?:([\d.]+)x )?(.*)", line)
            assert match
            weights.append(float(match[1] or 1))
            options.append(_parse_alternation(iter(re.findall(r"[()\[\]|]|[^\s()\[\]|]+", match[2])), rules))
        rule.body = Alternation(tuple(options), tuple(weight / sum(weights) for weight in weights))
    return rules


def _parse_alternation(tokens: Iterator[str], rules: dict[str, Nonterminal]) -> Expression:
    """Consume `tokens` up to the closing bracket."""
    options: list[list[Expression]] = [[]]
    for token in tokens:
        if token in ")]":
            break
        if token == "|":
            options.append([])
        elif token == "(":
            options[-1].append(_parse_alternation(tokens, rules))
        elif token == "[":
            probabilities = (1 - OPTIONAL_PROBABILITY, OPTIONAL_PROBABILITY)
            options[-1].append(Alternation((EMPTY, _parse_alternation(tokens, rules)), probabilities))
        else:
            options[-1].append(rules[token[1:-1]] if token.startswith("{") else Terminal(token))
    sequences = tuple(parts[0] if len(parts) == 1 else Concatenation(tuple(parts)) for parts in options)
    return sequences[0] if len(sequences) == 1 else Alternation(sequences)
