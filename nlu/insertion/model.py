"""The network and its training: a transformer without a causal mask, over the canvas."""

from __future__ import annotations

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

from nlu.insertion.parser import InsertionParser, collate_batch
from nlu.neural.network import MASKED_SCORE
from nlu.neural.top_training import TopNetwork, sum_cross_entropy, train_top_parser
from nlu.neural.word_encoder import WordEncoder, create_example_ids, gather_positions

WIDTH = 128
HEAD_COUNT = 4
LAYER_COUNT = 2


class _Layer(nn.Module):
    """A depthwise convolution stands for position embeddings, which every insertion would shift."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.positions = nn.Conv1d(width, width, 9, padding=4, groups=width)
        self.attention_input = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.attention_output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, states: Tensor, is_padding: Tensor) -> Tensor:
        states = states + gelu(self.positions((states * ~is_padding[..., None]).mT).mT)
        query, key, value = (
            self.attention_input(states).unflatten(-1, (3, HEAD_COUNT, -1)).permute(2, 0, 3, 1, 4)
        )
        bias = is_padding[:, None, None].to(states.dtype) * MASKED_SCORE
        attended = scaled_dot_product_attention(query, key, value, bias)
        states = states + self.attention_output(attended.transpose(1, 2).flatten(2))
        output: Tensor = states + self.feed_forward(states)
        return output


class InsertionModel(TopNetwork):
    def __init__(self, symbol_count: int, width: int) -> None:
        super().__init__(symbol_count, width)
        self.encoder = WordEncoder(width)
        self.symbols = nn.Embedding(symbol_count + 1, width)
        self.adjacent_words = nn.Linear(2 * width, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(LAYER_COUNT))
        self.norm = nn.LayerNorm(width)
        self.scores = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, symbol_count))
        nn.init.normal_(self.symbols.weight, std=0.2)

    def get_example_inputs(self) -> dict[str, tuple[Tensor, ...]]:
        zeros = torch.zeros(1, 11, dtype=torch.int64)
        word_states = self.encoder(create_example_ids()).detach()
        return {"encode": (create_example_ids(),), "score_gaps": (zeros, zeros, word_states)}

    def encode(self, bucket_ids: Tensor) -> tuple[Tensor]:
        return (self.encoder(bucket_ids),)

    def score_gaps(self, symbols: Tensor, word_counts: Tensor, word_states: Tensor) -> tuple[Tensor]:
        """Return log probabilities of shape (batch, canvas length - 1, symbols)."""
        adjacent_words = torch.cat(
            [gather_positions(word_states, word_counts + offset) for offset in (0, 1)], -1
        )
        states = self.symbols(symbols.clamp_min(0)) + self.adjacent_words(adjacent_words)
        for layer in self.layers:
            states = layer(states, symbols < 0)
        states = self.norm(states)
        return (self.scores(torch.cat([states[:, :-1], states[:, 1:]], -1)).log_softmax(-1),)

    def compute_loss(self, *batch: Tensor) -> Tensor:
        bucket_ids, symbols, word_counts, labels = batch
        return sum_cross_entropy(self.score_gaps(symbols, word_counts, self.encoder(bucket_ids))[0], labels)


train = partial(train_top_parser, InsertionParser, InsertionModel, WIDTH, collate_batch)
