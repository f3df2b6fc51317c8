"""Endless streams of single utterances and of the turns of simulated conversations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import count
from random import Random

from nlu import ASSETS
from nlu.cart import merge_lines
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.dialogue import Dialogue
from nlu.errors import InputError
from nlu.generator.customer import SimulatedConversation, simulate_conversation
from nlu.generator.filling import SampleRejected
from nlu.generator.goal import sample_goal
from nlu.generator.grammar import expand_rule
from nlu.generator.realization import realize_tokens
from nlu.generator.sample import Sample
from nlu.labels import Act
from nlu.matching.lattice import ON_MENU_TYPES, Lattice
from nlu.matching.matcher import Matcher
from nlu.menu import DEFAULT_MENU, Menu, load_menu
from nlu.semantics import Clause, LabeledMention, Role
from nlu.semantics.interpreter import predict_cart

CONVERSATION_PROBABILITY = 0.13
"""The share of episodes that are conversations. With about six turns each, they give 45% of the samples."""
DEFAULT_MENU_PROBABILITY = 0.55
OTHER_QUESTION_PROBABILITY = 0.3
"""Single utterances also follow "anything else?", so that no act is predicted from that state alone."""
_MAX_ATTEMPTS, _MAX_ATTEMPTS_PER_RULE = 1000, 50


class SampleGenerator:
    def __init__(self, menu: Menu) -> None:
        self.menu, self.matcher = menu, Matcher(menu)

    @cached_property
    def dialogue(self) -> Dialogue:
        return Dialogue(self.menu)

    def sample_episode(self, random: Random) -> Sequence[Sample]:
        """Return one utterance of any type, or the turns of one conversation."""
        if random.random() < CONVERSATION_PROBABILITY:
            return self.simulate_conversation(random).samples
        return [self.sample_utterance(expand_rule("utterance_type", random)[0], random)]

    def simulate_conversation(self, random: Random) -> SimulatedConversation:
        return simulate_conversation(self.menu, self.matcher, self.dialogue, random)

    def sample_utterance(self, rule: str, random: Random, has_context: bool = True) -> Sample:
        """Retry the same `rule` after a rejection, so that often rejected rules do not become rare."""
        for attempt in range(_MAX_ATTEMPTS):
            tokens = expand_rule(rule if attempt < _MAX_ATTEMPTS_PER_RULE else "any_item", random)
            with suppress(SampleRejected):
                lattice, clauses = realize_tokens(tokens, self.menu, self.matcher, random)
                if has_context and "%ongoing" in tokens:
                    return Sample(self.menu, lattice, clauses, self._sample_context(lattice, clauses, random))
                return Sample(self.menu, lattice, clauses)
        raise InputError(f"no order can be generated for the menu {self.menu.name}")

    def _sample_context(self, lattice: Lattice, clauses: Sequence[Clause], random: Random) -> DialogueContext:
        """Return a random cart that usually contains what the utterance refers to."""
        referents = []
        for act, labeled_mentions in clauses:
            is_restated = act is Act.CONFIRM or random.random() < 0.1
            mentions = [
                LabeledMention(mention)
                for mention, role in labeled_mentions
                if mention.find_candidate(*ON_MENU_TYPES)
                and (is_restated or role in (Role.TARGET, Role.DROP))
            ]
            if mentions and random.random() < 0.85:
                referents.append(Clause(Act.ADD, tuple(mentions)))
        cart = predict_cart(referents, lattice, self.menu, NO_CONTEXT) if referents else ()
        if not cart or random.random() < 0.5:
            cart = merge_lines((*sample_goal(self.menu, random).cart, *cart))
        context = self.dialogue.restore(cart).context
        if random.random() < OTHER_QUESTION_PROBABILITY:
            return replace(context, question="more", question_slot=None, question_lines=())
        return context


def generate_samples(menu: Menu, seed: int, edits: bool = False) -> Iterator[Sample]:
    """Yield single-utterance orders without context or, with `edits`, all types and conversations."""
    generator, random = SampleGenerator(menu), Random(seed)
    while True:
        if edits:
            yield from generator.sample_episode(random)
        else:
            yield generator.sample_utterance("order", random, has_context=False)


@cache
def load_training_generators() -> list[SampleGenerator]:
    """Return a generator for the default menu, and one for each menu in assets/generator/menus."""
    paths = [DEFAULT_MENU, *sorted((ASSETS / "generator" / "menus").glob("*.toml"))]
    return [SampleGenerator(load_menu(path)) for path in paths]


def generate_training_mix(seed: int | str, start: int = 0) -> Iterator[Sample]:
    """Yield samples of all types on the training menus. An episode depends only on `seed` and its index."""
    default, *others = load_training_generators()
    for index in count(start):
        random = Random(f"{seed}/{index}")
        generator = default if random.random() < DEFAULT_MENU_PROBABILITY else random.choice(others)
        yield from generator.sample_episode(random)
