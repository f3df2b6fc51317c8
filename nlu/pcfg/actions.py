"""The terminals of the order grammar, and the semantic actions that build its clauses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from nlu.labels import Act
from nlu.matching.language import read_language_file, split_phrases
from nlu.matching.lattice import Mention
from nlu.pcfg.combinators import Catalog, Expression, SemanticAction, Stack, Terminal, many, one_of
from nlu.semantics import Clause, LabeledMention, Role

WORD = "word"


@dataclass(frozen=True, eq=False)
class RoleAction:
    """Appends a mention with `role` to the clause on top of the stack."""

    role: Role

    def __call__(self, stack: Stack, mention: Mention) -> Stack:
        act, mentions = stack[-1]
        return (*stack[:-1], Clause(act, (*mentions, LabeledMention(mention, self.role))))


_ROLE_ACTIONS: dict[Role, Callable[[Stack, Mention], Stack]] = {role: RoleAction(role) for role in Role}


@cache
def load_cue_phrases() -> dict[str, list[str]]:
    return {name: split_phrases(phrases) for name, phrases in read_language_file("cues").items()}


@cache
def open_clause(act: Act) -> SemanticAction:
    return SemanticAction(lambda stack: (*stack, Clause(act)))


def match_mention(symbols: str, role: Role = Role.WANT) -> Expression:
    """Match a mention with one of the space-separated `symbols`, and add it to the open clause."""
    return _build_alternation([Terminal(symbol, _ROLE_ACTIONS[role]) for symbol in symbols.split()])


def skip_token(symbols: str) -> Expression:
    """Match a token with one of `symbols`, without a semantic action."""
    return _build_alternation(
        [_load_word_catalog() if symbol == WORD else Terminal(symbol) for symbol in symbols.split()]
    )


def match_cue(names: str) -> Expression:
    return _build_alternation([_load_catalog(name) for name in names.split()])


def skip_fillers(cues: str, tokens: str = "word pause") -> Expression:
    """Match any sequence of `cues` and `tokens`, without a semantic action."""
    return many(match_cue(cues) | skip_token(tokens) if tokens else match_cue(cues))


@cache
def _load_catalog(name: str) -> Catalog:
    phrases = load_cue_phrases()[name]
    return Catalog(name, aliases=dict.fromkeys(phrases, 1 / len(phrases)))


@cache
def _load_word_catalog() -> Catalog:
    """Any word can be a filler. For the words of the cues, the probability of that is estimated."""
    words = {word for phrases in load_cue_phrases().values() for phrase in phrases for word in phrase.split()}
    return Catalog(WORD, aliases=dict.fromkeys(sorted(words), 1e-4))


def _build_alternation(terminals: list[Terminal]) -> Expression:
    return one_of(*terminals) if terminals[1:] else terminals[0]
