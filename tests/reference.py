"""Resampling in plain float64 NumPy, straight from the definitions, as dense matrices."""

import functools

import numpy as np
from scipy.interpolate import BSpline

BOUNDS = ["replicate", "dct1", "dct2", "dst1", "dst2", "dft", "zero"]
REACH = 80  # the inverse filter of order 7 is below 1e-20 here


def spline(order, x, derivative=False):
    """The centred B-spline, continuous from the right."""
    element = BSpline.basis_element(np.arange(order + 2) - (order + 1) / 2, extrapolate=False)
    values = np.nan_to_num(element(x, nu=int(derivative))) if order or not derivative else 0 * x
    return np.where(x < (order + 1) / 2, values, 0)


def fold(taps, n, bound):
    """Which of n samples the bound puts at each tap, and the sign that it gets, or 0 for none."""
    own = np.arange(1, n + 1)  # counted from 1, so that the number can carry the sign
    if bound == "replicate":
        picked = own[np.clip(taps, 0, n - 1)]
    elif bound == "zero":
        picked = np.r_[0, own, 0][np.clip(taps, -1, n) + 1]
    else:
        mirrored = {
            "dct1": own[-2:0:-1],
            "dct2": own[::-1],
            "dst1": np.r_[0, -own[::-1], 0],
            "dst2": -own[::-1],
            "dft": own[:0],
        }
        period = np.r_[own, mirrored[bound]]
        picked = period[taps % len(period)]
    return np.abs(picked) - 1, np.sign(picked)


def extend(taps, n, bound):
    """A row for each tap that picks, from n samples, what the bound puts there."""
    samples, signs = fold(taps, n, bound)
    rows = np.zeros((*np.shape(taps), n))
    np.put_along_axis(rows, samples[..., None], signs[..., None], -1)
    return rows


@functools.cache
def inverse_filter(order):
    positions = np.arange(-REACH, REACH + 1)
    return np.linalg.inv(spline(order, positions[:, None] - positions + 0.0))[REACH]


def coefficients(taps, n, order, bound, prefilter):
    if order < 2 or not prefilter:
        return extend(taps, n, bound)
    distinct, places = np.unique(taps, return_inverse=True)
    rows = inverse_filter(order) @ extend(
        distinct[:, None] + np.arange(-REACH, REACH + 1), n, bound
    )
    return rows[places.reshape(taps.shape)]


def axis_matrix(x, n, order, bound, prefilter=True, derivative=False):
    """Maps n samples to their values at the coordinates x."""
    taps = np.floor(x - (order - 1) / 2).astype(np.int64)[:, None] + np.arange(order + 1)
    weights = spline(order, x[:, None] - taps, derivative) if order or derivative else 1 + 0 * taps
    return np.einsum("pk,pkn->pn", weights, coefficients(taps, n, order, bound, prefilter))


def per_axis(value, ndim):
    return list(value) if isinstance(value, list | tuple) else [value] * ndim


def inside(points, shape, domain):
    beyond = {"all": np.inf, "edges": 0.501, "centers": 0.001}[domain]
    within = (points >= -beyond) & (points <= np.array(shape) - 1 + beyond)
    return (within & np.isfinite(points)).all(axis=-1)


def pull(image, grid, order=1, bound="zero", prefilter=True, domain="all", fill=0, slope_axis=None):
    """For an image (*spatial, *channels), or with `slope_axis` the derivative along that axis."""
    image, grid = np.asarray(image, np.float64), np.asarray(grid, np.float64)
    ndim = grid.shape[-1]
    if bound == "sliding":
        bounds = [["dst2" if d == c else "dct2" for d in range(ndim)] for c in range(ndim)]
        rest = prefilter, domain, fill, slope_axis
        return np.stack(
            [pull(image[..., c], grid, order, bounds[c], *rest) for c in range(ndim)], -1
        )

    orders, bounds = per_axis(order, ndim), per_axis(bound, ndim)
    level = fill if "zero" in bounds else 0
    kept = inside(grid.reshape(-1, ndim), image.shape[:ndim], domain)
    points = grid.reshape(-1, ndim)[kept]

    values = image - level
    for d in range(ndim):
        clamped = "replicate" if orders[d] == 0 and domain != "all" else bounds[d]
        matrix = axis_matrix(
            points[:, d], image.shape[d], orders[d], clamped, prefilter, d == slope_axis
        )
        values = (
            np.einsum("pn,pn...->p...", matrix, values) if d else np.tensordot(matrix, values, 1)
        )

    result = np.full((len(kept), *image.shape[ndim:]), fill if slope_axis is None else 0.0, float)
    result[kept] = values + (level if slope_axis is None else 0)
    return result.reshape(*grid.shape[:-1], *image.shape[ndim:])


def affine_grid(matrix, shape):
    ndim = len(shape)
    matrix = np.asarray(matrix, np.float64)[:ndim]
    return np.moveaxis(np.indices(shape), 0, -1) @ matrix[:, :ndim].T + matrix[:, ndim]


def resize_matrix(n, m, order, bound, align, antialias, prefilter):
    step = (n - 1) / (m - 1) if align == "centers" and m > 1 else n / m
    x = (n - 1) / 2 + step * (np.arange(m) - (m - 1) / 2)
    if not antialias or step <= 1 or order == 0:
        return axis_matrix(x + 1e-9 * (order == 0), n, order, bound, prefilter)

    taps = np.arange(-int(4 * step) - 1, n + int(4 * step) + 2)
    weights = spline(order, (x[:, None] - taps) / step)
    smoothing = weights / weights.sum(axis=1, keepdims=True) @ extend(taps, n, bound)
    return coefficients(np.arange(m), m, order, bound, prefilter) @ smoothing


def resize(
    image, shape, order=1, bound="dct2", align="edges", antialias=True, prefilter=True, fill=0
):
    orders, bounds = per_axis(order, len(shape)), per_axis(bound, len(shape))
    level = fill if "zero" in bounds else 0
    values = np.asarray(image, np.float64) - level
    for d, m in enumerate(shape):
        matrix = resize_matrix(
            values.shape[d], m, orders[d], bounds[d], align, antialias, prefilter
        )
        values = np.moveaxis(np.tensordot(matrix, values, (1, d)), 0, d)
    return values + level


def assert_close(got, expected, scale=None):
    """Checks a result against float64 values, to the accuracy promised for its dtype."""
    got = np.asarray(got)
    assert got.shape == expected.shape
    if got.dtype.kind == "f":
        share = {2: 1e-3, 4: 1e-4, 8: 1e-10}[got.itemsize]
        scale = max(np.nanmax(np.abs(expected), initial=0), scale or 0)
        np.testing.assert_allclose(got, expected, rtol=0, atol=share * scale)
    else:
        low, high = (
            (0, 1) if got.dtype == bool else (np.iinfo(got.dtype).min, np.iinfo(got.dtype).max)
        )
        tolerance = 1 + 1e-10 * high
        np.testing.assert_allclose(
            got.astype(float), np.clip(expected, low, high), rtol=0, atol=tolerance
        )
