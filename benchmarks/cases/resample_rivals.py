"""The peers that can do a piece of work from the sweep."""

from __future__ import annotations

import functools
import importlib
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Peer
from . import resample_peers as peers
from .resample_work import Inputs

TORCH_PADDING = {"zero": "zeros", "replicate": "border", "dct1": "reflection"}
OPENCV_BORDERS = {"zero": 0, "replicate": 1, "dct2": 2, "dft": 3, "dct1": 4}
NDIMAGE_MODES = {
    "zero": "grid-constant",
    "replicate": "nearest",
    "dct1": "mirror",
    "dct2": "reflect",
    "dft": "grid-wrap",
}


def torch_image(inputs: Inputs) -> tuple[Any, Any]:
    """PyTorch, and the image as (batch, channels, *spatial), in floats if it needs them."""
    import torch

    image = torch.from_dlpack(inputs.samples).movedim(-1, 1)
    takes_bytes = (inputs.work.operator, inputs.ndim, inputs.device) == ("resize", 2, "cpu")
    if image.dtype != torch.float64 and not (image.dtype == torch.uint8 and takes_bytes):
        image = image.float()
    return torch, image.contiguous() if inputs.work.channels_first else image


def torch_sample(inputs: Inputs) -> Peer:
    """Leaves the building of an affine grid out, which flatters PyTorch."""
    work, (torch, image) = inputs.work, torch_image(inputs)
    scale = 2 / (torch.tensor(inputs.spatial, device=inputs.device) - 1).clamp(min=1)
    grid = (torch.from_dlpack(inputs.grid()) * scale - 1).flip(-1).to(image.dtype)
    modes = 1 - work.order, list(TORCH_PADDING).index(work.bound), True
    backward = getattr(torch.ops.aten, f"grid_sampler_{inputs.ndim}d_backward")

    def arranged(result: Any) -> Any:
        return inputs.arranged(result.movedim(1, -1))

    if work.operator == "grad":
        return Peer(
            lambda: backward(image, image, grid, *modes, [False, True])[1],
            lambda result: (result.flip(-1) * scale)[slice(None) if work.batched else 0],
        )
    if work.operator in ("push", "count"):
        values = image if work.operator == "push" else torch.ones_like(image)
        return Peer(lambda: backward(values, image, grid, *modes, [True, False])[0], arranged)
    return Peer(lambda: torch.grid_sampler(image, grid, *modes), arranged)


def torch_resize(inputs: Inputs) -> Peer:
    work, (torch, image) = inputs.work, torch_image(inputs)
    smooths = work.zoom < 1 and work.order > 0 and work.options.get("antialias", True)
    mode = ["linear", "bilinear", "trilinear"][inputs.ndim - 1]
    if work.order != 1:
        mode = "bicubic" if work.order else "nearest-exact"
    if smooths and inputs.ndim != 2:
        mode, smooths = "area", False
    return Peer(
        lambda: torch.nn.functional.interpolate(
            image, inputs.resized, mode=mode, antialias=smooths
        ),
        lambda result: inputs.arranged(result.movedim(1, -1)),
    )


