"""Builds the Dask graph in which each output chunk is warped from a box of input."""

from __future__ import annotations

import itertools
import math
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph

from . import _resample
from ._device import get_num_threads
from ._library import Gtensor
from ._splines import each_axis, prefilter_reach
from ._windows import SourceAxis, Window

Array = np.ndarray[Any, Any]
Box = tuple[slice, ...]

# A task whose input chunks are larger has its parts cut from them first, so as not to hold all.
_MOST_BYTES_HELD = 32 << 20
_CHUNKS_READ = 8
_SMALL_READ = 16 << 20


@dataclass
class Step:
    """The work of one task: `targets` place its parts in a box, and `kept` drops the halo."""

    box: tuple[int, ...]
    targets: list[Box]
    dtype: np.dtype[Any]
    matrix: Array
    shape: list[int]
    kept: Box
    settings: dict[str, Any]
    threads: int

    def from_chunks(self, sources: list[Box], chunks: list[Array]) -> Array:
        """Warps parts of chunks that Dask has computed."""
        return self._warp(chunk[source] for chunk, source in zip(chunks, sources, strict=True))

    def from_store(self, sources: list[Box], store: Any) -> Array:
        """Warps parts of an array that reads them on demand."""
        return self._warp(store[source] for source in sources)

    def _warp(self, parts: Iterator[Array]) -> Array:
        if len(self.targets) == 1:
            box = next(parts)
        else:
            box = np.empty(self.box, self.dtype)
            for target, part in zip(self.targets, parts, strict=True):
                box[target] = part
        previous = Gtensor.limit_threads(self.threads)
        try:
            result = _resample.warp_affine(box, self.matrix, self.shape, **self.settings).numpy()
        finally:
            Gtensor.limit_threads(previous)
        # Memory that gtensor kept for reuse would count against a worker's limit.
        Gtensor.Device.get_cpu().trim()
        return np.ascontiguousarray(result[self.kept])


class Part(NamedTuple):
    """Along one axis, where some samples are in an input chunk and where they go in a box."""

    chunk: int
    source: slice
    target: slice


def _combinations(parts: list[list[Part]], field: str) -> list[tuple[Any, ...]]:
    return list(itertools.product(*([getattr(part, field) for part in each] for each in parts)))


def _cut(source: Box, chunk: Array) -> Array:
    return chunk[source].copy()


