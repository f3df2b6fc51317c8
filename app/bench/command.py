"""`orderly bench`."""

import platform
from pathlib import Path
from pkgutil import resolve_name

from app.bench.inputs import BenchmarkInputs
from app.bench.measurement import Comparison, Measurement
from app.bench.rows import ROWS
from app.cli.terminal import print_json, sanitize_text
from app.core.pool import count_cores
from app.storage.log import describe_error
from nlu.errors import InputError
from nlu.menu import DEFAULT_MENU, load_menu


def run_benchmarks(
    names: list[str],
    file: Path | None,
    audio: list[Path] | None,
    list_only: bool,
    as_json: bool,
    menu: Path | None,
    device: str,
) -> int:
    """Return 1 if a row in `names` could not be run. A missed target is only reported."""
    if unknown := [name for name in names if name not in ROWS]:
        raise InputError(f"There is no row {unknown[0]}; choose from {', '.join(ROWS)}")
    if list_only:
        for name, row in ROWS.items():
            print(f"{name:14}{resolve_name(row).__doc__.splitlines()[0]}")
        return 0
    inputs = BenchmarkInputs(load_menu(menu or DEFAULT_MENU), menu, device, file, tuple(audio or ()))
    inputs.load_orders(100)  # a bad file is refused once, not by every row
    if not as_json:
        print(f"{platform.platform()}, {count_cores()} cores; orders from {file or 'the generator'}")
        print(f"{'':32}{'median ms':>10}{'95% ms':>10}{'peak MB':>9}{'runs':>6}")
    successes = [_run_row(name, inputs, as_json) for name in names or ROWS]
    return 1 if names and not all(successes) else 0


def _run_row(name: str, inputs: BenchmarkInputs, as_json: bool) -> bool:
    try:
        for comparison in resolve_name(ROWS[name])(inputs):
            if as_json:
                print_json({"row": name, **_build_record(comparison)})
            else:
                _print_comparison(comparison)
    except Exception as error:
        if as_json:
            print_json({"row": name, "not_run": describe_error(error)})
        else:
            print(f"{name}: not run. {sanitize_text(describe_error(error))}")
        return False
    return True


def _print_comparison(comparison: Comparison) -> None:
    verdict = f"{comparison.result} (target {comparison.target}: {'met' if comparison.met else 'MISSED'})"
    print(f"{comparison.ours.name:32}{_format_figures(comparison.ours)}  {verdict}", flush=True)
    if baseline := comparison.baseline:
        print(f"  vs {baseline.name:27}{_format_figures(baseline)}", flush=True)


def _format_figures(timing: Measurement) -> str:
    return f"{timing.median:10,.2f}{timing.p95:10,.2f}{timing.peak_mb:9,.0f}{len(timing.ms):6}"


def _build_record(comparison: Comparison) -> dict[str, object]:
    def summarize(measured: Measurement) -> dict[str, object]:
        numbers = {"median_ms": measured.median, "p95_ms": measured.p95, "peak_mb": measured.peak_mb}
        return {"name": measured.name, **{key: round(value, 3) for key, value in numbers.items()}}

    baseline = comparison.baseline and summarize(comparison.baseline)
    return {**vars(comparison), "ours": summarize(comparison.ours), "baseline": baseline}
