"""Spline resampling."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from ._errors import fail, translated
from ._image import Image
from ._library import Gtensor, extends, shared_operator
from ._tensor import (
    ArrayLike,
    DtypeLike,
    ShapeLike,
    Tensor,
    as_optional,
    as_output,
    as_shape,
    as_tensor,
)

__all__ = [
    "Resampler",
    "Spline",
    "backward",
    "count",
    "grad",
    "prefilter",
    "pull",
    "push",
    "resize",
    "resize_adjoint",
    "warp_affine",
]

Resampler = Gtensor.Resampler

Order = int | Sequence[int] | None
Bound = str | Sequence[str] | None


class Settings(TypedDict, total=False):
    """The options that every resampling function takes, besides `order` and `bound`."""

    prefilter: bool
    domain: str
    tolerance: float
    fill: float
    labels: bool
    alpha: bool
    displacement: bool
    batch_dims: int
    channels_first: bool
    deterministic: bool
    dtype: DtypeLike


class GridSettings(Settings, total=False):
    """Those of the functions that take a grid."""

    normalized: bool
    align: str


_resampler = functools.partial(shared_operator, Resampler)


def _as_grid(grid: ArrayLike) -> Tensor:
    """Whole numbers in a list are coordinates too."""
    return as_tensor(grid).astype("float64") if isinstance(grid, list | tuple) else as_tensor(grid)


@extends(Gtensor.Spline)
class Spline:
    """A prefiltered image, which `pull`, `grad` and `warp_affine` take in an image's place."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @property
    @translated
    def coefficients(self) -> Tensor:
        """A copy of the coefficients at the image's samples."""
        return self.dup_coefficients()


@translated
def pull(
    image: ArrayLike | Spline,
    grid: ArrayLike,
    order: Order = None,
    bound: Bound = None,
    *,
    out: ArrayLike | None = None,
    **settings: Unpack[GridSettings],
) -> Tensor:
    """Samples `image` (*batch, *spatial, *channels) at `grid` (*batch, *points, D).

    Coordinates are in samples, in axis order. The result is (*batch, *points, *channels).

    order: 0 to 7, or one for each axis. The default is 1, linear.
    bound: how samples continue beyond the ends, or one for each axis: "zero" (the default),
        "replicate", "dct1", "dct2", "dst1", "dst2", "dft", "sliding" or "nocheck".
    prefilter: whether orders above 1 pass through the samples, as they do by default.
    domain: "all" (the default), "edges" or "centers". Points outside it give `fill`.
    tolerance: how far beyond the domain a point is still inside, 0.001 samples by default.
    fill: the value outside the domain, and beyond the ends under "zero". The default is 0.
    labels: give the value with the most weight rather than a blend.
    alpha: weight the other channels by the last.
    displacement: the grid holds offsets from each point's own index.
    normalized: the grid is as PyTorch's `grid_sample` takes it: from -1 to 1, last axis first,
        and at order 0 ties go to even.
    align: whether its -1 and 1 are the outer "edges" (the default) or the end samples' "centers".
    batch_dims: the number of batch axes, 0 by default.
    channels_first: image and result are (*batch, *channels, ...).
    dtype: that of the result, by default the image's.
    """
    resampler = _resampler(order=order, bound=bound, **settings)
    if type(image) is Spline:
        return resampler.pull_spline(image, _as_grid(grid), as_output(out))
    return resampler.pull(as_tensor(image), _as_grid(grid), as_output(out))


@translated
def grad(
    image: ArrayLike | Spline,
    grid: ArrayLike,
    cotangent: ArrayLike | None = None,
    order: Order = None,
    bound: Bound = None,
    *,
    out: ArrayLike | None = None,
    **settings: Unpack[GridSettings],
) -> Tensor:
    """The derivative of `pull` by the coordinates, along an appended axis of D.

    With a `cotangent` of the shape that `pull` gives, the result is the sum over channels of
    gradient times cotangent, and has the grid's shape.
    """
    resampler = _resampler(order=order, bound=bound, **settings)
    factors = as_optional(cotangent)
    if type(image) is Spline:
        return resampler.grad_spline(image, _as_grid(grid), factors, as_output(out))
    return resampler.grad(as_tensor(image), _as_grid(grid), factors, as_output(out))


@translated
def backward(
    image: ArrayLike,
    grid: ArrayLike,
    cotangent: ArrayLike,
    order: Order = None,
    bound: Bound = None,
    *,
    out: tuple[ArrayLike, ArrayLike] | None = None,
    **settings: Unpack[GridSettings],
) -> tuple[Tensor, Tensor]:
    """The gradients of `pull` by the image and by the grid, in one pass over the grid.

    They are what `push` and `grad` give for `cotangent`.
    """
    resampler = _resampler(order=order, bound=bound, **settings)
    outputs = map(as_output, out or (None, None))
    return tuple(
        resampler.backward(as_tensor(image), _as_grid(grid), as_tensor(cotangent), *outputs)
    )


@translated
def push(
    values: ArrayLike,
    grid: ArrayLike,
    shape: ShapeLike,
    order: Order = None,
    bound: Bound = None,
    *,
    out: ArrayLike | None = None,
    **settings: Unpack[GridSettings],
) -> Tensor:
    """Spreads `values` at `grid` over an image of spatial `shape`: the adjoint of `pull`.

    With `deterministic`, every run on a device gives the same bits.
    """
    resampler = _resampler(order=order, bound=bound, **settings)
    return resampler.push(as_tensor(values), _as_grid(grid), as_shape(shape), as_output(out))


