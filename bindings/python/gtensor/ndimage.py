"""SciPy's interpolation functions, for NumPy and CuPy arrays.

`from gtensor import ndimage` takes the place of `from scipy import ndimage`. Arguments, defaults
and the kinds of error are SciPy's; so are these, which most functions share:

output: an array to fill, or the dtype of a new one, by default the input's.
order: that of the spline, from 0 to 5.
mode: "constant", "grid-constant", "nearest", "mirror", "reflect", "grid-mirror", "grid-wrap" or
    "wrap".
cval: the value outside the input in the two constant modes.
prefilter: if false, the input is taken to be spline coefficients already.
"""

from __future__ import annotations

import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._ndimage import (
    Array,
    Interpolation,
    as_array,
    check_order,
    filter_axes,
    make_output,
    per_axis,
    to_host,
)
from ._tensor import ArrayLike

__all__ = [
    "affine_transform",
    "map_coordinates",
    "rotate",
    "shift",
    "spline_filter",
    "spline_filter1d",
    "zoom",
]


def spline_filter1d(
    input: ArrayLike,
    order: int = 3,
    axis: int = -1,
    output: Any = np.float64,
    mode: str = "mirror",
) -> Array:
    """The coefficients of the spline through `input` along one axis."""
    check_order(order, lowest=0)
    input = as_array(input)
    output = make_output(output, input, input.shape)
    if order < 2:
        output[...] = input
    else:
        chosen = np.arange(input.ndim) == _normalize_axis(axis, input.ndim)
        filter_axes(input, np.where(chosen, order, 0).tolist(), mode, output)
    return output


def _normalize_axis(axis: int, ndim: int) -> int:
    if not -ndim <= operator.index(axis) < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return axis % ndim


def spline_filter(
    input: ArrayLike, order: int = 3, output: Any = np.float64, mode: str = "mirror"
) -> Array:
    """The coefficients of the spline through `input` along every axis."""
    check_order(order, lowest=2)
    input = as_array(input)
    output = make_output(output, input, input.shape)
    if input.ndim == 0:
        output[...] = input
    else:
        filter_axes(input, [order] * input.ndim, mode, output)
    return output


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Samples `input` at `coordinates`, whose first axis has one entry for each of its axes."""
    interpolation = Interpolation(order, mode, cval, prefilter)
    input = _as_image(input)
    coordinates = as_array(coordinates, like=input)
    if coordinates.dtype.kind == "c":
        raise TypeError("coordinates cannot be complex")
    _check_rank(coordinates.shape[1:])
    if len(coordinates) != input.ndim:
        raise RuntimeError(f"coordinates has {len(coordinates)} rows for {input.ndim} axes")

    if coordinates.dtype not in (np.float32, np.float64):
        coordinates = coordinates.astype(np.float64)
    output = make_output(output, input, coordinates.shape[1:])
    interpolation.pull(input, coordinates, output)
    return output


def _check_rank(shape: Sequence[int]) -> None:
    if len(shape) < 1:
        raise RuntimeError("input and output rank must be > 0")


def _as_image(input: ArrayLike) -> Array:
    image = as_array(input)
    _check_rank(image.shape)
    return image


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: ArrayLike = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Gives each output index `o` the value of `input` at `matrix @ o + offset`.

    The matrix may also be its diagonal, or hold the offset as a further column, with or without
    the homogeneous last row. `output_shape` is by default that of `output` or `input`.
    """
    interpolation = Interpolation(order, mode, cval, prefilter)
    input = _as_image(input)
    if output_shape is None:
        output_shape = output.shape if hasattr(output, "strides") and output.ndim else input.shape
    _check_rank(output_shape)
    output = make_output(output, input, tuple(output_shape))
    interpolation.warp(input, _whole_matrix(matrix, offset, input.ndim, output.ndim), output)
    return output


