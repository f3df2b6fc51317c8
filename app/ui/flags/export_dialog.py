"""File dialogs for exporting and importing flags."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.feedback.export import ExportFormat, infer_export_format
from app.feedback.flag import Flag
from app.ui.file_dialogs import prompt_open_file, prompt_save_file
from app.ui.flags.controller import FlagController

FORMAT_LABELS: dict[ExportFormat, str] = {
    "jsonl": "JSON Lines, for eval and train",
    "csv": "CSV, for a spreadsheet",
    "zip": "Zip, with the recordings",
    "pizza": "PIZZA format, self-contained pairs only",
}


def open_export_dialog(
    parent: QWidget,
    controller: FlagController,
    flags: Sequence[Flag] | None = None,
    format: ExportFormat = "jsonl",
) -> None:
    """Except for the PIZZA format, the suffix of the entered name overrides `format`."""

    def export(path: Path) -> None:
        controller.export_flags(
            flags, format if format == "pizza" else infer_export_format(path, format), path
        )

    if format == "pizza":
        name, filters = "flags-pizza.json", f"{FORMAT_LABELS[format]} (*.json)"
    else:
        formats = dict.fromkeys([format, *FORMAT_LABELS])
        name = f"flags.{format}"
        filters = ";;".join(
            f"{FORMAT_LABELS[suffix]} (*.{suffix})" for suffix in formats if suffix != "pizza"
        )
    prompt_save_file(parent, "Export flags", name, filters, export)


def open_import_dialog(parent: QWidget, controller: FlagController) -> None:
    prompt_open_file(parent, "Import flags", "Exported flags (*.jsonl *.csv *.zip)", controller.import_flags)
