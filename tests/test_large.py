"""Every family of operators beyond 2^31 elements: pytest --large tests/test_large.py

The volume repeats a few random slabs, so NumPy and SciPy can check its far end without a copy.
"""

import numpy as np
import pytest
from scipy import ndimage

import gtensor as gt

pytestmark = pytest.mark.large

SIDE, PERIOD = 1300, 13
SHAPE = (SIDE,) * 3
REPEATS = SIDE // PERIOD
TAIL = 2 * PERIOD  # all of these last slabs lie beyond element 2^31
CORNER = np.s_[-TAIL:, -TAIL:, -TAIL:]
INNER = np.s_[4:-4, 4:-4, 4:-4]
OBLIQUE = np.array([[1, 0.001, 0, -1.4], [0, 1, 0.002, -2.7], [-0.001, 0, 1, 1.2], [0, 0, 0, 1]])


@pytest.fixture
def slabs(rng):
    return rng.integers(0, 200, (PERIOD, SIDE, SIDE), np.uint8)


@pytest.fixture
def corner(slabs):
    return np.tile(slabs[:, -TAIL:, -TAIL:], (2, 1, 1))


@pytest.fixture
def volume(device, slabs):
    tensor = repeated(slabs, REPEATS, device)
    yield tensor
    tensor.release()


@pytest.fixture
def points(rng):
    """Inside the corner, by its own indices."""
    return rng.uniform(12, TAIL - 4, (500, 3))


def repeated(array, times, device):
    tensor = gt.asarray(array, device=device)
    return tensor.broadcast_to((times, *array.shape)).copy().reshape(-1, *array.shape[1:])


def test_copies(volume, corner, slabs):
    np.testing.assert_array_equal(volume.astype("int16")[CORNER], corner)
    np.testing.assert_array_equal(volume.transpose().copy()[CORNER], corner.T)
    np.testing.assert_array_equal(volume[::-1].copy()[-1], slabs[0])
    np.testing.assert_array_equal(volume.to("cpu").to(volume.device)[CORNER], corner)


@pytest.mark.parametrize("name", ["a.npy", "a.nii", "a.nii.gz"])
def test_files(device, corner, name, tmp_path):
    volume = gt.zeros(SHAPE, "uint8", device).transpose()
    volume[CORNER] = corner
    gt.save(tmp_path / name, volume)
    loaded = gt.load(tmp_path / name)
    (tmp_path / name).unlink()
    np.testing.assert_array_equal(loaded[CORNER], corner)


def test_comparisons(volume, slabs, corner):
    mask = volume > 0
    assert gt.count_nonzero(mask) == REPEATS * np.count_nonzero(slabs) > 2**31
    mask &= gt.in_range(volume, 0, 99)
    np.testing.assert_array_equal(mask[CORNER], (corner > 0) & (corner < 100))
    np.testing.assert_array_equal((volume < volume[0])[-1], slabs[-1] < slabs[0])


def test_levels(volume, slabs, corner):
    counts = np.bincount(slabs.ravel(), minlength=256) * REPEATS
    np.testing.assert_array_equal(gt.histogram(volume, 256, (0, 256)), counts)
    assert gt.histogram(volume, 1, (0, 256)).item() == SIDE**3
    np.testing.assert_array_equal(gt.window(volume, 0, 255)[CORNER], corner)
    volume[-1, -1, -2] = 255
    assert tuple(np.asarray(gt.min_max(volume))) == (0, 255)


def test_masks(volume, slabs):
    kept = slabs[slabs > 0]
    selected = volume[volume > 0]
    assert len(selected) == REPEATS * len(kept) > 2**31
    np.testing.assert_array_equal(selected[-len(kept) :], kept)
    selected.release()

    volume[-1, -2, -3] = 255
    assert gt.nonzero(volume == 255).tolist() == [[SIDE - 1, SIDE - 2, SIDE - 3]]
    volume[volume > 0] = 1
    np.testing.assert_array_equal(volume[-1], slabs[-1] > 0)


def test_indices(volume, slabs):
    flat, places = volume.reshape(-1), SIDE**3 - 1 - np.arange(0, 3000, 3)
    before = slabs.ravel()[places - SIDE**3]
    np.testing.assert_array_equal(gt.take(flat, places), before)
    gt.index_add(flat, places, 7)
    np.testing.assert_array_equal(volume[np.unravel_index(places, SHAPE)], before + 7)
    gt.put(flat, places, before)
    np.testing.assert_array_equal(volume[np.arange(SIDE)][-1], slabs[-1])

    # As many indices, too.
    table = gt.asarray(np.arange(256, dtype="uint8")[::-1], device=volume.device)
    np.testing.assert_array_equal(gt.take(table, flat)[-99:], 255 - slabs.ravel()[-99:])


@pytest.mark.parametrize("order", [0, 1, 3])
def test_pull(volume, corner, points, order):
    settings = {"order": order, "prefilter": False}
    got = gt.pull(volume, points + (SIDE - TAIL), dtype="float32", **settings)
    np.testing.assert_allclose(
        got, ndimage.map_coordinates(corner, points.T, float, **settings), atol=0.1
    )


