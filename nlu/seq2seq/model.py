"""BART with fewer layers and narrower feed-forward blocks, plus heads that point at input words.

Shapes: B batch, S source positions, T new target positions, C cached target positions, W width.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlu.neural.network import MASKED_SCORE, Network
from nlu.neural.pretrained import HEAD_WIDTH
from nlu.neural.words import MAX_WORDS
from nlu.seq2seq.decoding import MAX_OUTPUT_TOKENS
from nlu.seq2seq.tokenizer import PADDING_ID, PIECES_PER_WORD

POINTER_COUNT = 3
"""The word to copy, and the first and last word of a node."""
GUIDED_HEAD_COUNT = 4
"""Training teaches this many cross-attention heads to attend to the word that comes next."""
DROPOUT = 0.1


class Encoding(NamedTuple):
    states: Tensor  # (B, S, W)
    cross_memory: Tensor  # (B, decoder layers * 2 * heads, S, HEAD_WIDTH): keys and values
    pointer_keys: Tensor  # (B, POINTER_COUNT, S, HEAD_WIDTH)
    padding_bias: Tensor  # (B, 1, 1, S)


class Logits(NamedTuple):
    tokens: Tensor  # (B, T, symbols + S - 1): the symbols, then the words
    first_word: Tensor  # (B, T, S): position 0 means that the node has no words
    last_word: Tensor  # (B, T, S)
    attention: Tensor  # (B, GUIDED_HEAD_COUNT, T, S): the last layer's cross-attention scores


def split_heads(states: Tensor) -> Tensor:
    """(B, T, heads * HEAD_WIDTH) to (B, heads, T, HEAD_WIDTH)."""
    return torch.unflatten(states, -1, (-1, HEAD_WIDTH)).transpose(1, 2)


class Attention(nn.Module):
    def __init__(self, width: int, projection_count: int) -> None:
        """`projection_count` is 3 for queries, keys and values, or 1 for queries alone."""
        super().__init__()
        self.projection = nn.Linear(width, projection_count * width)
        self.output = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # the fused operator exports to three times as many nodes
            mixed = (queries @ keys.transpose(2, 3) * HEAD_WIDTH**-0.5 + bias).softmax(-1) @ values
        else:
            mixed = functional.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype))
        update = self.output(mixed.transpose(1, 2).flatten(2))
        normalized: Tensor = self.norm(states + functional.dropout(update, DROPOUT, self.training))
        return normalized


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__()
        self.up = nn.Linear(width, hidden_width)
        self.down = nn.Linear(hidden_width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor) -> Tensor:
        update = self.down(functional.gelu(self.up(states)))
        normalized: Tensor = self.norm(states + functional.dropout(update, DROPOUT, self.training))
        return normalized


class EncoderLayer(nn.Module):
    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__()
        self.self_attention = Attention(width, 3)
        self.feed_forward = FeedForward(width, hidden_width)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        queries, keys, values = split_heads(self.self_attention.projection(states)).chunk(3, 1)
        output: Tensor = self.feed_forward(self.self_attention(states, queries, keys, values, bias))
        return output


class DecoderLayer(nn.Module):
    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__()
        self.self_attention = Attention(width, 3)
        self.cross_attention = Attention(width, 1)
        self.feed_forward = FeedForward(width, hidden_width)

    def forward(
        self,
        states: Tensor,
        bias: Tensor,
        memory: Tensor,
        padding_bias: Tensor,
        cache: tuple[Tensor, Tensor] | None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the new states, their keys and values of shape (B, C, 2 * W), and the cross queries."""
        width = self.self_attention.output.in_features
        queries, entries = self.self_attention.projection(states).split([width, 2 * width], -1)
        if cache is not None:
            past_entries, cache_indices = cache
            entries = functional.embedding(cache_indices, torch.cat([past_entries, entries.flatten(0, 1)]))
        states = self.self_attention(states, split_heads(queries), *split_heads(entries).chunk(2, 1), bias)
        queries = split_heads(self.cross_attention.projection(states))
        states = self.cross_attention(states, queries, *memory.chunk(2, 1), padding_bias)
        return self.feed_forward(states), entries, queries


