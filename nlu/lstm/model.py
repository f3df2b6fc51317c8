"""The network and its training. A decoder step writes a symbol or points at an input word."""

from __future__ import annotations

from functools import partial

import torch
from torch import Tensor, nn

from nlu.lstm.parser import LstmParser, collate_batch
from nlu.neural.top_training import TopNetwork, sum_cross_entropy, train_top_parser
from nlu.neural.word_encoder import WordEncoder, create_example_ids, gather_positions

WIDTH = 160


class LstmModel(TopNetwork):
    def __init__(self, symbol_count: int, width: int) -> None:
        super().__init__(symbol_count, width)
        self.encoder = WordEncoder(width)
        self.symbols = nn.Embedding(symbol_count, width)
        self.decoder = nn.LSTM(width, width, batch_first=True)
        self.attention_query = nn.Linear(width, width)
        self.attention_output = nn.Linear(2 * width, width)
        self.symbol_scores = nn.Linear(width, symbol_count)
        self.pointer_query = nn.Linear(width, width)

    def get_example_inputs(self) -> dict[str, tuple[Tensor, ...]]:
        word_states, state = self.encode(create_example_ids())
        step_inputs = (torch.zeros(5, dtype=torch.int64), state.repeat(5, 1, 1), word_states.detach())
        return {"encode": (create_example_ids(),), "decode_one_token": step_inputs}

    def encode(self, bucket_ids: Tensor) -> tuple[Tensor, Tensor]:
        """Return the word states (batch, length, width) and the decoder's start state (batch, 2, width)."""
        word_states = self.encoder(bucket_ids)
        return word_states, torch.zeros_like(word_states[:, :1]).repeat(1, 2, 1)

    def decode_one_token(
        self, token_ids: Tensor, state: Tensor, word_states: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Advance each hypothesis of one utterance. Return log probabilities and the new states."""
        logits, state = self._compute_logits(
            token_ids[:, None], state, word_states.expand(token_ids.shape[0], -1, -1)
        )
        return logits[:, 0].log_softmax(-1), state

    def compute_loss(self, *batch: Tensor) -> Tensor:
        bucket_ids, token_ids, labels = batch
        word_states, state = self.encode(bucket_ids)
        return sum_cross_entropy(self._compute_logits(token_ids, state, word_states)[0], labels)

    def _compute_logits(self, token_ids: Tensor, state: Tensor, word_states: Tensor) -> tuple[Tensor, Tensor]:
        is_word = token_ids >= self.symbol_count
        copied_words = gather_positions(word_states, (token_ids - self.symbol_count + 1).clamp_min(0))
        inputs = torch.where(is_word[..., None], copied_words, self.symbols(token_ids * ~is_word))
        outputs, (hidden, cell) = self.decoder(
            inputs, (state[None, :, 0].contiguous(), state[None, :, 1].contiguous())
        )
        context = (self.attention_query(outputs) @ word_states.mT).softmax(-1) @ word_states
        outputs = self.attention_output(torch.cat([outputs, context], -1)).tanh()
        pointer_scores = self.pointer_query(outputs) @ word_states[:, 1:].mT
        return torch.cat([self.symbol_scores(outputs), pointer_scores], -1), torch.stack(
            [hidden[0], cell[0]], 1
        )


train = partial(train_top_parser, LstmParser, LstmModel, WIDTH, collate_batch)
