"""The turns of a conversation, whether spoken, typed or clicked."""

from dataclasses import replace
from functools import lru_cache

from nlu.acorn import Reply, ReplyGenerator, WordHistory
from nlu.acorn.terms import SpeechAct, Utterance
from nlu.acorn.vocabulary import Concept
from nlu.cart import Cart, Line, compute_line_price, compute_total, merge_lines, read_cart
from nlu.cart.acts import Command
from nlu.cart.apply import apply_operations
from nlu.cart.exr import read_line, write_line
from nlu.dialogue.descriptions import LineDescriber
from nlu.dialogue.doubt import DoubtHandler
from nlu.dialogue.effects import Effect, apply_request
from nlu.dialogue.offers import SubstituteFinder
from nlu.dialogue.policy import Policy
from nlu.dialogue.questions import compute_marks, select_cart_question
from nlu.dialogue.requests import build_request, is_new_customer
from nlu.dialogue.state import NO_DETAILS, Conversation, OrderDetails, OrderSnapshot, Question, QuestionType
from nlu.dialogue.statements import describe_cart
from nlu.dialogue.turn import Receipt, ReceiptRow, Request, Turn
from nlu.discourse.patterns import compile_patterns
from nlu.errors import InputError
from nlu.inflection import get_inflect_engine
from nlu.labels import ORDER, Act
from nlu.menu import Menu
from nlu.parsing import Reading
from nlu.trees import Tree
from nlu.understanding import Understanding


