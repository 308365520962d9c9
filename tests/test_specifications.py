"""Corners of the NIfTI, NPY and DLPack specifications that the usual writers never reach."""

import struct

import nibabel as nib
import numpy as np
import pytest
from support import dlpack_address

import gtensor as gt

VOLUME = np.arange(120, dtype="int16").reshape(4, 5, 6)


@pytest.mark.parametrize("offset", [0, 1, 100, 348, 351])
def test_nifti_data_never_starts_before_byte_352(offset, tmp_path):
    contents = bytearray(nib.Nifti1Image(VOLUME, np.eye(4)).to_bytes())
    struct.pack_into("f", contents, 108, offset)
    (tmp_path / "a.nii").write_bytes(contents)
    np.testing.assert_array_equal(gt.load(tmp_path / "a.nii"), VOLUME)


@pytest.mark.parametrize("claimed", [32, 1 << 30])
def test_nifti_extension_past_the_end_of_a_header_is_ignored(claimed, tmp_path):
    nib.Nifti1Pair(VOLUME, np.eye(4)).to_filename(tmp_path / "a.hdr")
    header = (tmp_path / "a.hdr").read_bytes()[:348]
    extensions = struct.pack("iii8sii8s", 1, 16, 6, b"is whole", claimed, 6, b"is short")
    (tmp_path / "a.hdr").write_bytes(header + extensions)
    image = gt.load_image(tmp_path / "a.hdr")
    np.testing.assert_array_equal(image, VOLUME)
    assert image.metadata["extensions"] == ((6, b"is whole"),)


@pytest.mark.parametrize("descr", ["float32", "uint8", "bool", "?", "|B", ">h", "<i", "q", "<d"])
def test_npy_takes_any_literal_and_plain_dtype_name(descr, tmp_path):
    header = f"{{'shape':\t(2,\n\t3),\n'fortran_order'\t:\nFalse, 'descr':\t'{descr}'}}\n".encode()
    elements = np.arange(6).astype(descr).tobytes()
    path = tmp_path / "a.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + elements)
    assert gt.load(path).dtype.name == np.load(path).dtype.name
    np.testing.assert_array_equal(gt.load(path), np.load(path))


def test_dlpack_gives_an_empty_tensor_no_address(device):
    capsule = gt.zeros((0, 3), device=device).__dlpack__()
    assert dlpack_address(capsule).value is None


def test_dlpack_refuses_a_stream_that_is_no_handle(device):
    with pytest.raises(ValueError, match="stream"):
        gt.zeros(2, device=device).__dlpack__(stream=-2)


@pytest.mark.unsanitized
def test_a_lazily_negated_tensor_is_not_read_with_the_wrong_sign():
    torch = pytest.importorskip("torch")
    with pytest.raises(RuntimeError, match="resolve_neg"):
        gt.asarray(torch.tensor([1 + 2j]).conj().imag)
