"""Weak supervision from real conversations, which have final carts or word-level slots but no clauses.

An existing checkpoint proposes decisions, and the nearest ones that agree with the labels are kept.
"""

from __future__ import annotations

import json
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlu.bart.decisions import DECISIONS, SKIP, decode_clauses
from nlu.bart.parser import BartParser
from nlu.bart.search import enumerate_decisions, list_step_options
from nlu.cart import read_cart, write_cart
from nlu.dialogue import Conversation
from nlu.discourse import prepare_lattice
from nlu.errors import InputError
from nlu.generator import Sample, SampleGenerator
from nlu.generator.realization import UNMASKED_PROBABILITY
from nlu.labels import Act
from nlu.matching.lattice import ON_MENU_TYPES, VALUE_TYPES, Lattice, MentionType
from nlu.menu import DEFAULT_MENU, load_menu
from nlu.semantics import Clause, Role
from nlu.semantics.interpreter import predict_cart
from nlu.trees import is_exact_match, read_tree

MAX_CANDIDATES_PER_TURN = 60
MAX_OVERRIDDEN_STEPS = 2
"""A turn is dropped if its slots contradict more of the proposed decisions, since slot labels are noisy."""

_COMMANDS_BY_INTENT = {
    "confirmation": (Act.YES, Act.CHECKOUT),
    "rejection": (Act.NO, Act.CHECKOUT),
    "thankyou": (Act.YES, Act.NO, Act.CHECKOUT),
    "closinggreeting": (Act.CHECKOUT,),
    "openinggreeting": (Act.YES,),
}
_EDIT_WORDS = frozenset(
    """no not dont without except cancel remove delete leave change instead replace make both each all them
    first second other another same more on for what which how is are do does there so""".split()  # noqa: SIM905
)
"""A turn without these words only requests the items and values that its slots label."""
_NO_ORDER_INTENTS = ("thankyou", "closinggreeting", "openinggreeting")
_ORDER_SLOTS = ("quantity", "food_item", "drink_item", "ingredient", "size")
_EXCLUDED_SLOT = "excluded_ingredient"


class _Corpus:
    """One train.jsonl. Its menu is the menu.toml beside it, or the default menu."""

    def __init__(self, path: Path, checkpoint: Path) -> None:
        try:
            self.rows: list[Any] = [json.loads(line) for line in path.read_bytes().splitlines()]
        except (OSError, ValueError) as error:
            raise InputError(f"{path} is not a usable JSON Lines file: {error}") from None
        menu_path = path.with_name("menu.toml")
        self._generator = SampleGenerator(load_menu(menu_path if menu_path.exists() else DEFAULT_MENU))
        self._menu = self._generator.menu
        self._parser = _load_parser(checkpoint).with_menu(self._menu)

    def label_conversation(self, row: Any, random: Random) -> list[Sample]:
        texts = [turn if isinstance(turn, str) else turn["text"] for turn in row["turns"]]
        lattices = [self._generator.matcher.match(text) for text in texts]
        if random.random() >= UNMASKED_PROBABILITY:
            lattices = [prepare_lattice(lattice, self._menu) for lattice in lattices]
        if "EXR" in row:
            return self._label_from_cart(lattices, row["EXR"])
        return list(self._label_from_slots(lattices, row["turns"]))

    def _label_from_cart(self, lattices: Sequence[Lattice], exr: str) -> list[Sample]:
        """Return the proposed turns if they reach the cart, possibly after correcting one turn."""
        expected = write_cart(read_cart(read_tree(exr), self._menu))
        samples, states = self._replay(lattices, Conversation())
        if is_exact_match(write_cart(states[-1].cart), expected):
            return samples
        for index in reversed(range(len(lattices))):
            lattice, context = lattices[index], samples[index].context
            if not any(mention.find_candidate(*ON_MENU_TYPES) for mention in lattice.best_path):
                continue
            (probabilities,) = self._parser.predict_probabilities([lattice], context)
            candidates = enumerate_decisions(list_step_options(probabilities, lattice))
            for decisions in islice(candidates, MAX_CANDIDATES_PER_TURN):
                sample = Sample(
                    self._menu, lattice, tuple(decode_clauses(decisions, lattice.best_path)), context
                )
                if _is_implausible(sample, samples[index]) and expected.children:
                    continue
                cart = predict_cart(sample.clauses, lattice, self._menu, context)
                if is_exact_match(write_cart(cart), expected):
                    return [sample]
        return []

    def _replay(
        self, lattices: Sequence[Lattice], state: Conversation
    ) -> tuple[list[Sample], list[Conversation]]:
        samples, states = [], []
        for lattice in lattices:
            (probabilities,) = self._parser.predict_probabilities([lattice], state.context)
            clauses = decode_clauses(probabilities.argmax(1).tolist(), lattice.best_path)
            samples.append(Sample(self._menu, lattice, tuple(clauses), state.context))
            states.append(state := samples[-1].apply(self._generator.dialogue, state))
        return samples, states

    def _label_from_slots(self, lattices: Sequence[Lattice], turns: Sequence[Any]) -> Iterator[Sample]:
        state = Conversation()
        for lattice, turn in zip(lattices, turns, strict=True):
            (probabilities,) = self._parser.predict_probabilities([lattice], state.context)
            decisions = (probabilities * _build_slot_mask(lattice, turn)).argmax(1)
            clauses = decode_clauses(decisions.tolist(), lattice.best_path)
            sample = Sample(self._menu, lattice, tuple(clauses), state.context)
            state = sample.apply(self._generator.dialogue, state)
            if (decisions != probabilities.argmax(1)).sum() <= MAX_OVERRIDDEN_STEPS:
                yield sample


