"""Tokenization. Each token has a normalized key and its character offsets."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

PUNCTUATION_KEYS = frozenset(",.?")

_PUNCTUATION = ",.;:=!?\n—–…•，。、"
_CURRENCY = "$€£¥₹"
_TOKEN = re.compile(
    rf"""(?P<price>[{_CURRENCY}][ ]?\d+(?:[.,]\d+)*)
    | (?P<thousands>(?<![\d.])[1-9]\d{{0,2}}(?:(?:[,'’\u00a0\u202f\u2009]\d{{3}})+|(?:[ .]000)+)(?!\d))
    | (?P<decimal_comma>\d,\d\d?(?=[ ]?(?i:l|lit(?:er|re)s?)\b))
    | (?P<mixed_fraction>\d+(?:[ ]?½|[ ]1/2)(?=[ ]?(?i:doz|dz|l\b|lit|lb|pound)))
    | (?P<ignored>(?<=\d)['’]?s\b)
    | \d+(?:\.\d+|/\d+)? | (?<![\w.])\.\d+
    | (?P<inch>(?<=\d)(?:["”″]|''|’’|(?i:-?in)\b))
    | (?P<initialism>\b(?:[A-Za-z]\.){{2,}}(?!\w)|\b(?:[A-Za-z]\.)+[A-Za-z]\b(?!['’]))
    | (?i:\bw/o(?:ut)?\b|\bw/)
    | (?:[^\W\d_½¼⅓]|[\u0300-\u036f])+(?:['’][^\W\d_]+)*
    | [&+×✖%°½¼⅓№] | \#(?=[ ]?\d) | (?<=\d)[{_CURRENCY}] | (?:(?<=\w)|(?<=\w[ ]))\*(?=[ ]?\d)
    | [{_PUNCTUATION}]+""",
    re.VERBOSE,
)
_LIST_NUMERAL = re.compile(r"(?<!\S)\(?([0-9]{1,2})[.)](?=\s)")
_SYMBOL_KEYS = {
    symbol: key
    for key, symbols in {
        "and": "& +",
        "with": "w/ w",
        "without": "w/o w/out wo",
        "x": "× ✖ *",
        "half": "½ 1/2",
        "third": "⅓ 1/3",
        "quarter": "¼ 1/4",
        "percent": "%",
        "degrees": "°",
        "number": "# №",
        "dollar": " ".join(_CURRENCY),
    }.items()
    for symbol in symbols.split()
}
_UNDECOMPOSED_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "đ": "d", "ł": "l", "ı": "i"})


class Token(NamedTuple):
    key: str
    """Lowercase, without accents or apostrophes. Symbols become words, punctuation `PUNCTUATION_KEYS`."""
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """Split `text` into tokens in order of offset. "$5" is "5" and an empty-span "dollar"."""
    numerals = list(_LIST_NUMERAL.finditer(text))
    if len(numerals) > 1 and all(int(numeral[1]) == index for index, numeral in enumerate(numerals, 1)):
        text = _LIST_NUMERAL.sub(lambda numeral: ";" * len(numeral[0]), text)
    tokens = []
    for match in _TOKEN.finditer(text):
        start, end = match.span()
        match match.lastgroup:
            case None:
                tokens.append(Token(_normalize_key(match[0]), start, end))
            case "price":
                tokens += [Token(_normalize_key(match[0][1:]), start, end), Token("dollar", end, end)]
            case "decimal_comma":
                tokens.append(Token(_normalize_key(match[0].replace(",", ".")), start, end))
            case "mixed_fraction":
                tokens.append(Token(_normalize_key(re.sub(r" ?(½|1/2)$", ".5", match[0])), start, end))
            case "ignored":  # the plural of a number: "two V8s"
                pass
            case "inch":
                if not _closes_quotation(text, start):
                    tokens.append(Token("inch", start, end))
            case _:
                tokens.append(Token(_normalize_key(match[0].replace(".", "")), start, end))
    return tokens


def tokenize_keys(phrase: str) -> tuple[str, ...]:
    """Return the keys of `phrase` without punctuation."""
    return tuple(token.key for token in tokenize(phrase) if token.key not in PUNCTUATION_KEYS)


def stem_phrase(phrase: str) -> tuple[str, ...]:
    return tuple(map(stem, tokenize_keys(phrase)))


@lru_cache(maxsize=65_536)
def stem(key: str) -> str:
    """Return an index key that a noun shares with its plural. It need not be a word."""
    if len(key) > 2 and key.endswith("s") and not key.endswith("ss"):
        key = key[:-1]
    if len(key) > 3 and key.endswith(("oe", "che", "she", "xe", "sse")):
        return key[:-1]
    return key[:-2] + "y" if key.endswith("ie") else key


def _closes_quotation(text: str, offset: int) -> bool:
    return text[offset] in '"”' and re.search(r'(?<!\w)["“][^"”]*$', text[:offset]) is not None


@lru_cache(maxsize=65_536)
def _normalize_key(written: str) -> str:
    if key := _SYMBOL_KEYS.get(written.lower()):
        return key
    if written[0] in _PUNCTUATION and not written[-1].isdigit():
        return "?" if "?" in written else "," if written[0] in ",:=—–…，、" or ".." in written else "."
    decomposed = unicodedata.normalize("NFKD", written).casefold().translate(_UNDECOMPOSED_LETTERS)
    key = "".join(
        str(unicodedata.decimal(char, char)) for char in decomposed if char.isalnum() or char in "./"
    )
    return "0" + key if key.startswith(".") else key or ","
