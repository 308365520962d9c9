"""gtensor.dask against the same work in memory."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import BOUNDS

import gtensor as gt

da = pytest.importorskip("dask.array")

import gtensor.dask as gtd  # noqa: E402

OBLIQUE = np.array([[0.95, 0.2, -0.1, 3.3], [-0.2, 0.9, 0.15, 7.1], [0.1, -0.15, 1.05, -2.4]])


def check(name, image, source_chunks, *arguments, chunks=None, **options):
    expected = getattr(gt, name)(image, *arguments, **options).numpy()
    lazy = getattr(gtd, name)(
        da.from_array(image, source_chunks), *arguments, chunks=chunks, **options
    )
    result = lazy.compute(scheduler="synchronous")
    assert (lazy.shape, lazy.dtype, result.dtype) == (expected.shape, *[expected.dtype] * 2)
    tolerance = {"float64": 1e-9, "float32": 1e-5}.get(expected.dtype.name, 0)
    np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)


common_settings = st.fixed_dictionaries(
    {
        "order": st.tuples(*[st.sampled_from([0, 1, 2, 3, 5])] * 2),
        "bound": st.tuples(*[st.sampled_from(BOUNDS)] * 2),
        "domain": st.sampled_from(["all", "all", "edges", "centers"]),
        "prefilter": st.booleans(),
        "fill": st.sampled_from([0, 0.5]),
    }
)
shapes = st.tuples(*[st.sampled_from([1, 2, 9, 70, 201])] * 2)


@settings(max_examples=2 * settings().max_examples)
@given(st.integers(0, 2**32), shapes, common_settings, st.sampled_from([5, 400]))
def test_warp_affine(seed, shape, options, distance):
    rng = np.random.default_rng(seed)
    matrix = np.c_[rng.normal(0, 1.5, (2, 2)), rng.normal(0, distance, 2)]
    check("warp_affine", rng.random(shape), (37, 50), matrix, (100, 41), chunks=(13, 21), **options)


@settings(max_examples=2 * settings().max_examples)
@given(shapes, shapes, common_settings, st.sampled_from(["edges", "centers"]), st.booleans())
def test_resize(source, target, options, align, antialias):
    image = np.random.default_rng(0).random((3 * source[0], source[1]))
    options = {**options, "align": align, "antialias": antialias}
    check("resize", image, (150, 50), target, chunks=(23, 60), **options)


def test_antialiasing_wraps_round_the_outputs(rng):
    image, options = rng.random((603, 40)), {"order": 3, "bound": "dft", "chunks": 23}
    check("resize", image, 150, (120, 9), align="centers", **options)
    matrix = [[2.5, 0, 3.3], [0, 1.7, -4]]
    check("warp_affine", image, 150, matrix, (150, 33), antialias=True, **options)


def test_batches_channels_and_labels(rng):
    images = rng.random((2, 3, 30, 31, 32), np.float32)
    layout = {"batch_dims": 1, "channels_first": True}
    check("warp_affine", images, (2, 2, 16, 16, 16), [OBLIQUE, OBLIQUE / 2], order=3, **layout)
    check("resize", images, 16, (40, 9, 32), order=3, bound="sliding", **layout)
    check("resize", rng.random((50, 60, 4)), (20, 20, 1), (21, 70), alpha=True)
    check("warp_affine", rng.integers(0, 5, (30, 31, 32)), 11, OBLIQUE, labels=True)
    check("resize", rng.integers(0, 5, (90, 31)), 11, (7, 50), labels=True, chunks=(1, 25))
    check("warp_affine", rng.random((170, 160, 160)), 90, OBLIQUE, (9, 9, 170), chunks=15)
    check("resize", rng.random((170, 160, 160)), 90, (9, 9, 9), chunks=-1)
    check("resize", images[0, 0], 16, (0, 4, 4))


class Recorder:
    """A store of ones that notes what is read."""

    shape, dtype, chunks = (10**5, 10**5), np.dtype("float32"), (100, 100)

    def __init__(self):
        self.reads = []

    def __getitem__(self, box):
        self.reads.append(box)
        return np.ones([part.stop - part.start for part in box], self.dtype)


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("offset", [-70000, -20, 50000, 99990, 130000])
def test_a_chunk_reads_only_what_it_needs(bound, offset):
    store = Recorder()
    lazy = gtd.warp_affine(
        store, [[1, 0.1, offset], [0, 1, 500.5]], (500, 500), 3, bound, chunks=50
    )
    assert not store.reads
    lazy.blocks[0, 0].compute(scheduler="synchronous")
    assert sum((y.stop - y.start) * (x.stop - x.start) for y, x in store.reads) < 90 * 90


def test_shrinking_makes_chunks_that_read_little():
    lazy = gtd.resize(da.zeros((4096,) * 3, dtype="uint8", chunks=256), (256,) * 3)
    assert np.prod(lazy.chunksize) * 16**3 <= 128 << 20


def test_tasks_leave_the_thread_limit_as_it_was():
    gt._library.Gtensor.limit_threads(3)
    gtd.resize(da.ones((8, 8), chunks=4), (6, 6)).compute(scheduler="synchronous")
    assert gt._library.Gtensor.limit_threads(0) == 3


def test_mistakes_show_before_computing():
    image = da.zeros((8, 8), chunks=4)
    with pytest.raises(ValueError, match="bound"):
        gtd.resize(image, (4, 4), bound="mirror")
    with pytest.raises(ValueError, match="non-finite"):
        gtd.warp_affine(image, np.full((2, 3), np.nan))
    with pytest.raises(ValueError, match="too few axes"):
        gtd.warp_affine(image, OBLIQUE)
    with pytest.raises(ValueError, match="antialias needs"):
        gtd.warp_affine(image, [[0.5, 2, 0], [2, 0.5, 0]], antialias=True)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        gtd.resize(image[image[:, 0] > 0], (4, 4))


def test_a_volume_larger_than_the_cluster(tmp_path):
    distributed, zarr = pytest.importorskip("distributed"), pytest.importorskip("zarr")
    shape, limit = (1280, 512, 512), 300 << 20
    assert 4 * np.prod(shape) > 2 * 2 * limit

    # Chunks that were never written hold the fill value, so the volume needs little disk.
    volume = zarr.create_array(
        tmp_path / "volume.zarr", shape=shape, chunks=(128,) * 3, dtype="float32", fill_value=1
    )
    patch = np.random.default_rng(0).random((160, 160, 160), np.float32)
    volume[950:1110, 180:340, 180:340] = patch
    near = volume[896:1152, 128:384, 128:384]
    shifted = np.c_[np.eye(3) + np.eye(3, k=1) / 50, [0.3, -2.6, 1.2]]
    nearby = np.c_[shifted[:, :3], shifted @ [896, 128, 128, 1] - [896, 128, 128]]

    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=limit,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = set(client.nthreads())
        warped = gtd.warp_affine(volume, shifted, order=3, bound="dct2", chunks=128)
        total, middle = da.compute(warped.sum(dtype="float64"), warped[896:1152, 128:384, 128:384])
        small = gtd.resize(da.from_zarr(volume), (320, 128, 128)).compute()
        assert set(client.nthreads()) == workers  # none was killed for its memory

    expected = gt.warp_affine(near, nearby, order=3, bound="dct2").numpy()
    np.testing.assert_allclose(middle, expected, atol=1e-5)
    assert total == pytest.approx(np.prod(shape) + (expected - 1).sum(dtype="float64"), rel=1e-6)
    np.testing.assert_allclose(small[224:288, 32:96, 32:96], gt.resize(near, (64,) * 3), atol=1e-5)
