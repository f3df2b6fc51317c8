import json
import stat
import sys

import pytest

from app.feedback.store import EditConflictError, FeedbackStore
from nlu.errors import InputError
from tests.app.feedback.builders import COKE, build_flag, build_order


def read_texts(store):
    return [flag.text for flag in store.read().flags]


def read_all_bytes(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())


@pytest.mark.parametrize("text", ["a coke", "two\nlines\r\u2028\x85", 'é 🍕 "q" \\', "half an emoji \ud83c"])
def test_flag_round_trips(store, text):
    saved = store.add(build_flag(text, note=text))
    assert FeedbackStore().read().flags == (saved,)
    assert store.update(saved.id, wrong=["cart"]).text == text


def test_read_creates_no_directory(store, home):
    assert store.read().flags == ()
    assert not home.exists()


def test_damaged_and_newer_lines_are_reported_and_preserved(store):
    first = store.add(build_flag("first"))
    invalid = [b'{"format": 2, "words": "hi"}\n', b"\xff\x00 not json\n", b"[]\n", b"[" * 100_000 + b"\n"]
    with store.path.open("ab") as file:
        file.write(b"".join(invalid) + b'{"format": 1, "id": "trunca')
    second = store.add(build_flag("second"))
    store.update(second.id, note="seen")
    store.delete([first.id])
    assert read_texts(store) == ["second"]
    errors = store.read().errors
    assert len(errors) == 5
    assert "line 1, comes from a newer version" in errors[0]
    assert "line 2, is damaged" in errors[1]
    assert store.path.read_bytes().startswith(b"".join(invalid))


def test_repeated_id_is_reported_and_an_edit_preserves_the_second_line(store):
    saved = store.add(build_flag(note="first"))
    store.add(saved.with_changes(note="second"))
    store.update(saved.id, note="edited")
    assert [flag.note for flag in store.read().flags] == ["edited"]
    assert "line 2, repeats the id" in store.read().errors[0]
    assert "second" in store.path.read_text()


def test_bom_and_crlf_are_accepted(store):
    saved = (store.add(build_flag("one")), store.add(build_flag("two")))
    store.path.write_bytes(b"\xef\xbb\xbf" + store.path.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert (store.read().flags, store.read().errors) == (saved, ())
    store.restore(store.delete([saved[0].id]))
    store.add(build_flag("three"))
    assert read_texts(store) == ["one", "two", "three"]


def test_unknown_keys_survive_an_edit(store):
    saved = store.add(build_flag(mood="cheerful"))
    store.update(saved.id, note="seen")
    assert json.loads(store.path.read_text())["mood"] == "cheerful"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")
def test_edit_preserves_mode_and_symbolic_link(store, tmp_path):
    saved = store.add(build_flag())
    target = store.path.rename(tmp_path / "shared.jsonl")
    target.chmod(0o600)
    store.path.symlink_to(target)
    store.update(saved.id, note="seen")
    assert store.path.is_symlink() and "seen" in target.read_text()
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_concurrent_edits_of_different_fields_are_merged(store):
    base = store.add(build_flag())
    FeedbackStore().update(base.id, base, note="first editor", wrong=[], correction=None)
    merged = store.update(base.id, base, note="", wrong=["bart"], correction=COKE)
    assert (merged.note, merged.wrong, merged.correction) == ("first editor", ("bart",), build_order(COKE))


def test_concurrent_edits_of_one_field_conflict(store):
    base = store.add(build_flag())
    FeedbackStore().update(base.id, base, note="first editor")
    with pytest.raises(EditConflictError, match='note is now "first editor"'):
        store.update(base.id, base, note="second editor")
    assert store.update(base.id, base, note="first editor").note == "first editor"


def test_delete_removes_text_and_audio_and_restore_undoes_it(store, home):
    secret = store.add(build_flag("my secret"), b"secret audio")
    store.add(build_flag("other"))
    deleted = store.delete([secret.id])
    assert b"secret" not in read_all_bytes(home)
    with pytest.raises(InputError, match="deleted"):
        store.update(secret.id, note="late")
    store.restore(deleted)
    assert read_texts(store) == ["my secret", "other"]
    assert store.get_recording_path(secret).read_bytes() == b"secret audio"


@pytest.mark.parametrize("order_id", ["o1", ""])
def test_delete_redacts_the_turn_from_other_flags_of_the_order(store, home, order_id):
    history = {"earlier": ("hi", "secret", "a coke"), "earlier_replies": ("Hello", "No secret", "OK")}
    secret = store.add(build_flag("secret", earlier=("hi",), order_id=order_id))
    later = store.add(build_flag("thanks", order_id=order_id, **history))
    deleted = store.delete([secret.id])
    added_after = store.add(build_flag("bye", order_id=order_id, **history))
    assert b"secret" not in read_all_bytes(home)
    assert added_after.example.earlier == ("hi", "a coke")
    store.restore(deleted)
    assert store.read().flags[:2] == (secret, later)


@pytest.mark.parametrize("order_ids", [("o1", "o2"), ("", "")])
def test_delete_leaves_the_same_words_in_another_order(store, order_ids):
    deleted = store.add(build_flag("yes", earlier=("a coke",), order_id=order_ids[0]))
    other = store.add(build_flag("thanks", earlier=("a sprite", "yes"), order_id=order_ids[1]))
    store.delete([deleted.id])
    assert store.read().flags == (other,)


def test_recording_exists_only_while_requested(store, home):
    saved = store.add(build_flag(spoken=True))
    assert store.get_recording_path(saved) is None
    assert store.get_recording_path(store.set_recording(saved.id, b"voice")).read_bytes() == b"voice"
    assert not store.set_recording(saved.id, None).has_recording
    assert b"voice" not in read_all_bytes(home)


def test_recordings_of_an_archived_file_survive_later_changes(store, home):
    archived = store.add(build_flag(), b"voice")
    store.path.rename(home / "archive.jsonl")
    new = store.add(build_flag(), b"other")
    store.set_recording(new.id, None)
    store.delete([new.id])
    assert [path.name for path in (home / "recordings").iterdir()] == [f"{archived.id}.wav"]


def test_id_with_a_path_is_rejected(store):
    saved = store.add(build_flag())
    store.path.write_text(store.path.read_text().replace(saved.id, "../../private"))
    assert store.read().flags == ()


@pytest.mark.parametrize(
    ("changes", "message"), [({"note": "x" * 10_001}, "limit"), ({"correction": "(A"}, "closed")]
)
def test_invalid_edit_is_refused(store, changes, message):
    saved = store.add(build_flag())
    with pytest.raises(InputError, match=message):
        store.update(saved.id, **changes)
    assert store.read().flags == (saved,)
