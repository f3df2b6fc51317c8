"""Acorn: rules turn a meaning into a forest of wordings, and n-gram models pick the best path."""

from nlu.acorn.forest import Forest
from nlu.acorn.generator import Reply, ReplyGenerator
from nlu.acorn.history import WordHistory
from nlu.acorn.pathfinder import ScoredPath

__all__ = ["Forest", "Reply", "ReplyGenerator", "ScoredPath", "WordHistory"]
