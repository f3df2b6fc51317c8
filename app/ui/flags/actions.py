"""Connects flags to the open order: flagging a turn, fixing the cart, teaching a word and scoring parsers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from app.core.session import Exchange
from app.feedback.capture import create_flag, create_outcome_flag
from app.feedback.cart_patch import patch_cart
from app.feedback.flag import Flag
from app.feedback.replay import compute_recorded_carts
from app.storage.phrases import TaughtPhrase
from app.ui.flags.controller import FlagController
from app.ui.flags.editor import FlagEditor
from app.ui.flags.phrase_dialog import PhraseDialog
from app.ui.order.controller import OrderController
from app.ui.status_line import StatusLine
from app.ui.task_runner import TaskRunner
from nlu.cart import read_cart, write_cart
from nlu.dialogue import Conversation, Dialogue, Turn
from nlu.errors import InputError
from nlu.evaluation import Outcome, Score, build_initial_state
from nlu.menu import Menu
from nlu.trees import is_exact_match, read_order


class FlagActions(QObject):
    editor_opened = Signal(object)
    """Carries a `FlagEditor` for the order page to embed."""
    scores_changed = Signal()

    def __init__(
        self,
        window: QWidget,
        tasks: TaskRunner,
        controller: FlagController,
        order_controller: OrderController,
        status_line: StatusLine,
    ) -> None:
        super().__init__(window)
        self._window, self._tasks, self._controller = window, tasks, controller
        self._order_controller, self._status_line = order_controller, status_line
        self._flag_ids: dict[object, str] = {}  # by the key of the flagged turn or evaluation error
        self._pending_keys: set[object] = set()
        self._live_carts: dict[str, str] = {}  # by flag id: the cart that the flag's turn or last fix left
        self._parser_results: dict[str, dict[str, bool]] = {}  # by flag id, then by parser
        self._editor: FlagEditor | None = None
        controller.flag_updated.connect(self._score_parsers)
        controller.changed.connect(self.scores_changed)

    @property
    def scores(self) -> dict[str, Score]:
        """Each parser's score on the flags corrected since launch."""
        scores: dict[str, Score] = {}
        for flag_id, results in self._parser_results.items():
            for name, is_correct in results.items() if flag_id in self._controller.flags_by_id else ():
                score = scores.get(name, Score())
                scores[name] = Score(score.correct + is_correct, score.total + 1)
        return scores

    def get_flag(self, exchange: Exchange) -> Flag | None:
        return self._controller.flags_by_id.get(self._flag_ids.get(_get_turn_key(exchange), ""))

    def flag_result(self, speech_model: str | None, then_edit: bool = False) -> None:
        """Flag the displayed turn, unless it already has a flag."""
        if (exchange := self._order_controller.displayed_utterance) is None:
            return
        flag = create_flag(exchange, speech_model=speech_model if exchange.spoken else None)
        if exchange.number:  # a replayed flag has none, and is no part of the open order
            self._live_carts[flag.id] = flag.cart_after
        self._add_once(_get_turn_key(exchange), flag, exchange.number, then_edit)

    def flag_outcome(self, outcome: Outcome, menu: Menu) -> None:
        """Flag an evaluation error, with its label as the correction."""

        def build_flag() -> Flag:
            state = build_initial_state(outcome.example, self._tasks.session.engine)
            return create_outcome_flag(outcome, menu, str(write_cart(state.cart)))

        self._tasks.run_in_background(build_flag, partial(self._add_once, (menu.name, outcome.example)))

    def open_editor(self, flag: Flag, embed: Callable[[FlagEditor], object] | None = None) -> None:
        """Pass an editor of `flag` to `embed`, or else emit `editor_opened`. At most one editor is open."""
        if not self.close_editor():
            self._status_line.show_error("Save or cancel the flag that you are editing first.")
            return
        editor = FlagEditor(self._controller.flags_by_id.get(flag.id, flag), self._tasks, self._controller)
        self._editor = editor
        editor.finished.connect(self._release_editor)
        editor.saved.connect(self._finish_editing)
        if self._is_in_open_order(flag):
            cart = write_cart(self._order_controller.state.cart)
            editor.offer_cart_fix(is_exact_match(cart, read_order(self._live_carts[flag.id])))
        (embed or self.editor_opened.emit)(editor)

    def close_editor(self) -> bool:
        """Close the editor unless it has unsaved changes, and return whether none is open."""
        if self._editor and not self._editor.has_changes:
            self._editor.reject()
        return self._editor is None

    def replay_flag(self, flag: Flag, on_success: Callable[[Exchange], object]) -> None:
        def replay() -> Exchange:
            engine, example = self._tasks.session.engine, flag.example
            if flag.menu != engine.menu.name:
                raise InputError(f"Open the {flag.menu} menu to replay this flag")
            state = build_initial_state(example, engine)
            (understanding,) = engine.understand([example.text], state.context, flag.spoken)
            turn = engine.dialogue.step(state, understanding)
            parser = understanding.chosen.parser
            return Exchange(0, turn, engine.menu, spoken=flag.spoken, earlier=example.earlier, parser=parser)

        self._tasks.run_in_background(replay, on_success)

    def teach_phrase(self, text: str) -> None:
        """Ask what `text` denotes, store the phrase, and parse the latest turn again if it has `text`."""

        def reparse(exchange: Exchange | None) -> None:
            understanding = exchange.turn.understanding if exchange else None
            is_latest = self._order_controller.is_live and exchange is self._order_controller.latest_turn
            if exchange and understanding and is_latest and text in understanding.text:
                self._tasks.session.resubmit_utterance(exchange, understanding.text)

        def add_phrase(phrase: TaughtPhrase) -> None:
            self._controller.add_phrases([phrase], partial(reparse, self._order_controller.latest_turn))

        if menu := self._tasks.menu:
            dialog = PhraseDialog(self._window, menu, text)
            dialog.phrase_entered.connect(add_phrase)
            dialog.open()

    def _add_once(self, key: object, flag: Flag, turn_number: int = 0, then_edit: bool = False) -> None:
        def announce(saved: Flag) -> None:
            self._pending_keys.discard(key)
            action = "" if then_edit else "Say what was wrong"
            self._status_line.show_info("Flagged.", action, partial(self.open_editor, saved))
            if then_edit:
                self.open_editor(saved)

        def report_error(error: BaseException) -> None:
            self._pending_keys.discard(key)
            self._tasks.report_error(error)

        if key in self._pending_keys:
            return
        if existing := self._controller.flags_by_id.get(self._flag_ids.get(key, "")):
            announce(existing)
            return
        self._pending_keys.add(key)
        self._flag_ids[key] = flag.id
        transcript = self._order_controller.transcripts.get(turn_number)
        self._controller.add(flag, transcript.recording if transcript else None, announce, report_error)

    def _release_editor(self) -> None:
        self._editor = None

    def _is_in_open_order(self, flag: Flag) -> bool:
        latest = self._order_controller.latest_turn
        return flag.id in self._live_carts and latest is not None and flag.order_id == latest.order_id

    def _finish_editing(self, flag: Flag, fix_cart: bool) -> None:
        def fix(dialogue: Dialogue, state: Conversation) -> Turn:
            menu = self._tasks.session.engine.menu
            carts = (read_cart(read_order(exr), menu) for exr in (self._live_carts[flag.id], correction))
            return dialogue.set_cart(state, patch_cart(state.cart, *carts))

        def finish(_: object) -> None:
            self._live_carts[flag.id] = correction
            self._controller.offer_phrases(flag)  # after the turn, which clears the status line

        correction = flag.correction or ""
        if (
            fix_cart
            and correction not in ("", self._live_carts.get(flag.id))
            and self._is_in_open_order(flag)
        ):
            self._tasks.watch_future(self._tasks.session.run_action(fix), finish)
        else:
            self._controller.offer_phrases(flag)

    def _score_parsers(self, flag: Flag) -> None:
        def score() -> dict[str, bool]:
            if not flag.correction or flag.corrected_text:  # the parsers read another text
                return {}
            carts, expected = (
                compute_recorded_carts(flag, self._tasks.session.engine),
                read_order(flag.correction),
            )
            failed = [name for name, parse in flag.unanswered.items() if parse.status == "failed"]
            answered = {name: is_exact_match(carts[name], expected) for name in flag.parsers if name in carts}
            return answered | dict.fromkeys(failed, False)

        def store(results: dict[str, bool]) -> None:
            self._parser_results[flag.id] = results
            self.scores_changed.emit()

        self._tasks.run_in_background(score, store)


def _get_turn_key(exchange: Exchange) -> object:
    understanding = exchange.turn.understanding
    return exchange.number, exchange.parser, exchange.earlier, understanding and understanding.text
