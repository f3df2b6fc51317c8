"""Viterbi training of the order grammar on generated utterances: `python -m nlu.pcfg.training`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from nlu.cart.acts import Command
from nlu.errors import InputError
from nlu.generator import Sample, generate_training_mix
from nlu.labels import Act
from nlu.matching.lattice import VALUE_TYPES, Mention, MentionType
from nlu.pcfg import weights
from nlu.pcfg.actions import RoleAction
from nlu.pcfg.automaton import Automaton, Transition
from nlu.pcfg.chart import find_derivations
from nlu.pcfg.combinators import Catalog, Expression, Nonterminal, Terminal, walk_grammar
from nlu.pcfg.derivation import Derivation, LatticeToken
from nlu.pcfg.grammar import build_order_grammar
from nlu.pcfg.tokens import LatticeTokenizer
from nlu.semantics import Clause
from nlu.semantics.interpreter import build_exr, predict_cart
from nlu.trees import Tree, canonicalize

ROUND_SIZES = (500, 1_000, 8_000)
"""The number of samples that each round parses with the weights of the round before."""
MAX_DERIVATIONS, BEAM_WIDTH = 12, 20.0


class _RoleAutomaton(Automaton):
    """Also lists each transition under `symbol:role`, so that a token can require a role."""

    def __init__(self, start: Expression) -> None:
        super().__init__(start)
        self._by_role: dict[int, dict[str | None, list[Transition]]] = {}

    def get_transitions(self, state: int) -> dict[str | None, list[Transition]]:
        if state not in self._by_role:
            by_symbol = super().get_transitions(state)
            by_role = self._by_role[state] = dict(by_symbol)
            for symbol, transitions in by_symbol.items():
                for transition in transitions if symbol else ():
                    terminal = transition.trace[-1]
                    action = terminal.action if isinstance(terminal, Terminal) else None
                    role = action.role if isinstance(action, RoleAction) else None
                    by_role.setdefault(f"{symbol}:{role}", []).append(transition)
        return self._by_role[state]


def train_grammar(samples: Iterable[Sample], round_sizes: Sequence[int] = ROUND_SIZES) -> Nonterminal:
    grammar, stream = build_order_grammar(), iter(samples)
    for size in round_sizes:
        weights.estimate_weights(grammar, _find_correct_derivations(grammar, list(islice(stream, size))))
    return grammar


def _find_correct_derivations(grammar: Nonterminal, samples: Sequence[Sample]) -> Iterator[Derivation]:
    """Yield the most probable derivation of each sample that has its roles and its meaning."""
    automaton = _RoleAutomaton(grammar)
    catalogs = [each for each in walk_grammar(grammar) if isinstance(each, Catalog)]
    menus = {sample.menu.name: sample.menu for sample in samples}
    tokenizers = {name: LatticeTokenizer(menu, catalogs) for name, menu in menus.items()}
    for sample in samples:
        tokens = _require_roles(
            tokenizers[sample.menu.name].tokenize(sample.lattice, bool(sample.context)), sample
        )
        for derivation in find_derivations(automaton, tokens, MAX_DERIVATIONS, BEAM_WIDTH):
            if _has_same_meaning(derivation.evaluate(), sample):
                yield derivation
                break


def _require_roles(tokens: list[list[LatticeToken]], sample: Sample) -> list[list[LatticeToken]]:
    """Restrict each value and selector that the sample labels to its role, and forbid skipping it."""
    roles = {
        mention: role
        for clause in sample.clauses
        for mention, role in clause.mentions
        if mention.find_candidate(*VALUE_TYPES)
        or (mention.find_candidate(MentionType.SELECTOR) and clause.act is Act.CHANGE)
    }
    owners: dict[int, Mention] = {
        index + 1: mention for mention in roles for index in range(mention.start, mention.stop)
    }
    return [
        [
            token._replace(symbol=f"{token.symbol}:{roles[token.value]}", skip_score=None)
            if position in owners
            else token
            for token in starting
            if token.value is owners.get(position) is not None
            or owners.keys().isdisjoint(range(position, token.stop))
        ]
        for position, starting in enumerate(tokens)
    ]


def _has_same_meaning(clauses: Sequence[Clause], sample: Sample) -> bool:
    """Compare the EXR or, because an item and an edit can have the same effect, the changed cart."""
    arguments = sample.lattice, sample.menu, sample.context
    try:
        exr = build_exr(clauses, *arguments)
        if _canonicalize_acts(exr) == _canonicalize_acts(sample.exr):
            return True
        expected = predict_cart(sample.clauses, *arguments)
        has_command = any(isinstance(act, Command) for act in sample.reading.acts)
        return not has_command and sample.context.cart != expected == predict_cart(clauses, *arguments)
    except InputError:
        return False


def _canonicalize_acts(exr: Tree) -> list[str]:
    """The grammar has no CONFIRM clause: refinement finds a recap by its wording."""
    return sorted(canonicalize(tree) for tree in exr.subtrees if tree.label != Act.CONFIRM)


if __name__ == "__main__":
    weights.save_weights(train_grammar(generate_training_mix(0)), weights.WEIGHTS_PATH)
