"""Structured pruning of facebook/bart-base: keep the heads and neurons that matter most on orders."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from nlu.errors import InputError

PRETRAINED_MODEL = "facebook/bart-base"
HEAD_WIDTH = 64

_CONTRACTIONS = """i'd i'll i'm i've we'd we'll we're we've it's it'll that's that'll that'd there's what's
let's he's she's they're they'll you're don't doesn't didn't can't won't isn't aren't
wasn't shouldn't wouldn't couldn't haven't"""
CONTRACTION_SPELLINGS = {"i": "I"} | {
    word.replace("'", ""): word.replace("i'", "I'") for word in _CONTRACTIONS.split()
}
"""Token keys have no apostrophes and no capitals. This maps them to the spelling that BART knows."""


class PretrainedBart:
    def __init__(self, texts: Sequence[str]) -> None:
        """`texts` are the sample on which the importance of each head and neuron is measured."""
        from transformers import AutoTokenizer, BartModel
        from transformers.utils import logging

        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(PRETRAINED_MODEL)
            self.model: Any = BartModel.from_pretrained(PRETRAINED_MODEL, use_safetensors=True)
        except OSError as error:
            raise InputError(
                f"training starts from {PRETRAINED_MODEL}, which could not be fetched: {error}"
            ) from None
        self.model.requires_grad_(False)
        batch = self.tokenizer(list(texts), padding=True, return_tensors="pt")
        is_token = batch["attention_mask"].bool()
        self._inputs: dict[nn.Module, Tensor] = {}
        for name, module in self.model.named_modules():
            if name.endswith(("out_proj", "fc2")):
                module.register_forward_pre_hook(
                    lambda layer, inputs: self._inputs.update({layer: inputs[0][is_token]})
                )
        self.model(**batch)

    def embed_text(self, text: str) -> Tensor:
        """Return the mean embedding of the subword tokens of `text`."""
        embedding: Tensor = self.model.shared.weight[self.tokenizer.encode(text, add_special_tokens=False)]
        return embedding.mean(0)

    @torch.no_grad()
    def prune_attention(self, source: Any, output: nn.Linear) -> tuple[Tensor, Tensor]:
        """Fill `output`, and return the kept heads' query, key and value weights and biases, concatenated."""
        kept = self._prune_columns(source.out_proj, output, HEAD_WIDTH)
        projections = (source.q_proj, source.k_proj, source.v_proj)
        weight = torch.cat([projection.weight[kept] for projection in projections])
        return weight, torch.cat([projection.bias[kept] for projection in projections])

    @torch.no_grad()
    def prune_feed_forward(self, layer: Any, up: nn.Linear, down: nn.Linear) -> None:
        kept = self._prune_columns(layer.fc2, down, 1)
        up.load_state_dict({"weight": layer.fc1.weight[kept], "bias": layer.fc1.bias[kept]})

    def _prune_columns(self, source: nn.Linear, target: nn.Linear, group_size: int) -> Tensor:
        """Copy the column groups that vary the output most. The mean of the others is added to the bias."""
        inputs = self._inputs[source]
        importance = (inputs.var(0) * source.weight.square().sum(0)).view(-1, group_size).sum(1)
        groups = importance.topk(target.in_features // group_size).indices
        kept = (groups[:, None] * group_size + torch.arange(group_size)).flatten()
        bias = source.bias + source.weight @ inputs.mean(0).index_fill(0, kept, 0)
        target.load_state_dict({"weight": source.weight[:, kept], "bias": bias})
        return kept
