"""Regular expressions over tagged tokens. assets/language/discourse.toml describes the notation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA

from nlu.matching.language import read_language_file
from nlu.matching.lattice import INGREDIENT, ON_MENU_TYPES, Lattice, Mention, MentionType
from nlu.matching.normalization import HESITATION
from nlu.matching.numbers import NUMBER_WORDS
from nlu.matching.spelling import load_word_frequencies
from nlu.matching.tokens import PUNCTUATION_KEYS, Token
from nlu.trees import Span

MAX_NAME_FREQUENCY = 10_000
"""A lower-case word can be a name if its count in the spelling dictionary is below this."""

_TAGS = {
    "word": "w", "pause": "p", "stop": "s", "question": "q", "initial": "b", "capital": "c", "number": "n",
    "digits": "d", "clock": "t", "menu": "m", "kind": "k", "name": "e", "option": "o", "addon": "a",
    "slot": "l", "food": "f", "ingredient": "i", "unknown": "u", "telephone": "h",
    "rare": "r", "function": "g",
}  # fmt: skip
_ATOM = r"(?:\{[a-z_]+\}|<[a-z&!]+>|[a-z]+)"
_SYNTAX = re.compile(rf"(?P<atoms>{_ATOM}(?:\|{_ATOM})*)|\(\?[!=]|\S")
_SYMBOLS = {"(": "(?:", "]": ")", "_": r"(?: [^ /]++/w\w*+)", "^": r"(?= [^ /]++/\w*b)"}
_CLOCK = re.compile(r"\b\d{1,2}[:.]\d\d\b")
_TELEPHONE = re.compile(r"(?:\+?\d{1,2}[ -]?)?\(?\b\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}\b|\b\d{3}-\d{4}\b")


class PatternMatch(NamedTuple):
    label: str
    tokens: range
    value_tokens: range
    """Those in the pattern's square brackets; empty if it has none."""


class TaggedText:
    """The tokens of a lattice, written as one string of ` key/tags` for the patterns to search."""

    def __init__(self, lattice: Lattice) -> None:
        self.text = lattice.text
        covering = {index: each for each in lattice.best_path for index in range(each.start, each.stop)}
        kept = [index for index, token in enumerate(lattice.tokens) if not _is_noise(token, self.text)]
        self.tokens = [*(lattice.tokens[index] for index in kept), Token(".", len(self.text), len(self.text))]
        self.mentions: list[Mention | None] = [*map(covering.get, kept), None]
        self.keys = list(map(self._normalize_key, self.tokens, self.mentions))
        self._tags = list(self._compute_tags())
        symbols = [f" {key}/{tags}" for key, tags in zip(self.keys, self._tags, strict=True)]
        self.encoded = "".join(symbols)
        self.offsets = list(accumulate(map(len, symbols), initial=0))
        self.index_by_offset = {offset: index for index, offset in enumerate(self.offsets)}

    def has_tag(self, index: int, *names: str) -> bool:
        return any(_TAGS[name] in self._tags[index] for name in names)

    def get_span(self, tokens: range) -> Span:
        return self.tokens[tokens.start].start, self.tokens[tokens.stop - 1].end

    def get_text(self, tokens: range) -> str:
        start, end = self.get_span(tokens)
        if self.text[start - 1 : start] == "+" or (
            self.text[start - 1 : start] == "(" and ")" in self.text[start:end]
        ):
            start -= 1  # the prefix of a phone number
        return " ".join(self.text[start:end].split())

    def _normalize_key(self, token: Token, mention: Mention | None) -> str:
        tables = load_tables()
        key: str = tables["spellings"].get(token.key, token.key)
        if len(key) > 3 and mention and mention.find_candidate(MentionType.UNKNOWN):
            is_typo = self.text[token.start].islower() or token.start == 0
            near = (word for word in tables["keywords"] if is_typo and OSA.distance(key, word) == 1)
            return next(near, key)
        return key.replace("/", "").replace(" ", "")

    def _compute_tags(self) -> Iterator[str]:
        lead_ins, conjunctions = load_word_set("lead_ins"), load_word_set("conjunctions")
        clocks = [match.span() for match in _CLOCK.finditer(self.text)]
        telephones = [match.span() for match in _TELEPHONE.finditer(self.text)]
        is_initial, has_case = True, not self.text.isupper()
        for token, key, mention in zip(self.tokens, self.keys, self.mentions, strict=True):
            is_pause, written = key in PUNCTUATION_KEYS, self.text[token.start : token.end]
            types = {candidate.type for candidate in mention.candidates} if mention else set()
            flags = {
                "word": not is_pause,
                "pause": is_pause,
                "stop": is_pause and key != ",",
                "question": key == "?",
                "initial": is_initial,
                "capital": written[:1].isupper() and has_case and key not in ("i", "im", "id", "ill"),
                "number": key[0].isdigit() or key in NUMBER_WORDS,
                "digits": written[:1].isdigit(),
                "clock": any(start <= token.start < end for start, end in clocks),
                "telephone": any(start <= token.start < end for start, end in telephones),
                "rare": MentionType.UNKNOWN in types and _is_rare_word(key),
                "function": key in load_word_set("stop_words"),
                "menu": not types.isdisjoint(ON_MENU_TYPES),
                "ingredient": bool(mention and mention.candidates[0][:2] == (MentionType.FOOD, INGREDIENT)),
                **{each.name.lower(): True for each in types if each is not MentionType.NUMBER},
            }  # fmt: skip
            yield "".join(letter for name, letter in _TAGS.items() if flags.get(name))
            is_initial = is_pause or key in conjunctions or (is_initial and key in lead_ins)


