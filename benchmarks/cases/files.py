"""Loading and saving each format beside its usual libraries, and the command as a whole process.

Files are in the page cache.
"""

from __future__ import annotations

import functools
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import gtensor as gt

from ..harness import Job, Peer, case, sweep
from . import _arrays
from ._arrays import ATLAS, BRAIN, COMMAND, vips_image

POINTS = 2_000_000

SIMPLEITK_RESAMPLE = """
import sys
import SimpleITK as sitk

source, target, spacing, order = sys.argv[1:3] + [float(sys.argv[3]), sys.argv[4]]
image = sitk.ReadImage(source)
size = [round(n * old / spacing) for n, old in zip(image.GetSize(), image.GetSpacing())]
first = [
    (n - 1) / 2 - (m - 1) / 2 * spacing / old
    for n, m, old in zip(image.GetSize(), size, image.GetSpacing())
]
origin = image.TransformContinuousIndexToPhysicalPoint(first)
kind = sitk.sitkLinear if order == "1" else sitk.sitkBSpline
grid = origin, [spacing] * 3, image.GetDirection()
sitk.WriteImage(sitk.Resample(image, size, sitk.Transform(), kind, *grid), target)
"""


@functools.cache
def folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def scratch(name: str) -> Path:
    return Path(folder().name) / name


def photo() -> Any:
    import PIL.Image

    return PIL.Image.fromarray(_arrays.photo())


def read_nibabel(path: Path) -> Any:
    import nibabel

    return np.asarray(nibabel.load(path, mmap=False).dataobj)


def read_pillow(path: Path) -> Any:
    import PIL.Image

    picture = PIL.Image.open(path)
    return np.asarray(picture.convert("RGB") if picture.mode == "P" else picture)


def read_opencv(path: Path) -> Any:
    import cv2

    is_grey = read_header(path).tensor.ndim == 2
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED if is_grey else cv2.IMREAD_COLOR_RGB)


def read_vips(path: Path) -> Any:
    import pyvips

    pyvips.cache_set_max(0)
    return pyvips.Image.new_from_file(path, access="sequential").numpy()


@functools.cache
def read_header(path: Path) -> gt.Image:
    return gt.load_image(path, header_only=True)


def read_tifffile(path: Path) -> Any:
    import tifffile

    return tifffile.imread(path)


def loading(path: Path, readers: dict[str, Callable[[Path], Any]], load: Any = gt.load) -> Job:
    def peer(read: Callable[[Path], Any]) -> Peer:
        read(path)
        return Peer(lambda: read(path))

    peers = {name: functools.partial(peer, read) for name, read in readers.items()}
    return Job(lambda: load(path), peers, 2 * load(path).numpy().nbytes)


@sweep("load: .nii.gz, 7 M voxels", only="cpu")
def compressed_nifti(device: str) -> Job:
    return loading(BRAIN, {"nibabel": read_nibabel})


@sweep("load: .nii, 7 M float32", only="cpu")
def plain_nifti(device: str) -> Job:
    gt.save(scratch("a.nii"), gt.load(BRAIN).astype("float32"))
    return loading(scratch("a.nii"), {"nibabel": read_nibabel})


@sweep("load: .npy, 7 M float32", only="cpu")
def npy(device: str) -> Job:
    gt.save(scratch("a.npy"), gt.load(BRAIN).astype("float32"))
    return loading(scratch("a.npy"), {"NumPy": np.load})


def picture_case(name: str, kind: str, make: Callable[[], Any]) -> None:
    @sweep(f"load: {kind}", only="cpu")
    def set_up(device: str) -> Job:
        picture = make()
        picture.save(scratch(name), compress_level=3)
        readers = {"Pillow": read_pillow, "OpenCV": read_opencv, "libvips": read_vips}
        job = loading(scratch(name), readers)
        if picture.mode == "1":
            job.compared = lambda pixels: pixels != 0
        return job


picture_case("a.png", "PNG, 6 MP RGB", photo)
picture_case("grey.png", "PNG, 0.2 MP grey", lambda: photo().crop((0, 0, 600, 400)).convert("L"))
picture_case(
    "flat.png", "PNG, 6 MP grey, flat", lambda: photo().convert("L").point(lambda v: v & 128)
)
picture_case("palette.png", "PNG, 6 MP with a palette", lambda: photo().quantize(256, method=2))
picture_case("bits.png", "PNG, 6 MP of 1 bit", lambda: photo().convert("1"))
picture_case("a.jpg", "JPEG, 6 MP RGB", photo)


def tiff_case(kind: str, **options: Any) -> None:
    @sweep(f"load: TIFF, 181 pages, {kind}", only="cpu")
    def set_up(device: str) -> Job:
        import tifffile

        tifffile.imwrite(scratch("a.tif"), gt.load(BRAIN).astype("uint16").numpy(), **options)
        return loading(scratch("a.tif"), {"tifffile": read_tifffile})


tiff_case("plain")
tiff_case("deflate", compression="zlib")


