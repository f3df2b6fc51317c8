"""The inference runtime: one interface over ONNX Runtime on the CPU and torch on CUDA."""

from __future__ import annotations

import logging
import pkgutil
from collections.abc import Callable
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from nlu.neural.checkpoint import Checkpoint
from nlu.neural.devices import Device, get_fallback_device, select_device

Precision = Literal["fast", "float32"]
"""`fast` is int8 on the CPU and half precision on CUDA. `float32` is eager torch, the reference."""
DeviceArray = Any
"""A NumPy array on the CPU, a torch tensor on CUDA. Both support slices, index arrays and `tolist`."""


class _Backend(Protocol):
    def run(self, method: str, inputs: tuple[DeviceArray, ...]) -> tuple[DeviceArray, ...]: ...


class Runtime:
    def __init__(
        self, checkpoint: Checkpoint, network_class: str, device: str = "auto", precision: Precision = "fast"
    ) -> None:
        """`network_class` is "module:Class". It is imported only if torch runs the network."""
        self._checkpoint, self._network_class, self._precision = checkpoint, network_class, precision
        self.device: Device = select_device(device)
        self._backend: _Backend
        try:
            self._backend = self._create_backend()
        except RuntimeError as error:
            self._fall_back_to_cpu(error)

    def run(self, method: str, *inputs: DeviceArray) -> tuple[DeviceArray, ...]:
        """Call an inference method with NumPy arrays (int64, bool, float32) or outputs of earlier calls."""
        return self._backend.run(method, inputs)

    def call_with_fallback[Result](self, operation: Callable[[], Result]) -> Result:
        """Return `operation()`. If CUDA fails during it, switch to the CPU for good and repeat it."""
        try:
            return operation()
        except RuntimeError as error:
            self._fall_back_to_cpu(error)
        return operation()

    def get_padded_size(self, size: int, minimum: int = 1) -> int:
        """Return the size to pad a variable dimension to. CUDA captures one graph for each input shape."""
        return size if self.device.name == "cpu" else max(minimum, 1 << (size - 1).bit_length())

    def _create_backend(self) -> _Backend:
        is_fast, is_cuda = self._precision == "fast", self.device.name == "cuda"
        if is_fast and not is_cuda and self._checkpoint.graphs:
            from nlu.neural.onnx_backend import OnnxBackend

            return OnnxBackend(self._checkpoint)

        from nlu.neural.torch_backend import TorchBackend

        network = pkgutil.resolve_name(self._network_class).from_checkpoint(self._checkpoint)
        return TorchBackend(network, self.device.name, use_cuda_graphs=is_fast and is_cuda)

    def _fall_back_to_cpu(self, error: RuntimeError) -> None:
        if self.device.name != "cuda":
            raise error
        self.device = get_fallback_device(error)
        logging.getLogger(__name__).warning("%s continues on the CPU: %s", self._checkpoint.parser, error)
        self._backend = self._create_backend()


def to_numpy(array: DeviceArray) -> NDArray[Any]:
    """Return an output of `Runtime.run` in host memory, with half precision converted to float32."""
    if isinstance(array, np.ndarray):
        return array
    return np.asarray((array.float() if array.is_floating_point() else array).cpu())
