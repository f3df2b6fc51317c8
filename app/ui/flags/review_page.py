"""The Flags page: a searchable list beside the selected flag's details or editor."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QEvent, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QMenu, QSplitter, QStackedWidget, QWidget

from app.feedback.export import ExportFormat
from app.feedback.flag import Flag
from app.feedback.replay import RerunResult, RerunStatus, rerun_flags
from app.ui.flags.actions import FlagActions
from app.ui.flags.controller import FlagController
from app.ui.flags.detail_panel import FlagDetailPanel
from app.ui.flags.editor import FlagEditor
from app.ui.flags.export_dialog import FORMAT_LABELS, open_export_dialog, open_import_dialog
from app.ui.formatting import format_component_name, format_count
from app.ui.task_runner import TaskRunner
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    ElidedLabel,
    Label,
    create_card,
    create_column,
    create_line_edit,
    create_page_layout,
    create_row,
)
from app.ui.widgets.progress_panel import ProgressPanel
from app.ui.widgets.table import Table, TableColumn
from app.ui.widgets.theme import Theme

PROGRESS_INTERVAL_SECONDS = 0.25
EMPTY_MESSAGE = "No flags yet. Press F8 when a result is wrong, and it is kept here."
ROW_OFFSETS = {Qt.Key.Key_Up.value: -1, Qt.Key.Key_Down.value: 1}


class ReviewPage(QWidget):
    replay_requested = Signal(object)
    play_requested = Signal(object)
    """Carries the path of a recording."""

    def __init__(self, tasks: TaskRunner, controller: FlagController, actions: FlagActions) -> None:
        super().__init__()
        self._tasks, self._controller, self._actions = tasks, controller, actions
        self.rerun_statuses: dict[str, RerunStatus] = {}
        self._cancelled = threading.Event()
        self._filters: dict[str, Callable[[Flag], object]] = {}
        self._is_listing = False
        self.summary, self.error_label = ElidedLabel(role="muted"), Label(role="warn", wrap=True)
        self.search = create_line_edit("Search the flags")
        self.search.setClearButtonEnabled(True)
        self.filter = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.filter.setMaxVisibleItems(20)
        self.filter.setAccessibleName("Which flags to show")
        self.progress = ProgressPanel(self._cancelled.set)
        self.table = Table("Flags", self._create_columns())
        self.detail = FlagDetailPanel(tasks)
        self._detail_stack = QStackedWidget()
        self._create_buttons()
        self._create_layout()
        context = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence.StandardKey.Delete, self.table, self.delete_button.click, context=context)
        self.search.textChanged.connect(self._list_flags)
        self.filter.activated.connect(self._list_flags)
        self.table.opened.connect(lambda flag: actions.open_editor(flag, self._embed_editor))
        self.table.selection_changed.connect(self._show_selection)
        self.detail.rerun_finished.connect(self._set_rerun_status)
        controller.changed.connect(self._refresh)
        self._refresh()

    def event(self, event: QEvent) -> bool:
        """On this page the undo key restores deleted flags, and the search box passes Up and Down on."""
        if isinstance(event, QKeyEvent):
            is_press = event.type() == QEvent.Type.KeyPress
            if event.matches(QKeySequence.StandardKey.Undo):
                if is_press:
                    self._controller.undo_delete()
                event.accept()
                return True
            if is_press and self.search.hasFocus() and event.key() in ROW_OFFSETS:
                self.move_selection(ROW_OFFSETS[event.key()])
                return True
        return super().event(event)

    def move_selection(self, offset: int) -> None:
        self._select_row(self.table.currentIndex().row() + offset)

    def _select_row(self, row: int) -> None:
        """Unlike `selectRow`, this ignores the modifier keys that are held for a shortcut."""
        index = self.table.model().index(max(0, min(row, len(self.table.rows) - 1)), 0)
        command = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
        self.table.selectionModel().setCurrentIndex(index, command)

    @property
    def _target_flags(self) -> Sequence[Flag]:
        """A selection of several flags, or else all listed flags: one is always selected for its details."""
        selected = self.table.selected_rows
        return selected if selected[1:] else self.table.rows

    def _create_columns(self) -> list[TableColumn[Flag]]:
        return [
            TableColumn("When", 21, lambda flag: f"{flag.created.astimezone():%d %b %H:%M}"),
            TableColumn("Order", 41, lambda flag: flag.text),
            TableColumn("Note", 18, lambda flag: flag.note),
            TableColumn("Status", 20, self._describe_status, self._get_status_color),
        ]

    def _create_buttons(self) -> None:
        self.previous_button = Button(
            "", partial(self.move_selection, -1), "", "left", "Previous flag (Alt+Up)"
        )
        self.next_button = Button("", partial(self.move_selection, 1), "", "right", "Next flag (Alt+Down)")
        QShortcut(QKeySequence("Alt+Up"), self.previous_button, self.previous_button.click)
        QShortcut(QKeySequence("Alt+Down"), self.next_button, self.next_button.click)
        self.edit_button = Button("Correct", self.table.open_current, "soft", "pencil", "Correct (Enter)")
        self.play_button = Button("Play", self._play_recording, glyph="speaker", name="Play the recording")
        self.replay_button = Button("Trees", self._replay, glyph="tree", name="Replay in the main view")
        self.export_one_button = Button("", self._export_current, "", "export", "Export this flag")
        self.delete_button = Button("Delete", self._delete, glyph="trash", name="Delete (Delete key)")
        self.undo_button = Button("Undo delete", self._controller.undo_delete, glyph="undo")
        self.rerun_button = Button("Rerun", self._start_rerun, glyph="again")
        self.import_button = Button(
            "Import…", partial(open_import_dialog, self, self._controller), "", "folder"
        )
        self.export_button = Button("Export", role="primary", glyph="export")
        self.export_button.setMenu(formats := QMenu(self.export_button))
        for format, label in FORMAT_LABELS.items():
            formats.addAction(f"{label}…", partial(self._export, format))

    def _create_layout(self) -> None:
        list_buttons = create_row(self.delete_button, self.undo_button, STRETCH)
        list_column = create_column(
            create_row((self.search, 1), self.filter), (self.table, 1), list_buttons, margins=10
        )
        navigation = create_row(self.export_one_button, self.previous_button, self.next_button, gap=0)
        detail_buttons = create_row(
            self.edit_button, self.play_button, self.replay_button, STRETCH, navigation
        )
        self._detail_stack.addWidget(create_card(create_column((self.detail, 1), detail_buttons, margins=10)))
        splitter = QSplitter(childrenCollapsible=False, handleWidth=10)
        splitter.addWidget(create_card(list_column))
        splitter.addWidget(self._detail_stack)
        splitter.setSizes([4700, 5300])
        tools = [self.rerun_button, self.import_button, self.export_button]
        self.setLayout(
            create_page_layout("Flags", self.summary, tools, self.error_label, self.progress, (splitter, 1))
        )

    def _embed_editor(self, editor: FlagEditor) -> None:
        self._detail_stack.setCurrentIndex(self._detail_stack.addWidget(editor))
        editor.finished.connect(lambda: self._detail_stack.removeWidget(editor))
        editor.finished.connect(lambda: self.table.setFocus())

    def _refresh(self) -> None:
        flags, errors = self._controller.flags, self._controller.errors
        self._filters = {
            "All flags": lambda _: True,
            "Corrected": lambda flag: flag.correction,
            "Not corrected": lambda flag: not flag.correction,
            "Spoken": lambda flag: flag.spoken,
            "Typed": lambda flag: not flag.spoken,
            "Now fixed": lambda flag: self.rerun_statuses.get(flag.id) is RerunStatus.FIXED,
            "Still wrong": lambda flag: self.rerun_statuses.get(flag.id) is RerunStatus.STILL_WRONG,
        }
        for name in sorted({name for flag in flags for name in flag.wrong}):
            self._filters[f"{format_component_name(name)} was wrong"] = partial(_is_marked_wrong, name)
        current_filter = self.filter.currentText()
        self.filter.clear()
        self.filter.addItems(list(self._filters))
        self.filter.setCurrentText(current_filter)
        suffix = f" (and {len(errors) - 1:,} more)" if errors[1:] else ""
        self.error_label.set_optional_text(errors[0] + suffix if errors else "")
        self._list_flags()

    def _list_flags(self) -> None:
        flags = self._controller.flags
        listed = list(filter(self._filters[self.filter.currentText()], reversed(flags)))
        for term in self.search.text().casefold().split():
            listed = [flag for flag in listed if term in flag.search_text]
        selected_id = self.detail.flag.id if self.detail.flag else None
        # After a deletion the selection stays at its row; after a search it moves to the first match.
        default_row = 0 if selected_id in self._controller.flags_by_id else self.table.currentIndex().row()
        row = next((row for row, flag in enumerate(listed) if flag.id == selected_id), default_row)
        self.table.placeholder = "No flag matches." if flags else EMPTY_MESSAGE
        self._is_listing = True
        self.table.show_rows(listed)
        self._select_row(row)
        self._is_listing = False
        self._show_selection()
        prefix = f"{len(listed):,} of " if len(listed) < len(flags) else ""
        self.summary.setText(prefix + format_count(len(flags), "flag"))

    def _show_selection(self) -> None:
        if self._is_listing:
            return
        selected, listed_count = self.table.selected_rows, len(self.table.rows)
        flag = selected[0] if len(selected) == 1 else None
        if self._detail_stack.count() > 1 and flag != self.detail.flag:
            self._actions.close_editor()
        self.detail.show_flag(flag)
        self.edit_button.setEnabled(bool(flag))
        self.replay_button.setEnabled(bool(flag))
        self.export_one_button.setEnabled(bool(flag))
        self.play_button.setVisible(bool(flag and self._controller.store.get_recording_path(flag)))
        self.delete_button.setEnabled(bool(selected))
        self.undo_button.setEnabled(bool(self._controller.undo_stack))
        self.rerun_button.setEnabled(bool(listed_count) and self.progress.isHidden())
        self.export_button.setEnabled(bool(listed_count))
        scope = "all" if listed_count == len(self._controller.flags) else "these"
        scope = f"{len(selected):,} selected" if selected[1:] else scope
        self.rerun_button.setText(f"Rerun {scope}")
        self.export_button.setText(f"Export {scope}")

    def _describe_status(self, flag: Flag) -> str:
        return self.rerun_statuses.get(flag.id, "corrected" if flag.correction else "").capitalize()

    def _get_status_color(self, flag: Flag) -> str:
        colors = {RerunStatus.FIXED: Theme.active.good, RerunStatus.STILL_WRONG: Theme.active.bad}
        return colors.get(self.rerun_statuses.get(flag.id, RerunStatus.SAME), Theme.active.muted)

    def _set_rerun_status(self, result: RerunResult) -> None:
        self.rerun_statuses[result.flag.id] = result.status
        self.table.viewport().update()

    def _export(self, format: ExportFormat) -> None:
        open_export_dialog(self, self._controller, self._target_flags[::-1], format)

    def _export_current(self) -> None:
        open_export_dialog(self, self._controller, self.table.selected_rows)

    def _play_recording(self) -> None:
        if self.detail.flag and (path := self._controller.store.get_recording_path(self.detail.flag)):
            self.play_requested.emit(path)

    def _replay(self) -> None:
        self.replay_requested.emit(self.detail.flag)

    def _delete(self) -> None:
        self._controller.delete(self.table.selected_rows)

    def _start_rerun(self) -> None:
        def report_error(error: BaseException) -> None:
            self._finish_rerun({})
            self._tasks.report_error(error)

        self._cancelled.clear()
        self.progress.show_progress("Starting")
        self._show_selection()
        self._tasks.run_in_background(
            partial(self._rerun, self._target_flags), self._finish_rerun, report_error
        )

    def _rerun(self, flags: Sequence[Flag]) -> dict[str, RerunStatus]:
        """Runs on a background thread."""
        tasks, statuses, next_report_time = self._tasks, {}, 0.0
        for count, result in enumerate(rerun_flags(flags, tasks.session.engine), 1):
            statuses[result.flag.id] = result.status
            if self._cancelled.is_set() or tasks.closed.is_set():
                break
            if time.monotonic() > next_report_time:
                next_report_time = time.monotonic() + PROGRESS_INTERVAL_SECONDS
                tasks.post_to_ui(
                    self.progress.show_progress, f"{count:,} of {len(flags):,}", count / len(flags)
                )
        return statuses

    def _finish_rerun(self, statuses: dict[str, RerunStatus]) -> None:
        self.rerun_statuses |= statuses
        self.progress.hide()
        self._list_flags()
        counts = Counter(statuses.values())
        if summary := ", ".join(f"{counts[status]:,} {status}" for status in RerunStatus if counts[status]):
            self._tasks.info_reported.emit(f"Reran {format_count(len(statuses), 'flag')}: {summary}.")


def _is_marked_wrong(component: str, flag: Flag) -> bool:
    return component in flag.wrong
