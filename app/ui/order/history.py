"""The list of turns, with their replies, order boundaries and flags. Selecting one displays it again."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import lru_cache

from PySide6.QtCore import QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from app.core.session import Exchange
from app.ui.commands import Commands
from app.ui.formatting import truncate_text
from app.ui.order.history_export import TurnRecord
from app.ui.widgets.controls import STRETCH, Button, Card, Label, create_card, create_column, create_row
from app.ui.widgets.table import ModelIndex
from app.ui.widgets.theme import Theme

MAX_TURNS, MAX_CHARACTERS, PADDING = 100, 120, 6
WRAP_FLAGS = Qt.TextFlag.TextWordWrap


class HistoryPanel(Card):
    turn_selected = Signal(object)

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.exchanges: list[Exchange] = []
        """The last `MAX_TURNS` turns, which can be displayed again."""
        self.records: dict[int, TurnRecord] = {}
        """Every turn since launch, by turn number."""
        self.flagged_turns: set[int] = set()
        self._order_numbers: dict[str, int] = {}
        self.list = QListWidget()
        self.list.setAccessibleName("Turns so far")
        self.list.setItemDelegate(_TurnDelegate(self))
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._emit_selection)
        export = Button.from_action(commands.export_history, "export", role="small")
        close = Button(
            on_click=commands.history.trigger, role="small", glyph="close", name="Hide the history"
        )
        heading = create_row(Label("History", "title"), STRETCH, export, close, gap=2, margins=(12, 0, 8, 0))
        self.setLayout(
            create_column(create_card(heading, "heading"), (create_column(self.list, margins=6), 1), gap=0)
        )

    def add_turn(self, exchange: Exchange) -> None:
        """A turn whose number is already listed replaces that entry and moves to the end."""
        turn, number = exchange.turn, exchange.number
        order = self._order_numbers.setdefault(exchange.order_id, len(self._order_numbers) + 1)
        text = turn.understanding.text if turn.understanding else ""
        self.records.pop(number, None)
        self.records[number] = TurnRecord(
            order,
            number,
            datetime.now().astimezone(),
            exchange.menu.name,
            text,
            exchange.spoken,
            turn.reply.text,
            exchange.parser,
            turn.state.cart,
        )
        with QSignalBlocker(self.list):
            for index in reversed(range(len(self.exchanges))):
                if self.exchanges[index].number == number or index <= len(self.exchanges) - MAX_TURNS:
                    del self.exchanges[index]
                    self.list.takeItem(index)
            self.exchanges.append(exchange)
            self.list.addItem(
                " ".join(line for line, _, _ in self.build_entry_lines(len(self.exchanges) - 1))
            )
        self._update_heights({0, len(self.exchanges) - 2, len(self.exchanges) - 1})
        self.select_last()

    def update_flags(self, is_flagged: Callable[[Exchange], object]) -> None:
        self.flagged_turns -= {exchange.number for exchange in self.exchanges}
        self.flagged_turns |= {exchange.number for exchange in self.exchanges if is_flagged(exchange)}
        self._update_heights()

    def select_last(self) -> None:
        with QSignalBlocker(self.list):
            self.list.setCurrentRow(self.list.count() - 1)

    def move_selection(self, step: int) -> None:
        if 0 <= self.list.currentRow() + step < self.list.count():
            self.list.setCurrentRow(self.list.currentRow() + step)

    def build_entry_lines(self, index: int) -> Iterator[tuple[str, QFont, str]]:
        """Yield the text, font and color of each paragraph of the entry at `index`."""
        theme, record = Theme.active, self.records[self.exchanges[index].number]
        if not index or self.records[self.exchanges[index - 1].number].order != record.order:
            yield f"ORDER {record.order} · {record.time:%H:%M}", theme.get_font(13, 700), theme.accent_text
        if record.text:
            yield f"“{truncate_text(record.text, MAX_CHARACTERS)}”", theme.get_font(15, 600), theme.text
        yield truncate_text(record.reply, MAX_CHARACTERS), theme.get_font(14), theme.muted
        if record.turn in self.flagged_turns:
            yield "⚑ Flagged", theme.get_font(13, 700), theme.bad

    def showEvent(self, event: QShowEvent) -> None:
        self._update_heights()
        self.list.scrollTo(self.list.currentIndex())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._update_heights()

    @property
    def text_width(self) -> int:
        return self.width() - self.list.verticalScrollBar().sizeHint().width() - 5 * PADDING

    def _update_heights(self, indices: Collection[int] = range(MAX_TURNS)) -> None:
        """Measure the entries at `indices`. A hidden panel measures them when it is shown."""
        for index in range(len(self.exchanges)) if self.isVisible() else ():
            if index in indices:
                lines = self.build_entry_lines(index)
                height = sum(_measure_height(text, font, self.text_width) for text, font, _ in lines)
                self.list.item(index).setSizeHint(QSize(1, height + 2 * PADDING))
        self.list.scheduleDelayedItemsLayout()

    def _emit_selection(self, index: int) -> None:
        if 0 <= index < len(self.exchanges):
            self.turn_selected.emit(self.exchanges[index])


@lru_cache(maxsize=4 * MAX_TURNS)
def _measure_height(text: str, font: QFont, width: int) -> int:
    return QFontMetrics(font).boundingRect(QRect(0, 0, width, 0), WRAP_FLAGS, text).height() + 2


class _TurnDelegate(QStyledItemDelegate):
    def __init__(self, panel: HistoryPanel) -> None:
        super().__init__(panel)
        self._panel = panel

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(Theme.active.accent_soft))
            painter.drawRoundedRect(option.rect, 8, 8)
        left, top = option.rect.left() + PADDING, option.rect.top() + PADDING
        for text, font, color in self._panel.build_entry_lines(index.row()):
            height = _measure_height(text, font, self._panel.text_width)
            painter.setFont(font)
            painter.setPen(QColor(color))
            painter.drawText(QRect(left, top, self._panel.text_width, height), WRAP_FLAGS, text)
            top += height
        painter.restore()
