"""One level of a sparse U-Net on a point cloud: gtensor makes the maps, NumPy does the products.

Usage: sparse_unet.py [CLOUD.ply [VOXEL_SIZE]]. With no file it uses points on a sphere.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

import gtensor as gt

Array = np.ndarray[Any, Any]


@dataclass
class Level:
    """A level's neighbour tables. They depend on the coordinates alone, so layers share them."""

    coarse: gt.CoordinateMap
    within: gt.Tensor  # fine to fine, 3x3x3
    down: gt.Tensor  # fine to coarse, 2x2x2 with stride 2
    below: gt.Tensor  # coarse to coarse, 3x3x3
    up: gt.Tensor  # coarse back to fine: the transpose of `down`


def build_level(fine: gt.CoordinateMap) -> Level:
    """Builds the down and up maps between a map and the one at half its resolution."""
    coarse, _ = fine.stride(2)
    return Level(
        coarse=coarse,
        within=fine.neighbors(kernel_size=3),
        down=fine.neighbors(kernel_size=2, stride=2, at=coarse),
        below=coarse.neighbors(kernel_size=3),
        up=coarse.neighbors(kernel_size=2, stride=2, at=fine, transposed=True),
    )


def convolve(features: Array, table: gt.Tensor, weights: Array) -> Array:
    """Convolves (rows, in) features with (offsets, in, out) weights. A missing row counts as 0."""
    return sum(
        gt.take(features, rows, fill=0).numpy() @ weight
        for rows, weight in zip(table, weights, strict=True)
    )


def forward(level: Level, features: Array, channels: int = 16) -> Array:
    """Runs the level with random weights."""
    rng = np.random.default_rng(0)

    def layer(inputs: Array, table: gt.Tensor) -> Array:
        weights = rng.standard_normal((len(table), inputs.shape[1], channels), np.float32)
        return np.maximum(convolve(inputs, table, weights / inputs.shape[1]), 0)

    skip = layer(features, level.within)
    deep = layer(layer(skip, level.down), level.below)
    return layer(np.hstack([skip, layer(deep, level.up)]), level.within)


def main(path: str | None = None, size: str = "0.05") -> None:
    """Voxelizes a cloud, runs a level on it, and carries the result back to the points."""
    if path:
        points = gt.load_points(path).points
    else:
        directions = np.random.default_rng(0).standard_normal((100_000, 3), np.float32)
        points = gt.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))

    voxels = gt.voxelize(points, float(size), features=points, dtype="float32")
    level = build_level(voxels.map)
    result = voxels.interpolate(forward(level, voxels.features.numpy()), points, normalize=True)

    print(f"{len(points)} points, {len(voxels)} voxels, {len(level.coarse)} coarse voxels")
    print(f"down table {level.down.shape}, up table {level.up.shape}, result {result.shape}")


if __name__ == "__main__":
    main(*sys.argv[1:])
