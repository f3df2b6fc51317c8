"""Maximum-likelihood estimation of a grammar's probabilities, and their storage as JSON."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from nlu import ASSETS
from nlu.pcfg.actions import WORD
from nlu.pcfg.combinators import Alternation, Catalog, Expression, walk_grammar
from nlu.pcfg.derivation import Derivation

WEIGHTS_PATH = ASSETS / "pcfg" / "weights.json"
SMOOTHING_COUNT = 0.3
"""Added to the count of every option, so that an unobserved one stays possible."""


def estimate_weights(grammar: Expression, derivations: Iterable[Derivation]) -> None:
    """Set each probability of `grammar` to its smoothed relative frequency in `derivations`."""
    counts: Counter[object] = Counter()
    for derivation in derivations:
        counts.update(derivation.iter_choices())
        counts.update(
            (token.symbol, token.words) for token, transition in derivation.steps if token and transition
        )
    for expression in walk_grammar(grammar):
        if isinstance(expression, Alternation):
            option_counts = [counts[expression, index] for index in range(len(expression.options))]
            expression.probabilities = _normalize_counts(option_counts, SMOOTHING_COUNT)
        elif isinstance(expression, Catalog):
            phrase_counts = [counts[expression.symbol, phrase] for phrase in expression.aliases]
            # People use the rare phrases of a cue more often than the samples do.
            mean_count = sum(phrase_counts) / len(phrase_counts)
            smoothing = SMOOTHING_COUNT if expression.symbol == WORD else 1 + mean_count / 4
            expression.aliases = dict(
                zip(expression.aliases, _normalize_counts(phrase_counts, smoothing), strict=True)
            )


def save_weights(grammar: Expression, path: Path) -> None:
    expressions = list(walk_grammar(grammar))
    weights = {
        "choices": [each.probabilities for each in expressions if isinstance(each, Alternation)],
        "catalogs": {each.symbol: each.aliases for each in expressions if isinstance(each, Catalog)},
    }
    path.write_text(json.dumps(weights, separators=(",", ":")) + "\n", encoding="utf-8")


def load_weights(grammar: Expression, path: Path) -> str:
    """Set the probabilities of `grammar` from `path`, and return the version of the weights."""
    text = path.read_text(encoding="utf-8")
    weights = json.loads(text)
    expressions = list(walk_grammar(grammar))
    alternations = [each for each in expressions if isinstance(each, Alternation)]
    if [len(each.options) for each in alternations] != [len(each) for each in weights["choices"]]:
        raise RuntimeError("the grammar has changed; estimate it again with `python -m nlu.pcfg.training`")
    for alternation, probabilities in zip(alternations, weights["choices"], strict=True):
        alternation.probabilities = tuple(probabilities)
    for expression in expressions:
        if isinstance(expression, Catalog):
            expression.aliases = weights["catalogs"][expression.symbol]
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _normalize_counts(counts: list[int], smoothing: float) -> tuple[float, ...]:
    total = sum(counts) + smoothing * len(counts)
    return tuple(float(f"{(count + smoothing) / total:.3g}") for count in counts)
