"""Rewriting typed shorthand as plain tokens: abbreviations, emoji, minus signs and digit homophones."""

import re
from functools import cache

from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import ON_MENU_TYPES, MentionType
from nlu.matching.lexicon import Lexicon
from nlu.matching.numbers import NUMBER_WORDS
from nlu.matching.tokens import PUNCTUATION_KEYS, Token, stem, stem_phrase, tokenize

HESITATION = "uh"

_MINUS_SIGN = re.compile(r"(?<![^\s(\[,])[-−–](?=[^\W\d_])")
_DIGIT_GROUPS = re.compile(r"(?<![\w.,#])([1-9][0-9]?)(?: ([0-9]{3})| ?[x×*] ?([0-9]{1,2}))(?= [^\W\d_])")
_BULLET = re.compile(r"(?m)^\s*-")
_CONTRACTIONS = ("ones", "others", "firsts", "seconds", "thirds", "lasts")
"""Keys that, written with an apostrophe, are a word and "is"."""
_ORDINALS = ("second", "third", "fourth")
_BEFORE_SIZE_INITIAL = frozenset(("a", "an", "size", "it", "them", "in", "to", "the", ",", ".", "?"))


def expand_shorthand(text: str, lexicon: Lexicon) -> list[Token]:
    """Tokenize `text` and rewrite its shorthand. A hesitation and its commas become one token."""
    tokens = tokenize(text)
    if _MINUS_SIGN.search(text):
        tokens = _insert_minus_signs(text, tokens, lexicon)
    if not text.isascii():
        tokens = _insert_emoji(text, tokens, lexicon)
    tokens = _merge_digit_groups(text, tokens, lexicon)
    vocabulary = load_vocabulary()
    keys = [*(token.key for token in tokens), ".", "."]
    result: list[Token] = []
    for index, token in enumerate(tokens):
        key, previous = token.key, result[-1].key if result else ","
        if key == "x" and keys[index - 1].isdecimal() and not text.startswith("-", token.end):
            continue  # "3 x large" is three large; "3 x-large" is three extra large
        if key == "nos" and is_number(previous):
            continue  # Indian English for a count: "2 nos"
        if key.isdecimal() and previous in NUMBER_WORDS and text.endswith("(", 0, token.start):
            continue  # "two (2)"
        if key in vocabulary.hesitations and not (key == "mm" and lexicon.has_phrase(key)):
            if result and previous in (",", HESITATION):
                result.pop()
            result.append(token._replace(key=HESITATION))
        elif key == "less" and index and text[tokens[index - 1].end : token.start] == "-":
            result.append(token._replace(key="free"))
        elif key in _CONTRACTIONS and text[token.end - 2] in "'’" and keys[index + 1] not in PUNCTUATION_KEYS:
            result += [Token(key[:-1], token.start, token.end - 2), Token("is", token.end - 2, token.end)]
        elif previous == "a" and key in _ORDINALS and _starts_item(keys[index + 1], lexicon):
            result[-1] = Token("another", result[-1].start, token.end)  # "a second cola"
        elif key not in PUNCTUATION_KEYS:
            new_key = _expand_key(previous, key, keys[index + 1], keys[index + 2], lexicon)
            result.append(token if new_key == key else token._replace(key=new_key))
        elif previous not in PUNCTUATION_KEYS and previous != HESITATION:
            ends_abbreviation = (
                key == "."
                and (
                    keys[index - 1] in vocabulary.abbreviations
                    or (previous == "inch" and keys[index - 1] == "in")
                )
                and text[token.start] == "."
            )
            if not ends_abbreviation:
                result.append(token)
    return result


def is_number(key: str) -> bool:
    return key in NUMBER_WORDS or key[0].isdigit()


