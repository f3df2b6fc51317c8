"""Everything that release 0.1.0 stored must open unchanged."""

import json
import shutil

import pytest

from app.core.session import Session
from app.engine import open_menu
from app.feedback.export import export_flags
from app.storage.phrases import load_phrases
from app.storage.settings import load_settings
from nlu.cart import read_cart, write_cart
from nlu.trees import is_exact_match, read_order


def test_flags_and_recording_open_and_export_identically(released, store):
    snapshot = store.read()
    assert (len(snapshot.flags), snapshot.errors) == (8, ())
    assert sum(bool(store.get_recording_path(flag)) for flag in snapshot.flags) == 1
    expected = (released / "expected-export.jsonl").read_bytes()
    assert export_flags(snapshot.flags, store, "jsonl").content == expected


def test_export_copied_back_as_the_feedback_file_keeps_its_corrections(released, store):
    expected = [(flag.correction, flag.corrected_text) for flag in store.read().flags]
    shutil.copy(released / "expected-export.jsonl", store.path)
    assert [(flag.correction, flag.corrected_text) for flag in store.read().flags] == expected
    flag = store.read().flags[0]
    assert store.update(flag.id, correction=None).correction is None


def test_settings_open(released):
    settings = load_settings(pytest.fail)
    assert (settings.window["theme"], settings.microphone) == ("Dark", "USB Audio Device")


def test_menus_open_with_their_phrases_and_accept_the_corrections(released, store):
    menus = {
        menu.name: menu
        for menu in (open_menu(path, pytest.fail) for path in (None, released / "my-menu.toml"))
    }
    phrases = {
        phrase.phrase: phrase.get_display_name(menu)
        for menu in menus.values()
        for phrase in load_phrases(menu, pytest.fail)
    }
    assert phrases.keys() == {"zorbles", "flatwheel", "crunchies"} and all(phrases.values())
    for flag in filter(lambda flag: flag.correction, store.read().flags):
        correction = read_order(flag.correction)
        assert is_exact_match(write_cart(read_cart(correction, menus[flag.menu])), correction)


def test_open_cart_is_recovered(released):
    expected = json.loads((released / "home" / "carts" / "1.json").read_text())["cart"]
    with Session() as session:
        assert is_exact_match(write_cart(session.started.result().state.cart), read_order(expected))
