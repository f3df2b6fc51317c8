"""The trees of the PIZZA paper: EXR, TOP and TOP-Decoupled."""

from nlu.trees.tree import Span, Tree, canonicalize, is_exact_match, merge_spans, read_order, read_tree

__all__ = ["Span", "Tree", "canonicalize", "is_exact_match", "merge_spans", "read_order", "read_tree"]
