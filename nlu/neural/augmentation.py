"""Label-preserving noise on training pairs.

The matcher gives the other parsers plurals, abbreviations, numerals and misspellings. A word-level parser
has to learn them, and the generator writes each entity only as the menu does.
"""

from __future__ import annotations

from collections import Counter
from functools import cache
from random import Random
from string import ascii_lowercase

from nlu.inflection import get_inflect_engine, is_plural, pluralize, singularize
from nlu.labels import NOT, NUMBER
from nlu.matching.language import load_vocabulary
from nlu.matching.spelling import load_word_frequencies
from nlu.matching.tokens import PUNCTUATION_KEYS, stem, stem_phrase, tokenize_keys
from nlu.menu import Menu
from nlu.neural.words import TrainingPair, map_spans
from nlu.trees import Span, Tree

REPHRASE_PROBABILITY = 0.3
"""For each entity: another of its phrases, and independently its other grammatical number."""
RESPELL_PROBABILITY = 0.35
"""For each word of an entity that has an abbreviation, a synonym or a numeral."""
RECOUNT_PROBABILITY = 0.12
MAX_COUNTS = (15, 15, 15, 30, 30, 100, 100, 100, 400)
"""A new count is drawn up to one of these. Those above the vocabulary's limit teach abstention."""
UNPUNCTUATED_PROBABILITY = 0.25
NOISE_RATES = (0, 0, 0, 0.02, 0.05, 0.1)
"""Each pair draws one: the probability for each word of a typo, an insertion, a deletion or a replacement."""
MIN_TYPO_LENGTH = 5
MIN_FILLER_FREQUENCY = 8_000

_OPTIONAL_WORDS = frozenset(
    ("the", "and", "with", "some", "to", "i", "please", "any", "on", "it", "would", "me")
)


