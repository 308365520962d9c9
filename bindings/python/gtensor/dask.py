"""Resampling of chunked arrays that need not fit in memory.

Both functions take a Dask array, or anything with `shape`, `dtype` and slicing, such as a Zarr
array. They return a lazy Dask array that equals what their namesakes in `gtensor` give. Each of its
chunks reads only the box of input that it needs.
"""

from __future__ import annotations

from typing import Any, Unpack

import numpy as np

from . import _resample
from ._chunked import Warp
from ._resample import Bound, Order, Settings
from ._splines import TIE_TOLERANCE, each_axis, resize_map, resize_tie_tolerance
from ._tensor import ArrayLike, ShapeLike, as_shape, as_tensor

__all__ = ["resize", "warp_affine"]


def warp_affine(
    image: ArrayLike,
    matrix: ArrayLike,
    shape: ShapeLike | None = None,
    order: Order = None,
    bound: Bound = None,
    *,
    chunks: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Samples `image` at `matrix` times each index of `shape`, as `gtensor.warp_affine` does.

    `chunks` are those of the result's spatial axes. By default each covers about as much of the
    image as one of its chunks.
    """
    chosen = {"order": order, "bound": bound, **settings}
    matrices = as_tensor(matrix).numpy().astype(np.float64)
    lengths = None if shape is None else as_shape(shape)
    ndim = sum(matrices.shape[-1:]) - 1

    batch = image.shape[: settings.get("batch_dims") or 0]
    stand_in = _stand_in(image)
    nothing = [0] * (ndim if lengths is None else len(lengths))
    dtype = _resample.warp_affine(stand_in, matrices, nothing, **chosen).dtype  # type: ignore[arg-type]

    rows = matrices[..., :ndim, :]
    rows = rows.reshape(*(batch if rows.size != ndim * (ndim + 1) else ()), ndim, ndim + 1)
    if chosen.get("antialias") and not _only_scales(rows):
        raise ValueError("antialias needs one matrix that only shifts and scales by positive steps")
    return Warp(image, rows, lengths, dtype, chosen).lazy_result(chunks)


def resize(
    image: ArrayLike,
    shape: ShapeLike,
    order: Order = None,
    bound: Bound = None,
    align: str = "edges",
    antialias: bool = True,
    *,
    chunks: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Resizes as many spatial axes as `shape` has, as `gtensor.resize` does.

    `chunks` is as for `warp_affine`.
    """
    chosen: dict[str, Any] = {"order": order, "bound": "dct2" if bound is None else bound}
    chosen.update(settings, antialias=antialias)
    lengths = as_shape(shape)
    stand_in = _stand_in(image)
    dtype = _resample.resize(stand_in, [0] * len(lengths), align=align, **chosen).dtype

    first = len(image.shape) - len(lengths) if settings.get("channels_first") else None
    sources = image.shape[(settings.get("batch_dims") or 0) if first is None else first :]
    maps = [resize_map(align, n, max(m, 1)) for n, m in zip(sources, lengths, strict=False)]
    steps, origins = np.transpose(maps)
    picks = np.array(each_axis(1 if order is None else order, len(lengths)), int) == 0
    origins += picks * (resize_tie_tolerance(lengths) - TIE_TOLERANCE)
    rows = np.column_stack([np.diag(steps), origins])
    return Warp(image, rows, lengths, dtype, chosen).lazy_result(chunks)


def _only_scales(rows: Any) -> bool:
    steps = rows[..., :-1]
    return rows.ndim == 2 and np.array_equal(steps, np.diag(abs(steps.diagonal())))


def _stand_in(image: ArrayLike) -> Any:
    """An array like `image` with no memory behind it, for the library to check arguments on."""
    if not all(length == length for length in image.shape):
        raise ValueError("the image's shape is unknown: call its compute_chunk_sizes() first")
    return np.broadcast_to(np.zeros((), image.dtype.name), image.shape)
