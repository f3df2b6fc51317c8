"""The dialogue state that parsers and semantic interpretation receive with an utterance."""

from dataclasses import dataclass

from nlu.cart.lines import Cart, LineState, get_line_state
from nlu.matching.lattice import Mention, MentionType
from nlu.menu import Menu


@dataclass(frozen=True, slots=True)
class DialogueContext:
    cart: Cart = ()
    focus: tuple[int, ...] = ()
    """The indices of the lines that a pronoun refers to."""
    last_reply: str = ""
    question: str | None = None
    """The lower-case name of the open question, such as `slot`, `describe` or `which`."""
    question_slot: str | None = None
    question_lines: tuple[int, ...] = ()
    checked_out: bool = False
    """Whether the cart has had its receipt. An item then never refers to one of its lines."""
    follows_unavailable: bool = False
    """Whether the last turn ended with an off-menu dish, which a bare count then refers to."""

    def __bool__(self) -> bool:
        return self.ongoing

    @property
    def ongoing(self) -> bool:
        """Whether the cart has lines."""
        return bool(self.cart)

    def get_line_states(self, menu: Menu) -> tuple[LineState, ...]:
        return tuple(get_line_state(line, menu) for line in self.cart)

    def is_in_cart(self, mention: Mention) -> bool:
        """Return whether a line has the item kind or the value that `mention` can denote."""
        kinds = {each.label for each in mention.candidates if each.type is MentionType.KIND}
        entities = {(each.label, each.value) for each in mention.candidates}
        return any(
            line.kind in kinds
            or any(choice.entity in entities and not choice.negated for choice in line.choices)
            for line in self.cart
        )


NO_CONTEXT = DialogueContext()
