import os

import pytest
from hypothesis import settings

from nlu.menu import DEFAULT_MENU, load_menu

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Isolate each test from the user's data directory."""
    directory = tmp_path / "home"
    monkeypatch.setenv("ORDERLY_HOME", str(directory))
    return directory


@pytest.fixture(scope="session")
def pizza():
    return load_menu(DEFAULT_MENU)


@pytest.fixture(scope="session")
def engine(pizza):
    """The pizza menu with the default parsers and their shipped checkpoints, in this process."""
    from app.engine import Engine
    from app.engine.sources import LocalParser
    from nlu.registry import DEFAULT_PARSERS, PARSERS

    return Engine(pizza).with_parsers(
        DEFAULT_PARSERS, lambda name: LocalParser(name, pizza, "cpu", [PARSERS[name].checkpoint])
    )


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")
