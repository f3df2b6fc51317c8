import csv

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel, QPushButton, QScrollArea

from app.ui.order.line_dialog import LineDialog
from app.ui.order.reply_candidates import ReplyCandidatesDialog
from nlu import limits
from nlu.cart import Choice, Line
from nlu.dialogue import Dialogue

ORDER = "two large pizzas with extra ham but no onions and a coke"
PIZZA, COKE = "2 × Large pizza, extra ham, no onions", "1 × Coke"


def test_an_example_fills_the_trees_the_cart_and_the_reply(user):
    assert user.page.welcome.isVisible()
    with user.wait_for_turn():
        user.click(user.page.welcome.examples[0])
    assert user.cart == ["2 × Large pizza, ham, no onions", COKE]
    assert user.page.cart.total.text() == "$34.50"
    assert "Coke" in user.page.reply.text.text()
    user.wait_until(lambda: [pane.title.text() for pane in user.comparison.visible_panes] == ["EXR", "TOP"])


def test_qualifiers_are_badges_and_a_negated_choice_is_struck_out(user):
    user.submit_order(ORDER)
    chips = {chip.text: chip for chip, _ in user.page.cart.lines.get_row_layout(0).chip_rects}
    assert (chips["ham"].badge, chips["ham"].strikeout) == ("EXTRA", False)
    assert (chips["onions"].badge, chips["onions"].strikeout) == ("NO", True)


def test_hovering_a_token_a_node_or_a_line_highlights_the_others(user, qtbot):
    def list_highlighted(view):
        return [node.name for node, _ in view.block.boxes if node.is_highlighted(view.highlighted_spans)]

    user.submit_order(ORDER)
    tokens, lines = user.page.bar.tokens, user.page.cart.lines
    exr, top = (pane.view for pane in user.comparison.columns[0].panes)
    rect = next(rect for chip, rect in tokens.chip_rects if chip.text == "onions")
    qtbot.mouseMove(tokens.viewport(), rect.center())
    assert list_highlighted(exr) == ["NOT", "TOPPING ONIONS"]
    assert "TOPPING onions" in list_highlighted(top)
    qtbot.mouseMove(lines.viewport(), lines.visualItemRect(lines.item(1)).center())
    assert list_highlighted(exr) == ["DRINKORDER", "NUMBER 1", "DRINKTYPE COKE"]
    size = next(node for node, _ in exr.block.boxes if node.label == "SIZE")
    qtbot.mouseMove(exr.viewport(), exr.get_node_position(size))
    assert [ORDER[start:end] for start, end in tokens.highlighted_spans] == ["large"]
    assert lines.highlighted_spans == tokens.highlighted_spans


def test_only_changed_lines_are_tinted_and_linked(user):
    user.submit_order(ORDER)
    user.submit_order("a small pizza with bacon")
    rows = user.page.cart.lines.rows
    assert [(row.changed, bool(row.spans)) for row in rows] == [(False, False), (False, False), (True, True)]
    user.submit_order("remove the coke")
    assert [row.accessible_text for row in user.page.cart.lines.rows if row.removed] == ["1 × Coke, removed"]


def test_off_menu_words_are_marked_in_the_tokens_and_the_cart_and_can_be_clicked(user, qtbot):
    user.submit_order("a large supreme and some chicken wings")
    tokens = user.page.bar.tokens
    ((chip, rect),) = [(chip, rect) for chip, rect in tokens.chip_rects if chip.badge]
    assert chip.text == "chicken wings"
    assert user.page.cart.off_menu.isVisible() and "chicken wings" in user.page.cart.off_menu.text()
    with qtbot.waitSignal(tokens.unknown_clicked) as signal:
        qtbot.mouseClick(tokens.viewport(), Qt.MouseButton.LeftButton, pos=rect.center())
    assert signal.args == ["chicken wings"]


