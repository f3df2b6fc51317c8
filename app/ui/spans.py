"""Character spans of the utterance, which link tokens, tree nodes and cart lines."""

from nlu.trees import Span, Tree

type Spans = tuple[Span, ...]


def collect_spans(tree: Tree) -> Spans:
    return tuple(dict.fromkeys(node.span for node in tree.walk() if node.span))


def overlaps_any(spans: Spans, others: Spans) -> bool:
    return any(
        start < other_end and other_start < end for start, end in spans for other_start, other_end in others
    )


def is_contained(spans: Spans, others: Spans) -> bool:
    """Return whether `spans` is not empty and each of them lies within one of `others`."""
    return bool(spans) and all(
        any(other_start <= start and end <= other_end for other_start, other_end in others)
        for start, end in spans
    )
