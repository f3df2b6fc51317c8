"""`orderly feedback`."""

import sys
from pathlib import Path

from app.cli.terminal import print_warning, sanitize_text
from app.feedback.export import ExportFormat, export_flags, infer_export_format
from app.feedback.flag import Flag, normalize_correction
from app.feedback.importing import import_flags
from app.feedback.store import FeedbackStore
from app.storage.files import check_output_path, write_output
from nlu.errors import InputError


def add_flag(
    text: str, exr: str | None, note: str, menu: Path | None, device: str, parsers: list[str] | None
) -> None:
    from app.cli.loading import start_session  # slow imports that the other subcommands do not need
    from app.feedback.capture import create_flag

    if not text.strip():
        raise InputError("--text is empty: give the customer's utterance")
    with start_session(menu, device, parsers) as session:
        engine = session.engine
        correction = None if exr is None else normalize_correction(exr, engine.menu)
        engine.matcher.match(text)  # refuses input past a limit before the parsers have loaded
        engine.wait_until_ready()
        flag = create_flag(session.submit_utterance(text).result(), note=note, correction=correction)
    print(f"Saved flag {FeedbackStore().add(flag).id}")


def list_flags(as_json: bool) -> None:
    store = FeedbackStore()
    flags = _read_flags(store)
    if as_json:
        sys.stdout.buffer.write(export_flags(flags, store, "jsonl").content)
        return
    for flag in flags:
        tags = ["corrected" * bool(flag.correction), flag.note and f"note: {flag.note}"]
        suffix = "".join(f"  [{tag}]" for tag in tags if tag)
        print(sanitize_text(f"{flag.id}  {flag.created.astimezone():%Y-%m-%d %H:%M}  {flag.text}{suffix}"))
    if not flags:
        print_warning("there are no flags")


def run_export(
    ids: list[str], format: ExportFormat | None, output: Path | None, overwrite: bool, menu: Path | None
) -> None:
    from app.cli.loading import load_selected_menu

    format = format or infer_export_format(output or Path())
    if output:
        check_output_path(output, overwrite)
    elif format == "zip" and sys.stdout.isatty():
        raise InputError("A zip file cannot be written to a terminal; name a file with -o")
    store, selected_ids = FeedbackStore(), set(ids)
    flags = [flag for flag in _read_flags(store) if not ids or flag.id in selected_ids]
    if missing_ids := selected_ids - {flag.id for flag in flags}:
        raise InputError(f"There is no flag {min(missing_ids)}; `orderly feedback list` shows the ids")
    content, row_count = export_flags(
        flags, store, format, load_selected_menu(menu) if format == "pizza" else None
    )
    if output:
        write_output(output, content)
    else:
        sys.stdout.buffer.write(content)
    if omitted_count := len(flags) - row_count:
        reasons = "uncorrected, on another menu, or dependent on earlier turns"
        print_warning(f"left out {omitted_count:,} of {len(flags):,} flags: {reasons}")


def run_import(files: list[Path], overwrite: bool) -> None:
    report = import_flags(files, FeedbackStore(), overwrite)
    for flag_id, field_name in report.conflicts:
        print_warning(f"flag {flag_id}: the imported {field_name} differs and was not used; --force uses it")
    print(f"Imported flags: {report}")


def _read_flags(store: FeedbackStore) -> list[Flag]:
    snapshot = store.read()
    for error in snapshot.errors:
        print_warning(error)
    return list(snapshot.flags)
