"""Binding parser sources to a menu."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from app.engine.sources import LocalParser, ParserSource
from app.storage.files import StorageError
from app.storage.log import describe_error
from app.storage.phrases import apply_phrases, load_phrases
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.dialogue import Dialogue
from nlu.errors import InputError
from nlu.matching.lattice import Lattice
from nlu.matching.matcher import Matcher
from nlu.menu import DEFAULT_MENU, Menu, load_menu
from nlu.parsing import Parse
from nlu.registry import BASELINE_PARSER, get_parser_title, resolve_parser_names
from nlu.transcript import UncertainWord
from nlu.understanding import Understanding, understand

WARM_UP_ORDER_COUNT = 5


def open_menu(path: Path | None, warn: Callable[[str], None]) -> Menu:
    """Load the menu at `path`, or the default menu, with the user's taught phrases applied."""
    menu = load_menu(path or DEFAULT_MENU)
    try:
        return apply_phrases(menu, load_phrases(menu, warn))
    except StorageError as error:
        warn(f"Taught phrases are not in use: {error}")
        return menu


@dataclass(frozen=True)
class _BoundParser:
    """Adapts a ParserSource to the Parser interface for one menu."""

    source: ParserSource
    menu: Menu
    name: str = ""

    def parse(
        self, lattices: Sequence[Lattice], context: DialogueContext = NO_CONTEXT, **options: object
    ) -> list[Parse]:
        return self.source.parse(self.menu, lattices, context, **options) or []


class Engine:
    """Runs the baseline parser and then `others`, each if it is available. Thread-safe."""

    def __init__(self, menu: Menu, others: Sequence[ParserSource] = ()) -> None:
        self.menu = menu
        self.matcher = Matcher(menu)
        self.dialogue = Dialogue(menu)
        self._baseline = _BoundParser(LocalParser(BASELINE_PARSER, menu), menu)
        self._parsers = [self._baseline, *(_BoundParser(source, menu) for source in others)]

    def with_parsers(self, names: Sequence[str], get_source: Callable[[str], ParserSource | None]) -> Self:
        """Return a copy that runs the named parsers. The baseline still answers when none of them does."""
        sources = {
            name: self._baseline.source if name == BASELINE_PARSER else get_source(name) for name in names
        }
        engine = copy.copy(self)
        engine._parsers = [
            _BoundParser(source, self.menu, name) for name, source in sources.items() if source
        ]
        return engine

    def understand(
        self,
        texts: Sequence[str],
        context: DialogueContext | bool = NO_CONTEXT,
        spoken: bool = False,
        uncertain_words: Sequence[UncertainWord] = (),
    ) -> list[Understanding]:
        return understand(
            texts, self.matcher, self._parsers, context, spoken, uncertain_words, self._baseline
        )

    def preview(self, text: str, context: DialogueContext | bool = NO_CONTEXT) -> Understanding:
        """Parse a partial transcript with the baseline parser alone."""
        return understand([text], self.matcher, [self._baseline], context, spoken=True)[0]

    def warm_up(self) -> None:
        """Fill the lazily built tables of the matcher and the baseline parser."""
        examples = [each for group in self.menu.examples.values() for each in group]
        misspelled = f"two {next(iter(self.menu.items.values())).name} plese"  # loads the spelling list
        for text in [misspelled, *examples[:WARM_UP_ORDER_COUNT]]:
            with suppress(InputError):
                self.preview(text)

    def wait_until_ready(self) -> None:
        """Block until every parser is ready or has failed to load."""
        for parser in self._parsers:
            parser.source.wait()


def create_engine(
    menu: Menu, names: Sequence[str] | None, device: str, warn: Callable[[str], None]
) -> Engine:
    """Load the named parsers in this process. One that fails to load is reported and left out."""

    def load_parser(name: str) -> LocalParser | None:
        try:
            parser = LocalParser(name, menu, device)
        except Exception as error:
            warn(f"{get_parser_title(name)} could not be loaded and is left out. {describe_error(error)}")
            return None
        if parser.status.message:
            warn(parser.status.message)
        return parser

    engine = Engine(menu).with_parsers(resolve_parser_names(names), load_parser)
    engine.warm_up()
    return engine
