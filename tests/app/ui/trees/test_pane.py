import json
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage

from app.ui.trees.diagram import NodeShape

ORDER = "two large pizzas with ham and a coke"
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def view(user):
    user.submit_order(ORDER)
    view = user.comparison.columns[0].panes[0].view
    user.set_focus(view)
    return view


def find_node(view, label):
    return next(node for node, _ in view.block.boxes if node.label == label)


def test_an_item_folds_by_mouse_and_unfolds_by_keyboard(user, view, qtbot):
    qtbot.mouseClick(view.viewport(), LEFT, pos=view.get_node_position(find_node(view, "PIZZAORDER")))
    assert find_node(view, "PIZZAORDER").shape is NodeShape.FOLDED
    assert "SIZE" not in [node.label for node, _ in view.block.boxes]
    user.press_keys("Space")
    assert find_node(view, "SIZE").text == "LARGE"


def test_zoom_pan_and_fit(user, view, qtbot):
    size = find_node(view, "SIZE")
    fitted_zoom, position = view.zoom, view.get_node_position(size)
    for _ in range(5):
        user.press_keys("Ctrl+=")
    assert view.zoom > 2 * fitted_zoom
    zoomed_position = view.get_node_position(size)
    qtbot.mousePress(view.viewport(), LEFT, pos=QPoint(100, 60))
    qtbot.mouseMove(view.viewport(), QPoint(130, 60))
    qtbot.mouseRelease(view.viewport(), LEFT, pos=QPoint(130, 60))
    assert view.get_node_position(size) - zoomed_position == QPoint(30, 0)
    user.press_keys("Ctrl+0")
    user.wait_until(lambda: view.get_node_position(find_node(view, "SIZE")) == position)


def test_copy_as_brackets_and_json(user, view):
    user.press_keys("Ctrl+Shift+C")
    assert QGuiApplication.clipboard().text() == str(view.diagram.tree)
    user.press_keys("Ctrl+Shift+J")
    item = json.loads(QGuiApplication.clipboard().text())["children"][0]
    assert item["label"] == "PIZZAORDER" and {"label": "SIZE", "children": ["LARGE"]} in item["children"]


def test_save_as_svg_keeps_markup_as_text_and_png_opens(user, tmp_path):
    user.submit_order("a coke <script>&amp; please")
    user.set_focus(view := user.comparison.columns[0].panes[1].view)
    user.press_keys("Ctrl+S")
    user.choose_file(tmp_path / "tree.svg")
    svg = ElementTree.parse(tmp_path / "tree.svg")
    assert "<script>&amp;" in [node.text for node in svg.iterfind(".//{*}text")]
    assert svg.find(".//{*}script") is None
    user.set_focus(view)
    user.press_keys("Ctrl+Shift+S")
    user.choose_file(tmp_path / "tree")
    assert QImage(str(tmp_path / "tree.png")).width() > 500
