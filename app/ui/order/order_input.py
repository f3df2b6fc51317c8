"""The text input for orders."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit


class OrderInput(QLineEdit):
    recall_requested = Signal()
    escape_pressed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "order")
        self.setAccessibleName("Order")
        self.setPlaceholderText("Type an order, or hold F2 and say it")
        self.setAcceptDrops(False)  # the main window handles dropped files

    def event(self, event: QEvent) -> bool:
        """Pass the undo and redo shortcuts to the cart while the input is empty."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and not self.text():
            keys = QKeySequence.StandardKey
            if event.matches(keys.Undo) or event.matches(keys.Redo):
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Up and not self.text():
            self.recall_requested.emit()
        elif event.key() == Qt.Key.Key_Escape and self.text():
            self.escape_pressed.emit()
        else:
            super().keyPressEvent(event)
