"""What the layers that build grids or cut resampling into chunks must know about splines."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

# At order 0, a computed coordinate this close to a tie goes up.
TIE_TOLERANCE = 1e-6

# By order, the factor by which a sample's effect on the coefficients falls with each step.
_DECAY = {2: 0.172, 3: 0.268, 4: 0.362, 5: 0.431, 6: 0.489, 7: 0.536}


def each_axis(setting: Any, ndim: int) -> list[Any]:
    """An order or a bound for each axis, as plain numbers or names."""
    if isinstance(setting, str):
        setting = [part.strip() for part in setting.split(",")]
    items = getattr(setting, "tolist", lambda: setting)()
    several = isinstance(items, list | tuple)
    plain = [getattr(item, "value_nick", item) for item in (items if several else [items])]
    return plain * ndim if len(plain) == 1 else plain


def prefilter_reach(order: int, precise: bool) -> int:
    """The distance beyond which a sample's effect on a coefficient is lost in rounding."""
    return math.ceil(math.log(1e-15 if precise else 1e-7, _DECAY[order])) if order > 1 else 0


def resize_map(align: Any, source: int, target: int) -> tuple[float, float]:
    """The step and the origin of the coordinates at which `resize` samples an axis."""
    if getattr(align, "value_nick", align) == "centers" and target > 1:
        return (source - 1) / (target - 1), 0
    return source / target, (source - target) / (2 * target)


def resize_tie_tolerance(shape: Sequence[int]) -> float:
    """What takes the place of TIE_TOLERANCE in resizing to `shape`."""
    return min(TIE_TOLERANCE, 0.25 / max(*shape, 1))
