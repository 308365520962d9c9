import gzip
import pickle
import struct
import zlib
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from gi.repository import GLib
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import TEMPLATES
from scipy.spatial.transform import Rotation
from support import DTYPES, LAYOUTS, on_device, random_array

import gtensor as gt

NIBABEL_DATA = Path(nib.__file__).parent / "tests" / "data"
REAL_FILES = [
    *(path for path in sorted(NIBABEL_DATA.glob("*.nii*")) if "dconn" not in path.name),
    *sorted(TEMPLATES.glob("*.nii.gz")),
]
OBLIQUE = np.array([[0, -2, 0, 10], [3, 0, 0, -4], [0, 0, -0.5, 7], [0, 0, 0, 1]])
VOLUME = np.arange(4 * 5 * 6, dtype="int16").reshape(4, 5, 6)


def written(path, data=VOLUME, **fields):
    """A file by nibabel, with header fields that it might not have chosen itself."""
    nib.Nifti1Image(data, OBLIQUE).to_filename(path)
    with path.open("r+b") as file:
        header = nib.Nifti1Header.from_fileobj(file)
        for name, value in fields.items():
            header[name] = value
        file.seek(0)
        file.write(header.binaryblock)
    return path


def assert_same(image, expected):
    np.testing.assert_array_equal(image.tensor.numpy(), np.asarray(expected.dataobj))
    np.testing.assert_allclose(image.affine, expected.affine, atol=1e-4)


@pytest.mark.parametrize("path", REAL_FILES, ids=lambda path: path.name)
def test_real_files_load_as_in_nibabel_and_survive_saving(path, tmp_path):
    image, expected = gt.load_image(path), nib.load(path)
    values = np.asarray(expected.dataobj).astype(image.tensor.dtype, copy=False)
    assert np.array_equal(image.tensor.numpy(), values, equal_nan=True)
    np.testing.assert_allclose(image.affine, expected.affine, atol=1e-6)

    image.save(tmp_path / "copy.nii.gz")
    saved = nib.load(tmp_path / "copy.nii.gz")
    assert np.array_equal(saved.dataobj, values, equal_nan=True)
    np.testing.assert_array_equal(saved.affine, expected.affine)
    assert type(saved) is type(expected)
    assert saved.header.extensions == expected.header.extensions
    assert saved.header.get_zooms()[3:] == expected.header.get_zooms()[3:]
    for field in ["sform_code", "xyzt_units", "intent_code", "dim_info", "slice_end"]:
        assert saved.header[field] == expected.header[field]
    assert saved.header["descrip"] == expected.header["descrip"].item().split(b"\0")[0]


def test_six_axes_of_connectivity():
    path = NIBABEL_DATA / "row_major.dconn.nii"
    np.testing.assert_array_equal(gt.load(path).numpy()[0, 0, 0, 0], nib.load(path).dataobj)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.hdr", "a.img", "a.img.gz"])
@pytest.mark.parametrize("version", [nib.Nifti1Image, nib.Nifti2Image])
@pytest.mark.parametrize("order", "<>")
def test_versions_containers_and_byte_orders(name, version, order, tmp_path):
    source = version(VOLUME, OBLIQUE, version.header_class(endianness=order), dtype="int16")
    source.header.extensions.append(nib.nifti1.Nifti1Extension(6, b"a comment"))
    nib.save(source, tmp_path / name)
    image = gt.load_image(tmp_path / name)
    assert_same(image, source)

    image.save(tmp_path / f"copy-{name}")
    saved = nib.load(tmp_path / f"copy-{name}")
    assert_same(image, saved)
    assert saved.header.extensions[0].get_content() == b"a comment"


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_saving_takes_any_dtype_strides_and_device(rng, device, dtype, layout, tmp_path):
    array = random_array(rng, (3, 4, 5, 1, 3), dtype)
    image = gt.Image(on_device(array, device, layout), OBLIQUE)
    image.save(tmp_path / "a.nii")
    assert_same(image, nib.load(tmp_path / "a.nii"))
    assert_same(gt.load_image(tmp_path / "a.nii"), nib.load(tmp_path / "a.nii"))


def test_loading_keeps_the_order_of_the_file_and_can_map_it(tmp_path):
    path = written(tmp_path / "a.nii")
    assert gt.load_image(path).tensor.numpy().flags.f_contiguous
    mapped = gt.load_image(path, mmap=True)
    assert not mapped.tensor.numpy().flags.writeable
    mapped.save(path)
    np.testing.assert_array_equal(mapped.tensor.numpy(), VOLUME)
    np.testing.assert_array_equal(gt.load(path).numpy(), VOLUME)


@settings(max_examples=40)
@given(st.lists(st.floats(-3, 3), min_size=3, max_size=3), st.sampled_from([-1, 1]))
def test_both_forms_hold_the_matrix(tmp_path, turn, flip):
    affine = nib.affines.from_matvec(Rotation.from_rotvec(turn).as_matrix() * [flip, 2, 3], turn)
    gt.Image(VOLUME, affine).save(tmp_path / "a.nii")
    header = nib.load(tmp_path / "a.nii").header
    np.testing.assert_allclose(header.get_sform(coded=True)[0], affine, atol=1e-6)
    np.testing.assert_allclose(header.get_qform(coded=True)[0], affine, atol=5e-3)


