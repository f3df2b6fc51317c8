"""The order page's controller: it forwards user input to the session, and displays the resulting turns."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from app.core.session import Exchange, MenuOpened
from app.ui.commands import Commands, connect_action
from app.ui.file_dialogs import prompt_save_file
from app.ui.formatting import format_count, format_milliseconds
from app.ui.order.cart_actions import CartActions
from app.ui.order.cart_row import CartRow, build_cart_rows
from app.ui.order.history_export import export_history
from app.ui.order.page import OrderPage
from app.ui.order.reply_candidates import ReplyCandidatesDialog
from app.ui.parsers.answers import DisplayedUtterance
from app.ui.task_runner import TaskRunner
from app.ui.widgets.controls import escape_mnemonic
from nlu.dialogue import Conversation
from nlu.menu import Menu
from nlu.menu.examples import generate_examples
from nlu.parsing import Parse, Reading
from nlu.registry import get_parser_title
from nlu.understanding import Understanding

if TYPE_CHECKING:
    from app.speech.events import FinalTranscript

MAX_RECORDINGS = 10
GREETING = "Hello! What can I get you?"


class OrderController(QObject):
    timings_changed = Signal(str)
    display_changed = Signal()
    """The page now displays a turn, or the open order, instead of an evaluation error."""

    def __init__(self, tasks: TaskRunner, commands: Commands, page: OrderPage) -> None:
        super().__init__(page)
        self._tasks, self._commands, self._page = tasks, commands, page
        self._session = tasks.session
        self.state = Conversation()
        self.latest_turn: Exchange | None = None
        self.displayed_turn: Exchange | None = None
        self.displayed_utterance: Exchange | None = None
        """The turn whose tokens and trees are displayed. A mouse edit does not replace it."""
        self.transcripts: dict[int, FinalTranscript] = {}
        """The transcripts and recordings of the latest spoken turns, by turn number. In memory only."""
        self._latest_utterance: Exchange | None = None
        self._applied_parses: dict[int, Parse] = {}
        """The parses that the user put in the cart, by turn number. The turn itself may lack them."""
        self._partial_text: str | None = None
        self._is_previewing = False
        self._menu_path: Path | None = None
        self._candidates_dialog: ReplyCandidatesDialog | None = None
        CartActions(tasks, commands, page.cart)

        tasks.turn_completed.connect(self._on_turn_completed)
        tasks.menu_opened.connect(self._on_menu_opened)
        for signal in (page.bar.submitted, page.welcome.example_selected, page.reply.answer_selected):
            signal.connect(self.submit_text)
        page.bar.resubmitted.connect(self._resubmit_text)
        page.comparison.parse_selected.connect(self._apply_reading)
        page.history.turn_selected.connect(self._show_past_turn)
        page.resume_button.clicked.connect(self._resume_from_displayed_turn)
        for action, handler in (
            (commands.new_order, self.start_order),
            (commands.edit_utterance, self._edit_utterance),
            (commands.use_other_parse, self._apply_other_answer),
            (commands.reply_candidates, self._show_reply_candidates),
            (commands.export_history, self._export_history),
        ):
            connect_action(action, handler)
        self._update_actions()

    @property
    def is_live(self) -> bool:
        """Whether the page displays the open order."""
        return self._page.banner.isHidden()

    def submit_text(self, text: str) -> None:
        future = self._session.submit_utterance(text)
        self._tasks.watch_future(future, on_error=lambda _: self._page.bar.restore_text(text))

    def submit_speech(self, transcript: FinalTranscript) -> None:
        def store_transcript(exchange: Exchange) -> None:
            self.transcripts = dict(
                [*self.transcripts.items(), (exchange.number, transcript)][-MAX_RECORDINGS:]
            )
            self._emit_timings()
            self._update_actions()

        def restore_text(_: BaseException) -> None:
            self._page.bar.restore_text(transcript.text)
            self.show_order()

        self._partial_text = None
        future = self._session.submit_utterance(
            transcript.text, spoken=True, uncertain_words=transcript.uncertain_words
        )
        self._tasks.watch_future(future, store_transcript, restore_text)

    def preview_text(self, text: str) -> None:
        """Parse a partial transcript. One parse runs at a time, always of the newest `text`."""

        def show_preview(understanding: Understanding | None) -> None:
            self._is_previewing = False
            if understanding and self._partial_text is not None and self._tasks.menu:
                self._page.show_utterance(
                    DisplayedUtterance(understanding, self._tasks.menu, is_provisional=True)
                )
                self.timings_changed.emit("")
            if self._partial_text not in (None, text):
                self.preview_text(self._partial_text)

        self._partial_text, state = text, self.state
        if not self._is_previewing:
            self._is_previewing = True
            self._tasks.run_in_background(
                lambda: self._session.engine.preview(text, state.context),
                show_preview,
                lambda _: show_preview(None),
            )

    def cancel_preview(self) -> None:
        if self._partial_text is not None:
            self._partial_text = None
            self.show_order()

    def start_order(self) -> None:
        self._tasks.watch_future(self._session.start_order(), lambda _: self._reset_state(Conversation()))

    def show_order(self) -> None:
        """Display the open order."""
        self._page.history.select_last()
        self._show_turn(self.latest_turn, self._latest_utterance)

    def show_replay(self, exchange: Exchange) -> None:
        self._show_turn(exchange, exchange, "This is a flag, replayed with today’s menu and models.")

    def show_error(
        self, utterance: DisplayedUtterance, parser: str, rows: list[CartRow], message: str
    ) -> None:
        """Display an evaluation error: `parser`'s answer against the label, and the labelled cart."""
        self.displayed_turn = self.displayed_utterance = None
        self._page.reply.show_reply("")
        self._page.show_banner(message, is_error_list=True)
        self._page.cart.show_cart(rows, utterance.menu, "as labelled", editable=False)
        self._page.show_utterance(utterance, parser)
        self._emit_timings()
        self._update_actions()
        self._commands.flag.setEnabled(True)
        self._commands.flag_details.setEnabled(True)

    def _on_menu_opened(self, event: MenuOpened) -> None:
        if event.path != self._menu_path or event.state != self.state:  # teaching a phrase changes neither
            self._menu_path = event.path
            self._reset_state(event.state)
        self._page.welcome.show_menu(event.menu)
        self._populate_examples(event.menu)

    def _populate_examples(self, menu: Menu) -> None:
        examples = self._commands.examples
        examples.clear()
        for title, texts in generate_examples(menu).items():
            examples.addSeparator()
            examples.addAction(escape_mnemonic(title.upper())).setEnabled(False)
            for text in texts:
                examples.addAction(escape_mnemonic(text), partial(self.submit_text, text))

    def _reset_state(self, state: Conversation) -> None:
        self.state, self.latest_turn, self._latest_utterance = state, None, None
        self._page.bar.set_editing(False)
        self.show_order()

    def _on_turn_completed(self, exchange: Exchange) -> None:
        self.state, self.latest_turn = exchange.turn.state, exchange
        if exchange.turn.understanding:
            self._latest_utterance = exchange
        self._page.bar.set_editing(False)
        self._page.history.add_turn(exchange)
        self._show_turn(exchange, self._latest_utterance)

    def _show_past_turn(self, exchange: Exchange) -> None:
        if exchange is self.latest_turn:
            self.show_order()
        else:
            utterance = exchange if exchange.turn.understanding else None
            self._show_turn(
                exchange, utterance, f"This is turn {exchange.number}, from the history.", can_resume=True
            )

    def _show_turn(
        self,
        exchange: Exchange | None,
        utterance: Exchange | None,
        banner: str = "",
        can_resume: bool = False,
    ) -> None:
        page, menu = self._page, exchange.menu if exchange else self._tasks.menu
        if menu is None:
            return
        self.displayed_turn, self.displayed_utterance = exchange, utterance
        turn = exchange.turn if exchange else None
        state = turn.state if turn else self.state
        reply = turn.reply.text if turn else state.question.text if state.question else GREETING
        page.reply.show_reply(reply, state.question.answers if state.question and not banner else ())
        page.show_banner(banner, can_resume)
        reading, off_menu = None, []
        if utterance and (understanding := utterance.turn.understanding):
            applied, context = (
                self._get_applied_reading(utterance, understanding),
                utterance.turn.before.context,
            )
            displayed = DisplayedUtterance(understanding, menu, context, utterance.spoken, applied)
            page.show_utterance(replace(displayed, can_apply=exchange is utterance and not banner))
            if exchange is utterance:
                reading, off_menu = applied, [understanding.text[start:end] for start, end in applied.unknown]
        else:
            page.show_welcome()
        source = f"from {get_parser_title(exchange.parser)}" if exchange and exchange.parser else ""
        rows = build_cart_rows(state, menu, turn, reading)
        page.cart.show_cart(rows, menu, source, off_menu, turn.receipt if turn else None, not banner, state)
        if self._candidates_dialog and self._candidates_dialog.isVisible():
            self._show_reply_candidates()
        self._emit_timings()
        self._update_actions()
        self.display_changed.emit()

    def _get_applied_reading(self, exchange: Exchange, understanding: Understanding) -> Reading:
        candidates = (*understanding.parses, self._applied_parses.get(exchange.number))
        parse = next((parse for parse in candidates if parse and parse.parser == exchange.parser), None)
        return parse.readings[exchange.rank] if parse else understanding.chosen.best

    def _emit_timings(self) -> None:
        timings = {}
        if exchange := self.displayed_turn:
            if transcript := self.transcripts.get(exchange.number):
                timings["speech"] = transcript.latency_ms
            if understanding := exchange.turn.understanding:
                timings["parse"] = sum(parse.ms for parse in understanding.parses)
            timings["reply"] = exchange.turn.reply.ms
        self.timings_changed.emit(
            " · ".join(f"{name} {format_milliseconds(ms)}" for name, ms in timings.items())
        )

    def _update_actions(self) -> None:
        commands, is_live, state, utterance = (
            self._commands,
            self.is_live,
            self.state,
            self.displayed_utterance,
        )
        is_live_utterance = is_live and self.latest_turn and self.latest_turn.turn.understanding
        for action, is_enabled in (
            (commands.undo, is_live and state.can_undo),
            (commands.redo, is_live and state.can_redo),
            (commands.clear_cart, is_live and state.cart),
            (commands.checkout, is_live and state.cart),
            (commands.add_item, is_live and self._tasks.menu),
            (commands.edit_utterance, is_live_utterance),
            (commands.use_other_parse, is_live_utterance),
            (commands.reply_candidates, self.displayed_turn),
            (commands.export_history, self._page.history.records),
            (commands.flag, utterance),
            (commands.flag_details, utterance),
            (commands.play_recording, utterance and utterance.number in self.transcripts),
        ):
            action.setEnabled(bool(is_enabled))

    def _edit_utterance(self) -> None:
        if self.latest_turn and (understanding := self.latest_turn.turn.understanding):
            self._page.bar.edit_utterance(understanding.text)

    def _resubmit_text(self, text: str) -> None:
        assert self.latest_turn
        future = self._session.resubmit_utterance(self.latest_turn, text)
        self._tasks.watch_future(future, on_error=lambda _: self._page.bar.edit_utterance(text))

    def _apply_reading(self, parse: Parse, rank: int) -> None:
        if self.latest_turn:
            self._applied_parses[self.latest_turn.number] = parse
            self._session.select_reading(self.latest_turn, parse, rank)

    def _apply_other_answer(self) -> None:
        if (answer := self._page.comparison.find_other_answer()) and answer.parse:
            self._apply_reading(answer.parse, answer.rank)
        else:
            self._tasks.info_reported.emit("Neither pane has another answer.")

    def _resume_from_displayed_turn(self) -> None:
        if self.displayed_turn:
            self._latest_utterance = self.displayed_utterance
            self._session.restore_exchange(self.displayed_turn)

    def _show_reply_candidates(self) -> None:
        if self.displayed_turn:
            self._candidates_dialog = self._candidates_dialog or ReplyCandidatesDialog(self._page)
            self._candidates_dialog.show_reply(self.displayed_turn.turn.reply, self.displayed_turn.menu)
            self._candidates_dialog.show()

    def _export_history(self) -> None:
        def write_file(path: Path) -> None:
            records, flagged_turns = list(history.records.values()), set(history.flagged_turns)
            message = f"Exported {format_count(len(records), 'turn')} to {path}"
            self._tasks.run_io(
                partial(export_history, records, flagged_turns, path),
                lambda _: self._tasks.info_reported.emit(message),
            )

        history = self._page.history
        prompt_save_file(
            self._page, "Export the history", "history.csv", "CSV or JSON Lines (*.csv *.jsonl)", write_file
        )
