"""Fit the turn confidence model: `python -m app.bench.confidence PIZZA_FILE COFFEE_FILE`.

Conversations have only a final cart, so the likelihood sums over the sequences of hypotheses that reach it.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import combinations, islice
from pathlib import Path

import torch

from app.bench.accuracy import DEFAULT_DATA_DIRECTORY, list_labelled_sets, load_shipped_engine
from app.storage.order_files import read_examples
from nlu.cart import merge_lines, read_cart, write_cart
from nlu.confidence import (
    WEIGHTS_PATH,
    Calibration,
    Features,
    Hypothesis,
    build_hypotheses,
    extract_features,
    select_hypothesis,
)
from nlu.context import DialogueContext
from nlu.dialogue import Conversation
from nlu.errors import InputError
from nlu.evaluation import Example
from nlu.files import write_atomically
from nlu.registry import DEFAULT_PARSERS
from nlu.trees import is_exact_match
from nlu.understanding import Understanding

PRIOR_PATH = WEIGHTS_PATH.with_name("prior.json")
PRIOR_DEVIATION = 0.4
"""The development sets have few errors, so each weight has a Gaussian prior around a plausible value."""
DATASET_WEIGHTS = {
    "pizza conversations": 2.0,
    "coffee conversations": 1.0,
    "PIZZA dev": 1.0,
    "burrito": 1.0,
    "sub": 1.0,
    "built-in orders": 1.0,
    "built-in conversations": 1.0,
    "built-in slang": 0.3,
}
CALIBRATION_PRIOR = Calibration(bias=1.0, certainty=0.4, skipped=-1.0, empty=0.0)
MAX_PATH_COUNT = 32
PARTIAL_SUBSET_WEIGHT = 0.25
"""The weight of a conversation that is replayed without some of the parsers."""
BIAS_STEP, MAX_BIAS_STEPS = 0.1, 25

TurnChoice = tuple[Sequence[Hypothesis], int]
"""A turn's hypotheses, and the index of the one that a path takes."""


class _Replayer:
    """Replays conversations on one menu with the shipped checkpoints. Parses and steps are cached."""

    def __init__(self, menu_path: Path) -> None:
        self._engine = load_shipped_engine(menu_path)
        self._menu = self._engine.menu
        self._understand = cache(self._run_parsers)
        self._successors: dict[tuple[int, str, str], tuple[Conversation, Conversation]] = {}
        self._initial_state = Conversation()

    def _run_parsers(self, text: str, context: DialogueContext) -> Understanding:
        return self._engine.understand([text], context)[0]

    def _build_hypotheses(self, text: str, state: Conversation, names: Sequence[str]) -> list[Hypothesis]:
        understanding = self._understand(text, state.context)
        assert understanding.lattice
        parses = [parse for parse in understanding.parses if parse.parser in names]
        return build_hypotheses(understanding.lattice, parses, state.context, self._menu)

    def _is_correct(self, example: Example, state: Conversation) -> bool:
        assert example.exr
        expected = example.exr
        with suppress(InputError):  # a label may be a cart that the menu does not allow
            expected = write_cart(merge_lines(read_cart(expected, self._menu)))
        return is_exact_match(write_cart(state.cart), expected)

    def enumerate_paths(
        self, example: Example, names: Sequence[str], state: Conversation | None = None, turn_index: int = 0
    ) -> Iterator[tuple[list[TurnChoice], bool]]:
        """Yield each sequence of hypotheses of the parsers `names`, and whether its final cart is correct."""
        state, texts = state or self._initial_state, (*example.earlier, example.text)
        if turn_index == len(texts):
            yield [], self._is_correct(example, state)
            return
        text = texts[turn_index]
        hypotheses = self._build_hypotheses(text, state, names)
        for index, hypothesis in enumerate(hypotheses):
            key = (id(state), text, hypothesis.parse.parser)
            if key not in self._successors:
                certain = replace(
                    self._understand(text, state.context), chosen=hypothesis.parse, confidence=1.0
                )
                self._successors[key] = state, self._engine.dialogue.step(state, certain).state
            for rest, is_correct in self.enumerate_paths(
                example, names, self._successors[key][1], turn_index + 1
            ):
                yield [(hypotheses, index), *rest], is_correct

    def replay(self, example: Example, weights: Features) -> tuple[bool, bool]:
        """Return whether the final cart is correct, and whether it has a marked line."""
        state = Conversation()
        for text in (*example.earlier, example.text):
            chosen, confidence = select_hypothesis(
                self._build_hypotheses(text, state, DEFAULT_PARSERS), weights
            )
            understanding = replace(
                self._understand(text, state.context), chosen=chosen, confidence=confidence
            )
            state = self._engine.dialogue.step(state, understanding).state
        return self._is_correct(example, state), state.unsure


