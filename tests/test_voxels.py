from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy import ndimage
from support import (
    DTYPES,
    INTEGER_DTYPES,
    LAYOUTS,
    guarded_output,
    on_device,
    random_array,
    thread_count,
)

import gtensor as gt

REDUCTIONS = {
    "first": lambda v, axis: v[0],
    "sum": np.sum,
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
}


def members_by_voxel(points, size, origin=0.0, batch=None):
    """The points of each voxel, in order of first occurrence."""
    members = defaultdict(list)
    for i, cell in enumerate(np.floor((points.astype("float64") - origin) / size).tolist()):
        if np.isfinite(cell).all():
            members[(*([] if batch is None else [batch[i]]), *map(int, cell))].append(i)
    return members


def cloud(rng, count=3000, dimensions=3, dtype="float32"):
    """Points with one crowded voxel, and some that are not finite."""
    points = rng.normal(0, 1, (count, dimensions))
    points[rng.random(count) < 0.4] = 0
    points[rng.integers(count, size=9), 0] = [np.nan, np.inf, -np.inf] * 3
    return points.astype(dtype)


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("dimensions", "dtype", "layout"),
    list(zip([3, 1, 2, 3, 7], ["float32", "float64", "float16"] * 2, LAYOUTS, strict=False)),
)
def test_voxels_match_a_dictionary(device, rng, dimensions, dtype, layout, batched):
    points = cloud(rng, 9000, dimensions, dtype)
    size, origin = rng.uniform(0.3, 0.9, dimensions), rng.normal(0, 5, dimensions)
    batch = rng.integers(-1, 2, len(points)) if batched else None
    members = members_by_voxel(points, size, origin, batch)
    inverse = np.full(len(points), -1)
    for row, inside in enumerate(members.values()):
        inverse[inside] = row

    v = gt.voxelize(on_device(points, device, layout), size, batch=batch, origin=origin)
    assert (v.map.device, v.map.batched, v.features, v.labels) == (device, batched, None, None)
    assert v.map.coordinates.tolist() == [list(cell) for cell in members]
    assert v.inverse.tolist() == inverse.tolist()
    assert v.counts.tolist() == [len(inside) for inside in members.values()]
    cells = np.array(list(members))[:, batched:]
    np.testing.assert_allclose(v.centers.numpy(), origin + (cells + 0.5) * size, atol=1e-5)


def test_points_on_a_boundary_are_divided_in_float64(device):
    points = np.arange(-3000, 3000)[:, None] * 0.05
    for array in (points, points.astype("float32"), np.arange(-99, 99)[:, None]):
        v = gt.voxelize(on_device(array, device), 0.05)
        cells = v.map.coordinates.numpy()[v.inverse.numpy()]
        np.testing.assert_array_equal(cells, np.floor(array.astype("float64") / 0.05))


@pytest.mark.parametrize("reduce", REDUCTIONS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_features_are_reduced_as_numpy_does(device, rng, dtype, reduce):
    points = cloud(rng)
    members = members_by_voxel(points, 1.0).values()
    for channels, layout in [((), "gapped"), ((3,), "contiguous"), ((2, 35), "fortran")]:
        features = random_array(rng, (len(points), *channels), dtype)
        if features.dtype.kind == "f":
            features[rng.integers(len(points), size=2)] = np.nan
        wide = features.astype("float64") if dtype[0] == "f" or reduce == "mean" else features
        expected = np.array([REDUCTIONS[reduce](wide[inside], axis=0) for inside in members])

        result = gt.voxelize(
            on_device(points, device), 1, on_device(features, device, layout), reduce
        )
        result = result.features.numpy()
        if result.dtype.kind == "f":
            tolerance = 20 * np.finfo(result.dtype).eps * np.nanmax(np.abs(expected))
            np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)
        else:
            np.testing.assert_array_equal(result, expected)


