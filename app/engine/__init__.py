"""A menu with its matcher, its parsers and its dialogue manager."""

from app.engine.engine import Engine, create_engine, open_menu
from app.engine.sources import ParserSource

__all__ = ["Engine", "ParserSource", "create_engine", "open_menu"]
