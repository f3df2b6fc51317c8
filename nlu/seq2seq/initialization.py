"""The untrained network: facebook/bart-base pruned to the model's size, with a reduced vocabulary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from string import ascii_lowercase, digits
from typing import Any

import torch
from torch import Tensor, nn

from nlu.matching.language import load_vocabulary
from nlu.matching.tokens import tokenize_keys
from nlu.menu import Menu
from nlu.neural.linearization import OutputVocabulary
from nlu.neural.pairs import TrainingPair
from nlu.neural.pretrained import CONTRACTION_SPELLINGS, PretrainedBart
from nlu.neural.words import list_menu_phrases
from nlu.seq2seq.model import Attention, Seq2SeqModel
from nlu.seq2seq.tokenizer import SPECIAL_PIECES

PIECE_COUNT = 6_000
CONTINUATION_PIECE_COUNT = 900
MIN_WORD_COUNT = 3
"""A word that occurs this often in the sample of pairs gets its own embedding."""
_PRUNING_SAMPLE_SIZE = 160
_POSITION_OFFSET = 2
"""BART's position embeddings start at this row."""


@torch.no_grad()
def initialize_from_bart(
    menu: Menu, vocabulary: OutputVocabulary, pairs: Sequence[TrainingPair]
) -> tuple[Seq2SeqModel, list[str]]:
    """Return the network, and the piece of each row of its input embedding."""
    texts = [" ".join(CONTRACTION_SPELLINGS.get(word, word) for word in pair.words) for pair in pairs]
    bart = PretrainedBart(texts[:_PRUNING_SAMPLE_SIZE])
    spellings = _select_pieces(bart.tokenizer, menu, pairs)
    model = Seq2SeqModel(len(spellings), len(vocabulary))
    model.piece_embedding.weight.copy_(torch.stack([bart.embed_text(text) for text in spellings.values()]))
    names = {key: phrases[0] for key, phrases in list_menu_phrases(menu).items()}
    keys = [symbol.strip("( )<>") or "end" for symbol in vocabulary.symbols]
    symbols = torch.stack(
        [bart.embed_text(" " + names.get(key, key.replace("_", " ")).lower()) for key in keys]
    )
    model.symbol_embedding.weight.copy_(symbols)
    model.symbol_head.weight.copy_(symbols - symbols.mean(0))

    encoder, decoder = bart.model.encoder, bart.model.decoder
    for positions, norm, source in (
        (model.source_positions, model.source_norm, encoder),
        (model.target_positions, model.target_norm, decoder),
    ):
        positions.weight.copy_(source.embed_positions.weight[_POSITION_OFFSET:][: positions.num_embeddings])
        norm.load_state_dict(source.layernorm_embedding.state_dict())
    layer_pairs: list[Any] = [
        *zip(model.encoder, encoder.layers, strict=False),
        *zip(model.decoder, decoder.layers, strict=False),
    ]
    memory_parts = []
    for layer, source in layer_pairs:
        _copy_attention(bart, layer.self_attention, source.self_attn, source.self_attn_layer_norm)
        bart.prune_feed_forward(source, layer.feed_forward.up, layer.feed_forward.down)
        layer.feed_forward.norm.load_state_dict(source.final_layer_norm.state_dict())
        if hasattr(source, "encoder_attn"):
            norm = source.encoder_attn_layer_norm
            memory_parts.append(_copy_attention(bart, layer.cross_attention, source.encoder_attn, norm))
    weights, biases = zip(*memory_parts, strict=True)
    model.cross_memory.load_state_dict({"weight": torch.cat(weights), "bias": torch.cat(biases)})
    return model, list(spellings)


def _copy_attention(
    bart: PretrainedBart, target: Attention, source: Any, norm: nn.Module
) -> tuple[Tensor, Tensor]:
    """Return the weights and biases that `target` does not hold: cross-attention's keys and values."""
    weight, bias = bart.prune_attention(source, target.output)
    row_count = target.projection.out_features
    target.projection.load_state_dict({"weight": weight[:row_count], "bias": bias[:row_count]})
    target.norm.load_state_dict(norm.state_dict())
    return weight[row_count:], bias[row_count:]


def _select_pieces(tokenizer: Any, menu: Menu, pairs: Sequence[TrainingPair]) -> dict[str, str]:
    """Map each piece to the text that BART embeds for it. BART's tokens are in order of frequency."""
    tokens = [token.replace("Ġ", " ") for token in tokenizer.convert_ids_to_tokens(range(len(tokenizer)))]
    tokens = [token for token in tokens if token.isascii() and token.strip().isalpha() and token.islower()]
    counts = Counter(word for pair in pairs for word in pair.words)
    characters = [*ascii_lowercase, *digits, *".,?/"]
    words = [
        *characters,
        *map(str, range(101)),
        *(
            key
            for phrases in list_menu_phrases(menu).values()
            for each in phrases
            for key in tokenize_keys(each)
        ),
        *sorted(load_vocabulary().common_words),
        *(word for word, count in counts.most_common(PIECE_COUNT // 2) if count >= MIN_WORD_COUNT),
    ]
    continuations = islice((token for token in tokens if token[0] != " "), CONTINUATION_PIECE_COUNT)
    spellings = dict(zip(SPECIAL_PIECES, ("<pad>", "<unk>", "<s>", "<mask>", "</s>"), strict=True))
    spellings |= {piece: piece for piece in (*characters, *continuations)}
    spellings |= {f" {word}": f" {CONTRACTION_SPELLINGS.get(word, word)}" for word in words}
    spellings |= {f" {mark}": mark for mark in ".,?"}
    frequent_words = (token for token in tokens if token[0] == " " and token not in spellings)
    return spellings | {
        token: token for token in islice(frequent_words, max(PIECE_COUNT - len(spellings), 0))
    }
