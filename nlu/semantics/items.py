"""Grouping of a clause's mentions into items that the menu allows."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from nlu.cart import Choice, Line
from nlu.cart.revision import fit_choices
from nlu.matching.lattice import (
    ARTICLE,
    DISH,
    MEASURE,
    ON_MENU_TYPES,
    POSTFIX,
    VALUE_TYPES,
    Mention,
    MentionCandidate,
    MentionType,
)
from nlu.menu import Menu
from nlu.semantics.choices import build_choices, parse_count, select_candidate
from nlu.semantics.clauses import NEGATIVE_ROLES, LabeledMention, Role
from nlu.trees import Span, merge_spans
from nlu.trees.tree import read_children

_OFF_MENU_DISH = MentionCandidate(MentionType.FOOD, DISH)


@dataclass(slots=True)
class ItemBuilder:
    """The mentions of one item."""

    menu: Menu
    kinds: list[str]
    """The item kinds that accept all of them."""
    mentions: list[LabeledMention] = field(default_factory=list)
    is_recap: bool = False
    """Whether the mentions are from a CONFIRM clause."""

    def has_type(self, *types: MentionType) -> bool:
        """Return whether a mention that is not refused has one of `types`."""
        return any(each.role not in NEGATIVE_ROLES and each.has_type(*types) for each in self.mentions)

    @property
    def is_bare(self) -> bool:
        """Whether it has at most a number and options."""
        return not self.has_type(MentionType.KIND, MentionType.NAME, MentionType.ADDON)

    @property
    def is_named(self) -> bool:
        return bool((kind := self.kind) and self._get_names(kind))

    @property
    def has_head(self) -> bool:
        return self.has_type(MentionType.KIND) or self.is_named

    @property
    def is_plural(self) -> bool:
        return bool((count := self.count) and count.candidates[0].value != "1")

    @property
    def has_dish(self) -> bool:
        """Whether it has a dish that is not on the menu."""
        return any(labeled.mention.candidates[0] == _OFF_MENU_DISH for labeled in self.mentions)

    @property
    def has_unavailable_food(self) -> bool:
        requested = (each.mention.candidates[0] for each in self.mentions if each.role not in NEGATIVE_ROLES)
        return any(
            candidate.type is MentionType.FOOD and candidate.label != MEASURE for candidate in requested
        )

    @property
    def option_slots(self) -> set[str]:
        options = (labeled.mention.find_candidate(MentionType.OPTION) for labeled in self.mentions)
        return {option.label for option in options if option}

    @property
    def kind(self) -> str | None:
        """None if the item is not on the menu."""
        if self.is_bare and (self.has_dish or not self.has_type(MentionType.OPTION)):
            return None
        if self._is_off_menu_dish():
            return None
        if len(self.kinds) == 1:
            return self.kinds[0]
        slots = {candidate.label for labeled in self.mentions for candidate in labeled.mention.candidates}
        return min(self.kinds, key=lambda kind: self.menu.rank_kind(kind, slots))

    @property
    def count(self) -> Mention | None:
        """The last number. An article counts only if there is no other."""
        numbers = [labeled.mention for labeled in self.mentions if labeled.has_type(MentionType.NUMBER)]
        return max(numbers, key=lambda each: (each.candidates[0].label != ARTICLE, each.start), default=None)

    @property
    def span(self) -> Span | None:
        return merge_spans(labeled.mention.span for labeled in self.mentions)

    @property
    def incompatible_values(self) -> list[LabeledMention]:
        """The values that the item's kind does not accept."""
        if (kind := self.kind) is None:
            return []
        values = (labeled for labeled in self.mentions if labeled.has_type(*VALUE_TYPES))
        return [labeled for labeled in values if not select_candidate(labeled.mention, self.menu, kind)]

    def build_line(self) -> Line | None:
        kind, count = self.kind, self.count
        number = parse_count(count) if count else 1
        if not (kind and number):
            return None
        choices = fit_choices(
            kind, (choice for _, choice in build_choices(self.mentions, self.menu, kind)), self.menu
        )
        choices = tuple(
            each for index, each in enumerate(choices) if not _is_disambiguated(each, choices[index:])
        )
        is_plain = self.has_unavailable_food and not self.menu.items[kind].named_by
        return Line(
            kind,
            number,
            choices,
            span=self.span,
            number_span=count.span if count else None,
            is_plain=is_plain,
        )

    def filter_kinds(self, labeled: LabeledMention) -> list[str]:
        """Return the kinds that remain if `labeled` is added."""
        if not labeled.has_type(*ON_MENU_TYPES):
            return self.kinds
        labeled = self._disambiguate_kind(labeled)
        return [kind for kind in self.kinds if self._accepts_mention(labeled, kind)]

    def add_mention(self, labeled: LabeledMention) -> None:
        labeled = self._disambiguate_kind(labeled)
        self.kinds = self.filter_kinds(labeled) or self.kinds
        self.mentions.append(labeled)

    def _is_off_menu_dish(self) -> bool:
        """In "a burger with cheese" the dish is the head, so the add-ons do not make an item."""
        for labeled in self.mentions:
            if labeled.has_type(MentionType.KIND, MentionType.NAME, MentionType.ADDON):
                return False
            if labeled.mention.candidates[0] == _OFF_MENU_DISH:
                return not self.has_type(MentionType.KIND, MentionType.NAME)
        return False

    def _disambiguate_kind(self, labeled: LabeledMention) -> LabeledMention:
        """After a name, a word that is both a name and the kind's noun is the noun: "mocha coffee"."""
        kind = labeled.mention.find_candidate(MentionType.KIND)
        if (
            kind
            and labeled.mention.candidates[1:]
            and kind.label in self.kinds
            and self._get_names(kind.label)
        ):
            return labeled._replace(mention=labeled.mention._replace(candidates=(kind,)))
        return labeled

    def _accepts_mention(self, labeled: LabeledMention, kind: str) -> bool:
        candidate = select_candidate(labeled.mention, self.menu, kind)
        if candidate and candidate.type is MentionType.NAME and labeled.role not in NEGATIVE_ROLES:
            return self.menu.slots[candidate.label].many or self._get_names(kind) <= {candidate}
        return candidate is not None

    def _get_names(self, kind: str) -> set[MentionCandidate]:
        requested = (labeled.mention for labeled in self.mentions if labeled.role not in NEGATIVE_ROLES)
        candidates = (select_candidate(mention, self.menu, kind) for mention in requested)
        return {candidate for candidate in candidates if candidate and candidate.type is MentionType.NAME}


