"""Builds `.venv` with uv. It runs before the environment exists: standard library only, any Python 3.9+."""

from __future__ import annotations

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from system_libraries import install_system_libraries

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
UV_ENVIRONMENT = ROOT / ".uv"  # only created on a machine without uv
PINS = "packaging/pins.txt"  # relative to ROOT: uv splits a constraints path at spaces


def get_executable(name: str, environment: Path | None = None) -> Path:
    environment = environment or ENVIRONMENT
    if sys.platform == "win32":
        return environment / "Scripts" / f"{name}.exe"
    return environment / "bin" / name


def prepare_environment(extra: str) -> None:
    """Install the project with the optional dependency set `extra`, unless it is up to date."""
    with open(__file__, "rb") as lock_file:
        if sys.platform != "win32":  # serialize concurrent first runs
            import fcntl

            fcntl.flock(lock_file, fcntl.LOCK_EX)
        install_system_libraries()
        version = (ROOT / ".python-version").read_text().strip()
        inputs = [bytes(ROOT), (ROOT / "pyproject.toml").read_bytes(), (ROOT / PINS).read_bytes()]
        fingerprint = hashlib.sha256(b"".join(inputs)).hexdigest()
        stamp = ENVIRONMENT / f"installed-{extra}"
        has_version = _get_environment_version() == version
        if has_version and stamp.exists() and stamp.read_text() == fingerprint:
            return
        print(f"Setting up .venv with Python {version}; the first time takes a few minutes.", file=sys.stderr)
        uv = _find_uv() or _install_uv()
        if not has_version:
            if ENVIRONMENT.exists():  # uv does not clear a directory that a failed setup left incomplete
                shutil.rmtree(ENVIRONMENT.resolve())
            _run_step(uv, "venv", "--no-project", "--python", version, ENVIRONMENT.resolve())
        options = ["--python", get_executable("python"), "--compile-bytecode", "--constraints", PINS]
        _run_step(uv, "pip", "install", *options, "--editable", f".[{extra}]")
        stamp.write_text(fingerprint)


def execute(name: str, *arguments: str) -> NoReturn:
    """Replace this process with the environment's executable `name`."""
    command = [str(get_executable(name)), *arguments]
    if sys.platform == "win32":  # exec returns to the shell at once there
        signal.signal(signal.SIGINT, lambda *_: None)  # the child handles Ctrl+C
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def _read_output(*command: str | Path) -> str | None:
    """Return the standard output of `command`, or None if it is missing or fails."""
    try:
        return subprocess.check_output(
            command, cwd=ROOT, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, text=True
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _get_environment_version() -> str | None:
    script = "import sys; print(*sys.version_info[:2], sep='.')"
    return _read_output(get_executable("python"), "-IS", "-c", script)


def _find_uv() -> str | Path | None:
    # Each candidate is run: a version manager's shim can be on PATH without a uv behind it.
    candidates: list[str | Path] = ["uv", get_executable("uv", UV_ENVIRONMENT)]
    return next((uv for uv in candidates if _read_output(uv, "--version")), None)


def _install_uv() -> Path:
    _run_step(sys.executable, "-m", "venv", "--clear", UV_ENVIRONMENT)
    pip = [get_executable("python", UV_ENVIRONMENT), "-m", "pip", "--disable-pip-version-check"]
    _run_step(*pip, "install", "--quiet", "uv")
    return get_executable("uv", UV_ENVIRONMENT)


def _run_step(*command: str | Path) -> None:
    """Run a setup command without using standard input or output, which belong to the user's command."""
    variables = {"UV_SYSTEM_CERTS": "true", **os.environ}  # as pip does, for proxies with their own CA
    status = subprocess.call(command, cwd=ROOT, env=variables, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    if status:
        sys.exit(f"Setup failed: `{' '.join(map(str, command))}` exited with status {status}.")
