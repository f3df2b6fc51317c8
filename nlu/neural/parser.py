"""The base class of parsers that read words and write a tree, and are trained for one menu."""

from __future__ import annotations

import copy
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from nlu.confidence import Calibration
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.errors import InputError
from nlu.matching.lattice import Lattice, MentionType
from nlu.matching.matcher import Matcher
from nlu.matching.tokens import Token
from nlu.menu import Menu
from nlu.neural.checkpoint import load_checkpoint
from nlu.neural.grammar import OutputGrammar
from nlu.neural.linearization import END_ID, MAX_NUMBER, UNSUPPORTED_ID, OutputVocabulary
from nlu.neural.runtime import Precision, Runtime
from nlu.neural.words import (
    MAX_WORDS,
    PhraseRewriter,
    convert_to_character_spans,
    convert_top_to_word_ranges,
    list_menu_phrases,
    select_words,
)
from nlu.parsing import Notation, Parse, ParseStatus, Reading
from nlu.semantics import interpret_exr
from nlu.semantics.resolution import resolve
from nlu.trees import Span, Tree
from nlu.trees.top import decouple_top, insert_words


class Utterance(NamedTuple):
    words: Sequence[str]
    ongoing: bool
    draft: Sequence[int] = ()
    """Another parser's answer in this parser's notation. It may speed up decoding, and never changes it."""
    constrained: bool = True


class Decoding(NamedTuple):
    token_ids: Sequence[int]
    """In the OutputVocabulary, without a start token."""
    probability: float
    spans: Sequence[Span | None] = ()
    """For EXR, the word range of each token."""


def describe_training_menu(menu: Menu, vocabulary: OutputVocabulary) -> dict[str, Any]:
    """Return the checkpoint metadata that WordLevelParser reads."""
    return {"menu_name": menu.name, "menu_phrases": list_menu_phrases(menu), "symbols": vocabulary.symbols}


