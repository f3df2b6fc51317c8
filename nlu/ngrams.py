"""An n-gram language model with interpolated absolute discounting."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

Ngram = tuple[str, ...]


def count_ngrams(sequences: Iterable[Sequence[str]], order: int = 3) -> Counter[Ngram]:
    """Count the n-grams of each length from 0 to `order`. A sequence's first symbol is only context."""
    counts: Counter[Ngram] = Counter()
    for sequence in map(tuple, sequences):
        for stop in range(2, len(sequence) + 1):
            counts.update(sequence[start:stop] for start in range(max(stop - order, 0), stop + 1))
    return counts


class NgramModel:
    def __init__(self, counts: Mapping[Ngram, int], discount: float) -> None:
        """`counts` may be pruned: the mass of a missing n-gram goes to the lower order."""
        self._counts, self._discount = counts, discount
        self._totals: dict[Ngram, float] = {}
        self._discounted_totals: dict[Ngram, float] = {}
        for ngram, count in counts.items():
            if ngram:
                context = ngram[:-1]
                self._totals[context] = self._totals.get(context, 0) + count
                self._discounted_totals[context] = self._discounted_totals.get(context, 0) + max(
                    count - discount, 0
                )
        self._uniform = 1 / (1 + sum(len(ngram) == 1 for ngram in counts))

    def __contains__(self, symbol: str) -> bool:
        return (symbol,) in self._counts

    def get_probability(self, context: Ngram, symbol: str) -> float:
        """Return P(`symbol` | `context`). All unseen symbols share the probability of one symbol."""
        probability = self._uniform
        for start in range(len(context), -1, -1):
            history = context[start:]
            if history in self._totals:
                total = max(self._totals[history], self._counts.get(history, 0))
                discounted = max(self._counts.get((*history, symbol), 0) - self._discount, 0)
                probability = (discounted + (total - self._discounted_totals[history]) * probability) / total
        return probability
