"""The order page. It lays out its panels, and highlights in all of them the spans hovered in one."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from app.ui.commands import Commands
from app.ui.menus.welcome import WelcomePanel
from app.ui.order.cart_panel import CartPanel
from app.ui.order.history import HistoryPanel
from app.ui.order.order_bar import OrderBar
from app.ui.order.reply_panel import ReplyPanel
from app.ui.parsers.answers import DisplayedUtterance
from app.ui.parsers.comparison import ParserComparison
from app.ui.spans import Spans
from app.ui.task_runner import TaskRunner
from app.ui.tour.panel import TourPanel
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Label,
    create_card,
    create_column,
    create_container,
    create_row,
    create_splitter,
)
from app.ui.widgets.theme import Theme

SIDEBAR_FRACTION, MIN_SIDEBAR_WIDTH, DOCKED_PANEL_WIDTH, HISTORY_WIDTH = 0.245, 280, 410, 230


class OrderPage(QWidget):
    def __init__(self, tasks: TaskRunner, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self._sidebar_fraction = SIDEBAR_FRACTION
        self._docked_panel: QDialog | None = None
        self.bar, self.welcome = OrderBar(commands), WelcomePanel()
        self.comparison, self.history = ParserComparison(tasks, commands), HistoryPanel(commands)
        self.cart, self.reply, self.tour = CartPanel(commands), ReplyPanel(commands), TourPanel(commands)
        self.content_stack = QStackedWidget()
        self.content_stack.addWidget(self.welcome)
        self.content_stack.addWidget(self.comparison)
        self.banner_label = Label(role="warn", wrap=True)
        self.back_button, self.resume_button = Button("Back to the order"), Button("Go on from here")
        self._error_buttons = [
            Button.from_action(commands.previous_turn, "left"),
            Button.from_action(commands.next_turn, "right"),
        ]
        buttons = create_row(self.back_button, self.resume_button, STRETCH, *self._error_buttons, gap=6)
        self.banner = create_card(create_column(self.banner_label, buttons, gap=6, margins=10), "banner-warn")
        self.banner.hide()
        self._main_layout = create_column(self.bar, (create_row(self.history, (self.content_stack, 1)), 1))
        self._sidebar_layout = create_column(self.tour, self.banner, (self.cart, 1), self.reply)
        self._sidebar = create_container(self._sidebar_layout)
        self.splitter = create_splitter(create_container(self._main_layout), self._sidebar)
        self.splitter.setStretchFactor(0, 1)
        self.setLayout(create_row(self.splitter, margins=(10, 8, 10, 0)))
        self.history.setVisible(commands.history.isChecked())
        for source in (self.bar.tokens, self.cart.lines, self.comparison):
            source.spans_hovered.connect(self.highlight_spans)
        commands.history.toggled.connect(self.history.setVisible)
        commands.show_cart.toggled.connect(self._update_sidebar)
        commands.maximize_pane.toggled.connect(self._update_sidebar)
        self.splitter.splitterMoved.connect(self._store_sidebar_fraction)

    def show_welcome(self) -> None:
        self.content_stack.setCurrentWidget(self.welcome)
        self.bar.utterance_row.hide()

    def show_utterance(self, utterance: DisplayedUtterance, error_parser: str | None = None) -> None:
        understanding = utterance.understanding
        self.highlight_spans(())
        reading = utterance.applied_reading or understanding.chosen.best
        self.bar.tokens.show_tokens(understanding, reading, utterance.menu)
        self.bar.utterance_row.show()
        self.bar.clear_speech_error()
        self.content_stack.setCurrentWidget(self.comparison)
        self.comparison.show_utterance(utterance, error_parser)

    def show_banner(self, message: str, can_resume: bool = False, is_error_list: bool = False) -> None:
        """A non-empty `message` states that the page displays something other than the open order."""
        self.banner_label.setText(message)
        self.back_button.setText("Back to the list" if is_error_list else "Back to the order")
        self.resume_button.setVisible(can_resume)
        for button in self._error_buttons:
            button.setVisible(is_error_list)
        self.banner.setVisible(bool(message))

    def show_side_panel(self, panel: QDialog) -> None:
        """Embed `panel` in place of the cart until it finishes, so that it does not cover the trees."""

        def remove_panel() -> None:
            if self._docked_panel is panel:
                self._docked_panel = None
                self._update_sidebar()
                self.bar.input.setFocus()

        if self._docked_panel:
            self._docked_panel.reject()
        self._docked_panel = panel
        panel.setWindowFlags(Qt.WindowType.Widget)
        self._sidebar_layout.addWidget(panel, 1)
        panel.finished.connect(remove_panel)
        self._update_sidebar()
        panel.show()

    def highlight_spans(self, spans: Spans) -> None:
        for target in (self.bar.tokens, self.cart.lines, self.comparison):
            target.highlight_spans(spans)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resize_sidebar()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._resize_sidebar()
        super().changeEvent(event)

    def _update_sidebar(self) -> None:
        """While the sidebar is hidden, the tour, the banner and the reply move under the trees."""
        is_docked, is_maximized = bool(self._docked_panel), self._commands.maximize_pane.isChecked()
        is_visible = is_docked or (self._commands.show_cart.isChecked() and not is_maximized)
        for index, widget in enumerate((self.tour, self.banner)):
            if is_visible:
                self._sidebar_layout.insertWidget(index, widget)
            else:
                self._main_layout.addWidget(widget)
        (self._sidebar_layout if is_visible else self._main_layout).addWidget(self.reply)
        self.reply.set_suppressed(is_docked or is_maximized)
        self.cart.setVisible(not is_docked)
        self._sidebar.setVisible(is_visible)
        self._resize_sidebar()

    def _resize_sidebar(self) -> None:
        self.history.setFixedWidth(Theme.active.scale_pixels(HISTORY_WIDTH))
        min_width = Theme.active.scale_pixels(DOCKED_PANEL_WIDTH) if self._docked_panel else MIN_SIDEBAR_WIDTH
        width = max(min_width, round(self.width() * self._sidebar_fraction))
        self.splitter.setSizes([self.splitter.width() - self.splitter.handleWidth() - width, width])

    def _store_sidebar_fraction(self) -> None:
        if not self._docked_panel:
            self._sidebar_fraction = self._sidebar.width() / self.width()
