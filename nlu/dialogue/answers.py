"""Applies the operations that answer the open question. Answers to slot questions arrive as refined edits."""

from collections.abc import Sequence
from dataclasses import replace

from nlu.cart import Line
from nlu.cart.acts import Command, Edit, Operation, Target
from nlu.cart.apply import apply_operations
from nlu.cart.editor import CartEditor
from nlu.dialogue.state import Conversation, QuestionType
from nlu.dialogue.turn import Request
from nlu.discourse import Signal
from nlu.labels import Act
from nlu.matching.numbers import parse_numbers
from nlu.matching.tokens import stem_phrase, tokenize_keys
from nlu.menu import Menu

Answered = tuple[Conversation, tuple[Operation, ...]]
"""The state after the answer, and the operations that were not part of it."""


def apply_answer(state: Conversation, request: Request, menu: Menu) -> Answered:
    for handler in (
        _answer_yes_no,
        _answer_which,
        _answer_how_many,
        _answer_partial_name,
        _accept_inquiry_subject,
    ):
        state, operations = handler(state, request, menu)
        request = replace(request, operations=operations)
    return state, request.operations


def apply_to_lines(state: Conversation, edit: Edit, indices: Sequence[int], menu: Menu) -> Conversation:
    """Apply `edit` to the lines at `indices`, in place of its own target."""
    edit = replace(edit, target=Target(number=edit.target.number, lines=tuple(indices)))
    return state.with_cart(apply_operations(state.cart, (edit,), menu).cart) if indices else state


def _answer_yes_no(state: Conversation, request: Request, menu: Menu) -> Answered:
    """A "yes" or "no" before an order or an edit ("no, make it large") only introduces that."""
    question, acts, operations = state.question, request.acts, request.operations
    if question is None:
        return state, operations
    annotation = request.annotation
    is_bare = all(isinstance(each, Command) for each in operations) and not (
        annotation.details or annotation.inquiries or request.unavailable
    )
    is_no = Act.NO in acts or request.has_signal(Signal.OBJECTION)
    is_yes = Act.YES in acts and not is_no
    is_bare_no = is_no and is_bare and acts <= {Act.NO}
    accepts = (is_yes and is_bare) or request.has_signal(Signal.AGREEMENT)
    if question.type is QuestionType.OFFER and request.has_unexplained_words:
        return state, operations  # the "yes" may be about something else
    match question.type:
        case QuestionType.RESET if accepts:
            return state, (Command(Act.CLEAR), *operations)
        case QuestionType.OFFER | QuestionType.REMOVAL if accepts and question.other_cart is not None:
            state = state.with_cart(question.other_cart)
        case QuestionType.DOUBT if is_bare_no and question.other_cart is not None:
            state = state.with_cart(question.other_cart)
        case QuestionType.DOUBT if accepts or (is_no and any(isinstance(each, Edit) for each in operations)):
            state = state.with_doubt(question.lines, False)
        case QuestionType.REMOVAL | QuestionType.RESET if is_no:
            state = state.with_doubt(question.lines, False)
        case QuestionType.QUANTITY if is_yes:
            state = replace(state, confirmed_quantity=state.cart[question.lines[0]].number)
        case QuestionType.WHICH if is_bare_no:
            state = replace(state, pending_edits=state.pending_edits[1:])
        case QuestionType.DESCRIBE if is_bare_no or (is_bare and request.has_signal(Signal.PLAIN)):
            state = state.with_lines(
                {index: replace(state.cart[index], is_plain=True) for index in question.lines}
            )
    return state, operations


def _answer_which(state: Conversation, request: Request, menu: Menu) -> Answered:
    if not state.pending_edits or not (indices := state.find_indices(state.pending_edits[0].item_keys)):
        return state, request.operations
    pending = state.pending_edits[0].edit
    for operation in request.operations:
        if target := _read_reference(operation, pending):
            editor = CartEditor(menu, [replace(state.cart[index], number=1) for index in indices])
            rows, rejection = editor.find_rows(Edit(Act.CHANGE, target))
            if rejection is None:
                state = apply_to_lines(state, pending, [indices[row.origin] for row in rows], menu)
                return replace(state, pending_edits=state.pending_edits[1:]), _exclude(request, operation)
    return state, request.operations


