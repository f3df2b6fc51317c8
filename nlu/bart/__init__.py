"""The pointer parser: a pruned BART whose decoder labels each mention that the matcher found."""

from nlu.bart.checkpoint import DEFAULT_CHECKPOINT
from nlu.bart.parser import BartParser

__all__ = ["DEFAULT_CHECKPOINT", "BartParser"]
