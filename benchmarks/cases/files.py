"""Loading each format beside its usual Python reader, and the command as a whole process.

Files are in the page cache. These cases do not depend on the device.
"""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import gtensor as gt

from ..harness import Job, Peer, case

BRAIN = Path("/usr/share/mricron/templates/ch2.nii.gz")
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
    """Six megapixels with a photograph's detail."""
    import PIL.Image
    import skimage.data

    return PIL.Image.fromarray(np.tile(skimage.data.coffee(), (5, 5, 1)))


def read_nibabel(path: Path) -> Any:
    import nibabel

    return np.asarray(nibabel.load(path, mmap=False).dataobj)


def read_pillow(path: Path) -> Any:
    import PIL.Image

    return np.asarray(PIL.Image.open(path))


def read_tifffile(path: Path) -> Any:
    import tifffile

    return tifffile.imread(path)


def loading(path: Path, readers: dict[str, Callable[[Path], Any]], load: Any = gt.load) -> Job:
    def peer(read: Callable[[Path], Any]) -> Peer:
        read(path)
        return Peer(lambda: read(path))

    peers = {name: functools.partial(peer, read) for name, read in readers.items()}
    return Job(lambda: load(path), peers, 2 * load(path).numpy().nbytes)


@case("load .nii.gz, 7 M voxels", cpu=1)
def compressed_nifti(device: str) -> Job:
    return loading(BRAIN, {"nibabel": read_nibabel})


@case("load .nii, 7 M float32", cpu=1)
def plain_nifti(device: str) -> Job:
    gt.save(scratch("a.nii"), gt.load(BRAIN).astype("float32"))
    return loading(scratch("a.nii"), {"nibabel": read_nibabel})


@case("load .npy, 7 M float32", cpu=1)
def npy(device: str) -> Job:
    gt.save(scratch("a.npy"), gt.load(BRAIN).astype("float32"))
    return loading(scratch("a.npy"), {"NumPy": np.load})


def picture_case(name: str, kind: str, make: Callable[[], Any]) -> None:
    @case(f"load {kind}", cpu=1)
    def set_up(device: str) -> Job:
        make().save(scratch(name))
        return loading(scratch(name), {"Pillow": read_pillow})


picture_case("a.png", "PNG, 6 MP RGB", photo)
picture_case("grey.png", "PNG, 0.2 MP grey", lambda: photo().crop((0, 0, 600, 400)).convert("L"))
picture_case(
    "flat.png", "PNG, 6 MP grey, flat", lambda: photo().convert("L").point(lambda v: v & 128)
)
picture_case("a.jpg", "JPEG, 6 MP RGB", photo)


def tiff_case(kind: str, **options: Any) -> None:
    @case(f"load TIFF, 181 pages, {kind}", cpu=1)
    def set_up(device: str) -> Job:
        import tifffile

        tifffile.imwrite(scratch("a.tif"), gt.load(BRAIN).astype("uint16").numpy(), **options)
        return loading(scratch("a.tif"), {"tifffile": read_tifffile})


tiff_case("plain")
tiff_case("deflate", compression="zlib")


def ply_case(encoding: str, count: int) -> None:
    @case(f"load PLY, {count / 1e6:g} M points, {encoding}", cpu=1)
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


def process(*arguments: Any, result: Path) -> Path:
    result.unlink(missing_ok=True)
    subprocess.run([str(argument) for argument in arguments], check=True)
    return result


def command_case(order: int, spacing: float) -> None:
    @case(f"gtensor resample, .nii.gz to {spacing} mm, order {order}, whole process", cpu=5)
    def set_up(device: str) -> Job:
        built = Path(os.environ.get("GTENSOR_BUILD_DIR", "")) / "gtensor" / "cli" / "gtensor"
        command = built if built.exists() else shutil.which("gtensor")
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
            return Saved(process(command, "resample", BRAIN, ours, *options, result=ours))

        return Job(run, {"SimpleITK": simpleitk}, 0, tolerance=0.01, outliers=0.01)


class Saved:
    """A file that is read only when results are compared, outside the timing."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return gt.load(self.path).numpy()


command_case(1, 0.7)
command_case(3, 0.7)
