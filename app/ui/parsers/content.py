"""Decides what the panes display for two answers: which are drawn, and with which markers."""

from collections.abc import Sequence

from app.ui.parsers.answers import DisplayedUtterance, ParserAnswer
from app.ui.parsers.brackets import build_bracket_lines, build_text_chips
from app.ui.trees.diagram import TreeDiagram
from app.ui.trees.difference import align_tree, compute_signature, find_differing_paths
from app.ui.trees.lost_nodes import LostNodes, find_lost_nodes
from app.ui.trees.notation import STEPS_VIEW, VIEWS, TreeNotation
from app.ui.widgets.chip_view import ChipLine, ChipSection
from app.ui.widgets.theme import Theme
from nlu.parsing import Notation
from nlu.trees import Tree


def get_tree(answer: ParserAnswer | None, notation: TreeNotation) -> Tree | None:
    """Return None if `answer` has no such tree. A label without TOP has an empty one."""
    tree = notation.get_tree(answer.reading) if answer and answer.reading else None
    return (
        tree
        if tree
        and (notation is TreeNotation.EXR or (answer and answer.reading and answer.reading.top.children))
        else None
    )


def select_drawn_indices(answers: Sequence[ParserAnswer], view: str) -> list[int]:
    """Return the indices of the answers that get a column. Equal answers are drawn once."""
    notation = (VIEWS[view] or (TreeNotation.EXR,))[0]
    indices = [
        i for i, answer in enumerate(answers) if answer.has_failed_output or get_tree(answer, notation)
    ]
    (left, right), trees = answers, [get_tree(answer, notation) for answer in answers]
    if not (trees[0] and trees[1] and left.parse and right.parse and left.matches(right.reading)):
        return indices
    if compute_signature(trees[0]) != compute_signature(trees[1]) and notation is not TreeNotation.EXR:
        return indices
    if view == STEPS_VIEW and left.parse.notation is not right.parse.notation:
        return indices
    return [0 if right.parse.notation is Notation.EXR else 1]  # prefer a TOP that the parser itself wrote


def get_lost_nodes(answer: ParserAnswer, exr: Tree, utterance: DisplayedUtterance) -> LostNodes:
    is_lossy = answer.reading and answer.reading.lossy
    return find_lost_nodes(exr, utterance.understanding.text) if is_lossy else LostNodes()


def build_diagram(
    answer: ParserAnswer,
    other: ParserAnswer | None,
    notation: TreeNotation,
    utterance: DisplayedUtterance,
    is_right: bool,
    marks_lost_nodes: bool,
) -> TreeDiagram | None:
    """The right pane's EXR takes the sibling order of the left pane's, so that the two line up."""
    if not (tree := get_tree(answer, notation)):
        return None
    is_exr, has_items = notation is TreeNotation.EXR, notation is not TreeNotation.DERIVATION
    other_tree = get_tree(other, notation) if has_items else None
    if other_tree and is_exr and is_right:
        tree = align_tree(tree, other_tree)
    return TreeDiagram(
        tree,
        utterance.menu,
        utterance.understanding.text,
        has_word_leaves=not is_exr,
        differing_paths=find_differing_paths(tree, [other_tree] if other_tree else []),
        lost_paths=get_lost_nodes(answer, tree, utterance).paths
        if is_exr and marks_lost_nodes
        else frozenset(),
        has_items=has_items,
    )


def build_bracket_sections(
    diagrams: Sequence[tuple[TreeNotation, TreeDiagram]], font_size: int
) -> list[ChipSection]:
    theme = Theme.active
    return [
        ChipSection(
            [
                ChipLine(build_text_chips(notation.title, font_size, theme.accent_text, 700)),
                *build_bracket_lines(diagram, font_size),
            ],
            theme.raised,
        )
        for notation, diagram in diagrams
    ]
