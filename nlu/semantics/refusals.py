"""Refusals whose marker is far from the usual "no X": allergies, "onions: no" and "any crust but thin"."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from nlu.cart import Choice, Line
from nlu.cart.acts import ALL, Edit, Operation, Target
from nlu.labels import Act
from nlu.matching.lattice import VALUE_TYPES, Lattice, Mention, MentionType
from nlu.menu import Menu
from nlu.semantics.cues import SENTENCE_ENDS, find_markers, has_marker, match_marker


class Refusal(NamedTuple):
    mention: Mention
    choice: Choice
    is_allergy: bool
    """An allergy applies to every line, any other refusal to the item that it follows."""


def find_refusals(lattice: Lattice, menu: Menu) -> list[Refusal]:
    if not any(
        has_marker(name, lattice)
        for name in ("ALLERGY_AFTER", "ALLERGY_BEFORE", "REFUSAL_BEFORE", "REFUSAL_AFTER")
    ):
        return []
    by_start = {mention.start: mention for mention in lattice.best_path}
    by_stop = {mention.stop: mention for mention in lattice.best_path}
    found: dict[Mention, bool] = {}
    for marker in find_markers("ALLERGY_AFTER", lattice):
        if (mention := by_stop.get(marker.start)) and not _is_denied(lattice, mention.start):
            found[mention] = True
    for name in ("ALLERGY_BEFORE", "REFUSAL_BEFORE"):
        for marker in find_markers(name, lattice):
            is_postposed = by_stop.get(marker.start) in found and lattice.get_key(marker.stop - 1) != "to"
            if not (is_postposed or _is_denied(lattice, marker.start)):
                found |= dict.fromkeys(_read_list(lattice, by_start, marker.stop), name == "ALLERGY_BEFORE")
    for mention in lattice.best_path:
        if mention.find_candidate(MentionType.ADDON) and _has_postposed_refusal(lattice, mention, by_start):
            found.setdefault(mention, False)
    refusals = []
    for mention, is_allergy in sorted(found.items()):
        candidate = mention.find_candidate(MentionType.ADDON) or mention.find_candidate(*VALUE_TYPES)
        if candidate and menu.slots[candidate.label].negatable:
            choice = Choice(candidate.label, candidate.value, negated=True, span=mention.span)
            refusals.append(Refusal(mention, choice, is_allergy))
    return refusals


def apply_refusals(operations: Sequence[Operation], refusals: Sequence[Refusal]) -> list[Operation]:
    """Return `operations` with an edit for each refusal, whether or not the parser understood it."""
    result = list(operations)
    for mention, choice, is_allergy in refusals:
        kept: list[Operation] = []
        for operation in result:
            if isinstance(operation, Line | Edit):
                others = tuple(each for each in operation.choices if not _is_same_mention(each, choice))
                is_changed = len(others) < len(operation.choices)
                if (
                    is_changed
                    and not others
                    and (isinstance(operation, Edit) or operation.span == mention.span)
                ):
                    continue
                operation = replace(operation, choices=others) if is_changed else operation
            kept.append(operation)
        later = [index for index, each in enumerate(kept) if each.span and each.span[0] > mention.span[0]]
        index = later[0] if later and not is_allergy else len(kept)
        edit = Edit(
            Act.CHANGE, Target(which=ALL if is_allergy else None), choices=(choice,), span=mention.span
        )
        result = [*kept[:index], edit, *kept[index:]]
    return result


def _is_same_mention(choice: Choice, refused: Choice) -> bool:
    return choice.entity == refused.entity and choice.span in (None, refused.span)


def _is_denied(lattice: Lattice, start: int) -> bool:
    """Return whether "not" precedes the marker in its clause: "I'm not allergic to olives"."""
    is_adjacent = has_marker("ALLERGY_DENIAL", lattice, max(start - 1, 0), start)
    return is_adjacent or (
        lattice.get_key(start - 1) in ("one", "is", "really")
        and has_marker("ALLERGY_DENIAL", lattice, max(start - 3, 0), start)
    )


def _read_list(lattice: Lattice, by_start: dict[int, Mention], index: int) -> Iterator[Mention]:
    """Yield the add-ons and foods of the list that starts at token `index`."""
    has_conjunction = False
    while (key := lattice.get_key(index)) and key not in SENTENCE_ENDS:
        mention = by_start.get(index)
        if mention and mention.find_candidate(MentionType.ADDON, MentionType.FOOD, MentionType.OPTION):
            following = by_start.get(mention.stop)
            if following and following.find_candidate(MentionType.KIND):
                return  # "allergic to olives, ham pizza please"
            yield mention
            if has_conjunction and lattice.get_key(mention.stop) not in ("and", "or"):
                return
            index = mention.stop
        elif (
            key == ","
            or match_marker("LIST_FILLERS", lattice, index)
            or (mention and mention.find_candidate(MentionType.UNKNOWN))
        ):
            has_conjunction |= key in ("and", "or")
            index += 1
        else:
            return


def _has_postposed_refusal(lattice: Lattice, mention: Mention, by_start: dict[int, Mention]) -> bool:
    """Return whether `mention` is a field of its own with a negative value, as in ", onions: no"."""
    is_field = lattice.get_key(mention.start - 1) in ("", ",", *SENTENCE_ENDS, "and", "but")
    ends_with_no = lattice.get_key(mention.stop) in ("no", "none") and mention.stop + 1 == len(lattice.tokens)
    if not (is_field or (ends_with_no and lattice.get_key(mention.start - 1) != "with")):
        return False
    index = mention.stop + (lattice.get_key(mention.stop) in (",", "?"))
    if not (length := match_marker("REFUSAL_AFTER", lattice, index)):
        return False
    stop = index + length
    if lattice.get_key(stop) in ("", *SENTENCE_ENDS):
        return True
    # "ham, no, bacon" is a correction, but "onions: no, olives: yes" is a form.
    separator = lattice.text[mention.span[1] : lattice.tokens[index].start]
    return lattice.get_key(stop) == "," and (separator.strip() != "," or length > 1)
