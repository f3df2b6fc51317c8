"""Catalog lookup whose time does not depend on the number of phrases."""

import math
from collections.abc import Iterable, Iterator, Sequence

from nlu.pcfg.combinators import Catalog
from nlu.pcfg.derivation import LatticeToken


class CatalogIndex:
    """A hashed prefix tree over the phrases of several catalogs."""

    def __init__(self, catalogs: Iterable[Catalog]) -> None:
        self._entries: dict[str, tuple[tuple[str, float], ...]] = {}
        self._prefixes: set[str] = set()
        for catalog in catalogs:
            for phrase, probability in catalog.aliases.items():
                entry = (catalog.symbol, math.log(probability))
                self._entries[phrase] = (*self._entries.get(phrase, ()), entry)
                prefix = phrase
                while (prefix := prefix.rpartition(" ")[0]) and prefix not in self._prefixes:
                    self._prefixes.add(prefix)

    def find_tokens(self, words: Sequence[str], start: int) -> Iterator[LatticeToken]:
        """Yield a token for each catalog phrase that starts at `words[start]`. Its value is the phrase."""
        phrase, stop = words[start], start + 1
        while True:
            for symbol, score in self._entries.get(phrase, ()):
                yield LatticeToken(stop, symbol, score, None, phrase, phrase)
            if stop == len(words) or phrase not in self._prefixes:
                return
            phrase, stop = f"{phrase} {words[stop]}", stop + 1
