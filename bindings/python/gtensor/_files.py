"""Loading and saving files."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ._errors import translated
from ._image import Image, PathLike
from ._library import Gtensor, extends
from ._tensor import ArrayLike, Tensor, as_tensor

__all__ = ["PointCloud", "load", "load_image", "load_points", "save"]

# C lets threads share a cloud only while none sets an attribute. Saving works on a copy.
_attribute_lock = threading.RLock()


@extends(Gtensor.PointCloud)
class PointCloud:
    """(N, 3) or (N, 2) points, and attributes that each have a value or row for every point."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    _save = Gtensor.PointCloud.save
    _set_attribute = Gtensor.PointCloud.set_attribute

    @staticmethod
    @translated
    def __new__(
        cls: type, points: ArrayLike, attributes: Mapping[str, ArrayLike] | None = None
    ) -> Any:
        return Gtensor.PointCloud.new(as_tensor(points))

    def __init__(
        self, points: ArrayLike, attributes: Mapping[str, ArrayLike] | None = None
    ) -> None:
        for name, values in (attributes or {}).items():
            self.set_attribute(name, values)

    @property
    def points(self) -> Tensor:
        """The positions, a row for each point."""
        return self.get_points()

    @property
    def attributes(self) -> Mapping[str, Tensor]:
        """The attributes by name, in the file's order. `set_attribute` changes them."""
        with _attribute_lock:
            names = self.get_attribute_names()
            return MappingProxyType({name: self.get_attribute(name) for name in names})

    @translated
    def set_attribute(self, name: str, values: ArrayLike) -> None:
        """Adds or replaces an attribute, whose name is one word."""
        tensor = as_tensor(values)
        with _attribute_lock:
            self._set_attribute(name, tensor)

    @translated
    def save(self, path: PathLike) -> None:
        """Writes binary PLY, and replaces an old file only when done."""
        PointCloud(self.points, self.attributes)._save(os.fspath(path))

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"PointCloud({len(self)} points, attributes={list(self.attributes)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.points, dict(self.attributes))


def _unpickle(points: Tensor, attributes: dict[str, Tensor]) -> PointCloud:
    return PointCloud(points, attributes)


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
def load_points(path: PathLike) -> PointCloud:
    """Loads the vertices of a PLY file, text or binary."""
    return Gtensor.PointCloud.load(os.fspath(path), _flags())


@translated
def load(path: PathLike, mmap: bool = False) -> Tensor:
    """Loads a .npy file, or the samples of an image. `mmap` maps it read-only where it can."""
    return Gtensor.Tensor.load(os.fspath(path), _flags(mmap=mmap))


@translated
def save(path: PathLike, tensor: ArrayLike) -> None:
    """Saves an array from any device as .npy, or as the image format that the name ends in."""
    (tensor if isinstance(tensor, Image) else as_tensor(tensor)).save(os.fspath(path))
