from decimal import Decimal

import pytest
from PySide6.QtWidgets import QMessageBox

from app.storage.settings import load_settings
from app.ui.menus.entry_dialog import EntryDialog
from app.ui.menus.import_dialog import ImportDialog
from app.ui.menus.problems import ProblemsDialog
from nlu.menu import DEFAULT_MENU, load_menu

PRICE_LIST = "Corner Cafe\nSoups\nTomato soup 4.50\nMinestrone small 4.00 / large 6.00\nExtras\nCroutons 0.50"
MENU = """name = "Tea room"
[items.POT]
name = "pot"
slots = ["TEA"]
named_by = "TEA"
[slots.TEA]
name = "tea"
entries.GREEN = { name = "sencha", price = 3.00 }  # from Uji
entries.BLACK = { name = "assam" }
"""


@pytest.fixture
def menu_path(tmp_path):
    path = tmp_path / "tea.toml"
    path.write_text(MENU)
    return path


def wait_for_menu(user, condition):
    user.wait_until(lambda: condition(user.window.tasks.menu))


def edit_row(user, page, search_text):
    page.search.setText(search_text)
    page.table.selectRow(0)
    user.click(page.edit_button)
    return user.wait_for_dialog(EntryDialog)


def test_search_ignores_case_and_accents(user):
    page = user.open_page("Menu")
    for text, expected in (("JALAPENO", ["jalapeños"]), ("gherkin", ["pickles"]), ("mead", [])):
        page.search.setText(text)
        assert [row.entity.name for row in page.table.rows] == expected


def test_pasted_list_opens_on_a_board_with_working_examples(user, home):
    user.commands.import_menu.trigger()
    dialog = user.wait_for_dialog(ImportDialog)
    dialog.text.setPlainText(PRICE_LIST)
    user.wait_until(dialog.import_button.isEnabled)
    user.click(dialog.import_button)
    welcome = user.page.welcome
    user.wait_until(lambda: welcome.board.isVisible() and welcome.examples[0].isVisible())
    assert welcome.board.sections[0].rows == [("Tomato soup", "$4.50"), ("Minestrone", "from $4.00")]
    with user.wait_for_turn():
        user.click(welcome.examples[0])
    assert "Tomato soup" in user.cart[0]
    user.wait_until(lambda: load_settings().recent_menus == (home / "menus" / "corner-cafe.toml",))


def test_import_errors_select_their_lines_and_can_be_corrected(user, tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text("name,price\nSoup,cheap\nTea,2\n,3\n")
    user.window.menu_controller.open_path(path)
    dialog = user.wait_for_dialog(ImportDialog)
    user.wait_until(lambda: dialog.problems.rows)
    assert [problem.line for problem in dialog.problems.rows] == [2, 4]
    assert not dialog.import_button.isEnabled()
    dialog.problems.selectRow(0)
    assert dialog.text.textCursor().selectedText() == "Soup,cheap"
    dialog.text.setPlainText("name,price\nSoup,4\nTea,2\n")
    user.wait_until(dialog.import_button.isEnabled)
    assert dialog.summary.text().startswith("Prices:")


def test_edit_writes_the_file_and_keeps_the_cart(launch, menu_path):
    user = launch(menu_path)
    user.submit_order("a sencha")
    dialog = edit_row(user, user.open_page("Menu"), "sencha")
    dialog.prices[""].setText("a lot")
    user.click(dialog.save_button)
    assert "not a price" in dialog.error.text()
    dialog.prices[""].setText("3,75")
    dialog.lists["phrases"].setText("the usual, Uji")
    user.click(dialog.save_button)
    wait_for_menu(user, lambda menu: menu.get_entry("TEA", "GREEN").price == Decimal("3.75"))
    assert load_menu(menu_path).get_entry("TEA", "GREEN").phrases == ("the usual", "Uji")
    assert "# from Uji" in menu_path.read_text()
    assert len(user.session.state.cart) == 1


def test_entries_are_added_and_removed(launch, menu_path):
    user = launch(menu_path)
    page = user.open_page("Menu")
    user.click(page.add_button)
    dialog = user.wait_for_dialog(EntryDialog)
    dialog.name.setText("rooibos")
    user.click(dialog.save_button)
    wait_for_menu(user, lambda menu: "ROOIBOS" in menu.slots["TEA"].entries)
    page.search.setText("assam")
    page.table.selectRow(0)
    user.click(page.remove_button)
    user.click(
        next(button for button in user.wait_for_dialog(QMessageBox).buttons() if button.text() == "Remove")
    )
    wait_for_menu(user, lambda menu: set(menu.slots["TEA"].entries) == {"GREEN", "ROOIBOS"})


def test_editing_a_builtin_menu_opens_a_copy(user, home, pizza):
    dialog = edit_row(user, user.open_page("Menu"), "pickles")
    dialog.recommended.setChecked(True)
    user.click(dialog.save_button)
    wait_for_menu(user, lambda menu: menu.get_entry("TOPPING", "PICKLES").recommended)
    assert user.window.menu_controller.path == home / "menus" / "pizza.toml"
    assert load_menu(DEFAULT_MENU) == pizza


def test_saving_reloads_the_file_and_an_error_keeps_the_previous_menu(launch, menu_path):
    user = launch(menu_path)
    page = user.open_page("Menu")
    for name in ("matcha", "gyokuro"):  # twice, since replacing a file ends its watch
        replacement = menu_path.with_suffix(".tmp")
        replacement.write_text(MENU.replace("sencha", name))
        replacement.replace(menu_path)
        wait_for_menu(user, lambda menu, name=name: menu.get_entry("TEA", "GREEN").name == name)
    menu_path.write_text(MENU.replace("price", "prise").replace('named_by = "TEA"', 'named_by = "T"'))
    user.wait_until(page.problems.isVisible)
    assert [problem.line for problem in page.problems.rows] == [5, 8]
    assert user.window.tasks.menu.get_entry("TEA", "GREEN").name == "gyokuro"


def test_invalid_menu_lists_its_errors_and_can_be_retried(user, menu_path):
    menu_path.write_text(MENU.replace('"pot"', "pot").replace('"tea"', "tea"))
    user.window.open_menu(menu_path)
    dialog = user.wait_for_dialog(ProblemsDialog)
    assert [problem.line for problem in dialog.table.rows] == [3, 7]
    menu_path.write_text(MENU)
    user.click(dialog.retry_button)
    wait_for_menu(user, lambda menu: menu.name == "Tea room")


def test_recent_menu_reopens(launch, menu_path):
    user = launch(menu_path)
    user.window.open_menu(None)
    wait_for_menu(user, lambda menu: menu.name == "Pizza")
    (action,) = user.commands.recent_menus.actions()
    action.trigger()
    wait_for_menu(user, lambda menu: menu.name == "Tea room")
