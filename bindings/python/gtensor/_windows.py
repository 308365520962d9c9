"""Finds the samples of an axis that, continued by the same bound, serve a range of coordinates."""

from __future__ import annotations

import math
from typing import NamedTuple

# Sample i is also at `mirror - i`, and the period is 2 * length + extra: (mirror, extra).
_MIRRORS = {
    "dct1": (0, -2),
    "dct2": (-1, 0),
    "dst1": (-2, 2),
    "dst2": (-1, 0),
    "sliding": (-1, 0),
    "nocheck": (-1, 0),
}


class Window(NamedTuple):
    """Ranges of samples to join, and what to subtract from a coordinate to sample those."""

    pieces: list[tuple[int, int]]
    shift: int


class SourceAxis(NamedTuple):
    """A point depends on the samples within `reach`. A `bounded` axis has a domain."""

    length: int
    bound: str
    reach: float
    bounded: bool

    def misses(self, low: float, high: float) -> bool:
        """Whether all points from `low` to `high` give the fill."""
        margin = 1 if self.bounded else self.reach + 1 if self.bound == "zero" else math.inf
        return high < -margin or low > self.length - 1 + margin

    def window(self, low: float, high: float) -> Window:
        """The window for the points from `low` to `high`. Its cut ends are out of their reach."""
        repeats = self.bound not in ("zero", "replicate") and self.length > 1
        if self.bounded or not repeats:
            low, high = (min(max(x, 0), self.length - 1) for x in (low, high))
        first, last = math.floor(low - self.reach), math.ceil(high + self.reach)

        if not repeats:
            return Window([(max(first, 0), min(last + 1, self.length))], max(first, 0))
        if self.bound == "dft":
            whole = math.floor((low + high) / 2) // self.length * self.length
            pieces, shift = self._wrapped(first - whole, last - whole)
        else:
            period = 2 * self.length + _MIRRORS[self.bound][1]
            whole = (math.floor((low + high) / 2) + period - self.length) // period * period
            pieces, shift = self._mirrored(first - whole, last - whole, period)
        return Window(pieces, shift + whole)

    def _wrapped(self, first: int, last: int) -> Window:
        length, count = self.length, last + 1 - first
        if count >= length:
            return Window([(0, length)], 0)
        if first < 0:
            return Window([(0, last + 1), (length + first, length)], 0)
        if last >= length:
            return Window([(0, last + 1 - length), (first, length)], length - count)
        return Window([(first, last + 1)], first)

    def _mirrored(self, first: int, last: int, period: int) -> Window:
        length, mirror = self.length, _MIRRORS[self.bound][0]
        if last >= length:
            start = max(min(first, mirror + period - last), 0)
            return Window([(start, length)], start)
        if first < 0:
            start = max(mirror - last, 0)
            return Window([(start, min(max(last, mirror - first) + 1, length))], -start)
        return Window([(first, last + 1)], first)
