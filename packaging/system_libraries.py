"""Installs, or names, the Linux libraries that Qt and PortAudio load. Other platforms' wheels hold them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

LIBRARY_TABLE = Path(__file__).with_name("system-libraries.txt")


def install_system_libraries() -> None:
    """Install the missing packages as root; otherwise print the command that does."""
    is_debian = bool(shutil.which("apt-get"))
    if sys.platform != "linux" or not (packages := _find_missing_packages(is_debian)):
        return
    manager = "apt-get" if is_debian else "dnf"
    if os.geteuid() == 0 and shutil.which(manager):
        print(f"Installing system libraries: {' '.join(packages)}", file=sys.stderr)
        if is_debian:
            _run_command(manager, "update", "-qq")
        options = ["-qq", "--no-install-recommends"] if is_debian else ["-q"]
        if _run_command(manager, "install", "-y", *options, *packages) == 0:
            return
    print("The window and the microphone need system libraries. Install them with:", file=sys.stderr)
    print(f"    sudo {manager} install {' '.join(packages)}", file=sys.stderr)


def _find_missing_packages(is_debian: bool) -> list[str]:
    ldconfig = shutil.which("ldconfig", path=f"{os.environ.get('PATH', '')}:/sbin:/usr/sbin")
    installed = ldconfig and subprocess.run([ldconfig, "-p"], capture_output=True, text=True).stdout
    if not installed:
        return []
    rows = [line.split() for line in LIBRARY_TABLE.read_text().splitlines() if not line.startswith("#")]
    packages = [
        debian if is_debian else fedora for library, debian, fedora in rows if library not in installed
    ]
    if is_debian and not any(Path("/usr/share/fonts").rglob("*.*")):
        packages.append("fonts-dejavu-core")
    return list(dict.fromkeys(packages))


def _run_command(*command: str) -> int:
    variables = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.call(command, env=variables, stdin=subprocess.DEVNULL, stdout=sys.stderr)
