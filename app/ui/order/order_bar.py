"""The top of the order page: the speak button, the order input and the tokens of the utterance."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from app.ui.commands import Commands
from app.ui.order.level_meter import LevelMeter
from app.ui.order.order_input import OrderInput
from app.ui.order.token_strip import TokenStrip
from app.ui.widgets.controls import Button, Card, Label, create_column, create_row, set_role

SPEECH_ERROR_TIMEOUT_MS = 12_000


class OrderBar(Card):
    submitted = Signal(str)
    resubmitted = Signal(str)

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._is_editing = False
        self.speak_button = Button("Speak", role="speak", glyph="microphone", name="Hold to talk (F2)")
        self.speak_button.setCheckable(True)
        options = Button(glyph="down", name="Microphone, hands-free and samples")
        options.setMenu(commands.speech_menu)
        self.meter = LevelMeter()
        self.input = OrderInput()
        self.submit_button = Button("Order", self._submit, "speak")
        examples = Button("Examples", role="quiet", glyph="spark")
        examples.setMenu(commands.examples)
        history = Button.from_action(commands.history, "clock")
        cart = Button.from_action(commands.show_cart, "cart")
        self.tokens = TokenStrip()
        self.play_button = Button.from_action(commands.play_recording, "play", role="small")
        self.utterance_row = QWidget()
        self.utterance_row.setLayout(
            create_row(
                (self.tokens, 1),
                self.play_button,
                Button.from_action(commands.edit_utterance, "pencil", role="small"),
                gap=2,
            )
        )
        self.speech_note = Label(role="caption", wrap=True)
        self._error_timer = QTimer(self, singleShot=True, interval=SPEECH_ERROR_TIMEOUT_MS)
        self._error_timer.timeout.connect(self.clear_speech_error)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Speech model progress")
        self.setLayout(
            create_column(
                create_row(
                    create_row(self.speak_button, options, gap=0),
                    self.meter,
                    (self.input, 1),
                    self.submit_button,
                    examples,
                    history,
                    cart,
                    gap=6,
                ),
                self.utterance_row,
                self.speech_note,
                self.progress,
                gap=6,
                margins=(10, 9, 10, 7),
            )
        )
        for widget in (self.meter, self.utterance_row, self.speech_note, self.progress, self.play_button):
            widget.hide()
        commands.play_recording.enabledChanged.connect(self.play_button.setVisible)
        self.input.returnPressed.connect(self._submit)
        self.input.recall_requested.connect(commands.edit_utterance.trigger)
        self.input.escape_pressed.connect(self.input.clear)
        self.input.textChanged.connect(self._on_text_changed)

    def edit_utterance(self, text: str) -> None:
        """Load `text`. The next submission replaces the last turn, unless the input is cleared first."""
        self.input.setText(text)
        self.input.setFocus(Qt.FocusReason.OtherFocusReason)
        self.set_editing(True)

    def set_editing(self, is_editing: bool) -> None:
        self._is_editing = is_editing
        self.submit_button.setText("Parse again" if is_editing else "Order")

    def restore_text(self, text: str) -> None:
        """Put a rejected utterance back in the input, if the input is empty."""
        if not self.input.text():
            self.input.setText(text)

    def show_listening(self, label: str, is_listening: bool, shows_meter: bool) -> None:
        self.speak_button.setText(label)
        self.speak_button.setChecked(is_listening)
        self.meter.setVisible(shows_meter)

    def show_speech_note(self, note: str, is_error: bool = False, fraction: float | None = None) -> None:
        self.speech_note.set_optional_text(note)
        set_role(self.speech_note, "caption-warn" if is_error else "caption")
        self.progress.setVisible(fraction is not None)
        self.progress.setValue(round(100 * (fraction or 0)))
        self._error_timer.start()

    def clear_speech_error(self) -> None:
        """Hide a speech error. The next attempt to speak reports it again."""
        if self.speech_note.property("role") == "caption-warn":
            self.show_speech_note("")

    def _on_text_changed(self, text: str) -> None:
        if not text:
            self.set_editing(False)

    def _submit(self) -> None:
        if text := self.input.text().strip():
            signal = self.resubmitted if self._is_editing else self.submitted
            self.input.clear()
            signal.emit(text)
