"""How other libraries resample. Inputs are put in each one's own form outside the timing."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from ..harness import Peer
from ._arrays import Array


def ndimage_name(device: str) -> str:
    return "SciPy" if device == "cpu" else "CuPy"


def ndimage_module(device: str) -> tuple[Any, Any]:
    """The ndimage module for a device, and the function that makes its arrays."""
    if device == "cpu":
        from scipy import ndimage

        return ndimage, np.ascontiguousarray

    import cupy
    from cupyx.scipy import ndimage

    return ndimage, lambda array: cupy.asarray(array, order="C")


def ndimage_affine(image: Array, matrix: Array, order: int, device: str) -> Peer:
    ndimage, place = ndimage_module(device)
    image, matrix = place(image), place(matrix)
    return Peer(lambda: ndimage.affine_transform(image, matrix, order=order))


def ndimage_pull(image: Array, grid: Array, order: int, device: str) -> Peer:
    ndimage, place = ndimage_module(device)
    image, coordinates = place(image), place(np.moveaxis(grid, -1, 0))
    return Peer(lambda: ndimage.map_coordinates(image, coordinates, order=order))


def ndimage_zoom(image: Array, factor: float, device: str) -> Peer:
    ndimage, place = ndimage_module(device)
    image = place(image)
    return Peer(lambda: ndimage.zoom(image, factor, order=3, mode="reflect", grid_mode=True))


def itk_affine(image: Array, matrix: Array, order: int, device: str, labels: bool = False) -> Peer:
    import SimpleITK as sitk  # noqa: N813

    methods = {
        0: sitk.sitkNearestNeighbor,
        1: sitk.sitkLabelLinear if labels else sitk.sitkLinear,
        3: sitk.sitkBSpline3,
        5: sitk.sitkBSpline5,
    }
    volume = sitk.GetImageFromArray(image)
    transform = sitk.AffineTransform(matrix[::-1, 2::-1].ravel(), matrix[::-1, 3])
    return Peer(lambda: sitk.Resample(volume, transform, methods[order]), sitk.GetArrayFromImage)


def _torch_inputs(image: Array, grid: Array, device: str) -> tuple[Any, Any, Any]:
    """PyTorch, the volume, and the grid from -1 to 1 with its last axis first."""
    import torch

    points = torch.from_numpy(grid).to(device)
    normalised = (points * 2 / (torch.tensor(image.shape, device=device) - 1) - 1).flip(-1)
    return torch, torch.from_numpy(image).to(device)[None, None], normalised.float()[None]


def torch_pull(image: Array, grid: Array, device: str) -> Peer:
    torch, volume, points = _torch_inputs(image, grid, device)
    return Peer(lambda: torch.nn.functional.grid_sample(volume, points, align_corners=True)[0, 0])


def torch_affine(image: Array, matrix: Array, order: int, device: str) -> Peer:
    """Leaves the building of the grid out, which flatters PyTorch."""
    indices = np.indices(image.shape, np.float32, sparse=True)
    rows = matrix.astype(np.float32)
    grid = np.stack(
        [sum(m * i for m, i in zip(row, [*indices, 1], strict=True)) for row in rows], -1
    )
    return torch_pull(image, grid, device)


def torch_push(values: Array, grid: Array, device: str) -> Peer:
    torch, volume, points = _torch_inputs(values, grid, device)
    backward = torch.ops.aten.grid_sampler_3d_backward
    return Peer(lambda: backward(volume, volume, points, 0, 0, True, [True, False])[0][0, 0])


def torch_shrink(image: Array, shape: tuple[int, int], device: str) -> Peer:
    import torch

    picture = torch.from_numpy(image).to(device)[None].permute(0, 3, 1, 2)
    if device == "cuda":  # which has no kernel for bytes
        picture = picture.half()
    interpolate = torch.nn.functional.interpolate
    return Peer(
        lambda: interpolate(picture, shape, mode="bilinear", antialias=True),
        lambda result: result[0].permute(1, 2, 0),
    )


def swap_axes(matrix: Array) -> Array:
    """From (row, column) to (x, y)."""
    return np.ascontiguousarray(matrix[::-1, [1, 0, 2]])


def opencv_rotate(image: Array, matrix: Array) -> Peer:
    import cv2

    flags, inverse = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, swap_axes(matrix)
    return Peer(lambda: cv2.warpAffine(image, inverse, image.shape[1::-1], flags=flags))


def opencv_shrink(image: Array, shape: tuple[int, int]) -> Peer:
    import cv2

    return Peer(lambda: cv2.resize(image, shape[::-1], interpolation=cv2.INTER_AREA))


def _struct(*types: Any) -> Any:
    return type(
        "Struct", (ctypes.Structure,), {"_fields_": [(f"_{i}", t) for i, t in enumerate(types)]}
    )


_INT = ctypes.c_int
_Size, _Rectangle = _struct(_INT, _INT), _struct(_INT, _INT, _INT, _INT)
_StreamContext = _struct(ctypes.c_void_p, *[_INT] * 4, ctypes.c_size_t, *[_INT] * 4)
_NPP_LINEAR, _NPP_SUPER = 2, 8


def _npp(name: str, image: Array, shape: tuple[int, ...], clear: bool, arguments: Any) -> Peer:
    """Calls an NPP function on RGB bytes. `arguments` gives those after the source's."""
    import cupy

    try:
        function = getattr(
            ctypes.CDLL(f"libnppig.so.{cupy.cuda.runtime.runtimeGetVersion() // 1000}"), name
        )
    except OSError as error:
        raise ImportError(error) from None

    gpu = cupy.cuda.runtime.getDeviceProperties(0)
    limits = "multiProcessorCount maxThreadsPerMultiProcessor maxThreadsPerBlock sharedMemPerBlock"
    context = _StreamContext(None, 0, *(gpu[key] for key in [*limits.split(), "major", "minor"]))
    source = cupy.asarray(image)

    def run() -> Any:
        result = (cupy.zeros if clear else cupy.empty)((*shape, 3), np.uint8)
        pointers = ctypes.c_void_p(source.data.ptr), ctypes.c_void_p(result.data.ptr)
        if (status := function(*arguments(*pointers), context)) < 0:
            raise RuntimeError(f"{name} failed with status {status}")
        return result

    return Peer(run)


def npp_rotate(image: Array, matrix: Array) -> Peer:
    height, width = image.shape[:2]
    size, whole = _Size(width, height), _Rectangle(0, 0, width, height)
    inverse = (ctypes.c_double * 6)(*swap_axes(matrix).ravel())

    def arguments(source: Any, target: Any) -> tuple[Any, ...]:
        return source, size, 3 * width, whole, target, 3 * width, whole, inverse, _NPP_LINEAR

    # NPP leaves the pixels that come from outside unwritten.
    return _npp("nppiWarpAffineBack_8u_C3R_Ctx", image, (height, width), True, arguments)


def npp_shrink(image: Array, shape: tuple[int, int]) -> Peer:
    def describe(pointer: Any, height: int, width: int) -> tuple[Any, ...]:
        return pointer, 3 * width, _Size(width, height), _Rectangle(0, 0, width, height)

    def arguments(source: Any, target: Any) -> tuple[Any, ...]:
        return *describe(source, *image.shape[:2]), *describe(target, *shape), _NPP_SUPER

    return _npp("nppiResize_8u_C3R_Ctx", image, shape, False, arguments)
