#!/usr/bin/env python3
"""Registers one volume to another with an affine matrix, by gradient descent.

With Debian's mricron-data, this fits a macaque's brain to a human's:

    cd /usr/share/mricron/templates
    register.py ch2bet.nii.gz inia19-t1-brain.nii.gz ~/fitted.nii.gz
"""

import argparse

import gtensor.torch as gtt
import numpy as np
import torch

import gtensor as gt

SAMPLES_ACROSS = (20, 40, 64)
STEPS = 60


def shrink(image: gt.Image, across: int) -> gt.Image:
    longest = max(np.multiply(image.shape, image.spacing))
    return image.resample(spacing=longest / across, dtype="float32")


def own_frame(image: gt.Image) -> torch.Tensor:
    """To the world from coordinates in which the image's mass is centred and has radius 1."""
    small = shrink(image, SAMPLES_ACROSS[-1])
    weights = np.abs(small).ravel()
    indices = np.indices(small.shape).reshape(3, -1)
    points = small.affine[:3, :3] @ indices + small.affine[:3, 3:]
    frame = np.eye(4)
    frame[:3, :3] *= np.sqrt(np.cov(points, aweights=weights).trace())
    frame[:3, 3] = np.average(points, 1, weights)
    return torch.tensor(frame)


def correlation(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch.cosine_similarity((a - a.mean()).ravel(), (b - b.mean()).ravel(), dim=0)


def register(fixed: gt.Image, moving: gt.Image) -> np.ndarray:
    """The matrix from the world of `fixed` to that of `moving`."""
    from_fixed, to_moving = own_frame(fixed).inverse(), own_frame(moving)
    rows = torch.eye(3, 4, dtype=torch.float64, requires_grad=True)

    def transform() -> torch.Tensor:
        return to_moving @ torch.cat([rows, torch.eye(4)[3:]]) @ from_fixed

    for level, across in enumerate(SAMPLES_ACROSS):
        target, source = shrink(fixed, across), shrink(moving, across)
        wanted, samples = torch.from_dlpack(target.tensor), torch.from_dlpack(source.tensor)
        to_world, to_index = torch.tensor(target.affine), torch.tensor(source.affine).inverse()

        optimizer = torch.optim.Adam([rows], lr=0.02 / 3**level)
        for _ in range(STEPS):
            warped = gtt.warp_affine(samples, to_index @ transform() @ to_world, target.shape, 3)
            loss = -correlation(warped, wanted)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"{target.spacing[0]:.1f} mm: correlation {-loss.item():.3f}")
    return transform().detach().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("fixed")
    parser.add_argument("moving")
    parser.add_argument("output", help="the moving volume on the grid of the fixed one")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    fixed, moving = (gt.load_image(p).to(options.device) for p in (options.fixed, options.moving))
    matrix = register(fixed, moving)
    print(np.array2string(matrix, precision=4, suppress_small=True))
    moving.resample(like=fixed, transform=matrix).save(options.output)


if __name__ == "__main__":
    main()
