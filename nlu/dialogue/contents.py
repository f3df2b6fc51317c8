"""Says what an item contains, from the menu's descriptions, ingredients and tags."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nlu.acorn.terms import SpeechAct, Utterance, coordinate_terms, make_term
from nlu.acorn.vocabulary import Concept
from nlu.cart import Choice, Line
from nlu.cart.revision import is_item_name
from nlu.dialogue import statements
from nlu.dialogue.clauses import make_acceptance, make_statement, quote_text
from nlu.dialogue.descriptions import LineDescriber
from nlu.dialogue.search import MenuSearch, extract_terms, normalize_terms
from nlu.dialogue.state import Conversation
from nlu.discourse import Inquiry, NounPhrase, Topic
from nlu.matching.lattice import VALUE_TYPES, MentionType
from nlu.menu import Menu

MAX_DESCRIBED_ITEMS = 3


class ContentsDescriber:
    def __init__(self, menu: Menu, describer: LineDescriber, search: MenuSearch) -> None:
        self._menu, self._describer, self._search = menu, describer, search

    def answer(self, inquiry: Inquiry, state: Conversation) -> Iterator[Utterance]:
        """Answer "what is in X?", "does X have Y?" or "is X vegan?". Yield nothing if that is not known."""
        subject, attributes = self._find_subject(inquiry, state)
        if subject is None:
            if inquiry.phrases and inquiry.phrases[0].has_mention(MentionType.FOOD):
                yield statements.report_unavailable([inquiry.phrases[0].text])
        elif inquiry.topic is Topic.CONTENTS:
            yield from self._describe_line(subject, state, is_brief=False)
            for phrase in attributes[: MAX_DESCRIBED_ITEMS - 1]:
                if (line := self._search.build_line([phrase])) and self._is_named(line):
                    yield from self._describe_line(line, state, is_brief=True)
        elif attributes:
            descriptions = list(self._describe_line(subject, state, is_brief=True))
            if (verdict := self._check_attribute(subject, attributes[0])) is not None:
                yield make_acceptance("affirmation" if verdict else "denial")
            elif not (
                descriptions
                and attributes[0].has_mention(MentionType.SLOT, MentionType.KIND, MentionType.ADDON)
            ):
                yield statements.report_unknown_answer()
            yield from descriptions

    def warn_of_allergens(self, lines: Sequence[Line], allergies: Sequence[str]) -> Iterator[Utterance]:
        """Yield a warning for each of `lines` that the menu says contains one of `allergies`."""
        for line in lines if allergies else ():
            terms = self._collect_terms(line)
            if found := [each for each in allergies if (words := extract_terms([each])) and words <= terms]:
                subject = self._describer.describe_line(replace(line, choices=self._get_names(line)), "the")
                theme = coordinate_terms([quote_text(each) for each in found])
                yield make_statement("contain", marker="warning", agent=subject, theme=theme)

    def _find_subject(self, inquiry: Inquiry, state: Conversation) -> tuple[Line | None, list[NounPhrase]]:
        """Return the item that is asked about, as a cart line if it is one, and the other phrases."""
        phrases = list(inquiry.phrases)
        lines = [self._search.build_line([phrase]) for phrase in phrases]
        named = [index for index, line in enumerate(lines) if line and self._is_named(line)]
        kinds = [index for index, phrase in enumerate(phrases) if phrase.has_mention(MentionType.KIND)]
        referents = [state.inquiry_subject] if state.inquiry_subject else [state.cart[i] for i in state.focus]
        if (
            inquiry.topic is Topic.PROPERTY
            and phrases
            and phrases[0].mentions[1:]
            and phrases[0].mentions[0].candidates[0].type is MentionType.SLOT
        ):
            # "Is the crust gluten-free?" is about the item in focus, not about that entry.
            return (referents[-1] if referents else None), phrases
        if named and not (
            inquiry.topic is Topic.PROPERTY and inquiry.has_pronoun and len(phrases) == 1 and referents
        ):
            index = named[-1] if inquiry.topic is Topic.PROPERTY and inquiry.is_existential else named[0]
        elif kinds:
            index = kinds[0]
        elif (preceding := self._search.build_line(inquiry.preceding_phrases[-1:])) and self._is_named(
            preceding
        ):
            return preceding, phrases
        elif referents and (inquiry.has_pronoun or not phrases):
            return referents[-1], phrases
        elif lines and lines[0]:
            index = 0
        else:
            return None, phrases
        line, phrase = lines[index], phrases.pop(index)
        if line is None:
            return None, phrases
        if inquiry.topic is Topic.PROPERTY and not phrases:  # "is the latte vegan?" is one run of words
            head = next(
                each for each in phrase.mentions if each.find_candidate(MentionType.KIND, *VALUE_TYPES)
            )
            line = self._search.build_line([replace(phrase, mentions=(head,))]) or line
            phrases = [
                replace(phrase, stems=phrase.stems[head.stop - head.start :], mentions=phrase.mentions[1:])
            ]
        in_cart = (
            each
            for each in reversed(state.cart)
            if each.kind == line.kind and set(line.choices) <= set(each.choices)
        )
        is_about_cart = inquiry.topic is Topic.PROPERTY or not self._is_named(line)
        return next(in_cart, line) if is_about_cart else line, phrases

    def _check_attribute(self, line: Line, attribute: NounPhrase) -> bool | None:
        """Return whether `line` has `attribute`, or None if the menu does not say."""
        candidates = (mention.find_candidate(*VALUE_TYPES) for mention in attribute.mentions)
        entities = {(each.label, each.value) for each in candidates if each}
        if any(choice.negated and choice.entity in entities for choice in line.choices):
            return False
        terms = set(normalize_terms(attribute.stems))
        if (terms and terms <= self._collect_terms(line)) or any(
            each.entity in entities for each in line.choices
        ):
            return True
        opposites = {
            term.removesuffix("-free") if term.endswith("-free") else f"{term}-free" for term in terms
        }
        if opposites & self._collect_terms(line):
            return False
        # Only an ingredient list is complete, and only for what the menu sells: it may omit allergens.
        is_listed = all(self._menu.get_entry(*each.entity).ingredients for each in self._get_names(line))
        is_add_on = any(not is_item_name(Choice(*entity), self._menu) for entity in entities)
        return False if is_add_on and is_listed else None

    def _collect_terms(self, line: Line) -> set[str]:
        """Return the search terms of everything that is in `line`, except what was refused."""
        included, refused = list[str](), list[set[str]]()
        for choice in line.choices:
            entry = self._menu.get_entry(*choice.entity)
            if choice.negated:
                refused.append(extract_terms([entry.name]))
            else:
                included += (entry.name, entry.description or "", *entry.ingredients)
                # A tag such as "vegan" holds for the whole line only if it has no other add-on.
                included += (tag for tag in entry.tags if self._is_tag_of_line(tag, choice, line))
        term_sets = (extract_terms([text]) for text in included)
        return set[str]().union(*(terms for terms in term_sets if not any(each <= terms for each in refused)))

    def _is_tag_of_line(self, tag: str, choice: Choice, line: Line) -> bool:
        is_dietary = tag.endswith("free") or tag.startswith("veg")
        others = (
            each
            for each in line.choices
            if not each.negated
            and each is not choice
            and each.slot not in self._menu.items[line.kind].required
        )
        return not is_dietary or (
            (is_item_name(choice, self._menu) or len(line.choices) == 1)
            and all(tag in self._menu.get_entry(*each.entity).tags for each in others)
        )

    def _describe_line(self, line: Line, state: Conversation, is_brief: bool) -> Iterator[Utterance]:
        """Yield what the menu says of the line's entries or kind, and the line itself if it is customised."""
        names, is_in_cart = self._get_names(line), line in state.cart
        concepts = [Concept(*each.entity) for each in names or (() if is_in_cart else line.choices)]
        descriptions = [each for concept in concepts for each in self._describe_entry(concept, is_brief)]
        yield from descriptions
        kind = self._menu.items[line.kind]
        if is_in_cart and (
            not names or any(each not in names and each.slot not in kind.required for each in line.choices)
        ):
            yield statements.describe_cart((line,), self._describer)
        elif kind.description and not descriptions and (names or not line.choices):
            yield self._define(Concept(line.kind), kind.description)

    def _describe_entry(self, concept: Concept, is_brief: bool) -> Iterator[Utterance]:
        """Yield the entry's description and ingredients. With `is_brief`, ingredients take precedence."""
        entry = self._search.get_entry(concept)
        if entry.description and not (is_brief and entry.ingredients):
            yield self._define(concept, entry.description)
        if entry.ingredients:
            is_repeated = entry.description and not is_brief
            theme = (
                make_term("it") if is_repeated else self._describer.describe_concept(concept, indicator="the")
            )
            yield make_statement(
                "include", theme=theme, contents=coordinate_terms(list(map(quote_text, entry.ingredients)))
            )

    def _define(self, concept: Concept, description: str) -> Utterance:
        label, gloss = self._describer.describe_concept(concept), quote_text(description.rstrip(". "))
        return Utterance(SpeechAct.TELL, make_term(label=label, gloss=gloss))

    def _get_names(self, line: Line) -> tuple[Choice, ...]:
        return tuple(each for each in line.choices if not each.negated and is_item_name(each, self._menu))

    def _is_named(self, line: Line) -> bool:
        return bool(self._get_names(line))
