"""The main window, which creates the pages and controllers and connects them. Secondary pages are lazy."""

import gc
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget, QWidget

from app.core.session import Exchange, MenuOpened
from app.engine.sources import LoadState, ParserStatus
from app.feedback.flag import Flag
from app.storage.settings import load_settings
from app.ui import help
from app.ui.appearance import AppearanceController
from app.ui.audio.speech_output import SpeechOutput
from app.ui.commands import Commands, connect_action, get_checked_name
from app.ui.evaluation.errors import build_error_display, select_error_parser
from app.ui.flags.actions import FlagActions
from app.ui.flags.controller import FlagController
from app.ui.flags.export_dialog import open_export_dialog, open_import_dialog
from app.ui.header import Header
from app.ui.menus.controller import MenuController
from app.ui.order.controller import OrderController
from app.ui.order.page import OrderPage
from app.ui.status_line import StatusLine
from app.ui.task_runner import TaskRunner
from app.ui.tour.controller import TourController
from app.ui.widgets.controls import create_column, create_container
from app.ui.widgets.icons import load_application_icon
from nlu.evaluation import Outcome
from nlu.menu import Menu
from nlu.registry import get_parser_title

if TYPE_CHECKING:
    from app.ui.audio.speech_input import SpeechInputController
    from app.ui.evaluation.page import EvaluationPage
    from app.ui.flags.review_page import ReviewPage
    from app.ui.menus.page import MenuPage
    from app.ui.pages.teaching_page import TeachingPage

PAGE_MODULES = ("menus.page", "flags.review_page", "evaluation.page", "pages.teaching_page")


