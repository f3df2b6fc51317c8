"""One derivation of an input: its semantic value, its decisions and its parse tree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import exp
from typing import Any, NamedTuple

from nlu.pcfg.automaton import Automaton, Extension, Transition
from nlu.pcfg.combinators import (
    Alternation,
    Catalog,
    Concatenation,
    Expression,
    Nonterminal,
    SemanticAction,
    Stack,
    Terminal,
)
from nlu.trees import Tree


class LatticeToken(NamedTuple):
    stop: int
    """The position after the token."""
    symbol: str
    score: float
    skip_score: float | None
    """The log probability of skipping the token. Only one token for each range of positions needs it."""
    value: Any
    words: str


class DerivationStep(NamedTuple):
    token: LatticeToken | None
    """None at the end of the input."""
    transition: Transition | None
    """None if the token was skipped."""


@dataclass(slots=True)
class _OpenNode:
    name: str
    probability: float = 1.0
    children: list[Tree] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Derivation:
    automaton: Automaton
    steps: tuple[DerivationStep, ...]
    log_probability: float

    def evaluate(self) -> Stack:
        """Run the semantic actions on an empty stack and return the result."""
        stack: Stack = ()
        for token, transition in self.steps:
            for action in transition.effect if transition else ():
                if isinstance(action, SemanticAction):
                    stack = action.run(stack)
                elif token:
                    stack = action(stack, token.value)
        return stack

    def iter_choices(self) -> Iterator[tuple[Alternation | Extension, int]]:
        """Yield each decision with the index of the option taken."""
        traces = (transition.trace for _, transition in self.steps if transition)
        return (step for trace in traces for step in trace if isinstance(step, tuple))

    def build_tree(self, categories: Mapping[str, str] | None = None) -> Tree:
        """Return the parse tree: a node `NAME:p` for each named nonterminal that matched a token.

        `p` is the probability of the node's production: the product of its own decisions, without those of
        its named descendants. A catalog's node has the probability of its phrase. `categories` maps terminal
        symbols to the labels of their nodes.
        """
        decisions = (index for _, index in self.iter_choices())
        tokens = (token for token, transition in self.steps if token and transition)
        nodes = [_OpenNode("")]
        corner: tuple[Nonterminal, list[Tree]] | None = None
        pending: list[Expression | tuple[Nonterminal]] = [self.automaton.start]
        while pending:
            match pending.pop():
                case Alternation(options, probabilities):
                    index = next(decisions)
                    nodes[-1].probability *= probabilities[index]
                    pending.append(options[index])
                case Concatenation(parts):
                    pending += reversed(parts)
                case Terminal(symbol) as terminal:
                    token, label = next(tokens), (categories or {}).get(symbol, symbol)
                    label += f":{exp(token.score):.2g}" if isinstance(terminal, Catalog) else ""
                    nodes[-1].children.append(Tree(label, tuple(token.words.split())))
                case Nonterminal() as nonterminal if corner and corner[0] is nonterminal:
                    nodes[-1].children += corner[1]
                    corner = None
                case Nonterminal(name, body) as nonterminal:
                    if name or nonterminal in self.automaton.left_recursive:
                        nodes.append(_OpenNode(name))
                        pending.append((nonterminal,))
                    pending.append(body)
                case (nonterminal,):
                    node = nodes.pop()
                    subtrees = node.children
                    if node.name and subtrees:
                        subtrees = [Tree(f"{node.name}:{node.probability:.2g}", tuple(subtrees))]
                    else:
                        nodes[-1].probability *= node.probability
                    if nonterminal in self.automaton.left_recursive and next(decisions):
                        corner = nonterminal, subtrees
                        nodes.append(_OpenNode(node.name))
                        pending += [(nonterminal,), nonterminal.body]
                    else:
                        nodes[-1].children += subtrees
        return Tree("ROOT", tuple(nodes[0].children))
