"""Finds the parts of an utterance that edit no cart line: inquiries, order details, notes and signals."""

from nlu.discourse.annotation import Annotation, Detail, Inquiry, Note, NounPhrase, Signal, Topic
from nlu.discourse.annotator import annotate, is_within, mask_lattice, prepare_lattice

__all__ = [
    "Annotation",
    "Detail",
    "Inquiry",
    "Note",
    "NounPhrase",
    "Signal",
    "Topic",
    "annotate",
    "is_within",
    "mask_lattice",
    "prepare_lattice",
]
