"""The order grammar as a `Parser`."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from nlu.cart.acts import Edit
from nlu.cart.apply import apply_operations
from nlu.cart.targeting import RejectionReason
from nlu.confidence import Calibration, rank_readings
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.errors import InputError
from nlu.labels import Act
from nlu.matching.lattice import VALUE_TYPES, Lattice
from nlu.menu import Menu
from nlu.parsing import Parse, Reading
from nlu.pcfg import weights
from nlu.pcfg.automaton import Automaton
from nlu.pcfg.chart import find_derivations
from nlu.pcfg.combinators import Catalog, walk_grammar
from nlu.pcfg.grammar import build_order_grammar
from nlu.pcfg.tokens import CATEGORIES, LatticeTokenizer
from nlu.semantics import interpret

CALIBRATION = Calibration(bias=1.59, certainty=0.63, skipped=-1.55, empty=0.65)
MAX_READINGS, MAX_READINGS_IF_LONG, LONG_TOKEN_COUNT = 4, 2, 60
"""A reading of a long utterance costs as much as several short ones, and differs in only one clause."""


REJECTION_PENALTY = -2.5
"""The log probability factor for a change that does not fit the cart."""
UNEXPLAINED_PENALTY = -1.5
"""The log probability factor for a value of the menu that a reading ignores."""


@cache
def _load_grammar() -> tuple[Automaton, list[Catalog], str]:
    grammar = build_order_grammar()
    version = weights.load_weights(grammar, weights.WEIGHTS_PATH)
    return Automaton(grammar), [each for each in walk_grammar(grammar) if isinstance(each, Catalog)], version


class PcfgParser:
    def __init__(self, menu: Menu) -> None:
        self._automaton, catalogs, self.version = _load_grammar()
        self._menu, self._tokenizer = menu, LatticeTokenizer(menu, catalogs)

    def parse(self, lattices: Sequence[Lattice], context: DialogueContext = NO_CONTEXT) -> list[Parse]:
        return [self._parse_lattice(lattice, context) for lattice in lattices]

    def _parse_lattice(self, lattice: Lattice, context: DialogueContext) -> Parse:
        start_time = time.perf_counter()
        max_count = MAX_READINGS if len(lattice.tokens) <= LONG_TOKEN_COUNT else MAX_READINGS_IF_LONG
        tokens = self._tokenizer.tokenize(lattice, context.ongoing)
        derivations = list(find_derivations(self._automaton, tokens, max_count))
        readings: list[Reading] = []
        scores: list[float] = []
        values = {mention.span for mention in lattice.best_path if mention.find_candidate(*VALUE_TYPES)}
        for derivation in derivations:
            try:
                reading = interpret(derivation.evaluate(), lattice, self._menu, context)
            except InputError:
                if not readings:
                    raise
                continue
            misfit_count = self._count_misfits(reading, context) if derivations[1:] else 0
            penalty = REJECTION_PENALTY * misfit_count + UNEXPLAINED_PENALTY * len(
                values.intersection(reading.unexplained)
            )
            scores.append(derivation.log_probability + penalty)
            is_new = all(reading.exr != other.exr for other in readings)
            readings.append(
                replace(reading, derivation=derivation.build_tree(CATEGORIES)) if is_new else reading
            )
        odds = (math.exp(score - max(scores)) for score in scores)
        ranked = rank_readings(
            [replace(each, probability=weight) for each, weight in zip(readings, odds, strict=True)]
        )
        ms = (time.perf_counter() - start_time) * 1000
        return Parse("pcfg", self.version, "cpu", ranked, CALIBRATION.predict_confidence(ranked[0]), ms)

    def _count_misfits(self, reading: Reading, context: DialogueContext) -> int:
        """Count the changes of `reading` that are empty or that match no line of the cart."""
        changes = [act for act in reading.acts if isinstance(act, Edit) and act.act in (Act.CHANGE, Act.SWAP)]
        if not changes or context.question == "which":
            return 0
        try:
            rejected = apply_operations(context.cart, reading.acts, self._menu, context.focus).rejected
        except InputError:
            return 0
        unmatched = [each.edit for each in rejected if each.reason is not RejectionReason.AMBIGUOUS]
        empty = [edit for edit in changes if edit == Edit(edit.act, edit.target, kind=edit.kind)]
        return len(empty) + sum(edit.act is not Act.REMOVE for edit in unmatched)
