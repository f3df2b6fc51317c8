import json
from random import Random

import numpy as np
import pytest

from nlu.bart import DEFAULT_CHECKPOINT, BartParser, dataset, finetune, training
from nlu.bart.checkpoint import LABELS, load_pointer_checkpoint
from nlu.bart.corpora import CorpusLabeler
from nlu.bart.model import PointerModel
from nlu.cart import write_cart
from nlu.errors import InputError
from nlu.labels import Act
from nlu.neural.checkpoint import save_checkpoint
from nlu.neural.jobs import Correction, FineTuningRequest, TrainingRequest
from nlu.semantics import Role
from nlu.trees import is_exact_match
from tests.nlu.shorthand import build_cart, build_order

WORDS = ["<unk>", "<s>", "</s>"]
MISREAD_TEXT, MISREAD_CART = "a large pizza with ham, banish the olives", "LARGE HAM -OLIVES"


def label_corpus(directory, *rows):
    (directory / "corpus").mkdir()
    (directory / "corpus" / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return list(CorpusLabeler(directory, DEFAULT_CHECKPOINT).generate_samples(Random(0)))


def test_chunk_depends_only_on_its_index(monkeypatch):
    monkeypatch.setattr(dataset, "CHUNK_SIZE", 16)
    create_chunk = dataset.ChunkFactory(WORDS, seed=0, batch_size=16)
    (first,), (other,), (repeated,) = map(create_chunk, (3, 4, 3))
    assert all(map(np.array_equal, first, repeated))
    assert not np.array_equal(first[-1], other[-1])


def test_training_lowers_the_loss_and_writes_a_checkpoint(tmp_path, monkeypatch, pizza):
    monkeypatch.setattr(dataset, "CHUNK_SIZE", 96)
    monkeypatch.setattr("nlu.neural.export.export_graphs", lambda *_: {})
    network = PointerModel(len(WORDS), layer_count=1, head_count=1, hidden_size=8)
    initial_path, output_path = tmp_path / "initial.safetensors", tmp_path / "trained.safetensors"
    save_checkpoint(network.to_checkpoint("bart", {"words": WORDS, **LABELS}), initial_path)
    reports = []
    request = TrainingRequest(
        output_path, pizza, step_count=12, device="cpu", initial_checkpoint=initial_path
    )
    training.train_pointer(request, reports.append)
    losses = [report.loss for report in reports]
    assert sum(losses[-4:]) < sum(losses[:4])
    assert load_pointer_checkpoint(output_path).version != load_pointer_checkpoint(initial_path).version


def test_final_cart_labels_a_misread_conversation(tmp_path, pizza):
    exr = write_cart(build_cart(MISREAD_CART, pizza))
    (sample,) = label_corpus(tmp_path, {"turns": [MISREAD_TEXT], "EXR": str(exr)})
    assert is_exact_match(sample.exr, exr)


def test_cart_that_lacks_an_ordered_value_is_not_learned(tmp_path, pizza):
    rows = [
        {"turns": [text], "EXR": str(write_cart(build_cart("LARGE HAM", pizza)))}
        for text in ("a large pizza with ham and olives", "a large pizza with ham")
    ]
    assert {sample.text for sample in label_corpus(tmp_path, *rows)} == {"a large pizza with ham"}


def test_slots_constrain_the_roles(tmp_path):
    turn = {"text": "a pizza and banish olives", "slots": "quantity food_item O O excluded_ingredient"}
    (sample,) = label_corpus(tmp_path, {"turns": [{**turn, "intent": "orderpizzaintent"}]})
    assert sample.clauses[0].act is Act.ADD
    assert sample.clauses[-1].mentions[-1].role in (Role.NOT, Role.DROP)


def test_directory_without_a_corpus_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"has a train\.jsonl"):
        next(CorpusLabeler(tmp_path, DEFAULT_CHECKPOINT).generate_samples(Random(0)))


def test_correction_is_learned(tmp_path, monkeypatch, pizza, matcher, bart):
    monkeypatch.setattr(finetune, "STEP_COUNT", 16)
    monkeypatch.setattr(finetune, "LEARNING_RATE_FACTOR", 0.6)
    monkeypatch.setattr(dataset, "CHUNK_SIZE", 256)
    lattices = [matcher.match(MISREAD_TEXT), matcher.match("a large pizza with ham and olives")]
    assert not is_exact_match(bart.parse(lattices)[0].best.order, build_order(MISREAD_CART, pizza))
    output_path, corrections = (
        tmp_path / "taught.safetensors",
        [Correction(MISREAD_TEXT, (), build_cart(MISREAD_CART, pizza))],
    )
    finetune.fine_tune_pointer(FineTuningRequest(DEFAULT_CHECKPOINT, output_path, pizza, corrections, "cpu"))
    corrected, other = BartParser(pizza, "cpu", output_path).parse(lattices)
    assert is_exact_match(corrected.best.order, build_order(MISREAD_CART, pizza))
    assert is_exact_match(other.best.order, build_order("LARGE HAM OLIVES", pizza))


def test_correction_that_no_decisions_explain_is_refused(tmp_path, pizza):
    corrections = [Correction("a brown fizz", (), build_cart("COKE", pizza))]
    request = FineTuningRequest(
        DEFAULT_CHECKPOINT, tmp_path / "taught.safetensors", pizza, corrections, "cpu"
    )
    with pytest.raises(InputError, match="teach the phrases"):
        finetune.fine_tune_pointer(request)
