"""Writes the first inputs of a fuzzer: seeds.py npy|ply|nii FOLDER"""

import gzip
import pathlib
import struct
import sys

import numpy as np
from gi.repository import GLib

import gtensor as gt

DTYPES = ["bool", "uint8", "int16", "uint32", "int64", "float16", "float32", "float64"]
PLY_HEADER = """ply
format {} 1.0
comment a list, and a face
element vertex 2
property float x
property double y
property list uchar uint64 ids
element face 1
property list uchar int vertex_indices
end_header
"""


def numbers(dtype, *shape):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def write_npy(folder):
    for dtype in DTYPES:
        gt.save(folder / f"{dtype}.npy", numbers(dtype, 2, 3))
    gt.save(folder / "fortran.npy", numbers("int16", 2, 3, 2).T)
    gt.save(folder / "scalar.npy", numbers("float32"))
    (folder / "gzip.npy").write_bytes(gzip.compress((folder / "int16.npy").read_bytes()))


def write_ply(folder):
    for dtype in DTYPES:
        attributes = {"value": numbers(dtype, 2), "row": numbers(dtype, 2, 2)}
        gt.PointCloud(numbers(dtype, 2, 3), attributes).save(folder / f"{dtype}.ply")
    gt.PointCloud(numbers("float32", 4, 2)).save(folder / "flat.ply")
    text = PLY_HEADER.format("ascii") + "0.5 1e3 2 7 8\n-1 nan 2 9 10\n3 0 1 1\n"
    (folder / "text.ply").write_text(text)
    records = 2 * struct.pack(">fdBQ", 1, 2, 1, 3) + struct.pack(">B2i", 2, 0, 1)
    (folder / "big.ply").write_bytes(PLY_HEADER.format("binary_big_endian").encode() + records)


def write_nii(folder):
    extras = {
        "nifti_version": GLib.Variant("i", 2),
        "scl_slope": GLib.Variant("d", 2),
        "descrip": GLib.Variant("s", "a seed"),
        "extensions": GLib.Variant("a(iay)", [(6, b"a comment")]),
        "rgb": GLib.Variant("b", True),
    }
    for dtype in DTYPES:
        gt.Image(numbers(dtype, 2, 3, 2), np.diag([1, -2, 3, 1])).save(folder / f"{dtype}.nii")
    for name, value in extras.items():
        tensor, metadata = numbers("uint8", 2, 2, 2, 3), GLib.Variant("a{sv}", {name: value})
        gt.Image.new(gt.asarray(tensor), 3, None, metadata).save(folder / f"{name}.nii")
    for name in "slice.nii", "slice.nii.gz", "slice.hdr":
        gt.Image(numbers("int16", 3, 2)).save(folder / name)


if __name__ == "__main__":
    corpus = pathlib.Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    {"npy": write_npy, "ply": write_ply, "nii": write_nii}[sys.argv[1]](corpus)