@translated
def count(
    grid: ArrayLike,
    shape: ShapeLike,
    order: Order = None,
    bound: Bound = None,
    *,
    out: ArrayLike | None = None,
    **settings: Unpack[GridSettings],
) -> Tensor:
    """`push` of ones: the weight that each sample of `shape` gets, as float32 by default."""
    resampler = _resampler(order=order, bound=bound, **settings)
    return resampler.count(_as_grid(grid), as_shape(shape), as_output(out))


@translated
def warp_affine(
    image: ArrayLike | Spline,
    matrix: ArrayLike,
    shape: ShapeLike | None = None,
    order: Order = None,
    bound: Bound = None,
    *,
    out: ArrayLike | None = None,
    **settings: Unpack[Settings],
) -> Tensor:
    """`pull` at `matrix` times each index of `shape`, which is by default the image's.

    The matrix is D x (D + 1) or homogeneous, and there may be one for each image of a batch.
    """
    resampler = _resampler(order=order, bound=bound, **settings)
    lengths = None if shape is None else as_shape(shape)
    if type(image) is Spline:
        return resampler.warp_spline(image, as_tensor(matrix), lengths, as_output(out))
    return resampler.warp_affine(as_tensor(image), as_tensor(matrix), lengths, as_output(out))


@translated
def resize(
    image: ArrayLike,
    shape: ShapeLike,
    order: Order = None,
    bound: Bound = None,
    align: str = "edges",
    antialias: bool = True,
    *,
    out: ArrayLike | None = None,
    **settings: Unpack[Settings],
) -> Tensor:
    """Resizes as many spatial axes as `shape` has. The order is 1 and the bound "dct2" by default.

    align: whether the outer "edges" or the "centers" of the end samples stay in place.
    antialias: smooth the axes that shrink.
    """
    if isinstance(image, Spline):
        message = "resize smooths samples, so it takes the image: for a spline, use warp_affine"
        raise fail(Gtensor.Error.TYPE, message)
    resampler = _resampler(order=order, bound=bound, align=align, antialias=antialias, **settings)
    return resampler.resize(as_tensor(image), as_shape(shape), as_output(out))


@translated
def resize_adjoint(
    values: ArrayLike,
    shape: ShapeLike,
    order: Order = None,
    bound: Bound = None,
    align: str = "edges",
    antialias: bool = True,
    *,
    out: ArrayLike | None = None,
    **settings: Unpack[Settings],
) -> Tensor:
    """The transpose of `resize` with these settings, for an image of spatial `shape`.

    It takes a gradient by the resized image to one by the image, and does not undo the resizing.
    """
    resampler = _resampler(order=order, bound=bound, align=align, antialias=antialias, **settings)
    return resampler.resize_adjoint(as_tensor(values), as_shape(shape), as_output(out))


@translated
def prefilter(
    image: ArrayLike,
    ndim: int | None = None,
    order: Order = None,
    bound: Bound = None,
    **settings: Unpack[Settings],
) -> Spline:
    """Computes the spline of `image` once, for sampling many times. The order is 3 by default.

    `ndim` is the number of spatial axes, by default all those after the batch. The settings stay
    with the spline, so calls that sample it need not repeat them.
    """
    return _resampler(order=order, bound=bound, **settings).prefilter(as_tensor(image), ndim or 0)


@extends(Gtensor.Image)
class Resampling:
    """The methods of `Image` that change its grid."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    _reorient = Gtensor.Image.reorient

    @property
    def orientation(self) -> str:
        """The direction that each spatial axis points closest to, such as "RAS"."""
        return self.get_orientation()

    @translated
    def reorient(self, axes: str = "RAS") -> Image:
        """The image with its axes flipped and permuted to point these ways."""
        return self._reorient(axes)

    @translated
    def resample(
        self,
        *,
        spacing: float | Sequence[float] | None = None,
        shape: ShapeLike | None = None,
        like: Image | None = None,
        transform: ArrayLike | Image | None = None,
        order: Order = None,
        bound: Bound = None,
        align: str = "edges",
        antialias: bool = True,
        **settings: Unpack[Settings],
    ) -> Image:
        """The image at another `spacing` or `shape`, or on the grid of `like`.

        `transform` leads from the world of `like`, by default this image, to this image's: it is
        a matrix, or an image of displacements in millimetres. The defaults are order 1, bound
        "dct2" and domain "edges", with `labels` or `alpha` if the file says so.
        """
        resampler = _resampler(
            order=order, bound=bound, align=align, antialias=antialias, **settings
        )
        on_grid = like is not None or transform is not None
        if (spacing is not None) + (shape is not None) + on_grid != 1:
            message = "resample takes one of spacing, shape, or like and transform"
            raise fail(Gtensor.Error.VALUE, message)

        if spacing is not None:
            # One number should not cost the import of NumPy.
            is_number = isinstance(spacing, int | float)
            steps = [spacing] if is_number else as_tensor(spacing).to_values()
            return resampler.resample_to_spacing(self, steps)
        if shape is not None:
            return resampler.resample_to_shape(self, as_shape(shape))
        grid = self if like is None else like
        if isinstance(transform, Image):
            return resampler.resample_displaced(self, grid, transform)
        return resampler.resample_like(self, grid, as_optional(transform))
