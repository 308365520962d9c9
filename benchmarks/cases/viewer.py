"""What keeps an application responsive: a view's slice, and cancelling background work."""

from __future__ import annotations

from typing import Any

import gi
import numpy as np
from gi.repository import Gio, GLib, Gtensor

import gtensor as gt

from ..harness import Job, Peer, case
from ._arrays import TEMPLATES
from .resample import middle, rotation

FINE_BRAIN = TEMPLATES / "ch2better.nii.gz"
SIDE = 1024
THRESHOLD = 100


def slice_with_scipy(image: gt.Image, to_world: Any, colour: Any) -> Peer:
    from scipy import ndimage

    volume = image.tensor.numpy()
    coefficients = ndimage.spline_filter(volume, 3, np.float32, mode="reflect")
    mask = (volume > THRESHOLD).view(np.uint8)
    matrix = np.linalg.inv(image.affine) @ to_world
    greys = np.array([(level, level, level, 255) for level in range(256)], np.uint8)
    tints = np.array([(0, 0, 0, 0), colour], np.uint8)
    plane = {"matrix": matrix, "output_shape": (1, SIDE, SIDE)}

    def run() -> Any:
        values = ndimage.affine_transform(coefficients, **plane, prefilter=False, mode="reflect")
        levels = np.clip(values[0] * np.float32(255 / 130) + 0.5, 0, 255).astype(np.uint8)
        return greys[levels], tints[ndimage.affine_transform(mask, **plane, order=0)[0]]

    return Peer(run)


def oblique_slice(device: str) -> Job:
    """The slice lies almost wholly inside the volume, where it costs most."""
    from gi.repository import GtensorGtk

    image = gt.load_image(FINE_BRAIN)
    scene = GtensorGtk.Scene(order=3)
    scene.set_image(image.to(device))
    scene.set_overlay(gt.Image(image.tensor.to(device) > THRESHOLD, like=image))
    scene.set_properties(window=130, level=65)
    while scene.props.busy:
        GLib.MainContext.default().iteration(True)

    right, down, normal = rotation((1, 1, 1), (17, 11, 23))[:, :3].T * 140 / SIDE
    corner = np.array(scene.get_cursor()) - (right + down) * SIDE / 2
    to_world = np.r_[np.c_[normal, down, right, corner], [[0, 0, 0, 1]]]

    def run() -> Any:
        return tuple(scene.render(corner, right, down, SIDE, SIDE))

    colour = run()[1].numpy().max(axis=(0, 1))
    return Job(
        run,
        {"SciPy": lambda: slice_with_scipy(image, to_world, colour)},
        traffic=2 * 4 * SIDE**2,
        tolerance=1.5 / 255,
        outliers=1e-3,
        compared=middle,
    )


if gi.Repository.get_default().enumerate_versions("GtensorGtk"):
    gi.require_version("GtensorGtk", "1.0")
    case("view: oblique cubic slice with overlay, 1024x1024", "cpu", cpu=2)(oblique_slice)


@case("async: start a cubic warp of 35 M voxels, cancel after 20 ms", "cpu")
def cancel(device: str) -> Job:
    """All but those 20 ms is the time that cancelling takes."""
    volume = gt.load_image(FINE_BRAIN).tensor.to(device)
    arguments = [Gtensor.Resampler(order=3), volume, gt.asarray(rotation(volume.shape, (17, 11)))]
    loop = GLib.MainLoop()

    def run() -> None:
        call, cancellable = Gtensor.Call.new("resampler_warp_affine"), Gio.Cancellable()
        for argument in [*arguments, None, None]:
            call.add_object(argument)
        call.run_async(cancellable, lambda *_: loop.quit())
        GLib.timeout_add(20, cancellable.cancel)
        loop.run()

    return Job(run, {}, traffic=0)
