"""A bidirectional LSTM over hashed words."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from nlu.neural.hashing import BUCKET_COUNT, FEATURES_PER_WORD, PADDING_BUCKET

EMBEDDING_WIDTH = 64
DROPOUT = 0.1


class WordEncoder(nn.Module):
    """Padding is not masked: batches hold similar lengths, and inference takes one utterance at a time."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.buckets = nn.Embedding(BUCKET_COUNT, EMBEDDING_WIDTH, PADDING_BUCKET)
        self.norm = nn.LayerNorm(EMBEDDING_WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.lstm = nn.LSTM(
            EMBEDDING_WIDTH, width // 2, 2, batch_first=True, dropout=DROPOUT, bidirectional=True
        )
        with torch.no_grad():
            self.buckets.weight.mul_(0.02)  # so that a bucket that training never saw adds little

    def forward(self, bucket_ids: Tensor) -> Tensor:
        """(batch, length, features) -> (batch, length, width)"""
        states: Tensor = self.lstm(self.dropout(self.norm(self.buckets(bucket_ids).sum(2))))[0]
        return states


def create_example_ids(length: int = 7) -> Tensor:
    return torch.ones(1, length, FEATURES_PER_WORD, dtype=torch.int64)


def gather_positions(states: Tensor, positions: Tensor) -> Tensor:
    """(batch, length, width), (batch, count) -> (batch, count, width)"""
    return states.gather(1, positions[..., None].expand(-1, -1, states.shape[-1]))
