"""Fine-tuning each parser on twenty of its own errors: `python -m app.bench.teaching [PARSER...]`."""

import os
import sys
import time
from collections.abc import Sequence
from itertools import islice
from tempfile import TemporaryDirectory

from app.bench.accuracy import evaluate_set, list_labelled_sets
from app.training.finetune import FineTuningJob
from nlu.menu import load_menu
from nlu.registry import PARSERS

ERROR_COUNT = 20


def main(parsers: Sequence[str]) -> None:
    menu_path, examples_path = list_labelled_sets()["built-in slang"]
    outcomes = list(evaluate_set(menu_path, examples_path))
    for name in parsers:
        errors = list(islice((each.example for each in outcomes if not each.correct[name]), ERROR_COUNT))
        with TemporaryDirectory() as data_directory:
            os.environ["ORDERLY_HOME"] = data_directory
            start_time = time.perf_counter()
            (result,) = FineTuningJob(load_menu(menu_path), errors, parsers=[name]).run()
        print(f"errors fixed: {result.flags_before} before, {result.flags_after} after")
        print(f"regression set: {result.regression_before} before, {result.regression_after} after")
        print(f"{result.summary} It took {time.perf_counter() - start_time:.0f} s.")


if __name__ == "__main__":
    main(sys.argv[1:] or [name for name, spec in PARSERS.items() if spec.fine_tuner])
