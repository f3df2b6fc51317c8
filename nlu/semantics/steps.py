"""Conversion of clauses to items, edits and commands, in the order spoken."""

from collections.abc import Sequence

from nlu.cart import Choice
from nlu.cart.acts import ALL, Command, Edit, Operation
from nlu.cart.revision import is_item_name
from nlu.labels import EDIT_ACTS, Act
from nlu.matching.lattice import ARTICLE, DISH, OFF_MENU_TYPES, VALUE_TYPES, Lattice, MentionType
from nlu.menu import Menu
from nlu.semantics.choices import bind_qualifiers, build_choices
from nlu.semantics.clauses import NEGATIVE_ROLES, Clause, LabeledMention, Role
from nlu.semantics.cues import get_keys, has_marker
from nlu.semantics.edits import build_edits, get_selector
from nlu.semantics.items import ItemBuilder, group_items
from nlu.semantics.sharing import Segment, resolve_ellipsis


def build_operations(
    clauses: Sequence[Clause], lattice: Lattice, menu: Menu, ongoing: bool
) -> list[Operation]:
    """`ongoing` is whether the cart has lines."""
    segments: list[Segment] = []
    for (act, mentions), previous in zip(clauses, (Clause(Act.ADD), *clauses), strict=False):
        if act is Act.REMOVE and _repeats_refusal(mentions, previous):
            continue
        last = segments[-1] if segments else None
        if act is Act.ADD and _has_only_addons(
            mentions, menu, isinstance(last, Edit) or (ongoing and not isinstance(last, ItemBuilder))
        ):
            act = Act.CHANGE
        if act is Act.SWAP and isinstance(last, ItemBuilder) and last.is_bare:
            # "Two, no, three colas" is one item with a false start.
            kept = [] if last.has_type(*OFF_MENU_TYPES) else last.mentions
            segments[-1:] = group_items(
                [*kept, *(each for each in mentions if each.role is not Role.DROP)], menu
            )
        elif act in (Act.ADD, Act.CONFIRM):
            for item in group_items(mentions, menu):
                item.is_recap = act is Act.CONFIRM
                strays = [each for each in item.incompatible_values if each.has_type(MentionType.ADDON)]
                _append_item(segments, item, lattice)
                if strays:  # "and a cola, no onions" refers to an earlier item
                    bound = bind_qualifiers(mentions, menu)
                    qualifiers = [bound[each.mention] for each in strays if each.mention in bound]
                    segments += build_edits(Act.CHANGE, sorted([*qualifiers, *strays]), lattice, menu)
        elif act in EDIT_ACTS:
            segments += build_edits(act, mentions, lattice, menu)
        else:
            topics = (each.mention.find_candidate(MentionType.SLOT, MentionType.KIND) for each in mentions)
            topic = next((candidate.label for candidate in topics if candidate), "")
            segments.append(Command(act, topic if act is Act.ASK_OPTIONS else ""))
    operations = list(resolve_ellipsis(segments, lattice, menu))
    is_recap = ongoing and any(clause.act is Act.CONFIRM for clause in clauses)
    return [Command(Act.CONFIRM), *operations] if is_recap else operations


def _repeats_refusal(mentions: Sequence[LabeledMention], previous: Clause) -> bool:
    """Return whether the clause is the "leave those out" after "no beans", which removes no line."""
    follows_refusal = bool(previous.mentions) and previous.mentions[-1].role in NEGATIVE_ROLES
    return follows_refusal and all(get_selector(each.mention) == ALL for each in mentions)


def _has_only_addons(mentions: Sequence[LabeledMention], menu: Menu, refers_to_cart: bool) -> bool:
    """Return whether the clause has only refusals or, if `refers_to_cart`, only add-ons."""
    candidates = [
        each
        for labeled in mentions
        if labeled.role not in NEGATIVE_ROLES
        for each in labeled.mention.candidates
    ]
    addons = [
        each for each in candidates if each.type is MentionType.ADDON and menu.slots[each.label].qualifiable
    ]
    others = [
        each
        for each in candidates
        if each.type in (MentionType.QUALIFIER, *OFF_MENU_TYPES) and each.label != DISH
    ]
    return not candidates or (
        refers_to_cart and bool(addons) and len(addons) + len(others) == len(candidates)
    )


