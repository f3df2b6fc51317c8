"""Describes the difference between two carts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

from nlu.acorn.terms import Term, Utterance, coordinate_terms, make_term
from nlu.acorn.vocabulary import WordCategory
from nlu.cart import Cart, Choice, Line, merge_lines
from nlu.cart.lines import ItemKey
from nlu.dialogue.clauses import HEARER, SPEAKER, make_acceptance, make_completed_statement, make_statement
from nlu.dialogue.descriptions import POSTNOMINAL_CATEGORIES, LineDescriber, count_items

MAX_PAIRED_LINES = 12
"""Pairing old and new lines takes quadratic time. Above this many on each side, the reply gives a count."""
MAX_LISTED_CHOICE_CHANGES = 5

Choices = tuple[Choice, ...]
LinePart = tuple[Line, int]
"""A line and a number of its items."""


class LineRevision(NamedTuple):
    old: Line
    item_count: int
    """The number of items of `old` that became `new`."""
    new: Line

    def diff_choices(self) -> tuple[Choices, Choices]:
        """Return the added and the removed choices. One that an added choice restates is not removed."""
        old, new = self.old.choices, self.new.choices
        added = tuple(choice for choice in new if choice not in old)
        restated = {(choice.entity, choice.half) for choice in added}
        return added, tuple(
            each for each in old if each not in new and (each.entity, each.half) not in restated
        )


class CartDiff(NamedTuple):
    removed: list[Line]
    revised: list[LineRevision]
    recounted: list[Line]
    added: list[Line]


def compute_surplus(cart: Cart, other: Cart) -> dict[Line, int]:
    """Return the lines of `cart` that have more items than in `other`, with the difference."""
    numbers: dict[ItemKey, int] = {line.item_key: line.number for line in other}
    differences = ((line, line.number - numbers.get(line.item_key, 0)) for line in cart)
    return {line: difference for line, difference in differences if difference > 0}


def diff_carts(before: Cart, after: Cart) -> CartDiff:
    """Pair removed items with added items of the same kind, most similar first."""
    old_keys, new_keys = {line.item_key for line in before}, {line.item_key for line in after}
    lost, gained = compute_surplus(before, after), compute_surplus(after, before)
    pairs = sorted(
        ((old, new) for old in lost for new in gained if old.kind == new.kind),
        key=lambda pair: len(set(pair[0].choices) ^ set(pair[1].choices)),
    )
    revisions, kind_counts = [], Counter(line.kind for line in (*lost, *gained))
    for old, new in pairs:
        if count := min(lost[old], gained[new]):
            is_replacement = (
                kind_counts[old.kind] == 2 and old.item_key not in new_keys and new.item_key not in old_keys
            )
            old_count, new_count = (lost[old], gained[new]) if is_replacement else (count, count)
            lost[old], gained[new] = lost[old] - old_count, gained[new] - new_count
            revisions.append(LineRevision(old, old_count, replace(new, number=new_count)))
    unpaired = {line.item_key for line, count in (*lost.items(), *gained.items()) if count}
    # A line that was split into several is described by the resulting lines.
    split_counts = Counter(each.old for each in revisions if each.old.item_key not in new_keys)
    recounted = {each.new.item_key for each in revisions if split_counts[each.old] > 1} | (
        unpaired & old_keys
    )
    return CartDiff(
        [
            replace(line, number=count)
            for line, count in lost.items()
            if count and line.item_key not in new_keys
        ],
        [each for each in revisions if split_counts[each.old] <= 1],
        [line for line in after if line.item_key in recounted],
        [
            replace(line, number=count)
            for line, count in gained.items()
            if count and line.item_key not in recounted
        ],
    )


def describe_changes(before: Cart, after: Cart, describer: LineDescriber) -> list[Utterance]:
    """Return the sentences that report the changes. Notes are acknowledged separately."""
    if before == after:
        return []
    before, after = _strip_notes(before), _strip_notes(after)
    shared = set(map(id, before)) & set(map(id, after))  # comparing by identity skips most of a long cart
    old, new = (tuple(line for line in cart if id(line) not in shared) for cart in (before, after))
    lost, gained = compute_surplus(old, new), compute_surplus(new, old)
    if lost and gained and max(len(lost), len(gained)) > MAX_PAIRED_LINES:
        summary = make_completed_statement("change", theme=count_items(sum(lost.values())))
        return [make_acceptance("agreement", summary.root)]
    diff = diff_carts(old, new)
    sentences = list(_ChangeDescriber(before, describer).describe_diff(diff))
    if diff.added and len(sentences) == 1:
        return [make_acceptance("receipt", describer.summarize_lines(diff.added))]
    return [make_acceptance("agreement", first.root) for first in sentences[:1]] + sentences[1:]


def describe_removed_lines(before: Cart, after: Cart, describer: LineDescriber) -> Term:
    return _ChangeDescriber(before, describer).refer_to_parts(list(compute_surplus(before, after).items()))


def _strip_notes(cart: Cart) -> Cart:
    return merge_lines(replace(line, notes=()) for line in cart) if any(line.notes for line in cart) else cart


class _ChangeDescriber:
    def __init__(self, before: Cart, describer: LineDescriber) -> None:
        self._before, self._describer = before, describer

    def describe_diff(self, diff: CartDiff) -> Iterator[Utterance]:
        describer = self._describer
        if diff.removed:
            numbers = {line.item_key: line.number for line in diff.removed}
            parts = [(line, numbers[line.item_key]) for line in self._before if line.item_key in numbers]
            yield make_completed_statement("remove", theme=self.refer_to_parts(parts))
        parts_by_change: dict[tuple[Choices, Choices], list[LinePart]] = {}
        recounted = list(diff.recounted)
        for revision in diff.revised:
            part = revision.old, revision.item_count
            if not revision.old.choices and revision.item_count == revision.old.number != revision.new.number:
                recounted.append(revision.new)
            elif self._is_minor(revision):
                added, removed = revision.diff_choices()
                parts_by_change.setdefault(
                    (added, tuple(filter(describer.is_postnominal, removed))), []
                ).append(part)
            else:
                result = describer.describe_line(revision.new)
                yield make_completed_statement("transform", theme=self.refer_to_parts([part]), result=result)
        for (added, removed), parts in parts_by_change.items():
            pronoun = make_term("it" if sum(count for _, count in parts) == 1 else "them")
            references = chain([self.refer_to_parts(parts, removed)], repeat(pronoun))
            yield from self._describe_choice_changes(references, added, removed)
        if diff.added:
            yield make_completed_statement("add", theme=describer.summarize_lines(diff.added))
        if recounted:
            yield make_statement(
                "have",
                agent=HEARER,
                time="now",
                theme=describer.summarize_lines(recounted, counted=True),
            )

    def refer_to_parts(self, parts: Sequence[LinePart], excluded: Sequence[Choice] = ()) -> Term:
        describer, cart = self._describer, self._before
        if all(count == line.number for line, count in parts):
            return describer.refer_to_lines([line for line, _ in parts], cart, excluded)
        if len(parts) > MAX_PAIRED_LINES:
            return count_items(sum(count for _, count in parts))
        return coordinate_terms(
            [
                describer.refer_to_line(line, cart, excluded, part=count < line.number and count)
                for line, count in parts
            ]
        )

    def _is_minor(self, revision: LineRevision) -> bool:
        """Return whether listing the changed choices is clearer than describing the new item."""
        added, removed = revision.diff_choices()
        describer, added_slots = self._describer, {choice.slot for choice in added}
        get_category = describer.get_category
        adjectives = [each for each in (*added, *removed) if get_category(each) not in POSTNOMINAL_CATEGORIES]
        return (
            revision.item_count == revision.new.number
            and describer.get_head_concept(revision.old) == describer.get_head_concept(revision.new)
            and len(added) + len(removed) <= MAX_LISTED_CHOICE_CHANGES
            and not any(choice.half for choice in (*added, *removed))
            and not any(choice.negated for choice in (*removed, *adjectives))
            and all(get_category(each) is not WordCategory.CONTAINER for each in adjectives)
            and all(choice.slot in added_slots for choice in adjectives)
            and all(get_category(each) != WordCategory.ADJECTIVE for each in removed)
        )

    def _describe_choice_changes(
        self, references: Iterator[Term], added: Choices, removed: Choices
    ) -> Iterator[Utterance]:
        """`references` yields the term for the changed lines in each successive sentence."""
        is_postnominal = self._describer.is_postnominal
        add_ons = [each for each in added if is_postnominal(each) and not each.negated]
        if properties := [each for each in added if not is_postnominal(each)]:
            yield make_completed_statement(
                "cause", theme=next(references), result=self._list_choices(properties)
            )
        if add_ons and removed:
            old, new = self._list_choices(removed, is_definite=True), self._list_choices(add_ons)
            yield make_completed_statement("exchange", theme=old, result=new, surface=next(references))
        elif add_ons:
            yield make_completed_statement("add", theme=self._list_choices(add_ons), goal=next(references))
        elif removed:
            theme = self._list_choices(removed, is_definite=True)
            yield make_completed_statement("remove", theme=theme, source=next(references))
        if refused := [each for each in added if each.negated]:
            theme = self._list_choices(refused, is_definite=True)
            yield make_statement("omit", agent=SPEAKER, tense="future", theme=theme, source=next(references))

    def _list_choices(self, choices: Sequence[Choice], is_definite: bool = False) -> Term:
        terms = coordinate_terms([self._describer.describe_choice(choice) for choice in choices])
        has_article = is_definite and self._describer.get_category(choices[0]) != WordCategory.PHRASE
        return make_term(indicator=has_article and "the", substance=terms)
