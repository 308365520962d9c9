"""Points sorted into voxels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._coordinates import CoordinateMap, as_member
from ._errors import translated
from ._library import Gtensor, cached, extends, new_operator
from ._tensor import ArrayLike, DtypeLike, Tensor, as_dtype, as_optional, as_output, as_tensor

__all__ = ["Voxels", "voxelize"]

Reals = float | Sequence[float]


@extends(Gtensor.Voxels)
class Voxels:
    """The occupied voxels of a point cloud, in order of their first points. See `voxelize`."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    _interpolate = Gtensor.Voxels.interpolate
    _reduce = Gtensor.Voxels.reduce

    @property
    def map(self) -> CoordinateMap:
        """The voxels' coordinates."""
        return self.get_map()

    @property
    def inverse(self) -> Tensor:
        """The voxel of each point, or -1 for a point that is not finite."""
        return self.get_inverse()

    @property
    def counts(self) -> Tensor:
        """The number of points in each voxel."""
        return self.get_counts()

    @property
    def features(self) -> Tensor | None:
        """The reduced features, if the points had any."""
        return self.get_features()

    @property
    def labels(self) -> Tensor | None:
        """The label of each voxel, if the points had any."""
        return self.get_labels()

    @property
    @translated
    def centers(self) -> Tensor:
        """The middle of each voxel, in the points' units."""
        return self.compute_centers()

    @translated
    def reduce(
        self, values: ArrayLike, reduce: str = "mean", dtype: DtypeLike | None = None
    ) -> Tensor:
        """Reduces more values of the same points, as the features were."""
        result_dtype = Gtensor.Dtype.AUTO if dtype is None else as_dtype(dtype)
        reduction = as_member(Gtensor.Reduce, "reduce", reduce)
        return self._reduce(as_tensor(values), reduction, result_dtype)

    @translated
    def interpolate(
        self,
        features: ArrayLike,
        points: ArrayLike,
        normalize: bool = False,
        *,
        batch: ArrayLike | None = None,
        out: ArrayLike | None = None,
    ) -> Tensor:
        """Interpolates features at the voxels' centres linearly at points in the world."""
        return self._interpolate(
            as_tensor(features), as_tensor(points), as_optional(batch), normalize, as_output(out)
        )

    def __len__(self) -> int:
        return len(self.map)

    def __repr__(self) -> str:
        return f"Voxels({self.map!r})"


def _reals(values: Any) -> tuple[float, ...]:
    values = values.tolist() if hasattr(values, "tolist") else values
    return tuple(map(float, values)) if isinstance(values, Sequence) else (float(values),)


@cached
def _voxelizer(size: tuple[float, ...], origin: tuple[float, ...], **settings: Any) -> Any:
    voxelizer = new_operator(Gtensor.Voxelizer, **settings)
    voxelizer.set_size(size)
    voxelizer.set_origin(origin)
    return voxelizer


@translated
def voxelize(
    points: ArrayLike,
    size: Reals,
    features: ArrayLike | None = None,
    reduce: str = "mean",
    labels: ArrayLike | None = None,
    batch: ArrayLike | None = None,
    *,
    origin: Reals = 0.0,
    ignore_label: int | None = None,
    dtype: DtypeLike | None = None,
    deterministic: bool = True,
) -> Voxels:
    """Sorts (N, D) points into the voxels `floor((x - origin) / size)`.

    `features` are reduced by `first`, `sum`, `mean`, `min` or `max`, into `dtype` if given; sums
    repeat exactly, `deterministic` or not. A voxel gets the most frequent of its `labels`, or
    `ignore_label` if that is given and they differ. Points in different `batch`es share no voxel.
    """
    voxelizer = _voxelizer(
        _reals(size),
        _reals(origin),
        reduce=reduce,
        dtype=None if dtype is None else as_dtype(dtype),
        unanimous=ignore_label is not None,
        ignore_label=ignore_label,
    )
    return voxelizer.voxelize(
        as_tensor(points), as_optional(features), as_optional(labels), as_optional(batch)
    )