def test_colours_keep_their_range_or_round_to_a_dtype(device):
    colours = np.uint8([200, 255, 1])
    v = gt.voxelize(on_device([[0.1], [0.2], [5]], device), 1, colours, dtype="uint8")
    results = [v.features, v.reduce(colours), v.reduce(colours, "sum"), v.reduce(colours, "set")]
    assert [result.tolist() for result in results] == [[228, 1], [227.5, 1], [455, 1], [255, 1]]
    assert [result.dtype for result in results] == ["uint8", "float32", "int64", "uint8"]


def test_an_overwritten_inverse_is_safe(device):
    v = gt.voxelize(on_device([[0.1], [0.2], [5]], device), 1)
    v.inverse.assign(gt.asarray([1, 2**30, -7]))
    assert v.reduce([1.0, 2.0, 4.0]).tolist() == [0, 1]


@pytest.mark.parametrize("dtype", ["bool", *INTEGER_DTYPES])
def test_labels_go_by_majority_or_agreement(device, rng, dtype):
    points = cloud(rng)
    labels = rng.choice(random_array(rng, 4, dtype), len(points))
    tallies = [
        Counter(labels[inside].tolist()) for inside in members_by_voxel(points, 0.5).values()
    ]

    majority = gt.voxelize(on_device(points, device), 0.5, labels=labels).labels
    assert majority.dtype == dtype
    assert majority.tolist() == [min(t, key=lambda label: (-t[label], label)) for t in tallies]
    agreed = gt.voxelize(on_device(points, device), 0.5, labels=labels, ignore_label=1).labels
    assert agreed.tolist() == [min(t) if len(t) == 1 else 1 for t in tallies]


def test_millions_of_points_in_one_voxel_have_an_accurate_mean(device, rng):
    points = rng.random((5_000_000, 1), "float32")
    v = gt.voxelize(on_device(points, device), 1, points)
    assert v.counts.tolist() == [len(points)]
    assert v.features.item() == pytest.approx(points.mean(dtype="float64"), rel=1e-7)


def test_sums_repeat_at_any_thread_count(device, rng):
    points = on_device(cloud(rng, 100_000, dtype="float64"), device)
    results = set()
    for threads in (1, 2, 5, gt.get_num_threads()):
        with thread_count(threads):
            v = gt.voxelize(points, 1, points, "sum")
            spread = v.map.splat(points, points)
        results.add((v.features.numpy().tobytes(), spread.numpy().tobytes()))
    assert len(results) == 1


@pytest.mark.parametrize("count", [0, 5])
def test_no_finite_points_give_no_voxels(device, count):
    points = on_device(np.full((count, 3), np.nan), device)
    v = gt.voxelize(points, 1, points, labels=np.zeros(count, "int8"))
    assert v.inverse.tolist() == [-1] * count
    assert (len(v), v.features.shape, v.labels.shape, v.centers.shape) == (0, (0, 3), (0,), (0, 3))
    assert v.interpolate(v.features, [[0.5, 0.5, 0.5]]).tolist() == [[0, 0, 0]]
    assert v.map.splat([1.0], [[0.5, 0.5, 0.5]]).shape == (0,)
    v.map.insert([[0, 0, 0]])
    assert v.map.splat(points, points).tolist() == [[0, 0, 0]]


def test_voxels_reach_the_limits_of_int32(device):
    points = on_device([[-(2.0**31)], [2.0**31 - 0.5]], device)
    assert gt.voxelize(points, 1).map.coordinates.tolist() == [[-(2**31)], [2**31 - 1]]
    for origin, point in [(0.5, 0), (-0.5, 1)]:
        with pytest.raises(ValueError, match=f"point {point} is beyond int32"):
            gt.voxelize(points, 1, origin=origin)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"size": 0}, ValueError, "size must be positive"),
        ({"size": np.nan}, ValueError, "size must be positive and finite"),
        ({"size": [1, 2]}, ValueError, "size has 2 values for 3 axes"),
        ({"origin": np.inf}, ValueError, "origin must be finite"),
        ({"points": [1.0, 2.0]}, ValueError, r"points must have shape \(N, D\)"),
        ({"features": [1.0]}, ValueError, "features must have 2 rows"),
        ({"reduce": "median"}, ValueError, "median"),
        ({"labels": [1.0, 2.0]}, TypeError, "labels must be integers"),
        ({"labels": [1]}, ValueError, "labels must have shape"),
        ({"labels": np.uint8([1, 2]), "ignore_label": -1}, ValueError, "-1 does not fit in uint8"),
        ({"batch": [0.0, 1.0]}, TypeError, "batch must be integers"),
        ({"batch": [0]}, ValueError, "batch must have shape"),
    ],
)
def test_wrong_arguments_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        gt.voxelize(**{"points": np.zeros((2, 3)), "size": 1, **options})


