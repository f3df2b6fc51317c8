"""Search for the decisions that produce a known cart, nearest to the network's own decisions first."""

import heapq
import math
from collections.abc import Iterator, Sequence

from nlu.bart.decisions import DECISIONS, is_allowed, list_step_types
from nlu.bart.decoding import Probabilities
from nlu.labels import Act
from nlu.matching.lattice import Lattice

MAX_ALTERNATIVES_PER_STEP = 10
_LOG_PROBABILITY_WEIGHT = 0.02
_EDIT_COST = 0.5

StepOptions = list[tuple[float, int]]
"""The cost and index of each decision to try at one step, in ascending order of cost."""


def list_step_options(probabilities: Probabilities, lattice: Lattice) -> list[StepOptions]:
    """The most probable decision is free. Another costs 1, and more if it is improbable or opens an edit."""
    options = []
    for step_type, row in zip(list_step_types(lattice.best_path), probabilities.tolist(), strict=True):
        best = row.index(max(row))
        alternatives = [
            (_compute_cost(row[index], act), index)
            for index, (act, role) in enumerate(DECISIONS)
            if index != best and is_allowed(step_type, act, role)
        ]
        options.append([(0.0, best), *sorted(alternatives)[:MAX_ALTERNATIVES_PER_STEP]])
    return options


def _compute_cost(probability: float, act: Act | None) -> float:
    opens_edit = act not in (None, Act.ADD)
    return 1 - _LOG_PROBABILITY_WEIGHT * math.log(probability + 1e-12) + _EDIT_COST * opens_edit


def enumerate_decisions(options: Sequence[StepOptions]) -> Iterator[list[int]]:
    """Yield every combination of one option for each step, in ascending order of total cost."""
    frontier = [(0.0, (0,) * len(options), 0)]
    while frontier:
        cost, ranks, first_free_step = heapq.heappop(frontier)
        yield [step_options[rank][1] for step_options, rank in zip(options, ranks, strict=True)]
        for step in range(first_free_step, len(options)):
            if (rank := ranks[step] + 1) < len(options[step]):
                increase = options[step][rank][0] - options[step][rank - 1][0]
                heapq.heappush(frontier, (cost + increase, (*ranks[:step], rank, *ranks[step + 1 :]), step))
