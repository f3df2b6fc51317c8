import json

import pytest

from app.feedback.flag import Flag
from app.feedback.store import FeedbackStore
from app.ui.evaluation.runs import SET_DIRECTORY, list_builtin_sets
from nlu.cart import read_cart
from nlu.menu import DEFAULT_MENU, load_menu

COKE = "(ORDER (DRINKORDER (NUMBER 1 ) (DRINKTYPE COKE ) ) )"
TEXTS = ["a coke", "one coke", "coke please", "a sprite"]


def write_labelled_file(directory, texts):
    path = directory / "orders.jsonl"
    path.write_text("".join(json.dumps({"SRC": text, "EXR": COKE}) + "\n" for text in texts))
    return path


def wait_for_run(user, page):
    user.wait_until(page.export_button.isEnabled)
    return {row.name: row for row in page.scores.rows}


@pytest.fixture
def page(user, tmp_path):
    """The Evaluate page after a run in which the PCFG has one error and the fake BART two."""
    user.parsers.substitutions["one coke"] = "two cokes"
    page = user.open_page("Evaluate")
    user.click(page.open_button)
    user.choose_file(write_labelled_file(tmp_path, TEXTS))
    user.wait_until(lambda: page.summary.text().startswith("4 orders"))
    return page


def test_every_builtin_set_belongs_to_a_shipped_menu_and_fits_it():
    keys = set()
    for menu in map(load_menu, DEFAULT_MENU.parent.glob("*.toml")):
        for evaluation_set in list_builtin_sets(menu):
            assert len([read_cart(example.exr, menu) for example in evaluation_set.load_examples()]) >= 50
            keys.add(evaluation_set.key)
    assert keys == {path.name for path in SET_DIRECTORY.glob("*.jsonl")}


def test_the_page_opens_on_a_builtin_set_and_offers_the_corrected_flags(launch, pizza):
    for text, correction in (("a sprite", COKE), ("a fanta", None)):
        FeedbackStore().add(Flag(text=text, correction=correction, menu=pizza.name, menu_version="1"))
    user = launch()
    page = user.open_page("Evaluate")
    user.wait_until(lambda: page.scores.rows and user.window.flag_controller.flags)
    assert page.run.example_count == 150 and page.scores.rows[0].paper_percent == 68.0
    user.click(page.set_buttons["My flags"])
    assert str(wait_for_run(user, page)["cart"].score) == "0.0% (0/1)"


def test_scores_and_errors_are_grouped_by_parser_and_class(user, page):
    assert [(row.name, row.score.correct) for row in page.scores.rows[:2]] == [("pcfg", 3), ("bart", 2)]
    groups = {group.title: [outcome.example.text for outcome in group.outcomes] for group in page.groups.rows}
    assert groups == {
        "All errors": ["one coke", "a sprite"],
        "Only PCFG is right": ["one coke"],
        "Wrong number": ["one coke"],
        "Wrong value": ["a sprite"],
    }
    page.scores.selectRow(0)
    assert [outcome.example.text for outcome in page.errors.rows] == ["a sprite"]


def test_the_change_since_the_last_run_survives_a_restart(user, page, launch, tmp_path):
    assert page.scores.rows[1].change is None
    user.window.close()
    relaunched = launch()
    page = relaunched.open_page("Evaluate")
    page.evaluate_file(tmp_path / "orders.jsonl")
    rows = wait_for_run(relaunched, page)
    assert (rows["pcfg"].change, rows["bart"].change) == (0, 25)


def test_an_error_shows_the_gold_tree_steps_to_the_next_becomes_a_flag_and_returns(user, page):
    user.set_focus(page.errors)
    page.errors.selectRow(0)
    user.press_keys("Return")
    assert user.page.isVisible() and user.cart == ["1 × Coke"] and not user.session.state.cart
    assert [header.selector.text() for header in user.comparison.headers] == ["Gold label", "BART pointer"]
    assert str(user.comparison.visible_panes[0].view.diagram.tree) == COKE
    user.press_keys("Ctrl+PgDown")
    assert "the label has “Coke” where PCFG has “Sprite”" in user.comparison.summary.message.text()
    user.press_keys("F8")
    user.wait_for_message("Flagged")
    assert [(flag.text, flag.correction) for flag in FeedbackStore().read().flags] == [("a sprite", COKE)]
    user.press_keys("Esc")
    assert page.isVisible() and page.errors.currentIndex().row() == 1
    user.open_page("Order")
    assert user.page.welcome.isVisible() and not user.cart


def test_a_run_is_exported(user, page, tmp_path):
    user.click(page.export_button)
    user.choose_file(tmp_path / "report.json")
    user.wait_for_message("Exported")
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["exact_match"]["bart"] == 50 and [error["SRC"] for error in report["errors"]] == TEXTS[1::2]


def test_a_cancelled_run_is_not_stored(user, tmp_path):
    page = user.open_page("Evaluate")
    page.evaluate_file(write_labelled_file(tmp_path, ["a coke"] * 5_000))
    user.wait_until(lambda: page.scores.rows)
    user.click(page.progress.cancel_button)
    user.wait_until(lambda: "cancelled after" in page.summary.text())
    page.evaluate_file(write_labelled_file(tmp_path, ["a coke"]))
    assert wait_for_run(user, page)["pcfg"].change is None and not page.progress.isVisible()


def test_an_invalid_file_is_rejected_with_its_line_number(user, tmp_path):
    path = write_labelled_file(tmp_path, ["a coke"])
    path.write_text(path.read_text() + "{oops\n")
    page = user.open_page("Evaluate")
    page.evaluate_file(path)
    user.wait_for_message("line 2")
    assert not page.progress.isVisible()
