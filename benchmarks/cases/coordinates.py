"""Distinct rows, look-ups, neighbour tables and voxels, on points scattered over a sphere."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import gtensor as gt

from ..harness import Job, Peer, case, sweep
from ._arrays import nbytes, noise

# Points, and the sphere's radius in voxels. A large cloud has 270 k voxels, or 1.1 M on a GPU.
LARGE = {"cpu": (4_000_000, 120), "cuda": (20_000_000, 240)}
SCAN = (100_000, 50)

UNIQUE, NEIGHBORS = "unique: 4 M 3-D coordinates, with inverse", "neighbours: 3x3x3"
VOXELIZE = "voxelize: mean position"

# Peers are told the bounding box, which gtensor has to find.
KEY_BITS = 16


@functools.lru_cache(maxsize=1)
def sphere(device: str, count: int, radius: int) -> gt.Tensor:
    points = np.random.default_rng(0).standard_normal((count, 3), np.float32)
    points *= radius / np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
    return gt.asarray(points + (radius + 2), device=device)


def voxels_of(points: gt.Tensor) -> gt.CoordinateMap:
    return gt.CoordinateMap.from_coordinates(points.astype("int32"))


def torch_of(tensor: gt.Tensor) -> Any:
    import torch

    return torch.from_dlpack(tensor).clone()


def packed(rows: Any) -> Any:
    """One int64 for each row of a NumPy, CuPy or PyTorch array."""
    keys = rows[:, 0].long() if hasattr(rows, "long") else rows[:, 0].astype("int64")
    for column in range(1, rows.shape[1]):
        keys = (keys << KEY_BITS) + rows[:, column]
    return keys


def order_of_occurrence(inverse: Any) -> Any:
    """A peer's rows, listed as gtensor orders them."""
    import torch

    inverse = torch.from_dlpack(inverse)
    positions = torch.arange(len(inverse), device=inverse.device)
    first = positions.new_full((int(inverse.max()) + 1,), len(inverse))
    return first.scatter_reduce(0, inverse, positions, "amin").argsort()


def renumbered(inverse: Any) -> Any:
    import torch

    return order_of_occurrence(inverse).argsort()[torch.from_dlpack(inverse)]


def on_device(device: str, **peers: Callable[[], Peer]) -> dict[str, Callable[[], Peer]]:
    """Those peers that run on the device."""
    others = {"CuPy"} if device == "cpu" else {"pandas", "Open3D"}
    return {name: peer for name, peer in peers.items() if name not in others}


def unique_job(device: str, coordinates: gt.Tensor) -> Job:
    def pytorch() -> Peer:
        rows = torch_of(coordinates)
        return Peer(lambda: packed(rows).unique(return_inverse=True)[1], renumbered)

    def pandas() -> Peer:
        import pandas as pd

        rows = coordinates.numpy()
        return Peer(lambda: pd.factorize(packed(rows))[0])

    def cupy() -> Peer:
        import cupy as cp

        rows = cp.from_dlpack(coordinates)
        return Peer(lambda: cp.unique(packed(rows), return_inverse=True)[1], renumbered)

    peers = on_device(device, PyTorch=pytorch, pandas=pandas, CuPy=cupy)
    count = len(coordinates)
    return Job(
        lambda: gt.unique(coordinates)[2], peers, nbytes(coordinates) + 4 * count, work=count
    )


@case(UNIQUE, cpu=5, cuda=3)
def unique(device: str) -> Job:
    return unique_job(device, sphere(device, *LARGE[device]).astype("int32"))


@sweep("unique: nearly all distinct")
def unique_distinct(device: str) -> Job:
    rows = np.random.default_rng(0).integers(0, 1000, (LARGE[device][0], 3), np.int32)
    return unique_job(device, gt.asarray(rows, device=device))


def unique_variant(change: Callable[[gt.Tensor], gt.Tensor], device: str) -> Job:
    return unique_job(device, change(sphere(device, *LARGE[device]).astype("int32")))


