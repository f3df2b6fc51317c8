"""Inference with torch: half precision under CUDA graphs, or eager float32 as the reference."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from nlu.neural.network import Network, avoid_cudnn_attention

MAX_GRAPH_COUNT = 256
"""Input shapes beyond this many run eagerly."""
_WARM_UP_RUNS = 2


class TorchBackend:
    def __init__(self, network: Network, device: str, use_cuda_graphs: bool) -> None:
        self._device, self._dtype = device, torch.float16 if use_cuda_graphs else torch.float32
        self._network = network.to(device, self._dtype).requires_grad_(False)
        self._max_graph_count = MAX_GRAPH_COUNT if use_cuda_graphs else 0
        # Outputs are copied right after each replay, so all graphs can share one memory pool.
        self._memory_pool = torch.cuda.graph_pool_handle() if use_cuda_graphs else None
        self._graphs: dict[tuple[Any, ...], _CudaGraph] = {}

    @torch.no_grad()
    def run(self, method: str, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        tensors = [torch.as_tensor(array) for array in inputs]
        key = (method, *(tensor.shape for tensor in tensors))
        if graph := self._graphs.get(key):
            return graph.replay(tensors)
        function = getattr(self._network, method)
        tensors = [
            tensor.to(self._device, self._dtype if tensor.is_floating_point() else None) for tensor in tensors
        ]
        with avoid_cudnn_attention():
            if len(self._graphs) < self._max_graph_count:
                self._graphs[key] = _CudaGraph(function, tensors, self._memory_pool)
                return self._graphs[key].replay(tensors)
            return tuple(output if output.is_cuda else output.numpy() for output in function(*tensors))


class _CudaGraph:
    """A function captured for fixed input shapes."""

    def __init__(self, function: Callable[..., Sequence[Tensor]], inputs: list[Tensor], pool: Any) -> None:
        self._inputs = [tensor.clone() for tensor in inputs]
        for _ in range(_WARM_UP_RUNS):
            function(*self._inputs)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, pool, capture_error_mode="thread_local"):
            self._outputs = function(*self._inputs)

    def replay(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        for static_input, tensor in zip(self._inputs, inputs, strict=True):
            static_input.copy_(tensor, non_blocking=True)
        self._graph.replay()
        return tuple(output.clone() for output in self._outputs)
