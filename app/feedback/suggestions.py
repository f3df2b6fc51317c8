"""Suggests phrases to teach, by aligning a flag's unmatched words with its correction."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.fuzz import partial_ratio

from app.engine import Engine
from app.feedback.flag import Flag
from app.storage.phrases import TaughtPhrase
from nlu.cart import Cart, read_cart
from nlu.errors import InputError
from nlu.matching.lattice import ON_MENU_TYPES, Lattice, Mention, MentionType
from nlu.menu import Menu
from nlu.trees import read_order

MAX_PHRASE_WORDS = 4
MIN_SIMILARITY = 75
"""The lowest `partial_ratio`, out of 100, that counts as a resemblance."""


class PhraseTarget(NamedTuple):
    label: str
    value: str | None = None
    """None if `label` is an item kind."""


class UnmatchedSpan(NamedTuple):
    """Consecutive words that denote nothing in the corrected cart."""

    text: str
    follows_modifier: bool
    """It follows a number or a value, as an item's noun does: "two large zas"."""
    is_inside_order: bool
    """It follows the first number or value, so it is not a greeting or a name."""


def suggest_phrases(flag: Flag, engine: Engine) -> list[TaughtPhrase]:
    """Pair the targets that the correction adds and the text does not mention with unmatched spans."""
    menu = engine.menu
    if not flag.correction or flag.menu != menu.name:
        return []
    try:
        before, after = (read_cart(read_order(exr), menu) for exr in (flag.cart_before, flag.correction))
        lattice = engine.matcher.match(flag.example.text)
    except InputError:
        return []
    previous, corrected = _count_targets(before, menu), _count_targets(after, menu)
    mentioned = {target for mention in lattice.best_path for target in _get_candidate_targets(mention)}
    targets = [target for target in corrected - previous if target not in mentioned]
    quantities = {choice.quantity for line in after for choice in line.choices}
    spans = list(dict.fromkeys(_find_unmatched_spans(lattice, {*previous, *corrected}, quantities)))

    def rank_pair(pair: tuple[PhraseTarget, UnmatchedSpan]) -> tuple[float, bool, bool, bool]:
        target, span = pair
        fits_position = span.follows_modifier == (target.value is None)
        return _compute_similarity(*pair, menu), span.is_inside_order, fits_position, target not in previous

    suggestions = []
    while pairs := [
        (target, span) for target in targets for span in spans if target.value or span.follows_modifier
    ]:
        target, span = max(pairs, key=rank_pair)  # ties pair off in reading order
        targets.remove(target)
        spans.remove(span)
        suggestions.append(
            TaughtPhrase(menu=menu.name, label=target.label, value=target.value, phrase=span.text)
        )
    return sorted(suggestions, key=lambda phrase: lattice.text.lower().find(phrase.phrase))


def _count_targets(cart: Cart, menu: Menu) -> Counter[PhraseTarget]:
    """Return the number of items in `cart` that have each entry, or are of each kind that no entry names."""
    counts: Counter[PhraseTarget] = Counter()
    for line in cart:
        counts.update({PhraseTarget(*choice.entity): line.number for choice in line.choices})
        if not menu.items[line.kind].named_by:
            counts[PhraseTarget(line.kind)] += line.number
    return counts


def _get_candidate_targets(mention: Mention) -> set[PhraseTarget]:
    return {PhraseTarget(candidate.label, candidate.value or None) for candidate in mention.candidates}


def _find_unmatched_spans(
    lattice: Lattice, cart_targets: set[PhraseTarget], quantities: Collection[str | None]
) -> Iterator[UnmatchedSpan]:
    """Yield the off-menu words, and the words that matched something that the cart does not have."""
    unmatched_indices: set[int] = set()
    modifier_stops: set[int] = set()
    for mention in lattice.best_path:
        qualifier = mention.find_candidate(MentionType.QUALIFIER)
        if (
            mention.find_candidate(MentionType.FOOD, MentionType.UNKNOWN)
            or (mention.find_candidate(*ON_MENU_TYPES) and not _get_candidate_targets(mention) & cart_targets)
            or (qualifier and qualifier.value not in quantities)
        ):
            unmatched_indices.update(range(mention.start, mention.stop))
        elif mention.find_candidate(MentionType.NUMBER, MentionType.OPTION, MentionType.ADDON):
            modifier_stops.add(mention.stop)
    tokens = lattice.tokens
    for is_unmatched, group in groupby(range(len(tokens)), unmatched_indices.__contains__):
        indices = list(group)
        if is_unmatched and len(indices) <= MAX_PHRASE_WORDS:
            text = lattice.text[tokens[indices[0]].start : tokens[indices[-1]].end].lower()
            yield UnmatchedSpan(
                text, indices[0] in modifier_stops, indices[0] >= min(modifier_stops, default=0)
            )


def _compute_similarity(target: PhraseTarget, span: UnmatchedSpan, menu: Menu) -> float:
    entity = menu.items[target.label] if target.value is None else menu.get_entry(target.label, target.value)
    return max(
        partial_ratio(span.text, phrase.lower(), score_cutoff=MIN_SIMILARITY) for phrase in entity.all_phrases
    )