def dense_linear(grid, points):
    return ndimage.map_coordinates(grid, points.T, order=1, mode="grid-constant")


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(
    ("dimensions", "channels", "dtype", "tolerance"),
    [
        (1, 1, "float16", 1e-2),
        (2, 3, "int8", 1e-4),
        (3, 23, "float32", 1e-5),
        (3, 8, "float32", 1e-5),
        (4, 10, "float64", 1e-12),
    ],
)
def test_interpolation_matches_scipy(
    device, rng, dimensions, channels, dtype, tolerance, normalize
):
    occupied = rng.random((6,) * dimensions) < 0.6
    m = gt.CoordinateMap.from_coordinates(on_device(np.argwhere(occupied), device))
    features = random_array(rng, (len(m), channels), dtype)
    points = rng.uniform(-2, 7, (2000, dimensions))
    grids = np.zeros((channels, *occupied.shape))
    grids[:, occupied] = features.T
    expected = np.stack([dense_linear(grid, points) for grid in grids], axis=1)
    if normalize:
        expected /= np.maximum(dense_linear(occupied * 1.0, points), 1e-30)[:, None]

    with guarded_output(expected.shape, "float32" if dtype == "int8" else dtype, device) as out:
        m.interpolate(features, points, normalize, out=out)
    for result in (out, m.interpolate(features, points, normalize)):  # only this one is aligned
        np.testing.assert_allclose(result.numpy(), expected, atol=tolerance)

    values = random_array(rng, expected.shape, dtype)
    spread = m.splat(values, points, normalize).numpy().astype("float64")
    products = values * expected
    assert (spread * features).sum() == pytest.approx(
        products.sum(), abs=tolerance / 10 * np.abs(products).sum()
    )


def test_interpolation_keeps_to_its_batch_and_to_corners_with_weight(device):
    m = gt.CoordinateMap.from_coordinates(on_device([[0, 0], [0, 1], [1, 0], [1, 1]], device), True)
    points = [[0, 0.25], [1, 0], [2, 0], [0.5, 0], [0, np.nan], [0, 1e300]]
    assert m.interpolate([4, 8, 3, np.nan], points).tolist() == [5, 3, 0, 0, 0, 0]
    assert m.splat([4.0, 1, 1, 1, np.nan, 1], points).tolist() == [3, 1, 1, 0]
    with pytest.raises(ValueError, match="features must have 4 rows"):
        m.interpolate([1.0], points)
    with pytest.raises(ValueError, match=r"points must have shape \(N, 2\)"):
        m.splat([1.0], [[0.5]])


def test_voxels_interpolate_between_their_centres(device):
    points = on_device([[10.1, 0.1], [10.6, 0.1]], device)
    v = gt.voxelize(points, [0.5, 2], origin=[10, 0], batch=[3, 3])
    assert v.interpolate([2.0, 6.0], v.centers, batch=[3, 3]).tolist() == [2, 6]
    assert v.interpolate([2.0, 6.0], [[10.5, 2]] * 2, batch=[3, 4]).tolist() == [2, 0]
    assert v.interpolate([2.0, 6.0], [[10.5, 2]], normalize=True, batch=[3]).tolist() == [4]
    with pytest.raises(ValueError, match="batch must be given"):
        v.interpolate([2.0, 6.0], [[10.5, 2]])
