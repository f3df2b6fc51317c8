"""Fault injection with SIGKILL, concurrent processes, and full and read-only file systems."""

import multiprocessing
import random
import shutil
import subprocess
import sys
import time
from itertools import count

import pytest

from app.feedback.flag import Flag
from app.feedback.store import FeedbackStore

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and mounts")


def write_flags(pipe, flag_count=None):
    """Add, edit and delete flags, and send the id of each flag that the store reported as saved."""
    store = FeedbackStore()
    for number in range(flag_count) if flag_count else count():
        saved = store.add(Flag(text="a coke " * 20, menu="Pizza", menu_version="1"), b"voice" * (number % 2))
        pipe.send((saved.id, saved.has_recording))
        if number % 2:
            store.update(saved.id, note="edited")
        else:
            store.delete([store.add(Flag(text="temporary", menu="Pizza", menu_version="1")).id])


def start_writer(flag_count=None):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=write_flags, args=(sender, flag_count))
    process.start()
    sender.close()
    return process, receiver


def receive_all(pipe):
    with pipe:
        while True:
            try:
                yield pipe.recv()
            except EOFError:
                return


def assert_all_stored(saved):
    store = FeedbackStore()
    flags = store.read().flags
    stored = {flag.id: store.get_recording_path(flag) is not None for flag in flags}
    assert len(stored) == len(flags)
    assert saved.items() <= stored.items()


def test_no_saved_flag_is_lost_in_200_kills():
    generator, saved = random.Random(0), {}
    for _ in range(200):
        process, pipe = start_writer()
        saved.update([pipe.recv()])
        time.sleep(generator.uniform(0, 0.02))
        process.kill()
        process.join()
        saved.update(receive_all(pipe))
    assert len(saved) >= 200
    assert_all_stored(saved)


def test_concurrent_writers_lose_nothing():
    writers = [start_writer(25) for _ in range(3)]
    saved = {id: recorded for _, pipe in writers for id, recorded in receive_all(pipe)}
    assert len(saved) == 75
    assert_all_stored(saved)
    assert FeedbackStore().read().errors == ()


PREAMBLE = """
import os, subprocess, pytest
from app.feedback.flag import Flag
from app.feedback.store import FeedbackStore
from app.core.session import Notice, Session
from app.storage.settings import load_settings, update_settings
from app.storage.files import StorageError, get_data_directory

def build_flag(text):
    return Flag(text=text, menu="Pizza", menu_version="1")

def assert_writes_fail_safely(cause):
    before = store.path.read_bytes()
    for change in (
        lambda: store.add(build_flag("x" * 5000)),
        lambda: store.add(build_flag("spoken"), b"voice"),
        lambda: store.update(first.id, note="edited"),
        lambda: update_settings(hands_free=False),
    ):
        with pytest.raises(StorageError, match=cause):
            change()
    assert store.path.read_bytes() == before and store.read().flags == (first,)
    assert load_settings().hands_free
    events = []
    with Session(on_event=events.append) as session:
        session.submit_utterance("a coke")
        assert session.submit_utterance("and a sprite").result().turn.state.cart
    assert len([event for event in events if isinstance(event, Notice) and cause in event.message]) == 1

store = FeedbackStore()
first = store.add(build_flag("first"))
update_settings(hands_free=True)
"""


def run_on_tmpfs(home, script):
    """Run `script` in a private mount namespace, where a write can fail even for root."""
    home.mkdir()
    mount = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=256k tmpfs "$ORDERLY_HOME" && exec "$@"',
        "-",
    ]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("this system does not let a test mount a disk")
    result = subprocess.run([*mount, sys.executable, "-c", PREAMBLE + script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_full_disk_loses_nothing(home):
    run_on_tmpfs(
        home,
        """
with pytest.raises(OSError):
    (get_data_directory() / "filler").write_bytes(bytes(300_000))
assert_writes_fail_safely("No space left")
os.remove(get_data_directory() / "filler")
store.add(build_flag("second"))
assert [flag.text for flag in store.read().flags] == ["first", "second"] and not store.read().errors
""",
    )


def test_read_only_data_directory_loses_nothing(home):
    run_on_tmpfs(
        home,
        """
subprocess.run(["mount", "-o", "remount,bind,ro", get_data_directory()], check=True)
assert_writes_fail_safely("Read-only")
""",
    )
