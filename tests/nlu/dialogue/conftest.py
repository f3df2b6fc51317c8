from dataclasses import replace
from pathlib import Path

import pytest

from nlu.cart import write_cart
from nlu.dialogue import Conversation, Dialogue
from nlu.matching.lattice import Lattice
from nlu.matching.matcher import Matcher
from nlu.menu import load_menu
from nlu.parsing import Parse
from nlu.pcfg import PcfgParser
from nlu.semantics import interpret_exr
from nlu.trees import canonicalize, read_tree
from nlu.understanding import Understanding, understand

NO_WORDS = Lattice("", (), (), ())


class ExrCustomer:
    """Submits EXR in place of text, so that a test does not depend on the parsers."""

    def __init__(self, menu):
        self.menu, self.dialogue, self.state = menu, Dialogue(menu), Conversation()

    def submit(self, *exrs, text="", unknown=None, confidence=0.99):
        """Each of `exrs` is one parser's answer, and the first is chosen. Return the reply's text."""
        spans = ((text.index(unknown), text.index(unknown) + len(unknown)),) if unknown else ()
        parses = []
        for index, exr in enumerate(exrs):
            reading = interpret_exr(read_tree(f"(ORDER {exr})"), NO_WORDS, self.menu, self.state.context)
            reading = replace(reading, unknown=spans)
            parses.append(Parse(f"parser{index}", "1", "cpu", (reading,), confidence - index / 100, 0))
        return self.run_action(Dialogue.step, Understanding(text, tuple(parses), parses[0], confidence))

    def run_action(self, action, *args):
        self.turn = action(self.dialogue, self.state, *args)
        self.state = self.turn.state
        return self.turn.reply.text

    def has_cart(self, exr):
        return canonicalize(write_cart(self.state.cart)) == canonicalize(read_tree(f"(ORDER {exr})"))

    @property
    def marks(self):
        return [(mark.line, mark.reason) for mark in self.state.marks]


class TextCustomer(ExrCustomer):
    """Submits text through the matcher, the annotator and the PCFG, with a fixed confidence."""

    def __init__(self, menu):
        super().__init__(menu)
        self._matcher, self._parser = create_pipeline(menu)

    def say(self, *texts, confidence=0.99, uncertain_words=()):
        """Submit each of `texts` as one turn. Return the last reply's text."""
        for text in texts:
            (understanding,) = understand([text], self._matcher, [self._parser], self.state.context)
            self.run_action(
                Dialogue.step, replace(understanding, confidence=confidence, uncertain_words=uncertain_words)
            )
        return self.turn.reply.text


_PIPELINES = {}


def create_pipeline(menu):
    if menu.version not in _PIPELINES:
        _PIPELINES[menu.version] = Matcher(menu), PcfgParser(menu)
    return _PIPELINES[menu.version]


@pytest.fixture
def pizza_customer(pizza):
    return TextCustomer(pizza)


@pytest.fixture
def cafe_customer():
    return TextCustomer(load_menu(Path(__file__).with_name("cafe.toml")))


@pytest.fixture
def customer(pizza):
    return ExrCustomer(pizza)


@pytest.fixture
def create_customer():
    return ExrCustomer