class Seq2SeqModel(Network):
    variable_sizes = (5, 7, 11, 13, 17)  # B, S, T, C and the cache's rows in the example inputs

    def __init__(
        self,
        piece_count: int,
        symbol_count: int,
        width: int = 768,
        encoder_layer_count: int = 4,
        encoder_hidden_width: int = 1280,
        decoder_layer_count: int = 2,
        decoder_hidden_width: int = 896,
    ) -> None:
        super().__init__(
            piece_count=piece_count,
            symbol_count=symbol_count,
            width=width,
            encoder_layer_count=encoder_layer_count,
            encoder_hidden_width=encoder_hidden_width,
            decoder_layer_count=decoder_layer_count,
            decoder_hidden_width=decoder_hidden_width,
        )
        # Frozen, so that words which training never shows stay comparable with those that it does.
        self.piece_embedding = nn.Embedding(piece_count, width).requires_grad_(False)
        self.source_positions = nn.Embedding(MAX_WORDS + 2, width)
        self.source_norm = nn.LayerNorm(width)
        self.encoder = nn.ModuleList(
            EncoderLayer(width, encoder_hidden_width) for _ in range(encoder_layer_count)
        )
        self.cross_memory = nn.Linear(width, decoder_layer_count * 2 * width)
        self.symbol_embedding = nn.Embedding(symbol_count, width)
        self.target_positions = nn.Embedding(MAX_OUTPUT_TOKENS, width)
        self.target_norm = nn.LayerNorm(width)
        self.decoder = nn.ModuleList(
            DecoderLayer(width, decoder_hidden_width) for _ in range(decoder_layer_count)
        )
        self.symbol_head = nn.Linear(width, symbol_count)
        self.pointer_queries = nn.Linear(width, POINTER_COUNT * HEAD_WIDTH)
        self.pointer_keys = nn.Linear(width, POINTER_COUNT * HEAD_WIDTH)

    def get_example_inputs(self) -> dict[str, tuple[Tensor, ...]]:
        piece_ids = torch.ones(5, 7, PIECES_PER_WORD, dtype=torch.long)
        token_ids, cache_indices = torch.ones(5, 11, dtype=torch.long), torch.ones(5, 13, dtype=torch.long)
        with torch.no_grad():
            encoding = [tensor.contiguous() for tensor in self.encode(piece_ids)]
        cache = [torch.zeros(17, 2 * self.config["width"]) for _ in self.decoder]
        return {"encode": (piece_ids,), "decode": (token_ids, token_ids, cache_indices, *encoding, *cache)}

    def encode(self, piece_ids: Tensor) -> Encoding:
        """`piece_ids` has shape (B, S, PIECES_PER_WORD)."""
        embedded = self.piece_embedding(piece_ids)
        is_piece = (piece_ids != PADDING_ID).to(embedded.dtype)
        words = (embedded * is_piece[..., None]).sum(2) / is_piece.sum(2, keepdim=True).clamp_min(1)
        positions = torch.arange(piece_ids.shape[1], device=piece_ids.device).clamp_max(MAX_WORDS + 1)
        states = self.source_norm(words + self.source_positions(positions))
        states = functional.dropout(states, DROPOUT, self.training)
        padding_bias = (1 - is_piece[:, None, None, :, 0]) * MASKED_SCORE
        for layer in self.encoder:
            states = layer(states, padding_bias)
        memory, pointer_keys = split_heads(self.cross_memory(states)), split_heads(self.pointer_keys(states))
        return Encoding(states, memory, pointer_keys, padding_bias)

    def decode(
        self, token_ids: Tensor, positions: Tensor, cache_indices: Tensor, *rest: Tensor
    ) -> tuple[Tensor, ...]:
        """Predict the token after each of `token_ids` (B, T), which stand at `positions` (B, T).

        `rest` is the Encoding, then each layer's cache of shape (rows, 2 * W). `cache_indices` (B, C) names
        the row of each target position, where the new positions follow the cache's rows.

        Return the summary (B, T, 4) of best token, its probability, first word and last word; all token
        probabilities; and each layer's new cache of shape (B * C, 2 * W).
        """
        encoding, past = Encoding(*rest[:4]), rest[4:]
        logits, cache = self.compute_logits(token_ids, positions, encoding, (past, cache_indices))
        probabilities = logits.tokens.float().softmax(-1)
        columns = (
            probabilities.argmax(-1),
            probabilities.amax(-1),
            *(each.argmax(-1) for each in logits[1:3]),
        )
        summary = torch.stack([column.float() for column in columns], -1)
        return summary, probabilities, *(entries.flatten(0, 1) for entries in cache)

    def compute_logits(
        self,
        token_ids: Tensor,
        positions: Tensor,
        encoding: Encoding,
        cache: tuple[tuple[Tensor, ...], Tensor] | None = None,
    ) -> tuple[Logits, list[Tensor]]:
        states = self.target_norm(
            self._embed_targets(token_ids, encoding.states) + self.target_positions(positions)
        )
        states = functional.dropout(states, DROPOUT, self.training)
        key_positions = torch.arange(
            (token_ids if cache is None else cache[1]).shape[1], device=states.device
        )
        causal_bias = (key_positions > positions[:, None, :, None]).to(states.dtype) * MASKED_SCORE
        new_cache = []
        for index, memory in enumerate(encoding.cross_memory.chunk(len(self.decoder), 1)):
            layer_cache = cache and (cache[0][index], cache[1])
            states, entries, queries = self.decoder[index](
                states, causal_bias, memory, encoding.padding_bias, layer_cache
            )
            new_cache.append(entries)
        pointers = split_heads(self.pointer_queries(states)) @ encoding.pointer_keys.transpose(2, 3)
        copy, first_word, last_word = (pointers * HEAD_WIDTH**-0.5 + encoding.padding_bias).unbind(1)
        tokens = torch.cat([self.symbol_head(states), copy[..., 1:]], -1)
        attention = queries[:, :GUIDED_HEAD_COUNT] @ memory.chunk(2, 1)[0][:, :GUIDED_HEAD_COUNT].transpose(
            2, 3
        )
        return Logits(
            tokens, first_word, last_word, attention * HEAD_WIDTH**-0.5 + encoding.padding_bias
        ), new_cache

    def _embed_targets(self, token_ids: Tensor, source_states: Tensor) -> Tensor:
        """A copied word is represented by its encoder state, scaled to the size of an embedding."""
        symbol_count = self.config["symbol_count"]
        source_positions = torch.arange(source_states.shape[1], device=token_ids.device)
        is_copied = (token_ids[..., None] - symbol_count + 1 == source_positions).to(source_states.dtype)
        symbols = self.symbol_embedding(token_ids.clamp_max(symbol_count - 1))
        return torch.where((token_ids < symbol_count)[..., None], symbols, 0.2 * (is_copied @ source_states))
