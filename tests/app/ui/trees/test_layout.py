from contextlib import suppress
from itertools import combinations, pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.ui.trees.diagram import NodeShape, TreeDiagram
from app.ui.trees.fitting import TreeFitter
from app.ui.trees.geometry import LayoutTimeoutError
from app.ui.trees.layout import TreeLayout
from app.ui.trees.row_layout import RowLayout, align_sections
from nlu.trees import Tree, read_order, read_tree

WORDS = st.text("abcdefgh", min_size=1, max_size=14)
SUBTREES = st.recursive(
    WORDS, lambda children: st.builds(Tree, WORDS, st.lists(children, max_size=4).map(tuple)), max_leaves=12
)
TREES = st.builds(Tree, WORDS, st.lists(SUBTREES, max_size=6).map(tuple))
ITEM = "(PIZZAORDER (NUMBER {} ) (SIZE LARGE ) (TOPPING HAM ) (NOT (TOPPING ONIONS ) ) )"


def measure_node(node):
    return 8 * max(len(node.label), len(node.name)) + 10, 40 if node.shape is NodeShape.VALUE else 22


def boxes_overlap(a, b):
    return min(a[2], b[2]) - max(a[0], b[0]) > 0.01 and min(a[3], b[3]) - max(a[1], b[1]) > 0.01


def lay_out_top_down(diagram, width):
    return TreeLayout(measure_node, diagram.has_word_leaves).lay_out(diagram.build_root(), width)


def lay_out_rows(diagram, width):
    layout = RowLayout(diagram.build_root(compact=True), measure_node, diagram.has_word_leaves, width)
    sections = layout.build_sections()
    return layout.join_sections(sections, align_sections([sections], [{}])[0])


def create_order(numbers):
    return read_order(" ".join(ITEM.format(number) for number in numbers))


def get_item_shapes(block):
    return [node.shape for node, _ in block.boxes if node.is_foldable]


@pytest.mark.parametrize("lay_out", [lay_out_top_down, lay_out_rows])
@settings(suppress_health_check=list(HealthCheck))
@given(tree=TREES, has_word_leaves=st.booleans(), width=st.sampled_from([250, 500, 900, float("inf")]))
def test_nodes_stay_in_bounds_and_overlap_no_node_or_edge(pizza, lay_out, tree, has_word_leaves, width):
    block = lay_out(TreeDiagram(tree, pizza, has_word_leaves=has_word_leaves), width)
    boxes = [box for _, box in block.boxes]
    segments = [
        (x1 - 0.1, min(y1, y2), x1 + 0.1, max(y1, y2))
        if x1 == x2
        else (min(x1, x2), y1 - 0.1, max(x1, x2), y1 + 0.1)
        for _, points in block.edges
        for (x1, y1), (x2, y2) in pairwise(points)
    ]
    assert not any(boxes_overlap(a, b) for a, b in combinations(boxes, 2))
    assert not any(boxes_overlap(box, segment) for box in boxes for segment in segments)
    assert all(min(box) >= -0.01 and box.right <= block.width and box.bottom <= block.height for box in boxes)
    labelled = {node for node, _ in block.boxes[1:] if node.shape is not NodeShape.WORD}
    assert labelled <= {node for node, _ in block.edges}


@pytest.mark.parametrize("lay_out", [lay_out_top_down, lay_out_rows])
@pytest.mark.parametrize("width", [220, 900])
def test_top_leaves_are_in_reading_order_and_linked_to_their_words(pizza, lay_out, width):
    text = "Two pies with black olives and a Coke"
    top = read_tree(
        "(ORDER (PIZZAORDER (NUMBER Two ) pies with (TOPPING black olives ) ) and "
        "(DRINKORDER (NUMBER a ) (DRINKTYPE Coke ) ) )"
    )
    block = lay_out(TreeDiagram(top, pizza, text, True), width)
    leaves = [
        node for *_, node in sorted((b.bottom, b.left, node) for node, b in block.boxes if not node.children)
    ]
    assert " ".join(node.text for node in leaves) == text
    assert [text[node.spans[0][0] : node.spans[-1][1]] for node in leaves] == [node.text for node in leaves]


def test_items_fold_to_keep_labels_legible_except_the_one_that_differs(qapp, pizza):
    diagram = TreeDiagram(create_order(range(1, 10)), pizza, differing_paths=frozenset({(8, 1)}))
    (block,), zoom = TreeFitter([diagram]).fit([460], 400, {})
    assert zoom == 1 and block.width <= 460 and block.height <= 400
    shapes = get_item_shapes(block)
    assert len(shapes) == 9 and shapes[-2:] == [NodeShape.FOLDED, NodeShape.BRANCH]


def test_differing_items_scroll_instead_of_folding(qapp, pizza):
    paths = frozenset((index, 0) for index in range(9))
    (block,), zoom = TreeFitter([TreeDiagram(create_order(range(9)), pizza, differing_paths=paths)]).fit(
        [460], 300, {}
    )
    assert zoom == 1 and block.height > 300 and set(get_item_shapes(block)) == {NodeShape.BRANCH}


def test_paired_items_are_level_when_one_tree_lacks_an_item(qapp, pizza):
    diagrams = [TreeDiagram(create_order(numbers), pizza) for numbers in ([1, 2, 3, 4], [1, 3, 4])]
    blocks, _ = TreeFitter(diagrams).fit([460, 460], 600, {})
    left, right = (
        {node.text: box for node, box in block.boxes if node.label == "NUMBER"} for block in blocks
    )
    assert right == {number: left[number] for number in "134"}


@pytest.mark.parametrize("has_items", [True, False])
def test_a_fit_that_always_times_out_resumes_to_the_same_result(qapp, pizza, has_items):
    diagrams = [TreeDiagram(create_order(range(1, 6)), pizza, has_items=has_items)]
    fitter, attempt_count, fit = TreeFitter(diagrams), 0, None
    while not fit and (attempt_count := attempt_count + 1) < 1000:
        with suppress(LayoutTimeoutError):
            fit = fitter.fit([460], 270, {}, deadline=0)
    expected = TreeFitter(diagrams).fit([460], 270, {})
    assert attempt_count > 5 and fit.zoom == expected.zoom
    assert [box for _, box in fit.blocks[0].boxes] == [box for _, box in expected.blocks[0].boxes]
