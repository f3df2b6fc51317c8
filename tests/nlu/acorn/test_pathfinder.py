from itertools import product
from math import exp
from operator import attrgetter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlu.acorn import WordHistory
from nlu.acorn.forest import Conjunct, Disjunct, Leaf, Tag
from nlu.acorn.language_model import FeatureModel, InterpolatedModel
from nlu.acorn.morphology import load_morphology
from nlu.acorn.pathfinder import PathFinder

TEXT = ["the cat sat", "the cat ran", "your dog sat", "the dog ran off"]
WORDS = sorted({word for line in TEXT for word in line.split()})
TAGS = [tuple(map(load_morphology().get_tag, [".", *line.split()])) for line in TEXT]
BY_WORD, BY_POS = FeatureModel(TAGS, attrgetter("token")), FeatureModel(TAGS, attrgetter("pos"))
MODEL = InterpolatedModel([(0.7, BY_WORD), (0.3, BY_POS)])
FINDER = PathFinder(MODEL, (), " ".join)

forests = st.recursive(
    st.sampled_from(WORDS).map(load_morphology().make_leaf),
    lambda inner: st.builds(
        lambda node_type, children: node_type(tuple(children)),
        st.sampled_from([Conjunct, Disjunct]),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=10,
)


def enumerate_paths(node):
    if isinstance(node, Leaf):
        return {(node.tag,)}
    child_paths = list(map(enumerate_paths, node.children))
    return (
        set().union(*child_paths)
        if isinstance(node, Disjunct)
        else {sum(parts, ()) for parts in product(*child_paths)}
    )


@given(forests)
def test_search_matches_exhaustive_scoring(node):
    scores = [
        sum(MODEL.score_tag(path[:index], tag) for index, tag in enumerate(path))
        for path in enumerate_paths(node)
    ]
    paths = FINDER.find_paths(node, WordHistory(), count=3, top_m=1000)
    assert [path.score for path in paths] == pytest.approx(sorted(scores, reverse=True)[:3])


@pytest.mark.parametrize("context", ["", "the", "the cat", "off off"])
def test_probabilities_reserve_mass_for_unseen_words(context):
    context_tags = tuple(map(load_morphology().get_tag, context.split()))
    assert (
        0.9 < sum(exp(MODEL.score_tag(context_tags, load_morphology().get_tag(word))) for word in WORDS) < 1
    )


def test_pos_model_ranks_unseen_words():
    determiner, noun = Tag("this", "DT"), Tag("bird", "NN")
    assert BY_WORD.get_probability((determiner,), noun) == BY_WORD.get_probability((determiner,), determiner)
    assert BY_POS.get_probability((determiner,), noun) > BY_POS.get_probability((determiner,), determiner)


def test_history_prefers_latest_wording_until_it_decays():
    names = ("cat", "kitty", "puss")
    node = Disjunct(tuple(Leaf(name, load_morphology().get_tag("cat"), name, names) for name in names))

    def select_text(history):
        return FINDER.find_paths(node, history)[0].text

    history = WordHistory().add_utterance(["kitty"])
    assert (
        select_text(WordHistory()),
        select_text(history),
        select_text(history.add_utterance(["puss"])),
    ) == names
    for _ in range(30):
        history = history.add_utterance([])
    assert (select_text(history), history) == ("cat", WordHistory())
