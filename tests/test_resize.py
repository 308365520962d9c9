"""resize, axis-aligned warps, labels and alpha."""

import numpy as np
import pytest
import reference
from scenes import Scene, choose
from support import guarded_output, on_device, random_array

import gtensor as gt


def test_worked_values(device):
    assert gt.resize(on_device(np.arange(10), device), 3, order=0).tolist() == [1, 5, 8]
    pair = on_device([0.0, 4], device)
    assert gt.resize(pair, 4).tolist() == [0, 1, 3, 4]
    assert gt.resize(pair, 4, align="centers").tolist() == pytest.approx([0, 4 / 3, 8 / 3, 4])
    assert gt.resize(on_device(np.ones(8), device), 26).tolist() == pytest.approx(
        [1] * 26, abs=1e-15
    )
    assert gt.pull(on_device([[1, 7], [7, 7]], device), [0.4, 0.4], labels=True).item() == 7


def scaled_shape(scene):
    factors = [
        choose(scene.rng, [0.05, 0.4, 0.7, 1, 1.5, 4 if scene.ndim < 3 else 2])
        for _ in scene.spatial
    ]
    return tuple(max(int(n * factor), 1) for n, factor in zip(scene.spatial, factors, strict=True))


@pytest.mark.parametrize("seed", range(5000, 5300))
def test_resize_agrees_with_the_definition(device, seed):
    scene = Scene(seed, sliding=False)
    shape = scaled_shape(scene)
    del scene.settings["domain"]
    settings = scene.settings | {"align": ["edges", "centers"][seed % 2], "antialias": seed % 5 > 0}
    expected = scene.arrange(
        scene.per_item(lambda item: reference.resize(item, shape, **settings), scene.image)
    )

    with guarded_output(expected.shape, scene.dtype, device) as out:
        gt.resize(
            scene.place(scene.arrange(scene.image), device),
            shape,
            out=out,
            **settings,
            **scene.layout,
        )
        reference.assert_close(out, expected, scene.scale)


@pytest.mark.parametrize("seed", range(6000, 6100))
def test_axis_aligned_warps_agree_with_the_definition(device, seed):
    scene = Scene(seed)
    shape = [(5000,), (70, 80), (15, 16, 19), (8, 9, 8, 9)][scene.ndim - 1]
    steps = scene.rng.uniform(-2, 2, scene.ndim) * scene.spatial / shape
    matrix = np.c_[np.diag(steps), (np.array(scene.spatial) - steps * shape) / 2.01]
    grid = np.broadcast_to(reference.affine_grid(matrix, shape), (*scene.batch, *shape, scene.ndim))
    expected = scene.arrange(scene.pulled(grid))

    out = scene.place(np.zeros(expected.shape, scene.dtype), device)
    gt.warp_affine(
        scene.place(scene.arrange(scene.image), device),
        matrix,
        shape,
        out=out,
        **scene.settings,
        **scene.layout,
    )
    reference.assert_close(out, expected, scene.scale)


@pytest.mark.parametrize(
    ("shape", "new_shape"),
    [
        ((301, 1403, 3), (111, 520)),
        ((37, 500, 4), (90, 1333)),
        ((3, 3000), (2, 2)),
        ((700, 40, 33), (9, 11)),
    ],
)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_wide_pictures(device, rng, shape, new_shape, dtype):
    image = random_array(rng, shape, dtype)
    got = gt.resize(on_device(image, device, "offset"), new_shape)
    reference.assert_close(got, reference.resize(image, new_shape), 1)


def test_sliding_resizes_each_channel_with_its_own_bounds(device, rng):
    field = rng.standard_normal((20, 30, 2))
    bounds = ["dst2", "dct2"], ["dct2", "dst2"]
    expected = np.stack(
        [reference.resize(field[..., c], (7, 45), 3, bounds[c]) for c in (0, 1)], -1
    )
    reference.assert_close(gt.resize(on_device(field, device), (7, 45), 3, "sliding"), expected)


def test_linear_shrinking_agrees_with_pytorch(device, rng):
    torch = pytest.importorskip("torch")
    image = rng.random((2, 3, 200, 310), np.float32)
    expected = torch.nn.functional.interpolate(
        torch.from_numpy(image), (74, 99), mode="bilinear", antialias=True
    )
    got = gt.resize(on_device(image, device), (74, 99), batch_dims=1, channels_first=True).numpy()
    np.testing.assert_allclose(got[..., 1:-1, 1:-1], expected[..., 1:-1, 1:-1], atol=1e-5)


