"""The notations in which a reading can be drawn, and the views that combine them."""

from enum import Enum

from nlu.parsing import Reading
from nlu.trees import Tree
from nlu.trees.top import decouple_top


class TreeNotation(Enum):
    EXR = "EXR", "Only the meaning, in menu terms"
    TOP = "TOP", "Every word as said, under its slot"
    DECOUPLED = "TOP-Decoupled", "TOP with only the words that fill slots"
    DERIVATION = "Derivation", "The grammar rules behind it"

    def __init__(self, title: str, caption: str) -> None:
        self.title, self.caption = title, caption

    def get_tree(self, reading: Reading) -> Tree | None:
        match self:
            case TreeNotation.EXR:
                return reading.exr
            case TreeNotation.TOP:
                return reading.top
            case TreeNotation.DECOUPLED:
                return decouple_top(reading.top)
            case TreeNotation.DERIVATION:
                return reading.derivation


DEFAULT_VIEW, BRACKETS_VIEW, STEPS_VIEW, OVERVIEW = "EXR + TOP", "Brackets", "Steps", "Overview"
VIEWS: dict[str, tuple[TreeNotation, ...]] = {
    DEFAULT_VIEW: (TreeNotation.EXR, TreeNotation.TOP),
    "EXR": (TreeNotation.EXR,),
    "TOP": (TreeNotation.TOP,),
    "Decoupled": (TreeNotation.DECOUPLED,),
    "Derivation": (TreeNotation.DERIVATION,),
    BRACKETS_VIEW: (),
    STEPS_VIEW: (),
    OVERVIEW: (),
}
"""Each view's name, which the settings store, and the notations that it draws as trees."""