class Augmenter:
    def __init__(self, menu: Menu) -> None:
        self._menu = menu
        language = load_vocabulary()
        self._spellings: dict[str, list[tuple[str, ...]]] = {"size": [("sized",)]}
        for abbreviation, word in language.abbreviations.items():
            self._spellings.setdefault(word, []).append((abbreviation,))
        for group in language.synonyms:
            for word in group:
                self._spellings.setdefault(word, []).extend(map(tokenize_keys, group))
        entries = [
            *menu.items.values(),
            *(each for slot in menu.slots.values() for each in slot.entries.values()),
        ]
        phrases = [*(phrase for entry in entries for phrase in entry.all_phrases), *language.ingredients]
        phrases += [
            phrase
            for table in (language.qualifiers, language.selectors)
            for each in table.values()
            for phrase in each
        ]
        meaningful_stems = {each for phrase in phrases for each in stem_phrase(phrase)}
        meaningful_stems |= {stem(word) for number in range(100) for word in _spell_number(str(number))}
        self._fillers = sorted(
            word
            for word, frequency in load_word_frequencies().items()
            if frequency > MIN_FILLER_FREQUENCY and word.isalpha() and word not in language.common_words
            if stem(word) not in meaningful_stems
        )

    def augment(self, pair: TrainingPair, random: Random) -> TrainingPair:
        replacements = [[word] for word in pair.words]
        leaves = [node for node in pair.exr.walk() if node.span and node.children and not node.subtrees]
        span_counts = Counter(leaf.span for leaf in leaves)
        new_counts: dict[Span, str] = {}
        for span, leaf in {leaf.span: leaf for leaf in leaves if leaf.span}.items():
            words = original_words = pair.words[slice(*span)]
            is_independent = pair.top and not pair.lossy and span_counts[span] == 1
            if leaf.label in self._menu.slots:
                words = self._rephrase_entity(leaf, words, random)
            elif is_independent and _is_plain_count(leaf, words) and random.random() < RECOUNT_PROBABILITY:
                new_counts[span] = str(random.randint(2, random.choice(MAX_COUNTS)))
                words = random.choice(((new_counts[span],), _spell_number(new_counts[span])))
            if words != original_words:
                replacements[slice(*span)] = [list(words), *([] for _ in original_words[1:])]
        insertions = self._add_noise(pair, replacements, leaves, random)

        new_words: list[str] = []
        ranges = []
        for index, replacement in enumerate(replacements):
            new_words += insertions.get(index, ())
            ranges.append((len(new_words), len(new_words) + len(replacement)))
            new_words += replacement

        def convert(span: Span) -> Span | None:
            start, stop = ranges[span[0]][0], ranges[span[1] - 1][1]
            return (start, stop) if start < stop else None

        exr = map_spans(_replace_counts(pair.exr, new_counts) if new_counts else pair.exr, convert)
        top = pair.top and map_spans(pair.top, convert)
        if top and not all(node.span for child in top.subtrees for node in child.walk()):
            return pair  # a node lost all its words
        return pair._replace(words=tuple(new_words), exr=exr, top=top)

    def _rephrase_entity(self, leaf: Tree, words: tuple[str, ...], random: Random) -> tuple[str, ...]:
        slot = self._menu.slots[leaf.label]
        phrases = entry.all_phrases if (entry := slot.entries.get(leaf.value)) else ()
        if tuple(map(stem, words)) not in map(_stem_phrase, phrases):
            return words  # a partial name, such as "green" in "green and red peppers"
        if random.random() < REPHRASE_PROBABILITY:
            words = tokenize_keys(random.choice(phrases))
        has_number = slot.many or leaf.label in self._menu.naming_slots or words[0].isdecimal()
        if has_number and words[-1].isalpha() and random.random() < REPHRASE_PROBABILITY / 2:
            words = (
                *words[:-1],
                *tokenize_keys((singularize if is_plural(words[-1]) else pluralize)(words[-1])),
            )
        respelled: list[str] = []
        for word in words:
            spellings = [_spell_number(word)] if word[0].isdecimal() else self._spellings.get(word)
            respelled += (
                random.choice(spellings) if spellings and random.random() < RESPELL_PROBABILITY else [word]
            )
        return tuple(respelled)

    def _add_noise(
        self, pair: TrainingPair, replacements: list[list[str]], leaves: list[Tree], random: Random
    ) -> dict[int, list[str]]:
        """Change `replacements` in place, and return the words to insert before each index."""
        rate = random.choice(NOISE_RATES)
        drops_punctuation = random.random() < UNPUNCTUATED_PROBABILITY
        entity_indices = {index for leaf in leaves if leaf.span for index in range(*leaf.span)}
        # The word after a negated entity ends the negation's scope, so it is never dropped.
        scope_ends = {node.span[1] for node in pair.exr.walk() if node.label == NOT and node.span}
        # Words before the first item are free to vary, unless they refuse something or make the turn an edit.
        items = pair.top.subtrees if pair.top and not pair.ongoing and not pair.lossy else ()
        starts_with_count = items and items[0].subtrees and items[0].subtrees[0].label == NUMBER
        preamble_length = items[0].span[0] if starts_with_count and items[0].span else 0
        insertions = {}
        for index, word in enumerate(pair.words):
            if index not in entity_indices:
                is_optional = word in _OPTIONAL_WORDS and index not in scope_ends and pair.top is not None
                if drops_punctuation if word in PUNCTUATION_KEYS else is_optional and random.random() < rate:
                    replacements[index] = []
                elif index < preamble_length and random.random() < 2 * rate:
                    replacements[index] = [random.choice(self._fillers)]
            if not entity_indices.issuperset((index - 1, index)) and random.random() < rate / 2:
                insertions[index] = [random.choice(self._fillers)]
            if replacements[index] and random.random() < rate:
                replacements[index] = _misspell(replacements[index], random)
        return insertions


def _misspell(words: list[str], random: Random) -> list[str]:
    if len(words) > 1 and "".join(words).isalpha() and random.random() < 0.3:
        return [words[0] + words[1], *words[2:]]
    word_index = random.randrange(len(words))
    word = words[word_index]
    if len(word) < MIN_TYPO_LENGTH or not word.isalpha():
        return words
    index = random.randrange(1, len(word) - 1)
    head, letter, tail = word[:index], word[index], word[index + 1 :]
    other_letter = random.choice("aeiou" if letter in "aeiouy" else ascii_lowercase)
    variants = (tail, 2 * letter + tail, other_letter + tail, tail[0] + letter + tail[1:], f" {letter}{tail}")
    return [*words[:word_index], *(head + random.choice(variants)).split(), *words[word_index + 1 :]]


def _is_plain_count(leaf: Tree, words: tuple[str, ...]) -> bool:
    return leaf.label == NUMBER and leaf.value != "1" and words in ((leaf.value,), _spell_number(leaf.value))


def _replace_counts(tree: Tree, new_counts: dict[Span, str]) -> Tree:
    if tree.label == NUMBER and tree.span in new_counts:
        return Tree(NUMBER, (new_counts[tree.span],), tree.span)
    children = (
        child if isinstance(child, str) else _replace_counts(child, new_counts) for child in tree.children
    )
    return Tree(tree.label, tuple(children), tree.span)


@cache
def _spell_number(digits: str) -> tuple[str, ...]:
    return tokenize_keys(str(get_inflect_engine().number_to_words(digits, andword="")))


_stem_phrase = cache(stem_phrase)
