import shutil
from pathlib import Path

import pytest

from app.feedback.store import FeedbackStore

RELEASED = Path(__file__).parents[2] / "fixtures" / "released" / "0.1.0"


@pytest.fixture
def store():
    return FeedbackStore()


@pytest.fixture
def released(home):
    """Install the data directory that release 0.1.0 wrote, and return the fixture's directory."""
    shutil.copytree(RELEASED / "home", home)
    return RELEASED
