import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from nlu.errors import InputError
from nlu.neural import runtime as runtime_module
from nlu.neural.checkpoint import load_checkpoint, save_checkpoint
from nlu.neural.devices import Device, select_device
from nlu.neural.runtime import Runtime, to_numpy
from tests.nlu.neural.networks import NETWORK_CLASS, create_network

ROOT = Path(__file__).parents[3]
IDS = np.random.default_rng(0).integers(0, 200, (5, 7))


@pytest.fixture(scope="module")
def checkpoint():
    return create_network().to_checkpoint("tagger", {"words": ["a"]})


@pytest.fixture
def checkpoint_path(checkpoint, tmp_path):
    save_checkpoint(checkpoint, tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def compute_logits(runtime, ids=IDS):
    return to_numpy(runtime.run("classify", *runtime.run("encode", ids))[0])


def test_checkpoint_round_trip(checkpoint, checkpoint_path):
    loaded = load_checkpoint(checkpoint_path, "tagger")
    assert (loaded.version, loaded.graphs) == (checkpoint.version, checkpoint.graphs)
    assert (loaded.config, loaded.metadata) == ({"width": 128}, {"words": ["a"]})
    assert loaded.weights["projection.weight"].dtype == np.int8


def test_format_1_is_read(checkpoint, tmp_path):
    header = {"format": 1, "shape": {"width": 128}, "words": ["a"], "digest": checkpoint.version}
    save_file(checkpoint.weights, tmp_path / "old", {"orderly": json.dumps(header)})
    loaded = load_checkpoint(tmp_path / "old", "bart")
    assert (loaded.format_version, loaded.metadata) == (1, {"words": ["a"]})
    expected = compute_logits(Runtime(checkpoint, NETWORK_CLASS, "cpu", "float32"))
    assert np.array_equal(compute_logits(Runtime(loaded, NETWORK_CLASS, "cpu")), expected)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: data[:-100],
        lambda data: data[:-100] + bytes(100),
        lambda data: data[:20_000] + bytes(100) + data[20_100:],
        lambda data: b"",
    ],
)
def test_damaged_checkpoint_is_rejected(checkpoint_path, corrupt):
    checkpoint_path.write_bytes(corrupt(checkpoint_path.read_bytes()))
    with pytest.raises(InputError, match="not a usable checkpoint"):
        load_checkpoint(checkpoint_path)


def test_checkpoint_of_another_parser_is_rejected(checkpoint_path):
    with pytest.raises(InputError, match="belongs to the parser tagger"):
        load_checkpoint(checkpoint_path, "lstm")


def test_graphs_contain_no_weights_and_no_paths(checkpoint):
    other = create_network(seed=1).to_checkpoint("tagger", {}, checkpoint.graphs)
    int8, float32 = (
        compute_logits(Runtime(other, NETWORK_CLASS, "cpu", each)) for each in ("fast", "float32")
    )
    assert np.allclose(int8, float32, atol=0.03)
    assert not any(b".py" in graph.model for graph in checkpoint.graphs.values())


def test_int8_result_is_independent_of_the_batch(checkpoint):
    runtime = Runtime(checkpoint, NETWORK_CLASS, "cpu")
    assert np.allclose(
        compute_logits(runtime)[:1, :1], compute_logits(runtime, IDS[:1, :1].copy()), atol=1e-6
    )


def test_cpu_inference_does_not_import_torch(checkpoint_path):
    program = f"""
import sys, numpy
from nlu.neural.checkpoint import load_checkpoint
from nlu.neural.runtime import Runtime
Runtime(load_checkpoint(sys.argv[1]), "{NETWORK_CLASS}", "cpu").run("encode", numpy.array([[1]]))
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program, checkpoint_path], check=True, cwd=ROOT)


def test_cuda_failure_during_inference_falls_back_to_the_cpu(checkpoint):
    runtime = Runtime(checkpoint, NETWORK_CLASS, "cpu")
    runtime.device = Device("cuda", "a GPU")

    def run_operation():
        if runtime.device.name == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory\nmore details")
        return compute_logits(runtime)

    assert runtime.call_with_fallback(run_operation).shape == (5, 7, 2)
    assert runtime.device == Device("cpu", "CUDA failed: CUDA out of memory")


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA works here")
def test_cuda_failure_during_loading_falls_back_to_the_cpu(checkpoint, monkeypatch):
    def raise_error(*_, **__):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(runtime_module, "select_device", lambda _: Device("cuda", "a GPU"))
    monkeypatch.setattr(torch.nn.Module, "to", raise_error)
    assert Runtime(checkpoint, NETWORK_CLASS).device.reason == "CUDA failed: no kernel image is available"


def test_device_selection_gives_a_reason():
    assert select_device("cpu") == Device("cpu", "the CPU was requested")
    assert (select_device("auto").name == "cuda") == torch.cuda.is_available()
    with pytest.raises(InputError, match="not tpu"):
        select_device("tpu")


@pytest.mark.cuda
def test_cuda_graphs_match_float32(checkpoint):
    runtime, reference = (
        Runtime(checkpoint, NETWORK_CLASS),
        Runtime(checkpoint, NETWORK_CLASS, "cpu", "float32"),
    )
    for ids in (IDS, IDS[:2], IDS[::-1].copy()):
        assert np.allclose(compute_logits(runtime, ids), compute_logits(reference, ids), atol=0.01)
    assert runtime.device.name == "cuda"
