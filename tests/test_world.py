"""Image.resample and Image.reorient."""

import itertools
import pathlib

import nibabel
import numpy as np
import pytest
import reference
from programs import TEMPLATES

import gtensor as gt

NIBABEL_DATA = pathlib.Path(nibabel.__file__).parent / "tests" / "data"
ATLAS = TEMPLATES / "aal.nii.gz"

SHEARED = np.array([[-1.5, 0.3, 0.1, 20], [0.2, 0.1, 2.0, -7], [0.1, 0.9, -0.4, 3], [0, 0, 0, 1]])
SLOPES = np.array([[1.0, 0], [-2, 1], [0.5, 3]])


def world(shape, affine):
    return reference.affine_grid(affine, shape[:3])


def ramps(device, shape=(30, 36, 24), affine=SHEARED):
    """A 4-D image whose two channels are linear functions of the place in the world."""
    return gt.Image(np.asfortranarray(world(shape, affine) @ SLOPES), affine).to(device)


def assert_shows(image, places, rim=4):
    inner = (slice(rim, -rim),) * 3
    np.testing.assert_allclose(image.tensor.numpy()[inner], (places @ SLOPES)[inner], atol=1e-9)


@pytest.mark.parametrize("spacing", [0.7, (0.8, 0.5, 1.9)])
def test_spacing_is_exact_and_keeps_the_centre(device, spacing):
    image = ramps(device)
    result = image.resample(spacing=spacing)
    assert result.spacing == pytest.approx(np.broadcast_to(spacing, 3))
    assert result.shape == (*np.round(np.multiply(image.shape[:3], image.spacing) / spacing), 2)
    assert result.tensor.device == device

    places = world(result.shape, result.affine)
    np.testing.assert_allclose(places.mean((0, 1, 2)), world(image.shape, SHEARED).mean((0, 1, 2)))
    assert_shows(result, places)


def test_shape_keeps_the_world_and_antialiases(device, rng):
    result = ramps(device).resample(shape=(15, 72, 24))
    assert_shows(result, world(result.shape, result.affine))

    noise = rng.standard_normal((30, 36, 24))
    image = gt.Image(noise, np.eye(4)).to(device)
    expected = reference.resize(noise, (10, 12, 8))
    reference.assert_close(image.resample(shape=(10, 12, 8)).tensor, expected)
    reference.assert_close(image.resample(spacing=3).tensor, expected)


@pytest.mark.parametrize("order", [0, 1, 3, 5])
@pytest.mark.parametrize("spacing", [0.37, 1.9, 50])
def test_a_constant_gets_no_dark_rim(device, order, spacing):
    image = gt.Image(np.full((11, 12, 13), 1000, np.int16), SHEARED).to(device)
    assert (image.resample(spacing=spacing, order=order).tensor.numpy() == 1000).all()


def small_grid():
    affine = np.diag([0.4, -0.5, 0.3, 1])
    affine[:3, 3] = world((30, 36, 24), SHEARED).mean((0, 1, 2))
    return gt.Image(np.zeros((12, 11, 10), np.uint8), affine)


def test_like_through_a_matrix(device):
    like = small_grid()
    transform = np.array([[1, 0.1, 0, -1], [0, 0.9, 0, 2], [0.05, 0, 1, 0.5], [0, 0, 0, 1]])
    result = ramps(device).resample(like=like, transform=transform)
    np.testing.assert_array_equal(result.affine, like.affine)
    assert_shows(result, world(like.shape, transform @ like.affine), rim=1)


@pytest.mark.parametrize("layout", ["same grid", "nifti", "coarser"])
def test_like_through_a_displacement_image(device, layout):
    like = small_grid()
    bend = np.array([[0.02, 0, 0.01], [0, -0.03, 0], [0.04, 0, 0]])
    shape, affine = ((30, 36, 24), SHEARED) if layout == "coarser" else (like.shape, like.affine)
    vectors = world(shape, affine) @ bend + 1
    vectors = gt.asarray(vectors[..., None, :] if layout == "nifti" else vectors, device=device)
    field = gt.Image(vectors, affine)

    places = world(like.shape, like.affine)
    assert_shows(
        ramps(device).resample(like=like, transform=field), places + places @ bend + 1, rim=1
    )


