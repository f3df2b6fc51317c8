"""A parser's path from the words to EXR as numbered steps, with the failing step marked."""

from contextlib import suppress
from enum import Enum, auto

from PySide6.QtGui import QColor

from app.ui.parsers.answers import DisplayedUtterance, ParserAnswer
from app.ui.parsers.brackets import build_bracket_lines, build_text_chips
from app.ui.trees.diagram import TreeDiagram
from app.ui.trees.difference import compute_signature, find_differing_paths
from app.ui.trees.lost_nodes import find_lost_nodes
from app.ui.widgets.chip import Chip
from app.ui.widgets.chip_view import ChipLine, ChipSection
from app.ui.widgets.label_colors import get_label_colors
from app.ui.widgets.theme import Theme
from nlu.errors import InputError
from nlu.parsing import Notation, Reading
from nlu.trees import Tree, read_order
from nlu.trees.top import decouple_top


class StepKind(Enum):
    WORDS = auto()
    DECODING = auto()
    RESOLUTION = auto()
    EXR = auto()


def find_failing_step(
    answer: ParserAnswer, reference: ParserAnswer | None, text: str
) -> tuple[StepKind, str] | None:
    """Return the step at which `answer` failed or departed from `reference`, with the reason."""
    parse, reading = answer.parse, answer.reading
    assert parse
    if not reading:
        is_resolution_error = parse.notation is not Notation.EXR and _read_output(parse.raw_output)
        return StepKind.RESOLUTION if is_resolution_error else StepKind.DECODING, parse.reason
    if not (reference and (expected := reference.reading)) or answer.matches(expected):
        return None
    reason = f"differs from {reference.title}"
    if parse.notation is Notation.EXR:
        return StepKind.DECODING, reason
    if expected.lossy:
        explanation = find_lost_nodes(expected.exr, text).explanation
        return StepKind.DECODING, f"cannot express this order{': ' * bool(explanation)}{explanation}"
    is_same_top = compute_signature(reading.top) == compute_signature(expected.top)
    return StepKind.RESOLUTION if is_same_top else StepKind.DECODING, reason


def build_step_sections(
    answer: ParserAnswer, reference: ParserAnswer | None, utterance: DisplayedUtterance, font_size: int
) -> list[ChipSection]:
    theme, parse, reading = Theme.active, answer.parse, answer.reading
    assert parse
    text, menu, expected = (
        utterance.understanding.text,
        utterance.menu,
        reference.reading if reference else None,
    )

    def build_tree_lines(tree: Tree | None, other: Tree | None) -> list[ChipLine]:
        if not tree:
            return [ChipLine(build_text_chips(parse.raw_output, font_size, theme.text))]
        differing = find_differing_paths(tree, [other] if other and not answer.matches(expected) else [])
        return build_bracket_lines(TreeDiagram(tree, menu, text, differing_paths=differing), font_size)

    exr_lines = build_tree_lines(reading.exr, expected.exr if expected else None) if reading else []
    steps = [(StepKind.WORDS, "Words", [ChipLine(build_text_chips(text, font_size, theme.text))])]
    if parse.notation is Notation.EXR:
        lines = exr_lines or build_tree_lines(_read_output(parse.raw_output), None)
        steps.append((StepKind.DECODING, "EXR, written directly", lines))
    else:
        top = reading.top if reading else _read_output(parse.raw_output)
        if top and parse.notation is Notation.DECOUPLED:
            top = decouple_top(top)
        steps += [
            (StepKind.DECODING, parse.notation.value, build_tree_lines(top, None)),
            (
                StepKind.RESOLUTION,
                "Entity resolution",
                _build_resolution_lines(reading, utterance, font_size),
            ),
            (StepKind.EXR, "EXR", exr_lines),
        ]
    failing_kind, reason = find_failing_step(answer, reference, text) or (None, "")
    is_error = not reading or reason.startswith("cannot")
    sections, is_reached = [], True
    for number, (kind, title, lines) in enumerate(steps, 1):
        color, fill, status = theme.accent_text if is_reached else theme.muted, theme.raised, ""
        if kind is failing_kind:
            color, fill = (theme.bad, theme.bad_soft) if is_error else (theme.warn, theme.warn_soft)
            status = f"{'×' if is_error else '≠'} {reason}"
        heading = [
            Chip(title, theme.get_font(font_size, 700), QColor(color), badge=str(number)),
            *build_text_chips(status if is_reached else "not reached", font_size, color, 600),
        ]
        if lines and is_reached and not status:
            heading, lines = [*heading, *lines[0].chips], lines[1:]
        sections.append(ChipSection([ChipLine(heading), *(lines if is_reached else [])], fill))
        is_reached = is_reached and bool(reading or kind is not failing_kind)
    return sections


def _read_output(raw_output: str) -> Tree | None:
    with suppress(InputError):
        return read_order(raw_output)
    return None


def _build_resolution_lines(
    reading: Reading | None, utterance: DisplayedUtterance, font_size: int
) -> list[ChipLine]:
    if not reading:
        return []
    theme, text, chips = Theme.active, utterance.understanding.text, {}
    for slot in (
        node for item in reading.exr.subtrees for node in item.walk() if node.children and not node.subtrees
    ):
        phrase = f"“{text[slice(*slot.span)]}”" if slot.span else "default"
        colors, spans = get_label_colors(slot.label, utterance.menu, theme), (slot.span,) if slot.span else ()
        mapping = f"{phrase} → {slot.value}"
        chips[mapping] = Chip(mapping, theme.get_font(font_size, 600), colors.text, colors.fill, spans)
    return [ChipLine(list(chips.values()))]
