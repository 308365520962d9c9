"""gtensor.ndimage beside the library that it stands in for."""

from __future__ import annotations

import functools
import importlib
from typing import Any

from gtensor import ndimage

from ..harness import Job, Peer, case, sweep
from .resample import rotation, volume
from .resample_peers import ndimage_name


def same_call(name: str, device: str, *arguments: Any, **options: Any) -> Job:
    image = importlib.import_module("cupy" if device == "cuda" else "numpy").asarray(volume(device))

    def peer() -> Peer:
        theirs = "cupyx.scipy.ndimage" if device == "cuda" else "scipy.ndimage"
        function = getattr(importlib.import_module(theirs), name)
        return Peer(lambda: function(image, *arguments, **options))

    run = functools.partial(getattr(ndimage, name), image, *arguments, **options)
    traffic = image.nbytes + run().nbytes
    return Job(run, {ndimage_name(device): peer}, traffic, tolerance=1e-4, outliers=1e-4)


@case("ndimage.affine_transform 3-D, cubic", cpu=30)
def affine_transform(device: str) -> Job:
    matrix = rotation(volume(device).shape, (17, 11, 23))
    library = importlib.import_module("cupy" if device == "cuda" else "numpy")
    return same_call("affine_transform", device, library.asarray(matrix))


@case("ndimage.zoom 3-D 1.3x, cubic", cpu=30)
def zoom(device: str) -> Job:
    return same_call("zoom", device, 1.3)


@sweep("ndimage.rotate 3-D, cubic")
def rotate(device: str) -> Job:
    return same_call("rotate", device, 23, reshape=False)


@sweep("ndimage.spline_filter 3-D")
def spline_filter(device: str) -> Job:
    return same_call("spline_filter", device)
