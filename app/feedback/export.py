"""Serializes flags for spreadsheets, `orderly eval`, `orderly train` and `orderly feedback import`."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args
from zipfile import ZIP_DEFLATED, ZipFile

from app.feedback.flag import Flag
from app.feedback.pizza_format import build_pizza_rows
from app.feedback.store import FeedbackStore
from app.storage.tables import escape_formula
from nlu.menu import Menu

ExportFormat = Literal["jsonl", "csv", "zip", "pizza"]
EXPORT_FORMATS: tuple[ExportFormat, ...] = get_args(ExportFormat)

CSV_COLUMNS = (
    *("id", "created", "SRC", "EXR", "note", "wrong", "spoken", "text", "reply", "earlier"),
    *("cart_before", "cart_after", "taken", "menu", "menu_version", "speech_model", "app_version"),
)
JSON_COLUMNS = ("earlier", "earlier_replies", "unanswered")
"""The CSV columns whose cells hold JSON."""


class FlagExport(NamedTuple):
    content: bytes
    row_count: int


def infer_export_format(path: Path, default: ExportFormat = "jsonl") -> ExportFormat:
    return next((name for name in EXPORT_FORMATS if path.suffix.lower() == f".{name}"), default)


def export_flags(
    flags: Sequence[Flag], store: FeedbackStore, format: ExportFormat, menu: Menu | None = None
) -> FlagExport:
    """Serialize `flags`. The `pizza` format requires `menu`, and omits flags that give no valid pair."""
    if format == "pizza":
        assert menu
        pairs = list(build_pizza_rows(flags, menu))
        return FlagExport(_serialize_json_lines(pairs), len(pairs))
    rows = list(map(_build_row, flags))
    if format != "zip":
        return FlagExport((_serialize_json_lines if format == "jsonl" else _serialize_csv)(rows), len(rows))
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for flag, row in zip(flags, rows, strict=True):
            if recording := store.get_recording_path(flag):
                row["audio"] = f"recordings/{recording.name}"
                archive.write(recording, row["audio"])
        archive.writestr("feedback.jsonl", _serialize_json_lines(rows))
        archive.writestr("feedback.csv", _serialize_csv(rows))
    return FlagExport(buffer.getvalue(), len(rows))


def _build_row(flag: Flag) -> dict[str, Any]:
    return {
        "SRC": flag.corrected_text or flag.text,
        **({"EXR": flag.correction} if flag.correction else {}),
        **flag.model_dump(exclude={"correction", "corrected_text"}),
        "created": flag.created.isoformat(timespec="seconds"),
    }


def _serialize_json_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _serialize_csv(rows: Iterable[dict[str, Any]]) -> bytes:
    records = []
    for row in rows:
        cells = {name: row[name] for name in (*CSV_COLUMNS, "audio", "order_id") if row.get(name) is not None}
        cells["wrong"] = " ".join(row["wrong"])
        cells["spoken"] = "yes" if row["spoken"] else "no"
        for parser, parse in row["parsers"].items():
            cells |= {f"{parser}_{key}": value for key, value in parse.items()}
        cells |= {name: json.dumps(row[name], ensure_ascii=False) for name in JSON_COLUMNS if name in row}
        records.append({escape_formula(name): escape_formula(str(value)) for name, value in cells.items()})
    columns = dict.fromkeys([*CSV_COLUMNS, *(name for record in records for name in record)])
    text = io.StringIO()
    # Every cell is quoted, so that no locale's delimiter splits one.
    writer = csv.DictWriter(text, list(columns), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the BOM to detect UTF-8
