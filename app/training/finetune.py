"""Fine-tuning on corrected flags. New weights are adopted only if neither score gets worse."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name

from filelock import FileLock, Timeout

from app.core.worker import Progress, Worker, report_progress
from app.engine import Engine
from app.engine.sources import LocalParser
from app.storage.checkpoints import adopt_checkpoints
from app.storage.files import create_directory, get_data_directory, translate_write_errors
from app.training.progress import describe_progress
from nlu.cart import read_cart
from nlu.errors import InputError
from nlu.evaluation import Example, Score, evaluate
from nlu.menu import Menu
from nlu.neural.jobs import Correction, FineTuner, FineTuningRequest
from nlu.registry import BASELINE_PARSER, PARSERS
from nlu.trees import is_exact_match

REGRESSION_SAMPLE_COUNT = 600
REGRESSION_SEED = 10**9  # above any seed that `orderly train` takes, so these orders are never trained on


@dataclass(frozen=True)
class FineTuningResult:
    parser: str
    flags_before: Score
    flags_after: Score
    regression_before: Score
    regression_after: Score
    error: str = ""
    """Why the parser could not be fine-tuned. The scores after are then those before."""

    @property
    def adopted(self) -> bool:
        return not self._get_rejection_reason()

    @property
    def summary(self) -> str:
        title, reason = PARSERS[self.parser].title, self._get_rejection_reason()
        return f"{title} keeps its weights: {reason}." if reason else f"{title} adopted the new weights."

    def _get_rejection_reason(self) -> str:
        if self.regression_after.correct < self.regression_before.correct:
            return "the regression set got worse"
        return "the flags got worse" if self.flags_after.correct < self.flags_before.correct else self.error


class FineTuningJob:
    """`run` blocks while a worker process trains. Any thread may call `cancel`."""

    def __init__(
        self,
        menu: Menu,
        examples: Iterable[Example],
        device: str = "auto",
        on_progress: Callable[[Progress], None] = lambda _: None,
        parsers: Sequence[str] | None = None,
    ) -> None:
        """`parsers` defaults to all that have a fine-tuner."""
        self._examples = [each for each in examples if each.exr and each.menu in (None, menu.name)]
        self._menu = menu
        supported_parsers = [name for name, spec in PARSERS.items() if spec.fine_tuner]
        self._parsers = parsers or supported_parsers
        for name in self._parsers:
            if name not in supported_parsers:
                raise InputError(
                    f"{name} cannot be fine-tuned on flags; {' and '.join(supported_parsers)} can"
                )
        self._worker = Worker("Training", partial(_FineTuningWorker, menu, device), on_progress)

    def run(self) -> list[FineTuningResult]:
        if not self._examples:
            raise InputError(f"No flag on the {self._menu.name} menu has a correction to learn from")
        directory = get_data_directory()
        candidates = {name: directory / f"candidate-{name}.safetensors" for name in self._parsers}
        with translate_write_errors(directory):
            create_directory(directory)
            try:
                lock = FileLock(directory / ".fine-tuning.lock").acquire(timeout=0)
            except Timeout:
                raise InputError("The parsers are already being trained on feedback") from None
        with lock:
            try:
                with self._worker as worker:
                    results = [
                        worker.call(_FineTuningWorker.fine_tune, name, self._examples, candidate)
                        for name, candidate in candidates.items()
                    ]
                if all(result.error for result in results):
                    raise InputError(" ".join(result.summary for result in results))
                adopt_checkpoints(
                    {each.parser: candidates[each.parser] for each in results if each.adopted}, self._menu
                )
            finally:
                for candidate in candidates.values():
                    candidate.unlink(missing_ok=True)
        return results

    def cancel(self) -> None:
        self._worker.close()


class _FineTuningWorker:
    def __init__(self, menu: Menu, device: str) -> None:
        from nlu.generator import generate_samples

        report_progress(Progress("Generating the regression set"))
        self._menu, self._device, self._engine = menu, device, Engine(menu)
        self._regression_samples = list(
            islice(generate_samples(menu, REGRESSION_SEED, edits=True), REGRESSION_SAMPLE_COUNT)
        )

    def fine_tune(self, name: str, examples: Sequence[Example], output_path: Path) -> FineTuningResult:
        spec, corrections = PARSERS[name], list(map(self._read_correction, examples))
        report_progress(Progress(f"Evaluating {spec.title} before fine-tuning"))
        current = LocalParser(name, self._menu, self._device)
        flags_before, regression_before = self._evaluate(name, current, examples)
        result = FineTuningResult(name, flags_before, flags_before, regression_before, regression_before)
        assert current.checkpoint and spec.fine_tuner
        fine_tuner: FineTuner = resolve_name(spec.fine_tuner)
        request = FineTuningRequest(current.checkpoint, output_path, self._menu, corrections, self._device)
        with translate_write_errors(output_path):
            try:
                fine_tuner(
                    request,
                    lambda each: report_progress(describe_progress(f"Fine-tuning {spec.title}", each)),
                )
            except InputError as error:
                return replace(result, error=str(error))
        report_progress(Progress(f"Evaluating {spec.title} after fine-tuning"))
        candidate = LocalParser(name, self._menu, self._device, [output_path])
        flags_after, regression_after = self._evaluate(name, candidate, examples)
        return replace(result, flags_after=flags_after, regression_after=regression_after)

    def _read_correction(self, example: Example) -> Correction:
        try:
            before, after = (
                read_cart(each, self._menu) if each else () for each in (example.cart_before, example.exr)
            )
        except InputError as error:
            raise InputError(f'The correction of "{example.text}" does not fit the menu: {error}') from None
        return Correction(example.text, before, after)

    def _evaluate(self, name: str, parser: LocalParser, examples: Sequence[Example]) -> tuple[Score, Score]:
        """Return the scores on `examples` and on the regression set. An abstention counts as an error."""
        engine = self._engine.with_parsers([BASELINE_PARSER, name], lambda _: parser)
        correct_flag_count = sum(outcome.correct.get(name, False) for outcome in evaluate(examples, engine))
        correct_sample_count = 0
        for sample in self._regression_samples:
            (parse,) = parser.parse(self._menu, [sample.lattice], sample.context, drafts=[sample.reading])
            correct_sample_count += bool(parse.readings) and is_exact_match(
                parse.best.exr, sample.reading.exr
            )
        return Score(correct_flag_count, len(examples)), Score(
            correct_sample_count, len(self._regression_samples)
        )
