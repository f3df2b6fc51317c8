"""The marks on a cart's lines, and the questions that the system asks."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from nlu.acorn.morphology import spell_ordinal
from nlu.acorn.terms import SpeechAct, Term, Utterance, coordinate_terms, make_term
from nlu.acorn.vocabulary import Concept
from nlu.cart import Cart, Choice, find_missing_slots, is_announced
from nlu.dialogue.clauses import HEARER, ORDER, SPEAKER, THAT, make_event, quote_text
from nlu.dialogue.descriptions import LineDescriber
from nlu.dialogue.state import Conversation, LineMark, MarkReason, Question, QuestionType
from nlu.menu import Menu

YES_NO = ("Yes", "No")
MAX_SUGGESTED_ANSWERS = 8
MAX_LISTED_CANDIDATES = 4


def compute_marks(state: Conversation, menu: Menu) -> Iterator[LineMark]:
    ambiguous = {key for pending in state.pending_edits for key in pending.item_keys}
    max_quantity = max(menu.plausible_quantity, state.confirmed_quantity)
    for index, line in enumerate(state.cart):
        if ambiguous and line.item_key in ambiguous:
            yield LineMark(index, MarkReason.AMBIGUOUS, "This one?")
        if line.number > max_quantity:
            yield LineMark(index, MarkReason.IMPLAUSIBLE, f"Really {line.number:,}?")
        for slot in _find_open_slots(state, index, menu):
            yield LineMark(
                index, MarkReason.MISSING, f"Which {menu.slots[slot].name}?" if slot else "With what?"
            )
        if line.unsure:
            yield LineMark(index, MarkReason.UNSURE, "Not sure of this")


def select_cart_question(state: Conversation, menu: Menu, describer: LineDescriber) -> Question | None:
    """Return the question for the most urgent of `state.marks`. Doubt is asked about only at checkout."""
    cart = state.cart
    if state.pending_edits:
        return _ask_which(cart, state.find_indices(state.pending_edits[0].item_keys), describer)
    for mark in state.marks:
        if mark.reason is MarkReason.IMPLAUSIBLE:
            line = cart[mark.line]
            items = describer.describe_line(replace(line, choices=describer.get_naming_choices(line)))
            event = make_event("want", agent=HEARER, theme=items, degree="really")
            return Question(
                QuestionType.QUANTITY, Utterance(SpeechAct.YN_QUESTION, event), (mark.line,), YES_NO
            )
    if incomplete := {mark.line for mark in state.marks if mark.reason is MarkReason.MISSING}:
        return _ask_for_slot(state, incomplete, menu, describer)
    doubtful = tuple(mark.line for mark in state.marks if mark.reason is MarkReason.UNSURE)
    return ask_confirmation(doubtful) if doubtful and state.checkout_requested else None


def ask_how_many(cart: Cart, index: int, describer: LineDescriber) -> Question:
    head = describer.get_head_concept(cart[index])
    theme = describer.describe_concept(head, indicator="wh", among="numbers", number=2)
    return Question(QuestionType.HOW_MANY, _ask_wish(SpeechAct.WH_QUESTION, theme), (index,))


def ask_which_number(numbers: Sequence[str], index: int) -> Question:
    """Ask which of `numbers`, as transcribed, is the count of the line at `index`."""
    theme = coordinate_terms([quote_text(each, "<number>") for each in numbers], "or")
    event = make_event("say", agent=HEARER, tense="past", theme=theme)
    return Question(QuestionType.HOW_MANY, Utterance(SpeechAct.YN_QUESTION, event), (index,), tuple(numbers))


def ask_confirmation(indices: tuple[int, ...], alternative_cart: Cart | None = None) -> Question:
    utterance = Utterance(SpeechAct.YN_QUESTION, make_event("be", theme=THAT, state=make_term("right")))
    return Question(QuestionType.DOUBT, utterance, indices, YES_NO, alternative_cart)


def ask_before_removal(theme: Term | None, indices: tuple[int, ...], cart: Cart) -> Question:
    """Ask whether to remove `theme`, which leaves `cart`. A `theme` of None stands for the whole order."""
    event = make_event("remove" if theme else "clear", agent=SPEAKER, modality="ought", theme=theme or ORDER)
    question_type = QuestionType.REMOVAL if theme else QuestionType.RESET
    return Question(question_type, Utterance(SpeechAct.YN_QUESTION, event), indices, YES_NO, cart)


def ask_partial_name(
    options: Sequence[Choice], indices: tuple[int, ...], menu: Menu, describer: LineDescriber
) -> Question:
    options = options[:MAX_SUGGESTED_ANSWERS]
    theme = coordinate_terms([describer.describe_choice(option) for option in options], "or")
    answers = tuple(menu.get_entry(*option.entity).name for option in options)
    utterance = _ask_wish(SpeechAct.YN_QUESTION, theme)
    return Question(
        QuestionType.SLOT, utterance, indices, answers, slot=options[0].slot, options=tuple(options)
    )


def make_offer(theme: Term, cart: Cart, **roles: Hashable) -> Question:
    return Question(QuestionType.OFFER, _ask_wish(SpeechAct.YN_QUESTION, theme, **roles), (), YES_NO, cart)


def ask_anything_else() -> Question:
    return Question(
        QuestionType.MORE, _ask_wish(SpeechAct.YN_QUESTION, make_term("anything-else")), (), YES_NO
    )


def ask_for_order() -> Utterance:
    return _ask_wish(SpeechAct.WH_QUESTION, make_term(indicator="wh"))


def ask_for_correction() -> Utterance:
    event = make_event(
        "change", marker="apology", agent=SPEAKER, modality="ought", theme=make_term(indicator="wh")
    )
    return Utterance(SpeechAct.WH_QUESTION, event)


def _find_open_slots(state: Conversation, index: int, menu: Menu) -> list[str]:
    """Return the line's missing slots, with "" for the contents of an item that was only announced."""
    line = state.cart[index]
    slots = find_missing_slots(line, menu)
    named_by = menu.items[line.kind].named_by or ""
    return [*slots, named_by] if named_by not in slots and is_announced(line, menu) else slots


