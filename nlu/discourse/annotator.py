"""Annotates a lattice, and hides the annotated tokens from the parsers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby

from nlu.discourse.annotation import Annotation, Detail, Note, Signal, Topic
from nlu.discourse.inquiries import find_inquiries
from nlu.discourse.patterns import PatternMatch, TaggedText, load_patterns, load_word_set
from nlu.matching.lattice import VALUE_TYPES, Lattice, Mention
from nlu.matching.tokens import PUNCTUATION_KEYS, Token, stem_phrase
from nlu.menu import Menu
from nlu.trees import Span

MAX_NAME_COUNT = 10

_PARSER_TOPICS = (Topic.CART, Topic.TOTAL, Topic.OPTIONS)
"""The parsers have acts for these topics, so such an inquiry stays visible when it is the whole utterance."""


def annotate(lattice: Lattice, menu: Menu) -> Annotation:
    text = TaggedText(lattice)
    inquiries = list(find_inquiries(text, menu))
    in_inquiry = {index for _, tokens in inquiries for index in tokens}
    masked = [tokens for inquiry, tokens in inquiries if not _is_for_parsers(text, inquiry.topic, tokens)]
    details, notes = list[Detail](), list[Note]()
    for match in load_patterns("statements").find_all(text):
        match = _extend_to_mentions(text, match)
        key, _, constant = match.label.partition("_")
        span = text.get_span(match.tokens)
        if key == "allergy":
            notes += _read_allergies(text, match)
            masked += _mask_allergy(text, match)
        elif (
            key != "order"
            and not (key == "note" and _is_menu_choice(text, match, menu))
            and in_inquiry.isdisjoint(match.tokens)
        ):
            masked += [] if _is_orderable(text, match, menu) else [match.tokens]
            value = text.get_text(match.value_tokens or match.tokens)
            if key == "note":
                target = (text.mentions[index] for index in range(match.value_tokens.stop, match.tokens.stop))
                notes.append(Note(value, span, scope=constant, target=tuple(filter(None, target))))
            elif key != "filler":
                details.append(Detail(key, constant or value, span))
    hidden = in_inquiry.union(*masked)
    signals = [each for each in load_patterns("signals").find_all(text) if each.tokens[0] not in hidden]
    fallbacks = [each for each in load_patterns("fallback").find_all(text) if hidden.isdisjoint(each.tokens)]
    visible_mentions = (mention for index, mention in enumerate(text.mentions) if index not in hidden)
    return Annotation(
        tuple(inquiry for inquiry, _ in inquiries),
        _join_names(details),
        tuple(notes),
        frozenset(Signal(match.label) for match in signals if _is_valid_signal(text, match)),
        masked_spans=tuple(sorted(map(text.get_span, masked))),
        fallback_notes=tuple(
            Note(text.get_text(each.value_tokens), text.get_span(each.tokens)) for each in fallbacks
        ),
        partial_names=tuple(dict.fromkeys(each for each in visible_mentions if each and each.options)),
    )


def mask_lattice(lattice: Lattice, annotation: Annotation) -> Lattice:
    """Return the lattice without the masked tokens and their mentions. Character spans are unchanged.

    An inquiry leaves a full stop, so that the clauses around it stay apart. Masked parts within a clause
    leave nothing.
    """
    if not annotation.masked_spans:
        return lattice
    masked = {offset for start, end in annotation.masked_spans for offset in range(start, end)}
    inquiry_starts = {inquiry.span[0] for inquiry in annotation.inquiries}
    tokens, is_kept = list[Token](), list[bool]()
    for token in lattice.tokens:
        if token.start in masked and token.start in inquiry_starts:
            token = token._replace(key=".")
        elif token.start in masked:
            is_kept.append(False)
            continue
        follows_pause = not tokens or tokens[-1].key in PUNCTUATION_KEYS
        is_kept.append(not (follows_pause and token.key in PUNCTUATION_KEYS))
        tokens += [token] * is_kept[-1]
    new_indices = list(accumulate(is_kept, initial=0))

    def reindex(mentions: tuple[Mention, ...]) -> tuple[Mention, ...]:
        return tuple(
            each._replace(start=new_indices[each.start], stop=new_indices[each.stop])
            for each in mentions
            if all(is_kept[each.start : each.stop]) and each.span[0] not in masked
        )

    return replace(
        lattice,
        tokens=tuple(tokens),
        mentions=reindex(lattice.mentions),
        best_path=reindex(lattice.best_path),
    )


def prepare_lattice(lattice: Lattice, menu: Menu) -> Lattice:
    """Return the lattice as the parsers get it."""
    return mask_lattice(lattice, annotate(lattice, menu))


def is_within(span: Span | None, spans: tuple[Span, ...]) -> bool:
    """Return whether the midpoint of `span` lies in one of `spans`."""
    return span is not None and any(start <= sum(span) / 2 <= end for start, end in spans)


def _join_names(details: list[Detail]) -> tuple[Detail, ...]:
    """Give each name detail all the names so far, so that "one for Dana and one for Lee" keeps both."""
    names: dict[str, None] = {}
    for index, detail in enumerate(details):
        if detail.key == "name":
            names[detail.value] = None
            details[index] = replace(detail, value=", ".join(list(names)[-MAX_NAME_COUNT:]))
    return tuple(details)


def _is_menu_choice(text: TaggedText, match: PatternMatch, menu: Menu) -> bool:
    """Return whether a note such as "no foam" is a choice on this menu."""
    first, last = match.value_tokens[0], match.value_tokens[-1]
    mention = text.mentions[last]
    if not (mention and (value := mention.find_candidate(*VALUE_TYPES))):
        return False
    if text.mentions[first] is mention or text.keys[first] == "with":
        return True
    slot = menu.slots[value.label]
    is_refusal = text.keys[first] in ("no", "without", "hold")
    return (
        match.label == "note_drink"
        and text.keys[last] not in ("milk", "cream")
        and (slot.negatable if is_refusal else slot.qualifiable)
    )


def _is_orderable(text: TaggedText, match: PatternMatch, menu: Menu) -> bool:
    """Return whether the menu has this side order or fulfillment, which the parsers must then see."""
    if text.keys[match.tokens[-1]] == "side":
        return any("side" in stem_phrase(kind.name) for kind in menu.items.values())
    return match.label.startswith("fulfillment") and text.has_tag(match.tokens[-1], "menu")


def _is_valid_signal(text: TaggedText, match: PatternMatch) -> bool:
    """Between two items, "and" or "also" continues the utterance and not the previous order."""
    if match.label != Signal.CONTINUATION:
        return True
    item_count = len(
        {text.mentions[i] for i in range(match.tokens.start) if text.has_tag(i, "kind", "name", "food")}
    )
    has_mention = any(text.has_tag(index, "menu", "food") for index in range(match.tokens.start))
    is_final = not any(
        text.has_tag(index, "menu", "food") for index in range(match.tokens.stop, len(text.keys))
    )
    return not has_mention or (
        is_final and item_count < 2 and text.keys[match.tokens.stop - 1] in ("too", "well")
    )


def _extend_to_mentions(text: TaggedText, match: PatternMatch) -> PatternMatch:
    """Move the start of a note back to the start of the mention that it begins in."""
    start = match.value_tokens.start
    while (
        match.label == "note_line"
        and start
        and text.mentions[start]
        and text.mentions[start - 1] is text.mentions[start]
    ):
        start -= 1
    if start == match.value_tokens.start:
        return match
    return PatternMatch(match.label, range(start, match.tokens.stop), range(start, match.value_tokens.stop))


def _is_for_parsers(text: TaggedText, topic: Topic, tokens: range) -> bool:
    content = [index for index in range(len(text.keys)) if text.has_tag(index, "menu", "slot", "food")]
    is_question = topic in _PARSER_TOPICS and text.keys[tokens.start] in (
        "what",
        "whats",
        "which",
        "how",
        "read",
    )
    return (
        is_question
        and len(content) < 2
        and all(i in tokens and text.has_tag(i, "kind", "slot") for i in content)
    )


def _read_allergies(text: TaggedText, match: PatternMatch) -> Iterator[Note]:
    """Yield a note for each allergen in the match's value, or one for an allergy that names none."""
    separators, span = load_word_set("allergen_separators"), text.get_span(match.tokens)
    if not match.value_tokens:
        yield Note("", span, is_allergy=True)
    for is_separator, group in groupby(match.value_tokens, lambda index: text.keys[index] in separators):
        if not is_separator:
            run = list(group)
            if text.keys[run[0]] in load_word_set("pronouns"):  # "no olives, I'm allergic to them"
                earlier = [text.mentions[i] for i in range(run[0]) if text.has_tag(i, "addon", "food")]
                run = [index for index in range(run[0]) if earlier and text.mentions[index] is earlier[-1]]
            yield Note(text.get_text(range(run[0], run[-1] + 1)) if run else "", span, is_allergy=True)


def _mask_allergy(text: TaggedText, match: PatternMatch) -> list[range]:
    """The parsers turn allergens that are on the menu into refusals. They do not see the other allergens."""
    if not any(text.has_tag(index, "addon", "option") for index in match.tokens):
        return [match.tokens]
    return [
        range(index, index + 1)
        for index in match.value_tokens
        if text.has_tag(index, "food", "unknown", "name")
    ]
