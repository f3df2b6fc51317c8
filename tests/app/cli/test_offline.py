"""Every Python process that the program starts is audited for any attempt to reach a network."""

import json
import os
import subprocess
import sys

import pytest

from app.speech.audio import list_sample_files
from app.speech.models import ModelStore

REAL_MODELS = ModelStore()  # made before the fixtures move the data directory

AUDIT_HOOK = """
import os, sys

def audit_event(event, arguments):
    sends = event in ("socket.connect", "socket.sendto") and arguments[0].family.name != "AF_UNIX"
    if sends or event in ("socket.getaddrinfo", "socket.gethostbyname"):
        write_log(f"{event} {arguments}")
        raise OSError("no network")

def write_log(line):
    with open(os.environ["AUDIT_LOG"], "a") as file:
        print(line, file=file)

write_log("hook installed")
sys.addaudithook(audit_event)
"""


@pytest.fixture
def run_audited(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(AUDIT_HOOK)
    log = tmp_path / "audit.log"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path), "AUDIT_LOG": str(log)}

    def run(*arguments, typed=""):
        command = [sys.executable, "-m", "app", *arguments]
        output = subprocess.check_output(command, env=environment, input=typed, text=True)
        lines = log.read_text().splitlines()
        assert set(lines) == {"hook installed"}
        assert len(lines) > 1, "the worker was not audited"
        return json.loads(output)

    return run


def test_a_typed_order_makes_no_request(run_audited):
    assert "COKE" in run_audited("chat", "--json", typed="a coke")["exr"]


def test_a_spoken_order_makes_no_request_once_the_models_are_present(run_audited, home):
    if not REAL_MODELS.has_model(None):
        pytest.skip("needs the speech model: orderly doctor --fetch")
    home.mkdir()
    (home / "models").symlink_to(REAL_MODELS.directory)
    longest = max(list_sample_files(), key=lambda path: path.stat().st_size)
    assert "NUMBER" in run_audited("parse", "--json", "--audio", longest)["exr"]
