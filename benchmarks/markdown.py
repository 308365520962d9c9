"""Results as Markdown tables."""

from __future__ import annotations

from collections.abc import Iterable

from .results import FLOOR, Results, Table, Timing

COLUMNS = {
    "table": ["Case", "gtensor (ms)", "Peers (ms)", "Ratio", "Target", "Floor (ms)"],
    "sweep": ["Case", "gtensor (ms)", "Peers (ms)", "Ratio", "Over neighbour", "Floor (ms)"],
}


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 0.9995 else f"{seconds * 1e3:.0f}"


def times(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.{2 if ratio < 1.5 else 1 if ratio < 20 else 0}f}x"


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def head(columns: list[str]) -> str:
    return row(columns) + "\n" + "|---" * len(columns) + "|"


def table(rows: list[list[str]]) -> str:
    return "\n".join([head(rows[0]), *map(row, rows[1:])])


def titled(measured: Table) -> str:
    return f"{measured.title}:\n\n{table(measured.rows)}"


def target(timing: Timing) -> str:
    if not timing.target:
        return ""
    wanted = "floor" if timing.target == FLOOR else f"{timing.target:g}x"
    return wanted + ", missed" * timing.misses_target


def cells(timing: Timing) -> list[str]:
    peers = sorted(timing.peers.items(), key=lambda peer: peer[1])
    warning = f" DISAGREES WITH {', '.join(timing.disagree)}" if timing.disagree else ""
    return [
        timing.name + warning,
        milliseconds(timing.ours),
        ", ".join(f"{peer} {milliseconds(seconds)}" for peer, seconds in peers),
        times(timing.ratio),
        target(timing) or times(timing.over_neighbour),
        milliseconds(timing.floor) if timing.floor >= 1e-6 else "",
    ]


def timings(suite: str, listed: Iterable[Timing]) -> str:
    return table([COLUMNS[suite], *map(cells, listed)])


def machine(results: Results) -> str:
    return f"{results.hardware}, copying {results.copy_rate / 1e9:.0f} GB/s."
