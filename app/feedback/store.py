"""The feedback file and its recordings. A method returns only after its change is synced to disk."""

import json
import os
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from app.feedback.flag import FORMAT_VERSION, Flag
from app.feedback.redaction import Redaction, apply_redaction, find_redactions, revert_redaction
from app.storage.files import create_directory, get_data_directory, lock_file, read_file, replace_file
from nlu.errors import InputError
from nlu.files import sync_directory


@dataclass(frozen=True)
class FeedbackSnapshot:
    flags: tuple[Flag, ...]
    """Oldest first."""
    errors: tuple[str, ...]
    """One message for each unreadable line. Such lines are preserved."""


@dataclass(frozen=True)
class DeletedFlag:
    """The in-memory state that undoes a deletion."""

    flag: Flag
    recording: bytes | None
    redactions: tuple[Redaction, ...] = ()


class EditConflictError(InputError):
    """Another editor changed the same `fields`. `current` is the stored flag."""

    def __init__(self, current: Flag, fields: list[str]) -> None:
        values = "; ".join(f"{name} is now {json.dumps(getattr(current, name))[:200]}" for name in fields)
        super().__init__(f"This flag was edited elsewhere: {values}")
        self.current, self.fields = current, fields


class FeedbackStore:
    """Safe across threads and processes. An I/O failure raises `StorageError` and changes nothing."""

    def __init__(self) -> None:
        self.path = get_data_directory() / "feedback.jsonl"
        self._line_cache: dict[bytes, Flag | str] = {}  # a reload parses only the lines that changed
        self._deleted: dict[str, Flag] = {}  # redacted from flags added later in the same order

    def read(self) -> FeedbackSnapshot:
        flags: dict[str, Flag] = {}
        errors = []
        for number, (_, parsed) in enumerate(self._read_lines(), 1):
            if isinstance(parsed, Flag) and parsed.id not in flags:
                flags[parsed.id] = parsed
            elif parsed:
                reason = f"repeats the id {parsed.id}" if isinstance(parsed, Flag) else parsed
                errors.append(f"{self.path}, line {number}, {reason}; it is preserved")
        ordered = sorted(flags.values(), key=lambda flag: flag.created.timestamp())
        return FeedbackSnapshot(tuple(ordered), tuple(errors))

    def add(self, flag: Flag, recording: bytes | None = None) -> Flag:
        """Append `flag`. Pass `recording`, a WAV file's content, only if the user asked to keep it."""
        flag = flag.model_copy(update={"has_recording": bool(recording)})
        with lock_file(self.path), self._write_recordings({flag.id: recording}):
            for redaction in find_redactions(self._deleted.values(), [flag]):
                flag = apply_redaction(flag, redaction)
            self._append(_serialize_flag(flag))
        return flag

    def update(self, flag_id: str, base: Flag | None = None, /, **changes: object) -> Flag:
        """Set the fields in `changes`.

        `base` is the flag as the editor loaded it. With it, fields that the editor left unchanged keep their
        stored values, and a field that both the editor and someone else changed raises `EditConflictError`.
        """
        with lock_file(self.path):
            current = self._find_flag(flag_id)
            if base:
                edited = base.with_changes(**changes)
                changes = {
                    name: getattr(edited, name)
                    for name in changes
                    if getattr(edited, name) != getattr(base, name)
                }
                if conflicts := [
                    name
                    for name, value in changes.items()
                    if getattr(current, name) not in (getattr(base, name), value)
                ]:
                    raise EditConflictError(current, conflicts)
            updated = current.with_changes(**changes)
            self._rewrite({flag_id: updated})
        return updated

    def get_recording_path(self, flag: Flag) -> Path | None:
        path = self._build_recording_path(flag.id)
        return path if flag.has_recording and path.is_file() else None

    def set_recording(self, flag_id: str, recording: bytes | None) -> Flag:
        with lock_file(self.path):
            updated = self._find_flag(flag_id).with_changes(has_recording=bool(recording))
            with self._write_recordings({flag_id: recording}):
                self._rewrite({flag_id: updated})
            if not recording:
                self._build_recording_path(flag_id).unlink(missing_ok=True)
        return updated

    def delete(self, ids: Collection[str]) -> list[DeletedFlag]:
        """Remove the flags, their recordings, and their utterances in other flags. `restore` undoes it."""
        with lock_file(self.path):
            remaining = self._index_flags()
            deleted = {flag_id: remaining.pop(flag_id) for flag_id in set(ids) & remaining.keys()}
            redactions: dict[str, list[Redaction]] = defaultdict(list)
            redacted: dict[str, Flag] = {}
            for redaction in find_redactions(deleted.values(), remaining.values()):
                flag = redacted.get(redaction.flag_id, remaining[redaction.flag_id])
                redacted[flag.id] = apply_redaction(flag, redaction)
                redactions[redaction.source_id].append(redaction)
            paths = {flag.id: path for flag in deleted.values() if (path := self.get_recording_path(flag))}
            recordings = {flag_id: path.read_bytes() for flag_id, path in paths.items()}
            self._rewrite({**redacted, **dict.fromkeys(deleted)})
            for path in paths.values():
                path.unlink()
            self._deleted |= deleted
        return [
            DeletedFlag(flag, recordings.get(flag.id), tuple(redactions[flag.id]))
            for flag in deleted.values()
        ]

    def restore(self, deleted: Collection[DeletedFlag]) -> list[Flag]:
        def restore_flags(stored: Mapping[str, Flag]) -> Iterable[Flag]:
            changed = {entry.flag.id: entry.flag for entry in deleted if entry.flag.id not in stored}
            for redaction in (redaction for entry in deleted for redaction in entry.redactions):
                if flag := changed.get(redaction.flag_id, stored.get(redaction.flag_id)):
                    changed[flag.id] = revert_redaction(flag, redaction)
            return changed.values()

        self.upsert(restore_flags, {entry.flag.id: entry.recording for entry in deleted})
        return [entry.flag for entry in deleted]

    def upsert(
        self,
        get_flags: Callable[[Mapping[str, Flag]], Iterable[Flag]],
        recordings: Mapping[str, bytes | None],
    ) -> None:
        """Atomically add or replace the flags that `get_flags` returns, given the stored flags by id."""
        with lock_file(self.path):
            flags = {flag.id: flag for flag in get_flags(self._index_flags())}
            with self._write_recordings(recordings):
                self._rewrite(flags)
            self._deleted = {key: flag for key, flag in self._deleted.items() if key not in flags}

    def _read_lines(self) -> list[tuple[bytes, Flag | str]]:
        lines = read_file(self.path).removeprefix(BOM_UTF8).splitlines(keepends=True)
        cache = self._line_cache
        self._line_cache = cache = {line: cache.get(line) or _parse_line(line) for line in lines}
        return [(line, cache[line]) for line in lines]

    def _index_flags(self) -> dict[str, Flag]:
        return {flag.id: flag for flag in self.read().flags}

    def _find_flag(self, flag_id: str) -> Flag:
        if flag := self._index_flags().get(flag_id):
            return flag
        raise InputError(f"Flag {flag_id} has been deleted")

    def _append(self, line: bytes) -> None:
        with self.path.open("a+b", buffering=0) as file:
            if size := file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a crash truncated the last line
                    line = b"\n" + line
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise
        if not size:
            sync_directory(self.path.parent)

    def _rewrite(self, changes: Mapping[str, Flag | None]) -> None:
        """Replace, append or (for None) remove flags by id. Every other line is copied unchanged."""
        pending = {flag_id: _serialize_flag(flag) for flag_id, flag in changes.items() if flag}
        lines = []
        for line, parsed in self._read_lines():
            if isinstance(parsed, Flag) and parsed.id in changes:
                line = pending.pop(parsed.id, line) if changes[parsed.id] else b""
            lines.append(line)
        if pending and lines and lines[-1] and not lines[-1].endswith(b"\n"):
            lines.append(b"\n")
        replace_file(self.path, b"".join([*lines, *pending.values()]))

    def _build_recording_path(self, flag_id: str) -> Path:
        return self.path.parent / "recordings" / f"{flag_id}.wav"

    @contextmanager
    def _write_recordings(self, recordings: Mapping[str, bytes | None]) -> Iterator[None]:
        """Write the recordings that do not exist yet, and remove them again if the block fails."""
        created = []
        try:
            for flag_id, content in recordings.items():
                if content and not (path := self._build_recording_path(flag_id)).exists():
                    create_directory(path.parent)
                    replace_file(path, content)
                    created.append(path)
            yield
        except BaseException:
            for path in created:
                path.unlink()
            raise


def _serialize_flag(flag: Flag) -> bytes:
    # ASCII escapes represent any string, including the lone surrogates that a terminal can produce.
    return json.dumps(flag.model_dump(), default=lambda timestamp: timestamp.isoformat()).encode() + b"\n"


def _parse_line(line: bytes) -> Flag | str:
    """Return the flag on `line`, or the reason why it is unreadable, which is empty for a blank line."""
    if not line.strip():
        return ""
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"format": int(version)} if version > FORMAT_VERSION:
                return "comes from a newer version of Orderly"
            case {"format": _, "id": _, "created": _} as fields:
                return Flag.model_validate(fields)
    return "is damaged"
