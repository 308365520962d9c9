"""Times gtensor beside its installed peers, and prints Markdown tables."""

from __future__ import annotations

import argparse
import importlib.metadata
import pkgutil
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

import gtensor as gt

from . import cases, markdown
from .harness import CASES, Case, Stopwatch
from .measurements import MEASUREMENTS
from .results import Results, Timing, save

SECONDS, QUICK_SECONDS = 0.5, 0.02
SUITES = ["table", "sweep", *MEASUREMENTS]

PEER_MODULES = {
    "CuPy": "cupy",
    "NumPy": "numpy",
    "Open3D": "open3d",
    "OpenCV": "cv2",
    "Pillow": "PIL",
    "PyTorch": "torch",
    "SciPy": "scipy",
    "SimpleITK": "SimpleITK",
    "dask-image": "dask_image",
    "nibabel": "nibabel",
    "pandas": "pandas",
    "plyfile": "plyfile",
    "libvips": "pyvips",
    "tifffile": "tifffile",
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="a regular expression for case names")
    add(
        "--suites",
        help=f"all, or some of {','.join(SUITES)}; by default table, or what matches",
    )
    add("--device", help="cpu or cuda; by default each that is present")
    add("--seconds", type=float, default=SECONDS, help="time spent on each contender")
    add("--quick", dest="seconds", action="store_const", const=QUICK_SECONDS, help="spend little")
    add("--no-peers", action="store_true", help="time gtensor alone")
    add("--sort", choices=["worst", "peer", "neighbour", "floor"], help="list the widest gap first")
    add("--save", type=Path, metavar="FILE", help="write the results as JSON")
    options = parser.parse_args()
    chosen = options.suites or ("table,sweep" if options.pattern else "table")
    options.suites = SUITES if chosen == "all" else chosen.split(",")
    if not set(options.suites) <= set(SUITES):
        parser.error(f"the suites are {', '.join(SUITES)}, not {chosen}")
    return options


def version_of(module: ModuleType) -> str:
    if module.__name__ == "pyvips":
        return ".".join(str(module.version(part)) for part in range(3))
    version = getattr(module, "__version__", None) or importlib.metadata.version(module.__name__)
    return version.partition("+")[0]


def peer_versions(results: Results) -> dict[str, str]:
    timed = {peer for timing in results.timings for peer in timing.peers}
    return {
        name: version_of(sys.modules[module])
        for name, module in PEER_MODULES.items()
        if name in timed
    }


def describe(device: gt.Device) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    maker = re.sub(r"\(\w+\)| Processor", "", models[0]) + ", " if models else ""
    return maker * (device == "cpu") + device.get_description()


def run_suite(
    suite: str, stopwatch: Stopwatch, results: Results, options: argparse.Namespace
) -> None:
    known = {timing.name: timing for timing in results.timings}

    def measure(case: Case, with_peers: bool) -> Timing:
        timing = known[case.name] = stopwatch.measure(case, with_peers)
        if case.neighbour:
            timing.set_beside(known.get(case.neighbour) or measure(CASES[case.neighbour], False))
        return timing

    chosen = [
        case
        for case in CASES.values()
        if case.suite == suite
        and case.only in (None, stopwatch.device)
        and re.search(options.pattern, case.name)
    ]
    if not chosen:
        return

    print("\n" + markdown.head(markdown.COLUMNS[suite]))
    first = len(results.timings)
    for case in chosen:
        try:
            results.timings.append(measure(case, not options.no_peers))
        except (ImportError, FileNotFoundError) as error:
            print(f"Skipped '{case.name}': {error}", file=sys.stderr)
            continue
        except Exception:  # the other cases are still worth having
            traceback.print_exc()
            results.failed.append(case.name)
            continue
        if not options.sort:
            print(markdown.row(markdown.cells(results.timings[-1])), flush=True)

    if options.sort:
        for timing in sorted(results.timings[first:], key=lambda t: -t.gap(options.sort)):
            print(markdown.row(markdown.cells(timing)))


def run_measurement(suite: str, stopwatch: Stopwatch, results: Results) -> None:
    for table in MEASUREMENTS[suite](stopwatch):
        results.tables.append(table)
        print(f"\n{markdown.titled(table)}", flush=True)


def main() -> int:
    options = parse_options()
    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")

    all_results: list[Results] = []
    try:
        for device in [gt.device(options.device)] if options.device else gt.devices()[:2]:
            stopwatch = Stopwatch(device.name.partition(":")[0], options.seconds)
            results = Results(stopwatch.device, describe(device), stopwatch.copy_rate)
            all_results.append(results)
            print(f"\n{device}: {markdown.machine(results)}")

            for suite in options.suites:
                if suite in MEASUREMENTS:
                    run_measurement(suite, stopwatch, results)
                else:
                    run_suite(suite, stopwatch, results, options)
                results.versions = peer_versions(results)
    finally:
        if options.save:
            save(options.save, all_results)

    return 0 if all(results.are_sound for results in all_results) else 1


sys.exit(main())