def _is_implausible(sample: Sample, proposal: Sample) -> bool:
    """Unchecked carts often lack a value that was ordered. Such a cart must not teach ignoring the value."""

    def count_requests(clauses: Sequence[Clause]) -> int:
        return sum(
            role in (Role.WANT, Role.NOT)
            and mention.candidates[0].type in (*VALUE_TYPES, MentionType.QUALIFIER)
            for clause in clauses
            for mention, role in clause.mentions
        )

    confirms_nothing = not sample.ongoing and any(clause.act is Act.CONFIRM for clause in sample.clauses)
    return confirms_nothing or count_requests(sample.clauses) < count_requests(proposal.clauses)


def _build_slot_mask(lattice: Lattice, turn: Any) -> NDArray[np.bool_]:
    """Return which decisions (steps, decisions) agree with the turn's intent and slots."""
    word_ends = list(accumulate(len(word) + 1 for word in turn["text"].split(" ")))
    slots = dict(enumerate(turn["slots"].split()))
    acts, roles = (np.array([label or "" for label in labels]) for labels in zip(*DECISIONS, strict=True))
    is_plain_request = _EDIT_WORDS.isdisjoint(token.key for token in lattice.tokens)
    mask = np.ones((len(lattice.best_path) + 2, len(DECISIONS)), np.bool_)
    if commands := _COMMANDS_BY_INTENT.get(turn["intent"]):
        mask[[0, -1]] = np.isin(acts, ("", *commands))
    for step, mention in enumerate(lattice.best_path, 1):
        slot, mention_type = slots.get(bisect(word_ends, mention.span[1])), mention.candidates[0].type
        if slot == _EXCLUDED_SLOT and mention_type is MentionType.ADDON:
            mask[step] = np.isin(roles, (Role.NOT, Role.DROP))
        elif slot in _ORDER_SLOTS and is_plain_request and mention_type is not MentionType.SELECTOR:
            is_value = mention_type in (MentionType.ADDON, MentionType.OPTION, MentionType.QUALIFIER)
            can_change = is_value or len(lattice.best_path) == 1
            mask[step] = (roles == Role.WANT) & np.isin(acts, ("", Act.ADD, Act.CHANGE if can_change else ""))
            mask[step, SKIP] = mention_type is MentionType.UNKNOWN
        elif turn["intent"] in _NO_ORDER_INTENTS and slot not in _ORDER_SLOTS:
            mask[step] = roles == ""
    return mask


@cache
def _load_parser(checkpoint: Path) -> BartParser:
    return BartParser(load_menu(DEFAULT_MENU), "cpu", checkpoint)


@cache
def _load_corpora(directory: Path, checkpoint: Path) -> list[_Corpus]:
    paths = sorted(directory.glob("*/train.jsonl"))
    if not paths:
        raise InputError(f"no subdirectory of {directory} has a train.jsonl")
    return [_Corpus(path, checkpoint) for path in paths]


@dataclass(frozen=True)
class CorpusLabeler:
    """Picklable: each process loads the corpora and the checkpoint on first use."""

    directory: Path
    checkpoint: Path

    def generate_samples(self, random: Random) -> Iterator[Sample]:
        """Yield the conversations in random order, without the turns that have no mention to label."""
        corpora = _load_corpora(self.directory, self.checkpoint)
        conversations = [(corpus, row) for corpus in corpora for row in corpus.rows]
        for corpus, row in random.sample(conversations, len(conversations)):
            with suppress(InputError):
                samples = corpus.label_conversation(row, random)
                yield from (sample for sample in samples if sample.lattice.best_path)
