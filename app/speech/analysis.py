"""The properties of a transcript, as an order from one menu, that recognition decisions depend on."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from app.speech.language_model import EXCLUSION_WORDS, OrderLanguageModel, ScoredToken
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.errors import InputError
from nlu.inflection import pluralize
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import ON_MENU_TYPES, Mention, MentionType
from nlu.matching.matcher import Matcher
from nlu.matching.normalization import MISSPELLING_PENALTY
from nlu.matching.tokens import tokenize_keys
from nlu.menu import Menu
from nlu.parsing import Reading
from nlu.pcfg import PcfgParser
from nlu.trees import Span, Tree

WORD = re.compile(r"[\w'’]+")
NEGATIONS = EXCLUSION_WORDS | {"no", "not", "dont", "remove", "cancel"}
_TEENS = ("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
CONFUSABLE_NUMBERS = dict(zip(_TEENS + _TENS, _TENS + _TEENS, strict=True))
_MAX_ANSWER_WORDS = 4
_NEGATION_TERM = "not"


class Term(NamedTuple):
    """A mention or a negation: a part of a transcript that affects the cart."""

    span: Span
    type: MentionType | None
    value: str


class MenuLanguage:
    """The matcher, parser and language model of one menu."""

    def __init__(self, menu: Menu) -> None:
        self.menu, self.matcher, self.parser = menu, Matcher(menu), PcfgParser(menu)
        self.language_model = OrderLanguageModel(menu)
        self.phrases = list(dict.fromkeys(_iterate_phrases(menu)))
        self.words = {key for phrase in self.phrases for key in tokenize_keys(phrase)}
        _ = self.analyze_text("qwxz").flaw_spans  # loads the lazy tables before the first real order

    def analyze_text(self, text: str, context: DialogueContext = NO_CONTEXT) -> TranscriptAnalysis:
        return TranscriptAnalysis(text, self, context)


class TranscriptAnalysis:
    """Properties are lazy, because most rescoring candidates are discarded before they are parsed."""

    def __init__(self, text: str, language: MenuLanguage, context: DialogueContext) -> None:
        self.text, self._language, self._context = text, language, context
        self._lattice = language.matcher.match(text, spoken=True)

    @cached_property
    def scored_tokens(self) -> list[ScoredToken]:
        return self._language.language_model.score_tokens(self._lattice)

    @cached_property
    def terms(self) -> list[Term]:
        """In text order. A count of one is omitted, since it is the default."""
        tokens, terms = self._lattice.tokens, []
        for mention in self._lattice.best_path:
            mention_type, _, value = mention.candidates[0]
            is_default = mention_type is MentionType.NUMBER and value == "1"
            if not is_default and mention_type not in (MentionType.UNKNOWN, MentionType.SLOT):
                name = "" if mention_type is MentionType.FOOD else value or mention.candidates[0].label
                terms.append(Term(mention.span, mention_type, name))
        terms += [
            Term((token.start, token.end), None, _NEGATION_TERM) for token in tokens if token.key in NEGATIONS
        ]
        return sorted(terms, key=lambda term: term.span)

    @property
    def signature(self) -> tuple[str, ...]:
        """Equal for transcripts that differ only in words without an effect on the cart."""
        return tuple(term.value for term in self.terms)

    @property
    def menu_values(self) -> set[str]:
        return {term.value for term in self.terms if term.type in ON_MENU_TYPES}

    @property
    def negation_count(self) -> int:
        return sum(term.type is None for term in self.terms)

    @property
    def confusable_counts(self) -> list[re.Match[str]]:
        """Words of counts such as "fifteen" and "fifty". Those in names, such as "sixteen ounce", are not."""
        spans = [term.span for term in self.terms if term.type is MentionType.NUMBER]
        return [
            word
            for span in spans
            for word in WORD.finditer(self.text, *span)
            if word[0].lower() in CONFUSABLE_NUMBERS
        ]

    @property
    def approximate_spans(self) -> list[Span]:
        """Mentions that the matcher found by spelling or phonetic correction."""
        return [mention.span for mention in self._lattice.best_path if _is_approximate(mention)]

    @cached_property
    def _unexplained_spans(self) -> list[Span]:
        """Words that are neither in a mention nor common in orders."""
        known = (
            mention for mention in self._lattice.best_path if not mention.find_candidate(MentionType.UNKNOWN)
        )
        matched = {index for mention in known for index in range(mention.start, mention.stop)}
        return [
            (token.start, token.end)
            for index, token in enumerate(self._lattice.tokens)
            if index not in matched and len(token.key) > 2 and token.key not in load_vocabulary().common_words
        ]

    @cached_property
    def _skipped_spans(self) -> list[Span]:
        """Mentions that the parser could not use."""
        if not self._reading:
            return [(0, len(self.text))]
        articles = load_vocabulary().articles
        return [span for span in self._reading.skipped if not articles.issuperset(self._get_keys(span))]

    @cached_property
    def _unnamed_item_spans(self) -> list[Span]:
        """For each item that lacks a value of its naming slot, the span of its details."""
        items = self._reading.order.subtrees if self._reading else ()
        details = (
            [node.span for node in item.walk() if node.span] for item in items if self._lacks_name(item)
        )
        return [(min(spans)[0], max(end for _, end in spans)) for spans in details if spans]

    @cached_property
    def flaw_spans(self) -> list[Span]:
        """All spans that suggest a recognition error."""
        food_spans = [term.span for term in self.terms if term.type is MentionType.FOOD]
        spans = self.approximate_spans, self._unexplained_spans, self._skipped_spans, self._unnamed_item_spans
        return sorted({*food_spans, *(span for group in spans for span in group)})

    @property
    def flawed_phrases(self) -> list[str]:
        return [self.text[slice(*span)].lower() for span in self.flaw_spans]

    @property
    def completes_turn(self) -> bool:
        """Whether the text is a short answer to the open question, or ends with a fully specified item."""
        if self.flaw_spans or not self._reading:
            return False
        keys = tokenize_keys(self.text)
        if self._context.question and len(WORD.findall(self.text)) <= _MAX_ANSWER_WORDS:
            return bool(self.terms or {"yes", "yeah"}.intersection(keys))
        items = self._reading.order.subtrees
        return self._is_specified(items[-1]) if items else bool(self._reading.exr.children)

    @cached_property
    def _reading(self) -> Reading | None:
        try:
            return self._language.parser.parse([self._lattice], self._context)[0].best
        except InputError:  # the pipeline reports it if this text is submitted
            return None

    def _get_keys(self, span: Span) -> tuple[str, ...]:
        return tuple(tokenize_keys(self.text[slice(*span)]))

    def _lacks_name(self, item: Tree) -> bool:
        kind = self._language.menu.items.get(item.label)
        return bool(kind and kind.named_by) and self._language.menu.naming_slots.isdisjoint(_get_labels(item))

    def _is_specified(self, item: Tree) -> bool:
        """Whether it has its required slots, and an add-on if its kind takes any."""
        menu, labels = self._language.menu, _get_labels(item)
        if not (kind := menu.items.get(item.label)):
            return False
        addon_slots = {label for label in kind.slots if menu.slots[label].many}
        return labels.issuperset(kind.required) and (not addon_slots or not labels.isdisjoint(addon_slots))


def _is_approximate(mention: Mention) -> bool:
    return mention.score <= MISSPELLING_PENALTY and mention.find_candidate(*ON_MENU_TYPES) is not None


def _get_labels(item: Tree) -> set[str]:
    return {node.label for node in item.walk()}


def _iterate_phrases(menu: Menu) -> Iterator[str]:
    """Yield every phrase of the menu, and the plurals of those that take a count."""
    entries = ((slot, entry) for slot, _, entry in menu.iter_entries())
    for label, entity in (*menu.items.items(), *entries):
        yield from entity.all_phrases
        if label in menu.items or label in menu.naming_slots:
            yield from map(pluralize, entity.all_phrases)