def ply_case(encoding: str, count: int) -> None:
    @sweep(f"load: PLY, {count / 1e6:g} M points, {encoding}", only="cpu")
    def set_up(device: str) -> Job:
        values = np.random.default_rng(0).integers(-(10**5), 10**5, (count, 4)).astype("f4") / 64
        names = "".join(f"property float {name}\n" for name in ["x", "y", "z", "intensity"])
        header = f"ply\nformat {encoding} 1.0\nelement vertex {count}\n{names}end_header\n"
        with scratch("a.ply").open("wb") as file:
            file.write(header.encode())
            np.savetxt(file, values, "%.6f") if encoding == "ascii" else values.tofile(file)

        def read_numpy(path: Path) -> Any:
            if encoding == "ascii":
                return np.loadtxt(path, "f4", skiprows=header.count("\n"))[:, :3]
            return np.fromfile(path, "f4", offset=len(header)).reshape(-1, 4)[:, :3].copy()

        def read_plyfile(path: Path) -> Any:
            import plyfile

            vertices = plyfile.PlyData.read(path)["vertex"]
            return np.stack([vertices[axis] for axis in "xyz"], 1)

        readers = {"NumPy": read_numpy, "plyfile": read_plyfile}
        return loading(scratch("a.ply"), readers, lambda path: gt.load_points(path).points)


ply_case("binary_little_endian", POINTS)
ply_case("ascii", POINTS // 10)


def write_pillow(path: Path, pixels: Any) -> None:
    import PIL.Image

    PIL.Image.fromarray(pixels).save(path, quality=95, subsampling=0, compress_level=1)


def write_opencv(path: Path, pixels: Any) -> None:
    import cv2

    whole_chroma = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    options = whole_chroma if path.suffix == ".jpg" else []
    cv2.imwrite(str(path), cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)


def write_vips(path: Path, pixels: Any) -> None:
    import pyvips

    options = {"Q": 95} if path.suffix == ".jpg" else {"compression": 1}
    vips_image(pyvips, pixels).write_to_file(path, **options)


def write_simpleitk(path: Path, volume: Any) -> None:
    import SimpleITK

    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(volume.T), path)


def anew(path: Path) -> Path:
    """Before it replaces a file, gtensor waits for the disk, which the peers do not."""
    path.unlink(missing_ok=True)
    return path


def saving_case(kind: str, suffix: str, make: Callable[[], Any], **writers: Any) -> None:
    @sweep(f"save: {kind}", only="cpu")
    def set_up(device: str) -> Job:
        array, ours, theirs = make(), scratch(f"ours{suffix}"), scratch(f"theirs{suffix}")

        def peer(write: Any) -> Peer:
            write(theirs, array[:8])
            return Peer(lambda: write(anew(theirs), array), lambda _: gt.load(theirs))

        peers = {name: functools.partial(peer, write) for name, write in writers.items()}
        tolerance = 0.1 if suffix == ".jpg" else 0
        return Job(
            lambda: gt.save(anew(ours), array),
            peers,
            array.nbytes,
            tolerance,
            1e-3,
            result=lambda _: gt.load(ours),
        )


PICTURE_WRITERS = {"Pillow": write_pillow, "OpenCV": write_opencv, "libvips": write_vips}
saving_case("PNG, 6 MP RGB", ".png", _arrays.photo, **PICTURE_WRITERS)
saving_case("JPEG, 6 MP RGB", ".jpg", _arrays.photo, **PICTURE_WRITERS)
saving_case(".npy, 6 MP RGB", ".npy", _arrays.photo, NumPy=np.save)
saving_case(".nii.gz, an MRI", ".nii.gz", lambda: gt.load(BRAIN).numpy(), SimpleITK=write_simpleitk)
saving_case(".nii.gz, labels", ".nii.gz", lambda: gt.load(ATLAS).numpy(), SimpleITK=write_simpleitk)


def process(*arguments: Any, result: Path) -> Path:
    anew(result)
    subprocess.run([str(argument) for argument in arguments], check=True)
    return result


def command_case(order: int, spacing: float) -> None:
    @case(f"gtensor resample, .nii.gz to {spacing} mm, order {order}, whole process", "cpu", cpu=5)
    def set_up(device: str) -> Job:
        read_header(BRAIN)
        ours, theirs = scratch("ours.nii.gz"), scratch("theirs.nii.gz")
        options = [f"--spacing={spacing}", f"--order={order}", f"--device={device}"]

        def simpleitk() -> Peer:
            import SimpleITK  # noqa: F401

            script = [sys.executable, "-c", SIMPLEITK_RESAMPLE, BRAIN, theirs, spacing, order]
            return Peer(lambda: process(*script, result=theirs), size_check)

        def size_check(path: Path) -> Any:
            assert ours.stat().st_size <= 1.15 * path.stat().st_size
            return gt.load(path)

        def run() -> Any:
            return process(COMMAND, "resample", BRAIN, ours, *options, result=ours)

        return Job(run, {"SimpleITK": simpleitk}, 0, tolerance=0.01, outliers=0.01, result=gt.load)


command_case(1, 0.7)
command_case(3, 0.7)