class MainWindow(QMainWindow):
    def __init__(
        self, menu: Path | None = None, device: str = "auto", parsers: Sequence[str] | None = None
    ) -> None:
        super().__init__()
        self.speech_input: SpeechInputController | None = None
        warnings: list[str] = []
        self._settings = settings = load_settings(warnings.append)
        self.tasks = tasks = TaskRunner(self, menu or settings.menu, device, parsers)
        self.commands = commands = Commands(self)
        self.setWindowTitle("Orderly")
        self.setWindowIcon(load_application_icon())
        self.setMinimumSize(1000, 600)
        self.setAcceptDrops(True)
        self.appearance = AppearanceController(self, commands, settings.window)
        self.header, self.status_line = Header(commands), StatusLine()
        self.order_page, self.stack = OrderPage(tasks, commands), QStackedWidget()
        self.stack.addWidget(self.order_page)
        self.setCentralWidget(
            create_container(create_column(self.header, (self.stack, 1), self.status_line, gap=0))
        )
        self.order_controller = OrderController(tasks, commands, self.order_page)
        self.menu_controller = MenuController(self, tasks, commands, settings)
        self.flag_controller = FlagController(tasks, self.status_line)
        self.flag_actions = FlagActions(
            self, tasks, self.flag_controller, self.order_controller, self.status_line
        )
        self.tour = TourController(
            tasks, commands, self.order_page, self.order_controller, self.flag_controller
        )
        self.speech_output = SpeechOutput(self)
        self._confirms_close = True
        self._loading_parsers: set[str] = set()
        self._displayed_error: tuple[Outcome, Menu] | None = None
        commands.speak_replies.setChecked(settings.speak_replies)
        self._connect_signals()
        self._connect_commands()
        for warning in warnings:
            self.status_line.show_error(warning)
        self.order_page.bar.input.setFocus()

    @cached_property
    def menu_page(self) -> MenuPage:
        from app.ui.menus.page import MenuPage

        return MenuPage(self.menu_controller, self._menu)

    @cached_property
    def review_page(self) -> ReviewPage:
        from app.ui.flags.review_page import ReviewPage

        page = ReviewPage(self.tasks, self.flag_controller, self.flag_actions)
        page.play_requested.connect(lambda path: self.speech_input and self.speech_input.listener.play(path))
        page.replay_requested.connect(self._replay_flag)
        return page

    @cached_property
    def evaluation_page(self) -> EvaluationPage:
        from app.ui.evaluation.page import EvaluationPage

        page = EvaluationPage(self.tasks, self.flag_controller, self._menu)
        page.error_opened.connect(self._show_error)
        return page

    @cached_property
    def teaching_page(self) -> TeachingPage:
        from app.ui.pages.teaching_page import TeachingPage

        return TeachingPage(self.tasks, self.flag_controller)

    def open_menu(self, path: Path | None) -> None:
        self.menu_controller.open_menu(path)

    def shut_down(self) -> None:
        """Close without asking for confirmation."""
        self._confirms_close = False
        self.close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            super().keyPressEvent(event)
        elif self.speech_input and self.speech_input.is_listening:
            self.speech_input.cancel()
        elif self.commands.maximize_pane.isChecked():
            self.commands.maximize_pane.setChecked(False)
        elif not self.order_controller.is_live:
            self._go_back()
        elif self.tour.step_index is not None:
            self.tour.stop()
        elif self.commands.presentation_mode.isChecked():
            self.commands.presentation_mode.trigger()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if (
            self.speech_input
            and not event.isAutoRepeat()
            and self.commands.push_to_talk.shortcut() == event.key()
        ):
            self.speech_input.release_key()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow() and self.speech_input:
            self.speech_input.release()  # an inactive window does not receive the key release
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for path in (Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()):
            if self.menu_controller.can_open(path):
                self.menu_controller.open_path(path)
            elif self.speech_input:
                self.speech_input.submit(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.tasks.closed.is_set():
            return
        if self._confirms_close and "teaching_page" in vars(self) and not self.teaching_page.confirm_quit():
            event.ignore()
            return
        self.tasks.save_settings(window={**self._settings.window, **self.appearance.saved_settings})
        self.speech_output.stop()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.hide()
        self.tasks.close()

    @property
    def _menu(self) -> Menu:
        return self.tasks.menu or self.tasks.session.engine.menu

    def _connect_signals(self) -> None:
        tasks = self.tasks
        tasks.error_reported.connect(self.status_line.show_error)
        tasks.info_reported.connect(self.status_line.show_info)
        tasks.menu_opened.connect(self._on_menu_opened)
        tasks.parser_status_changed.connect(self._on_parser_status)
        tasks.turn_completed.connect(self._on_turn_completed)
        self.order_controller.timings_changed.connect(self.status_line.timings.setText)
        self.order_controller.display_changed.connect(self._clear_displayed_error)
        self.order_page.back_button.clicked.connect(self._go_back)
        self.flag_controller.changed.connect(self._on_flags_changed)
        self.flag_actions.scores_changed.connect(self._show_running_score)
        self.flag_actions.editor_opened.connect(self._dock_flag_editor)
        self.order_page.bar.tokens.unknown_clicked.connect(self.flag_actions.teach_phrase)
        self.speech_output.failed.connect(self._on_speech_output_failed)

    def _connect_commands(self) -> None:
        commands = self.commands
        handlers: list[tuple[QAction, Callable[[], object]]] = [
            (commands.import_flags, partial(open_import_dialog, self, self.flag_controller)),
            (commands.export_flags, partial(open_export_dialog, self, self.flag_controller)),
            (commands.quit, self.close),
            (commands.focus_input, commands.pages["Order"].trigger),
            (commands.flag, self._flag_displayed_result),
            (commands.flag_details, partial(self._flag_displayed_result, then_edit=True)),
            (commands.previous_turn, partial(self._step_history, -1)),
            (commands.next_turn, partial(self._step_history, 1)),
            (commands.play_recording, self._play_recording),
            (commands.speak_replies, self._toggle_speech_output),
            (commands.shortcuts, partial(help.show_shortcuts, self, commands.menu_bar)),
            (commands.log, partial(help.show_log, self)),
            (commands.about, partial(help.show_about, self)),
            *((action, self._show_checked_page) for action in commands.pages.values()),
        ]
        for action, handler in handlers:
            connect_action(action, handler)

    def _show_checked_page(self) -> None:
        page: QWidget
        focus_widget: QWidget
        match get_checked_name(self.commands.pages):
            case "Menu":
                page, focus_widget = self.menu_page, self.menu_page.search
            case "Flags":
                page, focus_widget = self.review_page, self.review_page.search
                self.flag_controller.reload_flags()  # another process may have added flags
            case "Evaluate":
                page, focus_widget = self.evaluation_page, self.evaluation_page.errors
            case "Teach":
                page, focus_widget = self.teaching_page, self.teaching_page.phrases.table
            case _:
                page, focus_widget = self.order_page, self.order_page.bar.input
        if page is not self.order_page and self._displayed_error:
            self.order_controller.show_order()
        self.stack.addWidget(page)
        self.stack.setCurrentWidget(page)
        self.status_line.timings.setVisible(page is self.order_page)
        focus_widget.setFocus()

    def _show_order_page(self) -> None:
        if self.stack.currentWidget() is not self.order_page:
            self.commands.pages["Order"].trigger()

    def _on_menu_opened(self, event: MenuOpened) -> None:
        self.setWindowTitle(f"{event.menu.name} – Orderly")
        if not self.speech_input:
            # One background task at a time, since each competes with the UI thread for the GIL.
            self.tasks.watch_future(self.tasks.session.started, lambda _: self._load_deferred())

    def _load_deferred(self) -> None:
        self.flag_controller.reload_flags()
        self.tasks.run_in_background(_import_deferred_modules, self._create_speech_input)

    def _create_speech_input(self, controller_class: type[SpeechInputController]) -> None:
        if self.speech_input:
            return
        self.speech_input = controller = controller_class(
            self.tasks, self.commands, self.order_page.bar, self._settings
        )
        controller.started.connect(self.speech_output.stop)
        controller.started.connect(self._show_order_page)
        controller.partial_transcribed.connect(self.order_controller.preview_text)
        controller.transcribed.connect(self.order_controller.submit_speech)
        controller.became_idle.connect(self.order_controller.cancel_preview)
        self.speech_output.speaking_changed.connect(
            lambda is_speaking: controller.listener.set_muted(is_speaking)
        )
        self._load_speech_model()
        gc.freeze()  # keeps a collection during a turn from traversing the objects created at startup

    def _on_parser_status(self, status: ParserStatus) -> None:
        loading = self._loading_parsers
        (loading.add if status.state is LoadState.LOADING else loading.discard)(status.parser)
        self._load_speech_model()

    def _load_speech_model(self) -> None:
        """Load Whisper after the parsers, so that it does not delay them. Speaking loads it at once."""
        if self.speech_input and not self._loading_parsers:
            self.speech_input.load_model()

    def _on_turn_completed(self, exchange: Exchange) -> None:
        self.status_line.clear_stale_messages()
        if exchange.turn.state.cart != exchange.turn.before.cart:
            self._show_order_page()  # a change to the cart must be visible
        if self.commands.speak_replies.isChecked() and not (
            self.speech_input and self.speech_input.is_listening
        ):
            self.speech_output.speak_text(exchange.turn.reply.text)

    def _on_flags_changed(self) -> None:
        self.header.show_flag_count(len(self.flag_controller.flags))
        self.order_page.history.update_flags(self.flag_actions.get_flag)

    def _show_running_score(self) -> None:
        scores = self.flag_actions.scores
        text = " · ".join(f"{get_parser_title(name)} {s.correct}/{s.total}" for name, s in scores.items())
        self.status_line.score.setText(text and f"Right on your corrections: {text}")

    def _dock_flag_editor(self, editor: QDialog) -> None:
        self._show_order_page()
        self.order_page.show_side_panel(editor)

    def _toggle_speech_output(self) -> None:
        if not (self.commands.speak_replies.isChecked() and self.speech_output.ensure_engine()):
            self.speech_output.stop()
        self.tasks.save_settings(speak_replies=self.commands.speak_replies.isChecked())

    def _on_speech_output_failed(self, message: str) -> None:
        self.commands.speak_replies.setChecked(False)
        self.status_line.show_error(message)

    def _flag_displayed_result(self, then_edit: bool = False) -> None:
        if self._displayed_error:
            self.flag_actions.flag_outcome(*self._displayed_error)
        else:
            self.flag_actions.flag_result(
                self.speech_input.loaded_model if self.speech_input else None, then_edit
            )

    def _play_recording(self) -> None:
        if self.speech_input and (utterance := self.order_controller.displayed_utterance):
            self.speech_input.listener.play(self.order_controller.transcripts[utterance.number].recording)

    def _replay_flag(self, flag: Flag) -> None:
        def show_replay(exchange: Exchange) -> None:
            self.order_controller.show_replay(exchange)
            self._show_order_page()

        self.flag_actions.replay_flag(flag, show_replay)

    def _show_error(self, outcome: Outcome) -> None:
        page = self.evaluation_page
        assert page.run
        utterance, rows, remark = build_error_display(outcome, page.run.menu)
        position = f"Error {page.errors.currentIndex().row() + 1:,} of {len(page.errors.rows):,}"
        self._show_order_page()
        parser = select_error_parser(outcome, page.selected_parser)
        self.order_controller.show_error(utterance, parser, rows, f"{position}. F8 makes it a flag.{remark}")
        self._displayed_error = outcome, page.run.menu

    def _clear_displayed_error(self) -> None:
        self._displayed_error = None

    def _step_history(self, step: int) -> None:
        if self._displayed_error:
            self.evaluation_page.open_adjacent_error(step)
        elif self.commands.pages["Flags"].isChecked():
            self.review_page.move_selection(step)
        else:
            self.order_page.history.move_selection(step)

    def _go_back(self) -> None:
        """Return from an evaluation error to its list, or from a past turn to the open order."""
        if self._displayed_error:
            self.commands.pages["Evaluate"].trigger()
        else:
            self.order_controller.show_order()


def _import_deferred_modules() -> type[SpeechInputController]:
    """Import speech input and the secondary pages. Runs on a background thread after startup."""
    from app.ui.audio.speech_input import SpeechInputController

    for module in PAGE_MODULES:
        import_module(f"app.ui.{module}")
    return SpeechInputController
