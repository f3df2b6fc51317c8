import sys
import threading

from app.storage.log import describe_error, get_log_path, install_exception_hooks
from nlu.errors import InputError


def test_bad_input_is_told_and_not_logged():
    assert describe_error(InputError("too long")) == "too long"
    assert not get_log_path().exists()


def test_an_uncaught_error_is_one_line_and_its_traceback_is_logged_without_variables(monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    shown = []
    install_exception_hooks(shown.append)

    def fail(samples):
        raise RuntimeError("first line\nsecond line")

    thread = threading.Thread(target=fail, args=[[0.123456]])
    thread.start()
    thread.join()
    assert shown == [f"Unexpected error: RuntimeError: first line (details in {get_log_path()})"]
    assert "in fail" in get_log_path().read_text()
    assert "0.123456" not in get_log_path().read_text()


def test_a_log_that_cannot_be_written_hides_nothing(home):
    home.write_text("a file where the folder should be")
    assert describe_error(KeyError("key")) == "Unexpected error: KeyError: 'key'"
