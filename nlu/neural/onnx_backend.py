"""int8 inference on the CPU with ONNX Runtime."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlu.neural.checkpoint import SCALES_SUFFIX, Checkpoint

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads

import onnxruntime

MAX_THREAD_COUNT = 4
"""More threads do not speed up matrices of this size."""


class OnnxBackend:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._sessions = {}
        self._initializers = {  # sessions may refer to this memory
            name: onnxruntime.OrtValue.ortvalue_from_numpy(_resolve_initializer(checkpoint, name))
            for name in {name for graph in checkpoint.graphs.values() for name in graph.initializer_names}
        }
        for method, (model, names) in checkpoint.graphs.items():
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = get_thread_count()
            options.log_severity_level = 3  # errors only
            options.enable_mem_pattern = False  # it would cache a memory plan for every input shape
            options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads sleep
            options.add_external_initializers(list(names), [self._initializers[name] for name in names])
            session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            self._sessions[method] = session, [argument.name for argument in session.get_inputs()]

    def run(self, method: str, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        session, input_names = self._sessions[method]
        return tuple(session.run(None, dict(zip(input_names, inputs, strict=True))))


def get_thread_count() -> int:
    """Return OMP_NUM_THREADS if it is set, as torch does, otherwise the CPU count up to MAX_THREAD_COUNT."""
    configured_count = os.environ.get("OMP_NUM_THREADS", "")
    return (
        int(configured_count) if configured_count.isdecimal() else min(os.cpu_count() or 1, MAX_THREAD_COUNT)
    )


def _resolve_initializer(checkpoint: Checkpoint, name: str) -> NDArray[Any]:
    """Return the array for a `state_dict` key, or for a buffer of the int8 layers in `export`."""
    module, _, attribute = name.rpartition(".")
    match attribute:
        case "int8":
            return checkpoint.weights[f"{module}.weight"]
        case "int8_transposed":
            return np.ascontiguousarray(checkpoint.weights[f"{module}.weight"].T)
        case "row_scales":
            return checkpoint.weights[f"{module}.weight{SCALES_SUFFIX}"]
    return checkpoint.get_float_weight(name)
