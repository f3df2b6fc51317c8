"""The main view before the first order: example utterances, and the menu board of a menu that has none."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy

from app.ui.menus.board import MenuBoard
from app.ui.widgets.controls import (
    STRETCH,
    Button,
    Card,
    Label,
    clear_layout,
    create_column,
    create_container,
    create_row,
    create_scroll_area,
)
from nlu.menu import Menu
from nlu.menu.examples import generate_examples


class WelcomePanel(Card):
    example_selected = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.examples: list[Button] = []
        self.board = MenuBoard()
        self.board.hide()
        self._hint = Label(role="muted", wrap=True)
        self._columns = [create_column(gap=5), create_column(gap=5)]
        self._containers = list(map(create_container, self._columns))
        body = create_column(
            STRETCH,
            create_column(Label("What would you like to order?", "hero", wrap=True), self._hint, gap=2),
            create_row((self.board, 2), *((container, 1) for container in self._containers), gap=20),
            STRETCH,
            gap=4,
            margins=(26, 12, 26, 14),
        )
        self.setLayout(create_column(create_scroll_area(body), margins=2))

    def show_menu(self, menu: Menu) -> None:
        self._hint.setText(
            f"Say it, type it, or try an example. The parsers read it side by side ({menu.name} menu)."
        )
        has_board = not menu.examples
        if has_board:
            self.board.set_menu(menu)
        self.board.setVisible(has_board)
        self._containers[1].setVisible(not has_board)
        self.examples = []
        for column in self._columns:
            clear_layout(column)
        for title, texts in generate_examples(menu).items():
            column = min(self._columns[: 1 if has_board else 2], key=lambda column: column.count())
            column.addSpacing(8)
            column.addWidget(Label(title.upper(), "tag", wrap=True))
            for text in texts:
                self.examples.append(button := _ExampleButton(text))
                button.clicked.connect(partial(self._select_example, text))
                column.addWidget(button)
        for column in self._columns:
            column.addStretch()

    def _select_example(self, text: str, _checked: bool = False) -> None:
        self.example_selected.emit(text)


class _ExampleButton(Button):
    """A button whose text wraps."""

    def __init__(self, text: str) -> None:
        super().__init__(role="example", name=text)
        self.setToolTip("")
        label = Label(text, wrap=True)
        label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(create_row(label, margins=(12, 7, 12, 7)))
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
