"""`orderly doctor`. Each check returns its finding, or raises an error that says how to fix the fault."""

import ctypes
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from app.cli.terminal import open_progress_bar, sanitize_text
from app.cli.window import has_display
from app.engine import open_menu
from app.engine.sources import LocalParser
from app.feedback.store import FeedbackStore
from app.speech.devices import AudioDevices, check_microphone
from app.speech.models import ModelStore
from app.speech.transcriber import Transcriber
from app.storage.files import StorageError, create_directory, get_data_directory, translate_write_errors
from app.storage.log import describe_error
from app.storage.settings import load_settings
from nlu.errors import InputError
from nlu.menu import DEFAULT_MENU, load_menu
from nlu.registry import ALL, PARSERS, resolve_parser_names

MIN_FREE_BYTES = 50_000_000


def run_doctor(fetch: bool, menu: Path | None, device: str, parsers: list[str] | None = None) -> int:
    """Check the neural parsers among `parsers`, or all of them."""
    specs = [PARSERS[name] for name in resolve_parser_names(parsers or [ALL]) if PARSERS[name].checkpoint]
    checks: dict[str, Callable[[], str]] = {
        "Data directory": _check_data_directory,
        "Settings": _check_settings,
        "Flags": _check_flags,
        "Menu": lambda: _check_menu(menu or load_settings().menu),
        "Window": _check_qt,
        "GPU": _describe_gpu,
        **{spec.title: partial(_check_parser, spec.name, device) for spec in specs},
        "Speech model": partial(_check_speech_model, device, fetch),
        "Microphone": _check_microphone,
    }
    width, failure_count = max(map(len, checks)) + 2, 0
    for title, check in checks.items():
        try:
            status, finding = "ok", check()
        except Exception as error:
            status, finding, failure_count = "FIX", describe_error(error), failure_count + 1
        print(f"{status:5}{title:{width}}{sanitize_text(finding)}", flush=True)
    return 1 if failure_count else 0


def _check_data_directory() -> str:
    directory = get_data_directory()
    try:
        with translate_write_errors(directory):
            create_directory(directory)
            with TemporaryFile(dir=directory, buffering=0) as file:
                file.write(b"test")
    except StorageError as error:
        raise InputError(f"{error}. Make it writable, or set ORDERLY_HOME to another directory") from None
    if (free_bytes := shutil.disk_usage(directory).free) < MIN_FREE_BYTES:
        raise InputError(
            f"{directory} has only {free_bytes // 10**6} MB free. Free space, or set ORDERLY_HOME"
        )
    return f"{directory} ({free_bytes / 10**9:.1f} GB free)"


def _check_settings() -> str:
    load_settings(_raise_file_error)
    return "valid"


def _check_flags() -> str:
    contents = FeedbackStore().read()
    if contents.errors:
        raise InputError(
            f"{contents.errors[0]}. Correct or remove such lines ({len(contents.errors)} in all)"
        )
    return f"{len(contents.flags):,} stored"


def _check_menu(path: Path | None) -> str:
    return f"{open_menu(path, _raise_file_error).name} ({path or DEFAULT_MENU})"


def _raise_file_error(message: str) -> None:
    raise InputError(f"{message.rstrip('.')}. Correct or delete that file")


def _check_qt() -> str:
    advice = "Install it (packaging/system-libraries.txt lists the packages, and packaging/run installs them)"
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401

        plugins = Path(QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath))
        if sys.platform == "linux":
            ctypes.CDLL(str(plugins / "platforms" / "libqxcb.so"))
    except (ImportError, OSError) as error:
        raise InputError(f"Qt lacks a system library: {error}. {advice}") from None
    return f"Qt {QtCore.qVersion()}" + ("" if has_display() else "; there is no display")


def _describe_gpu() -> str:
    """Describe only the hardware and torch's support for it. Each model's check reports its own device."""
    import torch

    if torch.cuda.is_available():
        return f"{torch.cuda.get_device_name()}; torch uses CUDA {torch.version.cuda}"
    if not shutil.which("nvidia-smi"):
        return "no NVIDIA GPU, and none is required"
    if torch.version.cuda:
        return f"torch cannot use it: update the NVIDIA driver to one for CUDA {torch.version.cuda}"
    return "torch cannot use it: install a CUDA build of torch"


def _check_parser(name: str, device: str) -> str:
    try:
        parser = LocalParser(name, load_menu(DEFAULT_MENU), device)
    except InputError as error:
        raise InputError(f"{error}. Reinstall Orderly") from None
    if parser.status.message:
        raise InputError(parser.status.message)
    return f"{_describe_device(parser.status.device, parser.status.device_reason)}; {parser.checkpoint}"


def _check_speech_model(device: str, fetch: bool) -> str:
    model = load_settings().speech_model
    if not (fetch or ModelStore().has_model(model)):
        raise InputError("not downloaded, or damaged. Run `orderly doctor --fetch` with a network connection")
    with (
        open_progress_bar() as on_progress,
        Transcriber(load_menu(DEFAULT_MENU), model, device, on_progress) as transcriber,
    ):
        loaded = transcriber.load_model()
    finding = f"{_describe_device(loaded.device, loaded.device_reason)}; {loaded.model}"
    if loaded.device == "cpu" and (device == "cuda" or (device == "auto" and shutil.which("nvidia-smi"))):
        raise InputError(f"not on the GPU but {finding}")
    return f"{finding}; no network is needed"


def _describe_device(device: str, reason: str) -> str:
    return f"on {device} ({reason})" if reason else f"on {device}"


def _check_microphone() -> str:
    name = load_settings().microphone
    check_microphone(name)
    return f"{name or 'the default'} has a signal ({len(AudioDevices().list_microphones())} available)"
