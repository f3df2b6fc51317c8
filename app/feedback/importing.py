"""Reads exports and other machines' feedback files, and merges their flags into the store by id."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError

from app.feedback.export import CSV_COLUMNS, JSON_COLUMNS
from app.feedback.flag import EDITABLE_FIELDS, FORMAT_VERSION, Flag, FlaggedParse
from app.feedback.store import FeedbackStore
from app.storage.files import describe_validation_error, read_file
from app.storage.order_files import parse_boolean
from app.storage.tables import InputRow, parse_rows, read_rows
from nlu.errors import InputError

MAX_ARCHIVE_BYTES = 2_000_000_000
_REQUIRED_COLUMNS = ("id", "created", "menu")


class ImportConflict(NamedTuple):
    flag_id: str
    field_name: str


@dataclass
class ImportReport:
    added: set[str] = field(default_factory=set)
    updated: set[str] = field(default_factory=set)
    unchanged: set[str] = field(default_factory=set)
    conflicts: list[ImportConflict] = field(default_factory=list)
    """The fields that have different non-empty values on both sides, and kept the stored one."""

    def __str__(self) -> str:
        return f"{len(self.added):,} added, {len(self.updated):,} updated, {len(self.unchanged):,} unchanged"


def import_flags(paths: Iterable[Path], store: FeedbackStore, overwrite: bool = False) -> ImportReport:
    """Merge the flags in `paths` into `store`. An invalid row raises `InputError` and nothing is imported.

    An imported value fills an empty field, and replaces a different value only with `overwrite`.
    """
    entries = [entry for path in paths for entry in _read_entries(path)]
    recordings = {flag.id: recording for flag, recording in entries if recording}
    report = ImportReport()

    def has_audio(flag: Flag) -> bool:
        return store.get_recording_path(flag) is not None

    def merge_flags(stored: Mapping[str, Flag]) -> Iterator[Flag]:
        merged: dict[str, Flag] = {}
        for flag, _ in entries:
            current = merged.get(flag.id) or stored.get(flag.id)
            merged[flag.id] = _merge_flag(current, flag, overwrite, report) if current else flag
        for flag in merged.values():
            if flag.id in recordings or flag.id not in stored:
                flag = flag.model_copy(update={"has_recording": flag.id in recordings or has_audio(flag)})
            if flag == stored.get(flag.id):
                report.unchanged.add(flag.id)
            else:
                (report.updated if flag.id in stored else report.added).add(flag.id)
                yield flag

    store.upsert(merge_flags, recordings)
    return report


def _merge_flag(current: Flag, imported: Flag, overwrite: bool, report: ImportReport) -> Flag:
    changes = {}
    for name in EDITABLE_FIELDS:
        current_value, imported_value = getattr(current, name), getattr(imported, name)
        # A spreadsheet trims cells and changes line endings.
        if not imported_value or str(imported_value).split() == str(current_value).split():
            continue
        if overwrite or not current_value:
            changes[name] = imported_value
        else:
            report.conflicts.append(ImportConflict(current.id, name))
    return current.with_changes(**changes) if changes else current


def _read_entries(path: Path) -> list[tuple[Flag, bytes | None]]:
    """Return each flag with its recording, from the archive or from `recordings/` beside the file."""
    if path.suffix.lower() != ".zip":
        flags = map(_parse_flag, read_rows(path, ("src", "id")))
        directory = path.parent / "recordings"
        return [(flag, read_file(directory / f"{flag.id}.wav") or None) for flag in flags]
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_BYTES:
                raise InputError(f"{path} holds more than the limit of {MAX_ARCHIVE_BYTES // 10**9} GB")
            members = {name.rsplit("/", 1)[-1]: name for name in archive.namelist()}
            if "feedback.jsonl" not in members:
                raise InputError(f"{path} holds no feedback.jsonl")
            with archive.open(members["feedback.jsonl"]) as file:
                flags = map(_parse_flag, list(parse_rows(file, f"{path}: feedback.jsonl", ("src", "id"))))
            return [
                (flag, archive.read(name) if (name := members.get(f"{flag.id}.wav")) else None)
                for flag in flags
            ]
    except (OSError, BadZipFile, RuntimeError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _parse_flag(row: InputRow) -> Flag:
    if missing := [name for name in _REQUIRED_COLUMNS if not row.fields.get(name)]:
        raise row.create_error(f"not an exported flag: {missing[0]} is missing")
    if isinstance(version := row.fields.get("format"), int) and version > FORMAT_VERSION:
        raise row.create_error("comes from a newer version of Orderly")
    fields = dict(row.fields) if "parsers" in row.fields else _convert_csv_cells(row)
    fields |= {name.upper(): fields.pop(name) for name in ("src", "exr") if name in fields}
    try:
        return Flag.model_validate(fields)
    except ValidationError as error:
        raise row.create_error(describe_validation_error(error).replace("correction:", "EXR:")) from None


def _convert_csv_cells(row: InputRow) -> dict[str, object]:
    """Invert the flattening of the CSV export. Columns that a user added are ignored."""
    names = {*map(str.lower, CSV_COLUMNS), *JSON_COLUMNS, "order_id"}
    fields = {name: cell for name, cell in row.fields.items() if name in names and cell}
    for name in fields.keys() & JSON_COLUMNS:
        try:
            fields[name] = json.loads(str(fields[name]))
        except (ValueError, RecursionError):
            raise row.create_error(f"{name} is not valid JSON") from None
    parsers = {}
    for prefix in (
        name.removesuffix("_ms") for name, cell in row.fields.items() if name.endswith("_ms") and cell
    ):
        parse = {key: row.fields.get(f"{prefix}_{key}", "") for key in FlaggedParse.model_fields}
        parse |= {key: str(parse[key]).replace(",", ".") for key in ("confidence", "ms")}  # decimal comma
        parsers[prefix.replace("_", "-")] = parse
    wrong = str(fields.get("wrong", "")).replace(",", " ").split()
    return {
        "text": "",
        **fields,
        "parsers": parsers,
        "wrong": wrong,
        "spoken": bool(parse_boolean(row, "spoken")),
    }
