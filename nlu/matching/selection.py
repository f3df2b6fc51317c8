"""Choosing among the overlapping mentions of a text."""

from functools import cache

from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import MEASURE, OFF_MENU_TYPES, ON_MENU_TYPES, Mention, MentionType
from nlu.matching.tokenized_text import TokenizedText

_ON_MENU_TOKEN_SCORE, _OTHER_TOKEN_SCORE, _MENTION_PENALTY = 1.7, 1.5, -0.6
_ANY_NUMBER, _LOOKAHEAD = "#", "|"


def select_best_path(mentions: list[Mention], token_count: int) -> list[Mention]:
    """Return the non-overlapping mentions that cover the most tokens with the fewest, most exact matches."""
    mentions_by_stop: dict[int, list[Mention]] = {}
    for mention in mentions:
        mentions_by_stop.setdefault(mention.stop, []).append(mention)
    scores = [0.0]
    backpointers: list[Mention | None] = [None]
    for stop in range(1, token_count + 1):
        best_score, best_mention = scores[-1], None
        for mention in mentions_by_stop.get(stop, ()):
            if (score := scores[mention.start] + _score_mention(mention)) > best_score:
                best_score, best_mention = score, mention
        scores.append(best_score)
        backpointers.append(best_mention)
    path, index = [], token_count
    while index:
        if best_mention := backpointers[index]:
            path.append(best_mention)
        index = best_mention.start if best_mention else index - 1
    return path[::-1]


def drop_idiom_mentions(mentions: list[Mention], keys: list[str]) -> list[Mention]:
    """Remove the mentions inside an idiom, such as the container in "can I".

    A menu phrase that covers the whole idiom stays: "two percent" on a menu with that milk.
    """
    number_stops: dict[int, int] = {}
    menu_stops: dict[int, int] = {}
    for mention in mentions:
        number = mention.find_candidate(MentionType.NUMBER)
        is_decimal = mention.candidates[0].label == MEASURE and mention.stop == mention.start + 1
        if (number and not number.label) or is_decimal:
            number_stops[mention.start] = max(mention.stop, number_stops.get(mention.start, 0))
        elif mention.find_candidate(*ON_MENU_TYPES) or mention.options:
            menu_stops[mention.start] = max(mention.stop, menu_stops.get(mention.start, 0))
    idioms, idiom_stops = _index_idioms(), dict[int, int]()
    for start, key in enumerate(keys):
        if key == "can" and start and keys[start - 1] in ("a", "one"):
            continue
        applicable = idioms.get(key, [])
        if start in number_stops and number_stops[start] not in menu_stops:  # "two kids shakes" is a count
            applicable = applicable + idioms[_ANY_NUMBER]
        for idiom in applicable:
            index, stop = start, None
            for part in idiom:
                if part == _LOOKAHEAD:
                    stop = index
                elif part == _ANY_NUMBER and index in number_stops:
                    index = number_stops[index]
                elif index < len(keys) and keys[index] == part:
                    index += 1
                else:
                    break
            else:
                if menu_stops.get(start, 0) < index:
                    idiom_stops.update(dict.fromkeys(range(start, stop or index), stop or index))
    return [mention for mention in mentions if mention.stop > idiom_stops.get(mention.start, 0)]


def drop_compositional_mentions(mentions: list[Mention], text: TokenizedText) -> list[Mention]:
    """Remove a phrase that is better read as an option and an item.

    "Iced coffee" is not off-menu food if both words are on the menu. "A double shot of espresso" is a drink,
    not an option, unless the text names another.
    """
    heads = [mention for mention in mentions if mention.find_candidate(MentionType.KIND, MentionType.NAME)]
    head_ranges = {(head.start, head.stop) for head in heads}
    options = [
        mention for mention in mentions if mention.find_candidate(MentionType.OPTION, MentionType.ADDON)
    ]
    option_stops: dict[int, list[int]] = {}
    for option in options:
        option_stops.setdefault(option.start, []).append(option.stop)

    def is_compositional(mention: Mention) -> bool:
        if mention.find_candidate(MentionType.FOOD):
            return any((stop, mention.stop) in head_ranges for stop in option_stops.get(mention.start, ()))
        if mention.stop - mention.start < 3 or not mention.find_candidate(MentionType.OPTION):
            return False
        is_added = not {"add", "with"}.isdisjoint(text.keys[max(mention.start - 2, 0) : mention.start])
        names = [head for head in heads if head.find_candidate(MentionType.NAME)]
        return (
            bool(names) and not is_added and all(mention.start < name.start < mention.stop for name in names)
        )

    return [mention for mention in mentions if not is_compositional(mention)]


def drop_false_starts(path: list[Mention], keys: list[str]) -> list[Mention]:
    """Remove an off-menu word that the next mention restarts: the first "diet" of "a diet, uh, diet cola"."""
    return [
        mention
        for mention, successor in zip(path, [*path[1:], None], strict=False)
        if not (
            successor
            and mention.find_candidate(*OFF_MENU_TYPES)
            and successor.start - mention.stop < 2
            and keys[successor.start].startswith(keys[mention.start])
        )
    ]


def merge_stutters(path: list[Mention], text: TokenizedText) -> list[Mention]:
    """Merge an item name that is repeated with nothing in between: "a cola cola"."""
    merged: list[Mention] = []
    for mention in path:
        previous = merged[-1] if merged else None
        keys = text.keys[mention.start : mention.stop]
        is_repeat = (
            previous
            and previous.stop == mention.start
            and (
                previous.candidates == mention.candidates
                or (
                    previous.candidates[0][:2] == mention.candidates[0][:2]
                    and text.keys[previous.start : previous.stop][-len(keys) :] == keys
                )
            )
        )
        if previous and is_repeat and mention.candidates[0].type in (MentionType.KIND, MentionType.NAME):
            merged[-1] = previous._replace(
                stop=mention.stop, span=text.get_span(previous.start, mention.stop)
            )
        else:
            merged.append(mention)
    return merged


def _score_mention(mention: Mention) -> float:
    is_on_menu = mention.find_candidate(*ON_MENU_TYPES) or mention.options
    token_score = _ON_MENU_TOKEN_SCORE if is_on_menu else _OTHER_TOKEN_SCORE
    return token_score * (mention.stop - mention.start) + _MENTION_PENALTY + mention.score


@cache
def _index_idioms() -> dict[str, list[list[str]]]:
    """Group the idioms by their first word."""
    index: dict[str, list[list[str]]] = {}
    for words in map(str.split, load_vocabulary().idioms):
        index.setdefault(words[0], []).append(words)
    return index
