"""Acorn's generation string accuracy beside the paper's baselines, and the gain from rule indexing.

Run as `python -m app.bench.acorn [PIZZA_dev.json]`. docs/replies.md describes the method.
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median, quantiles
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from app.bench.accuracy import list_labelled_sets
from app.bench.measurement import time_calls
from nlu.acorn import ReplyGenerator, WordHistory
from nlu.acorn.forest import Disjunct, ForestNode, Leaf
from nlu.acorn.generator import load_grammar
from nlu.acorn.morphology import load_morphology
from nlu.acorn.rules import RuleIndex
from nlu.acorn.terms import SpeechAct, Term, Utterance, make_term
from nlu.acorn.vocabulary import Concept, MenuVocabulary
from nlu.cart import Choice, Line, merge_lines, read_cart
from nlu.cart.exr import read_line
from nlu.dialogue import Dialogue
from nlu.dialogue.descriptions import LineDescriber
from nlu.labels import NOT, NUMBER, ORDER, QUANTITY
from nlu.matching.matcher import Matcher
from nlu.menu import DEFAULT_MENU, Menu, load_menu
from nlu.semantics.resolution import resolve
from nlu.trees import Tree, is_exact_match, read_order, read_tree

BASELINE_SAMPLE_COUNT = 20
_LINK = re.compile(r"\b(along with|with(?! no)|including|adding|(that|which) has)\b")
_NEGATOR = re.compile(r"\b(without|no|hold|avoid|skip|leave (off|out)|(i )?do(n't| not) (want|add|put))\b")


class LabelledOrder(NamedTuple):
    exr: Tree
    top: Tree


def compute_string_accuracy(target: str, generated: str) -> float:
    """Return 1 - (moves + insertions + deletions + substitutions) / length of `target`, in tokens."""
    target_tokens, generated_tokens = _tokenize(target), _tokenize(generated)
    edits = Levenshtein.editops(target_tokens, generated_tokens)
    deleted = Counter(target_tokens[edit.src_pos] for edit in edits if edit.tag == "delete")
    inserted = Counter(generated_tokens[edit.dest_pos] for edit in edits if edit.tag == "insert")
    return 1 - (len(edits) - (deleted & inserted).total()) / len(target_tokens)


class LexicalDescriber(LineDescriber):
    """Builds the paper's lexical input for one TOP item: each term carries the speaker's word for it."""

    def __init__(self, menu: Menu, vocabulary: MenuVocabulary, matcher: Matcher, top: Tree) -> None:
        super().__init__(menu, vocabulary)
        self._words: dict[Concept, str | None] = {}
        self._amounts: dict[Choice, str | None] = {}
        self._count: str | None = None
        slot_indices: dict[Choice, int] = {}
        for index, slot in enumerate(top.subtrees):
            words = {tree.label: tree.value for tree in slot.walk()}
            self._count = words.get(NUMBER, self._count)
            for choice in read_line(_resolve_item(Tree(top.label, (slot,)), matcher), menu).choices:
                slot_indices[choice] = index
                self._words[Concept(*choice.entity)] = words[choice.slot]
                self._amounts[choice] = words.get(QUANTITY)
        self._line = Line(top.label, read_line(_resolve_item(top, matcher), menu).number, tuple(slot_indices))
        unlabelled = " ".join(child if isinstance(child, str) else "|" for child in top.children)
        heads = "|".join(sorted(menu.items[top.label].all_phrases, key=len, reverse=True))
        head, link = re.search(rf"\b({heads})s?\b", unlabelled), _LINK.search(unlabelled)
        negator = _NEGATOR.search(unlabelled) if any(slot.label == NOT for slot in top.subtrees) else None
        self._head, self._link, self._negator = (
            match[0] if match else None for match in (head, link, negator)
        )
        self._words[Concept(top.label)] = self._head
        head_index = unlabelled[: head.start()].count("|") if head else 0
        self._prenominal = {choice for choice, index in slot_indices.items() if index < head_index}

    def list_words(self) -> list[str]:
        values = [self._words[Concept(*choice.entity)] for choice in self._line.choices]
        words = [self._count, self._head, self._link, self._negator, *values, *self._amounts.values()]
        return list(filter(None, words))

    def build_term(self) -> Term:
        is_headless = self.get_head_concept(self._line).value is None and not self._head
        count = "a" if self._count == "an" else self._count
        features = {"count-lex": count, "link": self._link, "headless": is_headless and "yes"}
        return self.describe_line(self._line, "a" if count else "bare", **features)

    def build_term_with_roles(self) -> Term:
        """Also fix which values precede the noun, as a parse of the target would."""
        features = dict(self.build_term())
        if self._head:
            slots = self._menu.slots
            add_ons = [each for each in self._line.choices if not each.negated and slots[each.slot].many]
            before = [each for each in add_ons if each in self._prenominal]
            features |= {
                "properties": tuple(
                    self.describe_choice(each) for each in before if not self.is_postnominal(each)
                ),
                "compound": tuple(self.describe_choice(each) for each in before if self.is_postnominal(each)),
                "including": tuple(self.describe_choice(each) for each in add_ons if each not in before),
                "modifiable": None,
            }
        return make_term(**features)

    def describe_concept(self, concept: Concept, **features: Hashable) -> Term:
        if self._negator and isinstance(negation := features.get("excluding"), frozenset):
            features["excluding"] = negation | make_term(lex=self._negator)
        return super().describe_concept(concept, lex=self._words.get(concept), **features)

    def describe_choice(self, choice: Choice) -> Term:
        amount = self._amounts[choice]
        return self.describe_concept(
            Concept(*choice.entity), amount=amount and make_term(text=amount, token="<amount>")
        )


class LinearRuleIndex(RuleIndex):
    def find_candidates(self, term: Term) -> Sequence[int]:
        return range(len(self.rules))


def score_items(orders: Sequence[LabelledOrder], menu: Menu) -> Iterator[tuple[str, float]]:
    """Yield the string accuracy of each item under each condition."""
    rng, generator, matcher = random.Random(0), ReplyGenerator(menu), Matcher(menu)
    describer, samples = LineDescriber(menu, generator.vocabulary), range(BASELINE_SAMPLE_COUNT)
    for order in orders:
        for top in order.top.subtrees:
            target, resolved = " ".join(top.iterate_leaves()), _resolve_item(top, matcher)
            # The siblings in the dataset's EXR are not in spoken order.
            exr = next((each for each in order.exr.subtrees if is_exact_match(each, resolved)), resolved)
            lexical = LexicalDescriber(menu, generator.vocabulary, matcher, top)
            terms = {
                "EXR": describer.describe_line(describer.sort_choices(read_line(exr, menu))),
                "EXR in spoken order": describer.describe_line(read_line(resolved, menu)),
                "words given": lexical.build_term(),
                "words and roles given": lexical.build_term_with_roles(),
            }
            texts: dict[str, list[str]] = {}
            for condition, term in terms.items():
                reply = generator.generate_reply([Utterance(SpeechAct.TELL, term)], WordHistory())
                paths = (_sample_path(reply.forest.root, rng) for _ in samples)
                texts[f"{condition}: Acorn"] = [reply.text]
                texts[f"{condition}: random path"] = list(map(load_morphology().join_words, paths))
            words = lexical.list_words()
            texts["words given: random order"] = [" ".join(rng.sample(words, len(words))) for _ in samples]
            for name, outputs in texts.items():
                yield name, mean(compute_string_accuracy(target, text) for text in outputs)


def time_forests(orders: Sequence[LabelledOrder], menu: Menu, rules: RuleIndex) -> float:
    """Return the mean over `orders` of the fastest of three forest expansions, in milliseconds."""
    generator = ReplyGenerator(menu, rules)
    describer = LineDescriber(menu, generator.vocabulary)
    terms = (describer.describe_lines(merge_lines(read_cart(order.exr, menu))) for order in orders)
    return mean(
        min(time_calls(generator.build_forest, [[Utterance(SpeechAct.TELL, term)]] * 4)) for term in terms
    )


def main(path: Path) -> None:
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    orders = [LabelledOrder(read_order(row["dev.EXR"]), read_tree(row["dev.TOP"])) for row in rows]
    menu, rules = load_menu(DEFAULT_MENU), load_grammar()
    ms = time_calls(Dialogue(menu).say, (order.exr for order in orders))
    print(f"read-back: median {median(ms):.2f} ms, 95th percentile {quantiles(ms, n=20)[-1]:.2f} ms")
    indexed, linear = (time_forests(orders, menu, each) for each in (rules, LinearRuleIndex(rules.rules)))
    print(f"forest: {indexed:.2f} ms indexed, {linear:.2f} ms not, {1 - indexed / linear:.0%} saved")
    scores = defaultdict[str, list[float]](list)
    for name, score in score_items(orders, menu):
        scores[name].append(score)
    for name, values in sorted(scores.items()):
        print(f"{name:36} {mean(values):.3f} over {len(values)} items")


def _tokenize(text: str) -> list[str]:
    """Return lower-case tokens without punctuation, with contractions split as in the paper."""
    return re.findall(r"n't|'\w+|\w+(?:\.\d+)?", text.lower().replace("n't", " n't"))


def _sample_path(node: ForestNode, rng: random.Random) -> list[str]:
    if isinstance(node, Leaf):
        return [node.text]
    children = (rng.choice(node.children),) if isinstance(node, Disjunct) else node.children
    return [word for child in children for word in _sample_path(child, rng)]


def _resolve_item(top: Tree, matcher: Matcher) -> Tree:
    return resolve(Tree(ORDER, (top,)), matcher).subtrees[0]


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else list_labelled_sets()["PIZZA dev"][1])
