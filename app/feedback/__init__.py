"""Flags: their format, storage, import, export and replay. docs/feedback.md describes the file format."""
