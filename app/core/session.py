"""One conversation at a time, as both the window and the terminal run it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Concatenate, Self
from uuid import uuid4

from app.core.parser_worker import ParserWorker
from app.engine import Engine, open_menu
from app.engine.sources import LoadState, ParserStatus
from app.storage.files import StorageError
from app.storage.log import describe_error
from app.storage.open_cart import OpenCartStore
from app.storage.phrases import TaughtPhrase, add_phrase, remove_phrase
from nlu.cart import read_cart, write_cart
from nlu.context import DialogueContext
from nlu.dialogue import Conversation, Dialogue, Turn
from nlu.errors import InputError
from nlu.menu import DEFAULT_MENU, Menu
from nlu.parsing import Parse
from nlu.registry import BASELINE_PARSER, resolve_parser_names
from nlu.transcript import UncertainWord

MAX_EARLIER_TURNS = 50
"""The number of an order's utterances that are kept for a flag."""


@dataclass(frozen=True)
class Exchange:
    """A turn, with everything that is needed to display, flag or restore it."""

    number: int
    """Selecting another reading gives a new exchange with the same number."""
    turn: Turn
    menu: Menu
    spoken: bool = False
    earlier: tuple[str, ...] = ()
    """The previous utterances of the same order."""
    parser: str = ""
    """The parser whose reading was applied to the cart."""
    rank: int = 0
    """The index of that reading in the parser's readings."""
    earlier_replies: tuple[str, ...] = ()
    order_id: str = ""


@dataclass(frozen=True)
class MenuOpened:
    """Emitted at the start, on switching menus and after teaching. `state` may hold a recovered cart."""

    menu: Menu
    path: Path
    state: Conversation


@dataclass(frozen=True)
class Notice:
    message: str


Event = Exchange | MenuOpened | ParserStatus | Notice


@dataclass(frozen=True)
class _OrderHistory:
    utterances: tuple[str, ...] = ()
    replies: tuple[str, ...] = ()
    order_id: str = field(default_factory=lambda: f"o{uuid4().hex[:12]}")
    """Starts with a letter, because a spreadsheet would read 123e45 as a number."""