def _whole_matrix(matrix: ArrayLike, offset: ArrayLike, rows: int, columns: int) -> Array:
    """The matrix with the offset as its last column."""
    matrix = to_host(matrix)
    if matrix.ndim not in (1, 2) or len(matrix) < 1:
        raise RuntimeError(f"an array of shape {matrix.shape} is no proper affine matrix")

    if matrix.ndim == 1:
        matrix = np.diag(matrix)
    elif matrix.shape in ((rows, rows + 1), (rows + 1, rows + 1)):
        if len(matrix) > rows and not np.array_equal(matrix[rows], np.eye(rows + 1)[rows]):
            raise ValueError(f"a homogeneous matrix ends in 0 ... 0 1, not in {matrix[rows]}")
        matrix, offset = matrix[:rows, :rows], matrix[:rows, rows]

    if matrix.shape != (rows, columns):
        raise RuntimeError(f"the affine matrix has shape {matrix.shape}, not {(rows, columns)}")
    return np.column_stack([matrix, per_axis("offset", offset, rows)])


def shift(
    input: ArrayLike,
    shift: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Moves `input` by `shift` samples, which is one number or one for each axis."""
    interpolation = Interpolation(order, mode, cval, prefilter)
    input = _as_image(input)
    output = make_output(output, input, input.shape)
    offset = -per_axis("shift", shift, input.ndim)
    interpolation.warp(input, np.column_stack([np.eye(input.ndim), offset]), output)
    return output


def zoom(
    input: ArrayLike,
    zoom: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """Resizes `input` by the factor `zoom`, or by one for each axis, without antialiasing.

    The centres of the end samples stay in place, or with `grid_mode` their outer edges.
    """
    interpolation = Interpolation(order, mode, cval, prefilter)
    input = _as_image(input)
    factors = per_axis("zoom", zoom, input.ndim)
    output = make_output(output, input, tuple(round(n) for n in factors * input.shape))
    if prefilter and (factors == 1).all():
        output[...] = input
        return output
    if grid_mode and mode in ("constant", "wrap"):
        advice = f"It is recommended to use mode = grid-{mode} instead of {mode}"
        warnings.warn(f"{advice} when grid_mode is True.", stacklevel=2)

    old, new = np.array([input.shape, output.shape]) - (not grid_mode)
    steps = np.divide(old, new, out=np.ones(input.ndim), where=new > 0)
    offset = (steps - 1) / 2 * bool(grid_mode)
    interpolation.warp(input, np.column_stack([np.diag(steps), offset]), output)
    return output


def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Turns `input` by `angle` degrees about its centre, in the plane of two `axes`.

    With `reshape`, the output is large enough to hold all of the input.
    """
    interpolation = Interpolation(order, mode, cval, prefilter)
    input = as_array(input)
    plane = _rotation_plane(axes, input.ndim)
    turn = _rotation(float(angle))

    shape = np.array(input.shape)
    old = shape[plane]
    if reshape:
        shape[plane] = abs(turn) @ old + 0.5
    offset = (old - 1) / 2 - turn @ ((shape[plane] - 1) / 2)
    output = make_output(output, input, tuple(shape.tolist()))

    # The other axes become the batch, or channels if they come after the plane.
    batch = [axis for axis in range(plane[1]) if axis != plane[0]]
    arranged = [*batch, *plane, *range(plane[1] + 1, input.ndim)]
    matrix = np.column_stack([turn, offset])
    interpolation.warp(input.transpose(arranged), matrix, output.transpose(arranged), len(batch))
    return output


def _rotation_plane(axes: Sequence[int], ndim: int) -> list[int]:
    axes = list(axes)
    if ndim < 2:
        raise ValueError("input array should be at least 2D")
    if len(axes) != 2 or not all(float(axis).is_integer() for axis in axes):
        raise ValueError(f"axes should be two whole numbers, not {axes}")
    if not all(-ndim <= axis < ndim for axis in axes) or (axes[0] - axes[1]) % ndim == 0:
        raise ValueError(f"axes {axes} are no plane of an array with {ndim} axes")
    return sorted(int(axis) % ndim for axis in axes)


def _rotation(degrees: float) -> Array:
    """Exact for quarter turns."""
    cos, sin = math.cos(math.radians(degrees % 360)), math.sin(math.radians(degrees % 360))
    turn = np.array([[cos, sin], [-sin, cos]])
    return turn.round() if degrees % 90 == 0 else turn
