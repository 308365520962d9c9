"""The ratios to the fastest peer: the main table as bars, and each case of the sweep as a dot."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from .markdown import times
from .results import FLOOR, TIE, Results, Timing

FASTER, SHORT, LEVEL, SLOWER = "#2a6fb0", "#e0a030", "#9a9a9a", "#c8372d"
LEGEND = {"faster": FASTER, "short of target": SHORT, "level": LEVEL, "slower": SLOWER}
TICKS = [0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300]


def colour(timing: Timing) -> str:
    if timing.ratio < 1 / TIE:
        return SLOWER
    return SHORT if timing.misses_target else LEVEL if timing.ratio <= TIE else FASTER


def label(timing: Timing) -> str:
    """The chart's row: a case's own, or that of its family in the sweep."""
    return timing.name if timing.suite == "table" else f"sweep of {timing.family}"


def charted(results: Results) -> list[Timing]:
    return [t for t in results.timings if t.ratio and (t.target or t.suite == "sweep")]


def draw_machine(axes: Any, results: Results, rows: list[str]) -> None:
    jitter = np.random.default_rng(0)
    for timing in charted(results):
        row, ratio = rows.index(label(timing)), np.clip(timing.ratio, TICKS[0], TICKS[-1])
        if timing.suite == "sweep":
            axes.plot(ratio, row + jitter.uniform(-0.3, 0.3), ".", color=colour(timing), ms=4)
            continue
        axes.barh(row, ratio - 1, 0.7, left=1, color=colour(timing))
        target = 1 if timing.target == FLOOR else timing.target
        axes.plot(target, row, "|", color="black", ms=8)
        axes.text(1.1 * max(ratio, target), row, times(timing.ratio), va="center", size=7)

    axes.set(xscale="log", xlim=(TICKS[0] / 1.2, TICKS[-1] * 2), title=results.hardware)
    axes.set_xticks(TICKS, [f"{tick:g}x" for tick in TICKS])
    axes.axvline(1, color="black", linewidth=0.6)
    axes.grid(axis="x", color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.minorticks_off()


def draw(machines: list[Results], path: Path) -> None:
    import matplotlib
    import PIL.Image
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    machines = [results for results in machines if charted(results)]
    timings = [timing for results in machines for timing in charted(results)]
    timings.sort(key=lambda timing: timing.suite == "sweep")
    rows = list(dict.fromkeys(map(label, timings)))

    matplotlib.rc("font", size=8)
    figure = Figure((3.4 + 3.6 * len(machines), 0.9 + 0.19 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(machines), sharey=True, squeeze=False)[0]
    for axes, results in zip(panels, machines, strict=True):
        draw_machine(axes, results, rows)
    panels[0].set_yticks(range(len(rows)), rows)
    panels[0].set_ylim(len(rows) - 0.4, -0.6)

    keys = [Line2D([], [], color=c, marker="s", ls="", label=name) for name, c in LEGEND.items()]
    keys.append(Line2D([], [], color="black", marker="|", ls="", label="target"))
    figure.legend(handles=keys, loc="outside lower right", ncols=len(keys), frameon=False)
    figure.suptitle("Speed over the fastest peer's")
    figure.savefig(path, dpi=110)
    PIL.Image.open(path).convert("RGB").quantize(64, PIL.Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )
