from pathlib import Path

from app.storage.menus.library import MAX_RECENT_MENUS, add_recent_menu, edit_menu_file, save_new_menu
from nlu.menu import DEFAULT_MENU, load_menu


def test_new_menu_never_overwrites_another(home):
    paths = [save_new_menu(text, "../Café Zoë") for text in ("first", "second")]
    assert paths == [home / "menus" / "cafe-zoe.toml", home / "menus" / "cafe-zoe-2.toml"]
    assert paths[0].read_text() == "first"


def test_editing_a_builtin_menu_writes_a_copy(pizza):
    copy = edit_menu_file(DEFAULT_MENU, lambda text: text.replace('name = "Pizza"', 'name = "Mine"'))
    assert (load_menu(copy).name, load_menu(DEFAULT_MENU)) == ("Mine", pizza)
    assert edit_menu_file(copy, lambda text: text + "# edited\n") == copy


def test_recent_menus_are_distinct_bounded_and_newest_first(tmp_path):
    recent = ()
    for name in [*range(20), 15]:
        recent = add_recent_menu(recent, tmp_path / f"{name}.toml")
    assert [Path(path).stem for path in recent[:3]] == ["15", "19", "18"]
    assert len(set(recent)) == MAX_RECENT_MENUS
    assert add_recent_menu(recent, DEFAULT_MENU) == recent
