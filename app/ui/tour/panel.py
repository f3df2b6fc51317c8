"""The panel that displays the current step of the guided tour."""

from PySide6.QtCore import Signal

from app.ui.commands import Commands
from app.ui.widgets.controls import STRETCH, Button, Card, Label, create_column, create_row


class TourPanel(Card):
    stop_requested = Signal()

    def __init__(self, commands: Commands) -> None:
        super().__init__("tour")
        self.title, self.text = Label(role="tour-title", wrap=True), Label(role="tour-text", wrap=True)
        self.position = Label(role="tour-text")
        self.next_button = Button.from_action(commands.next_tour_step, text="Next (F5)", role="answer")
        buttons = create_row(
            self.position,
            STRETCH,
            Button("End", self.stop_requested.emit, "answer", name="End the tour (Esc)"),
            Button.from_action(commands.previous_tour_step, text="Back", role="answer"),
            self.next_button,
            gap=6,
        )
        self.setLayout(create_column(self.title, self.text, buttons, gap=6, margins=(16, 12, 14, 12)))
        self.hide()

    def show_step(self, title: str, text: str, index: int, step_count: int) -> None:
        self.title.setText(title)
        self.text.setText(text)
        self.position.setText(f"{index + 1}/{step_count}")
        self.next_button.setText("Next (F5)" if index + 1 < step_count else "Finish (F5)")
        self.show()