class WordLevelParser:
    name: ClassVar[str]
    notation: ClassVar[Notation]
    network_class: ClassVar[str]
    default_checkpoint: ClassVar[Path]
    calibration: ClassVar[Calibration]
    checkpoint_owner: ClassVar[str | None] = None
    """The parser named in the checkpoint, if several share one."""

    def __init__(
        self, menu: Menu, device: str = "auto", checkpoint: Path | None = None, precision: Precision = "fast"
    ) -> None:
        self.checkpoint = load_checkpoint(
            checkpoint or self.default_checkpoint, self.checkpoint_owner or self.name
        )
        self.version = self.checkpoint.version
        self.vocabulary = OutputVocabulary(self.checkpoint.metadata["symbols"])
        self.runtime = Runtime(self.checkpoint, self.network_class, device, precision)
        self._set_menu(menu)

    def decode(self, utterances: Sequence[Utterance]) -> list[Decoding]:
        raise NotImplementedError

    def with_menu(self, menu: Menu) -> Self:
        other = copy.copy(self)
        other._set_menu(menu)
        return other

    def parse(
        self,
        lattices: Sequence[Lattice],
        context: DialogueContext = NO_CONTEXT,
        drafts: Sequence[Reading | None] | None = None,
        constrained: bool = True,
    ) -> list[Parse]:
        start_time = time.perf_counter()
        if not self._rewriter:
            reason = (
                f"it was trained on the entries of the {self.checkpoint.metadata['menu_name']} menu; "
                f"`orderly train --parser {self.name} --menu FILE` trains it on another"
            )
            return [self._create_parse(ParseStatus.ABSTAINED, reason) for _ in lattices]
        words = [self._rewriter.rewrite(select_words(lattice.tokens)) for lattice in lattices]
        utterances = {
            index: self.create_utterance(each, context, drafts[index] if drafts else None, constrained)
            for index, each in enumerate(words)
            if len(each) <= MAX_WORDS
        }
        batch = list(utterances.values())
        outputs = self.runtime.call_with_fallback(lambda: self.decode(batch)) if batch else []
        decodings = dict(zip(utterances, outputs, strict=True))
        shared_seconds = (time.perf_counter() - start_time) / max(len(lattices), 1)
        parses = []
        for index, lattice in enumerate(lattices):
            start_time = time.perf_counter() - shared_seconds
            if index in decodings:
                parse = self._interpret_decoding(decodings[index], words[index], lattice, context)
            else:
                reason = f"the utterance is longer than its limit of {MAX_WORDS} words"
                parse = self._create_parse(ParseStatus.ABSTAINED, reason)
            parses.append(replace(parse, ms=1000 * (time.perf_counter() - start_time)))
        return parses

    def create_utterance(
        self,
        words: Sequence[Token],
        context: DialogueContext,
        draft: Reading | None,
        constrained: bool = True,
    ) -> Utterance:
        draft_ids: list[int] = []
        if draft and self.notation is Notation.EXR:
            draft_ids = self.vocabulary.linearize_exr(draft.exr)[0]
        elif draft:
            top = convert_top_to_word_ranges(draft.top, words)
            draft_ids = self.vocabulary.linearize_top(top, len(words), self.notation is Notation.DECOUPLED)
        return Utterance([word.key for word in words], bool(context), draft_ids, constrained)

    def _set_menu(self, menu: Menu) -> None:
        """Prices and phrases may differ from the training menu's. Item kinds and entries may not."""
        self._menu = menu
        self._matcher: Matcher | None = None  # only entity resolution needs one
        phrases, trained_phrases = list_menu_phrases(menu), self.checkpoint.metadata["menu_phrases"]
        self._rewriter = (
            PhraseRewriter(phrases, trained_phrases) if phrases.keys() == trained_phrases.keys() else None
        )
        self.grammar = OutputGrammar(menu, self.vocabulary)

    def _interpret_decoding(
        self, decoding: Decoding, words: Sequence[Token], lattice: Lattice, context: DialogueContext
    ) -> Parse:
        token_ids = decoding.token_ids
        if UNSUPPORTED_ID in token_ids or _has_unsupported_count(lattice):
            supported = "items, edits and commands" if self.notation is Notation.EXR else "new items"
            reason = f"it writes only {supported}, with counts up to {MAX_NUMBER}"
            return self._create_parse(ParseStatus.ABSTAINED, reason)
        raw_output = self.vocabulary.format_tokens(token_ids, [word.key for word in words])
        if not self.grammar.accepts(self.notation, len(words), token_ids):
            problem = "is ill-formed or invalid on this menu" if END_ID in token_ids else "is incomplete"
            return self._create_parse(ParseStatus.FAILED, f"the output {problem}", raw_output)
        spans = decoding.spans if self.notation is Notation.EXR else ()
        tree = convert_to_character_spans(self.vocabulary.build_tree(token_ids, spans), words)
        top = None
        if self.notation is not Notation.EXR:
            items = tuple(item for item in tree.subtrees if item.span)
            top = insert_words(Tree(tree.label, items, (0, len(lattice.text))), lattice.text)
            wordless_items = (item for item in tree.subtrees if not item.span)  # "pizza" in TOP-Decoupled
            top = replace(top, children=(*top.children, *wordless_items))
            raw_output = str(top if self.notation is Notation.TOP else decouple_top(top))
        try:
            if top:
                self._matcher = self._matcher or Matcher(self._menu)
                tree = resolve(top, self._matcher)
            reading = interpret_exr(tree, lattice, self._menu, context, top)
        except InputError as error:
            step = "entity resolution failed: " if top else ""
            return self._create_parse(ParseStatus.FAILED, f"{step}{error}", raw_output)
        reading = replace(reading, probability=decoding.probability, skipped=reading.unexplained)
        parse = self._create_parse(ParseStatus.ANSWERED, "", raw_output)
        return replace(parse, readings=(reading,), confidence=self.calibration.predict_confidence(reading))

    def _create_parse(self, status: ParseStatus, reason: str, raw_output: str = "") -> Parse:
        device = self.runtime.device.name
        return Parse(self.name, self.version, device, (), 0.0, 0.0, self.notation, status, reason, raw_output)


def _has_unsupported_count(lattice: Lattice) -> bool:
    """The vocabulary has no token for such a count, so any answer would have a wrong one."""
    numbers = (mention.find_candidate(MentionType.NUMBER) for mention in lattice.best_path)
    return any(each and each.value.isdecimal() and int(each.value[:10]) > MAX_NUMBER for each in numbers)
