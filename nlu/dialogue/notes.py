"""Stores notes, allergies and order details in the state, and acknowledges them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import starmap

from nlu.acorn.terms import Term, Utterance, coordinate_terms, make_term
from nlu.cart import Cart, Line, merge_lines
from nlu.cart.acts import Operation
from nlu.dialogue.clauses import make_completed_statement, quote_text
from nlu.dialogue.state import Conversation, OrderDetails
from nlu.dialogue.turn import Request
from nlu.discourse import Annotation, Detail, Note
from nlu.inflection import singularize
from nlu.menu import Menu

MAX_NOTE_COUNT = 50
UNSPECIFIED_ALLERGY = "unspecified"


def attach_notes(request: Request) -> tuple[tuple[Operation, ...], list[Note]]:
    """Put each line note on the new item that it follows. Return the operations and the other notes."""
    operations, remaining = list(request.operations), []
    for note in request.annotation.notes:
        earlier = [
            index for index, each in enumerate(operations) if each.span and each.span[0] < note.span[0]
        ]
        index = earlier[-1] if earlier else 0
        if (
            note.scope != "order"
            and not note.target
            and operations
            and isinstance(line := operations[index], Line)
        ):
            operations[index] = replace(line, notes=_append_unique(line.notes, note.text))
        else:
            remaining.append(note)
    return tuple(operations), remaining


def record_annotation(
    state: Conversation, notes: Sequence[Note], details: Sequence[Detail], previous_cart: Cart, menu: Menu
) -> Conversation:
    """Return the state with `notes` on their lines or on the order, and with `details`."""
    for note in notes:
        if note.is_allergy:
            state = replace(
                state, allergies=_append_unique(state.allergies, note.text or UNSPECIFIED_ALLERGY)
            )
        elif indices := _find_note_lines(state, note, menu):
            state = state.with_cart(
                merge_lines(_add_note(state.cart, set(indices), note.text, previous_cart))
            )
        else:
            state = replace(state, notes=_append_unique(state.notes, note.text)[-MAX_NOTE_COUNT:])
    return (
        replace(state, details=replace(state.details, **{each.key: each.value for each in details}))
        if details
        else state
    )


def acknowledge_annotation(annotation: Annotation) -> Iterator[Utterance]:
    """Yield one sentence for all of the annotation's allergies, notes and details."""
    allergens = [
        quote_text(singularize(each.text)) for each in annotation.notes if each.is_allergy and each.text
    ]
    terms = [quote_text(f"“{note.text}”") for note in annotation.notes if not note.is_allergy]
    if any(note.is_allergy for note in annotation.notes):
        terms.insert(0, make_term("allergy", possessor="hearer", compound=tuple(dict.fromkeys(allergens))))
    terms += starmap(_describe_detail, {each.key: each.value for each in annotation.details}.items())
    if terms:
        yield make_completed_statement("note", theme=coordinate_terms(list(dict.fromkeys(terms))))


def describe_details(details: OrderDetails) -> Iterator[Utterance]:
    if terms := [_describe_detail(key, value) for key, value in details.to_dict().items()]:
        yield make_completed_statement("note", theme=coordinate_terms(terms))


def _describe_detail(key: str, text: str) -> Term:
    value = quote_text(text)
    if key == "fulfillment":
        return value
    if key == "payment":
        return make_term("payment", means=value)
    return make_term(key, indicator="the", apposition=value)


def _add_note(cart: Cart, indices: set[int], text: str, previous_cart: Cart) -> Iterator[Line]:
    """Yield the lines with the note at `indices`. If a line just grew, only its new items get the note."""
    previous_numbers = {line.item_key: line.number for line in previous_cart}
    for index, line in enumerate(cart):
        if index in indices:
            if 0 < (old_count := previous_numbers.get(line.item_key, 0)) < line.number:
                yield replace(line, number=old_count)
                line = replace(line, number=line.number - old_count)
            line = replace(line, notes=_append_unique(line.notes, text))
        yield line


def _find_note_lines(state: Conversation, note: Note, menu: Menu) -> list[int]:
    """Return the lines that the note names, or else the most recent ones of a suitable kind."""
    if note.scope == "order":
        return []
    for mention in note.target:
        meanings = {(each.label, each.value) for each in mention.candidates}
        indices = [
            index
            for index, line in enumerate(state.cart)
            if (line.kind, "") in meanings or any(choice.entity in meanings for choice in line.choices)
        ]
        if indices:
            return indices
    for topic in state.topics:
        indices = list(state.find_indices(topic))
        if suitable := [
            i for i in indices if bool(menu.items[state.cart[i].kind].named_by) == (note.scope == "drink")
        ]:
            return suitable
    return list(state.focus)


def _append_unique(texts: tuple[str, ...], text: str) -> tuple[str, ...]:
    return texts if text.casefold() in map(str.casefold, texts) else (*texts, text)