def group_items(mentions: Iterable[LabeledMention], menu: Menu) -> list[ItemBuilder]:
    """Return one item, and one more for each mention that names another item."""
    items = [ItemBuilder(menu, list(menu.items))]
    for labeled in mentions:
        current = items[-1]
        if not current.filter_kinds(labeled) and labeled.role not in NEGATIVE_ROLES:
            if current.is_bare and not labeled.has_type(MentionType.OPTION):
                current.kinds = list(menu.items)  # the item takes precedence over a size that it lacks
            elif labeled.has_type(MentionType.KIND, MentionType.NAME):
                items.append(_split_item(current, labeled))
                continue
        current.add_mention(labeled)
    return items


def _split_item(item: ItemBuilder, head: LabeledMention) -> ItemBuilder:
    """Return a new item for `head`, and move its premodifiers, such as "two small", out of `item`."""
    new = ItemBuilder(item.menu, list(item.menu.items))
    new.add_mention(head)
    while (
        item.mentions[1:]
        and not new.count
        and new.filter_kinds(last := item.mentions[-1])
        and last.role is Role.WANT
    ):
        candidate = last.mention.candidates[0]
        is_count = candidate.type is MentionType.NUMBER and candidate.label != POSTFIX
        is_name = last.has_type(MentionType.NAME) and not new.is_named
        is_adjacent = new.mentions[-1].mention.start - last.mention.stop <= 2
        is_modifier = (
            is_count or is_name or last.has_type(MentionType.OPTION) or last in item.incompatible_values
        )
        if not (is_adjacent and is_modifier):
            break
        new.add_mention(item.mentions.pop())
    new.mentions.reverse()
    return new


def _is_disambiguated(choice: Choice, later_choices: tuple[Choice, ...]) -> bool:
    """Return whether `choice` has a value such as (OR a b), and a later choice is one of its members."""
    if not choice.value.upper().startswith("(OR "):
        return False
    (disjunction,) = read_children(choice.value)
    members = () if isinstance(disjunction, str) else disjunction.children
    return any(each.value in members and each.negated == choice.negated for each in later_choices)
