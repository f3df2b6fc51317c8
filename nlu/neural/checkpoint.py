"""The checkpoint format: one safetensors file with int8 weights, ONNX graphs and a JSON header.

The graphs contain no weights, so the weights are stored once for both backends. Loading runs no code.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nlu.errors import InputError
from nlu.files import write_atomically

FORMAT_VERSION = 2
SCALES_SUFFIX = ".scales"
_GRAPH_PREFIX = "graph:"

Weights = Mapping[str, NDArray[Any]]


class Graph(NamedTuple):
    """One method of a network, exported to ONNX."""

    model: bytes
    initializer_names: tuple[str, ...]
    """The weights that the graph reads from the checkpoint."""


@dataclass(frozen=True)
class Checkpoint:
    parser: str
    """The registry name of the parser that was trained."""
    config: Mapping[str, Any]
    """The keyword arguments of the network's constructor."""
    weights: Weights
    """By `state_dict` key. An int8 matrix has one scale for each row under its key plus SCALES_SUFFIX."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that the parser needs besides the weights, such as its vocabulary."""
    graphs: Mapping[str, Graph] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @cached_property
    def version(self) -> str:
        """The digest of the weights."""
        digest = hashlib.sha256()
        for name in sorted(self.weights):
            digest.update(np.ascontiguousarray(self.weights[name]).data)
        return digest.hexdigest()[:12]

    def get_float_weight(self, name: str) -> NDArray[Any]:
        scales = self.weights.get(name + SCALES_SUFFIX)
        return self.weights[name] if scales is None else self.weights[name] * scales[:, None]

    def get_float_weights(self) -> dict[str, NDArray[Any]]:
        return {
            name: self.get_float_weight(name) for name in self.weights if not name.endswith(SCALES_SUFFIX)
        }


def quantize_matrix(matrix: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return the int8 values of `matrix` and the scale of each row."""
    scales = (np.maximum(np.abs(matrix).max(1), 1e-8) / 127).astype(np.float32)
    return np.round(matrix / scales[:, None]).astype(np.int8), scales


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    tensors = {name: np.ascontiguousarray(weight) for name, weight in checkpoint.weights.items()}
    for method, graph in checkpoint.graphs.items():
        tensors[_GRAPH_PREFIX + method] = np.frombuffer(zlib.compress(graph.model), np.uint8)
    header = {
        "format": FORMAT_VERSION,
        "parser": checkpoint.parser,
        "config": checkpoint.config,
        "metadata": checkpoint.metadata,
        "graphs": {method: graph.initializer_names for method, graph in checkpoint.graphs.items()},
        "digest": checkpoint.version,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(save(tensors, {"orderly": json.dumps(header)}))


def load_checkpoint(path: Path, *parsers: str) -> Checkpoint:
    """Raise InputError if the file is damaged, or if `parsers` are given and it belongs to none of them."""
    try:
        with safe_open(path, "np") as file:
            header = json.loads(file.metadata()["orderly"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] == 1:  # only the BART pointer existed, and files had no graphs
            header |= {"parser": "bart", "config": header["shape"], "metadata": {"words": header["words"]}}
        elif header["format"] != FORMAT_VERSION:
            raise ValueError("a newer Orderly wrote it")
        graphs = {
            method: Graph(zlib.decompress(tensors.pop(_GRAPH_PREFIX + method)), tuple(names))
            for method, names in header.get("graphs", {}).items()
        }
        checkpoint = Checkpoint(
            header["parser"], header["config"], tensors, header["metadata"], graphs, header["format"]
        )
        if header["digest"] != checkpoint.version:
            raise ValueError("its weights are damaged")
        if parsers and checkpoint.parser not in parsers:
            raise ValueError(f"it belongs to the parser {checkpoint.parser}")
    except (OSError, SafetensorError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(f"{path} is not a usable checkpoint: {str(error).splitlines()[0]}") from None
    return checkpoint
