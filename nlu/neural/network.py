"""The base class of all networks, and conversion between a network and a checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from nlu.errors import InputError
from nlu.neural.checkpoint import SCALES_SUFFIX, Checkpoint, Graph, quantize_matrix

MIN_QUANTIZED_SIZE = 16_384
"""Tensors with fewer elements stay in float32."""
MASKED_SCORE = -1e4
"""Masks an attention score or a logit, and is representable in half precision."""


class Network(nn.Module):
    """A torch module whose inference methods the runtime calls by name.

    Such a method takes tensors and returns a tuple of tensors, without control flow that depends on their
    values or sizes. It creates new tensors on the device and in the dtype of its inputs or weights.
    """

    float_modules: ClassVar[tuple[str, ...]] = ()
    """Weights whose key contains one of these strings are never quantized."""
    variable_sizes: ClassVar[tuple[int, ...]] = ()
    """If given, only the dimensions of the example inputs that have one of these sizes are variable."""

    def __init__(self, **config: Any) -> None:
        """`config` repeats the subclass constructor's keyword arguments, which must be JSON values."""
        super().__init__()
        self.config = config

    def get_example_inputs(self) -> dict[str, tuple[Tensor, ...]]:
        """Return arguments for each inference method. A variable dimension must have a size of 2 or more."""
        raise NotImplementedError

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        """Return the network in float32, on the CPU and in evaluation mode."""
        try:
            network = cls(**checkpoint.config)
            network.load_state_dict(
                {name: torch.tensor(weight) for name, weight in checkpoint.get_float_weights().items()}
            )
        except (TypeError, RuntimeError) as error:
            raise InputError(f"the checkpoint does not fit {cls.__name__}: {error}") from None
        return network.eval()

    def to_checkpoint(
        self, parser: str, metadata: Mapping[str, Any], graphs: Mapping[str, Graph] | None = None
    ) -> Checkpoint:
        """Quantize the weights and export the inference methods, which takes several seconds each.

        Pass the `graphs` of a checkpoint with the same config to skip the export, or {} to store none.
        """
        weights = {}
        for name, tensor in self.state_dict().items():
            weights[name] = tensor.cpu().numpy().copy()
            is_large_matrix = tensor.ndim == 2 and tensor.numel() >= MIN_QUANTIZED_SIZE
            if is_large_matrix and not any(part in name for part in self.float_modules):
                weights[name], weights[name + SCALES_SUFFIX] = quantize_matrix(weights[name])
        if graphs is None:
            from nlu.neural.export import export_graphs

            graphs = export_graphs(self, weights)
        return Checkpoint(parser, self.config, weights, metadata, graphs)


def avoid_cudnn_attention() -> AbstractContextManager[object]:
    """Exclude cuDNN's attention kernel, which is compiled anew for every sequence length."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