def test_shear_has_no_qform(tmp_path):
    affine = np.eye(4) + np.eye(4, k=1) / 4
    gt.Image(VOLUME, affine).save(tmp_path / "a.nii")
    assert nib.load(tmp_path / "a.nii").header["qform_code"] == 0
    np.testing.assert_array_equal(gt.load_image(tmp_path / "a.nii").affine, affine)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"qform_code": 1, "qoffset_x": 99}, OBLIQUE),
        ({"qform_code": 1, "sform_code": 0, "srow_x": [9, 9, 9, 9]}, OBLIQUE),
        ({"qform_code": 1, "srow_x": [0, 0, 0, 0]}, OBLIQUE),
        ({"qform_code": 0, "sform_code": 0}, np.diag([3, 2, 0.5, 1])),
        ({"xyzt_units": 1}, np.diag([1e3, 1e3, 1e3, 1]) @ OBLIQUE),
        ({"xyzt_units": 3}, np.diag([1e-3, 1e-3, 1e-3, 1]) @ OBLIQUE),
    ],
)
def test_the_matrix_is_the_sform_then_the_qform_then_pixdim_in_mm(fields, expected, tmp_path):
    image = gt.load_image(written(tmp_path / "a.nii", **fields))
    image.save(tmp_path / "b.nii")
    for loaded in [image, gt.load_image(tmp_path / "b.nii")]:
        np.testing.assert_allclose(loaded.affine, expected, atol=1e-6)
        assert loaded.metadata.get("xyzt_units") == fields.get("xyzt_units")


@pytest.mark.parametrize("affine", [OBLIQUE, OBLIQUE[[2, 0, 1, 3]]], ids=["axial", "sagittal"])
def test_a_slice_keeps_its_place_in_space(affine, tmp_path):
    nib.Nifti1Image(VOLUME[0], affine).to_filename(tmp_path / "a.nii")
    image = gt.load_image(tmp_path / "a.nii")
    assert (image.shape, image.spacing) == ((5, 6), (3, 2))

    halved = gt.Image(VOLUME[0, 1::2], image.affine @ [[2, 0, 1], [0, 1, 0], [0, 0, 1]], image)
    halved.save(tmp_path / "b.nii")
    step = nib.affines.from_matvec(np.diag([2, 1, 1]), [1, 0, 0])
    np.testing.assert_allclose(nib.load(tmp_path / "b.nii").affine, affine @ step, atol=1e-6)


def test_scaled_values_load_as_float32_unless_raw(tmp_path):
    path = written(tmp_path / "a.nii", scl_slope=0.5, scl_inter=-3)
    scaled, raw = gt.load_image(path), gt.load_image(path, raw=True)
    np.testing.assert_array_equal(scaled.tensor.numpy(), VOLUME / np.float32(2) - 3, strict=True)
    np.testing.assert_array_equal(raw.tensor.numpy(), VOLUME, strict=True)
    assert gt.load_image(path, header_only=True).tensor.dtype == "float32"

    for image in [scaled, raw]:
        image.save(tmp_path / "b.nii")
        assert_same(scaled, nib.load(tmp_path / "b.nii"))
    with pytest.raises(ValueError, match="cannot hold the slope"):
        raw.save(tmp_path / "b.tif")
    assert "scl_slope" not in gt.Image(VOLUME > 3, like=raw).metadata


@pytest.mark.parametrize("slope", [0, np.nan, 1])
def test_an_unset_slope_scales_nothing(slope, tmp_path):
    path = written(tmp_path / "a.nii", scl_slope=slope, scl_inter=0)
    np.testing.assert_array_equal(gt.load(path).numpy(), VOLUME, strict=True)


@pytest.mark.parametrize("colours", ["RGB", "RGBA"])
def test_colours_are_the_last_axis(rng, colours, tmp_path):
    array = rng.integers(0, 255, (4, 5, 6, len(colours)), "uint8")
    packed = array.view([(colour, "u1") for colour in colours])[..., 0]
    nib.Nifti1Image(packed, OBLIQUE).to_filename(tmp_path / "a.nii")
    image = gt.load_image(tmp_path / "a.nii")
    np.testing.assert_array_equal(image.tensor.numpy(), array)
    assert image.has_alpha() == (colours == "RGBA")
    image.save(tmp_path / "b.nii")
    np.testing.assert_array_equal(np.asarray(nib.load(tmp_path / "b.nii").dataobj), packed)


def test_metadata_follows_only_where_it_still_holds(tmp_path):
    path = written(tmp_path / "a.nii", intent_code=1002, slice_code=1, slice_duration=0.5)
    image = pickle.loads(pickle.dumps(gt.load_image(path)))
    assert image.has_labels()
    assert gt.Image(VOLUME.astype("uint8"), like=image).has_labels()
    assert not gt.Image(VOLUME / 2, like=image).has_labels()
    assert gt.Image(VOLUME, like=image).metadata["slice_duration"] == 0.5
    assert not {"slice_code", "slice_duration"} & set(gt.Image(VOLUME, np.eye(4), image).metadata)


