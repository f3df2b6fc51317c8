"""Answers the customer's questions from the menu and the cart."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from nlu.acorn.terms import Term, Utterance, coordinate_terms, make_term
from nlu.acorn.vocabulary import Concept, WordCategory
from nlu.cart import Choice, Line, compute_line_price, find_missing_slots, format_money
from nlu.cart.revision import is_item_name
from nlu.dialogue import statements
from nlu.dialogue.clauses import SHOP, SPEAKER, make_statement, quote_text
from nlu.dialogue.contents import ContentsDescriber
from nlu.dialogue.descriptions import LineDescriber
from nlu.dialogue.notes import describe_details
from nlu.dialogue.search import MenuSearch
from nlu.dialogue.state import Conversation
from nlu.discourse import Inquiry, NounPhrase, Topic
from nlu.matching.language import load_vocabulary
from nlu.matching.lattice import MentionType
from nlu.menu import Menu

MAX_LISTED_ENTRIES = 12
MAX_EXAMPLES = 3
MAX_UNKNOWN_NAME_WORDS = 4


class InquiryResponder:
    def __init__(self, menu: Menu, describer: LineDescriber) -> None:
        self._menu, self._describer = menu, describer
        self._search = MenuSearch(menu, describer.vocabulary)
        self.contents = ContentsDescriber(menu, describer, self._search)

    def answer(self, inquiry: Inquiry, state: Conversation) -> list[Utterance]:
        """Return the answer, or "I don't know" if the menu and the state hold none."""
        match inquiry.topic:
            case Topic.PRESENCE:
                answer = [make_statement("be", theme=SPEAKER, state=make_term("here"))]
            case Topic.REPEAT:
                answer = list(state.last_utterances)
            case Topic.CART:
                answer = [self._answer_cart(inquiry, state)]
            case Topic.DETAILS:
                answer = list(describe_details(state.details))
            case Topic.TOTAL:
                answer = [self._answer_total(state)]
            case Topic.PRICE:
                answer = list(self._answer_price(inquiry, state))
            case Topic.RECOMMENDATION:
                answer = list(self._recommend(inquiry))
            case Topic.OPTIONS:
                answer = list(self._answer_options(inquiry, state))
            case Topic.ADD_ONS:
                answer = list(self._list_add_ons(inquiry, state))
            case Topic.AVAILABILITY:
                answer = list(self._answer_availability(inquiry))
            case Topic.CONTENTS | Topic.PROPERTY:
                answer = list(self.contents.answer(inquiry, state))
            case Topic.OTHER:
                answer = []
        return answer or [statements.report_unknown_answer()]

    def find_subject(self, inquiries: Sequence[Inquiry], state: Conversation) -> Line | None:
        """Return the item that "it" refers to after `inquiries`."""
        subject = state.inquiry_subject if inquiries else None
        for inquiry in inquiries:
            line = self._search.build_line(inquiry.phrases[:1])
            if (
                inquiry.topic is not Topic.CART
                and line
                and any(is_item_name(each, self._menu) for each in line.choices)
            ):
                subject = line
            elif not inquiry.has_pronoun:
                subject = None
        return subject

    def list_options(self, label: str | None, with_examples: bool = True) -> Utterance:
        """List the entries of the slot or kind `label`, or for any other label the menu's kinds."""
        if (
            label
            and (label in self._menu.slots or label in self._menu.items)
            and (concepts := self._search.list_category(label))
        ):
            return self.list_concepts(concepts)
        terms = []
        with_examples &= len(self._menu.items) <= MAX_EXAMPLES
        for kind in self._menu.items:
            concepts = self._search.list_category(kind) if with_examples else []
            examples = (self._filter_recommended(concepts) or concepts)[:MAX_EXAMPLES]
            such_as = tuple(map(self._describer.describe_concept, examples))
            terms.append(self._describer.describe_concept(Concept(kind), form="plural", examples=such_as))
        return make_statement(
            "have", agent=SHOP, theme=coordinate_terms(terms, "plus" if with_examples else "and")
        )

    def _answer_cart(self, inquiry: Inquiry, state: Conversation) -> Utterance:
        if (line := self._search.build_line(inquiry.phrases[:1])) is None:
            return statements.describe_cart(state.cart, self._describer)
        matches = tuple(
            each for each in state.cart if each.kind == line.kind and set(line.choices) <= set(each.choices)
        )
        marker = "denial" if not matches else "affirmation" if line.choices else None
        return statements.describe_cart(matches or state.cart, self._describer, marker=marker)

    def _answer_total(self, state: Conversation) -> Utterance:
        if not state.cart:
            return statements.describe_cart((), self._describer)
        return statements.describe_total(state.cart, self._menu)

    def _answer_options(self, inquiry: Inquiry, state: Conversation) -> Iterator[Utterance]:
        phrases = self._search.merge_filters(inquiry.phrases or inquiry.preceding_phrases[-1:])
        common_words = load_vocabulary().common_words  # "go over the milks" is not about "over"
        phrases = [each for each in phrases if each.mentions or not common_words.issuperset(each.stems)] or (
            phrases if inquiry.asks_availability else ()
        )
        if not phrases:
            question = state.question
            yield self.list_options(question.slot if question and question.slot else None)
            return
        result = self._search.search(phrases[0], prefer_exact=False)
        if (
            result.category in self._menu.items
            and phrases[0].has_mention(MentionType.OPTION)
            and self._search.is_orderable(phrases[0])
        ):
            yield self.list_options(result.category)  # any drink can be one of the "hot drinks"
        elif len(result.concepts) > MAX_LISTED_ENTRIES:  # "meats" means the toppings more than the dishes
            ((slot, _),) = Counter(each.label for each in result.concepts).most_common(1)
            yield self.list_concepts([each for each in result.concepts if each.label == slot])
        elif result.concepts:
            yield self.list_concepts(result.concepts)
        elif result.category:
            yield self.list_options(result.category)
        elif line := self._search.build_line(phrases[:1]):
            yield self.list_options(line.choices[-1].slot if line.choices else line.kind)
        elif inquiry.asks_availability or phrases[0].has_mention(MentionType.FOOD):
            yield self._report_missing(phrases[:1])
            yield self.list_options(None, with_examples=False)

    def _answer_availability(self, inquiry: Inquiry) -> Iterator[Utterance]:
        phrases = self._search.merge_filters(inquiry.phrases or inquiry.preceding_phrases[-1:])
        if not phrases:
            yield self.list_options(None)
            return
        results = {phrase: self._search.search(phrase) for phrase in phrases}
        # In "do you have soy milk for my coffee?" a later category only gives the purpose.
        subjects = [
            each for each, result in results.items() if each.mentions or result.concepts or result.category
        ]
        subjects[1:] = [each for each in subjects[1:] if not results[each].is_whole_category]
        available, missing = list[Term](), list[NounPhrase]()
        for phrase in subjects or phrases[:1]:
            if results[phrase].concepts:
                available += self._describe_concepts(results[phrase].concepts)
            elif self._search.is_orderable(phrase):
                available.append(quote_text(phrase.text))
            else:
                missing.append(phrase)
        if any(len(each.stems) > MAX_UNKNOWN_NAME_WORDS or each.stems[0] == "no" for each in missing):
            return
        if missing:
            yield self._report_missing(missing)
        if available:
            # A word that merely occurs in a name ("breakfast" in "English breakfast") does not earn a "yes".
            is_certain = not missing and any(results[each].category or each.mentions for each in subjects)
            theme = coordinate_terms(list(dict.fromkeys(available)))
            yield make_statement("have", marker=is_certain and "affirmation", agent=SHOP, theme=theme)
        elif category := results[missing[0]].category:
            yield self.list_options(category)

    def _answer_price(self, inquiry: Inquiry, state: Conversation) -> Iterator[Utterance]:
        phrases = [each for each in inquiry.phrases if each.mentions]
        if missing := [each for each in phrases if each.has_mention(MentionType.FOOD)]:
            yield self._report_missing(missing)
        elif phrases:
            # "a pizza with ham" is one item, and "a pizza and a cola" are two.
            whole = self._search.build_line(phrases)
            is_one_item = (
                whole and sum(each.has_mention(MentionType.KIND, MentionType.NAME) for each in phrases) == 1
            )
            for group in [phrases] if is_one_item else [[each] for each in phrases]:
                head = replace(group[0], mentions=group[0].mentions[-1:])
                if line := self._search.build_line(group) or self._search.build_line([head]):
                    yield self._describe_price(
                        line, any(each.has_mention(MentionType.KIND) for each in group)
                    )
                elif concepts := self._search.search(group[0]).concepts:
                    yield from self._describe_category_price(concepts)
        elif not inquiry.phrases:
            subject = state.inquiry_subject
            yield self._describe_price(subject, True) if subject else self._answer_total(state)

    def _describe_price(self, line: Line, names_kind: bool) -> Utterance:
        menu = self._menu
        is_item = names_kind or any(
            is_item_name(each, menu) or each.slot in menu.items[line.kind].required for each in line.choices
        )
        if not is_item:
            theme = coordinate_terms([self._describer.describe_choice(each) for each in line.choices])
            return self._describe_surcharge(
                theme, [menu.get_price(line.kind, *each.entity) for each in line.choices]
            )
        completed = line
        for slot in find_missing_slots(line, menu):
            cheapest = min(
                menu.slots[slot].entries, key=lambda value: menu.get_price(line.kind, slot, value) or 0
            )
            completed = replace(completed, choices=(*completed.choices, Choice(slot, cheapest)))
        if (price := compute_line_price(completed, menu)) is None:
            return statements.report_no_prices()
        concept = "cost" if completed is line else "start"
        return make_statement(
            concept, theme=self._describer.describe_line(line), value=self._quote_price(price)
        )

    def _describe_category_price(self, concepts: Sequence[Concept]) -> Iterator[Utterance]:
        for concept in concepts[:MAX_EXAMPLES]:
            for kind in self._menu.find_kinds_with_slots({concept.label})[:1]:
                yield self._describe_price(
                    Line(kind, 1, (Choice(concept.label, concept.value or ""),)), False
                )

    def _describe_surcharge(self, theme: Term, prices: Sequence[Decimal | None]) -> Utterance:
        if not any(prices):
            return make_statement(
                "charge", agent=SHOP, negated="yes", theme=make_term("extra"), purpose=theme
            )
        price = self._quote_price(sum(filter(None, prices), Decimal()))
        return make_statement("charge", agent=SHOP, theme=price, purpose=theme)

    def _recommend(self, inquiry: Inquiry) -> Iterator[Utterance]:
        """Name the recommended entries among those asked about. Without any, list what fits."""
        search = self._search
        own, preceding = search.merge_filters(inquiry.phrases), inquiry.preceding_phrases[::-1]
        compared = [
            result.concepts[0] for result in map(search.search, (*own, *preceding)) if result.is_exact
        ]
        groups = [*self._find_groups(own)[:1], *self._find_groups(preceding)]
        all_items = [concept for kind in self._menu.items for concept in search.list_category(kind)]
        groups = [compared] if len(compared) > 1 else groups or [all_items]
        if recommended := next(filter(None, map(self._filter_recommended, groups)), None):
            terms = [
                self._describer.describe_concept(each, indicator="the") for each in recommended[:MAX_EXAMPLES]
            ]
            yield make_statement("recommend", agent=SPEAKER, theme=coordinate_terms(terms, "or"))
        elif groups[0] is compared or groups[0] is all_items or not groups[0]:
            yield statements.report_unknown_answer()
            yield self.list_concepts(compared) if groups[0] is compared else self.list_options(None)
        else:
            yield self.list_concepts(groups[0])

    def _find_groups(self, phrases: Sequence[NounPhrase]) -> list[Sequence[Concept]]:
        """Return the entries of each phrase that names a category or a tag."""
        results = (self._search.search(phrase, prefer_exact=False) for phrase in phrases)
        return [
            result.concepts or self._search.list_category(result.category or "")
            for result in results
            if result.category or (result.concepts and not result.is_exact)
        ]

    def _list_add_ons(self, inquiry: Inquiry, state: Conversation) -> Iterator[Utterance]:
        """List the slot that the inquiry names, or else the item's last slot that takes many values."""
        menu = self._menu
        categories = (self._search.search(phrase).category for phrase in inquiry.phrases)
        line = self._search.build_line(inquiry.phrases[:1]) or next(
            (state.cart[i] for i in state.focus), None
        )
        slots = menu.items[line.kind].slots if line else menu.slots
        add_on_slots = [slot for slot in slots if menu.slots[slot].many]
        named = [label for label in categories if label in menu.slots]
        yield self.list_options(next(iter([*named, *reversed(add_on_slots)]), None))

    def _filter_recommended(self, concepts: Sequence[Concept]) -> list[Concept]:
        return [concept for concept in concepts if self._search.get_entry(concept).recommended]

    def _report_missing(self, phrases: Sequence[NounPhrase]) -> Utterance:
        """A phrase that is not known to be food is only said to be absent from the menu."""
        is_food = all(each.mentions for each in phrases)
        surface: Hashable = None if is_food else make_term("menu", indicator="the")
        return statements.report_unavailable([each.text for each in phrases], surface=surface)

    def list_concepts(self, concepts: Sequence[Concept]) -> Utterance:
        return make_statement("have", agent=SHOP, theme=coordinate_terms(self._describe_concepts(concepts)))

    def _describe_concepts(self, concepts: Sequence[Concept]) -> list[Term]:
        describer, terms = self._describer, []
        if len(concepts) > MAX_LISTED_ENTRIES:
            concepts = sorted(concepts, key=lambda each: not self._search.get_entry(each).recommended)
        for concept in concepts[:MAX_LISTED_ENTRIES]:
            is_container = describer.vocabulary.get_category(concept) == WordCategory.CONTAINER
            terms.append(describer.describe_concept(concept, form=is_container and "plural"))
        omitted_count = len(concepts) - len(terms)
        return [*terms, make_term(more=omitted_count)] if omitted_count else terms

    def _quote_price(self, price: Decimal) -> Term:
        return quote_text(format_money(price, self._menu), "<price>")
