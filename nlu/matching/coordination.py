"""Menu phrases whose head noun is elided or stands elsewhere in the text."""

from collections.abc import Iterator

from nlu.matching.lattice import ON_MENU_TYPES, Mention, MentionType
from nlu.matching.lexicon import Lexicon, encode_key, encode_phrase
from nlu.matching.tokenized_text import TokenizedText

_MAX_MODIFIER_DISTANCE = 5


def find_shared_heads(mentions: list[Mention], text: TokenizedText, lexicon: Lexicon) -> Iterator[Mention]:
    """Yield each modifier that shares the head of the next conjunct: the "red" of "red and green peppers"."""
    starts = {mention.start for mention in mentions if not mention.find_candidate(MentionType.FOOD)}
    for mention in mentions:
        index = mention.start - 2
        is_conjunct = index >= 0 and text.keys[index + 1] in ("and", "or")
        if is_conjunct and index not in starts and mention.stop - mention.start > 1:
            entries = lexicon.entries.get(encode_phrase([text.keys[index], text.keys[mention.stop - 1]]), [])
            addons = dict.fromkeys(
                entry.candidate for entry in entries if entry.candidate.type is MentionType.ADDON
            )
            if addons:
                yield text.make_mention(index, index + 1, *addons)


def find_implied_heads(mentions: list[Mention], text: TokenizedText, lexicon: Lexicon) -> Iterator[Mention]:
    """Yield each modifier whose head is an earlier name: the "diet" of "make the cola a diet"."""
    starts = {mention.start for mention in mentions if mention.find_candidate(*ON_MENU_TYPES)}
    for name in (mention for mention in mentions if mention.find_candidate(MentionType.NAME)):
        head_code = encode_phrase(text.keys[name.start : name.stop])
        for index in range(name.stop + 1, min(name.stop + 1 + _MAX_MODIFIER_DISTANCE, len(text.keys))):
            entries = lexicon.entries.get(encode_key(text.keys[index]) + head_code)
            is_free = text.keys[index - 1].isalnum() and starts.isdisjoint((index, index + 1))
            if entries and entries[0].candidate.type is MentionType.NAME and is_free:
                yield text.make_mention(index, index + 1, entries[0].candidate)
