"""Flagging, correcting and teaching from the order page."""

import pytest
from PySide6.QtCore import QRect

from app.feedback.store import FeedbackStore
from app.ui.flags.editor import FlagEditor
from app.ui.flags.phrase_dialog import PhraseDialog
from app.ui.order.line_dialog import LineDialog
from app.ui.trees.view import TreeView
from nlu.evaluation import Score
from tests.app.feedback.builders import COKE, SPRITE, build_order

MUSHROOM_PIZZA = "(PIZZAORDER (NUMBER 1 ) (SIZE LARGE ) (TOPPING MUSHROOMS ) )"


def read_flags():
    return FeedbackStore().read().flags


def open_editor(user):
    user.press_keys("Shift+F8")
    editor = user.wait_for_dialog(FlagEditor)
    user.wait_until(lambda: all(button.isEnabled() for button in editor.components.accept_buttons.values()))
    return editor


def save_editor(user, editor):
    with user.qtbot.waitSignal(editor.accepted):
        user.click(editor.save_button)
    user.set_focus(user.page.bar.input)


@pytest.fixture
def disputed_editor(user):
    """The editor of a turn for which the PCFG answered a Coke and BART a Sprite."""
    user.parsers.substitutions["a coke"] = "a sprite"
    user.submit_order("a coke")
    exchange = user.window.order_controller.latest_turn
    with user.wait_for_turn():
        user.session.select_reading(exchange, exchange.turn.understanding.get_parse("pcfg"))
    return open_editor(user)


def test_flag_key_flags_a_turn_once_and_keeps_the_focus(user):
    user.submit_order("a coke")
    user.submit_order("a sprite")
    user.press_keys("F8")
    user.press_keys("F8")
    user.wait_for_message("Flagged")
    user.press_keys("F8")
    user.wait_until(lambda: user.window.header.tabs["Flags"].text() == "Flags (1)")
    (flag,) = read_flags()
    assert (flag.text, flag.earlier, flag.cart_before) == ("a sprite", ("a coke",), build_order(COKE))
    assert {"pcfg", "bart"} <= set(flag.parsers) and user.page.bar.input.hasFocus()
    assert user.window.flag_actions.get_flag(user.window.order_controller.latest_turn) == flag


def test_editor_shows_the_answers_and_covers_no_tree(user, disputed_editor):
    def get_global_rect(widget):
        return QRect(widget.mapToGlobal(widget.rect().topLeft()), widget.size())

    answers = {name: label.text() for name, label in disputed_editor.components.answer_labels.items()}
    assert "Coke" in answers["pcfg"] and "Sprite" in answers["bart"] and "Coke" in answers["reply"]
    trees = [view for view in user.page.findChildren(TreeView) if view.isVisible()]
    assert trees and not any(
        get_global_rect(view).intersects(get_global_rect(disputed_editor)) for view in trees
    )


def test_accepting_a_parser_corrects_the_flag_fixes_the_cart_and_scores(user, disputed_editor):
    user.click(disputed_editor.components.accept_buttons["bart"])
    disputed_editor.note_input.setPlainText("<b>loud</b> room")
    with user.wait_for_turn():
        save_editor(user, disputed_editor)
    (flag,) = read_flags()
    assert (flag.correction, flag.note) == (build_order(SPRITE), "<b>loud</b> room")
    assert {"pcfg", "cart"} <= set(flag.wrong) and "bart" not in flag.wrong
    assert user.has_cart(SPRITE)
    user.wait_until(lambda: user.window.flag_actions.scores)
    assert user.window.flag_actions.scores.items() >= {"pcfg": Score(0, 1), "bart": Score(1, 1)}.items()
    with user.wait_for_turn():
        user.commands.undo.trigger()
    assert user.has_cart(COKE)


def test_cart_is_unchanged_unless_the_fix_is_checked(user, disputed_editor):
    user.click(disputed_editor.components.accept_buttons["bart"])
    disputed_editor.fix_cart_checkbox.setChecked(False)
    save_editor(user, disputed_editor)
    user.submit_order("and a pepsi")
    assert user.has_cart(COKE + COKE.replace("COKE", "PEPSI"))


