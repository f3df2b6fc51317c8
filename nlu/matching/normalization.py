"""Token normalization: shorthand, run-together words, misspellings and speech recognition errors."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA

from nlu.inflection import is_plural
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import MentionType
from nlu.matching.lexicon import Lexicon
from nlu.matching.numbers import NUMBER_WORDS, parse_numbers
from nlu.matching.phonetics import encode_consonants
from nlu.matching.shorthand import HESITATION as HESITATION
from nlu.matching.shorthand import expand_shorthand, is_number
from nlu.matching.spelling import SpellingCorrector, compute_similarity, load_word_frequencies
from nlu.matching.tokenized_text import TokenizedText
from nlu.matching.tokens import Token, stem

MISSPELLING_PENALTY, PHONETIC_PENALTY = -0.3, -0.6

_ATTACHED_PREFIXES = ("without", "with", "extra", "no", "and", "add", "a")
_NEGATING_SUFFIXES = ("less", "free")
_MAX_COUNT_DISTANCE = 7
"""The number of tokens after a count homophone that are searched for its plural noun."""


class TokenEdge(NamedTuple):
    """One interpretation of the tokens from the edge's start index up to `stop`."""

    stop: int
    key: str
    score: float = 0.0
    requires_context: bool = False
    """True if the edge replaces a dictionary word, which is valid only inside a phrase ("backed potato")."""


