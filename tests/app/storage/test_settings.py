import json

import pytest

from app.storage.files import StorageError
from app.storage.settings import Settings, load_settings, update_settings


def test_updates_accumulate(tmp_path):
    update_settings(menu=tmp_path / "menu.toml")
    update_settings(window={"theme": "dark"})
    assert load_settings() == Settings(menu=tmp_path / "menu.toml", window={"theme": "dark"})


@pytest.mark.parametrize(
    "content", [b'{"microphone": "USB",}', b"[]", b"\xff\xfe\x00", b"[" * 100_000], ids=range(4)
)
def test_damaged_file_is_reported_and_never_overwritten(home, content):
    home.mkdir()
    (home / "settings.json").write_bytes(content)
    warnings = []
    assert load_settings(warnings.append) == Settings()
    assert "settings.json" in warnings[0]
    with pytest.raises(StorageError, match=r"settings\.json"):
        update_settings(hands_free=True)
    assert (home / "settings.json").read_bytes() == content


def test_invalid_and_unknown_values_survive_an_update(home):
    stored = {"hands_free": "perhaps", "microphone": "USB", "later": 1}
    home.mkdir()
    (home / "settings.json").write_text(json.dumps(stored))
    warnings = []
    assert not load_settings(warnings.append).hands_free
    assert "hands_free" in warnings[0]
    assert update_settings(speak_replies=True).microphone == "USB"
    assert json.loads((home / "settings.json").read_text()).items() >= stored.items()