def test_grad_and_labels(volume, corner, points):
    far, small = points + (SIDE - TAIL), gt.asarray(corner, device=volume.device)
    np.testing.assert_allclose(gt.grad(volume, far), gt.grad(small, points), atol=0.1)
    whole = points.round().astype(int)
    got = gt.pull(volume, far.round() + 0.1, labels=True)
    np.testing.assert_array_equal(got, corner[tuple(whole.T)])


def test_pull_at_as_many_points(volume, corner):
    table = gt.asarray(np.arange(256, dtype="uint8")[::-1], device=volume.device)
    grid = volume.astype("float32").reshape(*SHAPE, 1)
    volume.release()
    np.testing.assert_array_equal(gt.pull(table, grid)[CORNER], 255 - corner)


def test_push(device, points):
    values = gt.asarray(np.ones(len(points), "float32"), device=device)
    pushed = gt.push(values, points + (SIDE - TAIL), SHAPE)
    np.testing.assert_allclose(pushed[CORNER], gt.count(points, (TAIL,) * 3), atol=1e-3)


def test_prefilter(volume, corner):
    got = gt.prefilter(volume, order=2, bound="dct1").coefficients[-9:, -9:, -9:]
    expected = ndimage.spline_filter(corner, 2, mode="mirror")[-9:, -9:, -9:]
    np.testing.assert_allclose(got, expected, atol=0.01)


def test_warp_from_the_far_corner(volume, corner):
    moved = OBLIQUE.copy()
    moved[:3, 3] += SIDE - TAIL
    expected = ndimage.affine_transform(corner, OBLIQUE, output=float, order=1)
    got = gt.warp_affine(volume, moved, corner.shape).numpy()
    np.testing.assert_allclose(got[INNER], expected[INNER], atol=1)


def test_warp_to_the_far_corner(device, corner):
    back = np.eye(4)
    back[:3, 3] = TAIL - SIDE
    expected = ndimage.affine_transform(corner, OBLIQUE, output=float, order=1)
    got = gt.warp_affine(gt.asarray(corner, device=device), OBLIQUE @ back, SHAPE)[CORNER].numpy()
    np.testing.assert_allclose(got[INNER], expected[INNER], atol=1)


def test_resize(volume, corner):
    half = gt.resize(volume, (SIDE // 2,) * 3, antialias=False)
    means = corner.reshape((PERIOD, 2) * 3).mean((1, 3, 5))
    small = half[-PERIOD:, -PERIOD:, -PERIOD:].numpy()
    np.testing.assert_allclose(small, means, atol=1)
    volume.release()
    expected = ndimage.zoom(small, 2, float, 1, "reflect", grid_mode=True)
    np.testing.assert_allclose(
        gt.resize(half, SHAPE)[-9:, -9:, -9:], expected[-9:, -9:, -9:], atol=1
    )


def test_hashes_of_as_many_rows(volume, slabs):
    hashes = gt.hash(volume.reshape(-1, 1))
    np.testing.assert_array_equal(hashes[-999:], gt.hash(slabs.reshape(-1, 1)[-999:]))


def test_unique_and_find(device, rng):
    keys = np.unique(rng.integers(0, 99, (1000, 8), np.int16), axis=0)
    rows = repeated(keys, 2**28 // len(keys) + 2, device)
    rows[-1] = 100
    expected = [*range(len(keys) - 1), len(keys)]

    distinct, first, inverse = gt.unique(rows)
    assert (first[-1].item(), inverse[-len(keys) :].tolist()) == (len(rows) - 1, expected)
    found = gt.CoordinateMap.from_coordinates(distinct).find(rows)
    assert found[-len(keys) :].tolist() == expected


def test_neighbors(device, rng):
    keys = np.unique(rng.integers(0, 12, (1000, 3), np.int32), axis=0)
    table = gt.CoordinateMap.from_coordinates(gt.asarray(keys, device=device))
    found = table.neighbors(3, at=repeated(keys, 2**31 // 27 // len(keys) + 2, device))
    assert found.size > 2**31
    np.testing.assert_array_equal(found[:, -len(keys) :], table.neighbors(3))


def test_voxels_and_points(device, rng):
    points, features = rng.random((1024, 3), np.float32) * 6, rng.random((1024, 256), np.float32)
    small = gt.voxelize(points, 1, features, "max")
    many_points, many_features = repeated(points, 8200, device), repeated(features, 8200, device)
    many_features[-1] = 2
    small.features[small.inverse[-1].item()] = 2

    voxels = gt.voxelize(many_points, 1, many_features, "max")
    np.testing.assert_array_equal(voxels.features, small.features)
    voxels.interpolate(voxels.features, many_points, out=many_features)
    np.testing.assert_allclose(
        many_features[-1024:], small.interpolate(small.features, points), 1e-4
    )
    many_features[:-1024] = 0
    last = voxels.map.splat(many_features, many_points)
    np.testing.assert_allclose(last, small.map.splat(many_features[-1024:], points), 1e-3, 1e-4)
