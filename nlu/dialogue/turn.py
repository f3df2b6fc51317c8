"""The input and the result of one turn."""

from dataclasses import dataclass, field
from decimal import Decimal

from nlu.acorn import Reply
from nlu.cart import Line
from nlu.cart.acts import Operation
from nlu.dialogue.state import NO_DETAILS, Conversation, OrderDetails, find_changed_indices
from nlu.discourse import Annotation, Signal
from nlu.labels import Act
from nlu.trees import Span
from nlu.understanding import Understanding


@dataclass(frozen=True, slots=True)
class Request:
    """What the customer said or clicked in one turn."""

    operations: tuple[Operation, ...] = ()
    text: str = ""
    annotation: Annotation = field(default_factory=Annotation)
    unavailable: tuple[Span, ...] = ()
    """The spans of `text` that name food which the menu lacks."""
    has_unexplained_words: bool = False
    unavailable_dishes: tuple[Span, ...] = ()
    """Those of `unavailable` that are items, not ingredients."""
    ends_with_unavailable_dish: bool = False

    @property
    def acts(self) -> frozenset[Act]:
        return frozenset(operation.act for operation in self.operations)

    def has_signal(self, *signals: Signal) -> bool:
        return not self.annotation.signals.isdisjoint(signals)


@dataclass(frozen=True, slots=True)
class ReceiptRow:
    number: int
    text: str
    price: Decimal | None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Receipt:
    rows: tuple[ReceiptRow, ...]
    total: Decimal | None
    details: OrderDetails = NO_DETAILS
    notes: tuple[str, ...] = ()
    allergies: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Turn:
    before: Conversation
    state: Conversation
    reply: Reply
    understanding: Understanding | None = None
    """None for a turn by mouse or key."""
    receipt: Receipt | None = None
    starts_new_order: bool = False
    """Whether the earlier turns belong to another customer. This turn is part of the new order."""

    @property
    def changed_indices(self) -> tuple[int, ...]:
        """The indices in the new cart of the lines that are new or changed."""
        return find_changed_indices(self.before.cart, self.state.cart)

    @property
    def removed_lines(self) -> tuple[Line, ...]:
        """The lines of the old cart whose item is not in the new cart."""
        item_keys = {line.item_key for line in self.state.cart}
        return tuple(line for line in self.before.cart if line.item_key not in item_keys)
