"""Builds a turn's request from a parser's reading and the utterance's annotation."""

from dataclasses import replace

from nlu.cart.acts import Edit, Operation, read_operations
from nlu.dialogue.offers import is_refused
from nlu.dialogue.state import Conversation
from nlu.dialogue.turn import Request
from nlu.discourse import Annotation, Note, Signal, Topic, is_within
from nlu.labels import Act
from nlu.matching.lattice import DISH, ON_MENU_TYPES, MentionType
from nlu.menu import Menu
from nlu.parsing import Reading
from nlu.understanding import Understanding

ASK_ACTS = frozenset((Act.ASK_CART, Act.ASK_TOTAL, Act.ASK_OPTIONS))
_MENU_TOPICS = (Topic.OPTIONS, Topic.AVAILABILITY, Topic.RECOMMENDATION, Topic.CONTENTS)


def build_request(understanding: Understanding, reading: Reading, menu: Menu) -> Request:
    text, annotation = understanding.text, understanding.annotation
    operations = reading.acts or read_operations(reading.exr, menu)
    if Signal.OPENING in annotation.signals and all(
        each.act in (Act.CHECKOUT, Act.YES) for each in operations
    ):
        operations = ()  # "place an order" opens an order, unlike "place the order"
    elif Signal.GREETING in annotation.signals:
        operations = tuple(
            each for each in operations if each.act is not Act.YES
        )  # a greeting confirms nothing
    mentions = understanding.lattice.best_path if understanding.lattice else ()
    foods = [each for each in mentions if each.find_candidate(MentionType.FOOD, *ON_MENU_TYPES)]
    off_menu = {
        each.span: each.candidates[0].label for each in foods if each.candidates[0].type is MentionType.FOOD
    }
    ignored = (*annotation.spans, *(mention.span for mention in annotation.partial_names))
    # A refused off-menu ingredient becomes a note, since a dish may still contain it.
    notes = [
        Note(f"no {text[slice(*span)]}", span, scope="line")
        for span, label in off_menu.items()
        if label != DISH and not is_within(span, ignored) and is_refused(text, span)
    ]
    understood = [each.span for each in operations if _has_effect(each)]
    notes += (
        note
        for note in annotation.fallback_notes
        if not any(span and span[0] < note.span[1] and note.span[0] < span[1] for span in understood)
    )
    return Request(
        tuple(each for each in operations if not _is_part_of_inquiry(each, annotation)),
        text,
        replace(annotation, notes=(*annotation.notes, *notes)),
        unavailable=tuple(
            span for span in reading.unknown if not (is_within(span, ignored) or is_refused(text, span))
        ),
        has_unexplained_words=any(not is_within(span, ignored) for span in reading.unexplained),
        unavailable_dishes=tuple(span for span, label in off_menu.items() if label == DISH),
        ends_with_unavailable_dish=bool(foods) and off_menu.get(foods[-1].span) == DISH,
    )


def is_new_customer(state: Conversation, request: Request) -> bool:
    """Return whether the request follows a receipt and is a greeting or an order that continues nothing."""
    edits_order = any(
        isinstance(each, Edit) or each.act in (Act.UNDO, Act.REDO) for each in request.operations
    )
    if not state.checked_out or edits_order or request.has_signal(Signal.OBJECTION, Signal.CONTINUATION):
        return False
    asks_about_menu = all(each.topic in _MENU_TOPICS for each in request.annotation.inquiries)
    is_greeting = (
        request.has_signal(Signal.GREETING, Signal.OPENING)
        and asks_about_menu
        and request.acts <= {Act.ASK_OPTIONS}
    )
    return is_greeting or Act.ADD in request.acts


def _has_effect(operation: Operation) -> bool:
    if isinstance(operation, Edit) and operation.act is Act.CHANGE:
        return bool(operation.choices or operation.dropped or operation.number or operation.kind)
    return operation.act not in (Act.YES, Act.NO)


def _is_part_of_inquiry(operation: Operation, annotation: Annotation) -> bool:
    """The annotation's inquiries replace whatever a parser found in them, so a question changes no cart."""
    spans = tuple(inquiry.span for inquiry in annotation.inquiries)
    return bool(spans) and (operation.act in ASK_ACTS or is_within(operation.span, spans))
