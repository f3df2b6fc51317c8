"""Lookup of the discourse markers of assets/language/markers.toml in a lattice."""

from bisect import bisect_left
from functools import cache

from nlu.matching.language import read_language_file, split_phrases
from nlu.matching.lattice import DISH, Lattice, Mention, MentionType
from nlu.trees import Span

SENTENCE_ENDS = (".", "?")

_MarkerLengths = dict[str, dict[int, int]]
"""By list name and start token, the token count of the longest marker."""
_last_scan: list[tuple[Lattice | None, _MarkerLengths]] = [(None, {})]


def match_marker(name: str, lattice: Lattice, start: int) -> int:
    """Return the token count of the longest marker of the list `name` at token `start`, or 0."""
    return _scan_markers(lattice)[name].get(start, 0)


def find_markers(name: str, lattice: Lattice, start: int = 0, stop: int | None = None) -> list[range]:
    """Return the token range of each marker of the list `name` that starts in `start:stop`."""
    return [
        range(index, index + length)
        for index, length in _scan_markers(lattice)[name].items()
        if start <= index and (stop is None or index < stop)
    ]


def has_marker(name: str, lattice: Lattice, start: int = 0, stop: int | None = None) -> bool:
    lengths = _scan_markers(lattice)[name]
    if stop is not None and stop - start < len(lengths):
        return any(index in lengths for index in range(start, stop))
    return bool(lengths and find_markers(name, lattice, start, stop))


def get_token_range(lattice: Lattice, span: Span | None) -> range:
    """Return the indices of the tokens in `span`, or of all tokens if `span` is None."""
    if span is None:
        return range(len(lattice.tokens))
    start, stop = (bisect_left(lattice.tokens, offset, key=lambda token: token.start) for offset in span)
    return range(start, stop)


def get_keys(lattice: Lattice, start: int, stop: int) -> list[str]:
    return [token.key for token in lattice.tokens[max(start, 0) : stop]]


class LatticeIndex:
    """Positional access to a lattice: the tokens, mentions and markers around a mention."""

    def __init__(self, lattice: Lattice) -> None:
        self.lattice = lattice
        self.by_start = {mention.start: mention for mention in lattice.best_path}
        self.by_stop = {mention.stop: mention for mention in lattice.best_path}

    def get_key_before(self, mention: Mention, distance: int = 1) -> str:
        return self.lattice.get_key(mention.start - distance)

    def get_key_after(self, mention: Mention, distance: int = 1) -> str:
        return self.lattice.get_key(mention.stop - 1 + distance)

    def get_keys_before(self, mention: Mention, count: int) -> list[str]:
        return get_keys(self.lattice, mention.start - count, mention.start)

    def get_keys_between(self, first: Mention, second: Mention) -> list[str]:
        return get_keys(self.lattice, first.stop, second.start)

    def is_followed_by(self, mention: Mention, *types: MentionType) -> bool:
        following = self.by_start.get(mention.stop)
        return following is not None and following.find_candidate(*types) is not None

    def find_sentence(self, mention: Mention, max_length: int) -> range | None:
        """Return the token range of the sentence of `mention`, or None if it exceeds `max_length`."""
        start, stop = mention.start, mention.stop
        while stop - start <= max_length and self.lattice.get_key(start - 1) not in ("", *SENTENCE_ENDS):
            start -= 1
        while stop - start <= max_length and self.lattice.get_key(stop) not in ("", *SENTENCE_ENDS):
            stop += 1
        return range(start, stop) if stop - start <= max_length else None


def is_count(mention: Mention | None) -> bool:
    """Return whether `mention` is a number, and neither an article nor a postfix count."""
    return mention is not None and mention.candidates[0][:2] == (MentionType.NUMBER, "")


def is_off_menu_dish(mention: Mention | None) -> bool:
    return mention is not None and mention.candidates[0][:2] == (MentionType.FOOD, DISH)


@cache
def _load_markers() -> tuple[list[str], dict[str, list[tuple[list[str], str]]]]:
    """Return the names of the lists, and each phrase with its list's name by first token, shortest first."""
    lists = read_language_file("markers")
    by_first_key: dict[str, list[tuple[list[str], str]]] = {}
    for name, phrases in lists.items():
        for phrase in sorted(split_phrases(phrases), key=len):
            by_first_key.setdefault(phrase.split()[0], []).append((phrase.split(), name))
    return list(lists), by_first_key


def _scan_markers(lattice: Lattice) -> _MarkerLengths:
    """Find all markers in one pass. The last result is cached by identity: hashing a lattice is slow."""
    cached_lattice, lengths = _last_scan[0]
    if cached_lattice is not lattice:
        names, by_first_key = _load_markers()
        keys = [token.key for token in lattice.tokens]
        lengths = {name: {} for name in names}
        for index, key in enumerate(keys):
            for phrase, name in by_first_key.get(key, ()):
                if keys[index : index + len(phrase)] == phrase:
                    lengths[name][index] = len(phrase)
        _last_scan[0] = lattice, lengths
    return lengths
