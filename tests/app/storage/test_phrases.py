import json

import pytest

from app.engine import open_menu
from app.storage.phrases import TaughtPhrase, add_phrase, load_phrases, remove_phrase
from nlu.errors import InputError

TOADSTOOLS = TaughtPhrase(menu="Pizza", label="TOPPING", value="MUSHROOMS", phrase="toadstools")


def test_phrase_has_one_target_per_menu_and_can_be_removed(pizza):
    add_phrase(TOADSTOOLS.model_copy(update={"value": "HAM", "phrase": "Toadstools"}))
    add_phrase(TOADSTOOLS)
    add_phrase(TOADSTOOLS.model_copy(update={"menu": "Other"}))
    assert load_phrases(pizza) == [TOADSTOOLS]
    assert "toadstools" in open_menu(None, pytest.fail).get_entry("TOPPING", "MUSHROOMS").phrases
    remove_phrase(TOADSTOOLS)
    assert open_menu(None, pytest.fail).version == pizza.version


@pytest.mark.parametrize("content", ["{", '{"format": 2, "phrases": []}'])
def test_damaged_or_newer_file_is_reported_and_never_overwritten(home, pizza, content):
    home.mkdir()
    (home / "phrases.json").write_text(content)
    warnings = []
    assert open_menu(None, warnings.append).version == pizza.version
    assert "phrases.json" in warnings[0]
    with pytest.raises(InputError):
        add_phrase(TOADSTOOLS)
    assert (home / "phrases.json").read_text() == content


@pytest.mark.parametrize("text", ["", " ", "?!", "word " * 13, None])
def test_invalid_entry_is_reported_skipped_and_preserved(home, pizza, text):
    invalid = {**TOADSTOOLS.model_dump(), "phrase": text}
    home.mkdir()
    (home / "phrases.json").write_text(json.dumps({"phrases": [invalid]}))
    add_phrase(TOADSTOOLS)
    warnings = []
    assert load_phrases(pizza, warnings.append) == [TOADSTOOLS]
    assert "phrases.json, phrase 1" in warnings[0]
    assert invalid in json.loads((home / "phrases.json").read_text())["phrases"]