class Session:
    """Runs requests in order on its own thread, so that no method that returns a future blocks.

    Results and errors are also emitted as events, on any thread.
    """

    def __init__(
        self,
        menu: Path | None = None,
        device: str = "auto",
        on_event: Callable[[Event], None] = lambda _: None,
        recover: bool = True,
        parsers: Sequence[str] | None = None,
    ) -> None:
        self.state = Conversation()
        self.parser_names = resolve_parser_names(parsers)
        self._on_event = on_event
        self._closed = threading.Event()
        self.parser_worker = ParserWorker(device, self._emit)
        self._open_cart = OpenCartStore() if recover else None
        self._engine: Engine | None = None
        self._menu_path = DEFAULT_MENU
        self._history = _OrderHistory()
        self._turn_numbers = count(1)
        self._save_failed = False
        self._executor = ThreadPoolExecutor(1, "session")
        self.started = self._enqueue(lambda: self._start(menu))

    @property
    def engine(self) -> Engine:
        """The engine of the current menu, for use on other threads. Blocks until the first menu is open."""
        if self._engine is None:
            self.started.result()
        assert self._engine is not None
        return self._engine

    def load_engine(self, names: Sequence[str], **options: object) -> Engine:
        """Block until the named parsers are loaded, and return an engine of them. Turns are unaffected."""
        engine = self._attach_parsers(self.engine, names, **options)
        engine.wait_until_ready()
        return engine

    def run_parsers(
        self,
        names: Sequence[str],
        text: str,
        context: DialogueContext,
        spoken: bool = False,
        **options: object,
    ) -> list[Parse]:
        """Return the named parsers' parses, answered or not, for display. Blocks while they load."""
        (understanding,) = self.load_engine(names, **options).understand([text], context, spoken)
        return [parse for name in names if (parse := understanding.get_parse(name))]

    def submit_utterance(
        self, text: str, spoken: bool = False, uncertain_words: Sequence[UncertainWord] = ()
    ) -> Future[Exchange]:
        def process() -> Exchange:
            turn = self._process_utterance(text, self.state, spoken, uncertain_words)
            return self._publish_turn(turn, next(self._turn_numbers), self._history, spoken)

        return self._enqueue(process)

    def resubmit_utterance(self, exchange: Exchange, text: str) -> Future[Exchange]:
        """Replace the turn of `exchange` by one with a corrected `text`."""

        def process() -> Exchange:
            self._check_menu(exchange)
            turn = self._process_utterance(text, exchange.turn.before, exchange.spoken)
            history = _OrderHistory(exchange.earlier, exchange.earlier_replies, exchange.order_id)
            return self._publish_turn(turn, exchange.number, history, exchange.spoken)

        return self._enqueue(process)

    def select_reading(self, exchange: Exchange, parse: Parse, rank: int = 0) -> Future[Exchange]:
        """Replace the turn of `exchange` by one with `parse.readings[rank]`."""

        def process() -> Exchange:
            turn = self.engine.dialogue.retake(self._check_menu(exchange).turn, parse.readings[rank])
            return self._publish(replace(exchange, turn=turn, parser=parse.parser, rank=rank))

        return self._enqueue(process)

    def run_action[**Arguments](
        self,
        action: Callable[Concatenate[Dialogue, Conversation, Arguments], Turn],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Future[Exchange]:
        """Take a turn by key or mouse, such as `run_action(Dialogue.remove_line, 0)`."""

        def process() -> Exchange:
            turn = action(self.engine.dialogue, self.state, *args, **kwargs)
            return self._publish_turn(turn, next(self._turn_numbers), self._history)

        return self._enqueue(process)

    def restore_exchange(self, exchange: Exchange) -> Future[Exchange]:
        """Continue from the state after an earlier turn."""
        return self._enqueue(lambda: self._publish(self._check_menu(exchange)))

    def switch_menu(self, path: Path | None) -> Future[MenuOpened]:
        """Open a menu, keeping the cart if its path or name is the same. An invalid file changes nothing."""

        def process() -> MenuOpened:
            previous_menu, previous_path = self.engine.menu, self._menu_path.resolve()
            self._open_menu(path)
            if self._menu_path.resolve() != previous_path and self.engine.menu.name != previous_menu.name:
                self._reset_conversation()
            elif self.engine.menu.version != previous_menu.version:
                self._migrate_cart()
            return self._emit_menu_opened()

        return self._enqueue(process)

    def start_order(self) -> Future[None]:
        """Discard the conversation, including its undo history."""
        return self._enqueue(self._reset_conversation)

    def add_phrase(self, phrase: TaughtPhrase) -> Future[MenuOpened]:
        return self._enqueue(lambda: self._update_phrases(add_phrase, phrase))

    def remove_phrase(self, phrase: TaughtPhrase) -> Future[MenuOpened]:
        return self._enqueue(lambda: self._update_phrases(remove_phrase, phrase))

    def reload_parsers(self) -> Future[None]:
        """Reload the neural parsers, after a checkpoint changed or a load failed."""
        return self._enqueue(self.parser_worker.reload)

    def close(self) -> None:
        """Cancel queued requests and end the worker process. No event is emitted afterwards."""
        self._closed.set()
        self.parser_worker.close()  # first, since the session's thread may be blocked on it
        self._executor.shutdown(cancel_futures=True)
        if self._open_cart:
            self._open_cart.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _enqueue[Result](self, job: Callable[[], Result]) -> Future[Result]:
        def run_job() -> Result:
            try:
                return job()
            except Exception as error:
                self._emit_notice(describe_error(error))
                raise

        return self._executor.submit(run_job)

    def _emit(self, event: Event) -> None:
        if not self._closed.is_set():
            self._on_event(event)

    def _emit_notice(self, message: str) -> None:
        self._emit(Notice(message))

    def _emit_menu_opened(self) -> MenuOpened:
        opened = MenuOpened(self.engine.menu, self._menu_path, self.state)
        self._emit(opened)
        return opened

    def _start(self, path: Path | None) -> MenuOpened:
        try:
            self._open_menu(path)
        except InputError as error:
            if path is None:
                raise
            self._emit_notice(f"{error}. The default menu is open instead.")
            self._open_menu(None)
        if self._open_cart and (
            state := self._open_cart.recover_order(self.engine.dialogue, self.engine.menu)
        ):
            self.state = state
            self._emit_notice("The cart that was open when Orderly stopped is back.")
        opened = self._emit_menu_opened()
        self._emit(ParserStatus(BASELINE_PARSER, LoadState.READY, device="cpu"))
        self.engine.warm_up()
        self.engine.dialogue.warm_up()
        return opened

    def _open_menu(self, path: Path | None) -> None:
        self._engine = self._attach_parsers(Engine(open_menu(path, self._emit_notice)), self.parser_names)
        self._menu_path = path or DEFAULT_MENU

    def _attach_parsers(self, engine: Engine, names: Sequence[str], **options: object) -> Engine:
        return engine.with_parsers(
            names, lambda name: self.parser_worker.get_source(name, engine.menu, **options)
        )

    def _update_phrases(self, update: Callable[[TaughtPhrase], None], phrase: TaughtPhrase) -> MenuOpened:
        update(phrase)
        self._open_menu(self._menu_path)
        return self._emit_menu_opened()

    def _migrate_cart(self) -> None:
        """Keep the lines that the edited menu still allows. The undo history may not be valid on it."""
        lines = []
        for line in self.state.cart:
            try:
                read_cart(write_cart((line,)), self.engine.menu)
                lines.append(line)
            except InputError as error:
                self._emit_notice(f"A line was removed from the cart, because the menu changed: {error}")
        state = self.state
        self.state = self.engine.dialogue.restore(tuple(lines), state.details, state.notes, state.allergies)
        self._save_order()

    def _reset_conversation(self) -> None:
        self.state, self._history = Conversation(), _OrderHistory()
        self._save_order()

    def _process_utterance(
        self, text: str, state: Conversation, spoken: bool, uncertain_words: Sequence[UncertainWord] = ()
    ) -> Turn:
        (understanding,) = self.engine.understand([text], state.context, spoken, uncertain_words)
        return self.engine.dialogue.step(state, understanding)

    def _check_menu(self, exchange: Exchange) -> Exchange:
        if exchange.menu.name != self.engine.menu.name:
            raise InputError(f"That turn belongs to the {exchange.menu.name} menu")
        return exchange

    def _publish_turn(
        self, turn: Turn, number: int, history: _OrderHistory, spoken: bool = False
    ) -> Exchange:
        if turn.starts_new_order:
            history = _OrderHistory()  # the previous customer's words must not reach this one's flags
        parser = turn.understanding.chosen.parser if turn.understanding else ""
        return self._publish(
            Exchange(
                number,
                turn,
                self.engine.menu,
                spoken,
                history.utterances,
                parser,
                0,
                history.replies,
                history.order_id,
            )
        )

    def _publish(self, exchange: Exchange) -> Exchange:
        turn, utterances, replies = exchange.turn, exchange.earlier, exchange.earlier_replies
        if turn.understanding:
            utterances = (*utterances, turn.understanding.text)[-MAX_EARLIER_TURNS:]
            replies = (*replies, turn.reply.text)[-MAX_EARLIER_TURNS:]
        is_cleared = turn.starts_new_order and bool(turn.before.cart) and not turn.state.cart
        if is_cleared or turn.receipt:  # whoever speaks next may be another customer
            self._history = _OrderHistory()
        else:
            self._history = _OrderHistory(utterances, replies, exchange.order_id)
        self.state = turn.state
        self._emit(exchange)  # before the disk write, so that the cart is drawn at once
        self._save_order()
        return exchange

    def _save_order(self) -> None:
        try:
            if self._open_cart:
                self._open_cart.save_order(self.state, self.engine.menu)
            self._save_failed = False
        except StorageError as error:
            if not self._save_failed:
                self._emit_notice(
                    f"{error}. Ordering continues, but the cart cannot be recovered after a crash."
                )
            self._save_failed = True
