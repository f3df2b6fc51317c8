"""Removal of clauses and mentions that request nothing from the menu."""

from collections.abc import Iterator

from nlu.labels import Act
from nlu.matching.lattice import ON_MENU_TYPES, VALUE_TYPES, Mention, MentionType
from nlu.menu import Menu
from nlu.semantics.clauses import NEGATIVE_ROLES, Clause, LabeledMention, Role
from nlu.semantics.cues import LatticeIndex, has_marker, is_count, is_off_menu_dish, match_marker

MIN_SMALL_TALK_TOKENS, MAX_SMALL_TALK_TOKENS = 8, 20


def drop_inert_clauses(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    for clause in clauses:
        is_adjective = clause.act is Act.CLEAR and has_marker("NOT_CLEARING", index.lattice)
        if not (is_adjective or _is_small_talk(clause, index) or _counts_off_menu_noun(clause, index)):
            yield clause


def drop_inert_mentions(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    for clause in clauses:
        kept = tuple(labeled for labeled in clause.mentions if not _is_inert(labeled, clause, index))
        if len(kept) == len(clause.mentions) or not all(each.has_type(MentionType.NUMBER) for each in kept):
            yield Clause(clause.act, kept)


def drop_dish_modifiers(clauses: list[Clause], index: LatticeIndex, _: Menu) -> Iterator[Clause]:
    """Drop the values of an off-menu dish: "a burger with cheese" and "make the fries large" edit no line."""
    dish_stop = None
    for clause in clauses:
        if not clause.mentions:
            yield clause
            continue
        first, last = clause.mentions[0].mention, clause.mentions[-1].mention
        if _is_fragment(clause) and (_follows_dish(first, dish_stop, index) or _precedes_dish(last, index)):
            dish_stop = last.stop
            continue
        heads = [
            each
            for each in clause.mentions
            if each.has_type(MentionType.KIND, MentionType.NAME) or is_off_menu_dish(each.mention)
        ]
        has_dish = heads and is_off_menu_dish(heads[-1].mention) and heads[-1].role not in NEGATIVE_ROLES
        dish_stop = last.stop if has_dish else None
        yield clause


def find_qualified_noun(qualifier: Mention, index: LatticeIndex) -> Mention | None:
    """Return the mention after `qualifier` and its linking words, as in "easy on the milk"."""
    position = qualifier.stop
    while position not in index.by_start and match_marker("QUALIFIER_LINKS", index.lattice, position):
        position += 1
    return index.by_start.get(position)


def _is_small_talk(clause: Clause, index: LatticeIndex) -> bool:
    """Return whether the clause's sentence narrates and requests nothing: "that was a cheesy joke"."""
    if (
        clause.act not in (Act.ADD, Act.CHANGE)
        or not clause.mentions
        or is_count(first := clause.mentions[0].mention)
    ):
        return False
    sentence = index.find_sentence(first, MAX_SMALL_TALK_TOKENS)
    if sentence is None or (clause.act is Act.CHANGE and len(sentence) < MIN_SMALL_TALK_TOKENS):
        return False  # "no, it was pepperoni"
    return (
        has_marker("NARRATING", index.lattice, sentence.start, sentence.stop)
        and not has_marker("REQUESTING", index.lattice, sentence.start, sentence.stop)
        and "with" not in index.get_keys_between(first, clause.mentions[-1].mention)
    )


def _counts_off_menu_noun(clause: Clause, index: LatticeIndex) -> bool:
    """Return whether a bare count or "another" has a noun that is not on the menu: "lemonade 2"."""
    lattice = index.lattice
    is_bare = all(labeled.has_type(MentionType.NUMBER) for labeled in clause.mentions)
    if not is_bare or clause.act not in (Act.CHANGE, Act.SWAP, Act.COPY):
        return False
    determiners = (each for each in lattice.best_path if lattice.get_key(each.start) == "another")
    if (count := clause.mentions[-1].mention if clause.mentions else next(determiners, None)) is None:
        return False
    position = count.stop + (index.get_key_after(count) == "more")
    previous, following = index.by_stop.get(count.start), index.by_start.get(position)
    if (previous and previous.candidates[0].type is MentionType.FOOD) or (
        position > count.stop and is_count(following)
    ):
        return True
    if following and following.find_candidate(
        *ON_MENU_TYPES, MentionType.SELECTOR, MentionType.SLOT, MentionType.NUMBER
    ):
        return False
    return lattice.get_key(position).isalpha() and not match_marker("PRONOMINAL", lattice, position)


def _is_inert(labeled: LabeledMention, clause: Clause, index: LatticeIndex) -> bool:
    mention, role = labeled
    if role in (Role.WANT, Role.TARGET) and _is_category_noun(mention, index):
        return True
    if role is Role.NOT:
        return index.get_keys_before(mention, 3) == ["not", "allergic", "to"]
    if role is not Role.WANT:
        return False
    if mention.candidates[0].type is MentionType.QUALIFIER:
        if index.lattice.get_key(mention.start) == "more" and is_count(index.by_stop.get(mention.start)):
            return clause.act is Act.ADD  # "one more ham pizza"
        return _qualifies_no_value(mention, index)
    if labeled.has_type(MentionType.NAME):  # "in a cappuccino cup"
        return index.get_keys_before(mention, 2) == ["in", "a"] and index.get_key_after(mention) in (
            "cup",
            "mug",
            "glass",
        )
    if match_marker("ORDINARY", index.lattice, mention.start) and index.is_followed_by(
        mention, MentionType.ADDON
    ):
        has_target = any(each.role is Role.TARGET for each in clause.mentions)
        return has_target or "just" in index.get_keys_before(mention, 2)  # "just a regular pepperoni"
    return index.get_key_before(mention) == "or" and "either" in index.get_keys_before(mention, 6)


def _qualifies_no_value(qualifier: Mention, index: LatticeIndex) -> bool:
    """Return whether `qualifier` is that of "easy on the milk" or "extra dark with oat milk"."""
    if noun := find_qualified_noun(qualifier, index):
        return noun.candidates[0].type is MentionType.SLOT and not noun.find_candidate(*VALUE_TYPES)
    is_word = index.get_key_after(qualifier).isalpha() and not match_marker(
        "QUALIFIER_LINKS", index.lattice, qualifier.stop
    )
    return is_word and index.get_key_after(qualifier, 2) in ("with", "and", ",")


def _is_category_noun(mention: Mention, index: LatticeIndex) -> bool:
    """Return whether `mention` only introduces a value, as in "the sauce is pesto" or "for cheese, feta"."""
    lattice = index.lattice
    if match_marker("CATEGORY_NOUNS", lattice, mention.start) != mention.stop - mention.start:
        return False
    position = mention.stop + (index.get_key_after(mention) == ",")
    copula_length = match_marker("COPULA", lattice, position)
    value = index.by_start.get(position + copula_length) or index.by_start.get(position + copula_length + 1)
    is_topic = [key for key in index.get_keys_before(mention, 2) if key != "the"][-1:] == ["for"]
    is_subject = copula_length > 0 and lattice.get_key(position) in ("is", "are", "will", "should")
    return (
        (is_topic or is_subject) and value is not None and value.find_candidate(MentionType.ADDON) is not None
    )


def _is_fragment(clause: Clause) -> bool:
    """Return whether `clause` has only values: no target, count, noun or name."""
    referring = (MentionType.KIND, MentionType.NUMBER, MentionType.NAME, MentionType.SELECTOR)
    return clause.act in (Act.ADD, Act.CHANGE) and not any(
        each.role is Role.TARGET or each.has_type(*referring) or is_off_menu_dish(each.mention)
        for each in clause.mentions
    )


def _follows_dish(first: Mention, dish_stop: int | None, index: LatticeIndex) -> bool:
    """`dish_stop` is the end of the previous clause if that clause is an off-menu dish."""
    lattice = index.lattice
    for stop in range(first.start, max(first.start - 4, 0), -1):
        dish = index.by_stop.get(stop)
        if dish and is_off_menu_dish(dish) and index.get_key_before(dish) in ("the", "my", "that"):
            return not {",", ".", "and"}.intersection(index.get_keys_between(dish, first))
    if dish_stop is None:
        return False
    link = dish_stop + (lattice.get_key(dish_stop) == "," and lattice.get_key(dish_stop + 1) == "with")
    return first.start == dish_stop or bool(match_marker("MODIFYING", lattice, link))


def _precedes_dish(last: Mention, index: LatticeIndex) -> bool:
    """Return whether "on the burger" follows `last`."""
    has_link = index.get_key_after(last) in ("on", "in", "to", "for") and index.get_key_after(last, 2) in (
        "the",
        "my",
        "that",
    )
    return has_link and is_off_menu_dish(index.by_start.get(last.stop + 2))
