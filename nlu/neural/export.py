"""Export of a network's inference methods to ONNX graphs that read their weights from the checkpoint."""

from __future__ import annotations

import copy
import logging
from typing import TYPE_CHECKING, Any

import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn
from torch.export import Dim

from nlu.neural.checkpoint import SCALES_SUFFIX, Graph, Weights

if TYPE_CHECKING:
    from nlu.neural.network import Network

_OPSET_VERSION = 21
_ACTIVATION_LEVELS = 63
"""Activations use 7 bits, because AVX2's 8-bit multiply-add saturates at 16 bits."""


class _Int8Linear(nn.Module):
    """Stands for nn.Linear during export. The buffer names are those that the ONNX backend resolves."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.int8_transposed = nn.Buffer(torch.empty(linear.weight.shape[::-1], dtype=torch.int8))
        self.row_scales = nn.Buffer(torch.empty(linear.out_features))
        self.in_features, self.out_features, self.bias = linear.in_features, linear.out_features, linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        # Each row has its own scale, so a result depends on no other position and no other batch item.
        scales = inputs.abs().amax(-1, keepdim=True).clamp_min(1e-8)
        step = torch.tensor(1 / _ACTIVATION_LEVELS)
        zero_point = torch.tensor(_ACTIVATION_LEVELS + 1, dtype=torch.uint8)
        quantized = torch.onnx.ops.symbolic(
            "QuantizeLinear", (inputs / scales, step, zero_point), dtype=torch.uint8, shape=inputs.shape
        )
        product = torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantized, self.int8_transposed, step, self.row_scales, zero_point),
            dtype=torch.float32,
            shape=(*inputs.shape[:-1], len(self.row_scales)),
            version=1,
        )
        return product * scales if self.bias is None else product * scales + self.bias


class _Int8Embedding(nn.Module):
    """Stands for nn.Embedding during export: only the rows that are read are converted to float32."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.int8 = nn.Buffer(torch.empty(embedding.weight.shape, dtype=torch.int8))
        self.row_scales = nn.Buffer(torch.empty(embedding.num_embeddings))

    def forward(self, ids: Tensor) -> Tensor:
        lookup = nn.functional.embedding
        return lookup(ids, self.int8).float() * lookup(ids, self.row_scales[:, None])


class _Method(nn.Module):
    def __init__(self, network: Network, name: str) -> None:
        super().__init__()
        self.network, self._name = network, name

    def forward(self, *inputs: Tensor) -> Any:
        return getattr(self.network, self._name)(*inputs)


def export_graphs(network: Network, weights: Weights) -> dict[str, Graph]:
    """Return a graph for each inference method. Layers that are int8 in `weights` compute in int8."""
    network = copy.deepcopy(network).cpu().eval()
    example_inputs = network.get_example_inputs()
    for name, module in list(network.named_modules()):
        if f"{name}.weight{SCALES_SUFFIX}" in weights:
            if type(module) is nn.Linear:
                network.set_submodule(name, _Int8Linear(module))
            elif type(module) is nn.Embedding:
                network.set_submodule(name, _Int8Embedding(module))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it reports each optional package that is absent
    return {name: _export_method(_Method(network, name), inputs) for name, inputs in example_inputs.items()}


def _export_method(method: _Method, inputs: tuple[Tensor, ...]) -> Graph:
    sizes = method.network.variable_sizes
    shapes = tuple(
        [Dim.AUTO if not sizes or size in sizes else Dim.STATIC for size in each.shape] for each in inputs
    )
    with torch.no_grad():
        program = torch.onnx.export(
            method.eval(),
            tuple(tensor.clone() for tensor in inputs),  # aliased arguments would become one graph input
            dynamic_shapes=(shapes,),
            opset_version=_OPSET_VERSION,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # Weights are graph inputs during optimization, so that constant folding cannot copy their values.
    graph, state_keys = program.model.graph, method.state_dict().keys()
    for name in [name for name in graph.initializers if name in state_keys]:
        value = graph.initializers.pop(name)
        value.const_value, value.name = None, name.removeprefix("network.")
        graph.inputs.append(value)
    onnxscript.optimizer.optimize(program.model)

    model = program.model_proto
    used_names = {name for node in model.graph.node for name in node.input}
    weight_inputs = [value for value in model.graph.input[len(inputs) :] if value.name in used_names]
    for value in weight_inputs:
        model.graph.initializer.add(
            name=value.name,
            data_type=value.type.tensor_type.elem_type,
            dims=[dimension.dim_value for dimension in value.type.tensor_type.shape.dim],
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[onnx.StringStringEntryProto(key="location", value="checkpoint")],
        )
    initializer_names = tuple(value.name for value in weight_inputs)
    del model.graph.input[len(inputs) :]
    proto = model.graph
    for part in (proto, *proto.node, *proto.input, *proto.output, *proto.value_info, *proto.initializer):
        part.ClearField("metadata_props")  # stack traces, with the paths of the exporting machine
    return Graph(model.SerializeToString(), initializer_names)
