"""Loading and saving files."""

from __future__ import annotations

import os
from typing import Any

from ._errors import translated
from ._image import Image, PathLike
from ._library import Gtensor
from ._tensor import ArrayLike, Tensor, as_tensor

__all__ = ["load", "load_image", "save"]


def _flags(**chosen: bool) -> Any:
    flags = Gtensor.LoadFlags.DEFAULT
    for name, value in chosen.items():
        if value:
            flags |= getattr(Gtensor.LoadFlags, name.upper())
    return flags


@translated
def load_image(
    path: PathLike, *, raw: bool = False, mmap: bool = False, header_only: bool = False
) -> Image:
    """Loads a NIfTI, PNG, JPEG, TIFF or .npy file.

    `raw` keeps a scaled NIfTI file's stored values. `mmap` maps a plain .nii or .npy read-only.
    With `header_only`, the tensor has its shape and dtype but no elements.
    """
    return Gtensor.Image.load(os.fspath(path), _flags(raw=raw, mmap=mmap, header_only=header_only))


@translated
def load(path: PathLike, mmap: bool = False) -> Tensor:
    """Loads a .npy file, or the samples of an image. `mmap` maps it read-only where it can."""
    return Gtensor.Tensor.load(os.fspath(path), _flags(mmap=mmap))


@translated
def save(path: PathLike, tensor: ArrayLike) -> None:
    """Saves an array from any device as .npy, or as the image format that the name ends in."""
    (tensor if isinstance(tensor, Image) else as_tensor(tensor)).save(os.fspath(path))
