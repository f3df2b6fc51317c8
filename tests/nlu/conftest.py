import pytest

from nlu.matching.matcher import Matcher
from nlu.pcfg import PcfgParser


@pytest.fixture(scope="session")
def matcher(pizza):
    return Matcher(pizza)


@pytest.fixture(scope="session")
def pcfg(pizza):
    return PcfgParser(pizza)


@pytest.fixture(scope="session")
def bart(pizza):
    from nlu.bart import BartParser

    return BartParser(pizza, "cpu")
