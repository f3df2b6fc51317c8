import tomllib
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlu.errors import InputError
from nlu.menu import MenuError, parse_menu
from nlu.menu.writing import add_entry, format_menu, remove_entry, update_table

HEADER = """# Opening hours: 9 to 5
name = "Tea room"
[items.POT]
name = "pot"  # for two
slots = ["TEA"]
price = 1.00
[slots.TEA]
name = "tea"
"""
GREEN = 'GREEN = { name = "sencha", price = 3.00, tags = ["green"] }\n'
BLACK = 'B = { name = "assam" }\n'
LAYOUTS = {
    "dotted": f"entries.{GREEN}entries.{BLACK}",
    "table": f"[slots.TEA.entries]\n{GREEN}{BLACK}",
    "sections": '[slots.TEA.entries.GREEN]\nname = "sencha"\nprice = 3.00\ntags = ["green"]\n'
    '[slots.TEA.entries.B]\nname = "assam"\n',
}
KEY = ("slots", "TEA", "entries", "GREEN")


@pytest.fixture(params=LAYOUTS)
def text(request):
    return HEADER + LAYOUTS[request.param]


def test_update_sets_and_removes_fields_and_keeps_comments(text):
    edited = update_table(text, KEY, {"phrases": ("green tea",), "price": Decimal(0), "tags": ()})
    entry = parse_menu(edited).get_entry("TEA", "GREEN")
    assert (entry.name, entry.phrases, entry.price, entry.tags) == ("sencha", ("green tea",), 0, ())
    assert edited.startswith(HEADER)


def test_update_changes_an_item_kind(text):
    edited = update_table(text, ("items", "POT"), {"price": Decimal("2.5"), "recommended": True})
    assert "price = 2.50" in edited and "# for two" in edited
    assert parse_menu(edited).items["POT"].recommended


def test_added_entry_gets_an_unused_label(text):
    entries = parse_menu(add_entry(text, "TEA", {"name": "Green", "price": None})).slots["TEA"].entries
    assert {value: entry.name for value, entry in entries.items()} == {
        "GREEN": "sencha",
        "B": "assam",
        "GREEN_2": "Green",
    }


def test_last_entry_cannot_be_removed(text):
    edited = remove_entry(text, "TEA", "GREEN")
    assert list(parse_menu(edited).slots["TEA"].entries) == ["B"]
    with pytest.raises(InputError, match="only entry"):
        remove_entry(edited, "TEA", "B")


def test_invalid_edit_raises(text):
    with pytest.raises(MenuError, match="has no word"):
        update_table(text, KEY, {"name": "!!"})
    with pytest.raises(InputError, match="no longer in the menu"):
        update_table(text, (*KEY[:3], "WHITE"), {"name": "white"})


@given(st.text(min_size=1), st.text(min_size=1))
def test_formatted_text_round_trips(key, value):
    tables = {
        "name": value,
        "slots": {"A": {"name": "a", "entries": {key: {"name": value, "tags": [value]}}}},
    }
    assert tomllib.loads(format_menu(tables)) == tables