def test_notes_allergies_and_details_are_on_the_cart_and_the_receipt(user):
    for text in ("a large ham pizza, square cut", "I'm allergic to peanuts", "deliver it to 42 Main Street"):
        user.submit_order(text)
    notes = user.page.cart.notes
    assert user.cart == ["1 × Large pizza, ham, note: square cut"]
    assert notes.labels[0].text() == "ALLERGY: peanuts" and "42 Main Street" in notes.labels[-1].text()
    with user.wait_for_turn():
        user.click(user.page.cart.checkout)
    user.wait_until(lambda: all(label.isVisible() for label in notes.labels))
    assert notes.labels[0].text() == "ALLERGY: peanuts" and "42 Main Street" in notes.labels[-1].text()
    assert "Note: square cut" in [label.text() for label in user.page.cart.receipt.findChildren(QLabel)]


def test_an_allergy_is_removed_by_its_button(user):
    user.submit_order("a coke, and I'm allergic to peanuts")
    with user.wait_for_turn():
        user.click(user.page.cart.notes.findChild(QPushButton))
    assert not user.session.state.allergies and user.page.cart.notes.isHidden()


def test_an_announced_line_shows_what_is_missing(user):
    user.submit_order("I'd like to order a pizza")
    (row,) = user.page.cart.lines.rows
    assert len(row.marks) == 2 and all(mark in user.cart[0] for mark in row.marks)


def test_a_long_cart_and_its_receipt_scroll_to_their_last_line(user):
    toppings = list(user.session.engine.menu.slots["TOPPING"].entries)[:60]
    cart = tuple(
        Line("PIZZAORDER", 1, (Choice("SIZE", "LARGE"), Choice("TOPPING", name))) for name in toppings
    )
    with user.wait_for_turn():
        user.session.run_action(Dialogue.set_cart, cart)
    lines = user.page.cart.lines

    def is_last_line_visible():
        lines.scrollToBottom()
        rect = lines.visualItemRect(lines.item(59))
        return (
            lines.viewport().rect().contains(rect) and rect.height() == lines.get_row_layout(59).size.height()
        )

    def has_every_receipt_row():
        scroll_bar = user.page.cart.receipt.findChild(QScrollArea).verticalScrollBar()
        scroll_bar.setValue(scroll_bar.maximum())
        return sum(label.text() == "1×" for label in user.page.cart.receipt.findChildren(QLabel)) == 60

    user.wait_until(is_last_line_visible)
    user.click(user.page.cart.checkout)
    user.wait_until(has_every_receipt_row)


def test_lines_are_edited_by_mouse_and_keyboard_with_undo_and_redo(user, qtbot):
    user.submit_order(ORDER)
    lines = user.page.cart.lines
    qtbot.mouseMove(lines.viewport(), lines.visualItemRect(lines.item(1)).topRight() + QPoint(-9, 9))
    plus_button = lines.toolbar.layout().itemAt(1).widget()
    user.click(plus_button)
    user.click(plus_button)
    user.wait_until(lambda: user.cart == [PIZZA, "3 × Coke"])
    price = lines.get_row_layout(1).price_rect.translated(lines.visualItemRect(lines.item(1)).topLeft())
    assert lines.toolbar.isVisible() and not lines.toolbar.geometry().intersects(price)
    user.set_focus(lines)
    lines.setCurrentRow(0)
    with user.wait_for_turn():
        user.press_keys("Del")
    assert user.cart == ["3 × Coke"]
    user.press_keys("Ctrl+L")
    with user.wait_for_turn():
        user.press_keys("Ctrl+Z")
    assert user.cart == [PIZZA, "3 × Coke"]
    with user.wait_for_turn():
        user.press_keys("Ctrl+Shift+Z")
    assert user.cart == ["3 × Coke"]


def test_a_line_is_edited_in_the_dialog(user, qtbot):
    user.submit_order("a large pizza")
    user.set_focus(user.page.cart.lines)
    user.press_keys("Return")
    dialog = user.wait_for_dialog(LineDialog)
    qtbot.keyClick(dialog.editor.pickers["SIZE"], Qt.Key.Key_Up)
    user.set_focus(combo_box := dialog.editor.pickers["TOPPING"])
    qtbot.keyClicks(combo_box, "bacon\r")
    qtbot.keyClick(*dialog.editor.amounts.values(), Qt.Key.Key_Down)
    dialog.notes.setText("well done; ")
    with user.wait_for_turn():
        user.click(dialog.accept_button)
    assert user.cart == ["1 × Medium pizza, extra bacon, note: well done"]


