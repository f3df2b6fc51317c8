"""Builds int8 ONNX Runtime sessions for Whisper's encoder and decoder from a CTranslate2 `model.bin`.

CTranslate2's Whisper API keeps no key-value cache between calls and forces a prefix one token at a time.
These graphs expose the cache and take any number of tokens in a pass.
"""

import struct
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

HEAD_SIZE = 64
_FORMAT_VERSION = 6
_DTYPES = ("float32", "int8", "int16", "int32", "float16")  # indexed by CTranslate2's type id
_CONTRIB_DOMAIN = "com.microsoft"
_CONTRIB_OPERATORS = ("MatMulIntegerToFloat", "Gelu")


class Weights:
    """The variables of a `model.bin`, memory-mapped. `ctranslate2.specs.ModelSpec` defines the format."""

    def __init__(self, path: Path) -> None:
        self._buffer, self._offset = np.memmap(path, np.uint8, "r"), 0
        (version,), model_type, (_, variable_count) = self._unpack("I"), self._read_name(), self._unpack("II")
        if (version, model_type) != (_FORMAT_VERSION, "WhisperSpec"):
            raise ValueError(
                f"expected WhisperSpec in format {_FORMAT_VERSION}, got {model_type} in {version}"
            )
        self.variables: dict[str, NDArray[Any]] = {}
        for _ in range(variable_count):
            name = self._read_name()
            *shape, type_id, size = self._unpack(f"{self._unpack('B')[0]}IBI")
            data = self._buffer[self._offset : self._offset + size]
            self.variables[name] = data.view(_DTYPES[type_id]).reshape(shape)
            self._offset += size
        for _ in range(self._unpack("I")[0]):
            alias, name = self._read_name(), self._read_name()
            for suffix in ("", "_scale") if f"{name}_scale" in self.variables else ("",):
                self.variables[alias + suffix] = self.variables[name + suffix]

    def count_layers(self, stack: str) -> int:
        return sum(name.startswith(stack) and name.endswith("ffn/linear_0/bias") for name in self.variables)

    def get_floats(self, name: str, rows: Any = slice(None)) -> NDArray[np.float32]:
        values = np.array(self.variables[name][rows], np.float32)
        if (scale := self.variables.get(f"{name}_scale")) is not None:
            values /= (scale[rows] if scale.ndim else scale).reshape(-1, *[1] * (values.ndim - 1))
        return values

    def get_int8(self, name: str) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """Return the matrix in int8 and the multiplier of each row."""
        if self.variables[name].dtype == np.int8:
            return self.variables[name], 1 / self.get_floats(f"{name}_scale")
        values = self.get_floats(name)
        multipliers = np.maximum(np.abs(values).max(axis=1), 1e-12) / 127
        return np.rint(values / multipliers[:, None]).astype(np.int8), multipliers

    def _unpack(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self._buffer.data, self._offset)
        self._offset += struct.calcsize(f"<{layout}")
        return values

    def _read_name(self) -> str:
        return str(self._unpack(f"{self._unpack('H')[0]}s")[0][:-1].decode())


class _GraphBuilder:
    """Methods take and return tensor names. Hidden states are [positions, model size]."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._head_count = int(weights.variables["encoder/num_heads"])
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: list[Any] = []
        self._matrices: dict[str, Any] = {}

    def add_input(self, name: str, dtype: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, dtype, None))
        return name

    def add_node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator with one output. An input that is not a tensor name becomes a constant."""
        return self.add_multi_output_node(operator, 1, *inputs, **attributes)[0]

    def add_multi_output_node(self, operator: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        outputs = [f"node_{len(self._nodes)}_{index}" for index in range(count)]
        domain = _CONTRIB_DOMAIN if operator in _CONTRIB_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def add_layer_norm(self, hidden: str, scope: str) -> str:
        gamma, beta = (self._weights.get_floats(f"{scope}/layer_norm/{name}") for name in ("gamma", "beta"))
        return self.add_node("LayerNormalization", hidden, gamma, beta, epsilon=1e-5)

    def add_linear(self, hidden: str, scope: str) -> str:
        """Each row has its own quantization scale, so a token's result is independent of the batch."""
        matrix, multipliers = self._weights.get_int8(f"{scope}/weight")
        peak = self.add_node("ReduceMax", self.add_node("Abs", hidden), [-1])
        scale, zero_point = np.float32(1 / 127), np.uint8(128)
        quantized = self.add_node("QuantizeLinear", self.add_node("Div", hidden, peak), scale, zero_point)
        output = self.add_node("MatMulIntegerToFloat", quantized, matrix.T, scale, multipliers, zero_point)
        output = self.add_node("Mul", output, peak)
        if f"{scope}/bias" in self._weights.variables:
            return self.add_node("Add", output, self._weights.get_floats(f"{scope}/bias"))
        return output

    def add_heads(self, hidden: str, scope: str, count: int) -> list[str]:
        """Project to `count` tensors of shape [heads, positions, head size]."""
        shape = [0, count * self._head_count, HEAD_SIZE]
        heads = self.add_node("Reshape", self.add_linear(hidden, scope), shape)
        heads = self.add_node("Transpose", heads, perm=[1, 0, 2])
        return self.add_multi_output_node("Split", count, heads, axis=0, num_outputs=count)

    def add_attention(self, residual: str, heads: list[str], bias: str | None, output_scope: str) -> str:
        query, key, value = heads
        query = self.add_node("Mul", query, np.float32(HEAD_SIZE**-0.5))
        scores = self.add_node("MatMul", query, self.add_node("Transpose", key, perm=[0, 2, 1]))
        probabilities = self.add_node("Softmax", self.add_node("Add", scores, bias) if bias else scores)
        mixed = self.add_node("Transpose", self.add_node("MatMul", probabilities, value), perm=[1, 0, 2])
        return self.add_node(
            "Add", residual, self.add_linear(self.add_node("Reshape", mixed, [0, -1]), output_scope)
        )

    def add_feed_forward(self, hidden: str, layer: str) -> str:
        inner = self.add_linear(self.add_layer_norm(hidden, f"{layer}/ffn"), f"{layer}/ffn/linear_0")
        return self.add_node(
            "Add", hidden, self.add_linear(self.add_node("Gelu", inner), f"{layer}/ffn/linear_1")
        )

    def create_session(self, outputs: list[str], thread_count: int) -> Any:
        declared = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "whisper", self._inputs, declared, self._constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count
        options.enable_cpu_mem_arena = False  # an arena keeps the peak of the longest recording
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_external_initializers(list(self._matrices), list(self._matrices.values()))
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def _add_constant(self, value: Any) -> str:
        name, array = f"constant_{len(self._constants)}", np.asarray(value)
        if array.ndim < 2:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        # Matrices are passed outside the protobuf, of which the session would keep a second copy.
        tensor = TensorProto(name=name, dims=array.shape, data_location=TensorProto.EXTERNAL)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor.external_data.add(key="location", value=name)
        self._constants.append(tensor)
        self._matrices[name] = onnxruntime.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(array))
        return name


