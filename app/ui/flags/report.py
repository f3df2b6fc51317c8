"""The rich text that the review page shows for one flag."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple

from app.feedback.flag import Flag
from app.feedback.replay import RerunResult
from app.ui.flags.markup import render_text, render_tree
from app.ui.formatting import format_component_name, format_percent
from app.ui.widgets.theme import Theme
from nlu.evaluation import CART
from nlu.menu import Menu
from nlu.parsing import Parse
from nlu.trees import Tree, is_exact_match, read_order


class FlagAnalysis(NamedTuple):
    """The parts of a report that need the engine."""

    recorded_carts: Mapping[str, Tree]
    rerun: RerunResult


def render_report(flag: Flag, analysis: FlagAnalysis | None, menu: Menu) -> str:
    """Render the conversation, the correction, and each parser's cart then and now."""
    source = f"spoken, {flag.speech_model or 'unknown model'}" if flag.spoken else "typed"
    metadata = f"{flag.created.astimezone():%d %b %Y %H:%M} · {flag.menu} · {source} · {flag.id}"
    rows = [
        *_render_conversation(flag),
        *([_render_field("Note", render_text(flag.note))] if flag.note else []),
    ]
    if flag.correction:
        rows.append(_render_field("Correction", render_tree(read_order(flag.correction), None, menu)))
    return (
        f'<table cellpadding="3">{"".join(rows)}</table>{_render_comparison(flag, analysis, menu)}'
        f"<p>{_render_caption(metadata)}</p>"
    )


def _render_conversation(flag: Flag) -> list[str]:
    theme, rows = Theme.active, []
    for text, reply in zip_longest(flag.earlier, flag.earlier_replies, fillvalue=""):
        rows.append(_render_field("Customer", render_text(text) if text else _render_caption("(deleted)")))
        rows += [_render_field("Orderly", render_text(reply, theme.muted))] if reply else []
    emphasis = f"font-weight: 600; background-color: {theme.accent_soft}"
    rows.append(_render_field("Flagged", f'<a name="flagged"></a>{render_text(flag.text, style=emphasis)}'))
    if flag.corrected_text:
        rows.append(_render_field("Actually said", render_text(flag.corrected_text, theme.good)))
    return [*rows, _render_field("Orderly", render_text(flag.reply, theme.muted))] if flag.reply else rows


def _render_comparison(flag: Flag, analysis: FlagAnalysis | None, menu: Menu) -> str:
    theme = Theme.active
    outcome = analysis.rerun.outcome if analysis else None
    correction = read_order(flag.correction) if flag.correction else None
    recorded = {**(analysis.recorded_carts if analysis else {}), CART: read_order(flag.cart_after)}
    current = outcome.answers if outcome else {}
    parses = (*outcome.understanding.parses, *outcome.understanding.unanswered) if outcome else ()
    current_details = {parse.parser: _describe_parse(parse) for parse in parses}
    recorded_details = {
        **{name: f"{format_percent(parse.confidence)} {parse.exr}" for name, parse in flag.parsers.items()},
        **{
            name: f"{parse.status.capitalize()}: {parse.reason} {parse.raw_output}"
            for name, parse in flag.unanswered.items()
        },
    }
    absent = "…" if analysis is None else "Not selected" if outcome else f"Needs the {flag.menu} menu"

    def render_cell(cart: Tree | None, other: Tree | None, detail: str) -> str:
        if cart and correction and is_exact_match(cart, correction):
            summary = render_text("✓ Equals the correction", theme.good, "font-weight: 600")
        else:
            summary = render_tree(cart, correction or other, menu) if cart else ""
        content = "<br>".join(filter(None, [summary, detail and _render_caption(detail)]))
        return f'<td width="43%">{content}</td>'

    header = "".join(f"<td>{_render_caption(title)}</td>" for title in ("", "When flagged", "Now"))
    rows = [f"<tr>{header}</tr>"]
    for name in dict.fromkeys([CART, *recorded_details, *current_details]):
        color = theme.bad if name in flag.wrong else theme.text
        title = render_text(format_component_name(name), color, "font-weight: 600")
        then = render_cell(recorded.get(name), current.get(name), recorded_details.get(name, ""))
        detail = current_details.get(name, "" if name in current else absent)
        rows.append(
            f"<tr><td>{title}</td>{then}{render_cell(current.get(name), recorded.get(name), detail)}</tr>"
        )
    style = f"border-collapse: collapse; border-color: {theme.border}; border-style: solid; margin-top: 8px"
    return f'<table width="100%" border="1" cellpadding="6" style="{style}">{"".join(rows)}</table>'


def _describe_parse(parse: Parse) -> str:
    if parse.readings:
        return f"{format_percent(parse.confidence)} {parse.best.exr}"
    return f"{parse.status.capitalize()}: {parse.reason} {parse.raw_output}"


def _render_field(name: str, content: str) -> str:
    caption = f'<td valign="top" style="white-space: nowrap">{_render_caption(name)}</td>'
    return f"<tr>{caption}<td>{content}</td></tr>"


def _render_caption(text: str) -> str:
    return render_text(text, Theme.active.muted, f"font-size: {Theme.active.scale_pixels(13)}px")
