"""The table of each parser's exact match, beside its previous run and the paper's figure."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from app.ui.evaluation.runs import EvaluationRun
from app.ui.formatting import format_component_name, format_milliseconds
from app.ui.widgets.table import ModelIndex, Table, TableColumn
from app.ui.widgets.theme import Theme
from nlu.evaluation import CART, Score
from nlu.registry import PARSERS

BAR_COLUMN = 1


class ScoreRow(NamedTuple):
    name: str
    score: Score
    change: float | None
    """In percentage points since the previous run."""
    median_ms: float | None

    @property
    def paper_percent(self) -> float | None:
        scores = PARSERS[self.name].paper_scores if self.name in PARSERS else None
        return scores.test if scores else None


def build_score_rows(run: EvaluationRun) -> list[ScoreRow]:
    """Return the parsers in registry order, and then the cart."""
    report, is_complete = run.report, run.completed_count == run.example_count
    previous = run.previous_percents if is_complete else {}
    return [
        ScoreRow(
            name,
            report.scores[name],
            report.scores[name].percent - previous[name] if name in previous else None,
            report.get_median_ms(name) if name in report.ms else None,
        )
        for name in (*PARSERS, CART)
        if name in report.scores
    ]


class ScoreTable(Table[ScoreRow]):
    def __init__(self) -> None:
        columns: list[TableColumn[ScoreRow]] = [
            TableColumn(
                "Parser", 15, lambda row: format_component_name(row.name), lambda _: Theme.active.text
            ),
            TableColumn("Exact match, with the paper’s marked", 24, lambda _: ""),
            TableColumn("", 14, lambda row: str(row.score), lambda _: Theme.active.text),
            TableColumn("95% interval", 11, lambda row: "{:.1f} – {:.1f}".format(*row.score.interval)),
            TableColumn("Since last run", 11, _format_change, _get_change_color),
            TableColumn(
                "Paper, on PIZZA test", 15, lambda row: f"{row.paper_percent}%" if row.paper_percent else "–"
            ),
            TableColumn(
                "Median time", 10, lambda row: format_milliseconds(row.median_ms) if row.median_ms else "–"
            ),
        ]
        super().__init__("Scores", columns)
        self.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.setItemDelegateForColumn(BAR_COLUMN, _BarDelegate(self))


def _format_change(row: ScoreRow) -> str:
    return "–" if row.change is None else f"{row.change:+.1f}" if round(row.change, 1) else "no change"


def _get_change_color(row: ScoreRow) -> str:
    theme, change = Theme.active, round(row.change or 0, 1)
    return theme.good if change > 0 else theme.bad if change < 0 else theme.muted


class _BarDelegate(QStyledItemDelegate):
    def __init__(self, table: ScoreTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().paint(painter, option, index)
        theme, row, inset = Theme.active, self._table.rows[index.row()], option.rect.height() / 4
        track = QRectF(option.rect).adjusted(inset, inset, -inset, -inset)
        bar = QRectF(track.left(), track.top(), track.width() * row.score.percent / 100, track.height())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for rect, color in ((track, theme.border), (bar, theme.good if row.name == CART else theme.accent)):
            painter.setBrush(QColor(color))
            painter.drawRoundedRect(rect, 4, 4)
        if row.paper_percent:
            x = track.left() + track.width() * row.paper_percent / 100
            for color, width in ((theme.card, 7), (theme.text, 3)):
                painter.setPen(QPen(QColor(color), theme.scale_pixels(width), c=Qt.PenCapStyle.FlatCap))
                painter.drawLine(QPointF(x, track.top() - inset / 2), QPointF(x, track.bottom() + inset / 2))
        painter.restore()
