"""Correction of roles and acts."""

from collections.abc import Iterator

from nlu.cart.acts import ALL
from nlu.labels import Act
from nlu.matching.lattice import VALUE_TYPES, Mention, MentionCandidate, MentionType
from nlu.menu import Menu
from nlu.semantics.choices import parse_count
from nlu.semantics.clauses import Clause, LabeledMention, Role
from nlu.semantics.cues import LatticeIndex, get_keys, has_marker, is_count
from nlu.semantics.repair.relevance import find_qualified_noun

_HALF_ROLES = {Role.WANT: Role.HALF, Role.NOT: Role.NOT_ON_HALF}
ALL_SELECTOR = MentionCandidate(MentionType.SELECTOR, "", ALL)


def correct_roles(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    for act, mentions in clauses:
        corrected: list[LabeledMention] = []
        is_negated = False
        for labeled in mentions:
            mention, role = labeled
            previous = corrected[-1] if corrected and corrected[-1].mention.stop == mention.start else None
            is_addon = labeled.has_type(MentionType.ADDON)
            if (
                previous
                and act is Act.CHANGE
                and role is Role.WANT
                and _continues_target(previous, labeled, index)
            ):
                role = Role.TARGET
            elif (
                previous
                and previous.role is role is Role.NOT
                and is_addon
                and index.is_followed_by(mention, MentionType.KIND)
            ):
                role = Role.WANT  # "a sauceless ham pizza"
            elif (
                role is Role.WANT
                and is_addon
                and (is_negated or (corrected and _follows_negation(mention, index)))
            ):
                role = Role.NOT
            is_negated |= role is Role.TARGET and index.lattice.get_key(mention.start) in ("neither", "none")
            corrected.append(LabeledMention(mention, role))
        yield Clause(act, tuple(corrected))


def correct_acts(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    for clause in clauses:
        mentions = clause.mentions
        if len(clauses) == 1 and (antecedent := _find_antecedent(clause, index)):
            yield Clause(Act.ADD, (LabeledMention(antecedent), mentions[0]._replace(role=Role.WANT)))
        elif clause.act is Act.CHANGE and mentions[1:] and _means_half_of_item(mentions[-1].mention, index):
            yield Clause(
                Act.CHANGE,
                tuple(each._replace(role=_HALF_ROLES.get(each.role, each.role)) for each in mentions[:-1]),
            )
        elif mentions[1:] and _means_all_items(clause, index):
            selector = mentions[-1].mention._replace(candidates=(ALL_SELECTOR,))
            yield Clause(Act.CHANGE, (*mentions[:-1], LabeledMention(selector, Role.TARGET)))
        elif (
            clause.act is Act.REMOVE
            and has_marker("TAKING", index.lattice)
            and not has_marker("PARTICLES", index.lattice)
        ):
            yield Clause(Act.CONFIRM, tuple(LabeledMention(each.mention) for each in mentions))
        elif (
            clause.act is Act.REMOVE
            and mentions
            and all(_is_listed_position(each.mention, index) for each in mentions)
        ):
            yield Clause(
                Act.REMOVE,
                tuple(LabeledMention(_convert_to_position(each.mention), Role.TARGET) for each in mentions),
            )
        elif clause.act is Act.COPY and _describes_new_item(clause, index):
            yield Clause(
                Act.ADD,
                tuple(
                    each._replace(role=Role.WANT) if each.role is Role.TARGET else each for each in mentions
                ),
            )
        else:
            yield clause


def restore_targets(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    """Label the "on both" or "for one" that a parser skipped after a clause without a target or a count."""
    labeled = {each.mention.start for clause in clauses for each in clause.mentions}
    for clause in clauses:
        mentions = clause.mentions
        is_open = clause.act in (Act.ADD, Act.CHANGE) and any(
            each.has_type(*VALUE_TYPES) for each in mentions
        )
        if is_open and not any(
            each.role is Role.TARGET or each.has_type(MentionType.NUMBER, MentionType.NAME)
            for each in mentions
        ):
            stop = mentions[-1].mention.stop
            reference = next(
                (index.by_start[start] for start in range(stop, stop + 6) if start in index.by_start), None
            )
            if reference and reference.start not in labeled and _is_postposed_reference(reference, index):
                yield Clause(Act.CHANGE, (*mentions, LabeledMention(reference, Role.TARGET)))
                continue
        yield clause


def qualify_slot_values(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    """Apply "easy on the milk" to the value of that slot that the utterance requests."""
    qualifiers: dict[str, Mention] = {}
    for mention in index.lattice.best_path:
        noun = (
            find_qualified_noun(mention, index)
            if mention.candidates[0].type is MentionType.QUALIFIER
            else None
        )
        if noun and not noun.find_candidate(*VALUE_TYPES) and (slot := noun.find_candidate(MentionType.SLOT)):
            qualifiers[slot.label] = mention
    for clause in clauses:
        mentions: list[LabeledMention] = []
        for labeled in clause.mentions:
            value, start = labeled.mention.find_candidate(*VALUE_TYPES), labeled.mention.start
            if value and labeled.role is Role.WANT and value.label in qualifiers:
                mentions.append(LabeledMention(qualifiers.pop(value.label)._replace(start=start, stop=start)))
            mentions.append(labeled)
        yield Clause(clause.act, tuple(mentions))


def _continues_target(previous: LabeledMention, labeled: LabeledMention, index: LatticeIndex) -> bool:
    """Return whether `labeled` is the count or the noun of "those two pizzas"."""
    if labeled.has_type(MentionType.KIND):
        return previous.role is Role.TARGET and previous.has_type(MentionType.NUMBER, MentionType.SELECTOR)
    start = previous.mention.start
    determiners = (
        "all",
        "those",
        "these",
        *(("first", "last") if labeled.mention.candidates[0].value != "1" else ()),
    )
    is_determiner = index.lattice.get_key(start) in determiners
    return (
        is_determiner
        and is_count(labeled.mention)
        and not has_marker("RECOUNTING", index.lattice, start - 2, start)
    )


def _is_postposed_reference(mention: Mention, index: LatticeIndex) -> bool:
    is_quantifier = index.lattice.get_key(mention.stop - 1) in ("both", "all", "each", "one")
    ends_phrase = index.get_key_after(mention) in ("", ",", ".", "?", "and", "please") or (
        index.get_key_after(mention) == "of" and index.get_key_after(mention, 2) in ("them", "those")
    )
    return is_quantifier and ends_phrase and index.get_key_before(mention) in ("on", "for", "to")


def _follows_negation(mention: Mention, index: LatticeIndex) -> bool:
    return index.get_key_before(mention) in ("no", "without") and index.get_key_before(mention, 2) != "no"


def _find_antecedent(clause: Clause, index: LatticeIndex) -> Mention | None:
    """Return the name that the parser skipped in "I love your lattes, I'll take one of those"."""
    mentions = clause.mentions
    if clause.act not in (Act.ADD, Act.CHANGE) or not (mentions and is_count(count := mentions[0].mention)):
        return None
    names = [
        each
        for each in index.lattice.best_path
        if each.stop < count.start and each.find_candidate(MentionType.NAME)
    ]
    is_pronominal = all(each.has_type(MentionType.SELECTOR) for each in mentions[1:])
    return (
        names[-1] if names and is_pronominal and has_marker("PRAISE", index.lattice, 0, count.start) else None
    )


def _is_listed_position(mention: Mention, index: LatticeIndex) -> bool:
    """Return whether `mention` is a number of "delete 1 and 3"."""
    is_first = index.get_key_after(mention) in ("and", ",") and is_count(index.by_start.get(mention.stop + 1))
    is_later = index.get_key_before(mention) in ("and", ",") and is_count(
        index.by_stop.get(mention.start - 1)
    )
    return is_count(mention) and (is_first or is_later)


def _convert_to_position(number: Mention) -> Mention:
    return number._replace(
        candidates=(MentionCandidate(MentionType.SELECTOR, "", str(max(parse_count(number), 1))),)
    )


def _means_half_of_item(mention: Mention, index: LatticeIndex) -> bool:
    """Return whether `mention` is the "one half" of each item, and not half of the items."""
    return (
        get_keys(index.lattice, mention.start, mention.stop) == ["one", "half"]
        and index.get_key_after(mention) != "of"
    )


def _means_all_items(clause: Clause, index: LatticeIndex) -> bool:
    """Return whether the "everything" of "extra cheese on everything" was read as a dish."""
    last = clause.mentions[-1].mention
    is_object = index.lattice.get_key(last.start) == "everything" and index.get_key_before(last) in (
        "on",
        "for",
        "to",
    )
    return is_object and not any(
        each.has_type(MentionType.NUMBER, MentionType.KIND) for each in clause.mentions
    )


def _describes_new_item(clause: Clause, index: LatticeIndex) -> bool:
    """Return whether the clause is "another pizza with ham", which copies no toppings."""
    targets = [each for each in clause.mentions if each.role is Role.TARGET]
    has_addon = any(each.role is Role.WANT and each.has_type(MentionType.ADDON) for each in clause.mentions)
    is_noun = bool(targets) and all(each.has_type(MentionType.KIND) for each in targets)
    return is_noun and has_addon and not has_marker("SAME", index.lattice)
