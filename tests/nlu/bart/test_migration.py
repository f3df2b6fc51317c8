"""format_1.json has the tensor layout of a small format-1 network, and the released code's output for it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from nlu.bart import DEFAULT_CHECKPOINT, BartParser
from nlu.bart.checkpoint import load_pointer_checkpoint
from nlu.bart.decisions import DECISIONS
from nlu.context import DialogueContext
from nlu.neural.checkpoint import Checkpoint, save_checkpoint
from tests.nlu.shorthand import build_cart

RECORDING = json.loads(Path(__file__).with_name("format_1.json").read_bytes())


def test_format_1_checkpoint_gives_the_released_output(tmp_path, pizza, matcher):
    random = np.random.RandomState(0)
    tensors = {
        key: (random.standard_normal(shape) * 0.1 + key.endswith("norm.weight")).astype(np.float32)
        for key, shape in RECORDING["tensors"].items()
    }
    digest = Checkpoint("bart", {}, tensors).version
    header = {"format": 1, "shape": RECORDING["shape"], "words": RECORDING["words"], "digest": digest}
    save_file(tensors, path := tmp_path / "taught.safetensors", {"orderly": json.dumps(header)})
    original_bytes = path.read_bytes()

    context = DialogueContext(build_cart("2 LARGE HAM; COKE", pizza), question="slot", question_slot="SIZE")
    parser = BartParser(pizza, "cpu", path)
    (probabilities,) = parser.predict_probabilities([matcher.match(RECORDING["text"])], context)
    decisions = [[*DECISIONS[row.argmax()], pytest.approx(row.max(), abs=1e-3)] for row in probabilities]
    assert decisions == RECORDING["decisions"]
    assert path.read_bytes() == original_bytes


def test_migrated_checkpoint_runs_on_the_shipped_graphs(tmp_path, pizza, matcher, bart):
    """Like a checkpoint of the released version, this one has fewer words and features, and no graphs."""
    shipped = load_pointer_checkpoint(DEFAULT_CHECKPOINT)
    words, features = shipped.metadata["words"][:-5], shipped.metadata["features"][-2::-1]
    weights = {
        key: weight[: len(words)] if key.startswith("word_embeddings") else weight
        for key, weight in shipped.weights.items()
    }
    weights["feature_embeddings"] = weights["feature_embeddings"][-2::-1]
    older = replace(
        shipped,
        config={**shipped.config, "vocabulary_size": len(words)},
        weights=weights,
        metadata={**shipped.metadata, "words": words, "features": features},
        graphs={},
    )
    save_checkpoint(older, path := tmp_path / "taught.safetensors")
    assert load_pointer_checkpoint(path).graphs == shipped.graphs
    lattices = [matcher.match("two large pizzas with ham but no onions and a coke")]
    assert BartParser(pizza, "cpu", path).parse(lattices)[0].best.exr == bart.parse(lattices)[0].best.exr