for name, change in {
    "int64": lambda rows: rows.astype("int64"),
    "int16": lambda rows: rows.astype("int16"),
    "in a box too large for a bitmap": lambda rows: gt.asarray(
        7 * rows.numpy(), device=rows.device
    ),
    "1 column": lambda rows: rows[:, :1].copy(),
    "4 columns": lambda rows: rows[:, [0, 0, 1, 2]],
    "column-major": lambda rows: rows.transpose().copy().transpose(),
}.items():
    sweep(f"unique: {name}", UNIQUE)(functools.partial(unique_variant, change))


def sorted_search(m: gt.CoordinateMap) -> Callable[[Any], Any]:
    """PyTorch's way from packed keys to rows, with the sorting done beforehand."""
    import torch

    keys, rows = packed(torch_of(m.coordinates)).sort()
    rows = rows.int()

    def find(queries: Any) -> Any:
        places = torch.searchsorted(keys, queries).clamp_(max=len(keys) - 1)
        return torch.where(keys[places] == queries, rows[places], -1)

    return find


def neighbors_job(m: gt.CoordinateMap, at: gt.CoordinateMap, stride: int = 1, size: int = 3) -> Job:
    def pytorch() -> Peer:
        find, rows = sorted_search(m), torch_of(at.coordinates)
        steps = packed(torch_of(gt.kernel_offsets(3, size).to(m.device)))[:, None]
        return Peer(lambda: find(packed(rows) * stride + steps))

    traffic = (12 + 4 * size**3) * len(at)
    return Job(lambda: m.neighbors(size, stride=stride, at=at), {"PyTorch": pytorch}, traffic)


@case(NEIGHBORS, cpu=10, cuda=4)
def neighbors(device: str) -> Job:
    m = voxels_of(sphere(device, *LARGE[device]))
    return neighbors_job(m, m)


@sweep("neighbours: stride 2")
def strided_neighbors(device: str) -> Job:
    m = voxels_of(sphere(device, *LARGE[device]))
    return neighbors_job(m, m.stride(2)[0], 2)


@sweep("neighbours: 5x5x5", NEIGHBORS)
def wide_neighbors(device: str) -> Job:
    m = voxels_of(sphere(device, *LARGE[device]))
    return neighbors_job(m, m, size=5)


