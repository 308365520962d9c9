"""Pulling labels, which vote by weight and are never blended."""

import numpy as np
import pytest
import reference
from scenes import Scene
from support import LAYOUTS, on_device

import gtensor as gt


def test_worked_value(device):
    assert gt.pull(on_device([[1, 7], [7, 7]], device), [0.4, 0.4], labels=True).item() == 7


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


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    ("dtype", "names"),
    [
        ("uint8", [0, 1, 7, 200, 255]),
        ("int16", [-32768, -1, 0, 5, 32767]),
        ("uint32", [0, 1, 2**31 - 1, 2**31, 2**32 - 1]),
        ("int64", [-(2**31), -4, 0, 3, 2**31 - 1]),
        ("int64", [-(2**40), 0, 2**32, 2**32 + 1, 2**62]),
        ("float32", [-2.5, -1, 0, 1, 1e30]),
        ("float64", [-3, -1, 0, 1, 1000]),
        ("float64", [-1, 0, 1, 1 + 1e-12, 2]),
    ],
)
def test_noisy_labels_take_the_most_weight(device, rng, dtype, names, order):
    names = np.array(names, dtype)
    labels = rng.choice(names, (7, 8, 9))
    grid = rng.integers(-6, 40, (2000, 3)) / 4  # with exact ties
    weights = np.stack(
        [
            reference.pull(labels == name, grid, order, prefilter=False, fill=int(name == 0))
            for name in names
        ]
    )
    expected = names[np.argmax(weights >= weights.max(axis=0) - 1e-5, axis=0)]
    got = gt.pull(on_device(labels, device), grid, order, labels=True)
    np.testing.assert_array_equal(got.numpy(), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32"])
@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_labels_vote_in_every_rank(device, rng, dtype, ndim):
    labels, grid = rng.integers(0, 3, (9,) * ndim), rng.integers(0, 32, (200, ndim)) / 4
    weights = np.stack([reference.pull(labels == name, grid, 1) for name in range(3)])
    got = gt.pull(on_device(labels.astype(dtype), device), grid.astype("float32"), labels=True)
    np.testing.assert_array_equal(got.numpy(), weights.argmax(axis=0))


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


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("given", "label", "dtype", "is_held"),
    [
        ("float32", 1.5, "int16", False),
        ("float32", np.nan, "int16", False),
        ("float64", 0.1, "float32", False),
        ("int16", 2049, "float16", False),
        ("int32", 2**24 + 1, "float32", False),
        ("int64", 2**53 + 1, "float64", False),
        ("int16", 2049, "float32", True),
        ("float32", np.nan, "float64", True),
        ("float32", 7, "int16", True),
        ("float64", np.nan, "float32", True),
        ("int16", 2050, "float16", True),
    ],
)
def test_no_label_is_rounded_to_another(device, layout, given, label, dtype, is_held):
    labels = on_device(np.array([[0, label, 0], [0, 0, 4096]], given), device, layout)
    if is_held:
        np.testing.assert_equal(gt.pull(labels, [0, 1], labels=True, dtype=dtype).item(), label)
    else:
        with pytest.raises(ValueError, match=f"{dtype} cannot hold every label exactly"):
            gt.pull(labels, [0, 1], labels=True, dtype=dtype)