def test_its_own_grid_copies_and_the_outside_is_fill(device):
    image = ramps(device)
    np.testing.assert_array_equal(image.resample(like=image).tensor, image.tensor)
    far = np.c_[np.eye(3), [1000, 0, 0]]
    assert (image.resample(transform=far, fill=-3).tensor.numpy() == -3).all()


def test_like_agrees_with_spm(device):
    anatomy = nibabel.load(NIBABEL_DATA / "anatomical.nii")
    turn = nibabel.eulerangles.euler2mat(0.1, 0.2, 0.3)
    moved = gt.Image(
        anatomy.get_fdata(), nibabel.affines.from_matvec(turn, [3, 4, 5]) @ anatomy.affine
    )
    like = gt.load_image(NIBABEL_DATA / "functional.nii")
    got = moved.to(device).resample(like=like, domain="centers", fill=np.nan).tensor.numpy()

    spm = nibabel.load(NIBABEL_DATA / "resampled_anat_moved.nii").get_fdata()
    known = np.isfinite(got)  # SPM extrapolates a little in a way of its own
    assert known.mean() > 0.8
    np.testing.assert_allclose(got[known], spm[known], rtol=0, atol=1e-4 * spm[known].max())


@pytest.mark.skipif(not ATLAS.exists(), reason="needs the mricron-data package")
@pytest.mark.parametrize("spacing", [0.8, 2.3])
def test_respacing_an_atlas_invents_no_label(device, spacing):
    atlas = gt.load_image(ATLAS)
    # Its labels are all the numbers up to 116, among which a blend could hide.
    spread = gt.Image(atlas.tensor.numpy() * np.uint8(2), like=atlas).to(device)
    labels = np.unique(spread.resample(spacing=spacing).tensor)
    np.testing.assert_array_equal(labels, np.unique(spread.tensor))


@pytest.mark.parametrize("flips", list(itertools.product(*["LR", "PA", "IS"]))[::3])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 0, 2)])
def test_reorient_agrees_with_nibabel(device, flips, order):
    axes = "".join(flips[axis] for axis in order)
    image = ramps(device, (5, 6, 7))
    result = image.reorient(axes)
    assert result.orientation == axes == "".join(nibabel.aff2axcodes(result.affine))
    np.testing.assert_allclose(
        result.tensor, world(result.shape, result.affine) @ SLOPES, atol=1e-12
    )


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"spacing": 0}, ValueError, "positive and finite, not 0"),
        ({"spacing": (1, -2, 1)}, ValueError, "not -2"),
        ({"spacing": np.nan}, ValueError, "positive and finite"),
        ({"spacing": (1, 1)}, ValueError, "spacing has 2 values"),
        ({"spacing": 1e-7}, MemoryError, "too large"),
        ({"spacing": 1e30}, ValueError, "times the image's extent"),
        ({"shape": (4, 4)}, ValueError, "shape has 2 axes"),
        ({"shape": (4, 0, 4)}, ValueError, "below 1"),
        ({}, ValueError, "one of spacing"),
        ({"spacing": 1, "shape": (2, 2, 2)}, ValueError, "one of spacing"),
        ({"transform": np.diag([1, 0, 1, 1])}, ValueError, "transform is singular"),
        ({"transform": np.eye(3)}, ValueError, "must be 4 x 4"),
        ({"like": gt.Image(np.zeros((3, 3)))}, ValueError, "like has 2 spatial axes"),
        ({"transform": gt.Image(np.zeros((3, 3, 3, 2)))}, ValueError, "needs 3 components"),
    ],
)
def test_mistakes_are_named(device, options, kind, words):
    with pytest.raises(kind, match=words):
        ramps(device, (5, 6, 7)).resample(**options)


@pytest.mark.parametrize("axes", ["RA", "RLS", "XYZ", "RASI", ""])
def test_a_wrong_orientation_is_named(axes):
    with pytest.raises(ValueError, match="one letter from each"):
        ramps("cpu", (2, 2, 2)).reorient(axes)


def test_thickening_one_slice_keeps_two_channel_axes_apart(device):
    samples = np.random.default_rng(0).random((2, 3, 1, 5, 6))
    image = gt.Image(gt.asarray(samples).to(device).transpose(2, 3, 4, 0, 1))
    thick = image.resample(shape=(3, 5, 6), order=0).tensor.numpy()
    assert (thick == samples.transpose(2, 3, 4, 0, 1)).all()