def find_job(device: str, keep: bool) -> Job:
    """Half of the sphere's voxels are in the map, and the queries are in them or in the others."""
    coordinates = sphere(device, *LARGE[device]).astype("int32")
    rows = coordinates[: len(coordinates) // 2].numpy()
    is_even = (rows[:, 0] + rows[:, 1] + rows[:, 2]) % 2 == 0
    m = gt.CoordinateMap.from_coordinates(gt.asarray(rows[is_even], device=device))
    queries = gt.asarray(rows[is_even == keep], device=device)

    def pytorch() -> Peer:
        find, wanted = sorted_search(m), torch_of(queries)
        return Peer(lambda: find(packed(wanted)))

    def pandas() -> Peer:
        import pandas as pd

        index, wanted = pd.Index(packed(m.coordinates.numpy())), queries.numpy()
        return Peer(lambda: index.get_indexer(packed(wanted)))

    def open3d() -> Peer:
        import open3d.core as o3c

        table = o3c.HashMap(2 * len(m), o3c.int32, [3], o3c.int32, [1])
        table.insert(o3c.Tensor(m.coordinates.numpy()), o3c.Tensor.arange(0, len(m), 1, o3c.int32))
        wanted, numbers = o3c.Tensor(queries.numpy()), table.value_tensor().numpy().ravel()
        return Peer(
            lambda: table.find(wanted),
            lambda found: np.where(found[1].numpy(), numbers[found[0].numpy()], -1),
        )

    peers = on_device(device, PyTorch=pytorch, pandas=pandas, Open3D=open3d)
    return Job(lambda: m.find(queries), peers, 16 * len(queries), work=len(queries))


@sweep("find: all hits", UNIQUE)
def find_hits(device: str) -> Job:
    return find_job(device, True)


@sweep("find: all misses", UNIQUE)
def find_misses(device: str) -> Job:
    return find_job(device, False)


def voxelize_job(device: str, points: gt.Tensor) -> Job:
    def pytorch() -> Peer:
        cloud = torch_of(points)

        def run() -> Any:
            keys = packed(cloud.floor().int())
            _, inverse, counts = keys.unique(return_inverse=True, return_counts=True)
            sums = cloud.new_zeros(len(counts), 3).index_add_(0, inverse, cloud)
            return sums / counts[:, None], inverse

        return Peer(run, lambda result: result[0][order_of_occurrence(result[1])])

    def open3d() -> Peer:
        import open3d as o3d

        cloud = o3d.t.geometry.PointCloud(o3d.core.Tensor(points.numpy()))

        def in_order(result: Any) -> Any:
            means = result.point.positions.numpy()
            return means[voxels_of(points).find(means.astype("int32")).numpy().argsort()]

        return Peer(lambda: cloud.voxel_down_sample(1.0), in_order)

    peers = on_device(device, PyTorch=pytorch, Open3D=open3d)
    return Job(lambda: gt.voxelize(points, 1.0, points).features, peers, 28 * len(points), 1e-5)


@sweep(VOXELIZE)
def voxelize(device: str) -> Job:
    return voxelize_job(device, sphere(device, *LARGE[device]))


def voxelize_variant(columns: int, dtype: str, device: str, **settings: Any) -> Job:
    """Only gtensor is timed: the peers' times would be those of the plain case."""
    points = sphere(device, *LARGE[device])
    values = noise(device, (LARGE["cpu"][0], columns), dtype)
    given = {"labels": values[:, 0]} if dtype == "uint8" else {"features": values}
    traffic = nbytes(points, values) + 4 * len(points)
    return Job(lambda: gt.voxelize(points, 1.0, **given, **settings).counts, {}, traffic)


sweep("voxelize: maximum", VOXELIZE)(
    functools.partial(voxelize_variant, 3, "float32", reduce="max")
)
sweep("voxelize: 8 channels", VOXELIZE)(functools.partial(voxelize_variant, 8, "float32"))
sweep("voxelize: votes among noisy labels")(functools.partial(voxelize_variant, 1, "uint8"))


@sweep("interpolate: voxels to points, 16 channels")
def interpolate(device: str) -> Job:
    points = sphere(device, *LARGE[device])
    m, points = voxels_of(points), points.slice(0, 0, len(points) // 8, 1)
    features = gt.asarray(np.random.default_rng(0).random((len(m), 16), np.float32), device=device)

    def pytorch() -> Peer:
        import torch

        find, cloud, table = sorted_search(m), torch_of(points), torch_of(features)
        corners = torch_of(gt.kernel_offsets(3, 2).to(device))

        def run() -> Any:
            cells = cloud.floor()
            rows = find(packed(cells.int())[:, None] + packed(corners))
            weights = ((cloud - cells)[:, None] + (corners - 1)).abs().prod(2) * (rows >= 0)
            return torch.nn.functional.embedding_bag(
                rows.clamp(min=0), table, mode="sum", per_sample_weights=weights
            )

        return Peer(run)

    traffic = 76 * len(points) + 64 * len(m)
    return Job(lambda: m.interpolate(features, points), {"PyTorch": pytorch}, traffic, 1e-5)


@sweep("unique: a scan of 100 k points")
def scan_unique(device: str) -> Job:
    return unique_job(device, sphere(device, *SCAN).astype("int32"))


@sweep("voxelize: a scan of 100 k points")
def scan_voxelize(device: str) -> Job:
    return voxelize_job(device, sphere(device, *SCAN))


@sweep("neighbours: a scan of 100 k points")
def scan_neighbors(device: str) -> Job:
    m = voxels_of(sphere(device, *SCAN))
    return neighbors_job(m, m)
