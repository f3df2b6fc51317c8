"""Correction of clause boundaries."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from nlu.labels import Act
from nlu.matching.lattice import ARTICLE, ON_MENU_TYPES, Mention, MentionCandidate, MentionType
from nlu.menu import Menu
from nlu.menu.model import DISH_GROUP
from nlu.semantics.clauses import Clause, LabeledMention, Role
from nlu.semantics.cues import SENTENCE_ENDS, LatticeIndex, find_markers, is_count, match_marker
from nlu.semantics.repair.roles import ALL_SELECTOR

_ARTICLE = MentionCandidate(MentionType.NUMBER, ARTICLE, "1")
_CONTENT_TYPES = (MentionType.KIND, MentionType.ADDON, MentionType.NAME)


def split_corrections(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    """Read the "no" of "ham, no, bacon" as a correction, because a pause follows it."""
    for act, mentions in clauses:
        for position, (mention, role) in enumerate(mentions):
            if position and role is Role.NOT and index.get_keys_before(mention, 3) == [",", "no", ","]:
                rest = mentions[position + 1 :]
                listed = [
                    LabeledMention(each.mention)
                    for each in takewhile(lambda each: each.role is Role.NOT, rest)
                ]
                yield Clause(act, mentions[:position])
                yield Clause(Act.SWAP, (LabeledMention(mention),))
                yield from [Clause(Act.CHANGE, (*listed, *rest[len(listed) :]))] if rest else ()
                break
        else:
            yield Clause(act, mentions)


def split_after_halves(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    """Read "the other" as another item after both halves: "half ham, half tuna, the other olives"."""
    for act, mentions in clauses:
        for position, (previous, labeled) in enumerate(pairwise(mentions), 1):
            if not previous.role is labeled.role is Role.OTHER_HALF:
                continue
            gap = index.get_keys_between(previous.mention, labeled.mention)
            is_item = "other" in gap and "half" not in gap
            if is_item and (selector := index.by_start.get(previous.mention.stop + gap.index("other"))):
                values = (
                    each._replace(role=Role.WANT) if each.role is Role.OTHER_HALF else each
                    for each in mentions[position:]
                )
                yield Clause(act, mentions[:position])
                yield Clause(Act.CHANGE, (LabeledMention(selector, Role.TARGET), *values))
                break
        else:
            yield Clause(act, mentions)


def split_named_portions(clauses: list[Clause], index: LatticeIndex, menu: Menu) -> Iterator[Clause]:
    """Make an item of "a side of guacamole" if the menu has that kind and that name."""
    for clause in clauses:
        portions = [
            portion for labeled in clause.mentions if (portion := _find_portion(labeled, index, menu))
        ]
        moved = {labeled.mention.start for portion in portions for labeled in portion}
        kept = tuple(labeled for labeled in clause.mentions if labeled.mention.start not in moved)
        if portions and clause.act is Act.ADD and any(labeled.has_type(MentionType.KIND) for labeled in kept):
            yield from (Clause(Act.ADD, mentions) for mentions in (kept, *portions))
        else:
            yield clause


def split_order_options(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    """Apply the "to go" that follows the last of several items to all of them."""
    *earlier, last = clauses or [Clause(Act.ADD)]
    option = last.mentions[-1].mention if last.mentions and last.mentions[-1].role is Role.WANT else None
    markers = find_markers("ORDER_WIDE", index.lattice)
    is_shared = (
        option
        and len(markers) == 1
        and markers[0].start == option.start
        and option.find_candidate(MentionType.OPTION)
    )
    if not (option and is_shared and any(clause.act is Act.ADD for clause in earlier)):
        yield from clauses
        return
    selector = Mention(option.stop, option.stop, (ALL_SELECTOR,), (option.span[1], option.span[1]))
    yield from earlier
    yield from [Clause(last.act, last.mentions[:-1])] if last.mentions[1:] else ()
    yield Clause(Act.CHANGE, (LabeledMention(option), LabeledMention(selector, Role.TARGET)))


def return_leading_values(clauses: list[Clause], _: LatticeIndex, __: Menu) -> list[Clause]:
    """Give "chicken" back to its count and size in "a large chicken, extra sauce on all three"."""
    result = list(clauses)
    for position, (previous, clause) in enumerate(pairwise(clauses)):
        if not (
            previous.act in (Act.ADD, Act.CHANGE)
            and clause.act is Act.CHANGE
            and previous.mentions
            and clause.mentions
        ):
            continue
        values = list(takewhile(lambda each: each.role is Role.WANT, clause.mentions))
        is_incomplete = previous.mentions[0].has_type(MentionType.NUMBER) and not any(
            each.has_type(*_CONTENT_TYPES) for each in previous.mentions
        )
        is_adjacent = previous.mentions[-1].mention.stop == clause.mentions[0].mention.start
        gaps = [
            count
            for count, (first, second) in enumerate(pairwise(values), 1)
            if first.mention.stop < second.mention.start
        ]
        if is_incomplete and is_adjacent and gaps and len(values) < len(clause.mentions):
            head = (LabeledMention(each.mention) for each in previous.mentions)
            result[position] = Clause(Act.ADD, (*head, *clause.mentions[: gaps[-1]]))
            result[position + 1] = Clause(Act.CHANGE, clause.mentions[gaps[-1] :])
    return result


def split_article_lists(clauses: list[Clause], index: LatticeIndex, menu: Menu) -> Iterator[Clause]:
    """Start an item at each determiner of "a cheese, a pepperoni and one veggie"."""
    for clause in clauses:
        mentions = clause.mentions
        starts = [
            position for position, each in enumerate(mentions) if _has_own_determiner(each, index, menu)
        ]
        has_target = any(labeled.role is Role.TARGET for labeled in mentions)
        is_topping_list = bool(starts) and "with" in index.get_keys_between(
            mentions[0].mention, mentions[starts[0]].mention
        )
        if len(starts) < 2 or has_target or is_topping_list or clause.act not in (Act.ADD, Act.CHANGE):
            yield clause
            continue
        determiners = [index.by_stop[mentions[start].mention.start] for start in starts]
        bounds = [0, *starts, len(mentions)]
        parts = [
            tuple(each for each in mentions[start:stop] if each.mention not in determiners)
            for start, stop in pairwise(bounds)
        ]
        yield from [Clause(clause.act, parts[0])] if parts[0] else ()
        for determiner, part in zip(determiners, parts[1:], strict=True):
            yield Clause(Act.ADD, (LabeledMention(determiner), *part))


def distribute_values(clauses: list[Clause], index: LatticeIndex, menu: Menu) -> Iterator[Clause]:
    """Make an item of each value in "ham, tuna and olives, one of each" and "the supreme and the veggie"."""
    consumed = None
    for clause, following in pairwise([*clauses, Clause(Act.ADD)]):
        values = clause.mentions
        is_list = clause.act in (Act.ADD, Act.CHANGE) and len(values) > 1
        is_list = is_list and all(
            each.role is Role.WANT and each.has_type(MentionType.ADDON) for each in values
        )
        if is_list and _is_count_of_each(following, index):
            yield from (
                Clause(Act.ADD, (LabeledMention(following.mentions[0].mention), value)) for value in values
            )
            consumed = following
        elif is_list and _is_dish_list([each.mention for each in values], index, menu):
            for value in values:
                start, offset = value.mention.start, value.mention.span[0]
                yield Clause(
                    Act.ADD, (LabeledMention(Mention(start, start, (_ARTICLE,), (offset, offset))), value)
                )
        elif clause is not consumed:
            yield clause


def join_dangling_targets(clauses: list[Clause], index: LatticeIndex, _: Menu) -> list[Clause]:
    """Join "on the second one" or "two of them" with the values that follow it."""
    joined: list[Clause] = []
    for clause in clauses:
        if joined and clause.mentions and _is_dangling_target(joined[-1]):
            reference = joined[-1].mentions
            gap = index.get_keys_between(reference[-1].mention, clause.mentions[0].mention)
            is_recount = any(labeled.role is not Role.TARGET for labeled in reference)
            is_separate = "and" in gap[:2] or (is_recount and any(key in SENTENCE_ENDS for key in gap))
            if not is_separate and _has_only_values(clause):
                target = (LabeledMention(labeled.mention, Role.TARGET) for labeled in reference)
                joined[-1] = Clause(Act.CHANGE, (*target, *clause.mentions))
                continue
            if (
                not is_separate
                and is_recount
                and any(labeled.role is Role.TARGET for labeled in clause.mentions)
            ):
                joined.pop()  # "two of them just typical, one of them cheese"
        joined.append(clause)
    return joined


def join_recounts(clauses: list[Clause], _: LatticeIndex, __: Menu) -> list[Clause]:
    """Read "I didn't ask for three colas, just two" as a recount, and not as a removal."""
    joined: list[Clause] = []
    for clause in clauses:
        is_recount = (
            clause.act in (Act.CHANGE, Act.SWAP)
            and len(clause.mentions) == 1
            and is_count(clause.mentions[0].mention)
        )
        if is_recount and joined and joined[-1].act is Act.REMOVE:
            target = (
                LabeledMention(each.mention, Role.TARGET)
                for each in joined[-1].mentions
                if not each.has_type(MentionType.NUMBER)
            )
            joined[-1] = Clause(Act.CHANGE, (*target, LabeledMention(clause.mentions[0].mention)))
        else:
            joined.append(clause)
    return joined


def _find_portion(labeled: LabeledMention, index: LatticeIndex, menu: Menu) -> tuple[LabeledMention, ...]:
    """Return the count, the noun and the name of "a side of guacamole" if `labeled` is that name."""
    mention = labeled.mention
    noun = index.by_stop.get(mention.start - 1) if index.get_key_before(mention) == "of" else None
    if not (noun and labeled.role is Role.WANT and (kind := noun.find_candidate(MentionType.KIND))):
        return ()
    if not (
        names := tuple(each for each in mention.candidates if each.label == menu.items[kind.label].named_by)
    ):
        return ()
    count = index.by_stop.get(noun.start)
    counts = [count] if count and count.find_candidate(MentionType.NUMBER) else []
    return tuple(LabeledMention(each) for each in (*counts, noun, mention._replace(candidates=names)))


def _has_own_determiner(labeled: LabeledMention, index: LatticeIndex, menu: Menu) -> bool:
    """Return whether `labeled` is an add-on that can name an item, after an article or a count."""
    determiner, addon = (
        index.by_stop.get(labeled.mention.start),
        labeled.mention.find_candidate(MentionType.ADDON),
    )
    if not (
        determiner and addon and labeled.role is Role.WANT and determiner.find_candidate(MentionType.NUMBER)
    ):
        return False
    is_option = menu.get_entry(addon.label, addon.value).group not in (None, DISH_GROUP)
    needs_name = all(kind.named_by for kind in menu.items.values() if addon.label in kind.slots)
    is_object = index.get_key_before(determiner) in ("with", "on", "add", "of")
    return not (is_option or needs_name or is_object or menu.slots[addon.label].countable)


def _is_count_of_each(clause: Clause, index: LatticeIndex) -> bool:
    count = clause.mentions[0].mention if len(clause.mentions) == 2 else None
    return (
        count is not None
        and is_count(count)
        and bool(match_marker("DISTRIBUTING", index.lattice, count.stop))
    )


def _is_dish_list(mentions: list[Mention], index: LatticeIndex, menu: Menu) -> bool:
    addons = (mention.find_candidate(MentionType.ADDON) for mention in mentions)
    are_dishes = all(
        addon and menu.get_entry(addon.label, addon.value).group == DISH_GROUP for addon in addons
    )
    return are_dishes and all(index.get_key_before(each) in ("and", ",", "the", "a") for each in mentions[1:])


def _is_dangling_target(clause: Clause) -> bool:
    """Return whether `clause` has a selector and no value."""
    return (
        clause.act is Act.CHANGE
        and any(labeled.has_type(MentionType.SELECTOR) for labeled in clause.mentions)
        and all(
            each.role is Role.TARGET or each.has_type(MentionType.NUMBER, MentionType.SELECTOR)
            for each in clause.mentions
        )
    )


def _has_only_values(clause: Clause) -> bool:
    """Return whether `clause` has values, and neither a target nor a count."""
    return (
        clause.act in (Act.ADD, Act.CHANGE)
        and any(labeled.has_type(*ON_MENU_TYPES) for labeled in clause.mentions)
        and not any(
            each.role is Role.TARGET or each.has_type(MentionType.SELECTOR) or is_count(each.mention)
            for each in clause.mentions
        )
    )