class Warp:
    """An affine warp, whose settings the library has accepted, of a chunked image."""

    def __init__(
        self,
        image: Any,
        matrices: Array,
        lengths: list[int] | None,
        dtype: np.dtype[Any],
        settings: dict[str, Any],
    ) -> None:
        ndim = matrices.shape[-2]
        self.image, self.matrices, self.dtype = image, matrices, dtype
        self.settings = {name: value for name, value in settings.items() if value is not None}
        self.batch_dims = self.settings.get("batch_dims", 0)
        first = len(image.shape) - ndim if settings.get("channels_first") else self.batch_dims
        self.spatial = slice(first, first + ndim)
        self.lengths = list(image.shape[self.spatial]) if lengths is None else lengths
        if min(self.lengths) < 0:
            raise ValueError(f"shape {tuple(self.lengths)} has a negative length")
        if 0 in image.shape[self.spatial] and 0 not in self.lengths:
            raise ValueError(f"cannot sample an image of the empty shape {image.shape}")

        self.is_lazy = isinstance(image, da.Array)
        self.source_name = image.name if self.is_lazy else f"store-{uuid.uuid4().hex}"
        self.source_chunks = image.chunks if self.is_lazy else self._chunks_of_store()
        self.edges = [np.cumsum([0, *lengths]) for lengths in self.source_chunks]
        self._plan_axes(ndim)

    def _chunks_of_store(self) -> Any:
        """Small stored chunks are taken several at a time, or halos would be most of the work."""
        image = self.image
        if 0 in image.shape:
            return tuple((length,) for length in image.shape)
        stored = getattr(image, "chunks", None)
        return da.core.normalize_chunks("auto", image.shape, _SMALL_READ, image.dtype, stored)

    def _plan_axes(self, ndim: int) -> None:
        settings = self.settings
        orders = [int(order) for order in each_axis(settings.get("order", 1), ndim)]
        blends = not settings.get("labels")
        filters = blends and settings.get("prefilter", True)
        precise = not all(np.can_cast(each, "float32") for each in (self.dtype, self.image.dtype))
        steps = np.diag(self.matrices) if settings.get("antialias") and blends else np.ones(ndim)
        smoothed = (steps > 1) & (np.array(orders) > 0)
        settings["antialias"] = bool(smoothed.any())

        self.axes, self.output_halos = [], []
        for d, bound in enumerate(each_axis(settings.get("bound", "zero"), ndim)):
            decay = prefilter_reach(orders[d], precise) if filters else 0
            stretch = max(steps[d], 1) if smoothed.any() else 1
            reach = max((orders[d] + 1) / 2, 1) * stretch + (0 if smoothed[d] else decay)
            bounded = each_axis(settings.get("domain", "all"), 1) != ["all"] and not smoothed[d]
            self.axes.append(SourceAxis(self.image.shape[self.spatial][d], bound, reach, bounded))
            self.output_halos.append(decay if smoothed[d] else 0)

    def _default_chunks(self) -> tuple[int, ...]:
        """As large as an input chunk in the input's space, unless that has a far larger box."""
        ndim = len(self.axes)
        sizes = np.array([max(lengths) for lengths in self.source_chunks[self.spatial]])
        slopes = abs(self.matrices[..., :-1]).reshape(-1, ndim, ndim).max(0, initial=0)
        shrunk = np.rint(sizes / np.linalg.norm(slopes, axis=0).clip(min=1)).astype(int)
        chunk = np.clip(shrunk, 1, np.maximum(self.lengths, 1))

        point = math.prod(map(max, self._with_spatial([(1,)] * ndim))) * self.image.dtype.itemsize
        largest = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
        budget = min(max(_CHUNKS_READ * point * sizes.prod(), _SMALL_READ), largest)
        while chunk.max() > 1:
            box = np.minimum(slopes @ (chunk - 1) + 1, self.image.shape[self.spatial])
            if point * box.prod() <= budget:
                break
            longest = np.argmax((chunk - 1) * (slopes.sum(0) + 1e-9))
            chunk[longest] = (chunk[longest] + 1) // 2
        return tuple(chunk.tolist())

    def _with_spatial(self, spatial_chunks: Sequence[Any]) -> list[Any]:
        """The other axes keep their chunks, unless they must be apart or together."""
        chunks = list(self.source_chunks)
        together = self.settings.get("alpha") or self.axes[0].bound == "sliding"
        for axis, length in enumerate(self.image.shape):
            if axis < self.matrices.ndim - 2:
                chunks[axis] = (1,) * length or (0,)
            elif axis >= self.batch_dims and together:
                chunks[axis] = (length,)
        chunks[self.spatial] = spatial_chunks
        return chunks

    def lazy_result(self, spatial_chunks: Any) -> da.Array:
        """The Dask array of the result, in chunks given as Dask takes them, or None."""
        wanted = self._default_chunks() if spatial_chunks is None else spatial_chunks
        chunks = self._with_spatial(
            da.core.normalize_chunks(wanted, tuple(self.lengths), dtype=self.dtype)
        )
        source = self.source_name
        name = f"warp-{dask.base.tokenize(source, self.matrices, chunks, self.settings)}"
        self.graph: dict[Any, Any] = {} if self.is_lazy else {source: self.image}
        # Dask runs a task on each core, so a task gets only the cores that would be idle.
        self.threads = max(get_num_threads() // math.prod(map(len, chunks)), 1)

        ranges = [list(itertools.pairwise(np.cumsum([0, *each]).tolist())) for each in chunks]
        for index in np.ndindex(*map(len, chunks)):
            box = [ranges[axis][i] for axis, i in enumerate(index)]
            self.graph[(name, *index)] = self._task(box, (f"cut-{name}", *index))

        graph = HighLevelGraph.from_collections(name, self.graph, [self.image] * self.is_lazy)
        return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), self.dtype))

    def _with_halo(self, box: list[tuple[int, int]]) -> Array:
        """The outputs that the prefilter after antialiasing needs for those of `box`."""
        wide = np.array(box[self.spatial]) + np.outer(self.output_halos, [-1, 1])
        for d, axis in enumerate(self.axes):
            length = self.lengths[d]
            if axis.bound != "dft":
                wide[d] = wide[d].clip(0, length)
            elif (wide[d, 0] < 0 or wide[d, 1] > length) and not math.isclose(
                self.matrices[d, d] * length, axis.length, rel_tol=1e-14
            ):
                # The prefilter wraps round the outputs, whose period is not the image's.
                wide[d] = 0, length
        return wide

    def _task(self, box: list[tuple[int, int]], cut: tuple[Any, ...]) -> Any:
        shape = [stop - start for start, stop in box]
        fill = (partial(np.full, shape, self.settings.get("fill", 0), self.dtype),)
        if 0 in shape:
            return fill

        matrix = self.matrices[tuple(start for start, _ in box[: self.matrices.ndim - 2])]
        starts, stops = self._with_halo(box).T
        origin = matrix @ [*starts, 1]
        spans = matrix[:, :-1] * (stops - starts - 1)
        lows, highs = origin + spans.clip(max=0).sum(1), origin + spans.clip(min=0).sum(1)
        if any(map(SourceAxis.misses, self.axes, lows, highs)):
            return fill

        windows = [Window([piece], piece[0]) for piece in box]
        windows[self.spatial] = map(SourceAxis.window, self.axes, lows, highs)
        shifts = np.array([window.shift for window in windows[self.spatial]], np.float64)
        kept = [slice(None)] * len(box)
        kept[self.spatial] = map(slice, *(np.array(box[self.spatial]).T - starts).tolist())
        parts = [self._parts(axis, window) for axis, window in enumerate(windows)]
        step = Step(
            box=tuple(each[-1].target.stop for each in parts),
            targets=_combinations(parts, "target"),
            dtype=self.image.dtype,
            matrix=np.column_stack([matrix[:, :-1], origin - shifts]),
            shape=(stops - starts).tolist(),
            kept=tuple(kept),
            settings=self.settings,
            threads=self.threads,
        )
        return self._feed(step, parts, cut)

    def _feed(self, step: Step, parts: list[list[Part]], cut: tuple[Any, ...]) -> Any:
        """The task that gives `step` its parts. Any tasks that cut them get keys under `cut`."""
        sources = _combinations(parts, "source")
        if not self.is_lazy:
            return partial(step.from_store, sources), self.source_name

        keys = [(self.source_name, *index) for index in _combinations(parts, "chunk")]
        touched = [
            sum(lengths[part.chunk] for part in each)
            for lengths, each in zip(self.source_chunks, parts, strict=True)
        ]
        if math.prod(touched) * self.image.dtype.itemsize > _MOST_BYTES_HELD:
            for i, key in enumerate(keys):
                self.graph[(*cut, i)] = partial(_cut, sources[i]), key
                keys[i], sources[i] = (*cut, i), ()
        return partial(step.from_chunks, sources), keys

    def _parts(self, axis: int, window: Window) -> list[Part]:
        edges = self.edges[axis] if self.is_lazy else self.edges[axis][[0, -1]]
        parts, done = [], 0
        for start, stop in window.pieces:
            for i in range(edges.searchsorted(start, "right") - 1, edges.searchsorted(stop)):
                left, right = edges[i : i + 2].tolist()
                begin, end = max(start, left) - left, min(stop, right) - left
                parts.append(Part(i, slice(begin, end), slice(done, done + end - begin)))
                done += end - begin
        return parts