def build_encoder(weights: Weights, thread_count: int) -> Any:
    """Inputs: `features` [1, mel bins, frames], `positions` [frames / 2, model size], `padding` states.

    Outputs: the encoder states, then each decoder layer's cross-attention key and value, with the padding's.
    """
    graph = _GraphBuilder(weights)
    hidden = graph.add_input("features")
    for stride in (1, 2):
        kernel, bias = (weights.get_floats(f"encoder/conv{stride}/{name}") for name in ("weight", "bias"))
        hidden = graph.add_node(
            "Gelu", graph.add_node("Conv", hidden, kernel, bias, pads=[1, 1], strides=[stride])
        )
    hidden = graph.add_node("Transpose", graph.add_node("Squeeze", hidden, [0]), perm=[1, 0])
    hidden = graph.add_node("Add", hidden, graph.add_input("positions"))
    for index in range(weights.count_layers("encoder")):
        scope = f"encoder/layer_{index}/self_attention"
        heads = graph.add_heads(graph.add_layer_norm(hidden, scope), f"{scope}/linear_0", 3)
        hidden = graph.add_attention(hidden, heads, None, f"{scope}/linear_1")
        hidden = graph.add_feed_forward(hidden, f"encoder/layer_{index}")
    outputs = [graph.add_layer_norm(hidden, "encoder")]
    padded = graph.add_node("Concat", outputs[0], graph.add_input("padding"), axis=0)
    for index in range(weights.count_layers("decoder")):
        outputs += graph.add_heads(padded, f"decoder/layer_{index}/attention/linear_1", 2)
    return graph.create_session(outputs, thread_count)


def build_decoder(weights: Weights, thread_count: int) -> Any:
    """Inputs: `embeddings` of the new tokens, `self_bias`, `cross_bias`, `logit_rows`, `past_N`, `cross_N`.

    Outputs: the logits of `logit_rows`, then each layer's self-attention key and value, with the past.
    """
    graph = _GraphBuilder(weights)
    hidden, self_bias, cross_bias = map(graph.add_input, ("embeddings", "self_bias", "cross_bias"))
    cache = []
    for index in range(weights.count_layers("decoder")):
        layer, cache_indices = f"decoder/layer_{index}", (2 * index, 2 * index + 1)
        scope = f"{layer}/self_attention"
        query, *current = graph.add_heads(graph.add_layer_norm(hidden, scope), f"{scope}/linear_0", 3)
        for cache_index, tensor in zip(cache_indices, current, strict=True):
            cache.append(graph.add_node("Concat", graph.add_input(f"past_{cache_index}"), tensor, axis=1))
        hidden = graph.add_attention(hidden, [query, *cache[-2:]], self_bias, f"{scope}/linear_1")
        scope = f"{layer}/attention"
        heads = graph.add_heads(graph.add_layer_norm(hidden, scope), f"{scope}/linear_0", 1)
        heads += [graph.add_input(f"cross_{cache_index}") for cache_index in cache_indices]
        hidden = graph.add_feed_forward(
            graph.add_attention(hidden, heads, cross_bias, f"{scope}/linear_2"), layer
        )
    hidden = graph.add_node("Gather", hidden, graph.add_input("logit_rows", TensorProto.INT64))
    logits = graph.add_linear(graph.add_layer_norm(hidden, "decoder"), "decoder/projection")
    return graph.create_session([logits, *cache], thread_count)
