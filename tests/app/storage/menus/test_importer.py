from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.storage.menus.importer import import_path, import_text
from app.storage.menus.prices import parse_price
from nlu.errors import InputError
from nlu.menu import MenuError

PASTED_LIST = """Thai Garden

STARTERS
Spring Rolls (4 pcs) ..... $6.50
Chicken Satay - grilled skewers with peanut sauce   $8
Tom Yum Soup   small 5.00 / large 8.50

Curries:
1. Green Curry 12.95
coconut milk, bamboo shoots, basil
2. Chicken 65 9.50
Add tofu +2

Drinks
Thai Iced Tea, 3.50
Singha (330 ml)
5,50
"""
EXPECTED_PRICES = {"Burger": Decimal("8.5"), "Crème brûlée": 5}


def get_prices(imported):
    return {
        entry.name: entry.price for _, _, entry in imported.menu.iter_entries() if entry.price is not None
    }


def test_pasted_list_has_title_categories_sizes_and_addons():
    imported = import_text(PASTED_LIST)
    menu = imported.menu
    assert (menu.name, imported.warnings) == ("Thai Garden", [])
    assert [kind.name for kind in menu.items.values()] == ["starter", "curry", "drink"]
    assert get_prices(imported) == {
        "Spring Rolls (4 pcs)": Decimal("6.5"),
        "Chicken Satay": 8,
        "Tom Yum Soup": {"SMALL": 5, "LARGE": Decimal("8.5")},
        "Green Curry": Decimal("12.95"),
        "Chicken 65": Decimal("9.5"),
        "Thai Iced Tea": Decimal("3.5"),
        "Singha (330 ml)": Decimal("5.5"),
        "tofu": 2,
    }
    assert menu.get_entry("CURRY", "GREEN_CURRY").ingredients == ("coconut milk", "bamboo shoots", "basil")
    assert menu.get_entry("STARTER", "CHICKEN_SATAY").description == "grilled skewers with peanut sauce"
    assert [len(kind.slots) for kind in menu.items.values()] == [2, 2, 1]


@pytest.mark.parametrize(
    "text",
    [
        "Burger 8.50\nCrème brûlée 5",
        "- Burger: $8.50\n- Crème brûlée: $5",
        "Burger $8.50 beef on a bun\nCrème brûlée 5.00 - serves 2",
        "$8.50 Burger\n$5 Crème brûlée",
        "Burger\t8,50 €\nCrème brûlée\t5,- €",
        "Burger,8.50\r\nCrème brûlée,5\r\n",
        '"Burger","8.50"\n"Crème brûlée","5"',
        "1,Burger,8.50\n2,Crème brûlée,5",
        "Mains;Burger;8,50\nMains;Crème brûlée;5",
        "name,price\nBurger,8.50\nCrème brûlée,5",
        "Our prices\n\nID;Item Name;Price (EUR)\n7;Burger;8,50\n;;\n8;Crème brûlée;5\n;Total;13,50",
        "| Dish | Price |\n| --- | --- |\n| Burger | 8.50 |\n| Crème brûlée | 5 |",
        '[{"name": "Burger", "price": 8.5}, {"name": "Crème brûlée", "price": 5}]',
    ],
)
def test_layouts_give_the_same_prices(text):
    assert get_prices(import_text(text)) == EXPECTED_PRICES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_spreadsheet_encodings_are_decoded(tmp_path, encoding):
    path = tmp_path / "corner_cafe.csv"
    path.write_text("Item,Price\nBurger,€8.50\nCrème brûlée,€5\n", encoding, newline="\r\n")
    imported = import_path(path)
    assert (imported.menu.name, imported.menu.currency) == ("Corner cafe", "€")
    assert get_prices(imported) == EXPECTED_PRICES


@pytest.mark.parametrize(
    "text",
    [
        "Name,Small,Large\nLatte,3,4",
        "Name,Size,Price\nLatte,S,3\nLatte,L,4",
        "Latte (small) 3\nLatte (large) 4",
        "Small Latte 3\nLarge Latte 4",
        "Latte 3.00 / 4.00",
        "Coffee  S  L\nLatte  3.00  4.00",
    ],
)
def test_sizes_become_a_required_slot(text):
    imported = import_text(text)
    assert get_prices(imported) == {"Latte": {"SMALL": 3, "LARGE": 4}}
    assert "SIZE" in next(iter(imported.menu.items.values())).required


def test_list_without_prices_keeps_numbers_in_names():
    entries = import_text("burger\nfries\nChicken 65\ncola").menu.slots["DISH"].entries
    assert [entry.name for entry in entries.values()] == ["burger", "fries", "Chicken 65", "cola"]


def test_every_invalid_line_is_reported():
    with pytest.raises(MenuError) as raised:
        import_text("name,price\nBurger,cheap\nFries,3\n,4\nfries,5\nSteak,1.250")
    assert [problem.line for problem in raised.value.problems] == [2, 4, 5, 6]


def test_skipped_line_gives_a_warning():
    imported = import_text("Cafe\nSoups\nAll our soups are made fresh each day.\nTomato soup 4.50")
    (warning,) = imported.warnings
    assert warning.line == 3 and "skipped" in warning.message
    assert list(imported.menu.slots) == ["SOUP"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1,200", 1200), ("1.234,50", "1234.5"), ("CHF 12.-", 12), ("99¢", "0.99"), ("Rs. 80", 80), ("free", 0)],
)
def test_price_formats(text, expected):
    assert parse_price(text) == Decimal(expected)


@given(
    st.lists(st.sampled_from([*'\n\n\t,;|"-+#:($ ', "name", "price", "Tea", "large", "2", "3.50", "Extras"]))
)
def test_any_text_imports_or_raises_input_error(parts):
    try:
        assert import_text("".join(parts)).menu.entry_count
    except InputError as error:
        assert str(error)
