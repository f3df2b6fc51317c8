"""Opens, imports and edits menu files, and reloads the open one when it is saved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from app.core.session import MenuOpened
from app.storage.menus.importer import ImportedMenu
from app.storage.menus.library import add_recent_menu, edit_menu_file, is_builtin_menu, save_new_menu
from app.storage.settings import Settings
from app.ui.commands import Commands, connect_action
from app.ui.file_dialogs import prompt_open_file
from app.ui.menus.import_dialog import ImportDialog
from app.ui.menus.problems import ProblemsDialog
from app.ui.task_runner import TaskRunner
from app.ui.widgets.controls import escape_mnemonic
from nlu.menu import DEFAULT_MENU, MenuError

RELOAD_DELAY_MS = 300
"""An editor saves in several steps; the file is read once they have stopped for this long."""
IMPORTABLE_SUFFIXES = (".csv", ".tsv", ".txt")


class MenuController(QObject):
    file_changed = Signal()
    """The open menu's file was opened or saved, with or without errors."""

    def __init__(self, window: QWidget, tasks: TaskRunner, commands: Commands, settings: Settings) -> None:
        super().__init__(window)
        self.path = DEFAULT_MENU
        self.tasks, self._window = tasks, window
        self._recent_paths = settings.recent_menus
        self._file_state: tuple[int, int] | None = None
        self._watcher = QFileSystemWatcher(self)
        self._reload_timer = QTimer(self, singleShot=True, interval=RELOAD_DELAY_MS)
        self.open_action, self.import_action = commands.open_menu, commands.import_menu
        self.recent_menus = commands.recent_menus
        for path in sorted(DEFAULT_MENU.parent.glob("*.toml")):
            commands.builtin_menus.addAction(
                path.stem.replace("-", " ").capitalize(), partial(self.open_menu, path)
            )
        self._list_recent_menus()
        connect_action(
            self.open_action,
            partial(prompt_open_file, window, "Open a menu", "Menus (*.toml)", self.open_path),
        )
        connect_action(self.import_action, self.open_import_dialog)
        self._watcher.fileChanged.connect(lambda _: self._reload_timer.start())
        self._watcher.directoryChanged.connect(lambda _: self._reload_timer.start())
        self._reload_timer.timeout.connect(self._reload_if_changed)
        tasks.menu_opened.connect(self._on_menu_opened)

    @staticmethod
    def can_open(path: Path) -> bool:
        """Return whether a dropped `path` is for `open_path`."""
        return path.suffix.lower() in (".toml", *IMPORTABLE_SUFFIXES) or path.is_dir()

    def open_path(self, path: Path) -> None:
        """Open a menu file, or start importing a price list or a directory."""
        if path.suffix.lower() in IMPORTABLE_SUFFIXES or path.is_dir():
            self.open_import_dialog().load_path(path)
        else:
            self.open_menu(path)

    def open_menu(self, path: Path | None, message: str = "") -> None:
        """Switch to the menu in `path`, or to the default one, and show `message` once it is open."""
        path = path or DEFAULT_MENU

        def on_success(_: MenuOpened) -> None:
            self.tasks.save_settings(menu=None if path == DEFAULT_MENU else path.absolute())
            if message:
                self.tasks.info_reported.emit(message)

        def on_error(error: BaseException) -> None:
            if isinstance(error, MenuError):
                ProblemsDialog(self._window, path, error.problems, partial(self.open_menu, path)).open()

        self.tasks.watch_future(self.tasks.session.switch_menu(path), on_success, on_error)

    def open_import_dialog(self) -> ImportDialog:
        dialog = ImportDialog(self._window, self.tasks)
        dialog.imported.connect(self._save_import)
        dialog.open()
        return dialog

    def edit_menu(
        self,
        edit: Callable[[str], str],
        on_success: Callable[[], object] = lambda: None,
        on_error: Callable[[BaseException], object] | None = None,
    ) -> None:
        """Apply `edit` to the open menu's file, and reload it. A built-in menu is copied first."""
        source = self.path

        def open_saved(path: Path) -> None:
            on_success()
            self._file_state = _read_file_state(path)
            self.open_menu(
                path, "Saved." if path == source else f"Saved in your own copy of the menu, {path}"
            )

        self.tasks.run_io(partial(edit_menu_file, source, edit), open_saved, on_error)

    def _save_import(self, imported: ImportedMenu) -> None:
        save = partial(save_new_menu, imported.text, imported.menu.name)
        self.tasks.run_io(save, lambda path: self.open_menu(path, f"The menu was saved as {path}"))

    def _on_menu_opened(self, event: MenuOpened) -> None:
        if event.path != self.path:
            self.path, self._file_state = event.path, _read_file_state(event.path)
            self._watch_file()
        if (recent_paths := add_recent_menu(self._recent_paths, event.path)) != self._recent_paths:
            self._recent_paths = recent_paths
            self.tasks.save_settings(recent_menus=recent_paths)
            self._list_recent_menus()
        self.file_changed.emit()

    def _list_recent_menus(self) -> None:
        self.recent_menus.clear()
        self.recent_menus.setEnabled(bool(self._recent_paths))
        for path in self._recent_paths:
            self.recent_menus.addAction(
                escape_mnemonic(f"{path.name}  ({path.parent})"), partial(self.open_menu, path)
            )

    def _watch_file(self) -> None:
        """Watch the directory as well: an editor that replaces the file ends the watch on the file itself."""
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        target = self.path.resolve()
        if not is_builtin_menu(target) and (
            paths := [str(path) for path in (target, target.parent) if path.exists()]
        ):
            self._watcher.addPaths(paths)

    def _reload_if_changed(self) -> None:
        def on_error(_: BaseException) -> None:  # the session has reported the first error
            self.tasks.error_reported.emit(
                "The previous version stays in use; the Menu view lists all errors."
            )
            self.file_changed.emit()

        def on_success(_: MenuOpened) -> None:
            self.tasks.info_reported.emit(f"Reloaded {self.path.name}.")

        self._watch_file()
        file_state = _read_file_state(self.path)
        if file_state and file_state != self._file_state and not self.tasks.closed.is_set():
            self._file_state = file_state
            self.tasks.watch_future(self.tasks.session.switch_menu(self.path), on_success, on_error)


def _read_file_state(path: Path) -> tuple[int, int] | None:
    """Return the modification time and size of `path`, or None if it does not exist."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
