"""Layout and painting of one cart line: its count, title, chips and price."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app.ui.spans import Spans, collect_spans, overlaps_any
from app.ui.widgets.chip import Chip
from app.ui.widgets.flow import compute_flow_rects
from app.ui.widgets.label_colors import get_label_colors
from app.ui.widgets.theme import Theme, blend_colors
from nlu.cart import Choice, Line, compute_line_price, format_money
from nlu.cart.exr import write_line
from nlu.dialogue import Conversation, Turn
from nlu.labels import NOT, QUANTITY
from nlu.menu import Menu
from nlu.parsing import Reading
from nlu.trees import Span

HALF_NAMES = ("", "1st half", "2nd half")
MARGIN, MIN_CHIP_FONT_SIZE = 8, 14


@dataclass(frozen=True)
class CartRow:
    line: Line
    menu: Menu
    changed: bool = False
    removed: bool = False
    marks: tuple[str, ...] = ()
    utterance_spans: Spans = ()
    """The spans of the displayed utterance. The line's other spans refer to earlier utterances."""

    @cached_property
    def spans(self) -> Spans:
        line_spans = collect_spans(write_line(self.line)) if self.utterance_spans else ()
        return tuple(span for span in line_spans if span in self.utterance_spans)

    @property
    def price(self) -> str:
        return (
            "removed" if self.removed else format_money(compute_line_price(self.line, self.menu), self.menu)
        )

    @property
    def accessible_text(self) -> str:
        title = " ".join(name for name, _ in self._get_title_parts())
        choices = (
            f"{_format_badge(choice).lower()} {self._get_name(choice)}".strip()
            for choice in self._get_chip_choices()
        )
        notes = (f"note: {note}" for note in self.line.notes)
        marks = (f"? {mark}" for mark in self.marks)
        return ", ".join(
            filter(None, (f"{self.line.number} × {title}", *choices, *notes, *marks, self.price))
        )

    def is_same(self, other: CartRow) -> bool:
        """Return whether `other` is painted identically. Lines are immutable, so identity suffices."""
        is_same_state = (self.changed, self.removed, self.marks) == (
            other.changed,
            other.removed,
            other.marks,
        )
        return self.line is other.line and self.menu is other.menu and is_same_state and not self.changed

    def compute_layout(self, width: int, font_size: int, is_dense: bool) -> CartRowLayout:
        """`font_size` is the title's. If `is_dense`, chips follow the title on its line."""
        theme = Theme.active
        padding, gap = theme.scale_pixels(font_size / 2 - 4), theme.scale_pixels(font_size / 4)
        fill, color = (theme.accent, "#ffffff") if self.changed else (theme.raised, theme.text)
        count = Chip(f"{self.line.number}×", theme.get_font(font_size, 700), QColor(color), QColor(fill))
        price = Chip(self.price, theme.get_font(font_size - 1, 600), QColor(theme.text))
        title, chips = self._build_title(font_size), self._build_chips(max(MIN_CHIP_FONT_SIZE, font_size - 3))
        if self.removed:
            count, price = (replace(chip, text_color=QColor(theme.muted)) for chip in (count, price))
            title, chips = (
                [replace(chip, text_color=QColor(theme.muted), strikeout=True) for chip in title],
                [],
            )
        count_width = max(count.size.width(), theme.scale_pixels(font_size * 2.1))
        left, right = MARGIN + count_width + 2 * gap, width - MARGIN - price.size.width()
        price_rect = QRect(right, padding, price.size.width(), count.size.height())
        chip_rects = [(count, QRect(MARGIN, padding, count_width, count.size.height())), (price, price_rect)]
        bottom = padding - gap
        while (
            is_dense and chips and sum(chip.size.width() + gap for chip in (*title, chips[0])) < right - left
        ):
            title.append(chips.pop(0))
        for group, group_right in ((title, right - gap), (chips, width - MARGIN)):
            top, rects = (
                bottom + gap,
                compute_flow_rects((chip.size for chip in group), group_right - left, gap),
            )
            for chip, rect in zip(group, rects, strict=True):
                chip_rects.append((chip, rect.translated(left, top)))
                bottom = max(bottom, top + rect.bottom())
        return CartRowLayout(self, chip_rects, price_rect, QSize(width, bottom + padding + 3))

    def _is_in_title(self, choice: Choice) -> bool:
        naming_slot = self.menu.items[self.line.kind].named_by
        is_title_slot = choice.slot == naming_slot if naming_slot else not self.menu.slots[choice.slot].many
        return is_title_slot and not _format_badge(choice)

    def _get_title_parts(self) -> list[tuple[str, Choice | None]]:
        kind = self.menu.items[self.line.kind]
        choices = sorted(filter(self._is_in_title, self.line.choices), key=lambda c: kind.slots.index(c.slot))
        parts: list[tuple[str, Choice | None]] = [(self._get_name(choice), choice) for choice in choices]
        if not (kind.named_by and choices):
            parts.append((kind.name, None))
        (first_name, first_choice), *rest = parts
        return [(first_name[:1].upper() + first_name[1:], first_choice), *rest]

    def _get_chip_choices(self) -> list[Choice]:
        choices = (choice for choice in self.line.choices if not self._is_in_title(choice))
        return sorted(choices, key=lambda choice: (choice.half, self.menu.slots[choice.slot].many))

    def _build_title(self, font_size: int) -> list[Chip]:
        theme, chips = Theme.active, []
        for name, choice in self._get_title_parts():
            color = get_label_colors(choice.slot, self.menu, theme).text if choice else QColor(theme.text)
            spans = self._filter_spans(choice.span) if choice else ()
            chips += [Chip(word, theme.get_font(font_size, 600), color, spans=spans) for word in name.split()]
        return chips

    def _build_chips(self, font_size: int) -> list[Chip]:
        theme, chips = Theme.active, []
        font, quantity_color = (
            theme.get_font(font_size, 600),
            get_label_colors(QUANTITY, self.menu, theme).text,
        )
        for choice in self._get_chip_choices():
            fill, _, color = get_label_colors(NOT if choice.negated else choice.slot, self.menu, theme)
            badge_fill = quantity_color if choice.quantity and not choice.negated else None
            spans = self._filter_spans(choice.span, choice.quantity_span)
            chips.append(
                Chip(
                    self._get_name(choice),
                    font,
                    color,
                    fill,
                    spans,
                    _format_badge(choice),
                    badge_fill,
                    choice.negated,
                )
            )
        for note in self.line.notes:  # one chip per word, so that a long note wraps
            words = [Chip(word, theme.get_font(font_size), QColor(theme.text)) for word in note.split()]
            chips += [Chip("Note", font, QColor(theme.muted), QColor(theme.raised)), *words]
        return chips + [
            Chip(mark, font, QColor(theme.warn), QColor(theme.warn_soft), badge="?") for mark in self.marks
        ]

    def _get_name(self, choice: Choice) -> str:
        return self.menu.get_entry(*choice.entity).name

    def _filter_spans(self, *spans: Span | None) -> Spans:
        return tuple(span for span in spans if span and span in self.utterance_spans)


@dataclass(frozen=True)
class CartRowLayout:
    row: CartRow
    chip_rects: list[tuple[Chip, QRect]]
    price_rect: QRect
    size: QSize

    def paint(self, painter: QPainter, hovered_spans: Spans, is_current: bool) -> None:
        theme = Theme.active
        is_highlighted = is_current or overlaps_any(self.row.spans, hovered_spans)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(theme.accent_text), 2) if is_highlighted else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(blend_colors(theme.accent_soft, theme.card, 0.5 if self.row.changed else 0))
        painter.drawRoundedRect(QRectF(1, 1, self.size.width() - 2, self.size.height() - 3), 9, 9)
        for chip, rect in self.chip_rects:
            chip.paint(painter, rect, not is_current and overlaps_any(chip.spans, hovered_spans))


def build_cart_rows(
    state: Conversation, menu: Menu, turn: Turn | None = None, reading: Reading | None = None
) -> list[CartRow]:
    """Return the rows of the cart, followed by those of the lines that `turn` removed."""
    spans = collect_spans(reading.exr) if reading else ()
    changed_indices = set(turn.changed_indices) if turn else set()
    marks: dict[int, tuple[str, ...]] = {}
    for mark in state.marks:
        marks[mark.line] = (*marks.get(mark.line, ()), mark.text)
    rows = [
        CartRow(
            line,
            menu,
            index in changed_indices,
            False,
            marks.get(index, ()),
            spans if index in changed_indices else (),
        )
        for index, line in enumerate(state.cart)
    ]
    return rows + [CartRow(line, menu, removed=True) for line in (_find_removed_lines(turn) if turn else ())]


def _format_badge(choice: Choice) -> str:
    quantity = choice.quantity or ""
    amount = f"{quantity}×" if quantity.isdigit() else quantity.replace("_", " ")
    return " ".join(filter(None, (HALF_NAMES[choice.half], "NO" if choice.negated else "", amount)))


def _find_removed_lines(turn: Turn) -> list[Line]:
    """Return the removed lines, except those that a modified line replaces."""
    removed = list(turn.removed_lines)
    previous_keys = {line.item_key for line in turn.before.cart} if removed else set()
    new_lines = [line for line in turn.state.cart if removed and line.item_key not in previous_keys]
    if Counter(line.kind for line in removed) <= Counter(line.kind for line in new_lines):
        return []  # avoids the quadratic search after an edit of every line
    for line in new_lines:
        if candidates := [candidate for candidate in removed if candidate.kind == line.kind]:
            removed.remove(max(candidates, key=lambda candidate: len({*candidate.choices} & {*line.choices})))
    return removed
