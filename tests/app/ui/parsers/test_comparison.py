from dataclasses import replace

import pytest

from app.engine.sources import LoadState, ParserStatus
from app.ui.trees.diagram import NodeShape
from app.ui.widgets.theme import BASE_FONT_SIZE
from nlu.parsing import Notation, ParseStatus
from nlu.registry import PARSERS

ORDER = "a large pizza with ham"
FIVE_ITEMS = (
    "Two large pizzas with ham and extra cheese but no onions, a medium thin crust with pepperoni and "
    "mushrooms, a small veggie pizza, three cans of Sprite and a 2-liter Diet Coke"
)
LOSSY_ORDER = "three large pizzas, one with peppers and the others with ham"
FAILED = {"readings": (), "status": ParseStatus.FAILED}


@pytest.fixture
def extra_parsers(monkeypatch):
    """Register a TOP parser, and an EXR parser that has a substitute and can decode without constraints."""
    base = replace(PARSERS["bart"], is_default=False)
    monkeypatch.setitem(PARSERS, "top", replace(base, name="top", title="Top", notation=Notation.TOP))
    options = frozenset({"constrained"})
    monkeypatch.setitem(
        PARSERS, "exr", replace(base, name="exr", title="Exr", substitute="bart", options=options)
    )


def list_nodes(pane, predicate):
    return [node.name for node, _ in pane.view.block.boxes if predicate(node)]


def select_right_parser(user, name):
    user.comparison.headers[1].parser_actions[name].trigger()
    user.wait_until(lambda: user.comparison.answers[1].parse)


def get_summary(user):
    return user.comparison.summary.message.text()


def test_equal_answers_are_drawn_once_and_neither_is_offered(user):
    user.submit_order(ORDER)
    assert get_summary(user) == "PCFG and BART pointer agree."
    assert [column.isVisible() for column in user.comparison.columns] == [True, False]
    for header in user.comparison.headers:
        assert header.in_cart_badge.isVisible() and not header.use_button.isVisible()
        assert header.statistics.text().count("%") == 1 and "calibrated" in header.statistics.explanation


def test_a_difference_is_marked_and_explained_and_the_other_answer_can_be_applied(user):
    user.parsers.substitutions[ORDER] = "a small pizza with ham"
    user.submit_order(ORDER)
    assert get_summary(user) == "In the pizza, PCFG has “large” where BART pointer has “small”."
    marked = [list_nodes(column.panes[0], lambda node: node.differs) for column in user.comparison.columns]
    assert marked == [["SIZE LARGE"], ["SIZE SMALL"]]
    first_cart = user.cart
    (button,) = [header.use_button for header in user.comparison.headers if header.use_button.isVisible()]
    with user.wait_for_turn():
        user.click(button)
    assert {first_cart[0].split(",")[0], user.cart[0].split(",")[0]} == {"1 × Large pizza", "1 × Small pizza"}
    second_source = user.page.cart.source.text()
    with user.wait_for_turn():
        user.press_keys("Ctrl+T")
    assert {second_source, user.page.cart.source.text()} == {"from PCFG", "from BART pointer"}
    assert first_cart[0].startswith(user.cart[0]) and len(user.page.history.exchanges) == 1


@pytest.mark.parametrize("size", [(1366, 768), (1920, 1080)], ids=str)
def test_five_items_fit_both_panes_unfolded_at_one_scale_no_smaller_than_the_menu_bar(user, qtbot, size):
    user.resize_window(*size, is_presenting=True)
    user.parsers.substitutions[FIVE_ITEMS] = FIVE_ITEMS.replace("three", "seven")
    user.submit_order(FIVE_ITEMS)
    qtbot.wait(50)
    left, right = (pane.view for pane in user.comparison.visible_panes)
    for view in (left, right):
        assert [node.shape for node, _ in view.block.boxes if node.is_foldable] == [NodeShape.BRANCH] * 5
        assert not view.verticalScrollBar().maximum() and not view.horizontalScrollBar().maximum()
    assert [box for _, box in left.block.boxes] == [box for _, box in right.block.boxes]
    assert left.zoom == right.zoom
    assert round(left.zoom * BASE_FONT_SIZE, 6) >= user.commands.menu_bar.font().pixelSize()


def test_a_lower_ranked_reading_can_be_compared_derived_and_applied(user):
    user.submit_order("four large pizzas, half with ham")
    header, pane, first_cart = user.comparison.headers[0], user.comparison.columns[0].panes[0], user.cart
    readings = user.comparison.answers[0].parse.readings
    user.press_keys("Ctrl+.")
    assert header.reading_label.text().startswith("2/") and pane.view.diagram.tree == readings[1].exr
    user.press_keys("Ctrl+5")
    assert [visible.view.diagram.tree for visible in user.comparison.visible_panes] == [
        readings[1].derivation
    ]
    with user.wait_for_turn():
        user.click(header.use_button)
    assert (
        user.cart != first_cart and user.comparison.answers[0].rank == 1 and header.in_cart_badge.isVisible()
    )


def test_nodes_that_top_loses_are_marked_and_explained_in_full(user):
    user.submit_order(LOSSY_ORDER)
    pane, note = user.comparison.columns[0].panes[0], user.comparison.lossy_note
    assert list_nodes(pane, lambda node: node.is_lost) == ["NUMBER 2", "SIZE LARGE"]
    user.press_keys("Ctrl+3")
    assert "“large” belongs to 2 items" in note.text() and note.isVisible() and note.wordWrap()
    assert "with" in pane.view.diagram.tree.iterate_leaves()
    user.press_keys("Ctrl+4")
    assert pane.title.text() == "TOP-Decoupled" and "with" not in pane.view.diagram.tree.iterate_leaves()