class PatternSet:
    """Labelled patterns as one expression. The leftmost match wins, then the pattern listed first."""

    def __init__(self, patterns: Mapping[str, Sequence[str]]) -> None:
        listed = [(label, pattern) for label, group in patterns.items() for pattern in group]
        self._labels = [label for label, _ in listed]
        alternatives = (
            f"{_translate_pattern(pattern, f'v{index}')}(?P<p{index}>)"
            for index, (_, pattern) in enumerate(listed)
        )
        self._expression = re.compile("(?= )(?:(?:" + ")|(?:".join(alternatives) + "))")

    def find_all(self, text: TaggedText, start: int = 0, stop: int | None = None) -> Iterator[PatternMatch]:
        """Yield the non-overlapping matches among the tokens from `start` up to `stop`."""
        indices, end = text.index_by_offset, text.offsets[-1 if stop is None else stop]
        for match in self._expression.finditer(text.encoded, text.offsets[start], end):
            number = int(str(match.lastgroup)[1:])
            first, last = (
                match.span(f"v{number}") if f"v{number}" in self._expression.groupindex else (-1, -1)
            )
            value_tokens = range(indices[first], indices[last]) if first >= 0 else range(0)
            yield PatternMatch(
                self._labels[number], range(indices[match.start()], indices[match.end()]), value_tokens
            )

    def search(self, text: TaggedText, start: int = 0, stop: int | None = None) -> PatternMatch | None:
        return next(self.find_all(text, start, stop), None)


@cache
def load_tables() -> dict[str, Any]:
    return read_language_file("discourse")


@cache
def load_word_set(name: str) -> frozenset[str]:
    return frozenset(load_tables()["words"][name].split())


@cache
def load_patterns(table: str, label: str | None = None) -> PatternSet:
    """Compile a table of discourse.toml, or only its entry `label`."""
    entries: dict[str, str] = load_tables()[table]
    return PatternSet(
        {key: lines.strip().splitlines() for key, lines in entries.items() if label in (None, key)}
    )


def compile_patterns() -> None:
    """Compile all patterns now, in place of on first use."""
    for table in ("openers", "statements", "fallback", "signals"):
        load_patterns(table)
    for table in ("inquiry", "topics"):
        for label in load_tables()[table]:
            load_patterns(table, label)


def _translate_pattern(pattern: str, value_group: str = "") -> str:
    """Return the regular expression for `pattern`. Its square brackets become the group `value_group`."""
    symbols = _SYMBOLS | {"[": f"(?P<{value_group}>"}
    parts = (
        _translate_atoms(match[0].split("|")) if match["atoms"] else symbols.get(match[0], match[0])
        for match in _SYNTAX.finditer(pattern)
    )
    return f"(?:{''.join(parts)})"


def _translate_atoms(atoms: list[str]) -> str:
    words = "|".join(filter(str.isalpha, atoms))
    alternatives = [rf" (?:{words})/\w*+"] if words else []
    for atom in atoms:
        if atom[0] == "{":
            alternatives.append(_translate_pattern(load_tables()["macros"][atom[1:-1]]))
        elif atom[0] == "<":
            names = atom[1:-1].split("&")
            tests = (rf"(?{'!' if name[0] == '!' else '='}\w*{_TAGS[name.lstrip('!')]})" for name in names)
            alternatives.append(rf" [^ /]++/{''.join(tests)}\w*+")
    return f"(?:{'|'.join(alternatives)})"


def _is_rare_word(key: str) -> bool:
    is_inflected = key.endswith(("ing", "ed", "ic", "sty", "gry", "ful", "ous"))
    return len(key) > 2 and not is_inflected and load_word_frequencies().get(key, 0) < MAX_NAME_FREQUENCY


def _is_noise(token: Token, text: str) -> bool:
    """Return whether the token is a hesitation, or punctuation between digits as in "6:30"."""
    is_between_digits = (
        text[token.start - 1 : token.start].isdigit() and text[token.end : token.end + 1].isdigit()
    )
    return token.key == HESITATION or (token.key in PUNCTUATION_KEYS and is_between_digits)
