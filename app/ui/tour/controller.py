"""Runs the guided tour. Each step is a live order; ending the tour restores the previous state."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal, NamedTuple

from PySide6.QtCore import QObject

from app.core.session import Exchange, Session
from app.feedback.capture import create_flag
from app.feedback.flag import Flag
from app.feedback.suggestions import suggest_phrases
from app.storage.phrases import TaughtPhrase, remove_phrase
from app.ui.commands import Commands, connect_action, get_checked_name
from app.ui.evaluation.runs import list_builtin_sets
from app.ui.flags.controller import FlagController
from app.ui.order.controller import OrderController
from app.ui.order.page import OrderPage
from app.ui.task_runner import TaskRunner
from app.ui.trees.notation import DEFAULT_VIEW
from app.ui.widgets.theme import ASSET_DIRECTORY
from nlu.dialogue import Conversation
from nlu.evaluation import evaluate
from nlu.registry import DEFAULT_PARSERS, PARSERS

FLAG_NOTE = "Made by the guided tour, which deletes it when it ends."


@dataclass(frozen=True)
class TourStep:
    """One table of tour.toml, which documents the fields."""

    title: str
    text: str
    utterances: list[str]
    view: str = DEFAULT_VIEW
    parsers: list[str] | None = None
    action: Literal["flag", "teach"] | None = None
    correction: str | None = None
    winner: Literal["left", "right"] | None = None


class _SavedState(NamedTuple):
    view: str
    parsers: list[str]
    turn: Exchange | None
    conversation: Conversation


@cache
def load_tour() -> tuple[str, list[TourStep]]:
    """Return the name of the tour's menu, and the steps whose parsers are in the registry."""
    content = tomllib.loads((ASSET_DIRECTORY / "tour.toml").read_text(encoding="utf-8"))
    steps = [TourStep(**fields) for fields in content["steps"]]
    return content["menu"], [step for step in steps if set(step.parsers or ()) <= PARSERS.keys()]


def select_winning_utterance(step: TourStep, parsers: Sequence[str], session: Session) -> str:
    """Return the step's first utterance that only its winner parses correctly, or else its last.

    The choice is made at run time, since fine-tuning and new checkpoints change who wins.
    """
    engine, (winner, loser) = (
        session.load_engine(parsers),
        parsers if step.winner == "left" else parsers[::-1],
    )
    examples = {
        example.text: example
        for evaluation_set in list_builtin_sets(engine.menu)
        for example in evaluation_set.load_examples()
    }
    outcomes = evaluate((examples[text] for text in step.utterances), engine)
    wins = (outcome for outcome in outcomes if outcome.correct.get(winner) and not outcome.correct.get(loser))
    return next((outcome.example.text for outcome in wins), step.utterances[-1])


class TourController(QObject):
    def __init__(
        self,
        tasks: TaskRunner,
        commands: Commands,
        page: OrderPage,
        orders: OrderController,
        flags: FlagController,
    ) -> None:
        super().__init__(page)
        self._tasks, self._commands, self._page, self._orders, self._flags = (
            tasks,
            commands,
            page,
            orders,
            flags,
        )
        self.step_index: int | None = None
        self._saved: _SavedState | None = None
        self._flag: Flag | None = None
        self._phrases: list[TaughtPhrase] = []
        connect_action(commands.next_tour_step, partial(self._move, 1))
        connect_action(commands.previous_tour_step, partial(self._move, -1))
        page.tour.stop_requested.connect(self.stop)
        tasks.menu_opened.connect(self._stop_if_menu_changed)
        tasks.closing.connect(partial(self._discard_teaching, is_closing=True))

    def stop(self, restores_order: bool = True) -> None:
        if not (saved := self._saved):
            return
        self.step_index = self._saved = None
        self._page.tour.hide()
        self._discard_teaching()
        self._commands.views[saved.view].setChecked(True)
        self._page.comparison.select_parsers(saved.parsers)
        if not restores_order:
            return
        if saved.turn:
            self._tasks.session.restore_exchange(saved.turn)
        elif saved.conversation.cart:  # recovered at startup, so there is no turn to return to
            self._tasks.session.run_action(
                lambda dialogue, _: dialogue.set_cart(saved.conversation, saved.conversation.cart)
            )
        else:
            self._orders.start_order()

    def _stop_if_menu_changed(self) -> None:
        if self._saved and self._tasks.menu and self._tasks.menu.name != load_tour()[0]:
            self.stop(restores_order=False)

    def _move(self, offset: int) -> None:
        menu_name, steps = load_tour()
        if self.step_index is None and offset < 0:
            return
        if not self._tasks.menu or self._tasks.menu.name != menu_name:
            self._tasks.error_reported.emit(
                f"The tour uses the {menu_name} menu: File → Built-in menus opens it."
            )
            return
        self._commands.pages["Order"].trigger()
        self._saved = self._saved or _SavedState(
            get_checked_name(self._commands.views),
            self._page.comparison.turn_parsers,
            self._orders.latest_turn,
            self._orders.state,
        )
        index = 0 if self.step_index is None else max(0, self.step_index + offset)
        if index == len(steps):
            self.stop()
            return
        self.step_index, step = index, steps[index]
        self._page.tour.show_step(step.title, step.text, index, len(steps))
        self._commands.views[step.view].setChecked(True)
        parsers = step.parsers or [DEFAULT_PARSERS[0], DEFAULT_PARSERS[-1]]
        self._page.comparison.select_parsers(parsers)
        if step.action == "flag":
            self._discard_teaching()
        if step.action == "teach" and (flag := self._flag) and not self._phrases:
            suggest = partial(suggest_phrases, flag, self._tasks.session.engine)
            self._tasks.run_in_background(suggest, partial(self._teach_phrases, index))
        elif step.winner:
            select = partial(select_winning_utterance, step, parsers, self._tasks.session)
            self._tasks.run_in_background(select, lambda text: self._submit_utterances(index, [text]))
        else:
            self._submit_utterances(index)

    def _submit_utterances(self, index: int, texts: Sequence[str] = ()) -> None:
        if index != self.step_index:
            return
        step = load_tour()[1][index]
        self._tasks.session.start_order()  # not through the controller, which would show the welcome panel
        futures = [self._tasks.session.submit_utterance(text) for text in texts or step.utterances]
        if step.action == "flag":
            self._tasks.watch_future(futures[-1], partial(self._add_flag, index))

    def _add_flag(self, index: int, exchange: Exchange) -> None:
        if self.step_index is None or self._flag:
            return
        correction = load_tour()[1][index].correction
        self._flag = create_flag(exchange, correction=correction, note=FLAG_NOTE, wrong=("cart",))
        self._flags.add(self._flag, None, lambda _: self._tasks.info_reported.emit("Flagged and corrected."))
        if self.step_index == index + 1:  # the user advanced before this turn completed
            self._move(0)

    def _teach_phrases(self, index: int, phrases: list[TaughtPhrase]) -> None:
        if self.step_index == index:
            self._phrases = phrases
            for phrase in phrases:
                self._tasks.session.add_phrase(phrase)
            self._submit_utterances(index)

    def _discard_teaching(self, is_closing: bool = False) -> None:
        """Delete the flag and the phrases that the tour stored, so that it can be repeated."""
        if self._flag:
            self._tasks.run_io(partial(self._flags.store.delete, [self._flag.id]))
            self._flags.reload_flags()
        for phrase in self._phrases:
            if is_closing:  # the session drops its queue when it closes
                self._tasks.run_io(partial(remove_phrase, phrase))
            else:
                self._tasks.session.remove_phrase(phrase)
        self._flag, self._phrases = None, []