_load_replayer = cache(_Replayer)


@dataclass(frozen=True)
class _Dataset:
    name: str
    menu_path: Path
    path: Path
    weight: float = 1.0

    def score(self, weights: Features) -> tuple[float, float, float]:
        """Return the shares of correct carts, of correct or marked carts, and of marked correct carts."""
        replayer = _load_replayer(self.menu_path)
        outcomes = [replayer.replay(example, weights) for example in read_examples(self.path, labelled=True)]
        correct_count = sum(is_correct for is_correct, _ in outcomes)
        return (
            correct_count / len(outcomes),
            sum(map(any, outcomes)) / len(outcomes),
            sum(map(all, outcomes)) / max(correct_count, 1),
        )


@dataclass
class Observations:
    """Index lists for the likelihood: a turn has hypotheses, a path has choices, a replay has paths."""

    features: list[Features] = field(default_factory=list)
    hypothesis_turns: list[int] = field(default_factory=list)
    choice_hypotheses: list[int] = field(default_factory=list)
    choice_paths: list[int] = field(default_factory=list)
    path_replays: list[int] = field(default_factory=list)
    replay_has_correct_path: list[bool] = field(default_factory=list)
    replay_weights: list[float] = field(default_factory=list)

    def add_replay(self, paths: list[tuple[list[TurnChoice], bool]], weight: float) -> None:
        """If no path is correct, the observation is that a turn of every path had no correct hypothesis."""
        correct_paths = [path for path in paths if path[1]]
        for choices, _ in correct_paths or paths:
            for hypotheses, index in choices:
                self.choice_hypotheses.append(len(self.features) + index)
                self.hypothesis_turns += [len(self.choice_paths)] * len(hypotheses)
                self.choice_paths.append(len(self.path_replays))
                self.features += [hypothesis.features for hypothesis in hypotheses]
            self.path_replays.append(len(self.replay_weights))
        self.replay_has_correct_path.append(bool(correct_paths))
        self.replay_weights.append(weight)

    def fit_weights(self, prior: Features) -> dict[str, float]:
        """Return the maximum a posteriori weights."""

        def sum_groups(values: torch.Tensor, groups: list[int]) -> torch.Tensor:
            return values.new_zeros(groups[-1] + 1).index_add(0, torch.tensor(groups), values)

        def compute_loss() -> torch.Tensor:
            scores = features @ weights
            log_partitions = sum_groups(scores.exp(), self.hypothesis_turns).log1p()
            path_log_probabilities = sum_groups(
                scores[self.choice_hypotheses] - log_partitions, self.choice_paths
            )
            mass = sum_groups(path_log_probabilities.exp(), self.path_replays)
            likelihoods = torch.where(torch.tensor(self.replay_has_correct_path), mass, 1 - mass)
            loss = -(torch.tensor(self.replay_weights) * likelihoods.clamp_min(1e-9).log()).sum()
            loss = loss + ((weights - means) / PRIOR_DEVIATION).square().sum() / 2
            (weights.grad,) = torch.autograd.grad(loss, weights)
            return loss.detach()

        features = torch.tensor([[row.get(name, 0.0) for name in prior] for row in self.features]).double()
        means = torch.tensor(list(prior.values())).double()
        weights = means.clone().requires_grad_()
        torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe").step(compute_loss)  # type: ignore[no-untyped-call]
        return dict(zip(prior, weights.tolist(), strict=True))


