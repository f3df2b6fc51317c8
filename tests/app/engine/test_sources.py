import pickle
import shutil

import pytest

from app.engine import Engine, create_engine
from app.engine.sources import LocalParser
from app.storage.checkpoints import adopt_checkpoints, roll_back_checkpoints
from nlu.errors import InputError
from nlu.registry import PARSERS

SHIPPED_CHECKPOINT = PARSERS["bart"].checkpoint


@pytest.fixture
def adopt_copy(home, pizza):
    home.mkdir()
    return lambda: adopt_checkpoints({"bart": shutil.copyfile(SHIPPED_CHECKPOINT, home / "copy")}, pizza)[0]


class MaliciousPickle:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_the_newest_checkpoint_is_used_until_it_is_rolled_back(pizza, adopt_copy):
    first, second = adopt_copy(), adopt_copy()
    assert LocalParser("bart", pizza, "cpu").checkpoint == second
    roll_back_checkpoints()
    assert LocalParser("bart", pizza, "cpu").checkpoint == first
    roll_back_checkpoints()
    with pytest.raises(InputError, match="nothing to roll back"):
        roll_back_checkpoints()


@pytest.mark.parametrize("corruption", ["empty", "truncated", "pickle", "zeroed"])
def test_a_corrupt_checkpoint_is_reported_and_skipped_and_runs_no_code(
    pizza, tmp_path, adopt_copy, corruption
):
    path = adopt_copy()
    content = path.read_bytes()
    corrupted = {
        "empty": b"",
        "truncated": content[:1_000_000],
        "pickle": pickle.dumps(MaliciousPickle(tmp_path / "created")),
        "zeroed": content[:9_000_000] + bytes(4_000_000) + content[13_000_000:],
    }
    path.write_bytes(corrupted[corruption])
    parser = LocalParser("bart", pizza, "cpu")
    assert parser.checkpoint == SHIPPED_CHECKPOINT
    assert path.name in parser.status.message
    assert not (tmp_path / "created").exists()
    assert len(Engine(pizza, [parser]).understand(["a coke"])[0].parses) == 2


def test_requesting_cuda_without_a_gpu_warns_and_uses_the_cpu(pizza):
    status = LocalParser("bart", pizza, "cuda").status
    if status.device == "cuda":
        pytest.skip("this machine has a GPU")
    assert "CUDA is not working" in status.message


def test_an_engine_runs_only_the_selected_parsers(pizza):
    (understanding,) = create_engine(pizza, ["BART"], "cpu", pytest.fail).understand(["a coke"])
    assert [parse.parser for parse in understanding.parses] == ["bart"]
    with pytest.raises(InputError, match="no parser gpt; choose from pcfg"):
        create_engine(pizza, ["gpt"], "cpu", pytest.fail)


def test_a_lone_surrogate_reaches_no_tokenizer(engine):
    (understanding,) = engine.understand(["a coke \ud83c"])
    assert "COKE" in str(understanding.chosen.best.exr)