def test_the_bracket_view_shows_the_notation_of_the_paper(user):
    user.submit_order(ORDER)
    user.press_keys("Ctrl+6")
    reading = user.comparison.answers[0].reading
    assert user.comparison.columns[0].text_view.text == f"EXR {reading.exr} TOP {reading.top}"


def test_a_pane_is_maximized_until_escape(user):
    user.parsers.substitutions[ORDER] = "a small pizza with ham"
    user.submit_order(ORDER)
    user.wait_until(lambda: len(user.comparison.visible_panes) == 4)
    user.click(user.comparison.columns[1].panes[1].maximize_button)
    (pane,) = user.comparison.visible_panes
    assert (pane.source_name, pane.title.text()) == ("BART pointer", "TOP") and not user.page.cart.isVisible()
    user.press_keys("Esc")
    user.wait_until(lambda: len(user.comparison.visible_panes) == 4 and user.page.cart.isVisible())


def test_a_parser_that_cannot_load_says_why_and_the_other_answers(user):
    user.parsers.is_available = False
    user.parsers.on_status(ParserStatus("bart", LoadState.FAILED, "The checkpoint is damaged."))
    user.submit_order("a coke")
    assert user.cart == ["1 × Coke"] and get_summary(user) == "The checkpoint is damaged."


@pytest.mark.usefixtures("extra_parsers")
class TestAnyRegisteredParser:
    def test_it_loads_when_selected_and_changes_the_cart_only_on_request(self, user):
        user.parsers.substitutions[ORDER] = "a small pizza with ham"
        user.parsers.overrides["bart"] = {"readings": (), "status": ParseStatus.ABSTAINED}
        user.submit_order(ORDER)
        assert user.parsers.loaded_names == ["bart"]
        select_right_parser(user, "exr")
        assert user.parsers.loaded_names == ["bart", "exr"] and user.cart == ["1 × Large pizza, ham"]
        with user.wait_for_turn():
            user.click(user.comparison.headers[1].use_button)
        assert user.cart == ["1 × Small pizza, ham"] and user.comparison.headers[1].in_cart_badge.isVisible()

    def test_its_substitute_is_shown_where_it_abstains(self, launch):
        user = launch(parsers=("pcfg", "bart", "exr"))
        user.parsers.overrides["exr"] = {
            "readings": (),
            "status": ParseStatus.ABSTAINED,
            "reason": "wrong menu",
        }
        user.submit_order(ORDER)
        assert user.comparison.headers[1].selector.text() == "BART pointer"
        assert get_summary(user) == "PCFG and BART pointer agree. Exr abstains: wrong menu."
        user.parsers.overrides.clear()
        user.submit_order("a coke")
        assert user.comparison.headers[1].selector.text() == "Exr"

    def test_a_switch_shows_its_unconstrained_output(self, launch):
        user = launch(parsers=("pcfg", "exr"))
        user.parsers.overrides["unconstrained exr"] = {
            **FAILED,
            "raw_output": "(ORDER (SIZE",
            "reason": "unclosed",
        }
        user.submit_order(ORDER)
        user.press_keys("Ctrl+Shift+U")
        text_view = user.comparison.columns[1].text_view
        user.wait_until(lambda: "× unclosed (ORDER (SIZE" in text_view.text)
        assert user.cart == ["1 × Large pizza, ham"]
        user.press_keys("Ctrl+Shift+U")
        assert get_summary(user) == "PCFG and Exr agree."

    @pytest.mark.parametrize(
        ("overrides", "expected"),
        [
            ({}, "3 Entity resolution “a” → 1 “large” → LARGE “ham” → HAM 4 EXR (ORDER"),
            (
                {**FAILED, "raw_output": "(ORDER (PIZZAORDER (SIZE ham ) ) )", "reason": "no such size"},
                "3 Entity resolution × no such size 4 EXR not reached",
            ),
            (
                {**FAILED, "raw_output": "(ORDER (SIZE", "reason": "unclosed"},
                "2 TOP × unclosed (ORDER (SIZE 3 Entity resolution not reached",
            ),
        ],
        ids=["answered", "resolution fails", "decoding fails"],
    )
    def test_a_top_parser_shows_its_steps_and_the_one_that_fails(self, user, overrides, expected):
        user.parsers.overrides["top"] = overrides
        user.submit_order(ORDER)
        select_right_parser(user, "top")
        text = user.comparison.columns[1].text_view.text
        assert text.startswith(f"1 Words {ORDER} 2 TOP") and expected in text

    def test_the_overview_lists_every_parser_and_opens_one(self, user):
        user.parsers.overrides["top"] = {"readings": (), "status": ParseStatus.ABSTAINED, "reason": "an edit"}
        user.submit_order(ORDER)
        user.press_keys("Ctrl+8")
        table = user.comparison.overview
        user.wait_until(lambda: all(answer.parse for answer in table.rows))
        cells = {
            name: [table.model().index(row, column).data() for column in (2, 3)]
            for row, name in enumerate(PARSERS)
        }
        assert cells["exr"][0] == "✓  pizza: ×1, large, ham" and cells["exr"][1].endswith(" ms")
        assert cells["top"][0] == "–  abstains: an edit."
        table.selectRow(list(PARSERS).index("exr"))
        table.open_current()
        assert get_summary(user) == "PCFG and Exr agree." and user.comparison.visible_panes
