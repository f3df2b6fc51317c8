"""Phase one: rewrites an utterance's terms with the grammar's rules until only words are left."""

from collections.abc import Callable, Mapping
from typing import Any

from nlu.acorn.forest import EMPTY, ForestNode, Gap, make_conjunct, make_disjunct
from nlu.acorn.rules import REST, Expansion, Expression, GrammarRule, RuleIndex, TermExpression
from nlu.acorn.terms import Term, Utterance

InlineFunctions = Mapping[str, Callable[..., Any]]
"""The inline functions that rules may call. `word` makes the leaf for a word in quotes."""

Bindings = dict[str, Any]


def expand_utterance(utterance: Utterance, grammar: RuleIndex, functions: InlineFunctions) -> ForestNode:
    node = _Expander(grammar, functions, utterance.act).expand_term(
        utterance.root | {("position", "root")}, 0
    )
    if node is None:
        raise ValueError(f"the grammar has no wording for {utterance}")
    return node


class _Expander:
    def __init__(self, grammar: RuleIndex, functions: InlineFunctions, act: str) -> None:
        self._grammar, self._functions, self._act = grammar, functions, act
        self._memo: dict[tuple[Term, int], ForestNode | None] = {}

    def expand_term(self, term: Term, start: int) -> ForestNode | None:
        """Return the wordings of `term` by the first matching rule from index `start` on, or None."""
        key = term, start
        if key not in self._memo:
            self._memo[key] = self._match_rule(term, start)
        return self._memo[key]

    def _match_rule(self, term: Term, start: int) -> ForestNode | None:
        features, rules = dict(term), self._grammar.rules
        names = features.keys()
        for rule_index in self._grammar.find_candidates(term):
            rule = rules[rule_index]
            if (
                rule_index >= start
                and names >= rule.required
                and term >= rule.constants
                and rule.absent.isdisjoint(names)
                and (not rule.acts or self._act in rule.acts)
            ):
                return self._apply_rule(rule, features, rule_index + 1)
        return None

    def _apply_rule(
        self, rule: GrammarRule, features: dict[str, Any], next_rule_index: int
    ) -> ForestNode | None:
        bindings = {variable: features.get(name) for name, variable in rule.variables}
        for variable in rule.gaps:
            bindings[variable] = Gap()
        bindings[REST] = rest = [pair for pair in features.items() if pair[0] not in rule.consumed]
        inherited = [pair for pair in rest if pair[0][0] == "*"]
        nodes = [
            node
            for expansion in rule.expansions
            if (node := self._expand_alternative(expansion, bindings, inherited, next_rule_index))
        ]
        return make_disjunct(nodes) if nodes else None

    def _expand_alternative(
        self, expansion: Expansion, bindings: Bindings, inherited: list[tuple[str, Any]], next_rule_index: int
    ) -> ForestNode | None:
        nodes = []
        for part in expansion.parts:
            value = self._evaluate_expression(part, bindings)
            if isinstance(value, frozenset):
                # `?rest` continues with the next rule. Any other term starts at the first rule.
                if isinstance(part, TermExpression) and part.base == REST:
                    value = self.expand_term(value, next_rule_index)
                else:
                    value = self.expand_term(
                        frozenset(dict([*inherited, *value]).items()) if inherited else value, 0
                    )
                if value is None:
                    return None
            if value:
                nodes.append(value)
        if expansion.fills:
            bindings[expansion.fills].children = tuple(nodes)
            return EMPTY
        return make_conjunct(nodes)

    def _evaluate_expression(self, expression: Expression, bindings: Bindings) -> Any:
        """Return the value of `expression`, or None if it depends on an unbound optional variable."""
        if isinstance(expression, str):
            if expression[0] == '"':
                return self._functions["word"](expression[1:-1])
            return bindings[expression] if expression[0] == "?" else expression
        if isinstance(expression, TermExpression):
            base = bindings[expression.base] if expression.base else ()
            if base is None:
                return None
            features = dict(base)
            for name, inner in expression.features:
                if value := self._evaluate_expression(inner, bindings):
                    features[name] = value
            return frozenset(features.items())
        arguments = [self._evaluate_expression(argument, bindings) for argument in expression.arguments]
        return None if None in arguments else self._functions[expression.function](*arguments)
