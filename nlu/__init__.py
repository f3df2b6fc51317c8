"""Text in, meaning out. Imports no Qt, no audio and nothing from `app`."""

from pathlib import Path

ASSETS = Path(__file__).resolve().parent.parent / "assets"
