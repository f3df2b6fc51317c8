import pytest

from nlu.acorn.expansion import expand_utterance
from nlu.acorn.forest import Disjunct, Forest, Leaf
from nlu.acorn.generator import load_grammar
from nlu.acorn.morphology import load_morphology
from nlu.acorn.rules import RuleIndex, read_rules
from nlu.acorn.terms import SpeechAct, Utterance, make_term

WORD = "(grule leaf (:lex ?l) (-> (word ?l)))"


def build_forest(rules, root, act=SpeechAct.TELL):
    return expand_utterance(
        Utterance(act, root), RuleIndex(read_rules(rules + WORD)), {"word": load_morphology().make_leaf}
    )


def list_paths(node):
    if isinstance(node, Leaf):
        return [node.text]
    if isinstance(node, Disjunct):
        return [path for child in node.children for path in list_paths(child)]
    prefixes = [""]
    for child in node.children:
        prefixes = [f"{left} {right}".strip() for left in prefixes for right in list_paths(child)]
    return prefixes


def test_recasting_then_ordering_with_an_optional_feature():
    rules = """(grule recast (:agent ?a) (-> (?rest :subject ?a)))
               (grule order (:subject ?s &optional :object ?o) (-> ?s ?rest ?o))"""
    clause = make_term(lex="bark", agent=make_term(lex="dogs"))
    assert list_paths(build_forest(rules, clause)) == ["dogs bark"]
    assert list_paths(build_forest(rules, clause | make_term(object=make_term(lex="orders")))) == [
        "dogs bark orders"
    ]


def test_substitution_gives_alternatives_that_share_their_parts():
    rules = """(grule choose (:class go) (-> (?rest :lex walk)) (-> (?rest :lex run)))
               (grule order (:goal ?g) (-> ?rest ?g))
               (grule place (:place ?p) (-> "to" (:lex ?p)))"""
    node = build_forest(rules, make_term("go", goal=make_term(place="town")))
    assert list_paths(node) == ["walk to town", "run to town"]
    assert node.children[0].children[1] is node.children[1].children[1]
    assert str(Forest(node)).count('"town"') == 1
    assert list(Forest(node).to_tree().iterate_leaves()) == ["walk", "to", "town", "run"]


def test_rest_term_continues_at_next_rule():
    assert list_paths(
        build_forest('(grule again (&keep :lex ?l) (-> "very" ?rest))', make_term(lex="good"))
    ) == ["very good"]


def test_rule_can_require_speech_act():
    rules = '(grule ask (:position root :g :speechact yn-question) (-> ?rest "?"))'
    assert list_paths(build_forest(rules, make_term(lex="ready"), SpeechAct.YN_QUESTION)) == ["ready ?"]
    assert list_paths(build_forest(rules, make_term(lex="ready"))) == ["ready"]


def test_wh_term_fills_inherited_gap():
    rules = """(grule create (:position root) (g-> ?gap) (-> ?gap (?rest :*gap ?gap)))
               (grule fill (:wh yes :*gap ?gap) (b-> ?gap ?rest))
               (grule order (:object ?o) (-> ?rest ?o))"""
    question = make_term(lex="want", object=make_term(lex="buying", object=make_term(lex="what", wh="yes")))
    assert list_paths(build_forest(rules, question)) == ["what want buying"]


def test_a_rejected_branch_is_dropped_and_no_branch_is_an_error():
    rules = "(grule both (:class x) (-> (:lex bad)) (-> (:lex good))) (grule reject (:lex bad))"
    assert list_paths(build_forest(rules, make_term("x"))) == ["good"]
    with pytest.raises(ValueError, match="no wording"):
        build_forest(rules, make_term(lex="bad"))


def test_a_rule_is_indexed_by_its_rarest_feature():
    grammar = RuleIndex(read_rules("(grule a (:theme ?t :agent ?a)) (grule b (:theme ?t))"))
    assert grammar.find_candidates(make_term(theme="x")) == [1]
    assert grammar.find_candidates(make_term(theme="x", agent="y")) == [0, 1]


def test_index_returns_each_shipped_rule_for_its_minimal_term():
    grammar = load_grammar()
    for rule_index, rule in enumerate(grammar.rules):
        minimal_term = frozenset((dict.fromkeys(rule.required, "x") | dict(rule.constants)).items())
        assert rule_index in grammar.find_candidates(minimal_term)
        assert len(grammar.find_candidates(minimal_term)) < len(grammar.rules) / 4