class TokenNormalizer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._vocabulary, self._lexicon = load_vocabulary(), lexicon
        preferred_words = lexicon.menu_words | NUMBER_WORDS | {"with", "without", "and"}
        self._ordering_words = preferred_words | self._vocabulary.common_words | self._vocabulary.units
        known_words = self._ordering_words | lexicon.food_words
        self._known_stems = {stem(word) for word in known_words}
        self._phrase_words = sorted(
            word for word in lexicon.menu_words if lexicon.get_word_types(word) and lexicon.has_phrase(word)
        )
        self._corrector = SpellingCorrector(preferred_words, known_words)

    def normalize(self, text: str, spoken: bool) -> tuple[TokenizedText, list[list[TokenEdge]]]:
        """Return the corrected tokens of `text`, and the edges that start at each."""
        tokens = [
            part for token in expand_shorthand(text, self._lexicon) for part in self._split_token(token)
        ]
        written = TokenizedText(text, tokens)
        keys = [self._correct_spelling(written, index) for index in range(len(tokens))]
        keys = [self._resolve_count_homophone(keys, index) or key for index, key in enumerate(keys)]
        edges = [list(self._iter_edges(keys, index, token.key)) for index, token in enumerate(tokens)]
        if spoken:
            for index, token_edges in enumerate(edges):
                token_edges += self._iter_phonetic_edges(keys, index)
        if keys == written.keys:
            return written, edges
        return TokenizedText(
            text, [token._replace(key=key) for token, key in zip(tokens, keys, strict=True)]
        ), edges

    def is_known(self, key: str) -> bool:
        return stem(key) in self._known_stems or not key.isalpha() or key == HESITATION

    def _split_token(self, token: Token) -> list[Token]:
        """Split two words that were typed as one. "cheeseless" becomes "cheese" and "free"."""
        key, lexicon = token.key, self._lexicon
        if self.is_known(key) or lexicon.has_phrase(key) or not 4 < len(key) == token.end - token.start < 30:
            return [token]
        for suffix in _NEGATING_SUFFIXES:
            base = key.removesuffix(suffix)
            if base != key and (lexicon.has_phrase(base) or lexicon.get_word_types(base)):
                return [
                    Token(base, token.start, token.start + len(base)),
                    Token("free", token.start + len(base), token.end),
                ]
        if key in load_word_frequencies() and "pack" not in key:
            return [token]
        offsets = [
            len(prefix)
            for prefix in _ATTACHED_PREFIXES
            if key.startswith(prefix)
            and len(key) > len(prefix) + 2
            and lexicon.has_phrase(key[len(prefix) :])
            if prefix != "a" or MentionType.NAME in lexicon.get_phrase_types(key[1:])
        ]
        if (number := key.removesuffix("s").removesuffix("pack")) in NUMBER_WORDS:
            offsets = [len(number)]
        if not offsets and not self._corrector.find_corrections(key):
            offsets = [
                offset
                for offset in range(3, len(key) - 2)
                if all(map(self.is_known, parts := (key[:offset], key[offset:])))
                and any(map(lexicon.has_phrase, parts))
            ]
        if not offsets:
            return [token]
        middle = token.start + offsets[0]
        return [Token(key[: offsets[0]], token.start, middle), Token(key[offsets[0] :], middle, token.end)]

    def _correct_spelling(self, written: TokenizedText, index: int) -> str:
        key, lexicon = written.keys[index], self._lexicon
        if self.is_known(key) or lexicon.has_phrase(key):
            return key
        neighbors = (written.get_key(index - 1), written.get_key(index + 1))
        has_food_context = (index > 0 and neighbors[0] in self._vocabulary.before_food) or any(
            is_number(neighbor) or lexicon.get_word_types(neighbor) for neighbor in neighbors
        )
        if has_food_context and not written.is_capitalized(index) and (word := self._complete_word(key)):
            return word
        if not (corrections := self._corrector.find_corrections(key)) or key in load_word_frequencies():
            return key
        for word in corrections:
            distance, is_homophone = (
                OSA.distance(key, word),
                encode_consonants(key) == encode_consonants(word),
            )
            if word in self._ordering_words or word.removesuffix("s") in self._ordering_words:
                # Most short strings, such as personal names, are close to some menu word.
                is_weak = len(key) < (4 if distance == 1 and word[0] == key[0] else 6)
                if has_food_context or not (
                    is_weak and (lexicon.get_word_types(word) or lexicon.has_phrase(word))
                ):
                    return word
            elif (
                len(key) > 4
                and not written.is_capitalized(index)
                and distance <= len(key) // (4 - is_homophone)
            ):
                return word
        return key

    def _complete_word(self, key: str) -> str | None:
        """Return the only one-word menu phrase that `key` is a clipped form of: "mush" for mushrooms."""
        start = bisect_left(self._phrase_words, key)
        words = [word for word in self._phrase_words[start : start + 3] if word.startswith(key)]
        is_clipped = len(key) > 3 and len(set(map(stem, words))) == 1 and len(words[0]) > len(key) + 2
        return words[0] if is_clipped else None

    def _resolve_count_homophone(self, keys: list[str], index: int) -> str | None:
        """Return the count for a homophone before a plural that has none: "and for large colas"."""
        count = self._vocabulary.count_homophones.get(keys[index])
        if count and (index == 0 or keys[index - 1] in self._vocabulary.before_counts):
            for offset, key in enumerate(keys[index + 1 : index + 1 + _MAX_COUNT_DISTANCE]):
                if not (types := self._lexicon.get_word_types(key)) and key not in ("and", ","):
                    break
                if (
                    keys[index] == "too"
                    and index
                    and keys[index - 1].isalpha()
                    and MentionType.OPTION in types
                ):
                    return count  # "I want too large" is an order
                is_head = MentionType.NAME in types or (offset and MentionType.KIND in types)
                if is_head and is_plural(key) != (count == "one"):
                    return count
        return None

    def _iter_edges(self, keys: list[str], index: int, written_key: str) -> Iterator[TokenEdge]:
        key = keys[index]
        score = 0.0 if key == written_key else MISSPELLING_PENALTY
        for stop, digits in parse_numbers(keys, index):
            yield TokenEdge(stop, digits, score)
        if not key[0].isdigit():
            yield TokenEdge(index + 1, key, score)
        if key != written_key:
            yield TokenEdge(index + 1, written_key)  # it may be one part of a word that was typed as two
        if index and keys[index - 1] == "number" and stem(key) != key:  # "two number fives"
            yield from (TokenEdge(index + 1, digits) for _, digits in parse_numbers([stem(key)], 0))
        if key in ("no", "nr", "num") and self._lexicon.get_word_types("number"):  # "No. 5"
            stop = index + 1 + (keys[index + 1 : index + 2] == ["."])
            if (
                stop < len(keys)
                and keys[stop].isdecimal()
                and not any(map(is_plural, keys[stop + 1 : stop + 2]))
            ):
                yield TokenEdge(stop, "number")
        if not self.is_known(key):
            for word in self._corrector.find_corrections(key):
                yield TokenEdge(index + 1, word, PHONETIC_PENALTY, requires_context=True)
        elif len(key) > 3 and not self._lexicon.get_word_types(key):  # "almond mild"
            for _, words in self._iter_collocations(keys, index):
                for word in words:
                    if word[:3] == key[:3] and OSA.distance(key, word) == 1:
                        yield TokenEdge(index + 1, word, PHONETIC_PENALTY, requires_context=True)

    def _iter_collocations(self, keys: list[str], index: int) -> Iterator[tuple[str, set[str]]]:
        """Yield each neighbor of token `index` with the words that take that position in a menu phrase."""
        for neighbor, table in (
            (index + 1, self._lexicon.words_before),
            (index - 1, self._lexicon.words_after),
        ):
            if 0 <= neighbor < len(keys) and (words := table.get(stem(keys[neighbor]))):
                yield keys[neighbor], words

    def _iter_phonetic_edges(self, keys: list[str], index: int) -> Iterator[TokenEdge]:
        key, lexicon = keys[index], self._lexicon
        previous = keys[index - 1] if index else ","
        expects_food = previous in self._vocabulary.before_food or is_number(previous)
        is_suspect = (
            len(key) > 3 and not self.is_known(key) and (expects_food or lexicon.get_word_types(previous))
        )
        if is_suspect and (match := self._corrector.find_phonetic_match(key)):
            yield TokenEdge(index + 1, match, PHONETIC_PENALTY)
        if key.isalpha() and len(key) > 2 and not lexicon.get_word_types(key):
            for neighbor, words in self._iter_collocations(keys, index):
                word = max(words, key=lambda word: (compute_similarity(key, word), word))
                if self._is_confusable(key, word, neighbor):
                    yield TokenEdge(index + 1, word, PHONETIC_PENALTY, requires_context=True)
        for stop in range(index + 2, min(index + 3, len(keys)) + 1):
            window = keys[index:stop]
            if all(map(str.isalpha, window)) and not all(map(self.is_known, window)):
                for word in self._corrector.find_homophones("".join(window)):
                    yield TokenEdge(stop, word, PHONETIC_PENALTY)

    def _is_confusable(self, key: str, word: str, neighbor: str) -> bool:
        """Return whether `key` may be a misrecognition of `word`, which forms a phrase with `neighbor`."""
        if self._lexicon.has_phrase(key):
            return OSA.distance(key, word) == 1
        if not self._lexicon.get_phrase_types(neighbor) - {
            MentionType.SLOT
        }:  # the phrase is incomplete otherwise
            return compute_similarity(key, word) >= 0.55
        if key in self._vocabulary.common_words:  # "not" must never become "hot"
            return encode_consonants(key) == encode_consonants(word) and OSA.distance(key, word) == 1
        return compute_similarity(key, word) >= 0.8
