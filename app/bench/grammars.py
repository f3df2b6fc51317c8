"""The order grammar, translated mechanically for Lark's Earley parser and NLTK's Viterbi parser.

The comparison favors them: their input is the terminals of our best derivation, already matched,
disambiguated and without skipped words, and they build one tree and no semantics.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

from app.bench.inputs import ORDER_COUNT, BenchmarkInputs
from app.bench.measurement import Comparison, compare_speedup, measure_job, time_calls
from app.bench.parsers import time_parser
from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.pcfg import combinators, weights
from nlu.pcfg.automaton import Automaton
from nlu.pcfg.chart import find_derivations
from nlu.pcfg.combinators import (
    Alternation,
    Catalog,
    Expression,
    Nonterminal,
    SemanticAction,
    Terminal,
    walk_grammar,
)
from nlu.pcfg.grammar import build_order_grammar
from nlu.pcfg.tokens import LatticeTokenizer

Symbol = int | str
"""A non-terminal's number, or a terminal."""
Productions = dict[int, list[tuple[Symbol, ...]]]
ParseFunction = Callable[[list[str]], object]

START = 0


def compare_pcfg(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """The PCFG, beside the faster of Lark's Earley parser and NLTK's Viterbi parser on its grammar."""
    texts = inputs.load_orders(ORDER_COUNT)
    ours = measure_job("PCFG, one order", partial(time_parser, "pcfg", inputs.menu, texts))
    sequences = extract_terminals(inputs.menu, texts)
    # The slower baseline would take hours on all orders, so a trial on three short ones selects the faster.
    short_sequences = sorted(sequences, key=len)[len(sequences) // 10 :][:3]
    trials = [measure_job(name, partial(time_baseline, name, short_sequences)) for name in BASELINES]
    name = min(trials, key=lambda trial: trial.median).name
    yield compare_speedup(
        ours, measure_job(name, partial(time_baseline, name, sequences[:100])), 5, under_ms=3
    )


def build_productions(grammar: Expression) -> Productions:
    """One non-terminal for each distinct rule and choice. Loops recurse on the left, which suits Earley."""
    table: Productions = {START: []}
    numbers: dict[object, int] = {}

    def define_nonterminal(
        key: object, options: Callable[[int], list[tuple[Symbol, ...]]]
    ) -> tuple[Symbol, ...]:
        if key not in numbers:
            numbers[key] = number = len(numbers) + 1
            table[number] = list(dict.fromkeys(options(number)))
        return (numbers[key],)

    def convert_expression(expression: Expression) -> tuple[Symbol, ...]:
        match expression:
            case Terminal(symbol):
                return (symbol,)
            case combinators.Concatenation(parts):
                return tuple(symbol for part in parts for symbol in convert_expression(part))
            case Alternation(options):
                sides = tuple(map(convert_expression, options))
                return define_nonterminal(sides, lambda _: list(sides))
            case Nonterminal(_, Alternation(options)):
                return define_nonterminal(
                    expression,
                    lambda own: [
                        _make_left_recursive(convert_expression(each), own, expression) for each in options
                    ],
                )
            case Nonterminal(_, body):
                return define_nonterminal(expression, lambda _: [convert_expression(body)])
        assert isinstance(expression, SemanticAction)
        return ()

    table[START] = [convert_expression(grammar)]
    return table


def _make_left_recursive(
    right_side: tuple[Symbol, ...], nonterminal: int, rule: Nonterminal
) -> tuple[Symbol, ...]:
    return (
        (nonterminal, *right_side[:-1]) if not rule.name and right_side[-1:] == (nonterminal,) else right_side
    )


def build_lark_parser(table: Productions) -> ParseFunction:
    from lark import Lark

    def format_rule(side: tuple[Symbol, ...]) -> str:
        return " ".join(f"n{each}" if isinstance(each, int) else f'"<{each}>"' for each in side)

    text = "\n".join(f"n{left}: {' | '.join(map(format_rule, sides))}" for left, sides in table.items())
    parser = Lark(text, start=f"n{START}", parser="earley", lexer="basic")
    return lambda symbols: parser.parse("".join(f"<{symbol}>" for symbol in symbols))


def build_nltk_parser(table: Productions) -> ParseFunction:
    """NLTK rejects empty productions, so they are eliminated. The probabilities do not affect its time."""
    from nltk import PCFG, Nonterminal, ProbabilisticProduction, ViterbiParser

    nullable: set[Symbol] = set()
    while newly_nullable := {
        left for left in table.keys() - nullable if any(nullable >= set(side) for side in table[left])
    }:
        nullable |= newly_nullable
    rules = []
    for left, sides in table.items():
        expansions = {
            tuple(Nonterminal(each) if isinstance(each, int) else each for each in kept if each is not None)
            for side in sides
            for kept in product(*((each, None) if each in nullable else (each,) for each in side))
        } - {(), (Nonterminal(left),)}
        rules += [
            ProbabilisticProduction(Nonterminal(left), side, prob=1 / len(expansions)) for side in expansions
        ]
    parser = ViterbiParser(PCFG(Nonterminal(START), rules), max_time=None)
    return lambda symbols: next(parser.parse(symbols))


BASELINES = {"Lark's Earley": build_lark_parser, "NLTK's Viterbi": build_nltk_parser}


def extract_terminals(menu: Menu, texts: Sequence[str]) -> list[list[str]]:
    grammar = build_order_grammar()
    weights.load_weights(grammar, weights.WEIGHTS_PATH)
    automaton, matcher = Automaton(grammar), Matcher(menu)
    tokenizer = LatticeTokenizer(menu, [each for each in walk_grammar(grammar) if isinstance(each, Catalog)])
    best = (
        next(find_derivations(automaton, tokenizer.tokenize(matcher.match(text), False), 1)) for text in texts
    )
    sequences = ([token.symbol for token, move in derivation.steps if token and move] for derivation in best)
    return [symbols for symbols in sequences if symbols]


def time_baseline(name: str, inputs: Sequence[list[str]]) -> list[float]:
    try:
        return time_calls(BASELINES[name](build_productions(build_order_grammar())), inputs)
    except ImportError as error:
        raise InputError(f"The baseline needs {error.name}: pip install lark nltk") from None
