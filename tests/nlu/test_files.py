import stat
import sys

import pytest

from nlu.files import create_directory_atomically, decode_text, write_atomically

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_decode_text_reads_spreadsheet_encodings(encoding):
    assert decode_text("jalapeño – 12” €".encode(encoding)) == "jalapeño – 12” €"


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_write_preserves_mode_and_symbolic_link(tmp_path, mode):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(mode)
    link.symlink_to(target)
    with write_atomically(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", mode)


def test_failed_write_leaves_only_the_original(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"partial")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_directory_is_replaced_only_on_success(tmp_path):
    path = tmp_path / "model"
    for name in ("first", "second"):
        with create_directory_atomically(path) as staging:
            (staging / name).touch()
    with pytest.raises(KeyboardInterrupt), create_directory_atomically(path) as staging:
        (staging / "third").touch()
        raise KeyboardInterrupt
    assert sorted(tmp_path.rglob("*")) == [path, path / "second"]