def test_a_question_marks_its_line_and_a_click_answers_it(user):
    user.submit_order("a ham pizza")
    assert user.page.cart.lines.rows[0].marks
    with user.wait_for_turn():
        user.click(next(button for button in user.page.reply.answers if button.text() == "small"))
    assert user.cart == ["1 × Small pizza, ham"] and not user.page.reply.answers


def test_checking_out_shows_a_receipt_and_a_new_order_starts_empty(user):
    user.submit_order(ORDER)
    total = user.page.cart.total.text()
    user.submit_order("that's all")
    assert user.page.cart.receipt.isVisible() and user.page.cart.total.text() == total
    user.click(user.page.cart.new_order)
    user.wait_until(user.page.welcome.isVisible)
    user.submit_order("a sprite")
    assert user.cart == ["1 × Sprite"]


def test_edited_words_replace_the_turn(user):
    user.submit_order("a sprite")
    user.submit_order("two cokes")
    user.press_keys("Up")
    assert user.page.bar.input.text() == "two cokes" and user.page.bar.submit_button.text() == "Parse again"
    user.submit_order("three cokes")
    assert user.cart == ["1 × Sprite", "3 × Coke"] and user.page.bar.submit_button.text() == "Order"


def test_history_shows_a_turn_without_changing_the_cart_until_asked(user):
    user.submit_order("a sprite")
    user.submit_order("two cokes")
    user.press_keys("Ctrl+PgUp")
    assert user.cart == ["1 × Sprite"] and len(user.session.state.cart) == 2
    assert not user.commands.undo.isEnabled()
    user.press_keys("Esc")
    assert len(user.cart) == 2
    user.press_keys("Ctrl+PgUp")
    with user.wait_for_turn():
        user.click(user.page.resume_button)
    user.submit_order("a fanta")
    assert user.cart == ["1 × Sprite", "1 × Fanta"]


def test_the_reply_shows_its_ranked_candidates_and_forest(user):
    user.submit_order(ORDER)
    user.press_keys("F7")
    dialog = user.wait_for_dialog(ReplyCandidatesDialog)
    assert dialog.candidate_list.count() > 1 and dialog.candidate_list.item(0).text().endswith(
        user.page.reply.text.text()
    )
    assert "Coke" in [node.label for node, _ in dialog.forest.view.block.boxes]


def test_a_burst_of_orders_is_applied_in_order_and_once_each(user):
    for number in range(1, 21):
        user.type_text(f"{number} more cokes")
    user.type_text("undo")
    user.wait_until(lambda: len(user.page.history.exchanges) == 21)
    assert user.cart[0].startswith(f"{sum(range(1, 20))} × Coke")


def test_an_order_over_the_length_limit_is_rejected_and_stays_in_the_input(user):
    text = "x" * (limits.MAX_ORDER_CHARACTERS + 1)
    user.type_text(text)
    user.wait_for_message(f"{limits.MAX_ORDER_CHARACTERS:,}")
    user.wait_until(lambda: user.page.bar.input.text() == text)


def test_history_shows_replies_order_boundaries_and_flags_and_is_exported(user, tmp_path):
    user.submit_order("a sprite")
    user.press_keys("F8")
    user.wait_for_message("Flagged")
    user.submit_order("two cokes")
    user.press_keys("Ctrl+N")
    user.submit_order("=1+1 a fanta")
    history = user.page.history
    entries = [[text for text, _, _ in history.build_entry_lines(index)] for index in range(3)]
    assert [entry[0].split(" · ")[0] for entry in entries] == ["ORDER 1", "“two cokes”", "ORDER 2"]
    assert ["Flagged" in entry[-1] for entry in entries] == [True, False, False]
    assert entries[2][-1] == user.page.reply.text.text()
    user.commands.export_history.trigger()
    user.choose_file(tmp_path / "history.csv")
    user.wait_for_message("Exported 3 turns")
    rows = list(csv.DictReader((tmp_path / "history.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["order"], row["flagged"]) for row in rows] == [("1", "True"), ("1", "False"), ("2", "False")]
    assert not rows[2]["text"].startswith("=") and "FANTA" in rows[2]["cart"]
