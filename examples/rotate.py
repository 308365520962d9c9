"""Rotates and enlarges a volume with cubic splines, on the best device present.

usage: rotate.py VOLUME FOLDER
"""

from __future__ import annotations

import argparse
import pathlib
import sys
import time

import numpy as np

import gtensor as gt

DEGREES = 20
ZOOM = 1.5


def rotate_and_enlarge(image: gt.Image) -> gt.Image:
    finer = np.diag([1 / ZOOM] * 3 + [1])
    finer[:3, 3] = (1 / ZOOM - 1) / 2
    shape = [round(length * ZOOM) for length in image.shape[:3]]
    grid = gt.Image(gt.zeros(()).broadcast_to(shape), image.affine @ finer)

    cos, sin = np.cos(np.radians(DEGREES)), np.sin(np.radians(DEGREES))
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    centre = image.affine[:3] @ [*((length - 1) / 2 for length in image.shape[:3]), 1]
    return image.resample(like=grid, transform=np.c_[turn, centre - turn @ centre], order=3)


def axial_slice(image: gt.Image, low: float, high: float) -> np.ndarray:
    """The middle slice as bytes, with the front of the head at the top."""
    volume = image.reorient("RAS").tensor
    plane = volume[:, ::-1, volume.shape[2] // 2, *[0] * (volume.ndim - 3)]
    return gt.window(plane.transpose(), low, high).numpy()


def side_by_side(before: gt.Image, after: gt.Image) -> gt.Image:
    low, high = gt.min_max(before.tensor)
    left, right = (axial_slice(image, low, max(high, low + 1e-6)) for image in (before, after))
    spare = len(right) - len(left)
    return gt.Image(np.hstack([np.pad(left, ((spare // 2, spare - spare // 2), (0, 8))), right]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("volume", type=pathlib.Path)
    parser.add_argument("folder", type=pathlib.Path, help="where to write the results")
    arguments = parser.parse_args()

    device = gt.Device.get_best()
    image = gt.load_image(arguments.volume).to(device)
    if image.spatial_dims != 3:
        sys.exit(f"{arguments.volume} is a picture, not a volume")

    start = time.perf_counter()
    result = rotate_and_enlarge(image)
    device.synchronize()
    elapsed = time.perf_counter() - start

    arguments.folder.mkdir(parents=True, exist_ok=True)
    volume, picture = arguments.folder / "rotated.nii.gz", arguments.folder / "before-after.png"
    result.save(volume)
    side_by_side(image, result).save(picture)

    print(f"Rotated {image.shape} by {DEGREES} degrees and enlarged it to {result.shape}")
    print(f"Time:    {elapsed * 1000:.0f} ms on {device} ({device.get_description()})")
    print(f"Volume:  {volume}\nPicture: {picture}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, MemoryError) as error:
        sys.exit(str(error))
