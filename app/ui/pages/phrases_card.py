"""Lists taught and suggested phrases, and adds and removes them."""

from app.storage.phrases import TaughtPhrase, load_phrases
from app.ui.flags.controller import FlagController
from app.ui.flags.phrase_dialog import PhraseDialog
from app.ui.task_runner import TaskRunner
from app.ui.widgets.controls import STRETCH, Button, Card, Label, create_column, create_row
from app.ui.widgets.table import Table, TableColumn
from app.ui.widgets.theme import Theme

DESCRIPTION = (
    "Your own wordings for what is on the menu. The parsers and Whisper use them from the next turn."
)
EMPTY_MESSAGE = "No phrases yet. Add one, click an unknown word of an order, or correct a flag."


class PhrasesCard(Card):
    def __init__(self, tasks: TaskRunner, controller: FlagController) -> None:
        super().__init__()
        self._tasks, self._controller = tasks, controller
        self._taught: set[TaughtPhrase] = set()
        columns: list[TableColumn[TaughtPhrase]] = [
            TableColumn("Phrase", 2, lambda phrase: f"“{phrase.phrase}”"),
            TableColumn("Means", 2, self._describe_target),
            TableColumn(
                "",
                2,
                lambda phrase: "Remembered" if phrase in self._taught else "Suggested",
                lambda phrase: Theme.active.good if phrase in self._taught else Theme.active.warn,
            ),
        ]
        self.table = Table("Phrases", columns, EMPTY_MESSAGE)
        self.add_button = Button("Add a phrase…", self._open_dialog, "primary", "plus")
        self.remember_button = Button(
            "Remember", lambda: controller.add_phrases(self._suggested), "", "check"
        )
        self.forget_button = Button(
            "Forget", lambda: controller.remove_phrases(self.table.selected_rows), glyph="trash"
        )
        self.setLayout(
            create_column(
                Label("Phrases", "title"),
                Label(DESCRIPTION, "muted", wrap=True),
                (self.table, 1),
                create_row(self.add_button, self.remember_button, self.forget_button, STRETCH),
                margins=14,
            )
        )
        self.table.selection_changed.connect(self._update_buttons)
        tasks.menu_opened.connect(self._reload)
        controller.suggestions_changed.connect(self._reload)
        self._update_buttons()
        self._reload()

    @property
    def _suggested(self) -> list[TaughtPhrase]:
        """The selected phrases that are not taught yet."""
        return [phrase for phrase in self.table.selected_rows if phrase not in self._taught]

    def _reload(self) -> None:
        if menu := self._tasks.menu:
            self._tasks.run_io(lambda: load_phrases(menu), self._show_phrases)

    def _show_phrases(self, taught: list[TaughtPhrase]) -> None:
        self._taught = set(taught)
        menu_name = self._tasks.menu and self._tasks.menu.name
        suggestions = [phrase for phrase in self._controller.suggestions if phrase.menu == menu_name]
        self.table.show_rows(list(dict.fromkeys([*suggestions, *taught])))

    def _describe_target(self, phrase: TaughtPhrase) -> str:
        menu = self._tasks.menu
        return (menu and phrase.get_display_name(menu)) or "no longer on the menu"

    def _update_buttons(self) -> None:
        self.remember_button.setEnabled(bool(self._suggested))
        self.forget_button.setEnabled(bool(self.table.selected_rows))

    def _open_dialog(self) -> None:
        if menu := self._tasks.menu:
            dialog = PhraseDialog(self, menu)
            dialog.phrase_entered.connect(lambda phrase: self._controller.add_phrases([phrase]))
            dialog.open()