def each_plane(inputs: Inputs, planes: list[Any], operation: Callable[..., Any]) -> Peer:
    """Loops over images, or over channels within images, for peers that take one at a time."""

    def gather(results: list[Any]) -> Any:
        stack = np.stack([each.get() if hasattr(each, "get") else each for each in results])
        stack = stack.reshape(inputs.batch, -1, *inputs.resized, stack[0].size // pixels)
        return inputs.arranged(np.concatenate(list(stack.swapaxes(0, 1)), -1))

    pixels = int(np.prod(inputs.resized))
    return Peer(lambda: [operation(*plane) for plane in planes], gather)


def opencv(inputs: Inputs) -> Peer:
    import cv2

    work, size = inputs.work, inputs.resized[::-1]
    method = [cv2.INTER_NEAREST, cv2.INTER_LINEAR, None, cv2.INTER_CUBIC][work.order]
    border = {"borderMode": OPENCV_BORDERS[work.bound]}
    images = inputs.samples.numpy()

    if work.operator == "pull":
        maps = np.ascontiguousarray(inputs.grid().numpy()[..., ::-1])
        pairs = list(zip(images, maps, strict=True))
        return each_plane(inputs, pairs, lambda i, m: cv2.remap(i, m, None, method, **border))
    if work.operator == "resize":
        if work.zoom < 1 and work.options.get("antialias", True):
            method = cv2.INTER_AREA
        method = method if work.order else cv2.INTER_NEAREST_EXACT
        operation = functools.partial(cv2.resize, dsize=size, interpolation=method)
    else:
        inverse, flags = peers.swap_axes(inputs.matrix), method | cv2.WARP_INVERSE_MAP
        operation = functools.partial(cv2.warpAffine, M=inverse, dsize=size, flags=flags, **border)
    return each_plane(inputs, [(image,) for image in images], operation)


def ndimage(inputs: Inputs) -> Peer:
    work, (module, place) = inputs.work, peers.ndimage_module(inputs.device)
    library = importlib.import_module("numpy" if inputs.device == "cpu" else "cupy")
    samples = inputs.samples.astype("float32") if work.dtype == "float16" else inputs.samples
    images = library.ascontiguousarray(library.moveaxis(library.from_dlpack(samples), -1, 1))
    options = {"order": work.order, "mode": NDIMAGE_MODES[work.bound]}

    if work.operator == "pull":
        operation = module.map_coordinates
        grids = library.moveaxis(library.from_dlpack(inputs.grid()), -1, 1).copy()
    elif work.operator == "resize":
        operation = functools.partial(module.zoom, grid_mode=True)
        grids = itertools.repeat(np.divide(inputs.resized, inputs.spatial).tolist())
    elif work.operator == "prefilter":
        operation = functools.partial(spline_filter, module)
        grids = itertools.repeat(images.dtype if images.dtype.kind == "f" else np.float32)
    else:
        operation, grids = module.affine_transform, itertools.repeat(place(inputs.matrix))
    planes = [(plane, grid) for image, grid in zip(images, grids, strict=False) for plane in image]
    return each_plane(inputs, planes, functools.partial(operation, **options))


def spline_filter(module: Any, image: Any, dtype: Any, **options: Any) -> Any:
    return module.spline_filter(image, output=dtype, **options)


def npp(inputs: Inputs) -> Peer:
    if inputs.work.operator == "resize":
        return peers.npp_shrink(inputs.image.numpy(), inputs.resized)
    return peers.npp_rotate(inputs.image.numpy(), inputs.matrix)


def itk(inputs: Inputs) -> Peer:
    labels = "labels" in inputs.work.options
    return peers.itk_affine(inputs.image.numpy(), inputs.matrix, inputs.work.order, "cpu", labels)


def rivals(inputs: Inputs) -> dict[str, Callable[[], Peer]]:
    """SciPy and CuPy can do most things, but slowly, so they stay out where others are faster."""
    work, ndim, on_cpu = inputs.work, inputs.ndim, inputs.device == "cpu"
    operator, order = work.operator, work.order
    warps, resizes = operator in ("affine", "aligned"), operator == "resize"
    interpolates = warps or operator == "pull" or (resizes and work.zoom > 1)
    blends = not {"labels", "alpha"} & set(work.options)
    grey = not work.batched and not work.channels
    scan = grey and ndim == 3 and work.dtype != "float16"
    picture = ndim == 2 and work.channels <= 4 and work.dtype not in ("float16", "int32", "int64")
    photo = picture and (work.dtype, work.channels, order) == ("uint8", 3, 1)
    plain_photo = photo and not (work.batched or work.channels_first or work.options)
    plain_photo &= work.view == "dense"  # NPP takes no other

    found: dict[str, Callable[[Inputs], Peer]] = {}
    # It runs out of shared memory, and on a line this long disagrees with our tested result.
    overwhelms_torch = not on_cpu and (work.zoom < 0.05 or (ndim == 1 and work.zoom < 1))
    if blends and resizes and (order < 2 or (ndim, order) == (2, 3)) and not overwhelms_torch:
        found["PyTorch"] = torch_resize
    if blends and not resizes and order < 2 and ndim > 1 and work.bound in TORCH_PADDING:
        found["PyTorch"] = torch_sample
    if blends and on_cpu and picture and (interpolates or resizes) and order in (0, 1, 3):
        found["OpenCV"] = opencv
    if (
        not on_cpu
        and plain_photo
        and work.bound in ("zero", "dct2")
        and (warps or (resizes and work.zoom < 1))
    ):
        found["NPP"] = npp
    if on_cpu and warps and scan and order < 2 and work.bound == "zero":
        found["SimpleITK"] = itk

    overwhelms_cupy = not on_cpu and (operator, ndim) == ("prefilter", 1)  # its launch fails
    known = blends and order <= 5 and work.bound in NDIMAGE_MODES and not overwhelms_cupy
    if known and (interpolates or operator == "prefilter") and (not found or (grey and not on_cpu)):
        found[peers.ndimage_name(inputs.device)] = ndimage
    return {name: functools.partial(prepare, inputs) for name, prepare in found.items()}
