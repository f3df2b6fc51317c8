"""Ellipsis: items whose meaning depends on their neighbours in the utterance."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from nlu.cart import Line
from nlu.cart.acts import REST, Command, Edit, Operation, Target
from nlu.cart.lines import is_defining
from nlu.cart.revision import accepts_choices, fit_choices
from nlu.cart.targeting import is_single_target
from nlu.labels import Act
from nlu.matching.lattice import OFF_MENU_TYPES, VALUE_TYPES, Lattice, MentionType
from nlu.matching.tokens import stem
from nlu.menu import Menu
from nlu.semantics.cues import get_keys, has_marker
from nlu.semantics.items import ItemBuilder

Segment = ItemBuilder | Edit | Command


class _Item(NamedTuple):
    builder: ItemBuilder
    line: Line

    @property
    def start(self) -> int:
        return self.builder.mentions[0].mention.start

    @property
    def stop(self) -> int:
        return self.builder.mentions[-1].mention.stop


def resolve_ellipsis(segments: Sequence[Segment], lattice: Lattice, menu: Menu) -> Iterator[Operation]:
    items = {
        index: _Item(segment, line)
        for index, segment in enumerate(segments)
        if isinstance(segment, ItemBuilder) and (line := segment.build_line())
    }
    specified_kinds = {item.line.kind for item in items.values() if item.line.choices}
    ordered_kinds: set[str] = set()
    shares: set[int] = set()
    for index, segment in enumerate(segments):
        if not isinstance(segment, ItemBuilder):
            yield segment
            continue
        if (item := items.get(index)) is None or (
            item.line.kind in ordered_kinds and _is_summary(item, lattice)
        ):
            continue
        line, previous, following = item.line, items.get(index - 1), items.get(index + 1)
        is_plain = line.is_plain or has_marker(
            "PLAIN", lattice, item.start, item.stop + 3 if not following else item.stop
        )
        if index in shares or (index and _is_next_share(segments[index - 1], segment)):
            target = Target(number=line.number, span=line.number_span)
            yield Edit(Act.CHANGE, target, choices=line.choices, span=line.span, is_plain=is_plain)
        elif not (
            _is_generic_noun(item, specified_kinds, lattice, menu)
            or (following and _is_preamble(item, following, lattice))
            or (following and _is_repeated(item, following, lattice))
        ):
            shares = _find_shares(index, segments, items, menu)
            if not shares and segment.is_bare and not any(choice.negated for choice in line.choices):
                line = _complete_line(line, following, previous, menu)
            if not segment.is_recap:
                ordered_kinds.add(line.kind)
            category = _get_category(item, lattice, menu)
            yield replace(line, is_plain=is_plain, category=category) if is_plain or category else line


def _get_category(item: _Item, lattice: Lattice, menu: Menu) -> str:
    """Return the noun of an item without a name if it is a tag of some names, such as "soda"."""
    named_by = menu.items[item.line.kind].named_by
    if not named_by or item.line.get_choices(named_by):
        return ""
    nouns = {
        stem(lattice.get_key(each.mention.start))
        for each in item.builder.mentions
        if each.has_type(MentionType.KIND)
    }
    tags = (tag for entry in menu.slots[named_by].entries.values() for tag in entry.tags)
    return next((tag for tag in tags if stem(tag) in nouns), "")


def _is_generic_noun(item: _Item, specified_kinds: set[str], lattice: Lattice, menu: Menu) -> bool:
    """Return whether `item` is the "for my drink" beside a named item, or the noun of an off-menu one."""
    builder, line = item
    if menu.items[line.kind].named_by and not builder.is_named and builder.has_dish:
        return True
    if builder.has_type(*VALUE_TYPES) or line.number > 1:
        return False
    if not menu.items[line.kind].named_by:
        return line.kind in specified_kinds and not (builder.count or builder.has_type(*OFF_MENU_TYPES))
    is_listed = builder.count and "and" in (lattice.get_key(item.start - 1), lattice.get_key(item.stop))
    is_listed = (
        is_listed
        and lattice.get_key(item.stop) in ("and", ",", ".", "")
        and lattice.get_key(item.start - 1) not in ("for", "as")
    )
    return builder.has_type(*OFF_MENU_TYPES) or (line.kind in specified_kinds and not is_listed)


def _is_preamble(item: _Item, following: _Item, lattice: Lattice) -> bool:
    """Return whether `item` only announces `following`: "I'd like a pizza, a large ham"."""
    line, other = item.line, following.line
    if line.kind != other.kind or line.is_plain or not set(line.choices) <= set(other.choices):
        return False
    between = get_keys(lattice, item.stop, following.start)
    is_listed = (
        between[:1] == ["and"]
        or between[:2] == [",", "and"]
        or has_marker("ADDITIONAL", lattice, item.stop, following.start + 1)
    )
    is_same_count = line.number == other.number or (line.number == 1 and not line.choices)
    return (
        _is_undescribed(item)
        and is_same_count
        and not is_listed
        and not has_marker("CONTINUING", lattice, item.stop, min(item.stop + 1, following.start))
    )


def _is_repeated(item: _Item, following: _Item, lattice: Lattice) -> bool:
    """Return whether `following` repeats `item`: "a latte sounds good, so one latte to go"."""
    line, other = item.line, following.line
    return (
        line.kind == other.kind
        and (line.number == other.number or not item.builder.count)
        and bool(line.choices)
        and set(line.choices) <= set(other.choices)
        and has_marker("REPEATING", lattice, item.stop, following.start)
        and not has_marker("CONTINUING", lattice, item.stop, following.stop + 1)
        and not has_marker("ADDITIONAL", lattice, item.stop, following.stop + 1)
    )


def _is_summary(item: _Item, lattice: Lattice) -> bool:
    """Return whether `item` sums up earlier items of the utterance: "..., so that's three pizzas"."""
    has_cue = has_marker("RECAPPING", lattice, max(item.start - 3, 0), item.start) or has_marker(
        "TOTALING", lattice, item.stop, item.stop + 1
    )
    return item.builder.is_recap or (has_cue and _is_undescribed(item))


def _find_shares(index: int, segments: Sequence[Segment], items: dict[int, _Item], menu: Menu) -> set[int]:
    """Return the indices of the items that partition item `index`: "two mediums, one ham, one sausage"."""
    whole, shares = items[index], set[int]()
    remaining, has_partitive_edit = whole.line.number, False
    for position in range(index + 1, len(segments)):
        segment, item = segments[position], items.get(position)
        if remaining <= 0 or isinstance(segment, Command):
            break
        if isinstance(segment, Edit):
            target = segment.target
            if segment.act is not Act.CHANGE or (has_partitive_edit and not _is_undescribed(whole)):
                break
            if is_single_target(segment) and set(target.choices) <= set(whole.line.choices):
                has_partitive_edit = True
                remaining -= target.number or (remaining if target.which == REST else 1)
        elif item and item.line.number <= remaining and _can_be_share(item, whole, menu):
            shares.add(position)
            remaining -= item.line.number
        elif not item and segment.count and not segment.has_dish and _is_undescribed(whole):
            remaining -= 1  # a share that is not on the menu
        else:
            break
    if has_partitive_edit or (
        remaining == 0 and whole.line.number > 1 and (len(shares) > 1 or _lacks_content(whole, shares, items))
    ):
        return shares
    has_heads = any(items[each].builder.has_head for each in shares)
    is_fragment = _is_undescribed(whole) or menu.items[whole.line.kind].named_by
    return shares if is_fragment and remaining and not has_heads else set()


def _lacks_content(whole: _Item, shares: set[int], items: dict[int, _Item]) -> bool:
    """Return whether the only share describes all of an undescribed item: "two large, two with ham"."""
    return _is_undescribed(whole) and not any(items[each].builder.has_head for each in shares)


def _is_next_share(previous: Segment, item: ItemBuilder) -> bool:
    """Return whether `item` is the "three with nuts" that follows "one of them with fudge"."""
    follows_share = isinstance(previous, Edit) and previous.act is Act.CHANGE and previous.target.number
    count = item.count
    value = next((labeled.mention for labeled in item.mentions if labeled.has_type(*VALUE_TYPES)), None)
    if not (follows_share and count and value) or item.has_head:
        return False
    return (
        bool(value.find_candidate(MentionType.ADDON)) or value.start > count.stop
    )  # "three large" is an item


def _is_undescribed(item: _Item) -> bool:
    return not any(
        is_defining(choice, item.builder.menu) and not choice.quantity for choice in item.line.choices
    )


def _can_be_share(part: _Item, whole: _Item, menu: Menu) -> bool:
    kind, choices = whole.line.kind, whole.line.choices
    if not part.builder.count or not accepts_choices(kind, part.line.choices, menu):
        return False
    names = {choice for choice in choices if choice.slot == menu.items[kind].named_by}
    repeats_name = bool(names) and names < set(part.line.choices)
    if part.builder.has_head and not ((_is_undescribed(whole) or repeats_name) and part.line.kind == kind):
        return False
    filled_slots = {choice.slot for choice in choices if not menu.slots[choice.slot].many}
    may_repeat = _is_undescribed(whole) or repeats_name
    return all(
        each.slot not in filled_slots or (may_repeat and each in choices) for each in part.line.choices
    )


def _complete_line(line: Line, following: _Item | None, previous: _Item | None, menu: Menu) -> Line:
    """Give a bare option the other choices of its neighbour: "a small and a large cola"."""
    slots = {choice.slot for choice in line.choices}
    for neighbor in (following, previous if previous and previous.builder.is_named else None):
        if neighbor and all(neighbor.line.get_choices(slot) for slot in slots):
            kind = neighbor.line.kind
            shared = [choice for choice in neighbor.line.choices if choice.slot not in slots]
            return replace(line, kind=kind, choices=fit_choices(kind, (*line.choices, *shared), menu))
    return line
