import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from app.core.worker import (
    Progress,
    Worker,
    WorkerClosedError,
    WorkerCrashedError,
    WorkerError,
    report_progress,
)
from nlu.errors import InputError


class Counter:
    def __init__(self, start=0):
        report_progress(Progress("Loading", 0.5))
        if start < 0:
            raise InputError("Counting starts at zero.")
        self.total = start

    def add(self, amount):
        self.total += amount
        return self.total

    def crash(self):
        os._exit(3)

    def hang(self):
        report_progress(Progress("Hanging"))
        time.sleep(600)


@pytest.fixture
def worker():
    with Worker("The counter", partial(Counter, 10)) as worker:
        yield worker


def test_the_object_keeps_its_state_in_another_process(worker):
    assert [worker.call(Counter.add, 1), worker.call(Counter.add, amount=2)] == [11, 13]
    assert worker.pid not in (None, os.getpid())


def test_progress_reaches_the_parent():
    reports = []
    with Worker("The counter", Counter, reports.append) as worker:
        worker.start()
    assert reports == [Progress("Loading", 0.5)]


def test_an_error_is_one_line_and_leaves_the_object_working(worker):
    worker.call(Counter.add, 1)
    with pytest.raises(WorkerError) as raised:
        worker.call(Counter.add, "one")
    assert str(raised.value).startswith("TypeError: unsupported")
    assert "Traceback" in raised.value.__notes__[0]
    assert worker.call(Counter.add, 1) == 12


def test_a_failed_build_raises_its_input_error_and_leaves_no_process():
    worker = Worker("The counter", partial(Counter, -1))
    with pytest.raises(InputError, match="starts at zero"):
        worker.start()
    assert worker.pid is None


def test_a_crash_is_reported_and_the_next_call_restarts(worker):
    with pytest.raises(WorkerCrashedError, match="The counter stopped"):
        worker.call(Counter.crash)
    assert worker.call(Counter.add, 1) == 11


def test_a_process_killed_between_calls_is_replaced_without_an_error(worker):
    worker.start()
    psutil.Process(worker.pid).kill()
    while worker.pid:
        time.sleep(0.01)
    assert worker.call(Counter.add, 1) == 11


def test_calls_from_many_threads_each_get_their_own_answer(worker):
    totals = []
    threads = [threading.Thread(target=lambda: totals.append(worker.call(Counter.add, 1))) for _ in range(20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(totals) == list(range(11, 31))


def test_closing_ends_a_call_in_progress_and_refuses_later_ones():
    pids = []

    def close_on_hang(progress):
        if progress.message == "Hanging":
            pids.append(worker.pid)
            threading.Thread(target=worker.close).start()

    worker = Worker("The counter", Counter, close_on_hang)
    with pytest.raises(WorkerClosedError):
        worker.call(Counter.hang)
    with pytest.raises(WorkerClosedError):
        worker.start()
    assert not psutil.pid_exists(pids[0])


def test_a_busy_child_dies_when_its_parent_is_killed():
    script = (
        "import functools, time; from app.core.worker import Worker\n"
        "worker = Worker('The sleeper', functools.partial(int, 600)); worker.start()\n"
        "print(worker.pid, flush=True); worker.call(time.sleep)"
    )
    root = Path(__file__).parents[3]
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=root) as app:
        assert int(app.stdout.readline())
        time.sleep(0.2)
        app.kill()
        # The child shares this pipe, so it reads as ended only once the child has gone too.
        assert app.communicate(timeout=30)[0] == b""
