"""Loading of pointer checkpoints, with migration from format 1 and from other label sets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlu import ASSETS
from nlu.bart.decisions import ACTS, ROLES
from nlu.bart.encoding import FEATURES
from nlu.neural.checkpoint import SCALES_SUFFIX, Checkpoint, load_checkpoint

PARSER_NAME = "bart"
DEFAULT_CHECKPOINT = ASSETS / "bart" / "model.safetensors"
LABELS: dict[str, list[Any]] = {"features": [*FEATURES], "acts": [*ACTS], "roles": [*ROLES]}
"""The names of the rows of the label-dependent weights. Stored in the metadata, beside "words"."""

_UNTRAINED_LOGIT = -20.0
"""The bias of a decision that the checkpoint was not trained on."""

_FORMAT_1_LABELS = {
    "features": [
        *("kind", "name", "pick", "addon", "amount", "number", "which", "slot", "food", "strange"),
        *("ongoing", "article", "postfix", "one", "dish", "plural", "qualifiable", "grouped", "halves"),
        *("required", "plain item", "said before", "same slot as last", "same item as last"),
        "other item than last",
    ],
    "acts": [
        *(None, "ADD", "CHANGE", "SWAP", "COPY", "REMOVE", "CLEAR", "UNDO", "REDO", "CHECKOUT"),
        *("ASK_CART", "ASK_TOTAL", "ASK_OPTIONS", "YES", "NO"),
    ],
    "roles": [None, "want", "not", "half", "other_half", "not_on_half", "target", "drop"],
}
_FORMAT_1_MODULES = {
    "words": "word_embeddings.weight",
    "positions": "position_embeddings",
    "features": "feature_embeddings",
    "nearness": "distance_bias",
    "drafter": "draft_head",
    "decided": "decision_embeddings",
    "look_back": "self_attention",
    "look_across": "cross_attention",
    "decider": "decision_head",
}
_FORMAT_1_CONFIG_KEYS = {
    "words": "vocabulary_size",
    "layers": "layer_count",
    "heads": "head_count",
    "hidden": "hidden_size",
}


def load_pointer_checkpoint(path: Path) -> Checkpoint:
    """Return the checkpoint with the current weight keys and labels. The file is not modified."""
    checkpoint = load_checkpoint(path, PARSER_NAME)
    if checkpoint.format_version == 1:
        checkpoint = _migrate_format_1(checkpoint)
    if all(checkpoint.metadata[name] == labels for name, labels in LABELS.items()):
        return checkpoint
    checkpoint = _migrate_labels(checkpoint)
    if path == DEFAULT_CHECKPOINT:
        return checkpoint
    return _borrow_graphs(checkpoint, load_pointer_checkpoint(DEFAULT_CHECKPOINT))


def _migrate_format_1(checkpoint: Checkpoint) -> Checkpoint:
    def rename_key(key: str) -> str:
        module, dot, rest = key.partition(".")
        return _FORMAT_1_MODULES.get(module, module) + dot + rest

    return replace(
        checkpoint,
        config={_FORMAT_1_CONFIG_KEYS[key]: value for key, value in checkpoint.config.items()},
        weights={rename_key(key): weight for key, weight in checkpoint.weights.items()},
        metadata={**checkpoint.metadata, **_FORMAT_1_LABELS},
    )


def _migrate_labels(checkpoint: Checkpoint) -> Checkpoint:
    """Reorder rows by name. A new feature has no effect, and a new decision is never the most probable."""

    def list_rows(labels: Any) -> dict[str, Any]:
        acts, roles = labels["acts"], labels["roles"]
        factors = [*(("act", act) for act in acts), *(("role", role) for role in roles)]
        logits = [*factors, *((act, role) for act in acts for role in roles)]
        rows = {"feature_embeddings": labels["features"], "decision_embeddings": factors}
        heads = ("draft_head", "decision_head")
        return rows | {f"{head}.scores.{part}": logits for head in heads for part in ("weight", "bias")}

    weights, stored_rows = dict(checkpoint.weights), list_rows(checkpoint.metadata)
    for key, rows in list_rows(LABELS).items():
        default = _UNTRAINED_LOGIT if key.endswith(".bias") else 0.0
        weights[key] = _select_rows(weights[key], stored_rows[key], rows, default)
    return replace(checkpoint, weights=weights, metadata={**checkpoint.metadata, **LABELS}, graphs={})


def _select_rows(
    weight: NDArray[Any], stored_names: Sequence[object], names: Sequence[object], default: float
) -> NDArray[Any]:
    rows, default_row = dict(zip(stored_names, weight, strict=True)), np.full_like(weight[0], default)
    return np.stack([rows.get(name, default_row) for name in names])


def _borrow_graphs(checkpoint: Checkpoint, source: Checkpoint) -> Checkpoint:
    """Return `checkpoint` with the ONNX graphs of `source`, if they fit once its vocabulary is padded."""
    padding = source.config["vocabulary_size"] - checkpoint.config["vocabulary_size"]
    config = {**checkpoint.config, "vocabulary_size": source.config["vocabulary_size"]}
    if padding < 0 or config != source.config:
        return checkpoint
    weights, key = dict(checkpoint.weights), "word_embeddings.weight"
    weights[key] = np.pad(weights[key], ((0, padding), (0, 0)))
    weights[key + SCALES_SUFFIX] = np.pad(weights[key + SCALES_SUFFIX], (0, padding))
    return replace(checkpoint, config=config, weights=weights, graphs=source.graphs)
