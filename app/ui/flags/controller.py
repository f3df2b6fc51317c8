"""The window's view of the flags and suggested phrases. Each change is written to disk, then reloaded."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from app.feedback.export import ExportFormat, export_flags
from app.feedback.flag import Flag
from app.feedback.importing import ImportReport, import_flags
from app.feedback.store import DeletedFlag, FeedbackSnapshot, FeedbackStore
from app.feedback.suggestions import suggest_phrases
from app.storage.files import write_output
from app.storage.phrases import TaughtPhrase
from app.ui.formatting import format_count
from app.ui.status_line import StatusLine
from app.ui.task_runner import TaskRunner

if TYPE_CHECKING:
    from app.speech.audio import Recording

MAX_CACHED_RECORDINGS = 20

type ErrorCallback = Callable[[BaseException], object]


class FlagController(QObject):
    changed = Signal()
    flag_updated = Signal(object)
    suggestions_changed = Signal()

    def __init__(self, tasks: TaskRunner, status_line: StatusLine) -> None:
        super().__init__(tasks)
        self._tasks, self._status_line = tasks, status_line
        self.store = FeedbackStore()
        self.flags: tuple[Flag, ...] = ()
        self.flags_by_id: dict[str, Flag] = {}
        self.errors: tuple[str, ...] = ()
        self.suggestions: list[TaughtPhrase] = []
        self.undo_stack: list[list[DeletedFlag]] = []
        self.recordings: dict[str, Recording] = {}
        """The latest flags' audio by flag id. It is written only if the user asks to keep it."""

    def reload_flags(self) -> None:
        self._tasks.run_io(self.store.read, self._set_snapshot)

    def add(
        self,
        flag: Flag,
        recording: Recording | None,
        on_success: Callable[[Flag], object],
        on_error: ErrorCallback | None = None,
    ) -> None:
        if recording:
            self.recordings = dict([*self.recordings.items(), (flag.id, recording)][-MAX_CACHED_RECORDINGS:])
        self._run_write(partial(self.store.add, flag), on_success, on_error)

    def update(
        self,
        flag: Flag,
        changes: Mapping[str, object],
        keep_recording: bool,
        on_success: Callable[[Flag], object],
        on_error: ErrorCallback,
    ) -> None:
        """Save an editor's `changes` to `flag`, which is the version that the editor loaded."""
        recording = self.recordings.get(flag.id)

        def write() -> Flag:
            updated = self.store.update(flag.id, flag, **changes)
            if keep_recording == flag.has_recording:
                return updated
            content = recording.encode_wav() if recording and keep_recording else None
            return self.store.set_recording(flag.id, content)

        def finish(updated: Flag) -> None:
            self._status_line.show_info("The flag is saved.")
            on_success(updated)
            self.flag_updated.emit(updated)

        self._run_write(write, finish, on_error)

    def delete(self, flags: Sequence[Flag]) -> None:
        def finish(deleted: list[DeletedFlag]) -> None:
            self.undo_stack.append(deleted)
            self.changed.emit()
            message = f"Deleted {format_count(len(deleted), 'flag')}."
            self._status_line.show_info(message, "Undo", self.undo_delete)

        for flag in flags:
            self.recordings.pop(flag.id, None)
        self._run_write(partial(self.store.delete, [flag.id for flag in flags]), finish)

    def undo_delete(self) -> None:
        def finish(flags: list[Flag]) -> None:
            self._status_line.show_info(f"Restored {format_count(len(flags), 'flag')}.")

        def keep_on_stack(error: BaseException) -> None:
            self.undo_stack.append(deleted)
            self._tasks.report_error(error)

        if self.undo_stack:
            deleted = self.undo_stack.pop()
            self._run_write(partial(self.store.restore, deleted), finish, keep_on_stack)

    def export_flags(self, flags: Sequence[Flag] | None, format: ExportFormat, path: Path) -> None:
        """Export `flags` or, if None, all flags on disk, including those that another process added."""
        menu = self._tasks.menu

        def write() -> str:
            selected = self.store.read().flags if flags is None else flags
            content, row_count = export_flags(selected, self.store, format, menu)
            write_output(path, content)
            message = f"Exported {format_count(row_count, 'flag')} to {path}"
            if omitted_count := len(selected) - row_count:
                message += (
                    f". Left out {omitted_count:,}: uncorrected, on another menu, or not self-contained."
                )
            return message

        self._tasks.run_io(write, self._status_line.show_info)

    def import_flags(self, path: Path, overwrite: bool = False) -> None:
        def finish(report: ImportReport) -> None:
            message = f"Imported flags: {report}."
            if report.conflicts:
                message += f" Kept your value where {format_count(len(report.conflicts), 'field')} differed."
                use_imported = partial(self.import_flags, path, overwrite=True)
                self._status_line.show_info(message, "Use the imported values", use_imported)
            else:
                self._status_line.show_info(message)

        self._run_write(partial(import_flags, [path], self.store, overwrite), finish)

    def offer_phrases(self, flag: Flag) -> None:
        """Offer the phrases that `flag`'s correction suggests, all in one message."""

        def offer(phrases: list[TaughtPhrase]) -> None:
            if phrases and (menu := self._tasks.menu):
                self.suggestions = list(dict.fromkeys([*phrases, *self.suggestions]))
                self.suggestions_changed.emit()
                pairs = ", ".join(
                    f"“{phrase.phrase}” mean {phrase.get_display_name(menu)}" for phrase in phrases
                )
                action = "Remember them" if phrases[1:] else "Remember it"
                accept = partial(self.add_phrases, phrases)
                self._status_line.show_info(f"Should {pairs} from now on?", action, accept)

        self._tasks.run_in_background(lambda: suggest_phrases(flag, self._tasks.session.engine), offer)

    def add_phrases(
        self, phrases: Sequence[TaughtPhrase], on_success: Callable[[], object] = lambda: None
    ) -> None:
        def finish(_: object) -> None:
            self._remove_suggestions(phrases)
            undo = partial(self.remove_phrases, phrases)
            self._status_line.show_info(f"{_quote_phrases(phrases)} remembered.", "Undo", undo)
            on_success()

        futures = [self._tasks.session.add_phrase(phrase) for phrase in phrases]
        self._tasks.watch_future(futures[-1], finish)  # the session runs them in order

    def remove_phrases(self, phrases: Sequence[TaughtPhrase]) -> None:
        self._remove_suggestions(phrases)
        futures = [self._tasks.session.remove_phrase(phrase) for phrase in phrases]
        message = f"{_quote_phrases(phrases)} forgotten."
        self._tasks.watch_future(futures[-1], lambda _: self._status_line.show_info(message))

    def _run_write[Result](
        self,
        write: Callable[[], Result],
        on_success: Callable[[Result], object],
        on_error: ErrorCallback | None = None,
    ) -> None:
        """Run `write` on the I/O thread, and call `on_success` once `flags` reflects it."""

        def finish(result: tuple[Result, FeedbackSnapshot]) -> None:
            self._set_snapshot(result[1])
            on_success(result[0])

        self._tasks.run_io(lambda: (write(), self.store.read()), finish, on_error)

    def _set_snapshot(self, snapshot: FeedbackSnapshot) -> None:
        self.flags, self.errors = snapshot.flags, snapshot.errors
        self.flags_by_id = {flag.id: flag for flag in self.flags}
        self.changed.emit()

    def _remove_suggestions(self, phrases: Sequence[TaughtPhrase]) -> None:
        self.suggestions = [phrase for phrase in self.suggestions if phrase not in phrases]
        self.suggestions_changed.emit()


def _quote_phrases(phrases: Sequence[TaughtPhrase]) -> str:
    return f"{', '.join(f'“{phrase.phrase}”' for phrase in phrases)} {'are' if phrases[1:] else 'is'}"
