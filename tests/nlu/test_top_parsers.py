"""The training targets and the decoding of the parsers that are trained from scratch."""

from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pytest

from nlu.insertion.parser import NO_INSERTION, list_rounds
from nlu.neural.beam import search_beam
from nlu.neural.checkpoint import load_checkpoint
from nlu.neural.grammar import OutputGrammar
from nlu.neural.jobs import TrainingRequest
from nlu.neural.linearization import CLOSE_ID, END_ID
from nlu.neural.pairs import PairSource
from nlu.neural.top_batches import TopExample, create_top_vocabulary
from nlu.parsing import Notation
from nlu.pipeline.tags import TagSet, find_segments
from nlu.registry import PARSERS

NAMES = ("pipeline", "lstm", "rnng", "insertion")


@pytest.fixture(scope="module")
def grammar(pizza):
    return OutputGrammar(pizza, create_top_vocabulary(pizza))


@pytest.fixture(scope="module")
def examples(pizza, grammar):
    pairs = [pair for pair in PairSource(pizza).create_pairs(0, 200) if pair.top]
    examples = [
        TopExample(pair.words, False, grammar.vocabulary.linearize_top(pair.top, len(pair.words)))
        for pair in pairs
    ]
    return [each for each in examples if grammar.accepts(Notation.TOP, len(each.words), each.token_ids)]


def test_flat_tags_preserve_the_top_tree(grammar, examples):
    tag_set = TagSet(grammar.vocabulary)
    assert len(examples) > 150
    for words, _, token_ids in examples:
        intent_tags, entity_tags = tag_set.encode_tags(token_ids, len(words))
        assert tag_set.decode_tags(find_segments(intent_tags), entity_tags) == token_ids


def test_insertion_reaches_the_tree_in_logarithmically_many_rounds(grammar, examples):
    for example in examples:
        rounds = list_rounds(example, len(grammar.vocabulary))
        canvas, insertions = rounds[-1]
        assert (canvas[1:], set(insertions)) == (example.token_ids, {NO_INSERTION})
        assert len(rounds) <= 5


def test_beam_search_finds_a_sequence_that_greedy_search_misses(grammar):
    word, item = len(grammar.vocabulary), grammar.vocabulary.get_opening_id("PIZZAORDER")
    table = {(): {item: 0.6, word: 0.4}, (word,): {END_ID: 1}, (item,): {word: 0.5}}
    table |= {(item, word): {CLOSE_ID: 1}, (item, word, CLOSE_ID): {END_ID: 1}}

    def step(prefixes, state):
        rows = [
            [table.get(prefix, {}).get(token_id, 1e-9) for token_id in range(word + 1)] for prefix in prefixes
        ]
        return np.log(rows), state

    start = grammar.get_start_state(Notation.TOP, 1)
    greedy, beam = (search_beam(step, np.zeros(1), start, beam_size, 1) for beam_size in (1, 2))
    assert (greedy.probability, beam.probability) == pytest.approx((0.3, 0.4))
    assert beam.token_ids == (word, END_ID)


@pytest.mark.parametrize("name", NAMES)
def test_training_continues_from_a_checkpoint(name, pizza, tmp_path):
    spec, reports = PARSERS[name], []
    request = TrainingRequest(tmp_path / "model.safetensors", pizza, step_count=2, device="cpu")
    resolve_name(spec.trainer)(replace(request, initial_checkpoint=spec.checkpoint), reports.append)
    assert [report.step for report in reports] == [1, 2]
    assert (
        load_checkpoint(request.output_path, name).version != load_checkpoint(spec.checkpoint, name).version
    )


@pytest.mark.cuda
@pytest.mark.parametrize("name", NAMES)
def test_cuda_agrees_with_the_cpu(name, pizza, matcher):
    lattices = [matcher.match("two large pizzas with ham but no onions, and a coke")]
    on_cpu, on_cuda = (
        resolve_name(PARSERS[name].factory)(pizza, device).parse(lattices)[0] for device in ("cpu", "cuda")
    )
    assert (on_cuda.device, on_cuda.raw_output) == ("cuda", on_cpu.raw_output)
