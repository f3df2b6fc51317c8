"""The inline functions that grammar rules call, for lexicon look-up, inflection and lists."""

from nlu.acorn.expansion import InlineFunctions
from nlu.acorn.forest import ForestNode, Leaf, make_conjunct, make_disjunct
from nlu.acorn.morphology import load_morphology, spell_number, spell_ordinal
from nlu.acorn.terms import Term, coordinate_terms, make_series
from nlu.acorn.vocabulary import Concept, MenuVocabulary
from nlu.inflection import pluralize


def build_inline_functions(vocabulary: MenuVocabulary) -> InlineFunctions:
    def choose_wordings(concept: Concept | str, form: str) -> ForestNode:
        if isinstance(concept, Concept):
            return vocabulary.get_wordings(concept, form)
        phrases = load_morphology().concepts[concept]
        return make_disjunct(map(_make_phrase, map(pluralize, phrases) if form == "plural" else phrases))

    return {
        "word": load_morphology().make_leaf,
        "words": _make_phrase,
        "choose": choose_wordings,
        "stringify": vocabulary.make_leaf,
        "inflect": load_morphology().inflect_verb,
        "negative": lambda form: f"{form}-not",
        "agreement": _get_agreement_form,
        "numeral": lambda number: _make_class_leaf(
            spell_number(number), "one" if number == 1 else "<number>"
        ),
        "ordinal": lambda number: _make_class_leaf(spell_ordinal(number), "<ordinal>"),
        "grammatical-number": lambda number: "singular" if number == 1 else "plural",
        "literal": _make_class_leaf,
        "all": coordinate_terms,
        "any": lambda members: coordinate_terms(members, "or"),
        "series": make_series,
        "run": lambda members: make_series(members, "space"),
        "all-but-last": lambda members: members[:-1],
        "last": lambda members: members[-1:],
        "unmeasured": lambda members: tuple(each for each in members if "amount" not in dict(each)),
        "measured": lambda members: tuple(each for each in members if "amount" in dict(each)),
    }


def _make_phrase(phrase: str) -> ForestNode:
    return make_conjunct(map(load_morphology().make_leaf, phrase.split()))


def _make_class_leaf(text: str, token: str) -> Leaf:
    return Leaf(text, load_morphology().get_tag(token))


def _get_agreement_form(subject: Term) -> str:
    """Return the present-tense verb form that agrees with `subject`."""
    features = dict(subject)
    if features.get("class") == "speaker":
        return "first"
    is_plural = features.get("number", 1) > 1 or "conjunction" in features or features.get("form") == "plural"
    return "plural" if is_plural or features.get("class") in ("hearer", "shop") else "third"
