"""Conversion of the matcher's lattice to the tokens of the order grammar."""

import math
from collections.abc import Iterable

from nlu.cart.acts import ALL, ALL_BUT, ANOTHER, HALF_OF, REST
from nlu.matching.lattice import DISH, Lattice, Mention, MentionCandidate, MentionType
from nlu.matching.normalization import HESITATION
from nlu.menu import Menu
from nlu.menu.model import DISH_GROUP
from nlu.pcfg.actions import WORD, load_cue_phrases
from nlu.pcfg.catalogs import CatalogIndex
from nlu.pcfg.combinators import Catalog
from nlu.pcfg.derivation import LatticeToken

OTHER_WORD_SCORE = -5.0
"""The log probability of a word that is in no catalog."""
SKIP_WORD_SCORE, SKIP_MINOR_MENTION_SCORE, SKIP_MENTION_SCORE = -7.0, -11.0, -17.0
OFF_PATH_PENALTY = -5.0
"""For a mention that is not on the matcher's best path."""
SALIENT_WORD_PENALTY = -3.0
"""For reading a word such as "not" or "instead" as a filler."""

_SYMBOLS_BY_CATEGORY = {
    "CC": "AND OR BUT",
    "CD": "one count postfix",
    "DT": "THE SOME article all another",
    "FW": "unknown",
    "IN": "WITH ON OF TO FROM INSTEAD_OF",
    "JJ": "ordinal rest option qualifier style SAME more less double",
    "NEG": "NO JUST_NO",
    "NN": "kind addon slot food dish half SIDE",
    "NNP": "name plain special",
    "PRP": "IT ONE them",
    "PUNCT": "pause stop",
    "RB": "ONLY INSTEAD",
    "RP": "AWAY",
    "UH": "PLEASE SORRY YES NOPE",
    "VB": "BE WANT PUT MAKE SWAP SUBSTITUTE REMOVE",
    "WDT": "WHAT",
    "X": WORD,
}
CATEGORIES = {symbol: tag for tag, symbols in _SYMBOLS_BY_CATEGORY.items() for symbol in symbols.split()}
"""The part-of-speech tag of each terminal in a derivation tree."""

_MINOR_SYMBOLS = frozenset(("article", "them", "all", "ordinal", "rest", "another", "slot", "unknown"))
_SELECTOR_SYMBOLS = {ALL: "all", HALF_OF: "half", REST: "rest", ANOTHER: "another", ALL_BUT: "all_but"}
_TYPE_SYMBOLS = {
    MentionType.KIND: "kind",
    MentionType.OPTION: "option",
    MentionType.ADDON: "addon",
    MentionType.QUALIFIER: "qualifier",
    MentionType.SLOT: "slot",
    MentionType.UNKNOWN: "unknown",
}
_QUALIFIER_SYMBOLS = {"more": "more", "less": "less", "fewer": "less", "double": "double", "triple": "double"}
_PRONOUNS = frozenset(("them", "those", "these", "they"))
_PUNCTUATION_SYMBOLS = {",": "pause", HESITATION: "pause", ".": "stop", "?": "stop"}


class LatticeTokenizer:
    def __init__(self, menu: Menu, catalogs: Iterable[Catalog]) -> None:
        self._menu = menu
        catalogs = list(catalogs)
        self._cues = CatalogIndex(catalog for catalog in catalogs if catalog.symbol != WORD)
        salient_words = set(load_cue_phrases()["SALIENT"])
        self._word_scores = {
            word: math.log(probability) + SALIENT_WORD_PENALTY * (word in salient_words)
            for catalog in catalogs
            if catalog.symbol == WORD
            for word, probability in catalog.aliases.items()
        }
        self._modifiable_name_slots: set[str | None] = set()
        self._listed_option_slots: set[str] = set()  # single-value slots that people list among the add-ons
        for kind in menu.items.values():
            slots = [slot for slot in kind.slots if slot != kind.named_by]
            if any(menu.slots[slot].many for slot in slots):
                self._modifiable_name_slots.add(kind.named_by)
                options = [slot for slot in slots if not menu.slots[slot].many]
                self._listed_option_slots.update(
                    slot for slot in options if "size" not in menu.slots[slot].all_phrases
                )

    def tokenize(self, lattice: Lattice, ongoing: bool) -> list[list[LatticeToken]]:
        """Return the tokens that start at each position. Position 0 encodes `ongoing`: the cart has lines."""
        keys = ("ongoing" if ongoing else "fresh", *(token.key for token in lattice.tokens))
        tokens: list[list[LatticeToken]] = [[] for _ in keys]
        tokens[0].append(LatticeToken(1, keys[0], 0.0, None, None, ""))
        best_path = set(lattice.best_path)
        covered: set[int] = set()
        for mention in lattice.mentions:
            start, stop = mention.start + 1, mention.stop + 1
            words = " ".join(keys[start:stop])
            symbols = dict.fromkeys(
                symbol for each in mention.candidates for symbol in self._get_symbols(each, words)
            )
            tokens[start] += _build_mention_tokens(mention, list(symbols), words, mention in best_path)
            covered.update(range(start, stop) if mention in best_path else ())
        for index, key in enumerate(keys[1:], 1):
            tokens[index] += self._cues.find_tokens(keys, index)
            if key in _PUNCTUATION_SYMBOLS:
                tokens[index].append(
                    LatticeToken(index + 1, _PUNCTUATION_SYMBOLS[key], 0.0, SKIP_WORD_SCORE, None, key)
                )
            elif index not in covered:
                score = self._word_scores.get(key, OTHER_WORD_SCORE)
                tokens[index].append(LatticeToken(index + 1, WORD, score, score + SKIP_WORD_SCORE, None, key))
        return tokens

    def _get_symbols(self, candidate: MentionCandidate, words: str) -> list[str]:
        mention_type, label, value = candidate
        if mention_type is MentionType.NUMBER:
            return [label or ("one" if value == "1" else "count")]
        if mention_type is MentionType.SELECTOR:
            if value == ANOTHER and words != "another":  # "mine", "hers"
                return ["rest"]
            return ["them" if words in _PRONOUNS else _SELECTOR_SYMBOLS.get(value, "ordinal")]
        if mention_type is MentionType.NAME:
            return ["name" if label in self._modifiable_name_slots else "plain"]
        if mention_type is MentionType.FOOD:
            return ["dish" if label == DISH else "food"]
        if mention_type is MentionType.ADDON and (group := self._menu.get_entry(label, value).group):
            return ["special" if group == DISH_GROUP else "style"]
        if mention_type is MentionType.OPTION and label in self._listed_option_slots:
            return ["option", "addon"]
        if mention_type is MentionType.QUALIFIER and words in _QUALIFIER_SYMBOLS:
            return ["qualifier", _QUALIFIER_SYMBOLS[words]]
        return [_TYPE_SYMBOLS[mention_type]]


def _build_mention_tokens(
    mention: Mention, symbols: list[str], words: str, is_on_path: bool
) -> list[LatticeToken]:
    score = mention.score + (0.0 if is_on_path else OFF_PATH_PENALTY)
    skip_score = SKIP_MINOR_MENTION_SCORE if symbols[0] in _MINOR_SYMBOLS else SKIP_MENTION_SCORE
    return [
        LatticeToken(
            mention.stop + 1, symbol, score, skip_score if is_on_path and not index else None, mention, words
        )
        for index, symbol in enumerate(symbols)
    ]
