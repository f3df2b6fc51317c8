"""The parsers' answers for the displayed utterance. Those that the turn lacks are computed on demand."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from app.engine.sources import LoadState, ParserStatus
from app.storage.log import describe_error
from app.ui.task_runner import TaskRunner
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.menu import Menu
from nlu.parsing import Parse, ParseStatus, Reading
from nlu.registry import PARSERS, get_parser_title
from nlu.trees import is_exact_match
from nlu.understanding import Understanding

GOLD = "Gold label"
"""The parser name under which an evaluation example's label is displayed."""

type ParseKey = tuple[str, bool]
"""A parser's name, and whether its decoding is constrained."""


@dataclass(frozen=True)
class DisplayedUtterance:
    understanding: Understanding
    menu: Menu
    context: DialogueContext | None = NO_CONTEXT
    """None if the utterance cannot be parsed again, as when its trees are carts."""
    is_spoken: bool = False
    applied_reading: Reading | None = None
    """The reading that went into the cart."""
    can_apply: bool = False
    is_provisional: bool = False
    gold: Parse | None = None


@dataclass(frozen=True)
class ParserAnswer:
    name: str
    parse: Parse | None = None
    rank: int = 0
    note: str = ""
    """Why there is no reading, or which parser this one stands in for."""
    is_unconstrained: bool = False

    @property
    def title(self) -> str:
        return get_parser_title(self.name)

    @property
    def reading(self) -> Reading | None:
        return self.parse.readings[self.rank] if self.parse and self.parse.readings else None

    @property
    def has_failed_output(self) -> bool:
        return bool(self.parse and self.parse.status is ParseStatus.FAILED and self.parse.raw_output)

    def matches(self, reading: Reading | None) -> bool:
        return bool(self.reading and reading and is_exact_match(self.reading.exr, reading.exr))


class AnswerStore(QObject):
    changed = Signal()

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__(tasks)
        self.utterance: DisplayedUtterance | None = None
        self._tasks = tasks
        self._statuses: dict[str, ParserStatus] = {}
        self._parses: dict[ParseKey, Parse] = {}
        self._requests: dict[ParseKey, None] = {}
        self._is_running = False
        tasks.parser_status_changed.connect(self._on_parser_status)

    def set_utterance(self, utterance: DisplayedUtterance) -> None:
        previous, understanding = self.utterance, utterance.understanding
        if not (previous and previous.understanding.parses is understanding.parses):
            parses = (*understanding.unanswered, *understanding.parses, *filter(None, [utterance.gold]))
            self._parses, self._requests = {(parse.parser, True): parse for parse in parses}, {}
        self.utterance = utterance

    def get_answer(self, name: str, constrained: bool = True) -> ParserAnswer:
        """Return what is known now. If the parse is missing, request it; `changed` follows."""
        assert self.utterance
        constrained = constrained or name not in PARSERS or "constrained" not in PARSERS[name].options
        title, parse = get_parser_title(name), self._parses.get((name, constrained))
        if parse:
            verb = "abstains" if parse.status is ParseStatus.ABSTAINED else "has no answer"
            note = "" if parse.readings else f"{title} {verb}: {parse.reason.rstrip('.')}."
            return ParserAnswer(name, parse, 0, note, not constrained)
        status = self._statuses.get(name)
        if status and status.state is LoadState.FAILED:
            return ParserAnswer(name, note=status.message)
        if self.utterance.is_provisional:
            return ParserAnswer(name, note=f"{title} answers when the sentence is complete.")
        if self.utterance.context is None:
            return ParserAnswer(name, note=f"{title} was not part of this evaluation.")
        self._requests[name, constrained] = None
        self._run_next_request()
        is_ready = status and status.state is LoadState.READY
        return ParserAnswer(name, note=f"{title} is {'parsing' if is_ready else 'loading'}…")

    def _on_parser_status(self, status: ParserStatus) -> None:
        self._statuses[status.parser] = status
        if self.utterance and (status.parser, True) not in self._parses:
            self.changed.emit()

    def _run_next_request(self) -> None:
        """Requests run one at a time, so a burst of turns starts no more than one thread."""
        if self._is_running or not self._requests or not (utterance := self.utterance):
            return
        key = name, constrained = next(iter(self._requests))
        parses = self._parses
        options: dict[str, object] = {} if constrained else {"constrained": False}

        def store_parse(results: list[Parse], reason: str = "it did not answer") -> None:
            self._is_running = False
            failure = Parse(name, "", "", (), 0, 0, status=ParseStatus.FAILED, reason=reason)
            parses[key] = next((parse for parse in results if parse.parser == name), failure)
            if parses is self._parses:
                self._requests.pop(key, None)
                self.changed.emit()
            self._run_next_request()

        self._is_running = True
        assert utterance.context is not None
        text, context, session = utterance.understanding.text, utterance.context, self._tasks.session
        self._tasks.run_in_background(
            lambda: session.run_parsers([name], text, context, utterance.is_spoken, **options),
            store_parse,
            lambda error: store_parse([], describe_error(error)),
        )
