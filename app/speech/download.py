"""Downloads OpenAI's Whisper and converts it for CTranslate2. Runs in a worker, because it imports torch."""

import hashlib
import threading
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path

from huggingface_hub import HfFileMetadata, constants, get_hf_file_metadata, get_session, hf_hub_url

from app.core.worker import Progress, report_progress
from nlu.errors import InputError

MAX_ATTEMPTS = 3
_COPIED_FILES = ["tokenizer.json", "preprocessor_config.json"]
_FILES = [
    *_COPIED_FILES,
    "config.json",
    "generation_config.json",
    "tokenizer_config.json",
    "model.safetensors",
]
_SHA256_LENGTH = 64
_TIMEOUT_SECONDS = constants.HF_HUB_DOWNLOAD_TIMEOUT


def download_model(name: str, directory: Path) -> None:
    """Download into `directory`, resuming what an earlier call left there.

    `hf_hub_download` is not used: it discards partial files, and with hf-xet its progress is not monotonic.
    """
    report_progress(Progress(f"Downloading Whisper {name}", 0))
    try:
        urls = {file: hf_hub_url(f"openai/whisper-{name}", file) for file in _FILES}
        metadata = {
            file: get_hf_file_metadata(url, token=False, timeout=_TIMEOUT_SECONDS)
            for file, url in urls.items()
        }
        directory.mkdir(exist_ok=True)
        sizes = {file: metadata[file].size or 0 for file in _FILES}
        message, completed_bytes = f"Downloading Whisper {name} ({sum(sizes.values()) / 1e6:.0f} MB)", 0
        for file in _FILES:
            for byte_count in _download_file(urls[file], metadata[file], directory / file):
                report_progress(Progress(message, (completed_bytes + byte_count) / sum(sizes.values())))
            completed_bytes += sizes[file]
    except Exception as error:  # the Hub client raises the exceptions of several libraries
        if isinstance(error, OSError) and error.strerror:
            raise InputError(error.strerror) from error
        raise InputError(
            f"the download failed ({type(error).__name__}). Check the network, or select a model directory"
        ) from error


def convert_model(source_directory: Path, output_directory: Path) -> None:
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its default lock is a semaphore, which a killed worker would leak

    from ctranslate2.converters import TransformersConverter
    from transformers.utils import logging

    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    converter = TransformersConverter(str(source_directory), copy_files=_COPIED_FILES)
    converter.convert(str(output_directory), quantization="int8", force=True)


def _download_file(url: str, metadata: HfFileMetadata, path: Path) -> Iterator[int]:
    """Yield the number of bytes on disk as it grows."""
    etag = metadata.etag or ""
    if path.exists() and _is_intact(path, metadata):
        return
    # The name depends on the ETag, so that a partial file of another revision is not continued.
    partial_path = path.with_name(f"{path.name}.{hashlib.sha256(etag.encode()).hexdigest()[:12]}.partial")
    partial_path.touch()
    for attempt in range(1, MAX_ATTEMPTS + 1):
        try:
            if partial_path.stat().st_size < (metadata.size or 0):
                yield from _append_remainder(url, partial_path)
            break
        except Exception:
            if attempt == MAX_ATTEMPTS:
                raise
    if not _is_intact(partial_path, metadata):
        partial_path.unlink()
        raise ValueError(f"{path.name} does not match its size or checksum")
    partial_path.replace(path)


def _append_remainder(url: str, path: Path) -> Iterator[int]:
    headers = {"Range": f"bytes={path.stat().st_size}-", "Accept-Encoding": "identity"}
    with get_session().stream(
        "GET", url, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True
    ) as response:
        response.raise_for_status()
        with path.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            for chunk in response.iter_bytes():
                megabytes = file.tell() >> 20
                file.write(chunk)
                if file.tell() >> 20 > megabytes:
                    yield file.tell()
    yield path.stat().st_size


def _is_intact(path: Path, metadata: HfFileMetadata) -> bool:
    """The ETag of a weights file is its SHA-256. Other files are checked by size."""
    if path.stat().st_size != metadata.size or len(metadata.etag or "") != _SHA256_LENGTH:
        return path.stat().st_size == metadata.size
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == metadata.etag
