"""The tokens of the utterance, colored by slot, with badges on off-menu food, notes and details."""

import re
from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent

from app.ui.spans import overlaps_any
from app.ui.widgets.chip import LINE_HEIGHT_RATIO, Chip
from app.ui.widgets.chip_view import CHIP_GAP, MARGIN, ChipLine, ChipSection, ChipView
from app.ui.widgets.controls import escape_tooltip
from app.ui.widgets.label_colors import get_label_colors
from app.ui.widgets.theme import BASE_FONT_SIZE, Theme, blend_colors
from nlu.matching.lattice import MentionType
from nlu.menu import Menu
from nlu.parsing import Reading
from nlu.trees import Span
from nlu.understanding import Understanding

FONT_SIZES, MAX_LINES = (18, 16, BASE_FONT_SIZE), 2
OFF_MENU_BADGE = "NOT ON THE MENU"
_WORD = re.compile(r"\S+")


class TokenStrip(ChipView):
    unknown_clicked = Signal(str)
    """With the text of an off-menu or skipped token."""

    def __init__(self) -> None:
        super().__init__("Words of the order")
        self.font_sizes = FONT_SIZES
        self._unknown_spans: tuple[Span, ...] = ()
        self._annotated_spans: tuple[Span, ...] = ()

    def show_tokens(self, understanding: Understanding, reading: Reading, menu: Menu) -> None:
        def build_sections(font_size: int) -> list[ChipSection]:
            chips = _build_chips(understanding, reading, menu, font_size)
            return [ChipSection([ChipLine([_mark_uncertainty(chip, understanding) for chip in chips])])]

        self._annotated_spans = understanding.annotation.spans
        self._unknown_spans = (
            *reading.unknown,
            *reading.skipped,
            *reading.unexplained,
            *_find_unknown_words(understanding),
        )
        self.show_sections(build_sections)

    def get_max_height(self, font_size: int) -> int:
        scale = Theme.active.scale_pixels
        return MAX_LINES * (round(scale(font_size) * LINE_HEIGHT_RATIO) + scale(CHIP_GAP)) - scale(CHIP_GAP)

    def set_content_height(self, height: int, max_height: int) -> None:
        super().set_content_height(height, max_height)
        self.setFixedHeight(min(height, max_height) + 2 * MARGIN)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        tooltip = self.current_chip.tooltip if self.current_chip else ""
        is_unknown = bool(self._get_current_unknown())
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_unknown else Qt.CursorShape.ArrowCursor)
        self.setToolTip(escape_tooltip(tooltip or ("Click to teach this word" if is_unknown else "")))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and (text := self._get_current_unknown()):
            self.unknown_clicked.emit(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (text := self._get_current_unknown()):
            self.unknown_clicked.emit(text)
        else:
            super().keyPressEvent(event)

    def _get_current_unknown(self) -> str:
        chip = self.current_chip
        is_unknown = chip and overlaps_any(chip.spans, self._unknown_spans)
        return (
            chip.text.strip(".,;:!?")
            if chip and is_unknown and not overlaps_any(chip.spans, self._annotated_spans)
            else ""
        )


def _find_unknown_words(understanding: Understanding) -> list[Span]:
    mentions = understanding.lattice.best_path if understanding.lattice else ()
    return [mention.span for mention in mentions if mention.find_candidate(MentionType.UNKNOWN)]


def _mark_uncertainty(chip: Chip, understanding: Understanding) -> Chip:
    """Return `chip` with a tooltip if the speech recognizer has an alternative for it."""
    for (start, end), _, alternative in understanding.uncertain_words:
        if overlaps_any(chip.spans, ((start, end) if start < end else (start - 1, end + 1),)):
            return replace(
                chip, tooltip=f"May have been “{alternative}”" if alternative else "May not have been said"
            )
    return chip


def _build_chips(
    understanding: Understanding, reading: Reading, menu: Menu, font_size: int
) -> Iterator[Chip]:
    theme, text, annotation = Theme.active, understanding.text, understanding.annotation
    regular, bold = theme.get_font(font_size), theme.get_font(font_size, 600)
    labels: dict[Span, str | None] = {
        node.span: node.label
        for tree in (reading.exr, reading.top)
        for node in tree.walk()
        if node.span and node is not tree and not node.subtrees and node.label not in menu.items
    }
    labels |= dict.fromkeys(reading.unknown)
    badges = {
        **{inquiry.span: "QUESTION" for inquiry in annotation.inquiries},
        **{note.span: "ALLERGY" if note.is_allergy else "NOTE" for note in annotation.notes},
        **{detail.span: detail.key.upper() for detail in annotation.details},
    }

    def build_word_chips(start: int, end: int) -> Iterator[Chip]:
        for word in _WORD.finditer(text, start, end):
            if span := next((span for span in badges if overlaps_any((word.span(),), (span,))), None):
                badge, badges[span] = badges[span], ""  # only the first word has the badge
                yield Chip(word[0], bold, QColor(theme.accent_text), spans=(word.span(),), badge=badge)
                continue
            is_skipped = overlaps_any((word.span(),), reading.skipped)
            color = blend_colors(theme.muted, theme.card, 0.7) if is_skipped else QColor(theme.text)
            yield Chip(word[0], regular, color, spans=(word.span(),))

    offset = 0
    for (start, end), label in sorted(labels.items(), key=lambda item: item[0]):
        if start >= offset:
            yield from build_word_chips(offset, start)
            phrase, spans, offset = " ".join(text[start:end].split()), ((start, end),), end
            if label is None:
                yield Chip(phrase, bold, QColor(theme.warn), QColor(theme.warn_soft), spans, OFF_MENU_BADGE)
            else:
                colors = get_label_colors(label, menu, theme)
                yield Chip(phrase, bold, colors.text, colors.fill, spans)
    yield from build_word_chips(offset, len(text))
