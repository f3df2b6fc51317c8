"""The ranked candidate wordings of a reply, and the forest that generated them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from app.ui.trees.diagram import TreeDiagram
from app.ui.trees.pane import TreePane
from app.ui.widgets.controls import Label, create_card, create_column, resize_dialog
from nlu.acorn import Reply
from nlu.menu import Menu
from nlu.trees import Tree


class ReplyCandidatesDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Wordings of the reply")
        self.candidate_list = QListWidget()
        self.candidate_list.setAccessibleName("Wordings, best first")
        self.candidate_list.setWordWrap(True)
        self.candidate_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.forest = TreePane("Reply")
        note = Label(
            "Best first, candidate with the log probability that the language models give it.", "muted"
        )
        ranking = create_card(
            create_column(Label("Wordings", "title"), note, self.candidate_list, gap=2, margins=12)
        )
        self.setLayout(
            create_column((ranking, 1), (create_card(create_column(self.forest, margins=4)), 2), margins=12)
        )
        resize_dialog(self, 1100, 660)

    def show_reply(self, reply: Reply, menu: Menu) -> None:
        self.candidate_list.clear()
        self.candidate_list.addItems(
            [f"{candidate.score:.1f}    {candidate.text}" for candidate in reply.alternatives]
        )
        self.candidate_list.setCurrentRow(0)
        caption = "Every wording at once: OR picks one branch, SEQ says its branches in order"
        self.forest.show_diagram(
            "Forest",
            caption,
            TreeDiagram(_wrap_words(reply.forest.to_tree()), menu, has_word_leaves=True, has_items=False),
        )


def _wrap_words(tree: Tree | str) -> Tree:
    """Make candidate word a node; otherwise adjacent alternatives would read as one phrase."""
    return Tree(tree) if isinstance(tree, str) else Tree(tree.label, tuple(map(_wrap_words, tree.children)))
