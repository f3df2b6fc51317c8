"""Marks doubtful lines, and asks before acting on weak evidence."""

from dataclasses import replace

from nlu.cart import Cart, Choice
from nlu.cart.acts import Command
from nlu.cart.revision import accepts_choices
from nlu.dialogue import questions
from nlu.dialogue.changes import describe_removed_lines, diff_carts
from nlu.dialogue.descriptions import LineDescriber
from nlu.dialogue.effects import HISTORY_ACTS, Effect, apply_request
from nlu.dialogue.offers import is_refused
from nlu.dialogue.requests import build_request
from nlu.dialogue.state import Conversation, Question, find_changed_indices
from nlu.dialogue.turn import Request
from nlu.discourse import Signal, is_within
from nlu.errors import InputError
from nlu.labels import Act
from nlu.matching.numbers import parse_numbers
from nlu.matching.tokens import tokenize_keys
from nlu.menu import Menu
from nlu.understanding import Understanding

Assessment = tuple[Effect, Question | None]


class DoubtHandler:
    def __init__(self, menu: Menu, describer: LineDescriber) -> None:
        self._menu, self._describer = menu, describer

    def assess(self, state: Conversation, request: Request, understanding: Understanding) -> Assessment:
        """Apply `request` as far as the evidence allows. Return the effect and any question."""
        effect = apply_request(request, state, self._menu)
        cart = effect.state.cart
        alternative = (
            self._find_alternative_cart(state, understanding, cart) if understanding.unsure else None
        )
        if _is_weak_removal(request, is_disputed=alternative == state.cart) and cart != state.cart:
            return self._defer_removal(state, request, effect)
        if not understanding.unsure or not request.acts.isdisjoint(HISTORY_ACTS):
            return effect, None  # undo and redo restore lines with the marks that they had
        changed = find_changed_indices(state.cart, cart)
        agreed = set(alternative or ())
        doubtful = tuple(index for index in changed if cart[index] not in agreed) or changed
        question = None
        if cart != state.cart and (alternative is not None or understanding.uncertain_words):
            question = _ask_about_count(understanding, cart, changed) or questions.ask_confirmation(
                changed, alternative
            )
        elif alternative is not None:
            question = self._offer_additions(state.cart, alternative)
        if not changed and (alternative is not None or request.has_unexplained_words):
            doubtful = effect.state.focus
        return replace(effect, state=effect.state.with_doubt(doubtful, True)), question

    def ask_partial_name(self, request: Request, before: Conversation, effect: Effect) -> Assessment:
        """Ask which entry a partial name means. A line that would otherwise look complete is marked."""
        state = effect.state
        for mention in request.annotation.partial_names:
            options = [Choice(each.label, each.value) for each in mention.options]
            slot = options[0].slot
            is_name = slot in self._menu.naming_slots
            indices = [
                index
                for index in find_changed_indices(before.cart, state.cart) or state.focus
                if accepts_choices(state.cart[index].kind, options[:1], self._menu)
                and not (is_name and state.cart[index].get_choices(slot))
            ]
            if indices and not is_refused(request.text, mention.span):
                started = [i for i in indices if (span := state.cart[i].span) and span[0] <= mention.span[0]]
                line_indices = tuple((started or indices)[-1:])
                question = questions.ask_partial_name(options, line_indices, self._menu, self._describer)
                return replace(
                    effect, state=state if is_name else state.with_doubt(line_indices, True)
                ), question
        return effect, None

    def _find_alternative_cart(
        self, state: Conversation, understanding: Understanding, cart: Cart
    ) -> Cart | None:
        """Return the cart from the most confident parser that gives another cart than `cart`."""
        for parse in sorted(understanding.parses, key=lambda parse: -parse.confidence):
            try:
                other = apply_request(
                    build_request(understanding, parse.best, self._menu), state, self._menu
                ).state.cart
            except InputError:
                continue
            if {(line.item_key, line.number) for line in other} != {
                (line.item_key, line.number) for line in cart
            }:
                return other
        return None

    def _defer_removal(self, state: Conversation, request: Request, full_effect: Effect) -> Assessment:
        """Apply all but the removals, and ask about those. Their lines stay marked until the answer."""
        kept = tuple(each for each in request.operations if each.act not in (Act.REMOVE, Act.CLEAR))
        effect = apply_request(replace(request, operations=kept), state, self._menu)
        cart, remaining = effect.state.cart, full_effect.state.cart
        indices = find_changed_indices(remaining, cart)
        if not indices:
            return full_effect, None
        clears_all = full_effect.cleared and all(isinstance(each, Command) for each in kept)
        theme = None if clears_all else describe_removed_lines(cart, remaining, self._describer)
        question = questions.ask_before_removal(theme, indices, remaining)
        return replace(effect, state=effect.state.with_doubt(indices, True)), question

    def _offer_additions(self, cart: Cart, alternative: Cart) -> Question | None:
        diff = diff_carts(cart, alternative)
        if diff.added and not (diff.removed or diff.revised or diff.recounted):
            return questions.make_offer(self._describer.summarize_lines(diff.added), alternative)
        return None


def _ask_about_count(understanding: Understanding, cart: Cart, changed: tuple[int, ...]) -> Question | None:
    """Ask "fifteen or fifty?" if the least certain spoken word is the count of a changed line."""
    for word in understanding.uncertain_words[:1]:
        if (keys := tokenize_keys(word.alternative)) and any(parse_numbers(keys, 0)):
            for index in changed:
                if is_within(cart[index].number_span, (word.span,)):
                    return questions.ask_which_number(
                        (understanding.text[slice(*word.span)], word.alternative), index
                    )
    return None


def _is_weak_removal(request: Request, is_disputed: bool) -> bool:
    """Return whether the request removes without words that ask for it, or against another parser."""
    if Act.CLEAR in request.acts:
        return bool(request.text) and not request.has_signal(Signal.RESET)
    is_explicit = not request.text or request.has_signal(Signal.REMOVAL, Signal.RESET)
    return Act.REMOVE in request.acts and (is_disputed or not is_explicit)
