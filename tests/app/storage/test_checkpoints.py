from dataclasses import replace

import pytest

from app.storage.checkpoints import (
    adopt_checkpoints,
    count_training_rounds,
    list_taught_checkpoints,
    roll_back_checkpoints,
)
from nlu import ASSETS
from nlu.errors import InputError
from nlu.menu import load_menu
from nlu.registry import PARSERS

POINTER = PARSERS["bart"]
SPECIFIC = replace(POINTER, name="other", checkpoint=ASSETS / "other" / "model", is_menu_specific=True)


@pytest.fixture
def adopt(home, pizza, monkeypatch):
    monkeypatch.setitem(PARSERS, "other", SPECIFIC)
    home.mkdir()

    def adopt_files(*parsers):
        for parser in parsers:
            (home / parser).with_suffix(".new").touch()
        return adopt_checkpoints({parser: home / f"{parser}.new" for parser in parsers}, pizza)

    return adopt_files


def test_pointer_checkpoints_stay_where_the_released_version_put_them(adopt, home, pizza):
    assert (
        adopt("bart")
        == [home / "bart" / "taught-0001.safetensors"]
        == list_taught_checkpoints(POINTER, pizza)
    )


def test_roll_back_removes_one_round_across_parsers(adopt, pizza):
    first, second = adopt("bart"), adopt("bart", "other")
    assert count_training_rounds() == 2
    assert roll_back_checkpoints() == second
    assert (list_taught_checkpoints(POINTER, pizza), list_taught_checkpoints(SPECIFIC, pizza)) == (first, [])
    with pytest.raises(InputError, match="nothing to roll back"):
        roll_back_checkpoints("other")


def test_menu_specific_stack_follows_the_entries_and_not_the_phrases(adopt, pizza):
    adopted = adopt("other")
    assert list_taught_checkpoints(SPECIFIC, pizza.with_phrases([("TOPPING", "HAM", "jamon")])) == adopted
    assert list_taught_checkpoints(SPECIFIC, load_menu(ASSETS / "menus" / "ice-cream.toml")) == []
