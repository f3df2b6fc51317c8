import pickle
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlu import ASSETS, limits
from nlu.errors import InputError
from nlu.menu import DEFAULT_MENU, MenuError, check_menu, load_menu, parse_menu
from nlu.menu.file import check_menu_text

MINIMAL_MENU = """name = "Tea room"
[items.POT]
name = "pot"
slots = ["TEA"]
[slots.TEA]
name = "tea"
entries.GREEN = { name = "sencha", price = 3 }
"""


@pytest.mark.parametrize("path", sorted(ASSETS.glob("menus/*.toml")), ids=lambda path: path.stem)
def test_shipped_menus_have_no_errors_or_warnings(path):
    assert check_menu(path) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('["TEA"]', '["TEA", "TEE"]', "line 4: items.POT.slots: there is no slot TEE; did you mean TEA?"),
        (
            'name = "pot"',
            'name = "pot"\nrequired = ["SIZE"]',
            "line 4: items.POT.required: SIZE is not one of",
        ),
        ('name = "pot"', 'nmae = "pot"', "line 3: items.POT.nmae: unknown key; did you mean name?"),
        ("price = 3", "price = -3", "line 7: slots.TEA.entries.GREEN.price: must be at least 0"),
        ("price = 3", 'price = "$3"', "GREEN.price: must be a number without a currency sign"),
        ("price = 3", 'price = { POT = "x" }', "GREEN.price.POT: must be a number"),
        ("price = 3", "price = { CUP = 3 }", "there is no item CUP"),
        ("price = 3", "price = 3,50", "line 7: "),
        ("price = 3", 'tags = "green"', "GREEN.tags: must be a list"),
        ('"sencha"', '"!!"', "has no word in it"),
        ("entries.GREEN", 'entries."(SCOOP 2)"', '"(SCOOP 2 )"'),
        ("items.POT", "items.NOT", "line 2: items.NOT: this label already means"),
        ('name = "tea"', "name = tea", "line 6: a value is not valid; put text in straight double quotes"),
        ('name = "Tea room"', 'name = "Tea room"\nformat = 2', "line 2: format: must be 1"),
    ],
)
def test_check_reports_the_error_and_its_line(tmp_path, old, new, expected):
    path = tmp_path / "menu.toml"
    path.write_text(MINIMAL_MENU.replace(old, new))
    assert expected in "\n".join(map(str, check_menu(path)))
    with pytest.raises(MenuError, match=r"menu\.toml"):
        load_menu(path)


def test_schema_and_reference_errors_are_reported_together():
    text = MINIMAL_MENU.replace('["TEA"]', '["TEA", "MILK"]').replace("price", "prise") + "many = 'often'\n"
    assert [problem.line for problem in check_menu_text(text)] == [4, 7, 8]


def test_each_syntax_error_is_reported():
    text = MINIMAL_MENU.replace('"pot"', "pot").replace('"tea"', "“tea”")
    assert [problem.line for problem in check_menu_text(text)] == [3, 6]


@pytest.mark.parametrize(
    ("addition", "expected"),
    [
        ('entries.B = { name = "black", phrases = ["Senchas"] }', '"Senchas" collides with "sencha"'),
        ('entries.A = { name = "7 Up" }\nentries.B = { name = "seven-up" }', 'collides with "7 Up"'),
        ('entries.B = { name = "two" }', "is also a count"),
        ('entries.B = { name = "light" }', "hides the ordinary meaning"),
        ("countable = true", "slots.TEA.countable: has no effect"),
        ('entries.B = { name = "black", group = "leaf" }', "B.group: has no effect"),
        ("price = 1", "slots.TEA.price: has no effect"),
        ('[qualifiers.STRONG]\nname = "strong"', "qualifiers: has no effect"),
    ],
)
def test_warnings_do_not_prevent_loading(addition, expected):
    (warning,) = check_menu_text(MINIMAL_MENU + addition)
    assert expected in str(warning) and not warning.is_error and warning.line >= 8
    assert parse_menu(MINIMAL_MENU + addition).name == "Tea room"


def test_bom_and_crlf_are_ignored(tmp_path, pizza):
    path = tmp_path / "menu.toml"
    path.write_text(DEFAULT_MENU.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert load_menu(path) == pizza


def test_file_above_the_size_limit_is_refused(tmp_path):
    path = tmp_path / "menu.toml"
    path.write_text("#" * (limits.MAX_MENU_BYTES + 1))
    with pytest.raises(InputError, match="limit of 10 MB"):
        load_menu(path)


@given(st.integers(0, len(MINIMAL_MENU)), st.text(max_size=6))
def test_corrupted_menu_loads_or_raises_menu_error(offset, insertion):
    try:
        assert parse_menu(MINIMAL_MENU[:offset] + insertion + MINIMAL_MENU[offset:]).items
    except MenuError as error:
        assert all(problem.line for problem in pickle.loads(pickle.dumps(error)).problems)


def test_reading_properties_does_not_change_the_pickled_menu():
    menu = parse_menu(MINIMAL_MENU)
    expected = pickle.dumps(menu)
    assert menu.version and not menu.naming_slots
    assert pickle.dumps(menu) == expected


def test_added_phrases_change_the_version(pizza):
    menu = pizza.with_phrases(
        [("TOPPING", "MUSHROOMS", "shrooms"), ("PIZZAORDER", None, "za"), ("X", "Y", "z")]
    )
    assert "shrooms" in menu.get_entry("TOPPING", "MUSHROOMS").phrases
    assert "za" in menu.items["PIZZAORDER"].phrases
    assert menu.version != pizza.version


def test_every_ingredient_of_a_pizza_style_is_a_topping(pizza):
    for value, entry in pizza.slots["STYLE"].entries.items():
        assert len(pizza.find_ingredient_entries("STYLE", value)) == len(entry.ingredients)
    assert ("TOPPING", "HAM") in pizza.find_ingredient_entries("STYLE", "HAWAIIAN")


def test_price_table_selects_the_chosen_size_or_the_lowest():
    sizes = '[slots.SIZE]\nname = "size"\nentries.S.name = "small"\nentries.L.name = "large"'
    text = MINIMAL_MENU.replace('["TEA"]', '["TEA", "SIZE"]').replace("price = 3", "price = { L = 5, S = 3 }")
    menu = parse_menu(text + sizes)
    assert [menu.get_price("POT", "TEA", "GREEN", values) for values in (["L"], [])] == [
        Decimal(5),
        Decimal(3),
    ]
