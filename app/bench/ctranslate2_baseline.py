"""BART EXR's weights converted to a CTranslate2 model, as a baseline."""

from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2.specs import Activation, TransformerSpec

from nlu.neural.checkpoint import Checkpoint
from nlu.neural.linearization import END_ID, START_IDS
from nlu.neural.onnx_backend import get_thread_count
from nlu.parsing import Notation
from nlu.seq2seq import BartExrParser
from nlu.seq2seq.decoding import MAX_OUTPUT_TOKENS


def create_ctranslate2_decoder(
    parser: BartExrParser, sentences: Sequence[Sequence[str]]
) -> Callable[[Sequence[str]], list[str]]:
    """Return a function from words to output symbols. Each word of `sentences` gets its mean embedding."""
    words = sorted({word for sentence in sentences for word in sentence})
    piece_ids = parser.tokenizer.encode_batch([(words, False)])[0]
    embeddings = parser.checkpoint.get_float_weight("piece_embedding.weight")[piece_ids]
    spec = _convert_weights(parser.checkpoint)
    spec.encoder.embeddings[0].weight = embeddings.mean(1, where=(piece_ids > 0)[..., None])
    symbols = parser.vocabulary.symbols
    spec.register_source_vocabulary([symbols[START_IDS[Notation.EXR]], *words, symbols[END_ID]])
    spec.register_target_vocabulary(symbols)
    spec.config.bos_token = spec.config.decoder_start_token = symbols[START_IDS[Notation.EXR]]
    spec.config.eos_token = spec.config.unk_token = symbols[END_ID]
    spec.config.add_source_bos = spec.config.add_source_eos = True
    spec.validate()
    spec.optimize("int8")
    with TemporaryDirectory() as directory:
        spec.save(directory)
        translator = ctranslate2.Translator(directory, compute_type="int8", intra_threads=get_thread_count())

    def decode(sentence: Sequence[str]) -> list[str]:
        options = {"beam_size": 1, "min_decoding_length": 0, "max_decoding_length": MAX_OUTPUT_TOKENS}
        return list(translator.translate_batch([sentence], **options)[0].hypotheses[0])

    return decode


def _convert_weights(checkpoint: Checkpoint) -> Any:
    weights, config = checkpoint.get_float_weights(), checkpoint.config
    layer_counts, width = (config["encoder_layer_count"], config["decoder_layer_count"]), config["width"]
    spec = TransformerSpec.from_config(
        layer_counts, width // 64, pre_norm=False, activation=Activation.GELU, layernorm_embedding=True
    )

    def copy_linear(target: Any, name: str, rows: slice = slice(None)) -> None:
        target.weight, target.bias = weights[f"{name}.weight"][rows], weights[f"{name}.bias"][rows]

    def copy_norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def copy_block(first: Any, last: Any, norm: Any, name: str, first_name: str, last_name: str) -> None:
        copy_linear(first, f"{name}.{first_name}")
        copy_linear(last, f"{name}.{last_name}")
        copy_norm(norm, f"{name}.norm")

    for stack, stack_name, side in ((spec.encoder, "encoder", "source"), (spec.decoder, "decoder", "target")):
        stack.scale_embeddings = False
        stack.position_encodings.encodings = weights[f"{side}_positions.weight"]
        copy_norm(stack.layernorm_embedding, f"{side}_norm")
        for index, layer in enumerate(stack.layer):
            prefix, attentions = f"{stack_name}.{index}", {"self_attention": layer.self_attention}
            if stack is spec.decoder:
                attentions["cross_attention"] = layer.attention
                copy_linear(
                    layer.attention.linear[1],
                    "cross_memory",
                    np.s_[2 * width * index : 2 * width * (index + 1)],
                )
            for name, each in attentions.items():
                copy_block(
                    each.linear[0],
                    each.linear[-1],
                    each.layer_norm,
                    f"{prefix}.{name}",
                    "projection",
                    "output",
                )
            copy_block(
                layer.ffn.linear_0,
                layer.ffn.linear_1,
                layer.ffn.layer_norm,
                f"{prefix}.feed_forward",
                "up",
                "down",
            )
    spec.decoder.embeddings.weight = weights["symbol_embedding.weight"]
    copy_linear(spec.decoder.projection, "symbol_head")
    return spec
