"""Semantic interpretation for all parsers: from clauses or EXR to typed acts, refined by the context."""

from nlu.semantics.clauses import Clause, LabeledMention, Role
from nlu.semantics.interpreter import interpret, interpret_exr

__all__ = ["Clause", "LabeledMention", "Role", "interpret", "interpret_exr"]
