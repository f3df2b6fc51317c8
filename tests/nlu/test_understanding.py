import pytest

from nlu.dialogue import Conversation, Dialogue
from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.parsing import Parse, ParseStatus
from nlu.pcfg import PcfgParser
from nlu.transcript import UncertainWord
from nlu.understanding import understand


class AbstainingParser:
    def parse(self, lattices, context):
        return [
            Parse("other", "1", "cpu", (), 0, 0, status=ParseStatus.ABSTAINED, reason="wrong menu")
            for _ in lattices
        ]


@pytest.fixture(scope="module")
def matcher(pizza):
    return Matcher(pizza)


def test_an_abstention_is_kept_apart_from_the_answers(pizza, matcher):
    (understanding,) = understand(["a coke"], matcher, [AbstainingParser(), PcfgParser(pizza)])
    assert [parse.parser for parse in understanding.parses] == ["pcfg"]
    assert understanding.get_parse("other").reason == "wrong menu"


def test_the_fallback_answers_when_no_parser_does(pizza, matcher):
    (understanding,) = understand(["a coke"], matcher, [AbstainingParser()], fallback=PcfgParser(pizza))
    assert "COKE" in str(understanding.chosen.best.exr)
    with pytest.raises(InputError, match="wrong menu"):
        understand(["a coke"], matcher, [AbstainingParser()])


def test_an_uncertain_transcript_word_makes_the_turn_unsure(pizza, matcher):
    words = [UncertainWord((0, 7), 0.6, "fifty")]
    assert understand(["fifteen cokes"], matcher, [PcfgParser(pizza)], uncertain_words=words)[0].unsure


@pytest.mark.parametrize("attribute", ["context", "ongoing"])
def test_a_conversation_accepts_a_context_or_a_bool(pizza, matcher, attribute):
    dialogue, state = Dialogue(pizza), Conversation()
    for text in (
        "a large ham pizza",
        "two cokes",
        "a small tuna pizza",
        "make it medium",
        "cancel the cokes",
    ):
        (understanding,) = understand([text], matcher, [PcfgParser(pizza)], getattr(state, attribute))
        state = dialogue.step(state, understanding).state
    assert [{choice.value for choice in line.choices} for line in state.cart] == [
        {"LARGE", "HAM"},
        {"MEDIUM", "TUNA"},
    ]
