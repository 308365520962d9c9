import copy
import pickle

import numpy as np
import pytest
from support import on_device

import gtensor as gt

OBLIQUE = np.array([[0, -2, 0, 10], [3, 0, 0, -4], [0, 0, 0.5, 7], [0, 0, 0, 1]])


@pytest.mark.parametrize(
    ("shape", "dtype", "dims", "alpha"),
    [
        ((5, 6), "float32", 2, False),
        ((5, 6, 3), "uint8", 2, False),
        ((5, 6, 4), "uint16", 2, True),
        ((5, 6, 7), "uint8", 3, False),
        ((5, 6, 3), "float32", 3, False),
        ((5, 6, 7, 4), "uint8", 3, False),
    ],
)
def test_the_spatial_axes_follow_from_the_tensor(shape, dtype, dims, alpha):
    image = gt.Image(np.zeros(shape, dtype))
    assert (image.shape, image.spatial_dims, image.has_alpha()) == (shape, dims, alpha)
    np.testing.assert_array_equal(image.affine, np.eye(dims + 1))


def test_an_affine_decides_the_spatial_axes_and_the_spacing():
    image = gt.Image(np.zeros((5, 6, 3), "uint8"), OBLIQUE)
    assert (image.spatial_dims, image.spacing) == (3, (3, 2, 0.5))
    assert gt.Image(np.zeros((5, 6, 7)), np.diag([2, 4, 1])).spacing == (2, 4)


def test_samples_are_shared_and_the_affine_is_not():
    array, affine = np.zeros((2, 3, 4)), OBLIQUE.copy()
    image = gt.Image(array, affine)
    array[1, 2, 3] = affine[0, 0] = image.affine[0, 0] = 9
    assert np.asarray(image)[1, 2, 3] == 9
    np.testing.assert_array_equal(image.affine, OBLIQUE)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((5,), {}, "does not have 2 spatial axes"),
        ((5, 6), {"spatial_dims": 3}, "does not have 3 spatial axes"),
        ((5, 6), {"spatial_dims": 1}, "must be 2 or 3"),
        ((5, 6), {"affine": np.eye(4)}, r"must have shape \(3, 3\)"),
        ((5, 6, 7), {"affine": np.ones((4, 4))}, "last row"),
        ((5, 6, 7), {"affine": np.diag([1, 0, 1, 1])}, "have an inverse"),
        ((5, 6, 7), {"affine": np.diag([1, np.nan, 1, 1])}, "be finite"),
        ((5, 6, 7), {"like": gt.Image(np.zeros((5, 6, 8)))}, r"grid \(5, 6, 8\) of like"),
    ],
)
def test_bad_arguments_are_named(shape, options, message):
    with pytest.raises(ValueError, match=message):
        gt.Image(np.zeros(shape), **options)


def test_moving_copying_and_pickling_keep_everything(rng, device):
    array = rng.integers(0, 255, (5, 6, 4), "uint8")
    image = gt.Image(on_device(array, "cpu", "fortran"), np.diag([2, 3, 1])).to(device)
    for other in [image.to("cpu"), copy.deepcopy(image), pickle.loads(pickle.dumps(image))]:
        np.testing.assert_array_equal(other.tensor.numpy(), array)
        assert (other.spacing, other.metadata) == ((2, 3), {"rgb": True, "alpha": True})
    assert image.tensor.device == device
