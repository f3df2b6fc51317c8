"""Fit the calibration of word-level parsers on single orders: `python -m app.bench.calibration PARSER...`."""

import sys

from app.bench.accuracy import list_labelled_sets, load_shipped_engine
from app.bench.confidence import CALIBRATION_PRIOR, Observations, TurnChoice
from app.storage.order_files import read_examples
from nlu.confidence import Calibration, Hypothesis, extract_features
from nlu.evaluation import evaluate
from nlu.menu import DEFAULT_MENU
from nlu.registry import BASELINE_PARSER

SET_NAMES = ("PIZZA dev", "hard orders", "built-in orders")


def main(name: str) -> None:
    engine, observations = load_shipped_engine(DEFAULT_MENU, (BASELINE_PARSER, name)), Observations()
    for set_name in SET_NAMES:
        outcomes = list(evaluate(read_examples(list_labelled_sets()[set_name][1], labelled=True), engine))
        print(f"{name}, {set_name}: {sum(each.correct[name] for each in outcomes)} of {len(outcomes)}")
        for outcome in outcomes:
            if (parse := outcome.understanding.get_parse(name)) and parse.readings:
                features = dict(zip(Calibration._fields, extract_features(parse.best), strict=True))
                turns: list[TurnChoice] = [([Hypothesis(parse, (name,), features)], 0)]
                observations.add_replay([(turns, outcome.correct[name])], 1.0)
    weights = observations.fit_weights(CALIBRATION_PRIOR._asdict())
    print(name, Calibration(*(round(weight, 2) for weight in weights.values())))


if __name__ == "__main__":
    for parser_name in sys.argv[1:]:
        main(parser_name)
