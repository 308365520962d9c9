"""The tensor class, and the conversion of other libraries' arrays to it."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, SupportsIndex

from . import _exchange
from ._device import Device, DeviceLike
from ._device import device as find_device
from ._errors import fail, translated
from ._library import Gtensor, dtype_name, extends

if TYPE_CHECKING:
    import numpy as np

    from ._compare import TensorOperators
    from ._index import TensorBrackets

    class _AddedElsewhere(TensorOperators, TensorBrackets):
        """Shows type checkers what other modules add with `extends`."""

else:
    _AddedElsewhere = object

__all__ = ["Tensor", "asarray", "zeros"]

ArrayLike = Any
DtypeLike = Any
ShapeLike = SupportsIndex | Sequence[SupportsIndex]

_DLPACK_VERSION = (1, 0)
_DLPACK_CPU = 1
_DLPACK_CUDA = 2
_DLPACK_GPUS = (_DLPACK_CUDA, 13)
_LEGACY_DEFAULT_STREAM = 1
_MAX_RANK = Gtensor.MAX_RANK


def as_dtype(dtype: DtypeLike) -> Any:
    """The Gtensor.Dtype for a name, or for a NumPy or PyTorch dtype."""
    try:
        return getattr(Gtensor.Dtype, dtype_name(dtype).upper())
    except (AttributeError, TypeError):
        message = f"gtensor has no dtype {dtype!r}: choose from bool, (u)int8-64, float16-64"
        raise fail(Gtensor.Error.TYPE, message) from None


def as_shape(shape: ShapeLike) -> list[int]:
    """A length, or a sequence of lengths, as a list that C can take."""
    lengths: Any = shape if hasattr(shape, "__len__") else [shape]
    integers = [operator.index(length) for length in lengths]
    if integers and not -(2**63) <= min(integers) <= max(integers) < 2**63:
        raise fail(Gtensor.Error.MEMORY, f"shape {tuple(integers)} is too large for any memory")
    return integers


def _as_arguments(arguments: tuple[Any, ...]) -> list[int]:
    """Accepts f(2, 3) as well as f((2, 3))."""
    return as_shape(arguments[0] if len(arguments) == 1 else arguments)


@functools.cache
def _numpy_dtype(dtype: Any) -> np.dtype[Any]:
    import numpy as np

    return np.dtype(dtype_name(dtype))


@extends(Gtensor.Tensor)
class Tensor(_AddedElsewhere):
    """A strided view of memory on a CPU or GPU. Make one with `asarray` or `zeros`."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    _astype = Gtensor.Tensor.astype
    _broadcast_to = Gtensor.Tensor.broadcast_to
    _copy = Gtensor.Tensor.copy
    _reshape = Gtensor.Tensor.reshape
    _to = Gtensor.Tensor.to
    _transpose = Gtensor.Tensor.transpose

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self.get_shape())

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self.get_rank()

    @property
    def size(self) -> int:
        """The number of elements."""
        return self.get_size()

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements, as a NumPy dtype."""
        return _numpy_dtype(self.get_dtype())

    @property
    def device(self) -> Device:
        """Where the elements are."""
        return self.get_device()

    @translated
    def to(self, device: DeviceLike) -> Tensor:
        """The tensor on `device`: a view if it is there already, otherwise a copy."""
        return self._to(find_device(device))

    @translated
    def astype(self, dtype: DtypeLike) -> Tensor:
        """A copy of another dtype. Casts to integers truncate and saturate; NaN gives 0."""
        return self._astype(as_dtype(dtype))

    @translated
    def copy(self) -> Tensor:
        """A contiguous copy on the same device."""
        return self._copy()

    @translated
    def transpose(self, *axes: Any) -> Tensor:
        """A view with the axes in the given order, or reversed."""
        return self._transpose([] if axes and axes[0] is None else _as_arguments(axes))

    @translated
    def reshape(self, *shape: Any) -> Tensor:
        """The elements in another shape, in which one length may be -1. A view if possible."""
        return self._reshape(_as_arguments(shape))

    @translated
    def broadcast_to(self, shape: ShapeLike) -> Tensor:
        """A view that repeats the tensor along new leading axes and axes of length 1."""
        return self._broadcast_to(as_shape(shape))

    @translated
    def numpy(self) -> np.ndarray[Any, Any]:
        """The elements as a NumPy array, which shares them if they are on the CPU."""
        import numpy as np

        host = self._to(Gtensor.Device.get_cpu())
        dtype = host.dtype
        if host.size == 0:
            return np.empty(host.shape, dtype)

        # The array holds this private view, so releasing the tensor cannot pull its memory away.
        interface = {
            "version": 3,
            "shape": host.shape,
            "typestr": dtype.str,
            "strides": tuple(stride * dtype.itemsize for stride in host.get_strides()),
            "data": (_exchange.data_address(host.__gpointer__), host.dup_buffer().is_readonly()),
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface, tensor=host))

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return self.numpy().tolist()

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self.size != 1:
            raise fail(Gtensor.Error.VALUE, f"a tensor of shape {self.shape} is not one value")
        return self.numpy().item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        converts = dtype is not None and dtype != self.dtype
        if copy is False and (converts or self.device != "cpu"):
            raise fail(
                Gtensor.Error.VALUE, f"this array needs a copy of the tensor on {self.device}"
            )
        return self.numpy().astype(dtype if converts else self.dtype, copy=bool(copy))

    def __dlpack_device__(self) -> tuple[int, int]:
        _, _, index = self.device.name.partition(":")
        return (_DLPACK_CUDA, int(index)) if index else (_DLPACK_CPU, 0)

    @translated
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        versioned = max_version is not None and max_version[0] >= _DLPACK_VERSION[0]
        exported = self._for_export(versioned, dl_device, copy)
        stream = _LEGACY_DEFAULT_STREAM if stream is None else stream
        return _exchange.to_capsule(exported.__gpointer__, versioned, exported is not self, stream)

    def _for_export(
        self, versioned: bool, place: tuple[int, int] | None, copy: bool | None
    ) -> Tensor:
        if place is not None and tuple(place) != self.__dlpack_device__():
            if copy is False or place[0] not in (_DLPACK_CPU, _DLPACK_CUDA):
                raise BufferError(
                    f"cannot share a tensor on {self.device} with DLPack device {place}"
                )
            return self.to("cpu" if place[0] == _DLPACK_CPU else f"cuda:{place[1]}")

        # PyTorch aborts on a negative stride, and an old consumer would write to read-only memory.
        backwards = min(self.get_strides(), default=0) < 0
        unsafe = backwards or (not versioned and self.dup_buffer().is_readonly())
        if unsafe and copy is False:
            kind = "with a negative stride" if backwards else "that is read-only"
            raise BufferError(f"a tensor {kind} can only be exported as a copy")
        return self.copy() if unsafe or copy else self

    def __len__(self) -> int:
        if self.ndim == 0:
            raise fail(Gtensor.Error.TYPE, "a tensor with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self.select(0, index) for index in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __repr__(self) -> str:
        import numpy as np

        details = f"shape={self.shape}, dtype={self.dtype}, device={self.device}"
        if self.is_released():
            return f"Tensor(released, {details})"
        return (
            f"Tensor({np.array2string(self.numpy(), separator=', ', prefix='Tensor(')}, {details})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.numpy(), self.device.name)


def _unpickle(array: np.ndarray[Any, Any], device: str) -> Tensor:
    """Stored tensors open on the CPU where their GPU is missing."""
    tensor = asarray(array)
    return tensor.to(device) if device != "cpu" and device in Gtensor.Device.list() else tensor


def _from_dlpack(array: Any) -> Tensor:
    # CuPy exports a negative stride as a huge positive one.
    for axis, stride in enumerate(getattr(array, "strides", None) or ()):
        if stride < 0 and array.shape[axis] > 1 and array.size > 0:
            forwards = _from_dlpack(array[(slice(None),) * axis + (slice(None, None, -1),)])
            return forwards.slice(axis, -1, -1 - array.shape[axis], -1)

    kind, index = array.__dlpack_device__()
    options = {}
    if kind in _DLPACK_GPUS:
        options["stream"] = find_device(f"cuda:{index}").get_stream() or _LEGACY_DEFAULT_STREAM
    try:
        capsule = array.__dlpack__(max_version=_DLPACK_VERSION, **options)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = array.__dlpack__(**options)
    return _exchange.from_capsule(capsule)


def _shared(array: ArrayLike) -> Tensor | None:
    """A tensor of the same memory, if there can be one."""
    tensor = _exchange.from_buffer(array)
    # The only NumPy arrays that get this far are those that DLPack cannot describe either.
    if tensor is None and hasattr(array, "__dlpack__") and not hasattr(array, "ctypes"):
        # PyTorch exports a lazily negated view without its sign.
        return None if hasattr(array, "is_neg") and array.is_neg() else _from_dlpack(array)
    return tensor


def _copied(values: ArrayLike) -> Tensor:
    import numpy as np

    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        message = f"cannot make a tensor of {type(values).__name__} with dtype {array.dtype}"
        raise fail(Gtensor.Error.TYPE, message)
    if array.ndim > _MAX_RANK:
        raise fail(Gtensor.Error.VALUE, f"a tensor has at most {_MAX_RANK} axes, not {array.ndim}")

    native = _numpy_dtype(as_dtype(array.dtype))
    return as_tensor(np.array(array, dtype=native))


def as_tensor(array: ArrayLike) -> Tensor:
    """`asarray` for operators' arguments, with no options to slow it down."""
    if type(array) is Tensor:
        return array
    tensor = _shared(array)
    if tensor is not None:
        return tensor
    return array.get_tensor() if isinstance(array, Gtensor.Image) else _copied(array)


