"""The pointer network: BART's layers with fewer heads and narrower feed-forward blocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlu.bart.decisions import ACTS, DECISIONS, ROLES, STEP_TYPES, is_allowed
from nlu.bart.encoding import FEATURES, WINDOW_SIZE
from nlu.neural.network import MASKED_SCORE, Network

WIDTH, HEAD_WIDTH = 768, 64
MAX_DISTANCE = 12
"""Positions further apart than this share one attention bias."""
DROPOUT = 0.1


class AttentionBlock(nn.Module):
    def __init__(self, head_count: int, projection_count: int) -> None:
        """`projection_count` is 3 for self-attention, and 1 if the keys and values are given as `memory`."""
        super().__init__()
        self.head_count = head_count
        self.project = nn.Linear(WIDTH, projection_count * head_count * HEAD_WIDTH)
        self.out = nn.Linear(head_count * HEAD_WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, states: Tensor, bias: Tensor, memory: Tensor | None = None) -> Tensor:
        projections = [self.project(states)] if memory is None else [self.project(states), memory]
        query, key, value = (
            heads
            for projection in projections
            for heads in projection.unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2).split(self.head_count, 1)
        )
        if self.training:
            attended = functional.scaled_dot_product_attention(query, key, value, bias.to(query.dtype))
        else:  # exports to a third of the ONNX nodes
            attended = (query @ key.mT * HEAD_WIDTH**-0.5 + bias).softmax(-1) @ value
        update = functional.dropout(self.out(attended.transpose(1, 2).flatten(2)), DROPOUT, self.training)
        output: Tensor = self.norm(states + update)
        return output


class FeedForwardBlock(nn.Module):
    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.up = nn.Linear(WIDTH, hidden_size)
        self.down = nn.Linear(hidden_size, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, states: Tensor) -> Tensor:
        update = functional.dropout(self.down(functional.gelu(self.up(states))), DROPOUT, self.training)
        output: Tensor = self.norm(states + update)
        return output


class DecisionHead(nn.Module):
    """Scores each decision as the sum of a logit for its act, one for its role and one for the pair."""

    def __init__(self) -> None:
        super().__init__()
        self.scores = nn.Linear(WIDTH, len(ACTS) + len(ROLES) + len(DECISIONS))

    def forward(self, states: Tensor) -> Tensor:
        act, role, pair = self.scores(states).split([len(ACTS), len(ROLES), len(DECISIONS)], -1)
        logits: Tensor = (act[..., None] + role[..., None, :]).flatten(-2) + pair
        return logits


class PointerModel(Network):
    float_modules = ("scores", "position_embeddings", "feature_embeddings", "decision_embeddings")
    variable_sizes = (3, 5, 7)  # batch, steps and positions in the example inputs

    def __init__(
        self, vocabulary_size: int, layer_count: int = 4, head_count: int = 8, hidden_size: int = 1024
    ) -> None:
        super().__init__(
            vocabulary_size=vocabulary_size,
            layer_count=layer_count,
            head_count=head_count,
            hidden_size=hidden_size,
        )
        self.word_embeddings = nn.Embedding(vocabulary_size, WIDTH).requires_grad_(False)
        self.position_embeddings = nn.Parameter(torch.zeros(WINDOW_SIZE, WIDTH))
        self.feature_embeddings = nn.Parameter(0.02 * torch.randn(len(FEATURES), WIDTH))
        distances = torch.arange(-MAX_DISTANCE, MAX_DISTANCE + 1).abs()
        slopes = torch.linspace(0, 0.3, head_count)[:, None]  # some heads start with a local bias
        self.distance_bias = nn.Parameter((-slopes * distances).repeat(2, 1, 1))  # encoder, decoder
        self.input_norm = nn.LayerNorm(WIDTH)
        self.attentions = nn.ModuleList(AttentionBlock(head_count, 3) for _ in range(layer_count))
        self.feed_forwards = nn.ModuleList(FeedForwardBlock(hidden_size) for _ in range(layer_count))
        self.draft_head = DecisionHead()

        self.decision_embeddings = nn.Parameter(0.1 * torch.randn(len(ACTS) + len(ROLES), WIDTH))
        self.step_norm = nn.LayerNorm(WIDTH)
        self.self_attention = AttentionBlock(head_count, 3)
        self.memory = nn.Linear(WIDTH, 2 * head_count * HEAD_WIDTH)
        self.cross_attention = AttentionBlock(head_count, 1)
        self.step_feed_forward = FeedForwardBlock(hidden_size)
        self.decision_head = DecisionHead()

        offsets = torch.arange(WINDOW_SIZE)[None] - torch.arange(WINDOW_SIZE)[:, None]
        allowed = [[is_allowed(step_type, *decision) for decision in DECISIONS] for step_type in STEP_TYPES]
        embedding_rows = [(ACTS.index(act), len(ACTS) + ROLES.index(role)) for act, role in DECISIONS]
        self.constraints = nn.Buffer(~torch.tensor(allowed) * MASKED_SCORE, persistent=False)
        self.distances = nn.Buffer(
            offsets.clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE, persistent=False
        )
        self.causal_mask = nn.Buffer((offsets > 0) * MASKED_SCORE, persistent=False)
        self.embedding_rows = nn.Buffer(torch.tensor(embedding_rows), persistent=False)

    def get_example_inputs(self) -> dict[str, tuple[Tensor, ...]]:
        steps = torch.zeros(3, 5, dtype=torch.long)
        features = torch.zeros(3, 7, len(FEATURES), dtype=torch.bool)
        batch = (torch.zeros(3, 7, 2, dtype=torch.long), features, ~features[..., 0], steps, steps)
        return {"encode": batch, "decode": tuple(tensor.detach() for tensor in self.encode(*batch))}

    def encode(self, *batch: Tensor) -> tuple[Tensor, ...]:
        """Return the arguments of `decode` for a PointerBatch. The decisions are the encoder's draft."""
        *encoded, draft_logits = self.run_encoder(*batch)
        return *encoded, draft_logits.argmax(-1)

    def decode(self, *encoded: Tensor) -> tuple[Tensor, ...]:
        """Return the probabilities (batch, steps, decisions) for the arguments of `run_decoder`."""
        return (self.run_decoder(*encoded).float().softmax(-1),)

    def run_encoder(
        self,
        word_ids: Tensor,
        features: Tensor,
        position_mask: Tensor,
        step_positions: Tensor,
        step_types: Tensor,
    ) -> tuple[Tensor, ...]:
        """Return the first four arguments of `run_decoder`, and the draft logits."""
        length, dtype = word_ids.shape[1], self.feature_embeddings.dtype
        embeddings = self.word_embeddings(word_ids).mean(2) + features.to(dtype) @ self.feature_embeddings
        states = self.input_norm(embeddings + self.position_embeddings[:length])
        padding_bias = (~position_mask)[:, None, None].to(dtype) * MASKED_SCORE
        bias = self.distance_bias[0][:, self.distances[:length, :length]] + padding_bias
        for attention, feed_forward in zip(self.attentions, self.feed_forwards, strict=True):
            states = feed_forward(attention(states, bias))
        step_states = states.gather(1, step_positions[..., None].expand(-1, -1, WIDTH))
        constraint = self.constraints[step_types]
        draft_logits = self.draft_head(step_states) + constraint
        return step_states, self.memory(states), padding_bias, constraint, draft_logits

    def run_decoder(
        self,
        step_states: Tensor,  # (batch, steps, width)
        memory: Tensor,  # (batch, positions, keys and values)
        padding_bias: Tensor,  # (batch, 1, 1, positions)
        constraint: Tensor,  # (batch, steps, decisions)
        decisions: Tensor,  # (batch, steps)
    ) -> Tensor:
        """Return the logits at every step, each conditioned only on the `decisions` before it."""
        count = decisions.shape[1]
        previous = functional.pad(decisions, (1, 0))[:, :count]
        embeddings = functional.embedding(self.embedding_rows[previous], self.decision_embeddings).sum(2)
        bias = self.distance_bias[1][:, self.distances[:count, :count]] + self.causal_mask[:count, :count]
        states = self.self_attention(self.step_norm(step_states + embeddings), bias[None])
        states = self.step_feed_forward(self.cross_attention(states, padding_bias, memory))
        logits: Tensor = self.decision_head(states + step_states) + constraint
        return logits