def test_exr_is_validated_while_typing_and_saved_by_key(user):
    user.submit_order("a coke")
    editor = open_editor(user)
    user.click(editor.correction.exr_button)
    editor.correction.exr_input.setPlainText(COKE.replace("COKE", "MEAD"))
    assert "MEAD is not" in editor.correction.error_label.text() and not editor.save_button.isEnabled()
    editor.correction.exr_input.setPlainText(SPRITE.lower())
    assert editor.correction.lines.rows[0].accessible_text.startswith("1 × Sprite")
    user.set_focus(editor.note_input)
    with user.qtbot.waitSignal(editor.accepted):
        user.press_keys("Ctrl+Return")
    assert read_flags()[0].correction == build_order(SPRITE)


def test_conflicting_edit_is_shown_and_a_second_save_replaces_it(user):
    user.submit_order("a coke")
    editor = open_editor(user)
    FeedbackStore().update(editor.flag.id, note="from elsewhere", correction=SPRITE)
    editor.note_input.setPlainText("from here")
    user.click(editor.save_button)
    user.wait_until(lambda: "from elsewhere" in editor.error_label.text())
    save_editor(user, editor)
    (flag,) = read_flags()
    assert (flag.note, flag.correction) == ("from here", build_order(SPRITE))


def test_correction_by_pickers_teaches_a_removable_phrase(user, qtbot):
    text = "a large pizza with zorbles"
    user.submit_order(text)
    user.press_keys("F8")
    user.wait_for_message("Flagged")
    user.click(user.status.action_button)
    editor = user.wait_for_dialog(FlagEditor)
    user.click(editor.correction.change_button)
    dialog = user.wait_for_dialog(LineDialog)
    user.set_focus(picker := dialog.editor.pickers["TOPPING"])
    qtbot.keyClicks(picker, "mushrooms")
    picker.completer().popup().hide()
    user.click(dialog.accept_button)
    save_editor(user, editor)
    user.wait_for_message("Should “zorbles” mean mushrooms")
    user.click(user.status.action_button)
    user.wait_for_message("is remembered")
    user.submit_order("start over")
    user.submit_order(text)
    assert user.has_cart(MUSHROOM_PIZZA)
    phrases = user.open_page("Teach").phrases
    user.wait_until(lambda: phrases.table.rows)
    phrases.table.selectRow(0)
    user.click(phrases.forget_button)
    user.wait_for_message("is forgotten")
    assert user.has_cart(MUSHROOM_PIZZA)
    user.submit_order(text)
    assert "zorbles" in user.page.cart.off_menu.text()


def test_teaching_an_unknown_word_reparses_the_turn(user, qtbot):
    user.submit_order("a large pizza with zorbles")
    user.page.bar.tokens.unknown_clicked.emit("zorbles")
    dialog = user.wait_for_dialog(PhraseDialog)
    assert not dialog.save_button.isEnabled()
    qtbot.keyClicks(dialog.search, "mushr")
    with user.wait_for_turn():
        user.click(dialog.save_button)
    assert user.has_cart(MUSHROOM_PIZZA)


def test_phrase_is_added_by_hand(user, qtbot):
    phrases = user.open_page("Teach").phrases
    user.click(phrases.add_button)
    dialog = user.wait_for_dialog(PhraseDialog)
    qtbot.keyClicks(dialog.phrase_input, "Fizzwater")
    qtbot.keyClicks(dialog.search, "sprite")
    user.click(dialog.save_button)
    user.wait_until(lambda: phrases.table.rows)
    user.submit_order("a fizzwater")
    assert user.has_cart(SPRITE)


def test_failed_save_is_reported_and_can_be_retried(user, home):
    user.submit_order("a coke")
    (home / "feedback.jsonl").mkdir(parents=True)
    user.press_keys("F8")
    user.wait_for_message("Could not")
    (home / "feedback.jsonl").rmdir()
    user.press_keys("F8")
    user.wait_for_message("Flagged")
    assert len(read_flags()) == 1


def test_flag_created_just_before_closing_is_saved(user):
    user.submit_order("a coke")
    user.press_keys("F8")
    user.window.close()
    assert len(read_flags()) == 1