def as_optional(array: ArrayLike | None) -> Tensor | None:
    """A tensor argument that may be left out."""
    return None if array is None else as_tensor(array)


def as_output(out: ArrayLike | None) -> Tensor | None:
    """An `out` argument, which must share its memory for the result to reach the caller."""
    if out is None or type(out) is Tensor:
        return out
    tensor = _shared(out)
    if tensor is None:
        message = f"out must be an aligned array of a native dtype, not this {type(out).__name__}"
        raise fail(Gtensor.Error.TYPE, message)
    return tensor


@translated
def asarray(
    array: ArrayLike, dtype: DtypeLike | None = None, device: DeviceLike | None = None
) -> Tensor:
    """A tensor that shares the memory of a NumPy, PyTorch, CuPy or JAX array, or an image.

    Numbers and nested lists are copied, as is an array that is unaligned, has the other byte
    order, or needs another `dtype` or `device`.
    """
    tensor = as_tensor(array)
    if device is not None:
        tensor = tensor.to(device)
    if dtype is not None and as_dtype(dtype) != tensor.get_dtype():
        tensor = tensor.astype(dtype)
    return tensor


@translated
def zeros(shape: ShapeLike, dtype: DtypeLike = "float32", device: DeviceLike = "cpu") -> Tensor:
    """A new tensor of zeros."""
    return Gtensor.Tensor.new(as_dtype(dtype), as_shape(shape), find_device(device))
