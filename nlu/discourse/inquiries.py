"""Finds questions for information, with their topics and noun phrases."""

from collections.abc import Iterator
from itertools import groupby

from nlu.discourse.annotation import Inquiry, NounPhrase, Topic
from nlu.discourse.patterns import TaggedText, load_patterns, load_tables, load_word_set
from nlu.matching.lattice import ON_MENU_TYPES, MentionType
from nlu.matching.tokens import stem
from nlu.menu import Menu

MAX_CONTEXT_TOKENS = 30

_CONTENT_TAGS = ("menu", "slot", "food")
_CHOICE_TOPICS = (Topic.OPTIONS, Topic.RECOMMENDATION, Topic.AVAILABILITY)


def find_inquiries(text: TaggedText, menu: Menu) -> Iterator[tuple[Inquiry, range]]:
    """Yield each inquiry with its tokens. These include a preamble that orders nothing."""
    previous_stop = 0
    for tokens in _find_questions(text):
        topic = _classify_topic(text, tokens)
        if topic is Topic.OTHER and _is_order(text, tokens):
            continue
        preamble = range(previous_stop, tokens.start)
        phrases = tuple(_extract_phrases(text, tokens))
        is_self_contained = topic is Topic.AVAILABILITY and phrases
        start = _find_preamble_start(text, preamble, Topic.OTHER if is_self_contained else topic, menu)
        extended = range(start, tokens.stop)
        context = range(max(tokens.start - MAX_CONTEXT_TOKENS, 0), tokens.start)
        preceding = (phrase for phrase in _extract_phrases(text, context) if phrase.mentions)
        keys = text.keys[tokens.start : tokens.stop]
        inquiry = Inquiry(
            topic,
            text.get_span(extended),
            phrases,
            tuple(preceding),
            has_pronoun=not load_word_set("pronouns").isdisjoint(keys),
            asks_availability=bool(
                load_patterns("topics", "availability").search(text, tokens.start, tokens.stop)
            ),
            is_existential="there" in keys,
        )
        yield inquiry, extended
        previous_stop = tokens.stop


def _find_questions(text: TaggedText) -> Iterator[range]:
    """A question runs from its opener to the end of the sentence, a request or the next question."""
    openers, position = load_patterns("openers"), 0
    while opener := openers.search(text, position):
        position = opener.tokens.stop
        if opener.label == "request":
            continue
        if opener.label == "idiom":
            yield opener.tokens
            continue
        terminator = load_patterns("inquiry", "terminator").search(text, position)
        position = terminator.tokens.start if terminator else position
        for following in openers.find_all(text, opener.tokens.stop, min(position + 1, len(text.keys))):
            if following.label != "request" and text.keys[following.tokens.start - 1] in (",", "and"):
                position = following.tokens.start
                break
        yield range(opener.tokens.start, position)


def _is_order(text: TaggedText, tokens: range) -> bool:
    """Return whether the tokens describe an item and lack a question mark, as run-on speech does."""
    mentions = {text.mentions[index] for index in tokens if text.has_tag(index, "menu")}
    return len(mentions) > 2 and text.keys[tokens.stop] != "?"


def _classify_topic(text: TaggedText, tokens: range) -> Topic:
    for label in load_tables()["topics"]:
        if load_patterns("topics", label).search(text, tokens.start, tokens.stop):
            return Topic(label.partition("-")[0])
    return Topic.OTHER


def _find_preamble_start(text: TaggedText, preamble: range, topic: Topic, menu: Menu) -> int:
    """Return the first token that only leads up to the question, or `preamble.stop` if none does.

    That is deliberation ("I can't decide between A and B"), or a wish that names a category and no entry
    ("I want some tea, what do you have?").
    """
    if deliberation := load_patterns("inquiry", "deliberation").search(text, preamble.start, preamble.stop):
        return deliberation.tokens.start
    if topic not in _CHOICE_TOPICS or load_patterns("inquiry", "edit").search(
        text, preamble.start, preamble.stop
    ):
        return preamble.stop
    content = [index for index in preamble if text.has_tag(index, *_CONTENT_TAGS)]
    for index in content:
        mention = text.mentions[index]
        kind = mention and mention.find_candidate(MentionType.KIND)
        is_category = menu.items[kind.label].named_by if kind else text.has_tag(index, "slot")
        if not (is_category or (topic is not Topic.OPTIONS and text.has_tag(index, "option"))):
            return preamble.stop
    return preamble.start if content else preamble.stop


def _extract_phrases(text: TaggedText, tokens: range) -> Iterator[NounPhrase]:
    stop_words, transparent = load_word_set("stop_words"), load_word_set("transparent")

    def is_in_name(index: int) -> bool:
        mention = text.mentions[index]
        return bool(mention and mention.stop - mention.start > 1 and text.has_tag(index, *_CONTENT_TAGS))

    def is_content(index: int) -> bool:
        is_function_word = text.keys[index] in stop_words or text.has_tag(index, "pause", "number")
        return is_in_name(index) or text.has_tag(index, "kind", "slot") or not is_function_word

    indices = (index for index in tokens if text.keys[index] not in transparent or is_in_name(index))
    for is_phrase, group in groupby(indices, is_content):
        if is_phrase:
            run = list(group)
            mentions = dict.fromkeys(text.mentions[index] for index in run)
            types = (*ON_MENU_TYPES, MentionType.SLOT, MentionType.FOOD)
            count = text.mentions[run[0] - 1]
            number = count and count.find_candidate(MentionType.NUMBER)
            previous = text.keys[max(run[0] - 2, 0) : run[0]]
            is_disliked = previous in (["dont", "like"], ["doesnt", "like"])
            negation = ("no",) if is_disliked or text.keys[run[0] - 1] in load_word_set("negators") else ()
            yield NounPhrase(
                text.get_text(range(run[0], run[-1] + 1)),
                (*negation, *(stem(text.keys[index]) for index in run)),
                tuple(each for each in mentions if each and each.find_candidate(*types)),
                int(number.value) if number and number.value.isdecimal() and len(number.value) < 7 else 1,
            )
