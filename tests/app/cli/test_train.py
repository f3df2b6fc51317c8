from dataclasses import replace

import pytest

from app.cli import main
from app.storage.checkpoints import list_taught_checkpoints
from nlu import ASSETS
from nlu.menu import load_menu
from nlu.neural.jobs import TrainingProgress
from nlu.registry import PARSERS

ICE_CREAM = ASSETS / "menus" / "ice-cream.toml"


def write_request(request, on_progress):
    """A trainer whose checkpoint is the text of its request."""
    on_progress(TrainingProgress(1, 1, 0.0, 0.1, "cpu"))
    request.output_path.write_text(
        f"{request.menu.name} {request.step_count} {request.max_seconds} {request.pairs_path}"
    )


@pytest.fixture
def spec(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    checkpoint, trainer = ASSETS / "toy" / "model.safetensors", f"{__name__}:write_request"
    spec = replace(PARSERS["bart"], name="toy", checkpoint=checkpoint, trainer=trainer, is_menu_specific=True)
    monkeypatch.setitem(PARSERS, "toy", spec)
    return spec


def test_training_for_a_menu_is_adopted_for_that_menu_only_and_rolls_back(spec, pizza):
    menu = load_menu(ICE_CREAM)
    assert main(["train", "--parser", "toy", "--menu", str(ICE_CREAM), "--steps", "7", "--minutes", "2"]) == 0
    (path,) = list_taught_checkpoints(spec, menu)
    assert path.read_text() == f"{menu.name} 7 120.0 None"
    assert list_taught_checkpoints(spec, pizza) == []
    assert main(["train", "--roll-back"]) == 0
    assert list_taught_checkpoints(spec, menu) == []


def test_output_file_is_adopted_only_on_request(spec, pizza, tmp_path):
    arguments = ["train", "--parser", "toy", "--data", "train.json", "-o", "out/model.safetensors"]
    assert (main(arguments), list_taught_checkpoints(spec, pizza)) == (0, [])
    assert main([*arguments, "--adopt"]) == 0
    (adopted,) = list_taught_checkpoints(spec, pizza)
    assert (
        adopted.read_text()
        == (tmp_path / "out/model.safetensors").read_text()
        == "Pizza None None train.json"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--parser", "pcfg"], "--parser must be one of"),
        (["--menu", str(ICE_CREAM)], "needs no training for a new menu"),
        (["--feedback", "--steps", "3"], "training from scratch"),
        (["--parser", "toy", "--conversations", "."], "does not train on conversations"),
        (["--parser", "toy", "-o", "notes.txt"], "not a checkpoint"),
        (["--parser", "toy", "-o", "."], "not a checkpoint"),
        (["--parser", "toy", "-o", "notes.txt/model.safetensors"], "Could not save"),
    ],
)
def test_bad_arguments_are_rejected_before_training(spec, tmp_path, capsys, arguments, message):
    (tmp_path / "notes.txt").write_text("notes")
    assert main(["train", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert (tmp_path / "notes.txt").read_text() == "notes"
