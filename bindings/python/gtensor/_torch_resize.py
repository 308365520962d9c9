"""The autograd function for `resize`, whose adjoint is made of warps along each axis."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from . import _torch_calls as calls
from ._errors import fail
from ._library import Gtensor
from ._splines import each_axis, prefilter_reach, resize_map, resize_tie_tolerance
from ._torch_autograd import linear_part
from ._torch_calls import Settings


class Resize(Function):
    """`gtensor.resize`."""

    @staticmethod
    def forward(ctx: Any, settings: Settings, image: Tensor, shape: list[int]) -> Tensor:
        ctx.settings = linear_part(settings)
        ctx.shape = calls.spatial_shape(image, len(shape), settings)
        return calls.resize(image, shape, settings)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, Adjoint.apply(ctx.settings, gradient, ctx.shape), None


class Adjoint(Function):
    """The transpose of resizing an image of spatial `shape`."""

    @staticmethod
    def forward(ctx: Any, settings: Settings, values: Tensor, shape: list[int]) -> Tensor:
        if settings.get("labels") or settings.get("alpha"):
            raise fail(
                Gtensor.Error.VALUE, "labels and alpha are not linear: they have no gradient"
            )
        ctx.settings, ctx.shape = settings, calls.spatial_shape(values, len(shape), settings)
        bounds = each_axis(settings.get("bound", "dct2"), len(shape))
        wide = values.to(torch.promote_types(values.dtype, torch.float32))
        if bounds[0] != "sliding":
            return _spread(wide, shape, bounds, settings)

        axis = settings.get("batch_dims", 0) if settings.get("channels_first") else -1
        parts = [
            _spread(
                part, shape, ["dst2" if d == c else "dct2" for d in range(len(shape))], settings
            )
            for c, part in enumerate(wide.split(1, axis))
        ]
        return torch.cat(parts, axis)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, Resize.apply(ctx.settings, gradient, ctx.shape), None


def _spread(values: Tensor, shape: list[int], bounds: list[str], settings: Settings) -> Tensor:
    first = calls.middle_axes(values.ndim, len(shape), settings).start
    if values.numel() == 0:
        return values.new_zeros(*values.shape[:first], *shape, *values.shape[first + len(shape) :])

    orders = each_axis(settings.get("order", 1), len(shape))
    tie = resize_tie_tolerance(values.shape[first : first + len(shape)])
    for index, (length, order, bound) in enumerate(zip(shape, orders, bounds, strict=True), first):
        step, origin = resize_map(settings["align"], length, values.shape[index])
        own = {**settings, "order": int(order), "bound": bound}
        axis = _Axis(index, length, step, origin + (order == 0) * tie, own)
        if order > 0 and 0 < step < 1:
            values = axis.undo_enlarging(values)
        elif order > 0 and step > 1 and settings["antialias"]:
            values = axis.undo_smoothing(values)
        elif step != 1 or (order > 1 and not axis.filters):
            values = axis.push(values)
    return values


@dataclass
class _Axis:
    """The adjoint along one axis, whose output i was taken at `step * i + origin`.

    The weights of enlarging and of antialiased shrinking are each other's transpose, but for their
    normalisation. So the adjoint of either is the other, onto an axis that is then folded.
    """

    index: int
    length: int
    step: float
    origin: float
    settings: Settings

    @property
    def order(self) -> int:
        return self.settings["order"]

    @property
    def filters(self) -> bool:
        return self.order > 1 and self.settings.get("prefilter", True)

    def push(self, values: Tensor) -> Tensor:
        lines = values.movedim(self.index, -1)
        points = self._coordinates(values).view(*[1] * (lines.ndim - 1), -1, 1)
        layout = {"batch_dims": lines.ndim - 1, "channels_first": False, "displacement": False}
        pushed = calls.push(lines, points, [self.length], {**self.settings, **layout})
        return pushed.movedim(-1, self.index)

    def undo_enlarging(self, values: Tensor) -> Tensor:
        if each_axis(self.settings.get("domain", "all"), 1) == ["centers"]:
            ones, grid = values.new_ones(self.length), self._coordinates(values)[:, None]
            limits = {key: self.settings.get(key) for key in ("domain", "tolerance")}
            values = values * self._along(calls.pull(ones, grid, {"order": 0, **limits}), values)

        margin = self.order + 1 + self._reach(values)
        spread = self._warp_back(values, margin)
        totals = self._totals(self.step, self.origin + margin, spread.shape[self.index], values)
        return self._fold(self._filter(spread.mul_(totals)), margin)

    def undo_smoothing(self, values: Tensor) -> Tensor:
        if reach := self._reach(values):
            padding = (0, 0) * (values.ndim - 1 - self.index) + (reach, reach)
            values = self._fold(self._filter(torch.nn.functional.pad(values, padding)), reach)

        count, margin = values.shape[self.index], math.ceil((self.order + 1) / 2 * self.step)
        totals = self._totals(1 / self.step, -self.origin / self.step, count, values)
        return self._fold(self._warp_back(values / totals, margin), margin)

    def _coordinates(self, values: Tensor) -> Tensor:
        return _range(0, values.shape[self.index], values) * self.step + self.origin

    def _along(self, factors: Tensor, values: Tensor) -> Tensor:
        return factors.to(values.dtype).view(-1, *[1] * (values.ndim - 1 - self.index))

    def _reach(self, values: Tensor) -> int:
        return prefilter_reach(self.order, values.dtype is torch.float64) if self.filters else 0

    def _filter(self, values: Tensor) -> Tensor:
        return calls.coefficients(values, self.index, self.order) if self.filters else values

    def _warp_back(self, values: Tensor, margin: int) -> Tensor:
        """To the image's samples and a margin on either side."""
        matrix = torch.tensor([[1, -margin - self.origin]], dtype=torch.float64) / self.step
        settings = {"order": self.order, "prefilter": False, "batch_dims": self.index}
        settings["antialias"] = self.step < 1
        return calls.warp(values, matrix, [self.length + 2 * margin], settings)

    def _totals(self, step: float, origin: float, count: int, values: Tensor) -> Tensor:
        """The weight that each of `count` samples gets from all points `step * i + origin`."""
        first, last = ((end - origin) / step for end in (-self.order, count + self.order))
        points = _range(math.floor(first), math.ceil(last), values) * step + origin
        settings = {"order": self.order, "prefilter": False, "deterministic": True}
        totals = calls.push(torch.ones_like(points), points[:, None], [count], settings)
        return self._along(totals, values)

    def _fold(self, wide: Tensor, margin: int) -> Tensor:
        """Adds the margins to the samples that the bound puts there, which it finds by number."""
        length = wide.shape[self.index] - 2 * margin
        before, inside, after = wide.split([margin, length, margin], self.index)
        places = torch.cat([_range(-margin, 0, wide), _range(length, length + margin, wide)])
        settings = {"order": 0, "bound": self.settings["bound"]}
        numbers = calls.pull(_range(1, length + 1, wide), places[:, None], settings)
        margins = torch.cat([before, after], self.index) * self._along(numbers.sign(), wide)
        return inside.index_add_(self.index, (numbers.abs().long() - 1).clamp(min=0), margins)


def _range(start: int, stop: int, near: Tensor) -> Tensor:
    return torch.arange(start, stop, dtype=torch.float64, device=near.device)
