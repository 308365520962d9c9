"""Inputs on a device, and jobs that are one expression in each library."""

from __future__ import annotations

import functools
import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import gtensor as gt

from ..harness import Job, Peer

Array = np.ndarray[Any, Any]
Operation = Callable[..., Any]

MATRIX, PICTURE = (3001, 3331), (2000, 3000, 3)

TEMPLATES = Path("/usr/share/mricron/templates")
BRAIN, ATLAS = TEMPLATES / "ch2.nii.gz", TEMPLATES / "aal.nii.gz"
BUILD = Path(os.environ.get("GTENSOR_BUILD_DIR", "build"))
COMMAND = BUILD / "gtensor" / "cli" / "gtensor"


def scale(device: str) -> int:
    """How many times larger inputs are than on the CPU."""
    return 1 if device == "cpu" else 5


def generator(seed: int = 0) -> np.random.Generator:
    return np.random.default_rng(seed)


@functools.lru_cache(maxsize=3)
def _noise(device: str, size: int, dtype: str, seed: int) -> gt.Tensor:
    if np.dtype(dtype).kind == "f":
        values = generator(seed).random(size, "float32")
    else:
        values = generator(seed).bit_generator.random_raw(size // 8 + 1).view("uint8")[:size]
    return gt.asarray(values, device=device).astype(dtype)


def noise(device: str, shape: tuple[int, ...], dtype: str = "float32", seed: int = 0) -> gt.Tensor:
    """Floats from 0 to 1, or integers from 0 to 255. The first axis is scaled for the device."""
    shape = (shape[0] * scale(device), *shape[1:])
    return _noise(device, int(np.prod(shape)), dtype, seed).reshape(shape)


@functools.cache
def photo() -> Any:
    """Six megapixels with a photograph's detail."""
    import skimage.data

    return np.tile(skimage.data.coffee(), (5, 5, 1))


@functools.lru_cache(maxsize=1)
def brain(device: str) -> gt.Tensor:
    """An MRI of 7 M uint8 voxels, row-major."""
    volume = gt.load(BRAIN).transpose().numpy()
    return gt.asarray(np.tile(volume, (scale(device), 1, 1)), device=device)


def vips_image(pyvips: Any, array: Any) -> Any:
    pyvips.cache_set_max(0)  # or it would remember results
    return pyvips.Image.new_from_array(array)


def job(
    device: str,
    arrays: list[Any],
    traffic: int,
    ours: Operation,
    *,
    view: Operation = lambda *tensors: tensors,
    numpy: Operation | None = None,
    torch: Operation | None = None,
    opencv: Operation | None = None,
    vips: Operation | None = None,
    **agreement: Any,
) -> Job:
    """Each operation takes its library, then a `view` of its own copy of the arrays.

    CuPy runs `numpy`.
    """

    def copies() -> Any:
        return view(*(gt.asarray(array, device=device).copy() for array in arrays))

    def peer(module: str, operation: Operation) -> Peer:
        library = importlib.import_module(module)
        own = [getattr(library, "from_dlpack", np.asarray)(tensor) for tensor in copies()]
        if module == "pyvips":
            own = [vips_image(library, array) for array in own]
        return Peer(lambda: operation(library, *own))

    contenders = {"PyTorch": ("torch", torch), "CuPy": ("cupy", numpy)}
    if device == "cpu":
        contenders = {
            "NumPy": ("numpy", numpy),
            "PyTorch": ("torch", torch),
            "OpenCV": ("cv2", opencv),
            "libvips": ("pyvips", vips),
        }
    peers = {name: functools.partial(peer, *how) for name, how in contenders.items() if how[1]}
    tensors = copies()
    return Job(lambda: ours(gt, *tensors), peers, int(traffic), **agreement)


def same_job(
    device: str, arrays: list[Any], traffic: int, operation: Operation, **others: Any
) -> Job:
    """A job that gtensor, NumPy and PyTorch spell alike."""
    peers = {"numpy": operation, "torch": operation}
    return job(device, arrays, traffic, operation, **peers | others)


def nbytes(*tensors: gt.Tensor) -> int:
    return sum(tensor.size * tensor.dtype.itemsize for tensor in tensors)


# Views of a picture or a matrix, and the share of its memory that reading one touches.
VIEWS: dict[str, tuple[Operation, float]] = {
    "a crop": (lambda x: [x[1:-2, 3:-4]], 1),
    "every other row and column": (lambda x: [x[::2, ::2]], 0.5),
    "a transposed view": (lambda x: [x.transpose(1, 0, *range(2, x.ndim))], 1),
}