def fit_confidence(datasets: Sequence[_Dataset], marked_share: float) -> dict[str, float]:
    """Fit on `datasets`, then lower the bias until `marked_share` of the first one's correct carts is marked.

    The parsers were developed on these sets, so the fitted bias is too optimistic for new conversations.
    """
    sizes = range(1, len(DEFAULT_PARSERS) + 1)
    subsets = [subset for size in sizes for subset in combinations(DEFAULT_PARSERS, size)]
    observations = Observations()
    for dataset in datasets:
        print(f"Replaying {dataset.name}", file=sys.stderr)
        replayer = _load_replayer(dataset.menu_path)
        for example in read_examples(dataset.path, labelled=True):
            for names in subsets:
                if paths := list(islice(replayer.enumerate_paths(example, names), MAX_PATH_COUNT)):
                    subset_weight = 1.0 if names == DEFAULT_PARSERS else PARTIAL_SUBSET_WEIGHT
                    observations.add_replay(paths, dataset.weight * subset_weight)
    weights = observations.fit_weights(json.loads(PRIOR_PATH.read_bytes()))
    for _ in range(MAX_BIAS_STEPS):
        lowered = weights | {"bias": weights["bias"] - BIAS_STEP}
        if datasets[0].score(lowered)[2] > marked_share:
            break
        weights = lowered
    return {name: round(weight, 2) for name, weight in weights.items()}


def fit_calibration(name: str, datasets: Sequence[_Dataset]) -> Calibration:
    """Return the calibration of the parser `name` alone."""

    def replace_features(hypothesis: Hypothesis) -> Hypothesis:
        values = extract_features(hypothesis.parse.best)
        return hypothesis._replace(features=dict(zip(Calibration._fields, values, strict=True)))

    observations = Observations()
    for dataset in datasets:
        for example in read_examples(dataset.path, labelled=True):
            for choices, is_correct in _load_replayer(dataset.menu_path).enumerate_paths(example, [name]):
                turns: list[TurnChoice] = [([replace_features(each[0])], 0) for each, _ in choices]
                observations.add_replay([(turns, is_correct)], dataset.weight)
    weights = observations.fit_weights(CALIBRATION_PRIOR._asdict())
    return Calibration(*(round(weight, 2) for weight in weights.values()))


def _list_datasets(pizza_path: Path, coffee_path: Path, data_directory: Path) -> list[_Dataset]:
    sets = list_labelled_sets(data_directory)
    for name, path in (("pizza conversations", pizza_path), ("coffee conversations", coffee_path)):
        sets[name] = sets[name][0], path
    return [_Dataset(name, *sets[name], weight) for name, weight in DATASET_WEIGHTS.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pizza", type=Path, help="the pizza conversations to fit on")
    parser.add_argument("coffee", type=Path, help="the coffee conversations to fit on")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA_DIRECTORY, help="the other data sets")
    parser.add_argument("--marked-share", type=float, default=0.09, help="of the correct pizza carts")
    arguments = parser.parse_args()
    datasets = _list_datasets(arguments.pizza, arguments.coffee, arguments.data)
    weights = fit_confidence(datasets, arguments.marked_share)
    with write_atomically(WEIGHTS_PATH) as file:
        file.write(json.dumps(weights, indent=2).encode() + b"\n")
    for name in DEFAULT_PARSERS:
        print(name, fit_calibration(name, datasets))
    print("| set | correct | correct or marked | correct carts that are marked |")
    for dataset in datasets:
        print(
            f"| {dataset.name} |", " | ".join(f"{100 * share:.1f}" for share in dataset.score(weights)), "|"
        )


if __name__ == "__main__":
    main()