def _read_reference(operation: Operation, pending: Edit) -> Target | None:
    """Return the target of a bare description such as "the second one" or "the ham", or else None."""
    if isinstance(operation, Line):
        return (
            Target(operation.kind, operation.choices) if operation.choices and operation.number == 1 else None
        )
    if (
        not isinstance(operation, Edit)
        or operation.act is not Act.CHANGE
        or operation.number
        or operation.dropped
    ):
        return None
    if operation.target != Target():
        return None if operation.choices else replace(operation.target, number=None)
    return Target(choices=operation.choices) if operation.choices not in ((), pending.choices) else None


def _answer_how_many(state: Conversation, request: Request, _: Menu) -> Answered:
    question = state.question
    if question and question.type in (QuestionType.QUANTITY, QuestionType.HOW_MANY):
        line = state.cart[question.lines[0]]
        for operation in request.operations:
            if number := _read_count(operation, line, question.lines[0]):
                state = state.with_lines({question.lines[0]: replace(line, number=number, unsure=False)})
                confirmed = max(state.confirmed_quantity, number if number == line.number else 0)
                return replace(state, confirmed_quantity=confirmed), _exclude(request, operation)
    return state, request.operations


def _read_count(operation: Operation, line: Line, index: int) -> int | None:
    """Return a bare number, or the number with which `line` is restated."""
    if isinstance(operation, Line):
        return (
            operation.number
            if operation.kind == line.kind and set(operation.choices) <= set(line.choices)
            else None
        )
    if isinstance(operation, Command) or not set(operation.choices) <= set(line.choices):
        return None
    if operation.act is Act.CONFIRM and operation.target.lines == (index,):
        return line.number
    is_bare = (
        replace(operation.target, number=None) in (Target(), Target(lines=(index,))) and not operation.dropped
    )
    return (
        (operation.number or operation.target.number)
        if is_bare and operation.act in (Act.CHANGE, Act.DESCRIBE)
        else None
    )


def _answer_partial_name(state: Conversation, request: Request, menu: Menu) -> Answered:
    """Accept a word that only one option has, such as "green" after "green curry or red curry?"."""
    question, operations = state.question, request.operations
    if not (question and question.options):
        return state, operations
    parsed = {
        choice.entity for each in operations if not isinstance(each, Command) for choice in each.choices
    }
    if any(option.entity in parsed for option in question.options):
        return state.with_doubt(question.lines, False), operations
    words = set(stem_phrase(request.text))
    overlaps = [
        len(words.intersection(stem_phrase(menu.get_entry(*each.entity).name))) for each in question.options
    ]
    if overlaps.count(max(overlaps)) > 1 or any(
        isinstance(each, Line) and each.choices for each in operations
    ):
        return state, operations
    edit = Edit(Act.CHANGE, choices=(question.options[overlaps.index(max(overlaps))],))
    state = apply_to_lines(state.with_doubt(question.lines, False), edit, question.lines, menu)
    return state, tuple(each for each in operations if isinstance(each, Command))


def _accept_inquiry_subject(state: Conversation, request: Request, _: Menu) -> Answered:
    """Order the item that was just asked about, after "I'll take one" or "two, please"."""
    names_item = any(not isinstance(each, Command) and each.choices for each in request.operations)
    if state.inquiry_subject is None or names_item or not request.has_signal(Signal.ACCEPTANCE):
        return state, request.operations
    commands = tuple(each for each in request.operations if isinstance(each, Command))
    keys = tokenize_keys(request.text)
    counts = (
        digits for start in range(len(keys)) for _, digits in sorted(parse_numbers(keys, start), reverse=True)
    )
    number = next((int(digits) for digits in counts if digits.isdecimal()), state.inquiry_subject.number)
    return state, (replace(state.inquiry_subject, number=number or 1), *commands)


def _exclude(request: Request, operation: Operation) -> tuple[Operation, ...]:
    return tuple(each for each in request.operations if each is not operation)
