"""Checks that a clean environment gets what the development environment has."""

import ast
import importlib
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from app import VERSION

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PINS = (ROOT / "packaging" / "pins.txt").read_text()


def get_names(requirements):
    return {re.match(r"[\w.-]*", requirement)[0].lower().replace("_", "-") for requirement in requirements}


def find_imports():
    for path in [*ROOT.glob("app/**/*.py"), *ROOT.glob("nlu/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_every_imported_library_is_declared_and_pinned():
    declared = get_names([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["bench"]])
    libraries = set(find_imports()) - sys.stdlib_module_names - {"app", "nlu"}
    providers = {
        **packages_distributions(),
        "PySide6": ["pyside6"],
        "shiboken6": ["pyside6"],
        "pydantic_core": ["pydantic"],
    }
    assert [library for library in libraries if not get_names(providers[library]) & declared] == []
    assert declared <= get_names(PINS.splitlines())


def test_pins_name_no_index():
    assert all(re.match(r"[\w.-]+==[\w.]+( ;|$)", line) for line in PINS.splitlines())


def test_versions_agree():
    assert PROJECT["version"] == VERSION
    assert PROJECT["requires-python"] == f">={(ROOT / '.python-version').read_text().strip()}"


@pytest.fixture
def setup(tmp_path, monkeypatch):
    """The setup module, pointed at a temporary project, with a stub for uv that records its subcommands."""
    monkeypatch.syspath_prepend(ROOT / "packaging")
    module, subcommands = importlib.import_module("environment"), []

    def run_uv(_, subcommand, *arguments):
        subcommands.append(subcommand)
        if subcommand == "venv":
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", arguments[-1]], check=True)

    (tmp_path / "packaging").mkdir()
    for name in ("pyproject.toml", module.PINS):
        (tmp_path / name).touch()
    (tmp_path / ".python-version").write_text("{}.{}".format(*sys.version_info))
    monkeypatch.setattr(module, "ROOT", tmp_path)
    monkeypatch.setattr(module, "ENVIRONMENT", tmp_path / ".venv")
    monkeypatch.setattr(module, "install_system_libraries", lambda: None)
    monkeypatch.setattr(module, "_find_uv", lambda: "uv")
    monkeypatch.setattr(module, "_run_step", run_uv)

    def prepare():
        subcommands.clear()
        module.prepare_environment("test")
        return subcommands

    return prepare


def test_setup_installs_only_when_its_inputs_change(setup, tmp_path):
    assert setup() == ["venv", "pip"]
    assert setup() == []
    (tmp_path / "pyproject.toml").write_text("# edited")
    assert setup() == ["pip"]


def test_setup_rebuilds_an_environment_of_another_version(setup, tmp_path):
    setup()
    (tmp_path / ".venv" / "stale").touch()
    (tmp_path / ".python-version").write_text("3.99")
    assert setup() == ["venv", "pip"]
    assert not (tmp_path / ".venv" / "stale").exists()
