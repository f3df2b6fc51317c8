"""The side panel that records which components of a flagged turn were wrong, and the expected cart."""

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QPlainTextEdit

from app.feedback.flag import Flag, TurnComponent
from app.feedback.replay import compute_recorded_carts
from app.feedback.store import EditConflictError
from app.storage.log import describe_error
from app.ui.flags.component_list import ComponentList
from app.ui.flags.controller import FlagController
from app.ui.flags.correction import CorrectionEditor
from app.ui.task_runner import TaskRunner, guard_callback
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    ElidedLabel,
    Label,
    create_card,
    create_column,
    create_row,
    create_scroll_area,
)
from app.ui.widgets.theme import Theme
from nlu.cart import write_cart
from nlu.trees import Tree, is_exact_match, read_order


class FlagEditor(QDialog):
    """Embedded in a page, so that it covers no tree. It deletes itself when it finishes."""

    saved = Signal(object, bool)
    """Carries the saved flag, and whether to apply its correction to the open cart."""

    def __init__(self, flag: Flag, tasks: TaskRunner, controller: FlagController) -> None:
        super().__init__()
        assert tasks.menu
        self.flag, self._tasks, self._controller = flag, tasks, controller
        self._recorded_carts: dict[str, Tree] = {}
        self._is_saving = self._is_cart_edited = False
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setAccessibleName("Flag editor")
        self.components = ComponentList(flag, tasks.menu)
        self.correction_checkbox = QCheckBox("This is the right cart")
        self.correction_checkbox.setChecked(bool(flag.correction))
        self.correction = CorrectionEditor(tasks.menu)
        self._initial_cart = flag.correction or flag.cart_after
        self.correction.set_exr(self._initial_cart)
        self.note_input = QPlainTextEdit(flag.note, tabChangesFocus=True, placeholderText="Note (optional)")
        self.note_input.setAccessibleName("Note")
        self.note_input.setFixedHeight(Theme.active.scale_pixels(58))
        self.recording_checkbox = QCheckBox("Keep the recording with this flag")
        self.recording_checkbox.setChecked(flag.has_recording)
        self.fix_cart_checkbox = QCheckBox("Also fix the open cart")
        self.fix_cart_checkbox.hide()
        self.error_label = Label(role="bad", wrap=True)
        self.save_button = Button("Save", self._save, "primary", name="Save (Ctrl+Return)")
        self._create_layout()
        self.recording_checkbox.setVisible(flag.has_recording or flag.id in controller.recordings)
        is_other_menu = flag.menu != tasks.menu.name
        self.correction.setVisible(not is_other_menu)
        self.correction_checkbox.setEnabled(not is_other_menu)
        self.error_label.set_optional_text(f"Open the {flag.menu} menu to correct the cart." * is_other_menu)
        for button in self.components.accept_buttons.values():
            button.setEnabled(False)
        self.components.parser_accepted.connect(self._accept_parser)
        self.correction.edited.connect(self._on_cart_edited)
        self.correction_checkbox.toggled.connect(self._update_buttons)
        self.finished.connect(self.deleteLater)
        self._update_buttons()
        tasks.run_in_background(
            lambda: compute_recorded_carts(flag, tasks.session.engine), guard_callback(self, self._set_carts)
        )
        QTimer.singleShot(0, self.note_input, self.note_input.setFocus)

    @property
    def has_changes(self) -> bool:
        return self.recording_checkbox.isChecked() != self.flag.has_recording or any(
            value != getattr(self.flag, name) for name, value in self._get_fields().items()
        )

    def offer_cart_fix(self, is_checked: bool) -> None:
        self.fix_cart_checkbox.setChecked(is_checked)
        self.fix_cart_checkbox.show()

    def event(self, event: QEvent) -> bool:
        """Take Ctrl+Return, which is otherwise the window's shortcut for checking out."""
        if (
            isinstance(event, QKeyEvent)
            and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            if event.type() == QEvent.Type.KeyPress:
                self.save_button.click()
            event.accept()
            return True
        return super().event(event)

    def _create_layout(self) -> None:
        form = create_column(
            Label("What was wrong?", "strong"),
            self.components,
            self.correction_checkbox,
            (self.correction, 1),
            gap=6,
            margins=(0, 0, 4, 0),
        )
        panel = create_column(
            create_row(Label("Flag", "title"), (ElidedLabel(f"“{self.flag.text}”", "muted"), 1)),
            (create_scroll_area(form), 1),
            self.note_input,
            self.recording_checkbox,
            self.error_label,
            create_row(
                self.fix_cart_checkbox, STRETCH, Button("Cancel", self.reject), self.save_button, gap=6
            ),
            gap=6,
            margins=12,
        )
        self.setLayout(create_column(create_card(panel)))

    def _set_carts(self, carts: dict[str, Tree]) -> None:
        self._recorded_carts = carts
        for name, button in self.components.accept_buttons.items():
            button.setEnabled(name in carts)
        if self._is_cart_edited:
            self._check_wrong_components()

    def _accept_parser(self, parser: str) -> None:
        self.correction.exr_input.setPlainText(str(self._recorded_carts[parser]))

    def _on_cart_edited(self) -> None:
        self._is_cart_edited = True
        self.correction_checkbox.setChecked(True)
        self._check_wrong_components()
        self._update_buttons()

    def _check_wrong_components(self) -> None:
        """Check each component whose cart differs from the correction."""
        if self.correction.is_valid:
            expected = write_cart(self.correction.cart)
            carts = {**self._recorded_carts, TurnComponent.CART: read_order(self.flag.cart_after)}
            for name in carts.keys() & self.components.checkboxes.keys():
                self.components.checkboxes[name].setChecked(not is_exact_match(carts[name], expected))

    def _update_buttons(self) -> None:
        is_corrected = self.correction_checkbox.isChecked()
        is_blocked = is_corrected and self._is_cart_edited and not self.correction.is_valid
        self.save_button.setEnabled(not (is_blocked or self._is_saving))
        self.fix_cart_checkbox.setEnabled(is_corrected)

    def _get_fields(self) -> dict[str, object]:
        cart = str(write_cart(self.correction.cart)) if self._is_cart_edited else self._initial_cart
        return {
            "wrong": self.components.wrong,
            "note": self.note_input.toPlainText().strip(),
            "corrected_text": self.components.corrected_text,
            "correction": cart if self.correction_checkbox.isChecked() else None,
        }

    def _save(self) -> None:
        self._is_saving = True
        self._update_buttons()
        self._controller.update(
            self.flag,
            self._get_fields(),
            self.recording_checkbox.isChecked(),
            guard_callback(self, self._finish),
            guard_callback(self, self._show_error, self._tasks.report_error),
        )

    def _finish(self, flag: Flag) -> None:
        self.saved.emit(flag, self.fix_cart_checkbox.isChecked())
        self.accept()

    def _show_error(self, error: BaseException) -> None:
        """Keep the panel open, so that no input is lost."""
        message = describe_error(error)
        if isinstance(error, EditConflictError):
            self.flag = self.flag.with_changes(
                **{name: getattr(error.current, name) for name in error.fields}
            )
            message += ". Save again to replace it."
        self.error_label.set_optional_text(message)
        self._is_saving = False
        self._update_buttons()