def _merge_digit_groups(text: str, tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Merge "1 200" and "2x6" into one number where an item name follows, rather than a unit."""
    for match in _DIGIT_GROUPS.finditer(text):
        next_token = next((token for token in tokens if token.start >= match.end()), None)
        if next_token and lexicon.get_phrase_types(next_token.key) & {MentionType.KIND, MentionType.NAME}:
            value = int(match[1] + match[2]) if match[2] else int(match[1]) * int(match[3])
            others = [token for token in tokens if not match.start() <= token.start < match.end()]
            tokens = sorted([*others, Token(str(value), *match.span())], key=lambda token: token.start)
    return tokens


def _starts_item(key: str, lexicon: Lexicon) -> bool:
    return key.isalpha() and not lexicon.get_phrase_types(key).isdisjoint(ON_MENU_TYPES)


def _expand_key(previous: str, key: str, next_key: str, key_after_next: str, lexicon: Lexicon) -> str:
    vocabulary = load_vocabulary()
    if (
        key == "in"
        and previous.isdecimal()
        and int(previous[:3]) > 5
        and (next_key == "." or _starts_item(next_key, lexicon))
    ):
        return "inch"
    if key == "item" and previous in ("more", "another", "new"):
        return "thing"  # a number after it is a count, not a line number
    if key == "everything" and previous in ("on", "for", "to") and next_key in vocabulary.after_food:
        return "all"  # it selects every line, and is no dish of that name
    if is_number(key):
        if (
            key == "0"
            and MentionType.ADDON in lexicon.get_phrase_types(previous)
            and next_key in PUNCTUATION_KEYS
        ):
            return "none"
        if key in ("0", "zero") and MentionType.ADDON in lexicon.get_word_types(
            key_after_next if next_key == "x" else next_key
        ):
            return key if MentionType.NAME in lexicon.get_word_types(previous) and key == "zero" else "no"
        word = vocabulary.number_homophones.get(f"{key} {next_key}")
        return word if word and key_after_next != "of" and previous != "number" else key
    if (size := vocabulary.size_initials.get(key)) and not lexicon.has_phrase(key):
        next_types = lexicon.get_phrase_types(next_key)
        if key == "l" and (is_number(previous) or previous == "half"):  # "2 L Coke", but "2 L pepperoni"
            return (
                size
                if next_types == {MentionType.ADDON} or stem(next_key) in lexicon.unnamed_kinds
                else "liter"
            )
        is_isolated = next_key in vocabulary.after_food and next_key != "and"
        precedes_item = bool(next_types - {MentionType.FOOD, MentionType.QUALIFIER, MentionType.SELECTOR})
        follows_item = bool(lexicon.get_phrase_types(previous) & {MentionType.KIND, MentionType.NAME})
        can_start = previous in _BEFORE_SIZE_INITIAL or is_number(previous) or (follows_item and key != "s")
        is_size = can_start and (is_isolated or precedes_item) and (previous, key) != ("it", "s")
        return size if is_size and lexicon.has_phrase(size) else key
    return vocabulary.abbreviations.get(key, key)


def _insert_minus_signs(text: str, tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Insert "no" for a minus sign attached to an add-on ("-olives"), unless it is a list bullet."""
    bullet_ends = {bullet.end() for bullet in _BULLET.finditer(text)} if "\n" in text.strip() else set()
    sign_ends = {sign.end() for sign in _MINUS_SIGN.finditer(text)} - bullet_ends
    signs = [
        Token("no", token.start - 1, token.start)
        for token in tokens
        if token.start in sign_ends
        and MentionType.ADDON in lexicon.get_word_types(token.key)
        and not lexicon.get_phrase_types(token.key)
        & {MentionType.KIND, MentionType.OPTION, MentionType.QUALIFIER}
    ]
    sign_starts = {sign.start for sign in signs}  # an en dash is also a punctuation token
    return sorted(
        [*(token for token in tokens if token.start not in sign_starts), *signs],
        key=lambda token: token.start,
    )


@cache
def _compile_emoji_pattern() -> re.Pattern[str]:
    return re.compile(rf"([{''.join(load_vocabulary().emoji)}])\ufe0f?(?:\1\ufe0f?)*")


def _insert_emoji(text: str, tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Insert the words for each emoji that replaces a word. One that decorates the text is ignored."""
    vocabulary = load_vocabulary()
    matches = {match.start(): match for match in _compile_emoji_pattern().finditer(text)}
    if not matches:
        return tokens
    written_stems = {stem(token.key) for token in tokens}
    placeholders = [Token("", *match.span()) for match in matches.values()]
    ordered = sorted([*tokens, *placeholders], key=lambda token: token.start)
    result: list[Token] = []
    for index, token in enumerate(ordered):
        if token.key:
            result.append(token)
            continue
        match, previous = matches[token.start], result[-1].key if result else ","
        next_key = ordered[index + 1].key if index + 1 < len(ordered) else "."
        phrase = vocabulary.emoji[match[1]]
        keys = phrase.split()
        if phrase in ("yes", "no"):
            replaces_word = not tokens or (
                phrase == "no" and previous != "no" and next_key not in (".", "no")
            )
        else:
            modifiers = {MentionType.OPTION, MentionType.ADDON, MentionType.QUALIFIER}
            follows_modifier = bool(lexicon.get_phrase_types(previous) & modifiers)
            follows_emoji = index > 0 and not ordered[index - 1].key
            expects_food = previous in vocabulary.before_food | vocabulary.before_counts - {".", "?"}
            is_leading = not (result or next_key in ("", "x", *vocabulary.after_food) or is_number(next_key))
            follows_item = MentionType.KIND in lexicon.get_phrase_types(previous)
            follows_modifier = follows_modifier or (
                follows_item and lexicon.get_phrase_types(keys[-1]) == {MentionType.ADDON}
            )
            replaces_word = (
                (expects_food or follows_modifier or follows_emoji or is_number(previous))
                and not is_leading
                and not written_stems.issuperset(stem_phrase(phrase))
            )
            repeat_count = match[0].count(match[1])
            is_item = lexicon.get_phrase_types(keys[-1]) & {MentionType.KIND, MentionType.NAME}
            if repeat_count > 1 and is_item and not (follows_modifier or is_number(previous)):
                keys.insert(0, str(repeat_count))
        if replaces_word:
            result += [Token(key, token.start, token.start) for key in keys[:-1]]
            result.append(token._replace(key=keys[-1]))
    return result
