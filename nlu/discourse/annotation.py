"""The result of annotating an utterance. Spans are character offsets into its text."""

from dataclasses import dataclass
from enum import StrEnum, auto

from nlu.matching.lattice import Mention, MentionType
from nlu.trees import Span


class Topic(StrEnum):
    """What an inquiry asks for."""

    PRESENCE = auto()  # are you there?
    REPEAT = auto()  # say that again
    CART = auto()  # what have I ordered?
    DETAILS = auto()  # what name is it under?
    TOTAL = auto()  # what do I owe?
    PRICE = auto()  # how much is X?
    RECOMMENDATION = auto()  # what is good?
    OPTIONS = auto()  # what is on the menu, what kinds of X are there?
    AVAILABILITY = auto()  # do you have X?
    ADD_ONS = auto()  # what can I put in it?
    CONTENTS = auto()  # what is in X?
    PROPERTY = auto()  # does X have Y, is X vegan?
    OTHER = auto()


class Signal(StrEnum):
    """A cue for the dialogue policy. Its words stay visible to the parsers."""

    GREETING = auto()
    OPENING = auto()  # I'd like to place an order
    THANKS = auto()
    FAREWELL = auto()
    WAIT = auto()  # one moment
    CONTINUATION = auto()  # oh, and
    OBJECTION = auto()  # that's wrong
    AGREEMENT = auto()  # yes, and
    ACCEPTANCE = auto()  # I'll take one
    PLAIN = auto()  # nothing on it
    REMOVAL = auto()  # an explicit request to remove a line
    RESET = auto()  # an explicit request to clear the cart


@dataclass(frozen=True, slots=True)
class NounPhrase:
    """A run of content words in an inquiry."""

    text: str
    stems: tuple[str, ...]
    mentions: tuple[Mention, ...] = ()
    """The menu and food mentions among its words."""
    number: int = 1

    def has_mention(self, *types: MentionType) -> bool:
        return any(mention.find_candidate(*types) for mention in self.mentions)


@dataclass(frozen=True, slots=True)
class Inquiry:
    topic: Topic
    span: Span
    phrases: tuple[NounPhrase, ...] = ()
    preceding_phrases: tuple[NounPhrase, ...] = ()
    """The phrases with mentions that come earlier in the utterance. They stand in for empty `phrases`."""
    has_pronoun: bool = False
    asks_availability: bool = False
    """Whether it has the form "do you have", whatever its topic."""
    is_existential: bool = False
    """Whether it has the form "is there Y in X", which names its subject last."""


@dataclass(frozen=True, slots=True)
class Detail:
    key: str
    """fulfillment, name, address, phone, time or payment."""
    value: str
    span: Span


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    """For an allergy, the allergen."""
    span: Span
    is_allergy: bool = False
    scope: str = "order"
    """order, line, or drink for a line that preferably has a named kind."""
    target: tuple[Mention, ...] = ()
    """The mentions that identify its line, as in "no ice in the cola"."""


@dataclass(frozen=True, slots=True)
class Annotation:
    inquiries: tuple[Inquiry, ...] = ()
    details: tuple[Detail, ...] = ()
    notes: tuple[Note, ...] = ()
    signals: frozenset[Signal] = frozenset()
    masked_spans: tuple[Span, ...] = ()
    """What `mask_lattice` hides from the parsers."""
    fallback_notes: tuple[Note, ...] = ()
    """Unmasked requests without menu words. Each is a note unless a parser finds an operation in it."""
    partial_names: tuple[Mention, ...] = ()
    """Unmasked mentions that fit several menu entries."""

    @property
    def spans(self) -> tuple[Span, ...]:
        """All characters that are accounted for without a parser."""
        return (*self.masked_spans, *(each.span for each in self.inquiries), *(n.span for n in self.notes))
