import pytest

from app.cli import main
from app.feedback.export import export_flags
from app.feedback.flag import FlaggedParse, UnansweredParse
from app.feedback.importing import import_flags
from app.feedback.store import FeedbackStore
from nlu.errors import InputError
from tests.app.feedback.builders import COKE, SPRITE, build_flag, build_order


@pytest.fixture
def write_export(store, tmp_path):
    def write(name, *flags):
        path = tmp_path / name
        path.write_bytes(export_flags(flags, store, path.suffix[1:]).content)
        return path

    return write


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "zip"])
def test_export_imports_whole_on_another_machine(
    released, store, write_export, monkeypatch, tmp_path, suffix
):
    parse = FlaggedParse(exr="(ORDER )", top="(ORDER a )", confidence=0.5, ms=1, version="1", device="cpu")
    store.add(
        build_flag(
            order_id="o1",
            earlier=("hi",),
            earlier_replies=("Hello",),
            parsers=dict.fromkeys(["bart", "bart-exr", "bart-top"], parse),
            unanswered={"lstm": UnansweredParse(status="failed", reason="ill-formed", raw_output="(A")},
        )
    )
    flags = store.read().flags
    path = write_export(f"flags.{suffix}", *flags)
    monkeypatch.setenv("ORDERLY_HOME", str(tmp_path / "other"))
    other = FeedbackStore()
    assert str(import_flags([path], other)) == "9 added, 0 updated, 0 unchanged"
    assert str(import_flags([path], other)) == "0 added, 0 updated, 9 unchanged"
    imported = {flag.id: flag for flag in other.read().flags}
    for flag in flags:
        has_recording = flag.has_recording and suffix == "zip"
        expected = flag.with_changes(created=flag.created.replace(microsecond=0), has_recording=has_recording)
        assert imported[flag.id] == expected
        assert bool(other.get_recording_path(flag)) == has_recording


def test_merge_fills_empty_fields_and_reports_conflicts(store, write_export, capsys):
    flag = store.add(build_flag(note="local"))
    first = write_export("first.jsonl", flag.with_changes(correction=COKE, note=""))
    second = write_export("second.csv", flag.with_changes(correction=SPRITE), build_flag("new"))
    assert main(["feedback", "import", str(first), str(second)]) == 0
    output = capsys.readouterr()
    assert "1 added, 1 updated" in output.out and f"{flag.id}: the imported correction differs" in output.err
    assert flag.with_changes(correction=COKE) in store.read().flags
    assert main(["feedback", "import", "--force", str(second)]) == 0
    assert flag.with_changes(correction=build_order(SPRITE)) in store.read().flags


def test_data_directory_imports_with_its_recordings(released, monkeypatch, tmp_path):
    monkeypatch.setenv("ORDERLY_HOME", str(tmp_path / "other"))
    store = FeedbackStore()
    import_flags([released / "home" / "feedback.jsonl"], store)
    assert store.path.read_bytes() == (released / "home" / "feedback.jsonl").read_bytes()
    assert sum(bool(store.get_recording_path(flag)) for flag in store.read().flags) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"SRC": "a coke"}', "line 1: not an exported flag"),
        ("a.jsonl", '{"format": 2, "id": "f1", "created": "2027", "menu": "m"}', "newer version"),
        ("a.csv", "id,created,menu,menu_version,SRC,EXR\nf1,2027-01-01,m,1,a,(A", "line 2: EXR: .*closed"),
        ("a.zip", "text", "not a zip file"),
    ],
)
def test_invalid_file_imports_nothing(store, write_export, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        import_flags([write_export("valid.jsonl", build_flag()), tmp_path / name], store)
    assert store.read().flags == ()
