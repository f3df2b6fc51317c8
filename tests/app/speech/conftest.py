import pytest

from app.speech.analysis import MenuLanguage
from app.speech.models import ModelStore
from app.speech.transcriber import Transcriber

USER_MODELS_DIRECTORY = ModelStore().directory  # resolved before each test gets its own data directory


@pytest.fixture(scope="session")
def models_directory():
    if not ModelStore(USER_MODELS_DIRECTORY).has_model(None):
        pytest.skip("needs the default speech models: run `orderly doctor --fetch`")
    return USER_MODELS_DIRECTORY


@pytest.fixture(scope="module")
def transcriber(pizza, models_directory):
    with Transcriber(pizza, device="cpu", models_directory=models_directory) as transcriber:
        yield transcriber


@pytest.fixture(scope="session")
def language(pizza):
    return MenuLanguage(pizza)