@pytest.mark.parametrize(
    ("n", "m"), [(10, 4), (49, 14), (1000, 999), (3, 1_000_001), (1_200_002, 1_200_001)]
)
def test_order_0_ties_are_those_of_integers(device, n, m):
    got = gt.resize(on_device(np.arange(n), device), m, order=0)
    np.testing.assert_array_equal(got, (2 * np.arange(m) + 1) * n // (2 * m))


def test_a_huge_shrink_keeps_its_accuracy(device):
    mean = gt.resize(on_device(np.full(300_000, 0.1, np.float32), device), 1).item()
    assert mean == pytest.approx(0.1, rel=1e-6)


@pytest.mark.parametrize("seed", range(7000, 7080))
def test_labels_take_the_most_weight(device, seed):
    scene = Scene(seed, ["uint8", "int16", "int64", "float32"], sliding=False)
    scene.settings |= {"bound": scene.one_or_each(["zero", "replicate", "dct1", "dft"]), "fill": 9}
    names = np.array([0, 3, 9, 100, -5 if scene.dtype != "uint8" else 200])
    coarse = scene.rng.choice(names, [n // 3 + 1 for n in scene.image.shape])
    labels = coarse[tuple(np.indices(scene.image.shape) // 3)].astype(scene.dtype)
    grid = scene.grid()

    weights = []
    for name in np.sort(names):
        scene.image = labels == name
        weights.append(scene.pulled(grid, prefilter=False, fill=int(name == 9)))
    lag = np.max(weights, axis=0) - weights
    clear = scene.arrange((np.abs(lag - 1e-5) > 2e-6).all(axis=0))
    expected = scene.arrange(np.sort(names)[np.argmax(lag <= 1e-5, axis=0)])

    got = gt.pull(
        scene.place(scene.arrange(labels), device),
        grid,
        labels=True,
        **scene.settings,
        **scene.layout,
    )
    np.testing.assert_array_equal(got.numpy()[clear], expected[clear])


def test_a_tie_goes_to_the_smallest_label(device):
    labels = on_device([2**62 + 1, 2**62, -3, 2**62], device)
    assert gt.pull(labels, [[0.5], [1.5], [2.5], [2.6]], labels=True).tolist() == [
        2**62,
        -3,
        -3,
        2**62,
    ]


def test_labels_change_dtype_only_if_they_fit(device):
    labels = on_device([200, 400], device)
    assert gt.pull(labels, [0.6], labels=True, dtype="int16").item() == 400
    with pytest.raises(ValueError, match="uint8 cannot hold the label 400"):
        gt.pull(labels, [0.6], labels=True, dtype="uint8")


def test_a_faint_16_bit_pixel_keeps_its_colour(device):
    pixels = np.array([[60000, 65535], [123, 1], [60000, 65535], [9, 2]], np.uint16)
    assert gt.pull(on_device(pixels, device), [[1], [3]], 3, alpha=True).tolist() == [
        [123, 1],
        [9, 2],
    ]


@pytest.mark.parametrize("order", [1, 3])
def test_alpha_weights_the_colours(device, rng, order):
    image = rng.uniform(0.2, 1, (30, 40, 4))
    weighted = np.concatenate([image[..., :3] * image[..., 3:], image[..., 3:]], -1)
    expected = reference.resize(weighted, (11, 13), order)
    expected[..., :3] /= expected[..., 3:]
    reference.assert_close(
        gt.resize(on_device(image, device), (11, 13), order, alpha=True), expected
    )


@pytest.mark.parametrize("order", [1, 3])
def test_alpha_leaves_no_dark_fringe(device, order):
    image = np.zeros((20, 20, 4), np.uint8)
    image[:10, :10] = 250, 100, 0, 255
    turned = gt.warp_affine(
        on_device(image, device), [[0.4, 0.1, -2], [-0.1, 0.4, 0]], (50, 50), order, alpha=True
    ).numpy()
    assert len(np.unique(turned[..., 3])) > 20
    assert (turned[turned[..., 3] > 0, :3] == (250, 100, 0)).all()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda t: gt.resize(t, (2, 2, 2)), "too few axes"),
        (lambda t: gt.resize(t, (2, -2)), "negative"),
        (lambda t: gt.resize(t, ()), "at least one spatial axis"),
        (lambda t: gt.resize(t.slice(0, 0, 0, 1), (2, 2)), "axis 0 is empty"),
        (lambda t: gt.resize(t, (2, 2), align="corners"), "unknown align"),
        (lambda t: gt.resize(t, (2, 2), bound="dst1", labels=True), "labels cannot be negated"),
        (lambda t: gt.resize(t, (2, 2), alpha=True), "alpha needs"),
    ],
)
def test_mistakes_are_named(device, mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(gt.zeros((4, 6), device=device))


@pytest.mark.parametrize(("dtype", "value"), [("uint16", 65001), ("float32", 1.1)])
@pytest.mark.parametrize(("shape", "ndim"), [((256, 256, 40), 3), ((400, 400, 17), 2)])
def test_a_strong_shrink_keeps_a_constant(device, dtype, value, shape, ndim):
    shrunk = gt.resize(on_device(np.full(shape, value, dtype), device), (1,) * ndim).numpy()
    np.testing.assert_allclose(shrunk, value, rtol=1e-5)
