"""Training pairs for word-level parsers, from the generator or from a PIZZA-format file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from random import Random

from nlu.cart.acts import read_operations
from nlu.errors import InputError
from nlu.generator import Sample, SampleGenerator
from nlu.matching.matcher import Matcher
from nlu.matching.tokens import tokenize
from nlu.menu import Menu
from nlu.neural.augmentation import Augmenter
from nlu.neural.words import (
    MAX_WORDS,
    TrainingPair,
    convert_to_word_ranges,
    convert_top_to_word_ranges,
    select_words,
)
from nlu.semantics.resolution import resolve
from nlu.trees import Tree, is_exact_match, merge_spans, read_order, read_tree
from nlu.trees.top import derive_top

__all__ = ["PairSource", "TrainingPair"]

TYPICAL_WORD_COUNT = 20
"""A longer utterance is kept with a probability inverse to its length, which its training cost grows with."""
PARAPHRASE_SHARE = 0.45
"""The share of orders that come from assets/generator/paraphrases.txt."""


@dataclass(frozen=True)
class PairSource:
    menu: Menu
    seed: int = 0
    pairs_path: Path | None = None
    """If set, pairs are drawn from this file and are not augmented."""
    edit_share: float = 0.0
    """The share of episodes that are a conversation or an utterance with any act. The rest are orders."""
    variant_count: int = 1
    """Augmented variants of each generated utterance. Augmenting is much faster than generating."""

    def create_pairs(self, chunk_index: int, count: int) -> list[TrainingPair]:
        """Return `count` pairs that depend only on the source's fields and on `chunk_index`."""
        random = Random(f"pairs/{self.seed}/{chunk_index}")
        pairs = self._read_pairs(self.pairs_path, random) if self.pairs_path else self._generate_pairs(random)
        usable_pairs = (pair for pair in islice(pairs, 100 * count) if len(pair.words) <= MAX_WORDS)
        if len(selected_pairs := list(islice(usable_pairs, count))) < count:
            raise InputError(f"almost all orders to train on are longer than the limit of {MAX_WORDS} words")
        return selected_pairs

    def _generate_pairs(self, random: Random) -> Iterator[TrainingPair]:
        generator = self._generator
        while True:
            if random.random() < self.edit_share:
                samples = generator.sample_episode(random)
            else:
                rule = "paraphrased_order" if random.random() < PARAPHRASE_SHARE else "order"
                samples = [generator.sample_utterance(rule, random, has_context=False)]
            samples = [
                each for each in samples if random.random() * len(each.lattice.tokens) < TYPICAL_WORD_COUNT
            ]
            for pair in map(convert_sample, samples):
                yield from (self._augmenter.augment(pair, random) for _ in range(self.variant_count))

    def _read_pairs(self, path: Path, random: Random) -> Iterator[TrainingPair]:
        lines = self._line_offsets
        with path.open("rb") as file:
            while True:
                line_number, offset = random.choice(lines)
                file.seek(offset)
                try:
                    yield _parse_line(file.readline(), self.menu, self._matcher)
                except ValueError as error:
                    raise InputError(f"{path}, line {line_number}: {error}") from None

    @cached_property
    def _line_offsets(self) -> list[tuple[int, int]]:
        """The published training set has 2.5 million lines, so they are parsed only when drawn."""
        assert self.pairs_path
        try:
            with self.pairs_path.open("rb") as file:
                lines = [(len(line), line.isspace()) for line in file]
        except OSError as error:
            raise InputError(f"{self.pairs_path} cannot be read: {error.strerror}") from None
        offsets = accumulate((length for length, _ in lines), initial=0)
        numbered = enumerate(zip(offsets, lines, strict=False), 1)
        if found := [(number, offset) for number, (offset, (_, is_blank)) in numbered if not is_blank]:
            return found
        raise InputError(f"{self.pairs_path} is empty")

    @cached_property
    def _generator(self) -> SampleGenerator:
        return SampleGenerator(self.menu)

    @cached_property
    def _augmenter(self) -> Augmenter:
        return Augmenter(self.menu)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.menu)


def convert_sample(sample: Sample) -> TrainingPair:
    """The EXR is that of the utterance alone: refinement against the cart happens after decoding."""
    words = select_words(sample.lattice.tokens)
    exr = sample.exr
    top, lossy = None, False
    if all(child.label in sample.menu.items for child in exr.subtrees):
        top, lossy = derive_top(exr, sample.text)
        top = convert_top_to_word_ranges(top, words)
    keys = tuple(word.key for word in words)
    return TrainingPair(keys, bool(sample.context), convert_to_word_ranges(exr, words), top, lossy)


def _parse_line(line: bytes, menu: Menu, matcher: Matcher) -> TrainingPair:
    record = json.loads(line)
    fields = (
        {key.rpartition(".")[2]: value for key, value in record.items()} if isinstance(record, dict) else {}
    )
    if not all(isinstance(fields.get(key), str) for key in ("SRC", "EXR")):
        raise InputError("expected a JSON object with the keys SRC and EXR, and optionally TOP")
    exr, text, top = read_order(fields["EXR"]), fields["SRC"], None
    read_operations(exr, menu)  # raises for a node that the menu lacks
    if isinstance(fields.get("TOP"), str):
        top = read_tree(fields["TOP"])
        text = " ".join(top.iterate_leaves())
        top = _add_spans(top, accumulate((len(word) + 1 for word in top.iterate_leaves()), initial=0))
        with suppress(InputError):  # the resolved tree has spans, which give the order and the alignment
            exr = resolved if is_exact_match(resolved := resolve(top, matcher), exr) else exr
    words = select_words(tokenize(text))
    keys = tuple(word.key for word in words)
    return TrainingPair(
        keys, False, convert_to_word_ranges(exr, words), top and convert_top_to_word_ranges(top, words)
    )


def _add_spans(top: Tree, word_starts: Iterator[int]) -> Tree:
    children = list(top.children)
    spans = []
    for index, child in enumerate(children):
        if isinstance(child, str):
            start = next(word_starts)
            spans.append((start, start + len(child)))
        else:
            children[index] = subtree = _add_spans(child, word_starts)
            spans += [subtree.span] if subtree.span else []
    return Tree(top.label, tuple(children), merge_spans(spans))
