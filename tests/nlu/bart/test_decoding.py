import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nlu import ASSETS
from nlu.bart import DEFAULT_CHECKPOINT, BartParser
from nlu.bart.checkpoint import load_pointer_checkpoint
from nlu.bart.decisions import DECISIONS, decode_clauses, encode_clauses, is_allowed, list_step_types
from nlu.bart.decoding import PointerDecoder
from nlu.bart.encoding import FEATURES, WINDOW_SIZE, FeatureEncoder, collate_batch, split_windows
from nlu.bart.model import PointerModel
from nlu.cart import read_cart, write_cart
from nlu.cart.apply import apply_operations
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.generator import generate_samples
from nlu.semantics import interpret
from nlu.trees import is_exact_match
from tests.nlu.shorthand import build_cart


@pytest.fixture(scope="module")
def samples(pizza):
    return list(islice(generate_samples(pizza, seed=77, edits=True), 40))


@pytest.fixture(scope="module")
def checkpoint():
    return load_pointer_checkpoint(DEFAULT_CHECKPOINT)


@pytest.fixture(scope="module")
def encoder(pizza, checkpoint):
    return FeatureEncoder(pizza, {word: index for index, word in enumerate(checkpoint.metadata["words"])})


@pytest.fixture(scope="module")
def inputs(samples, encoder):
    return [encoder.encode(sample.lattice, sample.context)[:WINDOW_SIZE] for sample in samples[:8]]


def count_agreements(first, second, samples):
    return sum(
        is_exact_match(
            *(parser.parse([each.lattice], each.context)[0].best.exr for parser in (first, second))
        )
        for each in samples
    )


def test_checkpoint_is_within_its_size_budget():
    assert DEFAULT_CHECKPOINT.stat().st_size < 28_000_000


def test_labeled_mentions_round_trip_through_decisions(samples):
    for sample in samples:
        mentions = sample.lattice.best_path
        decoded = decode_clauses(encode_clauses(sample.clauses, mentions), mentions)
        assert [each for each in decoded if each.mentions] == [
            each for each in sample.clauses if each.mentions
        ]
        assert {each.act for each in decoded} <= {each.act for each in sample.clauses}


@settings(max_examples=400, derandomize=True)
@given(data=st.data(), ongoing=st.booleans())
def test_any_allowed_decisions_give_a_valid_tree(samples, pizza, data, ongoing):
    lattice = data.draw(st.sampled_from([sample.lattice for sample in samples]))
    context = DialogueContext(build_cart("2 LARGE HAM; COKE", pizza) if ongoing else ())
    options = [
        [index for index, decision in enumerate(DECISIONS) if is_allowed(step_type, *decision)]
        for step_type in list_step_types(lattice.best_path)
    ]
    decisions = [data.draw(st.sampled_from(each[:8]) | st.sampled_from(each)) for each in options]
    reading = interpret(decode_clauses(decisions, lattice.best_path), lattice, pizza, context)
    read_cart(reading.order, pizza)
    exr = write_cart(apply_operations(context.cart, reading.acts, pizza).cart)
    assert is_exact_match(write_cart(read_cart(exr, pizza)), exr)


def test_dialogue_state_reaches_the_network(encoder, matcher, pizza):
    def list_features(context):
        batch = collate_batch(split_windows(encoder.encode(matcher.match("large ham"), context)))
        return [{FEATURES[index] for index in np.flatnonzero(row)} for row in batch.features[0, 1:3]]

    context = DialogueContext(build_cart("2 HAM", pizza), question="slot", question_slot="SIZE")
    size, topping = (
        new - old for new, old in zip(list_features(context), list_features(NO_CONTEXT), strict=True)
    )
    assert size == {"ongoing", "slot question", "several items", "answers question"}
    assert topping == {"ongoing", "slot question", "several items", "in cart"}


def test_draft_verification_equals_step_by_step_decoding(checkpoint, inputs, monkeypatch):
    encode = PointerModel.encode

    def encode_with_wrong_draft(network, *batch):
        *encoded, draft = encode(network, *batch)
        return *encoded, torch.zeros_like(draft)

    monkeypatch.setattr(PointerModel, "encode", encode_with_wrong_draft)
    results = PointerDecoder(checkpoint, "cpu", "float32").predict_probabilities(inputs)
    network = PointerModel.from_checkpoint(checkpoint).requires_grad_(False)
    for positions, probabilities in zip(inputs, results, strict=True):
        *encoded, decisions = network.encode(*map(torch.from_numpy, collate_batch(split_windows(positions))))
        for step in range(decisions.shape[1]):
            decisions[0, step] = network.run_decoder(*encoded, decisions)[0, step].argmax()
        assert probabilities.argmax(1).tolist() == decisions[0].tolist()


def test_padding_for_cuda_graphs_does_not_change_the_result(checkpoint, inputs):
    runtime = PointerDecoder(checkpoint, "cpu", "float32").runtime
    for positions in inputs:
        (window,) = split_windows(positions)
        padded, unpadded = (
            runtime.run("decode", *runtime.run("encode", *collate_batch([window], *sizes)))[0]
            for sizes in ((2, WINDOW_SIZE), ())
        )
        assert np.allclose(padded[0, window.output_steps], unpadded[0], atol=1e-3)


def test_int8_agrees_with_float32(bart, pizza, samples):
    assert count_agreements(bart, BartParser(pizza, "cpu", precision="float32"), samples) >= len(samples) - 1


def test_batch_equals_single_utterances(bart, samples):
    lattices = [sample.lattice for sample in samples]
    expected = [bart.parse([lattice])[0].best.exr for lattice in lattices]
    assert [parse.best.exr for parse in bart.parse(lattices)] == expected


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(bart, pizza, samples):
    cuda_parser = BartParser(pizza, "cuda")
    assert count_agreements(bart, cuda_parser, samples) >= len(samples) - 1
    assert {parse.device for parse in cuda_parser.parse([sample.lattice for sample in samples])} == {"cuda"}


@pytest.mark.parametrize("question", [None, "more", "slot"])
@pytest.mark.parametrize(
    ("text", "act"), [("that's all", "CHECKOUT"), ("that's it", "CHECKOUT"), ("yes", "YES"), ("no", "NO")]
)
def test_plain_command_does_not_depend_on_the_open_question(bart, matcher, pizza, question, text, act):
    context = DialogueContext(
        build_cart("HAM", pizza), (0,), "", question, "SIZE" if question == "slot" else None
    )
    assert [operation.act for operation in bart.parse([matcher.match(text)], context)[0].best.acts] == [act]


def test_cpu_inference_does_not_import_torch():
    program = """
import sys
from nlu.bart import BartParser
from nlu.matching.matcher import Matcher
from nlu.menu import DEFAULT_MENU, load_menu
menu = load_menu(DEFAULT_MENU)
BartParser(menu, "cpu").parse([Matcher(menu).match("a coke")])
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=ASSETS.parent, check=True)
