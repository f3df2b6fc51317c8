"""The dialogue manager: pure functions from one frozen conversation state to the next, with a reply."""

from nlu.acorn import Reply
from nlu.dialogue.dialogue import Dialogue
from nlu.dialogue.state import Conversation, LineMark, MarkReason, OrderDetails, Question
from nlu.dialogue.turn import Receipt, Turn

__all__ = [
    "Conversation",
    "Dialogue",
    "LineMark",
    "MarkReason",
    "OrderDetails",
    "Question",
    "Receipt",
    "Reply",
    "Turn",
]
