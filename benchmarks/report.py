"""Writes saved results into docs/performance.md and draws its chart.

Files from one machine are merged. Where they repeat a case, gtensor and each peer keep their
shortest time; of any other measurement, the last stands.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from . import chart, markdown
from .results import FAR_FROM_NEIGHBOUR, TIE, Results, Timing, load

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
GENERATED = re.compile(r"(<!-- benchmarks.report writes from here on. -->\n).*", re.DOTALL)


def least_disturbed(timings: Iterable[Timing]) -> list[Timing]:
    best: dict[str, Timing] = {}
    for timing in timings:
        known = best.get(timing.name, timing)
        peers = {
            name: min(seconds, known.peers.get(name, seconds))
            for name, seconds in (known.peers | timing.peers).items()
        }
        faster = min(known, timing, key=lambda each: each.ours)
        best[timing.name] = replace(faster, peers=peers, floor=min(known.floor, timing.floor))
    return list(best.values())


def merged(paths: Iterable[Path]) -> list[Results]:
    machines: dict[str, Results] = {}
    for results in (results for path in paths for results in load(path)):
        known = machines.setdefault(results.hardware, results)
        known.versions |= results.versions
        known.copy_rate = max(known.copy_rate, results.copy_rate)
        known.timings = least_disturbed(known.timings + results.timings)
        known.tables = list({t.title: t for t in known.tables + results.tables}.values())
    return list(machines.values())


def sweep_paragraphs(results: Results) -> Iterator[str]:
    swept = sorted(results.suite("sweep"), key=lambda timing: -timing.gap("peer"))
    ratios = [timing.ratio for timing in swept if timing.ratio]
    ties = sum(1 / TIE <= ratio <= TIE for ratio in ratios)
    losses = [timing for timing in swept if timing.ratio and timing.ratio < 1 / TIE]
    corners = [timing for timing in swept if timing.gap("neighbour") > 1 and timing not in losses]

    yield (
        f"Of the sweep's {len(swept)} cases, {len(ratios)} have a peer: gtensor is faster in "
        f"{len(ratios) - ties - len(losses)}, within {TIE - 1:.0%} in {ties}, and slower in "
        f"{len(losses)}{':' if losses else '.'}"
    )
    if losses:
        yield markdown.timings("sweep", losses)
    if corners:
        corners.sort(key=lambda timing: -timing.gap("neighbour"))
        yield (
            f"<details><summary>{len(corners)} more take over {FAR_FROM_NEIGHBOUR} times their "
            "neighbour's time.</summary>"
        )
        yield markdown.timings("sweep", corners)
        yield "</details>"


def paragraphs(results: Results) -> Iterator[str]:
    versions = ", ".join(f"{peer} {version}" for peer, version in results.versions.items())
    yield f"## {results.hardware}"
    yield f"Copies {results.copy_rate / 1e9:.0f} GB/s." + f" Peers: {versions}." * bool(versions)
    if results.suite("table"):
        yield markdown.timings("table", results.suite("table"))
    if results.suite("sweep"):
        yield from sweep_paragraphs(results)
    yield from map(markdown.titled, results.tables)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="from scripts/benchmark --save")
    machines = merged(parser.parse_args().files)

    text = "".join(f"\n{paragraph}\n" for results in machines for paragraph in paragraphs(results))
    PAGE.write_text(GENERATED.sub(lambda match: match[1] + text, PAGE.read_text()))
    chart.draw(machines, PAGE.with_suffix(".png"))


if __name__ == "__main__":
    main()
