"""A simulated customer, who follows an agenda against the real dialogue manager."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from random import Random
from typing import NamedTuple

from nlu.cart import Cart
from nlu.dialogue import Conversation, Dialogue
from nlu.errors import InputError
from nlu.generator.agenda import Move, plan_agenda
from nlu.generator.filling import SampleRejected
from nlu.generator.goal import sample_goal
from nlu.generator.grammar import expand_rule
from nlu.generator.realization import realize_tokens
from nlu.generator.sample import Sample
from nlu.matching.matcher import Matcher
from nlu.menu import Menu

MAX_WORDING_ATTEMPTS = 20
ANSWER_PROBABILITY = 0.4
"""The probability that the customer departs from the agenda to answer a question about a slot."""
_COUNT_RULES = ("announce_count", "state_count_and_size")
_COMPLETE_TURN_RULES = ("opening_turn", "closing_turn", "aside_turn", "recap_total")


class SimulatedConversation(NamedTuple):
    goal: Cart
    samples: tuple[Sample, ...]
    """One for each turn, in the context that the dialogue manager gave it."""
    final_state: Conversation


def simulate_conversation(
    menu: Menu, matcher: Matcher, dialogue: Dialogue, random: Random
) -> SimulatedConversation:
    """A turn that cannot be worded for `menu` is left out, so the final cart may differ from the goal."""
    goal = sample_goal(menu, random)
    agenda = deque(plan_agenda(goal, menu, random))
    state, samples = Conversation(), []
    while agenda:
        context = state.context
        moves = _select_moves(agenda, context.question_slot, random)
        for _ in range(MAX_WORDING_ATTEMPTS):
            with suppress(SampleRejected, InputError):
                sample = Sample(
                    menu, *realize_tokens(_expand_turn(moves, random), menu, matcher, random), context
                )
                state = sample.apply(dialogue, state)
                samples.append(sample)
                break
    return SimulatedConversation(goal.cart, tuple(samples), state)


def _select_moves(agenda: deque[Move], question_slot: str | None, random: Random) -> list[Move]:
    """Remove the moves of the next turn from `agenda`, and return them."""
    answers = [move for move in agenda if move.rule == "state_value" and move.values[0].slot == question_slot]
    if answers and agenda[0].rule == "state_addons" and random.random() < ANSWER_PROBABILITY:
        agenda.remove(answers[0])
        return answers[:1]
    moves = [agenda.popleft()]
    # A bare number would read as the count of the next move's item.
    while agenda and moves[-1].rule != "state_count" and random.random() < agenda[0].join_probability:
        moves.append(agenda.popleft())
    return moves


def _expand_turn(moves: list[Move], random: Random) -> list[str]:
    tokens = [] if moves[0].rule in _COMPLETE_TURN_RULES else expand_rule("turn_start", random)
    for index, move in enumerate(moves):
        tokens += expand_rule("move_separator", random) if index else []
        tokens += move.expand(random, any(earlier.rule in _COUNT_RULES for earlier in moves[:index]))
    return tokens if moves[-1].rule in _COMPLETE_TURN_RULES else tokens + expand_rule("turn_end", random)
