"""Whisper models on disk: downloaded and converted once, and verified before each use."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock

from app.core.worker import Progress, Worker, WorkerClosedError, WorkerError, report_progress
from app.storage.files import create_directory, get_data_directory, translate_write_errors
from nlu.errors import InputError
from nlu.files import create_directory_atomically

DEFAULT_MODEL = "base.en+small.en"
MODELS = {
    DEFAULT_MODEL: "Fast, with a review of uncertain transcripts",
    "tiny.en": "Fastest, least accurate",
    "base.en": "Fast",
    "small.en": "Accurate, slower",
    "medium.en": "Large, for a GPU",
    "large-v3-turbo": "Largest, for a GPU",
}
"""Each is `openai/whisper-NAME` on the Hugging Face Hub. A plus sign joins a draft and a review model."""

_DOWNLOAD_MEGABYTES = {"base.en": 290, "small.en": 967}  # to divide the progress range of the default pair
_CHECKSUM_FILE = "checksums.json"

type ModelSource = str | Path
"""A model name on the Hub, or a local directory."""


class ModelError(InputError):
    """A speech model cannot be obtained or loaded."""


class ModelStore:
    """A model is one of `MODELS`, or a directory with a CTranslate2 or Transformers Whisper."""

    def __init__(
        self, directory: Path | None = None, on_progress: Callable[[Progress], None] = lambda _: None
    ) -> None:
        self.directory = directory or get_data_directory() / "models"
        self._on_progress = on_progress
        self._worker: Worker[Path] | None = None
        self._is_closed = False

    def has_model(self, model: str | None) -> bool:
        """Whether the model can be used without a download or conversion."""
        return all(self.find_installed(model))

    def find_installed(self, model: str | None) -> list[Path | None]:
        """Return the directory of each part of `model`, or None for a part that is missing or damaged."""
        return [self._find_directory(source) for source in _resolve_sources(model)]

    def fetch_model(self, model: str | None) -> Iterator[Path]:
        """Yield the directory of each part as soon as it is installed. Progress spans all missing parts."""
        installed = dict(zip(_resolve_sources(model), self.find_installed(model), strict=True))
        sizes = {
            source: _DOWNLOAD_MEGABYTES.get(str(source), 1) for source in installed if not installed[source]
        }
        completed = fraction = 0.0

        def forward_progress(progress: Progress) -> None:
            nonlocal fraction
            fraction = max(
                fraction, (completed + sizes[source] * (progress.fraction or 0)) / sum(sizes.values())
            )
            self._on_progress(Progress(progress.message, fraction))

        for source, directory in installed.items():
            yield directory or self._install_source(source, forward_progress)
            completed += sizes.get(source, 0)

    def close(self) -> None:
        """Abort a fetch, from any thread. A later fetch resumes its download."""
        self._is_closed = True
        if self._worker:
            self._worker.close()

    def _get_install_directory(self, source: ModelSource) -> Path:
        if isinstance(source, Path):
            return self.directory / f"converted-{hashlib.sha256(bytes(source)).hexdigest()[:12]}"
        return self.directory / f"whisper-{source}"

    def _find_directory(self, source: ModelSource) -> Path | None:
        if isinstance(source, Path) and (source / "model.bin").is_file():
            return source
        directory = self._get_install_directory(source)
        try:
            is_intact = json.loads((directory / _CHECKSUM_FILE).read_bytes()) == _compute_checksums(directory)
        except OSError, ValueError:
            return None
        return directory if is_intact else None

    def _install_source(self, source: ModelSource, on_progress: Callable[[Progress], None]) -> Path:
        directory = self._get_install_directory(source)
        download_directory = directory.with_name(f".{directory.name}.download")
        state = "is damaged and could not be replaced" if directory.exists() else "could not be installed"
        with translate_write_errors(directory):
            create_directory(self.directory)
            with FileLock(directory.with_name(f".{directory.name}.lock")):
                if self._find_directory(source):  # another process installed it while this one waited
                    return directory
                with (
                    create_directory_atomically(directory) as staging,
                    Worker("The speech model download", staging.absolute, on_progress) as self._worker,
                ):
                    if self._is_closed:
                        self._worker.close()
                    try:
                        self._worker.call(_download_and_convert, source, download_directory)
                    except WorkerClosedError:
                        raise
                    except (InputError, WorkerError) as error:
                        raise ModelError(f"The speech model {source} {state}: {error}") from error
                    (staging / _CHECKSUM_FILE).write_text(json.dumps(_compute_checksums(staging)))
                shutil.rmtree(download_directory, ignore_errors=True)
        return directory


def _download_and_convert(output_directory: Path, source: ModelSource, download_directory: Path) -> None:
    from app.speech.download import convert_model, download_model

    if isinstance(source, str):
        download_model(source, download_directory)
    report_progress(Progress("Converting the speech model", 1))
    convert_model(source if isinstance(source, Path) else download_directory, output_directory)


def _resolve_sources(model: str | None) -> list[ModelSource]:
    model = model or DEFAULT_MODEL
    if model in MODELS:
        return [*model.split("+")]
    directory = Path(model).expanduser().absolute()
    if not directory.is_dir():
        raise ModelError(f"The speech model {model} is neither a directory nor one of {', '.join(MODELS)}")
    if not any((directory / name).is_file() for name in ("model.bin", "model.safetensors")):
        raise ModelError(f"{directory} contains no Whisper model (model.bin or model.safetensors)")
    if not (directory / "tokenizer.json").is_file():
        raise ModelError(f"The speech model in {directory} has no tokenizer.json")
    return [directory]


def _compute_checksums(directory: Path) -> dict[str, str]:
    checksums = {}
    for path in directory.glob("[!.]*"):
        if path.name != _CHECKSUM_FILE:
            with path.open("rb") as file:
                checksums[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums
