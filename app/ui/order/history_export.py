"""The record of a turn that the history keeps for export, as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from app.storage.files import write_output
from app.storage.tables import escape_formula
from nlu.cart import Line, write_cart

COLUMNS = ("order", "turn", "time", "menu", "text", "spoken", "reply", "parser", "cart", "flagged")


class TurnRecord(NamedTuple):
    order: int
    turn: int
    time: datetime
    menu: str
    text: str
    spoken: bool
    reply: str
    parser: str
    cart: tuple[Line, ...]


def export_history(records: Iterable[TurnRecord], flagged_turns: Collection[int], path: Path) -> None:
    """Write JSON Lines if `path` ends in `.jsonl`, and otherwise CSV."""
    rows = [
        record._asdict()
        | {
            "time": record.time.isoformat(timespec="seconds"),
            "cart": str(write_cart(record.cart)),
            "flagged": record.turn in flagged_turns,
        }
        for record in records
    ]
    if path.suffix.lower() == ".jsonl":
        write_output(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
        return
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerows([COLUMNS, *([escape_formula(str(row[column])) for column in COLUMNS] for row in rows)])
    write_output(path, buffer.getvalue().encode("utf-8-sig"))  # Excel needs the BOM to detect UTF-8
