"""Decides what to say and what to ask after a turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from nlu.acorn.terms import SpeechAct, Utterance
from nlu.acorn.vocabulary import Concept
from nlu.cart import compute_total
from nlu.cart.acts import Command, Edit
from nlu.dialogue import questions, statements
from nlu.dialogue.changes import describe_changes
from nlu.dialogue.clauses import ORDER, make_acceptance, make_completed_statement
from nlu.dialogue.descriptions import MAX_LISTED_LINES, LineDescriber
from nlu.dialogue.effects import Effect
from nlu.dialogue.inquiries import InquiryResponder
from nlu.dialogue.notes import acknowledge_annotation
from nlu.dialogue.offers import is_refused
from nlu.dialogue.requests import ASK_ACTS
from nlu.dialogue.state import Conversation, Question, QuestionType, find_changed_indices
from nlu.dialogue.turn import Request
from nlu.discourse import Inquiry, Signal, Topic, is_within
from nlu.labels import Act
from nlu.menu import Menu

MAX_ALLERGY_WARNINGS = 3
_INQUIRY_TOPICS = {Act.ASK_CART: Topic.CART, Act.ASK_TOTAL: Topic.TOTAL}
_SOCIAL_REPLIES = {
    Signal.FAREWELL: "farewell",
    Signal.THANKS: "welcome",
    Signal.WAIT: "agreement",
    Signal.GREETING: "greeting",
    Signal.OPENING: "greeting",
}


@dataclass(frozen=True, slots=True)
class Response:
    utterances: tuple[Utterance, ...]
    state: Conversation
    """Its question is open after this turn, whether or not `utterances` ask it again."""
    gives_receipt: bool


class Policy:
    def __init__(self, menu: Menu, describer: LineDescriber) -> None:
        self._menu, self._describer = menu, describer
        self._responder = InquiryResponder(menu, describer)

    def respond(
        self, before: Conversation, effect: Effect, request: Request, raised: Question | None
    ) -> Response:
        """`raised` is a question that the request itself causes, such as an offer or a confirmation."""
        state, is_checkout = effect.state, _is_checkout(before, request)
        is_answering = before.checkout_requested and Act.ADD not in request.acts and not effect.cleared
        state = replace(state, checkout_requested=bool(state.cart) and (is_checkout or is_answering))
        question = self._select_question(before, state, request, raised)
        gives_receipt = state.checkout_requested and not (state.marks or question)
        is_new_question = question is not None and question is not before.question
        asks_doubt = question is not None and question.type is QuestionType.DOUBT
        reads_back = gives_receipt or (
            asks_doubt and state.checkout_requested and (is_new_question or is_checkout)
        )

        utterances = [
            *(() if reads_back or Act.ASK_CART in request.acts else self._describe_changes(before, effect)),
            *self._report_rejections(effect, request),
            *self._report_unavailable(request, raised),
            *self._list_unasked_options(request, question),
            *self._acknowledge(before, state, request),
            *self._answer_inquiries(state, request),
        ]
        if reads_back or (is_checkout and not state.cart):
            # A long cart is summarised, which could omit the lines in question.
            is_long = len(state.cart) > MAX_LISTED_LINES
            lines = (
                tuple(state.cart[index] for index in question.lines) if question and is_long else state.cart
            )
            utterances.append(statements.describe_cart(lines, self._describer))
        if gives_receipt:
            if compute_total(state.cart, self._menu) is not None:
                utterances.append(statements.describe_total(state.cart, self._menu))
            utterances.append(make_acceptance("thanks"))

        is_objection = request.has_signal(Signal.OBJECTION) or (asks_doubt and request.acts == {Act.NO})
        if is_objection and not utterances and state.cart:
            utterances.append(questions.ask_for_correction())
            question = None if asks_doubt else question
            state = replace(state, checkout_requested=False)
        elif question and (is_new_question or is_checkout):
            utterances.append(question.utterance)
        elif not utterances:
            utterances, question = self._respond_to_small_talk(before, state, request, question)
        elif not state.cart and (effect.cleared or is_checkout):
            utterances.append(questions.ask_for_order())

        state = replace(
            state,
            question=question,
            follows_unavailable=request.ends_with_unavailable_dish
            or (before.follows_unavailable and state.cart == before.cart and not request.unavailable),
            inquiry_subject=self._responder.find_subject(request.annotation.inquiries, before),
            checkout_requested=state.checkout_requested and not gives_receipt,
            checked_out=gives_receipt or (state.checked_out and state.cart == before.cart),
        )
        new_allergies = (
            each for each in state.allergies if each in before.late_allergies or each not in before.allergies
        )
        state = replace(
            state, late_allergies=tuple(new_allergies) if before.checked_out and state.checked_out else ()
        )
        # A detail or an allergy that follows the receipt must be printed on it.
        is_amended = state.checked_out and state.snapshot != before.snapshot
        return Response(_deduplicate(utterances), state, gives_receipt or is_amended)

    def _describe_changes(self, before: Conversation, effect: Effect) -> list[Utterance]:
        cart = effect.state.cart
        if not effect.cleared or before.snapshot == effect.state.snapshot:
            return describe_changes(before.cart, cart, self._describer)
        cleared = make_acceptance("agreement", make_completed_statement("clear", theme=ORDER).root)
        return [cleared, statements.describe_cart(cart, self._describer)] if cart else [cleared]

    def _report_rejections(self, effect: Effect, request: Request) -> Iterator[Utterance]:
        # An allergy that comes before any item has no line to change, and is acknowledged anyway.
        allergies = tuple(note.span for note in request.annotation.notes if note.is_allergy)
        for each in effect.rejected:
            if isinstance(each, Act) or not any(
                is_within(choice.span, allergies) for choice in each.edit.choices
            ):
                yield statements.report_rejection(each, self._menu, self._describer)

    def _report_unavailable(self, request: Request, raised: Question | None) -> Iterator[Utterance]:
        if request.unavailable:
            yield statements.report_unavailable(
                [request.text[start:end] for start, end in request.unavailable]
            )
            if not (raised or request.operations or request.annotation.inquiries):
                yield self._responder.list_options(None, with_examples=False)

    def _list_unasked_options(self, request: Request, question: Question | None) -> Iterator[Utterance]:
        """List the entries of each partial name that `question` is not about, so that none is dropped."""
        asked = {option.entity for option in question.options} if question else set()
        for mention in request.annotation.partial_names:
            entities = [(each.label, each.value) for each in mention.options]
            if asked.isdisjoint(entities) and not is_refused(request.text, mention.span):
                yield self._responder.list_concepts([Concept(*entity) for entity in entities])

    def _acknowledge(
        self, before: Conversation, state: Conversation, request: Request
    ) -> Iterator[Utterance]:
        yield from acknowledge_annotation(request.annotation)
        if state.allergies:
            is_new = state.allergies != before.allergies
            lines = (
                state.cart
                if is_new
                else [state.cart[i] for i in find_changed_indices(before.cart, state.cart)]
            )
            warnings = self._responder.contents.warn_of_allergens(lines, state.allergies)
            yield from islice(warnings, MAX_ALLERGY_WARNINGS)

    def _answer_inquiries(self, state: Conversation, request: Request) -> Iterator[Utterance]:
        inquiries = list(request.annotation.inquiries)
        for operation in request.operations:
            if topic := _INQUIRY_TOPICS.get(operation.act):
                inquiries.append(Inquiry(topic, (0, 0)))
            elif isinstance(operation, Command) and operation.act is Act.ASK_OPTIONS:
                yield self._responder.list_options(
                    operation.topic or (state.question.slot if state.question else None)
                )
        # "Are you there?" before an order needs no answer.
        is_small_talk_only = len(inquiries) == 1 and not request.acts - {Act.YES, Act.NO}
        for inquiry in inquiries:
            if inquiry.topic is not Topic.PRESENCE or is_small_talk_only:
                yield from self._responder.answer(inquiry, state)

    def _select_question(
        self, before: Conversation, state: Conversation, request: Request, raised: Question | None
    ) -> Question | None:
        """Return the previous question object if it is still open, so that it is not asked again."""
        previous = before.question
        if raised and not state.pending_edits:
            return raised
        if previous and state.cart == before.cart and state.marks == before.marks:
            if previous.type is QuestionType.QUANTITY and request.acts == {Act.NO}:
                return questions.ask_how_many(state.cart, previous.lines[0], self._describer)
            is_aside = request.acts <= ASK_ACTS
            if is_aside or previous.options:
                return previous
        question = questions.select_cart_question(state, self._menu, self._describer)
        is_same = (
            previous
            and question
            and (previous.utterance, previous.lines) == (question.utterance, question.lines)
        )
        return previous if is_same else question

    def _respond_to_small_talk(
        self, before: Conversation, state: Conversation, request: Request, question: Question | None
    ) -> tuple[list[Utterance], Question | None]:
        """Return the reply to a turn that changed nothing and asked nothing, and the open question."""
        edits = [each for each in request.operations if isinstance(each, Edit)]
        if any(each.act is Act.CONFIRM for each in edits):
            confirmed = tuple(state.cart[index] for index in state.focus) or state.cart
            return [statements.describe_cart(confirmed, self._describer, marker="affirmation")], question
        if any(each.choices or each.dropped or each.number or each.kind for each in edits):
            return [statements.report_no_change()], question
        if before.question and before.question.type is QuestionType.MORE and request.acts == {Act.YES}:
            return [make_acceptance("agreement"), questions.ask_for_order()], None
        social = next(
            (reply for signal, reply in _SOCIAL_REPLIES.items() if request.has_signal(signal)), None
        )
        if not edits and (
            request.operations or social not in (None, "greeting") or state.marks != before.marks
        ):
            return [
                make_acceptance("agreement" if request.acts - {Act.YES} else social or "agreement")
            ], question
        utterances = [make_acceptance(social)] if social and not edits else []
        if edits or (request.has_unexplained_words and not social):
            utterances.append(statements.report_not_understood())
        if question is None and state.cart and not state.checked_out:
            question = questions.ask_anything_else()
        if question or not state.cart:
            utterances.append(question.utterance if question else questions.ask_for_order())
        return utterances or [make_acceptance("agreement")], question


def _deduplicate(utterances: list[Utterance]) -> tuple[Utterance, ...]:
    """Drop repeated sentences, and all questions but the last: a repeated reply can bring its own."""
    asked = [each for each in utterances if each.act in (SpeechAct.YN_QUESTION, SpeechAct.WH_QUESTION)]
    return (*dict.fromkeys(each for each in utterances if each not in asked), *asked[-1:])


def _is_checkout(before: Conversation, request: Request) -> bool:
    """Return whether the request asks for the receipt, which "no" does after "anything else?"."""
    declines_more = before.question and before.question.type is QuestionType.MORE and request.acts == {Act.NO}
    has_content = request.annotation.inquiries or request.unavailable or request.has_unexplained_words
    return (
        Act.CHECKOUT in request.acts or bool(declines_more and not has_content)
    ) and not request.has_signal(Signal.OBJECTION)
