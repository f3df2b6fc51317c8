"""Constructors for the terms and utterances that most replies use."""

from collections.abc import Hashable

from nlu.acorn.terms import SpeechAct, Term, Utterance, make_term

SPEAKER, HEARER, SHOP, THAT = make_term("speaker"), make_term("hearer"), make_term("shop"), make_term("that")
ORDER = make_term("order", possessor="hearer")


def make_event(concept: str, **roles: Hashable) -> Term:
    return make_term(concept, indicator="f", **roles)


def make_statement(concept: str, **roles: Hashable) -> Utterance:
    return Utterance(SpeechAct.TELL, make_event(concept, **roles))


def make_completed_statement(concept: str, **roles: Hashable) -> Utterance:
    return make_statement(concept, agent=SPEAKER, aspect="completed", **roles)


def make_inability_statement(concept: str, **roles: Hashable) -> Utterance:
    return make_statement(concept, marker="apology", agent=SPEAKER, modality="able", negated="yes", **roles)


def make_acceptance(marker: str, content: Term = frozenset()) -> Utterance:
    return Utterance(SpeechAct.ACCEPT, content | make_term(marker=marker))


def quote_text(text: str, token: str = "<other>") -> Term:
    return make_term(text=text, token=token)
