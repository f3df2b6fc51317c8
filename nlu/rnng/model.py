"""The network and its training.

Three recurrent states score the next action, with the buffer's next word: the stack's, the action history's,
and the composition of the open constituent's children. NT saves the stack's and the composition's states.
REDUCE restores them and pushes the composed constituent as a single element.
"""

from __future__ import annotations

from functools import partial

import torch
from torch import Tensor, nn

from nlu.neural.linearization import CLOSE_ID
from nlu.neural.top_training import TopNetwork, sum_cross_entropy, train_top_parser
from nlu.neural.word_encoder import WordEncoder, create_example_ids, gather_positions
from nlu.rnng.parser import RnngParser, collate_batch

WIDTH = 160
STATE_WIDTH = 64
MAX_DEPTH = 6
"""The root, an item, HALF, NOT, COMPLEX and a slot."""


class RnngModel(TopNetwork):
    def __init__(self, symbol_count: int, width: int) -> None:
        super().__init__(symbol_count, width)
        self.encoder = WordEncoder(width)
        self.actions = nn.Embedding(symbol_count + 1, STATE_WIDTH)
        self.shifted_word = nn.Linear(width, STATE_WIDTH)
        self.constituent = nn.Linear(STATE_WIDTH, STATE_WIDTH)
        self.stack = nn.GRUCell(STATE_WIDTH, STATE_WIDTH)
        self.composition = nn.GRUCell(STATE_WIDTH, STATE_WIDTH)
        self.history = nn.GRU(STATE_WIDTH, STATE_WIDTH, batch_first=True)
        self.scores = nn.Sequential(
            nn.Linear(3 * STATE_WIDTH + width, width), nn.ReLU(), nn.Linear(width, symbol_count + 1)
        )

    def get_example_inputs(self) -> dict[str, tuple[Tensor, ...]]:
        word_states, state = self.encode(create_example_ids())
        zeros = torch.zeros(5, dtype=torch.int64)
        step_inputs = (zeros, zeros, state.repeat(5, 1), word_states.detach())
        return {"encode": (create_example_ids(),), "decode_one_action": step_inputs}

    def encode(self, bucket_ids: Tensor) -> tuple[Tensor, Tensor]:
        """Return the word states and a start state: the history, then (stack, composition) by depth."""
        word_states = self.encoder(bucket_ids)
        return word_states, word_states.new_zeros(word_states.shape[0], (2 * MAX_DEPTH + 1) * STATE_WIDTH)

    def decode_one_action(
        self, actions: Tensor, shift_counts: Tensor, state: Tensor, word_states: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Apply one action to each hypothesis of an utterance. Return log probabilities and new states."""
        word_states = word_states.expand(actions.shape[0], -1, -1)
        logits, state = self._compute_logits(actions[:, None], shift_counts[:, None], state, word_states)
        return logits[:, 0].log_softmax(-1), state

    def compute_loss(self, *batch: Tensor) -> Tensor:
        bucket_ids, actions, shift_counts, labels = batch
        word_states, state = self.encode(bucket_ids)
        return sum_cross_entropy(self._compute_logits(actions, shift_counts, state, word_states)[0], labels)

    def _compute_logits(
        self, actions: Tensor, shift_counts: Tensor, state: Tensor, word_states: Tensor
    ) -> tuple[Tensor, Tensor]:
        is_shift, is_reduce = (actions == self.symbol_count)[..., None], (actions == CLOSE_ID)[..., None]
        is_open = ~(is_shift | is_reduce)
        embedded_actions = self.actions(actions)
        elements = torch.where(
            is_shift, self.shifted_word(gather_positions(word_states, shift_counts)), embedded_actions
        )
        histories, history = self.history(embedded_actions, state[None, :, :STATE_WIDTH].contiguous())
        frames, tops = state[:, STATE_WIDTH:], []
        for element, opens, reduces in zip(
            elements.unbind(1), is_open.unbind(1), is_reduce.unbind(1), strict=True
        ):
            element = torch.where(
                reduces, self.constituent(frames[:, STATE_WIDTH : 2 * STATE_WIDTH]).tanh(), element
            )
            frames = torch.where(reduces, frames.roll(-2 * STATE_WIDTH, 1), frames)
            stack, composition, saved = torch.split(
                frames, [STATE_WIDTH, STATE_WIDTH, 2 * (MAX_DEPTH - 1) * STATE_WIDTH], 1
            )
            tops.append(
                torch.cat([self.stack(element, stack), self.composition(element, composition * ~opens)], 1)
            )
            frames = torch.cat([tops[-1], torch.where(opens, frames[:, : -2 * STATE_WIDTH], saved)], 1)
        features = torch.cat(
            [torch.stack(tops, 1), histories, gather_positions(word_states, shift_counts + 1)], -1
        )
        return self.scores(features), torch.cat([history[0], frames], 1)


train = partial(train_top_parser, RnngParser, RnngModel, WIDTH, collate_batch)
