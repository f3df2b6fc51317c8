"""Usage: smoke_test.py PROGRAM. Tests an installed `orderly` from a directory outside the checkout.

It uses the speech models in your data directory if they exist, and downloads them otherwise.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from app.storage.files import get_data_directory
from nlu import ASSETS
from nlu.registry import DEFAULT_PARSERS, PARSERS

TIMEOUT_SECONDS = 90
ORDER = "two large pizzas with ham and a coke"
MISSPELT_ORDER = ORDER.replace("large", "lrage")  # needs the spelling word list
EXPECTED_SLOT = "(TOPPING HAM )"
SPOKEN_SAMPLE = max(ASSETS.rglob("*.ogg"), key=lambda path: path.stat().st_size)


def wait_until(condition: Callable[[], object], description: str) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Timed out waiting for {description}")
        time.sleep(0.2)


def check_parse(program: Path, parsers: list[str], *arguments: str | Path) -> None:
    command = [program, "parse", "--json", "--parsers", ",".join(parsers), *arguments]
    result = json.loads(subprocess.check_output(command))
    assert all("NUMBER" in result["parsers"][name]["exr"] for name in parsers), result
    print(f"ok: {result['text']!r} -> {result['exr']}")


def check_window(program: Path) -> None:
    """Type an order into the window on a virtual screen, if Xvfb and xdotool are installed."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        print("The window was NOT tested: that needs Xvfb and xdotool.")
        return
    screen = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True
    )
    assert screen.stdout
    os.environ.update(DISPLAY=f":{screen.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
    window = psutil.Popen([program])
    try:
        search = [
            "xdotool",
            "search",
            "--sync",
            "--onlyvisible",
            "--name",
            "Orderly",
            "windowfocus",
            "--sync",
        ]
        subprocess.run(search, check=True, timeout=TIMEOUT_SECONDS)
        subprocess.run(["xdotool", "sleep", "1", "type", f"{MISSPELT_ORDER}\r"], check=True)
        cart = get_data_directory() / "carts" / "1.json"
        wait_until(lambda: cart.exists() and EXPECTED_SLOT in cart.read_text(), "the order to reach the cart")
        workers = window.children(recursive=True)
        subprocess.run(["xdotool", "key", "ctrl+q"], check=True)
        assert window.wait(TIMEOUT_SECONDS) == 0
        wait_until(lambda: not any(map(is_alive, workers)), "the workers to exit")
        print("ok: the window took a typed order, and left no process after closing")
    finally:
        if window.poll() is None:
            window.kill()
        screen.terminate()


def is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def main(program: Path) -> None:
    models = get_data_directory() / "models"
    with TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ["ORDERLY_HOME"] = directory
        if models.is_dir():
            (get_data_directory() / "models").symlink_to(models)
        check_parse(program, list(PARSERS), ORDER)
        check_parse(program, list(DEFAULT_PARSERS[:2]), "--audio", SPOKEN_SAMPLE)
        check_window(program)
        error_log = get_data_directory() / "errors.log"
        assert not error_log.exists(), error_log.read_text()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
