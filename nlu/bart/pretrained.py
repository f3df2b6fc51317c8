"""Initialization of the pointer network from the pruned layers of facebook/bart-base."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import torch
from torch import nn

from nlu.bart.encoding import BEGIN, END, UNKNOWN, WINDOW_SIZE
from nlu.bart.model import AttentionBlock, PointerModel
from nlu.generator import generate_training_mix
from nlu.generator.grammar import list_words
from nlu.matching.language import load_vocabulary
from nlu.neural.pretrained import CONTRACTION_SPELLINGS, PretrainedBart

COMMON_WORD_COUNT = 9_300
_PRUNING_SAMPLE_COUNT = 160


@torch.no_grad()
def initialize_network(seed: int, layer_count: int = 4) -> tuple[PointerModel, list[str]]:
    """Return an untrained network, and the word of each row of its embeddings."""
    bart = PretrainedBart(
        [sample.text for sample in islice(generate_training_mix(seed), _PRUNING_SAMPLE_COUNT)]
    )
    encoder, decoder = bart.model.encoder, bart.model.decoder.layers[0]
    spellings = _build_vocabulary(bart.tokenizer)
    torch.manual_seed(seed)
    network = PointerModel(len(spellings), layer_count)
    for head in (network.draft_head, network.decision_head):
        nn.init.zeros_(head.scores.weight)
    network.word_embeddings.weight.copy_(torch.stack([bart.embed_text(text) for text in spellings.values()]))
    network.position_embeddings.copy_(encoder.embed_positions.weight[2 : 2 + WINDOW_SIZE])
    network.input_norm.load_state_dict(encoder.layernorm_embedding.state_dict())
    blocks: Any = zip(network.attentions, network.feed_forwards, encoder.layers, strict=False)
    for attention, feed_forward, layer in (
        *blocks,
        (network.self_attention, network.step_feed_forward, decoder),
    ):
        _copy_attention(bart, layer.self_attn, layer.self_attn_layer_norm, attention, [attention.project])
        bart.prune_feed_forward(layer, feed_forward.up, feed_forward.down)
        feed_forward.norm.load_state_dict(layer.final_layer_norm.state_dict())
    attention, projections = network.cross_attention, [network.cross_attention.project, network.memory]
    _copy_attention(bart, decoder.encoder_attn, decoder.encoder_attn_layer_norm, attention, projections)
    return network, list(spellings)


def _build_vocabulary(tokenizer: Any) -> dict[str, str]:
    """Return each token key that gets an embedding, with its spelling for BART's tokenizer."""
    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    vocabulary = load_vocabulary()
    words = [
        *[piece[1:] for piece in pieces if re.fullmatch("Ġ[a-z]+", piece)][:COMMON_WORD_COUNT],
        *sorted(vocabulary.common_words),
        *(
            word
            for phrases in vocabulary.qualifiers.values()
            for phrase in phrases
            for word in phrase.split()
        ),
        *list_words(),
        *map(str, range(101)),
    ]
    spellings = {word.replace("'", ""): word for word in words} | CONTRACTION_SPELLINGS
    symbols = {UNKNOWN: "<mask>", BEGIN: BEGIN, END: END, ",": ",", ".": ".", "?": "?"}
    return symbols | {key: f" {spelling}" for key, spelling in spellings.items()}


def _copy_attention(
    bart: PretrainedBart,
    source: Any,
    norm: nn.Module,
    target: AttentionBlock,
    projections: Sequence[nn.Linear],
) -> None:
    sizes = [projection.out_features for projection in projections]
    weights, biases = (torch.split(tensor, sizes) for tensor in bart.prune_attention(source, target.out))
    for projection, weight, bias in zip(projections, weights, biases, strict=True):
        projection.load_state_dict({"weight": weight, "bias": bias})
    target.norm.load_state_dict(norm.state_dict())
