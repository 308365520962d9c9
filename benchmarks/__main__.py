"""Times gtensor beside its installed peers, and prints a Markdown table."""

from __future__ import annotations

import argparse
import importlib
import pkgutil
import re
import sys

import gtensor as gt

from . import cases
from .harness import CASES, Stopwatch, Timing


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 1 else f"{seconds * 1e3:.0f}"


def table_row(name: str, target: float | None, timing: Timing) -> str:
    peers = sorted(timing.peers.items(), key=lambda peer: peer[1])
    cells = [
        name,
        milliseconds(timing.ours),
        ", ".join(f"{peer} {milliseconds(seconds)}" for peer, seconds in peers),
        f"{peers[0][1] / timing.ours:.1f}x" if peers else "",
        f"{target:g}x" if target else "",
        milliseconds(timing.floor),
    ]
    warning = f" DISAGREES WITH {', '.join(timing.disagree)}" if timing.disagree else ""
    return f"| {' | '.join(cells)} |{warning}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for case names"
    )
    parser.add_argument("--device", help="cpu or cuda; by default each that is present")
    parser.add_argument("--seconds", type=float, default=0.5, help="time spent on each contender")
    parser.add_argument("--no-peers", action="store_true", help="time gtensor alone")
    options = parser.parse_args()

    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")

    all_agree = True
    for device in [gt.device(options.device)] if options.device else gt.devices()[:2]:
        kind = device.name.partition(":")[0]
        stopwatch = Stopwatch(kind, options.seconds)
        print(
            f"\n{device}: {device.get_description()}; copies {stopwatch.copy_rate / 1e9:.0f} GB/s\n"
        )
        print(
            "| Case | gtensor (ms) | Peers (ms) | Ratio | Target | Floor (ms) |\n"
            + "|---" * 6
            + "|"
        )

        for case in CASES:
            if not re.search(options.pattern, case.name):
                continue
            try:
                timing = stopwatch.measure(case.set_up(kind), not options.no_peers)
            except ImportError as error:
                print(f"| {case.name} | needs {error.name} | | | | |")
                continue
            print(table_row(case.name, case.targets.get(kind), timing), flush=True)
            all_agree &= not timing.disagree
    return 0 if all_agree else 1


sys.exit(main())