def _ask_for_slot(
    state: Conversation, incomplete: set[int], menu: Menu, describer: LineDescriber
) -> Question:
    """Ask for one slot, for the most recently mentioned lines of one kind that lack it."""
    recent = (incomplete.intersection(state.find_indices(topic)) for topic in state.topics)
    candidates = sorted(next(filter(None, recent), incomplete))
    cart, slot = state.cart, _find_open_slots(state, candidates[0], menu)[0]
    kind = cart[candidates[0]].kind
    indices = tuple(
        i for i in candidates if cart[i].kind == kind and slot in _find_open_slots(state, i, menu)
    )
    reference = describer.refer_to_lines([cart[index] for index in indices], cart)
    if not slot:
        utterance = _ask_wish(SpeechAct.WH_QUESTION, make_term(indicator="wh"), surface=reference)
        return Question(QuestionType.DESCRIBE, utterance, indices, ("Plain",))
    is_redundant = menu.slots[slot].name == menu.items[kind].name  # "what drink for the drink?"
    entries = menu.slots[slot].entries.values()
    answers = tuple(entry.name for entry in entries) if len(entries) <= MAX_SUGGESTED_ANSWERS else ()
    theme = describer.describe_concept(Concept(slot), indicator="wh")
    utterance = _ask_wish(SpeechAct.WH_QUESTION, theme, purpose=None if is_redundant else reference)
    return Question(QuestionType.SLOT, utterance, indices, answers, slot=slot)


def _ask_which(cart: Cart, indices: tuple[int, ...], describer: LineDescriber) -> Question:
    heads = {describer.get_head_concept(cart[index]) for index in indices}
    theme = make_term(indicator="wh", among="known")
    theme |= describer.describe_concept(heads.pop()) if len(heads) == 1 else make_term("one")
    listed = indices if len(indices) <= MAX_LISTED_CANDIDATES else ()
    options = tuple(describer.refer_to_line(cart[index], cart) for index in listed)
    event = make_event("mean", agent=HEARER, theme=theme, tense="past", options=options)
    answers = tuple(
        f"The {spell_ordinal(rank)} one" for rank, _ in enumerate(indices[:MAX_SUGGESTED_ANSWERS], 1)
    )
    return Question(QuestionType.WHICH, Utterance(SpeechAct.WH_QUESTION, event), indices, answers)


def _ask_wish(act: SpeechAct, theme: Term, **roles: Hashable) -> Utterance:
    return Utterance(act, make_event("wish", agent=HEARER, theme=theme, **roles))
