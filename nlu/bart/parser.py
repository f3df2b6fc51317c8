"""The pointer behind the parser interface."""

from __future__ import annotations

import copy
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from nlu.bart.checkpoint import DEFAULT_CHECKPOINT, PARSER_NAME, load_pointer_checkpoint
from nlu.bart.decisions import decode_clauses
from nlu.bart.decoding import PointerDecoder, Probabilities
from nlu.bart.encoding import FeatureEncoder
from nlu.confidence import Calibration, rank_readings
from nlu.context import NO_CONTEXT, DialogueContext
from nlu.errors import InputError
from nlu.matching.lattice import Lattice
from nlu.menu import Menu
from nlu.neural.runtime import Precision
from nlu.parsing import Parse, Reading
from nlu.semantics import interpret

CALIBRATION = Calibration(bias=2.03, certainty=0.71, skipped=-1.08, empty=0.67)
MAX_ALTERNATIVE_STEPS = 4
"""The number of least probable steps at which the second-best decision gives another reading."""
MIN_ALTERNATIVE_PROBABILITY = 0.02


class BartParser:
    def __init__(
        self,
        menu: Menu,
        device: str = "auto",
        checkpoint: Path = DEFAULT_CHECKPOINT,
        precision: Precision = "fast",
    ) -> None:
        loaded_checkpoint = load_pointer_checkpoint(checkpoint)
        self._decoder = PointerDecoder(loaded_checkpoint, device, precision)
        self.version, self.runtime = loaded_checkpoint.version, self._decoder.runtime
        self._menu, self._encoder = menu, FeatureEncoder(menu, self._decoder.vocabulary)

    def with_menu(self, menu: Menu) -> Self:
        """Return a parser for `menu` that shares this one's weights."""
        parser = copy.copy(self)
        parser._menu, parser._encoder = menu, FeatureEncoder(menu, self._decoder.vocabulary)
        return parser

    def parse(self, lattices: Sequence[Lattice], context: DialogueContext = NO_CONTEXT) -> list[Parse]:
        start_time = time.perf_counter()
        results = self.predict_probabilities(lattices, context)
        decoding_seconds = (time.perf_counter() - start_time) / max(len(lattices), 1)
        parses = []
        for lattice, probabilities in zip(lattices, results, strict=True):
            start_time = time.perf_counter()
            readings = self._build_readings(probabilities, lattice, context)
            confidence = CALIBRATION.predict_confidence(readings[0])
            ms = (decoding_seconds + time.perf_counter() - start_time) * 1000
            parses.append(
                Parse(PARSER_NAME, self.version, self.runtime.device.name, readings, confidence, ms)
            )
        return parses

    def predict_probabilities(
        self, lattices: Sequence[Lattice], context: DialogueContext
    ) -> list[Probabilities]:
        return self._decoder.predict_probabilities([self._encoder.encode(each, context) for each in lattices])

    def _build_readings(
        self, probabilities: Probabilities, lattice: Lattice, context: DialogueContext
    ) -> tuple[Reading, ...]:
        """Return the greedy reading, ranked among those that differ from it at one uncertain step."""

        def interpret_decisions(decisions: list[int]) -> Reading:
            return interpret(decode_clauses(decisions, lattice.best_path), lattice, self._menu, context)

        best = probabilities.argmax(1).tolist()
        best_probabilities = probabilities.max(1)
        odds = probabilities / best_probabilities[:, None]  # relative to the greedy reading
        odds[range(len(best)), best] = 0
        readings = [interpret_decisions(best)]
        for step in np.argsort(best_probabilities, kind="stable")[:MAX_ALTERNATIVE_STEPS].tolist():
            second = int(odds[step].argmax())
            if probabilities[step, second] > MIN_ALTERNATIVE_PROBABILITY:
                with suppress(InputError):
                    reading = interpret_decisions([*best[:step], second, *best[step + 1 :]])
                    readings.append(replace(reading, probability=float(odds[step, second])))
                odds[step, second] = 0
        return rank_readings(readings, unexplored=float(odds.sum()))
