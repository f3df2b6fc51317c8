"""The k most probable derivations of a token lattice: a forward Viterbi beam, then A* backwards."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

from nlu.pcfg.automaton import Automaton, Transition
from nlu.pcfg.derivation import Derivation, DerivationStep, LatticeToken

BEAM_WIDTH = 11.0
"""States whose log probability is this far below the best at their position are pruned."""
NBEST_WIDTH_RATIO = 0.5
"""Complete derivations are enumerated only within this fraction of the beam width."""

Backpointer = tuple[float, int, int, LatticeToken, Transition | None]
"""An edge into a chart cell: its best score, source position, source state, token and transition."""
Scores = dict[int, float]
Backpointers = dict[int, list[Backpointer]]


def find_derivations(
    automaton: Automaton,
    tokens: Sequence[Sequence[LatticeToken]],
    max_count: int,
    beam_width: float = BEAM_WIDTH,
) -> Iterator[Derivation]:
    """Yield up to `max_count` derivations with distinct semantic actions, best first.

    `tokens[i]` holds the tokens that start at position i.
    """
    scores, backpointers = _run_viterbi(automaton, tokens, beam_width)
    end, counter = len(tokens), count()
    # An entry: the cost of the best completion, a tie-breaker, a cell, and the effects and steps after it.
    frontier: list[tuple[float, int, int, int, int, Any]] = [
        (
            -score - final.score,
            next(counter),
            end,
            state,
            hash(final.effect),
            (DerivationStep(None, final), None),
        )
        for state, score in scores[end].items()
        for final in automaton.get_transitions(state).get(None, ())
    ]
    heapq.heapify(frontier)
    max_cost = frontier[0][0] + NBEST_WIDTH_RATIO * beam_width if frontier else 0.0
    visited = set()
    while frontier and max_count:
        cost, _, position, state, effects, suffix = heapq.heappop(frontier)
        if (position, state, effects) in visited:
            continue
        visited.add((position, state, effects))
        if position == 0:
            max_count -= 1
            yield Derivation(automaton, _flatten_steps(suffix), -cost)
            continue
        if len(visited) > 40 * end + 400:  # finish only the current path, which keeps the time linear
            max_cost = cost
        suffix_cost = cost + scores[position][state]
        for score, source, source_state, token, transition in backpointers[position][state]:
            if suffix_cost - score <= max_cost + 1e-9:
                has_effect = transition and transition.effect
                digest = hash((effects, has_effect, id(token.value))) if has_effect else effects
                steps = (DerivationStep(token, transition), suffix)
                heapq.heappush(
                    frontier, (suffix_cost - score, -next(counter), source, source_state, digest, steps)
                )


def _run_viterbi(
    automaton: Automaton, tokens: Sequence[Sequence[LatticeToken]], beam_width: float
) -> tuple[list[Scores], list[Backpointers]]:
    scores: list[Scores] = [{} for _ in range(len(tokens) + 1)]
    backpointers: list[Backpointers] = [{} for _ in scores]
    thresholds = [-math.inf] * len(scores)
    scores[0][automaton.START] = 0.0
    get_transitions = automaton.get_transitions
    for position, starting_tokens in enumerate(tokens):
        ranked = sorted(scores[position].items(), key=itemgetter(1), reverse=True)
        beam = [
            (state, score, get_transitions(state)) for state, score in ranked if score >= thresholds[position]
        ]
        # The best accepting state is never pruned, so every input has a derivation.
        accepting = next(((state, score) for state, score in ranked if None in get_transitions(state)), None)
        for token in starting_tokens:
            stop, symbol, token_score, skip_score = token[:4]
            stop_scores, stop_backpointers, threshold = scores[stop], backpointers[stop], thresholds[stop]
            edges: list[tuple[int, Backpointer]] = []
            for state, score, transitions in beam:
                if score + token_score < threshold:
                    break
                for transition in transitions.get(symbol, ()):
                    if (total := score + token_score + transition.score) < threshold:
                        break
                    if total - beam_width > threshold:
                        threshold = total - beam_width
                    edges.append((transition.target, (total, position, state, token, transition)))
            if skip_score is not None:
                skipping = [(state, score) for state, score, _ in beam if score + skip_score >= threshold]
                if accepting and accepting not in skipping:
                    skipping.append(accepting)
                edges += [
                    (state, (score + skip_score, position, state, token, None)) for state, score in skipping
                ]
            thresholds[stop] = threshold
            for target, edge in edges:
                if target not in stop_scores:
                    stop_scores[target], stop_backpointers[target] = edge[0], [edge]
                else:
                    stop_backpointers[target].append(edge)
                    if edge[0] > stop_scores[target]:
                        stop_scores[target] = edge[0]
    return scores, backpointers


def _flatten_steps(linked_list: Any) -> tuple[DerivationStep, ...]:
    steps = []
    while linked_list:
        step, linked_list = linked_list
        steps.append(step)
    return tuple(steps)
