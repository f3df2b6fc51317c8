"""Formatting of numbers and names for display."""

from app.feedback.flag import TurnComponent
from nlu.registry import get_parser_title


def format_percent(probability: float) -> str:
    """Never round a probability below 1 up to 100%, or one above 0 down to 0%."""
    if 0 < probability < 0.005:
        return "<1%"
    return f"{probability if probability >= 1 else min(probability, 0.99):.0%}"


def format_milliseconds(ms: float) -> str:
    return f"{ms:.1f} ms" if ms < 10 else f"{ms:,.0f} ms"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_component_name(name: str) -> str:
    """Return the display name of a `TurnComponent` or a parser."""
    return name.capitalize() if name in tuple(TurnComponent) else get_parser_title(name)


def truncate_text(text: str, max_characters: int) -> str:
    return text if len(text) <= max_characters else text[: max_characters - 1].rstrip() + "…"