def test_long_axes_need_version_two(tmp_path):
    image = gt.Image(np.ones((40000, 1, 2), "uint8"), OBLIQUE)
    image.save(tmp_path / "a.nii")
    assert_same(image, nib.Nifti2Image.from_filename(tmp_path / "a.nii"))


@pytest.mark.parametrize(
    "affine",
    [
        np.diag([1e-50, 1, 1, 1]),
        np.diag([1e50, 1, 1, 1]),
        [[1, 1, 0, 0], [1, 1 + 1e-9, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]],
    ],
)
def test_a_matrix_that_float32_would_ruin_needs_version_two(affine, tmp_path):
    gt.Image(np.zeros((2, 2, 2)), affine).save(tmp_path / "a.nii")
    np.testing.assert_array_equal(gt.load_image(tmp_path / "a.nii").affine, affine)


def test_a_matrix_that_cannot_be_loaded_is_not_saved(tmp_path):
    metadata = GLib.Variant("a{sv}", {"plane": GLib.Variant("ad", [0.0] * 16)})
    with pytest.raises(ValueError, match="singular"):
        gt.Image.new(gt.zeros((2, 2)), 2, None, metadata).save(tmp_path / "a.nii")
    assert not list(tmp_path.iterdir())


def test_analyze_pairs_have_only_a_spacing(tmp_path):
    nib.AnalyzeImage(VOLUME, OBLIQUE).to_filename(tmp_path / "a.hdr")
    (tmp_path / "a.img").rename(tmp_path / "a.IMG")
    for name in ["a.hdr", "a.IMG"]:
        image = gt.load_image(tmp_path / name)
        np.testing.assert_array_equal(image.tensor.numpy(), VOLUME)
        np.testing.assert_array_equal(image.affine, np.diag([3, 2, 0.5, 1]))


def test_a_lone_header_can_only_be_described():
    assert gt.load_image(NIBABEL_DATA / "nifti1.hdr", header_only=True).shape == (91, 109, 91)
    with pytest.raises(FileNotFoundError, match=r"nifti1\.img"):
        gt.load_image(NIBABEL_DATA / "nifti1.hdr")


@pytest.mark.parametrize("member_size", [97, 70_000, 10**9])
def test_gzip_of_any_members_with_names_and_padding(rng, member_size, tmp_path):
    array = rng.integers(0, 9999, (60, 60, 50), "int16")
    plain = written(tmp_path / "a.nii", array).read_bytes()
    with (tmp_path / "a.nii.gz").open("wb") as file:
        for start in range(0, len(plain), member_size):
            with gzip.GzipFile("a long name.nii", "wb", 1, file) as member:
                member.write(plain[start : start + member_size])
        file.write(bytes(100))
    np.testing.assert_array_equal(gt.load(tmp_path / "a.nii.gz").numpy(), array)


def test_parallel_gzip_is_one_member(rng, tmp_path):
    noise = rng.integers(0, 255, (128, 128, 100), "uint8", endpoint=True)
    image = gt.Image(np.concatenate([noise, noise // 128], axis=2))
    image.save(tmp_path / "a.nii")
    image.save(tmp_path / "a.nii.gz")
    first_member = zlib.decompressobj(31).decompress((tmp_path / "a.nii.gz").read_bytes())
    assert first_member == (tmp_path / "a.nii").read_bytes()


def test_the_gzip_checksum_is_checked(tmp_path):
    packed = gzip.compress(written(tmp_path / "a.nii").read_bytes())
    (tmp_path / "a.nii.gz").write_bytes(packed[:-8] + struct.pack("I", 1) + packed[-4:])
    with pytest.raises(OSError, match="checksum is wrong"):
        gt.load_image(tmp_path / "a.nii.gz")


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"dim": [3, 30000, 30000, 30000, 1, 1, 1, 1]}, "needs 54000000000352 bytes"),
        ({"dim": [7, *[32767] * 7]}, "header is corrupt"),
        ({"dim": [3, 4, -5, 6, 1, 1, 1, 1]}, "axis 1 has length -5"),
        ({"dim": [9, 4, 5, 6, 1, 1, 1, 1]}, "claims 9 axes"),
        ({"datatype": 32}, "COMPLEX64"),
        ({"vox_offset": np.nan}, "vox_offset"),
        ({"vox_offset": 1e15}, "truncated"),
        ({"magic": b"abc"}, "signature"),
        ({"srow_x": [np.nan] * 4}, "matrix is singular or not finite"),
    ],
)
def test_corrupt_headers_are_named(fields, message, compress, tmp_path):
    path = written(tmp_path / "a.nii", **fields)
    path.write_bytes(compress(path.read_bytes()))
    with pytest.raises(OSError, match=f"a.nii.*{message}"):
        gt.load_image(path)
