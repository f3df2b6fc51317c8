"""The state of a conversation between two turns."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum, auto
from typing import NamedTuple

from nlu.acorn import WordHistory
from nlu.acorn.terms import Utterance
from nlu.cart import Cart, Choice, Line, merge_lines
from nlu.cart.acts import Edit
from nlu.cart.lines import ItemKey
from nlu.context import DialogueContext

MAX_UNDO_DEPTH = 100
MAX_TOPIC_COUNT = 8


class MarkReason(StrEnum):
    MISSING = "missing"
    AMBIGUOUS = "ambiguous"
    UNSURE = "unsure"
    IMPLAUSIBLE = "implausible"


@dataclass(frozen=True, slots=True)
class LineMark:
    line: int
    reason: MarkReason
    text: str


class QuestionType(StrEnum):
    WHICH = auto()  # which line did you mean?
    OFFER = auto()  # would you like X instead?
    REMOVAL = auto()  # should I remove X?
    RESET = auto()  # should I clear your order?
    DOUBT = auto()  # is that right?
    QUANTITY = auto()  # do you really want 500?
    HOW_MANY = auto()
    SLOT = auto()  # what size?
    DESCRIBE = auto()  # what would you like on it?
    MORE = auto()  # anything else?


@dataclass(frozen=True, slots=True)
class Question:
    type: QuestionType
    utterance: Utterance = field(repr=False)
    lines: tuple[int, ...] = ()
    """The indices of the lines that it is about."""
    answers: tuple[str, ...] = ()
    """Suggested answers."""
    other_cart: Cart | None = None
    """The cart after "no" to a DOUBT question, or after "yes" to any other."""
    slot: str | None = None
    options: tuple[Choice, ...] = ()
    """The entries that a partial name fits."""
    text: str = ""


@dataclass(frozen=True, slots=True)
class PendingEdit:
    """An ambiguous edit, kept until the customer says which of `item_keys` it is for."""

    edit: Edit
    item_keys: frozenset[ItemKey]


@dataclass(frozen=True, slots=True)
class OrderDetails:
    fulfillment: str | None = None
    """Either "pickup" or "delivery"."""
    name: str | None = None
    address: str | None = None
    phone: str | None = None
    time: str | None = None
    payment: str | None = None

    def to_dict(self) -> dict[str, str]:
        """Return the details that were given."""
        return {key: value for key, value in asdict(self).items() if value}

    def rows(self) -> tuple[tuple[str, str], ...]:
        """Return the given details as (caption, value), for display."""
        return tuple(
            ("Order for" if key == "fulfillment" else key.title(), value)
            for key, value in self.to_dict().items()
        )


NO_DETAILS = OrderDetails()


class OrderSnapshot(NamedTuple):
    """The fields of a conversation that undo and redo restore."""

    cart: Cart = ()
    details: OrderDetails = NO_DETAILS
    notes: tuple[str, ...] = ()
    allergies: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Conversation:
    cart: Cart = ()
    details: OrderDetails = NO_DETAILS
    notes: tuple[str, ...] = ()
    """Notes on the whole order. Those on a line are in `Line.notes`."""
    allergies: tuple[str, ...] = ()
    marks: tuple[LineMark, ...] = ()
    question: Question | None = None
    pending_edits: tuple[PendingEdit, ...] = ()
    topics: tuple[frozenset[ItemKey], ...] = ()
    """The lines that recent turns were about, most recent first."""
    inquiry_subject: Line | None = None
    """The item that the last turn asked about, which "it" then refers to."""
    confirmed_quantity: int = 0
    """The largest implausible quantity that the customer has confirmed."""
    checkout_requested: bool = False
    """Whether the receipt is due as soon as no line is marked."""
    checked_out: bool = False
    """Whether a receipt was given and the order has not changed since."""
    late_allergies: tuple[str, ...] = ()
    """Those stated after the receipt. They may be the next customer's, so a new order keeps them."""
    follows_unavailable: bool = False
    """Whether an off-menu dish was requested after the last change to the cart."""
    last_utterances: tuple[Utterance, ...] = field(default=(), repr=False)
    last_reply: str = ""
    past: tuple[OrderSnapshot, ...] = ()
    future: tuple[OrderSnapshot, ...] = ()
    history: WordHistory = field(default_factory=WordHistory)

    @property
    def can_undo(self) -> bool:
        return bool(self.past)

    @property
    def can_redo(self) -> bool:
        return bool(self.future)

    @property
    def ongoing(self) -> bool:
        return bool(self.cart)

    @property
    def unsure(self) -> bool:
        """Whether a line is marked as doubtful. A missing slot alone is not doubt."""
        return any(mark.reason is not MarkReason.MISSING for mark in self.marks)

    @property
    def focus(self) -> tuple[int, ...]:
        """The indices of the lines that "it" refers to."""
        return self.find_indices(self.topics[0]) if self.topics else ()

    @property
    def snapshot(self) -> OrderSnapshot:
        return OrderSnapshot(self.cart, self.details, self.notes, self.allergies)

    @property
    def context(self) -> DialogueContext:
        """The part of the state that the parsers see."""
        question = self.question
        return DialogueContext(
            cart=self.cart,
            focus=self.focus,
            last_reply=self.last_reply,
            question=question.type.value if question else None,
            question_slot=question.slot if question else None,
            question_lines=question.lines if question else (),
            checked_out=self.checked_out,
            follows_unavailable=self.follows_unavailable,
        )

    def find_indices(self, item_keys: Collection[ItemKey]) -> tuple[int, ...]:
        return tuple(index for index, line in enumerate(self.cart) if line.item_key in item_keys)

    def with_cart(self, cart: Cart, focus: Iterable[Line] | None = None) -> Conversation:
        """Return the state with `cart`. `focus` defaults to the lines that changed."""
        # Restating a choice reorders the choices of its line, which must not count as a change.
        old_choices = {line.item_key: line.choices for line in self.cart}
        cart = tuple(
            line
            if (choices := old_choices.get(line.item_key, line.choices)) == line.choices
            else replace(line, choices=choices)
            for line in cart
        )
        focus = [cart[index] for index in find_changed_indices(self.cart, cart)] if focus is None else focus
        topic = frozenset(line.item_key for line in focus)
        older = (each for each in self.topics if each != topic)
        return replace(self, cart=cart, topics=(topic, *older)[:MAX_TOPIC_COUNT] if topic else self.topics)

    def with_lines(self, replacements: dict[int, Line]) -> Conversation:
        """Return the state with the lines at these indices replaced, and identical lines merged."""
        return self.with_cart(
            merge_lines(replacements.get(index, line) for index, line in enumerate(self.cart))
        )

    def with_doubt(self, indices: Collection[int], unsure: bool) -> Conversation:
        """Return the state with `Line.unsure` set on the lines at `indices`."""
        indices = set(indices)
        cart = (
            replace(line, unsure=unsure) if index in indices else line for index, line in enumerate(self.cart)
        )
        return replace(self, cart=tuple(cart))

    def record_undo_step(self, previous: OrderSnapshot) -> Conversation:
        """Return the state with `previous` on the undo stack, if it differs from the current order."""
        if previous == self.snapshot:
            return self
        return replace(self, past=(*self.past, previous)[-MAX_UNDO_DEPTH:], future=())

    def undo(self) -> Conversation:
        return replace(
            self._restore(self.past[-1]), past=self.past[:-1], future=(*self.future, self.snapshot)
        )

    def redo(self) -> Conversation:
        return replace(
            self._restore(self.future[-1]), past=(*self.past, self.snapshot), future=self.future[:-1]
        )

    def _restore(self, snapshot: OrderSnapshot) -> Conversation:
        cart, details, notes, allergies = snapshot
        return replace(self.with_cart(cart), details=details, notes=notes, allergies=allergies)


def find_changed_indices(before: Cart, after: Cart) -> tuple[int, ...]:
    """Return the indices of the lines of `after` that are not in `before` with the same number."""
    if before is after:
        return ()
    old_lines = {(line.item_key, line.number) for line in before}
    return tuple(index for index, line in enumerate(after) if (line.item_key, line.number) not in old_lines)