class Dialogue:
    """Holds the menu and no conversation state: each method is a pure function of its arguments."""

    def __init__(self, menu: Menu) -> None:
        self._menu = menu
        self._generator = ReplyGenerator(menu)
        self._describer = LineDescriber(menu, self._generator.vocabulary)
        self._substitutes = SubstituteFinder(menu, self._describer)
        self._doubt_handler = DoubtHandler(menu, self._describer)
        self._policy = Policy(menu, self._describer)
        self._get_row_text = lru_cache(maxsize=2048)(self._generate_row_text)

    def warm_up(self) -> None:
        """Load the grammar, the language models and the patterns, so that the first turn does not wait."""
        compile_patterns()
        get_inflect_engine()
        self.say(Tree(ORDER))

    def step(self, state: Conversation, understanding: Understanding) -> Turn:
        return self._process_utterance(state, understanding, understanding.chosen.best, is_verified=False)

    def retake(self, turn: Turn, reading: Reading) -> Turn:
        """Repeat `turn` with a reading that the user selected. Its lines are not marked as doubtful."""
        if turn.understanding is None:
            raise InputError("only a turn that was said or typed has other readings")
        return self._process_utterance(turn.before, turn.understanding, reading, is_verified=True)

    def add_line(self, state: Conversation, line: Line) -> Turn:
        return self._set_lines(state, range(len(state.cart), len(state.cart)), (line,))

    def replace_line(self, state: Conversation, index: int, line: Line) -> Turn:
        return self._set_lines(state, _get_line_range(state, index), (line,))

    def remove_line(self, state: Conversation, index: int) -> Turn:
        return self._set_lines(state, _get_line_range(state, index), ())

    def set_cart(self, state: Conversation, cart: Cart) -> Turn:
        """Replace the whole cart in one undoable step."""
        return self._set_lines(state, range(len(state.cart)), cart)

    def remove_note(self, state: Conversation, text: str) -> Turn:
        """Remove the order note, allergy or line note `text`."""

        def exclude(texts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(each for each in texts if each != text)

        lines = {index: replace(line, notes=exclude(line.notes)) for index, line in enumerate(state.cart)}
        return self._set_order(
            state,
            replace(state.with_lines(lines), notes=exclude(state.notes), allergies=exclude(state.allergies)),
        )

    def set_details(self, state: Conversation, details: OrderDetails) -> Turn:
        return self._set_order(state, replace(state, details=details))

    def undo(self, state: Conversation) -> Turn:
        return self._run_command(state, Act.UNDO)

    def redo(self, state: Conversation) -> Turn:
        return self._run_command(state, Act.REDO)

    def clear(self, state: Conversation) -> Turn:
        return self._run_command(state, Act.CLEAR)

    def checkout(self, state: Conversation) -> Turn:
        return self._run_command(state, Act.CHECKOUT)

    def restore(
        self,
        cart: Cart,
        details: OrderDetails = NO_DETAILS,
        notes: tuple[str, ...] = (),
        allergies: tuple[str, ...] = (),
    ) -> Conversation:
        """Return a conversation that starts with this order, with its marks and its open question."""
        state = Conversation(details=details, notes=notes, allergies=allergies).with_cart(merge_lines(cart))
        state = replace(state, marks=tuple(compute_marks(state, self._menu)))
        return self._add_question_text(
            replace(state, question=select_cart_question(state, self._menu, self._describer))
        )

    def say(self, order: Tree) -> Reply:
        """Return the wording of the EXR `order`."""
        cart = merge_lines(map(self._describer.sort_choices, read_cart(order, self._menu)))
        utterance = (
            Utterance(SpeechAct.TELL, self._describer.describe_lines(cart))
            if cart
            else describe_cart((), self._describer)
        )
        return self._generator.generate_reply([utterance], WordHistory())

    def _process_utterance(
        self, before: Conversation, understanding: Understanding, reading: Reading, is_verified: bool
    ) -> Turn:
        request = build_request(understanding, reading, self._menu)
        starts_new_order = is_new_customer(before, request)
        # Undo can bring back the last customer's cart, but not their details.
        state = Conversation(allergies=before.late_allergies) if starts_new_order else before
        if is_verified:
            effect, confirmation = apply_request(request, state, self._menu), None
        else:
            effect, confirmation = self._doubt_handler.assess(state, request, understanding)
        effect, question = self._doubt_handler.ask_partial_name(request, state, effect)
        offers = (self._substitutes.make_offer(request, span, effect.state) for span in request.unavailable)
        if confirmation is None or confirmation.type in (QuestionType.DOUBT, QuestionType.OFFER):
            confirmation = question or next(filter(None, offers), confirmation)
        after = replace(effect.state, history=state.history.add_utterance(self._find_wordings(request)))
        if starts_new_order:
            after = replace(after, past=(OrderSnapshot(before.cart),))
        turn = self._complete_turn(state, replace(effect, state=after), request, confirmation)
        return replace(
            turn,
            before=before,
            understanding=understanding,
            starts_new_order=starts_new_order or turn.starts_new_order,
        )

    def _find_wordings(self, request: Request) -> list[str]:
        """Return the customer's wordings for the item kinds and the choices in `request`."""
        choices = (
            choice for each in request.operations if not isinstance(each, Command) for choice in each.choices
        )
        concepts = [*map(Concept, self._menu.items), *(Concept(*choice.entity) for choice in choices)]
        return self._generator.vocabulary.find_used_wordings(request.text, concepts)

    def _run_command(self, state: Conversation, act: Act) -> Turn:
        request = Request((Command(act),))
        pending_edits = state.pending_edits if act is Act.CHECKOUT else ()
        effect = apply_request(request, replace(state, pending_edits=pending_edits), self._menu)
        return self._complete_turn(state, effect, request)

    def _set_lines(self, state: Conversation, indices: range, lines: Cart) -> Turn:
        """Replace the lines at `indices` with `lines`, which are validated and count as confirmed."""
        lines = tuple(
            replace(
                read_line(write_line(line), self._menu), notes=line.notes, batch=line.batch, is_plain=True
            )
            for line in lines
        )
        cart = apply_operations(
            (*state.cart[: indices.start], *lines, *state.cart[indices.stop :]), (), self._menu
        ).cart
        confirmed = max([state.confirmed_quantity, *(line.number for line in lines)])
        return self._set_order(state, replace(state.with_cart(cart), confirmed_quantity=confirmed))

    def _set_order(self, before: Conversation, after: Conversation) -> Turn:
        request = Request((Command(Act.CONFIRM),))  # acknowledged with "okay" if no line changes
        return self._complete_turn(before, Effect(after.record_undo_step(before.snapshot)), request)

    def _complete_turn(
        self, before: Conversation, effect: Effect, request: Request, question: Question | None = None
    ) -> Turn:
        state = effect.state
        still_ambiguous = (
            each for each in state.pending_edits if len(state.find_indices(each.item_keys)) > 1
        )
        state = replace(state, pending_edits=tuple(still_ambiguous))
        state = replace(state, marks=tuple(compute_marks(state, self._menu)))
        response = self._policy.respond(before, replace(effect, state=state), request, question)
        reply = self._generator.generate_reply(response.utterances, state.history)
        state = replace(
            self._add_question_text(response.state),
            last_utterances=response.utterances,
            last_reply=reply.text,
        )
        receipt = self._build_receipt(state) if response.gives_receipt else None
        return Turn(before, state, reply, None, receipt, starts_new_order=effect.cleared)

    def _add_question_text(self, state: Conversation) -> Conversation:
        if state.question is None or state.question.text:
            return state
        text = self._generator.generate_reply([state.question.utterance], state.history).text
        return replace(state, question=replace(state.question, text=text))

    def _build_receipt(self, state: Conversation) -> Receipt:
        rows = (
            ReceiptRow(
                line.number, self._get_row_text(line), compute_line_price(line, self._menu), line.notes
            )
            for line in state.cart
        )
        return Receipt(
            tuple(rows), compute_total(state.cart, self._menu), state.details, state.notes, state.allergies
        )

    def _generate_row_text(self, line: Line) -> str:
        utterance = Utterance(SpeechAct.TELL, self._describer.describe_line(line, indicator="bare"))
        return self._generator.generate_reply([utterance], WordHistory()).text.removesuffix(".")


def _get_line_range(state: Conversation, index: int) -> range:
    if not 0 <= index < len(state.cart):
        raise InputError("that line is no longer in the cart")
    return range(index, index + 1)
