"""A labeled utterance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from nlu.context import NO_CONTEXT, DialogueContext
from nlu.dialogue import Conversation, Dialogue
from nlu.discourse import annotate
from nlu.matching.lattice import Lattice
from nlu.menu import Menu
from nlu.parsing import Parse, Reading
from nlu.semantics import Clause, interpret
from nlu.semantics.interpreter import build_exr
from nlu.trees import Tree
from nlu.understanding import Understanding


@dataclass(frozen=True)
class Sample:
    menu: Menu
    lattice: Lattice
    clauses: tuple[Clause, ...]
    context: DialogueContext = NO_CONTEXT

    @property
    def text(self) -> str:
        return self.lattice.text

    @property
    def ongoing(self) -> bool:
        return self.context.ongoing

    @cached_property
    def reading(self) -> Reading:
        """The correct reading, with its acts refined against `context`."""
        return interpret(self.clauses, self.lattice, self.menu, self.context)

    @cached_property
    def exr(self) -> Tree:
        """The EXR of the utterance before refinement: the label for parsers that write EXR."""
        return build_exr(self.clauses, self.lattice, self.menu, self.context)

    @property
    def top(self) -> Tree:
        return self.reading.top

    def apply(self, dialogue: Dialogue, state: Conversation) -> Conversation:
        """Return the state after `dialogue` has taken the correct reading as a turn."""
        parse = Parse("label", "", "cpu", (self.reading,), confidence=1.0, ms=0.0)
        annotation = annotate(self.lattice, self.menu)
        understanding = Understanding(self.text, (parse,), parse, 1.0, (), annotation, lattice=self.lattice)
        return dialogue.step(state, understanding).state
