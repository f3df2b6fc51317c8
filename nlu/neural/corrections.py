"""From a corrected cart to a training pair: the EXR that produces the cart and best fits the words."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

from nlu.cart import Cart, Line, write_cart
from nlu.cart.acts import Edit, Operation, Target, write_operations
from nlu.cart.apply import apply_operations
from nlu.context import DialogueContext
from nlu.discourse import prepare_lattice
from nlu.errors import InputError
from nlu.labels import KIND, NUMBER, QUANTITY, WHICH, Act
from nlu.matching.lattice import Lattice, Mention, MentionType
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.neural.jobs import Correction
from nlu.neural.words import MAX_WORDS, PhraseRewriter, TrainingPair, convert_to_word_ranges, select_words
from nlu.semantics import interpret_exr
from nlu.trees import Tree, is_exact_match, merge_spans

_LABELS_BY_TYPE = {MentionType.NUMBER: NUMBER, MentionType.QUALIFIER: QUANTITY, MentionType.SELECTOR: WHICH}


def convert_correction(
    correction: Correction, matcher: Matcher, menu: Menu, rewriter: PhraseRewriter
) -> TrainingPair | None:
    """Return None if no candidate produces the corrected cart. The pair has an EXR and no TOP."""
    lattice = prepare_lattice(matcher.match(correction.text), menu)
    before, expected = correction.cart_before, write_cart(correction.cart_after)
    context = DialogueContext(before, focus=tuple(range(len(before)))[-1:])
    candidates = []
    for operations in _propose_operations(before, correction.cart_after, lattice):
        exr = _align_leaves(write_operations(operations), list(lattice.best_path))
        with suppress(InputError):
            acts = interpret_exr(exr, lattice, menu, context).acts
            if is_exact_match(write_cart(apply_operations(before, acts, menu, context.focus).cart), expected):
                candidates.append(exr)
    words = rewriter.rewrite(select_words(lattice.tokens))
    if not candidates or len(words) > MAX_WORDS:
        return None
    exr = convert_to_word_ranges(max(candidates, key=_score_alignment), words)
    return TrainingPair(tuple(word.key for word in words), bool(before), exr, None)


def _propose_operations(before: Cart, after: Cart, lattice: Lattice) -> Iterator[tuple[Operation, ...]]:
    added, removed = _subtract_lines(after, before), _subtract_lines(before, after)
    if not removed:
        yield tuple(added)
    if len(added) > 1 or len(removed) > 1 or not (before and (added or removed)):
        return
    (old,), new = removed or added, added[0] if added else None
    selectors = [
        each.value for mention in lattice.best_path if (each := mention.find_candidate(MentionType.SELECTOR))
    ]
    descriptions = [(), *((choice,) for choice in old.choices), old.choices]
    final_count = sum(line.number for line in after if line.item_key == (new or old).item_key)
    for kind, choices, which in product((None, old.kind), descriptions, (None, *selectors)):
        target = Target(kind, choices, which)
        if new is None:
            yield from ((Edit(Act.REMOVE, target, number),) for number in (None, old.number))
        gained = tuple(each for each in new.choices if each not in old.choices) if new else ()
        lost = tuple(each for each in old.choices if each not in new.choices) if new else ()
        refused = tuple(replace(choice, negated=True) for choice in lost)
        for number, part in product(
            (None, final_count or None), (target, replace(target, number=old.number))
        ):
            yield (Edit(Act.CHANGE, part, number, gained),)
            if lost:
                yield (Edit(Act.CHANGE, part, number, (*gained, *refused)),)
                yield (Edit(Act.SWAP, part, number, gained, lost),)


def _subtract_lines(cart: Cart, other: Cart) -> list[Line]:
    counts = {line.item_key: line.number for line in other}
    lines = (replace(line, number=line.number - counts.get(line.item_key, 0)) for line in cart)
    return [line for line in lines if line.number > 0]


def _align_leaves(tree: Tree, unused_mentions: list[Mention]) -> Tree:
    """Give each leaf the span of the first unused mention with its value, and remove that mention."""
    if tree.subtrees:
        children = tuple(_align_leaves(child, unused_mentions) for child in tree.subtrees)
        return Tree(tree.label, children, merge_spans(child.span for child in children))
    for mention in unused_mentions:
        for each in mention.candidates:
            leaf = (
                (KIND, each.label)
                if each.type is MentionType.KIND
                else (_LABELS_BY_TYPE.get(each.type, each.label), each.value)
            )
            if leaf == (tree.label, tree.value):
                unused_mentions.remove(mention)
                return replace(tree, span=mention.span)
    return replace(tree, span=None)


def _score_alignment(exr: Tree) -> float:
    """Leaves that the utterance mentions count for a candidate, and the others against it."""
    return sum(1 if node.span else -0.9 for node in exr.walk() if node.children and not node.subtrees)
