"""The PIZZA paper's sequence-to-sequence parsers: one pruned BART that writes EXR, TOP or TOP-Decoupled."""

from nlu.seq2seq.parser import DEFAULT_CHECKPOINT, BartDecoupledParser, BartExrParser, BartTopParser

__all__ = ["DEFAULT_CHECKPOINT", "BartDecoupledParser", "BartExrParser", "BartTopParser"]
