import json

import pytest
import torch

from nlu import ASSETS
from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.menu import load_menu
from nlu.neural.jobs import TrainingRequest
from nlu.seq2seq import DEFAULT_CHECKPOINT, BartDecoupledParser, BartExrParser, BartTopParser, training
from nlu.seq2seq.model import Seq2SeqModel
from nlu.seq2seq.tokenizer import SPECIAL_PIECES
from nlu.trees import is_exact_match, read_tree

MENU = """
name = "Tea"
items.CUP = { name = "cup", slots = ["TEA"], named_by = "TEA" }
slots.TEA = { name = "tea", entries = { GREEN = { name = "green" }, MINT = { name = "mint" } } }
"""
RECORDS = [
    {
        "SRC": f"get {count} {tea}",
        "EXR": f"(ORDER (CUP (NUMBER {count} ) (TEA {tea.upper()} ) ) )",
        "TOP": f"(ORDER get (CUP (NUMBER {count} ) (TEA {tea} ) ) )",
    }
    for count in (2, 3)
    for tea in ("green", "mint")
]


def create_small_model(menu, vocabulary, pairs):
    """Replaces the download and pruning of BART."""
    pieces = [*SPECIAL_PIECES, *sorted({f" {word}" for pair in pairs for word in pair.words})]
    model = Seq2SeqModel(len(pieces), len(vocabulary), 64, 1, 64, 1, 64)
    torch.nn.init.normal_(model.source_positions.weight, std=0.5)
    return model, pieces


def test_training_on_a_pizza_format_file_for_another_menu(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "initialize_from_bart", create_small_model)
    monkeypatch.setattr(training, "LEARNING_RATE", 4e-3)
    monkeypatch.setattr(training, "VOCABULARY_SAMPLE_SIZE", 50)
    (tmp_path / "menu.toml").write_text(MENU)
    (tmp_path / "train.json").write_text("\n".join(map(json.dumps, RECORDS)))
    menu, path = load_menu(tmp_path / "menu.toml"), tmp_path / "model.safetensors"
    training.train_seq2seq(
        TrainingRequest(path, menu, step_count=128, device="cpu", pairs_path=tmp_path / "train.json")
    )
    lattices = [Matcher(menu).match(record["SRC"]) for record in RECORDS]
    for parser_class in (BartExrParser, BartTopParser, BartDecoupledParser):
        for parse, record in zip(parser_class(menu, "cpu", path).parse(lattices), RECORDS, strict=True):
            assert is_exact_match(parse.best.exr, read_tree(record["EXR"]))
            assert parse.best.top == read_tree(record["TOP"])


def test_initial_checkpoint_of_another_menu_is_rejected(tmp_path):
    menu = load_menu(ASSETS / "menus" / "ice-cream.toml")
    with pytest.raises(InputError, match="another menu"):
        training.train_seq2seq(
            TrainingRequest(tmp_path / "model", menu, initial_checkpoint=DEFAULT_CHECKPOINT)
        )