def _append_item(segments: list[Segment], item: ItemBuilder, lattice: Lattice) -> None:
    """Append `item`, or merge it into the previous item if it is only a fragment."""
    last = segments[-1] if segments else None
    count = last.count if isinstance(last, ItemBuilder) and not item.count else None
    if count and item.has_head and lattice.get_key(count.stop) in ("each", "apiece"):
        item.add_mention(LabeledMention(count))
    if (
        isinstance(last, ItemBuilder)
        and last.mentions
        and all(last.filter_kinds(each) for each in item.mentions)
    ):
        is_corrected = last.is_bare and item.count and _has_correction(last, item, lattice)
        if is_corrected or _is_false_start(last, item):
            segments.pop()
        elif (has_portions := _counts_portions(last, item)) or _continues_item(last, item, lattice):
            for labeled in item.mentions:
                if not (has_portions and labeled.has_type(MentionType.NUMBER)):
                    last.add_mention(labeled)
            return
    segments.append(item)


def _has_correction(first: ItemBuilder, second: ItemBuilder, lattice: Lattice) -> bool:
    start, stop = first.mentions[-1].mention.stop, second.mentions[0].mention.start
    return has_marker("RETRACTING", lattice, start, stop) and lattice.get_key(start) != "and"


def _get_dish_styles(item: ItemBuilder) -> list[Choice]:
    pairs = build_choices(item.mentions, item.menu, item.kind)
    return [choice for _, choice in pairs if is_item_name(choice, item.menu) and not choice.negated]


def _is_false_start(first: ItemBuilder, second: ItemBuilder) -> bool:
    """Return whether `second` repeats all of `first`, as in "a medium, a medium ham"."""
    repeated = {candidate for labeled in second.mentions for candidate in labeled.mention.candidates}
    candidates = [labeled.mention.candidates[0] for labeled in first.mentions]
    return (
        bool(first.kind)
        and first.is_bare
        and all(each in repeated or each.label == ARTICLE for each in candidates)
    )


def _counts_portions(last: ItemBuilder, item: ItemBuilder) -> bool:
    """Return whether `item` is add-ons for the named item `last`: "a latte", "two pumps of vanilla"."""
    needs_name = item.kind and item.menu.items[item.kind].named_by
    has_own_option = item.option_slots and (item.is_plural or last.option_slots & item.option_slots)
    return bool(needs_name) and last.is_named and not (item.has_head or has_own_option or last.is_plural)


def _continues_item(last: ItemBuilder, item: ItemBuilder, lattice: Lattice) -> bool:
    count, kind = item.count, item.kind
    if not kind:
        return not (count or item.has_type(*OFF_MENU_TYPES))
    if last.has_dish or last.option_slots & item.option_slots:
        return False
    is_adjacent = item.mentions[0].mention.start == last.mentions[-1].mention.stop
    if is_adjacent and last.kind and not (last.count or last.has_head or item.has_type(*VALUE_TYPES)):
        return True  # "ham olives large", "1 pizza"
    gap = get_keys(lattice, last.mentions[-1].mention.stop, item.mentions[0].mention.start)
    if gap[-1:] == ["the"] and gap[0] in ("and", ",") and _get_dish_styles(last) and _get_dish_styles(item):
        return False  # "the supreme and the veggie"
    is_apposition = item.is_bare and not item.is_plural and not last.is_plural and gap in ([], [","])
    if is_apposition and last.kind and lattice.get_key(item.mentions[-1].mention.stop) == "one":
        return True  # "a supreme", "a large one"
    is_open = last.has_type(MentionType.ADDON) and not last.has_head and last.mentions[-1].role is Role.WANT
    if (
        is_open
        and gap == ["and"]
        and last.count
        and not count
        and item.has_head
        and item.mentions[0].has_type(MentionType.ADDON)
    ):
        return True  # "two matcha", "coffee sundaes"
    if last.is_bare and not count:  # "two large diet", "colas"
        max_gap = last.mentions[-1].role in NEGATIVE_ROLES  # "an onion", free, "large"
        return bool(last.kind) or item.mentions[0].mention.start - last.mentions[-1].mention.stop <= max_gap
    named_by = item.menu.items[kind].named_by
    if item.is_named and kind == last.kind and named_by:
        if last.is_named:  # "chips", "and dip"
            return item.menu.slots[named_by].many and not count
        # "a scoop of vanilla", "in a cone"
        return not count or (lattice.get_key(count.start - 1) in ("in", "on") and not item.is_plural)
    return bool(last.kind) and not (count or item.has_head or item.has_dish)
