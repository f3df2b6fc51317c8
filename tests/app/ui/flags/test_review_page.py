import csv
import json

import pytest
from PySide6.QtCore import Qt

from app.feedback.export import export_flags
from app.feedback.flag import FlaggedParse, UnansweredParse
from app.feedback.store import FeedbackStore
from app.ui.flags.editor import FlagEditor
from tests.app.feedback.builders import COKE, SPRITE, build_flag, build_order


@pytest.fixture
def review(user):
    for text, correction, note in (
        ("a coke", COKE, "was fine"),
        ("a sprite", COKE, "=1+1"),
        ("a fanta", None, ""),
    ):
        FeedbackStore().add(build_flag(text, correction=correction, note=note))
    page = user.open_page("Flags")
    user.wait_until(lambda: len(page.table.rows) == 3)
    return page


def get_listed_texts(page):
    return [flag.text for flag in page.table.rows]


def test_search_and_filter(review, qtbot):
    assert get_listed_texts(review) == ["a fanta", "a sprite", "a coke"]
    qtbot.keyClick(review.filter, Qt.Key.Key_Down)
    assert get_listed_texts(review) == ["a sprite", "a coke"]
    qtbot.keyClicks(review.search, "FINE")
    assert get_listed_texts(review) == ["a coke"] and review.summary.text() == "1 of 3 flags"


def test_keys_step_through_the_flags(user, review):
    user.set_focus(review.search)
    visited = [review.detail.flag.text]
    for keys in ("Down", "Alt+Down", "Alt+Down", "Alt+Up"):
        user.press_keys(keys)
        user.wait_until(review.detail.toPlainText)
        visited.append(review.detail.flag.text)
    assert visited == ["a fanta", "a sprite", "a coke", "a coke", "a sprite"]


def test_details_show_the_conversation_both_answers_and_the_recording(user):
    parse = FlaggedParse(exr=build_order(COKE), top="", confidence=0.5, ms=1, version="1", device="cpu")
    flag = build_flag(
        "a sprite",
        earlier=("<b>hello</b>",),
        earlier_replies=("Welcome!",),
        parsers={"pcfg": parse},
        unanswered={"lstm": UnansweredParse(status="failed", reason="ill-formed output")},
        taken="pcfg",
        cart_after=COKE,
        correction=SPRITE,
    )
    flag = FeedbackStore().add(flag, b"audio")
    review = user.open_page("Flags")
    user.wait_until(lambda: review.detail.analysis)
    text = review.detail.toPlainText()
    for expected in (
        "<b>hello</b>",
        "Welcome!",
        "Coke, lacks Sprite",
        "Equals the correction",
        "ill-formed output",
    ):
        assert expected in text
    review.play_requested.disconnect()
    with user.qtbot.waitSignal(review.play_requested) as signal:
        user.click(review.play_button)
    assert signal.args == [FeedbackStore().get_recording_path(flag)]


def test_editor_opens_in_the_page(user, review):
    user.click(review.edit_button)
    editor = user.wait_for_dialog(FlagEditor)
    assert review.isAncestorOf(editor) and not editor.fix_cart_checkbox.isVisible()
    editor.note_input.setPlainText("checked")
    user.click(editor.save_button)
    user.wait_until(lambda: review.detail.isVisible() and "checked" in review.detail.toPlainText())


def test_editor_follows_the_selection_unless_it_has_changes(user, review):
    user.click(review.edit_button)
    review.move_selection(1)
    assert review.detail.isVisible()
    user.click(review.edit_button)
    editor = user.wait_for_dialog(FlagEditor)
    editor.note_input.setPlainText("unsaved")
    review.move_selection(1)
    review.table.open_current()
    user.wait_for_message("Save or cancel")
    assert editor.isVisible()


def test_delete_removes_the_text_and_undo_restores_it(user, review, home):
    user.set_focus(review.table)
    user.press_keys("Del")
    user.wait_until(lambda: len(review.table.rows) == 2)
    assert review.detail.flag.text == "a sprite"
    assert not any(b"fanta" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    user.press_keys("Ctrl+Z")
    user.wait_until(lambda: get_listed_texts(review) == ["a fanta", "a sprite", "a coke"])


def test_rerun_shows_which_flags_are_fixed(user, review):
    user.click(review.rerun_button)
    user.wait_for_message("Reran 3 flags: 1 fixed, 1 still wrong, 1 changed")
    assert [review.table.model().index(row, 3).data() for row in (1, 2)] == ["Still wrong", "Fixed"]


def test_replay_opens_in_the_main_view_without_changing_the_cart(user, review):
    review.move_selection(1)
    user.click(review.replay_button)
    user.wait_until(user.page.banner.isVisible)
    assert user.has_cart(SPRITE) and not user.session.state.cart


def test_export_all_one_or_pizza_pairs(user, review, tmp_path):
    user.press_keys("Ctrl+Shift+E")
    user.choose_file(tmp_path / "all.csv")
    user.wait_for_message("Exported 3 flags")
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
        assert [row["SRC"] for row in csv.DictReader(file)] == ["a coke", "a sprite", "a fanta"]
    review.move_selection(2)
    user.click(review.export_one_button)
    user.choose_file(tmp_path / "one")
    user.wait_for_message("Exported 1 flag")
    row = json.loads((tmp_path / "one.jsonl").read_text())
    assert (row["SRC"], row["EXR"]) == ("a coke", build_order(COKE))
    review.export_button.menu().actions()[-1].trigger()
    user.choose_file(tmp_path / "pairs")
    user.wait_for_message("Left out 1")
    assert (tmp_path / "pairs.json").read_text().count("train.EXR") == 2


def test_import_merges_and_offers_the_conflicting_values(user, review, tmp_path):
    flags = [review.table.rows[2].with_changes(note="imported"), build_flag("a pepsi")]
    (tmp_path / "flags.zip").write_bytes(export_flags(flags, FeedbackStore(), "zip").content)
    user.click(review.import_button)
    user.choose_file(tmp_path / "flags.zip")
    user.wait_for_message("1 added")
    user.click(user.status.action_button)
    user.wait_for_message("1 updated")
    assert "imported" in [flag.note for flag in review.table.rows]


def test_damaged_line_is_reported_and_other_flags_are_listed(user, review, home):
    with (home / "feedback.jsonl").open("a") as file:
        file.write("{oops\n")
    user.open_page("Flags")
    user.wait_until(lambda: "line 4" in review.error_label.text())
    assert len(review.table.rows) == 3
