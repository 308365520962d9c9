"""Images: tensors with a place in the world."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from gi.repository import GLib

from ._device import DeviceLike
from ._device import device as find_device
from ._errors import fail, translated
from ._library import Gtensor, extends
from ._tensor import ArrayLike, Tensor, as_optional, as_tensor

if TYPE_CHECKING:
    import numpy as np

    from ._resample import Resampling as _AddedElsewhere
else:
    _AddedElsewhere = object

__all__ = ["Image"]

PathLike = str | bytes | os.PathLike[str] | os.PathLike[bytes]


@extends(Gtensor.Image)
class Image(_AddedElsewhere):
    """A tensor whose first two or three axes are spatial, with its matrix and file metadata.

    `affine` maps an index to the world, and is the identity by default. `like` lends its matrix
    and metadata. With none of the three options, two axes are a picture, as is (height, width,
    3 or 4) of uint8 or uint16, and anything else is a volume.
    """

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    _save = Gtensor.Image.save
    _to = Gtensor.Image.to

    @staticmethod
    @translated
    def __new__(
        cls: type,
        tensor: ArrayLike,
        affine: ArrayLike | None = None,
        like: Image | None = None,
        spatial_dims: int | None = None,
    ) -> Any:
        matrix = as_optional(affine)
        if like is None:
            return Gtensor.Image.new(as_tensor(tensor), spatial_dims or 0, matrix, None)
        if not isinstance(like, Image):
            raise fail(Gtensor.Error.TYPE, f"like must be an Image, not {type(like).__name__}")
        if spatial_dims not in (None, like.spatial_dims):
            message = f"spatial_dims is {spatial_dims}, but like has {like.spatial_dims}"
            raise fail(Gtensor.Error.VALUE, message)
        return Gtensor.Image.new_like(like, as_tensor(tensor), matrix)

    def __init__(
        self,
        tensor: ArrayLike,
        affine: ArrayLike | None = None,
        like: Image | None = None,
        spatial_dims: int | None = None,
    ) -> None:
        """The image is complete once `__new__` returns it."""

    @property
    def tensor(self) -> Tensor:
        """The samples."""
        return self.get_tensor()

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis, channels included."""
        return self.tensor.shape

    @property
    def spatial_dims(self) -> int:
        """How many of the first axes are spatial: 2 or 3."""
        return self.get_spatial_dims()

    @property
    def affine(self) -> np.ndarray[Any, Any]:
        """A copy of the homogeneous matrix from index to world."""
        return self.get_affine().numpy()

    @property
    def spacing(self) -> tuple[float, ...]:
        """The distance between samples along each spatial axis."""
        return tuple(self.get_spacing())

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of what the file said besides samples and geometry."""
        return _unpack(self.get_metadata())

    @translated
    def to(self, device: DeviceLike) -> Image:
        """The image on `device`. It shares the samples if they are there already."""
        return self._to(find_device(device))

    @translated
    def save(self, path: PathLike) -> None:
        """Writes the format that the name ends in, and replaces an old file only when done."""
        self._save(os.fspath(path))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self.tensor.__array__(dtype, copy)

    def __repr__(self) -> str:
        tensor = self.tensor
        spacing = ", ".join(f"{step:g}" for step in self.spacing)
        return (
            f"Image(shape={tensor.shape}, dtype={tensor.dtype}, spacing=({spacing}), "
            f"device={tensor.device})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        metadata = self.get_metadata().get_data_as_bytes().get_data()
        return _unpickle, (self.tensor, self.affine, metadata)

    def __copy__(self) -> Image:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Image:
        return Image(self.tensor.copy(), like=self)


def _unpack(variant: Any) -> Any:
    """Like `variant.unpack()`, which would make a list of numbers out of bytes."""
    kind = variant.get_type_string()
    if kind == "ay":
        return variant.get_data_as_bytes().get_data()
    if not variant.is_container():
        return variant.unpack()
    parts = [_unpack(variant.get_child_value(i)) for i in range(variant.n_children())]
    return parts[0] if kind == "v" else dict(parts) if kind == "a{sv}" else tuple(parts)


def _unpickle(tensor: Tensor, affine: ArrayLike, metadata: bytes) -> Image:
    variant = GLib.Variant.new_from_bytes(GLib.VariantType("a{sv}"), GLib.Bytes(metadata), False)
    return Gtensor.Image.new(tensor, 0, as_tensor(affine), variant)
