"""The interface and the result types of all parsers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from nlu.cart import Line
from nlu.cart.acts import Operation
from nlu.cart.exr import write_line
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.labels import ORDER, Act
from nlu.matching.lattice import Lattice
from nlu.trees import Span, Tree


@dataclass(frozen=True, slots=True)
class Reading:
    """One interpretation of an utterance. The nodes of its trees carry their spans."""

    exr: Tree
    """The serialisation of `acts`."""
    top: Tree
    probability: float = 1.0
    lossy: bool = False
    """Whether TOP cannot express `exr`, so that `top` is only the nearest tree."""
    unknown: tuple[Span, ...] = ()
    """The requests that are not on the menu."""
    skipped: tuple[Span, ...] = ()
    """The mentions that the parser gave no role."""
    derivation: Tree | None = None
    acts: tuple[Operation, ...] = ()
    """The items to add, the edits and the commands, in the order spoken and refined against the context."""
    unexplained: tuple[Span, ...] = ()
    """The content words that neither an act nor `unknown` accounts for."""
    is_guess: bool = False
    """Whether refinement chose between plausible carts, such as a recount and an addition."""

    @property
    def order(self) -> Tree:
        """The EXR of the items alone."""
        if self.acts:
            return Tree(ORDER, tuple(write_line(act) for act in self.acts if isinstance(act, Line)))
        return Tree(ORDER, tuple(each for each in self.exr.subtrees if each.label not in Act.__members__))


class Notation(StrEnum):
    EXR = "EXR"
    TOP = "TOP"
    DECOUPLED = "TOP-Decoupled"


class ParseStatus(StrEnum):
    ANSWERED = "answered"
    ABSTAINED = "abstained"  # the menu or the act is outside the parser's training
    FAILED = "failed"  # ill-formed output, or an entity that is not on the menu


@dataclass(frozen=True, slots=True)
class Parse:
    parser: str
    """The name in the registry, such as `pcfg`."""
    version: str
    device: str
    readings: tuple[Reading, ...]
    """The most probable first. Empty unless `status` is ANSWERED."""
    confidence: float
    """The calibrated probability that the first reading is correct."""
    ms: float
    notation: Notation = Notation.EXR
    """What the parser wrote. A reading's other tree is derived from it."""
    status: ParseStatus = ParseStatus.ANSWERED
    reason: str = ""
    """Why the parser abstained or failed."""
    raw_output: str = ""
    """The decoder's output in `notation`, before validation and entity resolution."""

    @property
    def best(self) -> Reading:
        return self.readings[0]


class Parser(Protocol):
    def parse(self, lattices: Sequence[Lattice], context: DialogueContext = NO_CONTEXT) -> list[Parse]:
        """Return one parse for each lattice. `context` is the dialogue state before the utterance."""
        ...
