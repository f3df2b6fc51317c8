"""`orderly train`."""

import shutil
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryFile

from app.cli.evaluate import load_labelled_examples
from app.cli.loading import load_selected_menu
from app.cli.terminal import open_progress_bar, print_warning
from app.core.worker import Progress
from app.feedback.store import FeedbackStore
from app.storage.checkpoints import adopt_checkpoints, get_checkpoint_directory, roll_back_checkpoints
from app.storage.files import check_output_path, create_directory, translate_write_errors
from app.training.finetune import FineTuningJob
from app.training.progress import describe_progress
from nlu.errors import InputError
from nlu.neural.devices import select_device
from nlu.neural.jobs import Trainer, TrainingRequest
from nlu.registry import PARSERS, ParserSpec

DEFAULT_PARSER = "bart"
_UNDO_HINT = "`orderly train --roll-back` undoes this."


def train(
    feedback: Path | bool | None,
    roll_back: bool,
    out: Path | None,
    seed: int,
    steps: int | None,
    adopt: bool,
    menu: Path | None,
    device: str,
    parser: str | None = None,
    minutes: float | None = None,
    data: Path | None = None,
    conversations: Path | None = None,
    initial: Path | None = None,
) -> None:
    if parser is not None and not (parser in PARSERS and PARSERS[parser].trainer):
        trainable_parsers = ", ".join(name for name, spec in PARSERS.items() if spec.trainer)
        raise InputError(f"--parser must be one of {trainable_parsers}, not {parser}")
    if (feedback or roll_back) and any((seed, steps, adopt, minutes, data, conversations, initial)):
        raise InputError(
            "--seed, --steps, --minutes, --data, --conversations, --initial and --adopt "
            "belong to a training from scratch"
        )
    if roll_back:
        for path in roll_back_checkpoints(parser):
            print(f"Rolled back: deleted {path}")
    elif feedback:
        _fine_tune(feedback if isinstance(feedback, Path) else None, parser, menu, device)
    else:
        spec = PARSERS[parser or DEFAULT_PARSER]
        if (menu or data) and not spec.is_menu_specific:
            raise InputError(
                f"{spec.title} needs no training for a new menu and trains only on generated utterances; "
                "name another parser with --parser, or use --menu with --feedback"
            )
        if conversations and spec.is_menu_specific:
            raise InputError(
                f"{spec.title} does not train on conversations; --data takes a PIZZA-format file"
            )
        selected_menu = load_selected_menu(menu)
        directory = get_checkpoint_directory(spec, selected_menu)
        output_path = out or directory / f"seed-{seed}-steps-{steps or 'default'}.safetensors"
        max_seconds = minutes and 60 * minutes
        request = TrainingRequest(
            output_path, selected_menu, seed, steps, device, max_seconds, data, conversations, initial
        )
        # The shipped weights abstain on another menu, so a result for one is adopted unless it goes to -o.
        _train_from_scratch(
            spec, request, adopt or (menu is not None and out is None), is_temporary=out is None
        )


def _fine_tune(path: Path | None, parser: str | None, menu_path: Path | None, device: str) -> None:
    menu = load_selected_menu(menu_path)
    examples = (
        load_labelled_examples(path, menu)
        if path
        else [flag.example for flag in FeedbackStore().read().flags]
    )
    with open_progress_bar() as show_progress:
        results = FineTuningJob(menu, examples, device, show_progress, [parser] if parser else None).run()
    for result in results:
        if not result.error:
            print(f"{PARSERS[result.parser].title:16}{'before':22}after")
            print(f"{'flags':16}{result.flags_before!s:22}{result.flags_after}")
            print(f"{'regression set':16}{result.regression_before!s:22}{result.regression_after}")
        print(result.summary)
    if any(result.adopted for result in results):
        print(_UNDO_HINT)


def _train_from_scratch(spec: ParserSpec, request: TrainingRequest, adopt: bool, is_temporary: bool) -> None:
    """With `is_temporary`, the output is in the data directory, and adopting moves it instead of copying."""
    assert spec.trainer
    path, directory = request.output_path, get_checkpoint_directory(spec, request.menu)
    check_output_path(path, overwrite=True)
    if path.is_dir() or (path.exists() and path.suffix != ".safetensors"):
        raise InputError(f"{path} exists and is not a checkpoint; choose another output file")
    with translate_write_errors(path):  # fail before training, not after it
        create_directory(directory)
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    device = select_device(request.device)
    if request.device == "cuda" and device.name == "cpu":
        print_warning(f"training runs on the CPU: {device.reason}")
    trainer: Trainer = resolve_name(spec.trainer)
    with open_progress_bar() as show_progress, translate_write_errors(path):
        show_progress(Progress(f"Preparing {spec.title}"))
        trainer(
            request,
            lambda each: show_progress(describe_progress(f"Training {spec.title} on {each.device}", each)),
        )
    if adopt:
        with translate_write_errors(directory):
            candidate = path if is_temporary else shutil.copyfile(path, directory / "candidate.safetensors")
        (adopted_path,) = adopt_checkpoints({spec.name: candidate}, request.menu)
        print(f"The checkpoint is in {adopted_path if is_temporary else path}\nAdopted. {_UNDO_HINT}")
    else:
        print(f"The checkpoint is in {path}")
