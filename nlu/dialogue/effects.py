"""Applies a request to the order and its undo history."""

from dataclasses import dataclass, replace
from itertools import groupby

from nlu.cart import Line
from nlu.cart.acts import Edit, Operation
from nlu.cart.apply import RejectedEdit, apply_operations
from nlu.cart.targeting import RejectionReason
from nlu.dialogue.answers import apply_answer, apply_to_lines
from nlu.dialogue.notes import attach_notes, record_annotation
from nlu.dialogue.state import NO_DETAILS, Conversation, PendingEdit, find_changed_indices
from nlu.dialogue.turn import Request
from nlu.labels import Act
from nlu.menu import Menu

HISTORY_ACTS = (Act.UNDO, Act.REDO)


@dataclass(frozen=True, slots=True)
class Effect:
    state: Conversation
    """Its question and marks are still those from before the request."""
    rejected: tuple[RejectedEdit | Act, ...] = ()
    """The edits that could not be applied, and UNDO or REDO if its stack was empty."""
    cleared: bool = False


def apply_request(request: Request, state: Conversation, menu: Menu) -> Effect:
    question, rejected, cleared = state.question, list[RejectedEdit | Act](), False
    operations, remaining_notes = attach_notes(request)
    groups = [
        (is_history, tuple(group))
        for is_history, group in groupby(operations, lambda each: each.act in HISTORY_ACTS)
    ]
    if not groups or groups[-1][0]:
        groups.append((False, ()))
    for number, (is_history, group) in enumerate(groups, 1):
        if is_history:
            for act in dict.fromkeys(each.act for each in group):  # "oops, undo that" is one step
                state, succeeded = _step_through_history(state, act)
                rejected += [] if succeeded else [act]
        else:
            effect = _apply_edits(state, replace(request, operations=group), menu)
            edited = effect.state
            if number == len(groups):
                copied_cart = state.cart if Act.COPY in request.acts else ()
                edited = record_annotation(
                    edited, remaining_notes, request.annotation.details, copied_cart, menu
                )
            state = edited.record_undo_step(state.snapshot)
            rejected, cleared = [*rejected, *effect.rejected], cleared or effect.cleared
        state = replace(state, question=None)
    return Effect(replace(state, question=question), tuple(rejected), cleared)


def _step_through_history(state: Conversation, act: Act) -> tuple[Conversation, bool]:
    """Return the state after UNDO or REDO, and whether it was possible. UNDO drops pending edits first."""
    if act is Act.REDO:
        return (state.redo(), True) if state.can_redo else (state, False)
    if state.pending_edits:
        return replace(state, pending_edits=()), True
    return (state.undo(), True) if state.can_undo else (state, False)


def _apply_edits(state: Conversation, request: Request, menu: Menu) -> Effect:
    pending_edits = state.pending_edits
    state, operations = apply_answer(state, request, menu)
    if not any(isinstance(each, Line | Edit) or each.act is Act.CLEAR for each in operations):
        return Effect(state)
    cleared = any(each.act is Act.CLEAR for each in operations)
    if cleared:
        state = replace(
            state, details=NO_DETAILS, notes=(), allergies=(), pending_edits=(), confirmed_quantity=0
        )
    is_unanswered = bool(pending_edits) and state.pending_edits == pending_edits
    update = apply_operations(state.cart, operations, menu, state.focus)
    state = state.with_cart(update.cart, [update.cart[index] for index in update.focus])
    if is_unanswered:
        state = _resolve_ignored_edits(state, operations, menu)
    rejected = []
    for each in update.rejected:
        if each.reason is RejectionReason.AMBIGUOUS:
            item_keys = frozenset(update.cart[index].item_key for index in each.lines)
            state = _resolve_by_recency(state, PendingEdit(each.edit, item_keys), menu)
        else:
            rejected.append(each)
    return Effect(state, tuple(rejected), cleared)


def _resolve_by_recency(state: Conversation, pending: PendingEdit, menu: Menu) -> Conversation:
    """Apply the edit to the candidate that was mentioned after all the others, or else keep it pending."""
    overlaps = (topic & pending.item_keys for topic in state.topics)
    latest = next(filter(None, overlaps), pending.item_keys)
    if len(latest) == 1 and pending.edit.act is not Act.REMOVE:
        return apply_to_lines(state, pending.edit, state.find_indices(latest), menu)
    return replace(state, pending_edits=(*state.pending_edits, pending))


def _resolve_ignored_edits(
    state: Conversation, operations: tuple[Operation, ...], menu: Menu
) -> Conversation:
    """Handle the pending edits after the customer has ignored "which one?".

    Another edit replaces them. After a new item, a change goes to its last candidate, which is marked as
    doubtful. A removal is never guessed and stays pending.
    """
    if any(isinstance(each, Edit) and each.act is not Act.CONFIRM for each in operations):
        return replace(state, pending_edits=())
    topics = state.topics
    removals = tuple(pending for pending in state.pending_edits if pending.edit.act is Act.REMOVE)
    for pending in state.pending_edits:
        if pending not in removals:
            edited = apply_to_lines(state, pending.edit, state.find_indices(pending.item_keys)[-1:], menu)
            state = edited.with_doubt(find_changed_indices(state.cart, edited.cart), True)
    return replace(state, pending_edits=removals, topics=topics)
