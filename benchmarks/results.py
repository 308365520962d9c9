"""What a run measured, and its JSON file."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

# The target of a case whose peers are near the floor too.
FLOOR = 1e9
# A case this close to its floor has met its target.
NEAR_FLOOR = 1.25
# A case that takes this many times its neighbour's time for equal work is a gap.
FAR_FROM_NEIGHBOUR = 2
# Times closer than this are level.
TIE = 1.05


@dataclass
class Timing:
    """One case on one device. Times are in seconds."""

    name: str
    suite: str
    ours: float
    floor: float
    work: float
    target: float | None = None
    neighbour: str | None = None
    over_neighbour: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    disagree: list[str] = field(default_factory=list)

    @property
    def family(self) -> str:
        return re.split("[:. ]", self.name)[0]

    @property
    def ratio(self) -> float | None:
        """How many times faster than the fastest peer."""
        return min(self.peers.values()) / self.ours if self.peers else None

    @property
    def misses_target(self) -> bool:
        if not self.target or not self.ratio:
            return False
        return self.ratio < self.target and self.ours > NEAR_FLOOR * self.floor

    def gap(self, kind: str = "worst") -> float:
        """Our time over what it should be. Above 1, a case needs work."""
        wanted = self.target if self.target and self.target != FLOOR else 1
        gaps = {
            "peer": wanted / self.ratio if self.ratio else 0,
            "neighbour": (self.over_neighbour or 0) / FAR_FROM_NEIGHBOUR,
            "floor": self.ours / (NEAR_FLOOR * self.floor) if self.floor else 0,
        }
        return max(gaps["peer"], gaps["neighbour"]) if kind == "worst" else gaps[kind]

    def set_beside(self, neighbour: Timing) -> None:
        self.over_neighbour = (self.ours / self.work) / (neighbour.ours / neighbour.work)


@dataclass
class Table:
    """A measurement that is no race with a peer, as rows of text under the first."""

    title: str
    rows: list[list[str]]


@dataclass
class Results:
    """All that was measured on one device."""

    device: str
    hardware: str
    copy_rate: float
    versions: dict[str, str] = field(default_factory=dict)
    timings: list[Timing] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def suite(self, name: str) -> list[Timing]:
        return [timing for timing in self.timings if timing.suite == name]

    @property
    def are_sound(self) -> bool:
        return not self.failed and not any(timing.disagree for timing in self.timings)


def save(path: Path, all_results: list[Results]) -> None:
    path.write_text(json.dumps([asdict(results) for results in all_results], indent=1))


def load(path: Path) -> list[Results]:
    all_results = []
    for fields in json.loads(path.read_text()):
        timings = [Timing(**timing) for timing in fields.pop("timings")]
        tables = [Table(**table) for table in fields.pop("tables")]
        all_results.append(Results(**fields, timings=timings, tables=tables))
    return all_results
