"""Random arguments for any function, by the names of its parameters.

They start out fitting each other, so that calls get past the checks. Then a few are spoiled.
"""

import contextlib
import random

import numpy as np
from formats import NAMES
from gi.repository import Gio, GLib, GObject
from gtensor._library import Gtensor
from support import DTYPES, LAYOUTS, on_device

import gtensor as gt

INTEGERS = [0, 1, -1, 2, 7, 8, 9, -9, 255, 65536, 2**31 - 1, -(2**31), 2**31, 2**32, 2**62]
INTEGERS += [2**63 - 1, -(2**63), 2**64]
REALS = [0.0, -0.0, -1.0, 0.5, 5e-324, 1e-30, 3e9, -3e9, 1e19, 1e38, 1e308, np.inf, -np.inf, np.nan]
TEXTS = ["", ",", "1,,2", "RRR", "cuda:99", "é", "%s%n", "a\0b", "a" * 5000, "\udcff", "0," * 9]
STRANGERS = [None, "text", b"bytes", 3, 2.5, [], [[1], [1, 2]], {}, object(), 1j, ...]
BAD_FILES = ["", ".", "a", ".nii", "missing/a.npy", "a.npy/a.npy", "a" * 5000 + ".png"]

SETTINGS = {
    "order": range(8),
    "bound": ["zero", "replicate", "dct1", "dct2", "dst1", "dst2", "dft", "sliding", "nocheck"],
    "domain": [member.value_nick for member in map(Gtensor.Domain, range(3))],
    "align": [member.value_nick for member in map(Gtensor.Align, range(2))],
    "reduce": ["mean", "sum", "min", "max", "first", "set"],
    "fill": REALS,
    "tolerance": [0, 0.25],
    "batch_dims": [0, 1],
    "dtype": DTYPES,
    "seed": [0, 2**32 - 1],
    "ignore_label": [0, -1],
    **dict.fromkeys(["prefilter", "labels", "alpha", "displacement"], (False, True)),
    **dict.fromkeys(["channels_first", "deterministic", "antialias"], (False, True)),
}


class Arguments:
    """The arguments of one call."""

    def __init__(self, device, seed):
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.device = device
        self.ndim = self.pick(1, 2, 2, 3, 3, 3)
        self.shape = [self.pick(1, 2, 3, 5, 9) for _ in range(self.ndim)]
        self.count = self.pick(1, 4, 37)

    def pick(self, *choices):
        return self.random.choice(choices)

    def place(self, array):
        device = self.pick(*[self.device] * 7, "cpu")
        return on_device(array, device, self.pick(*LAYOUTS, "contiguous"))

    def numbers(self, shape, *dtypes, high=6):
        dtype = self.pick(*dtypes or ["float32"] * 6 + DTYPES)
        return self.place((self.rng.random(shape) * high).astype(dtype))

    def matrix(self, ndim):
        matrix = np.eye(ndim + 1)
        matrix[:ndim] += self.rng.normal(0, 0.3, (ndim, ndim + 1)) * self.pick(1, np.eye(ndim, 1))
        return self.place(matrix * self.pick(1, np.eye(ndim + 1)))

    def image(self, *channels):
        ndim = max(self.ndim, 2)
        shape = [*self.shape, 3][:ndim] + list(channels or self.pick((), (), (3,), (4,)))
        return gt.Image(self.numbers(shape, "uint8", "float32"), self.matrix(ndim))

    def keys(self):
        return np.arange(self.count * self.ndim, dtype="int32").reshape(-1, self.ndim) // 2 * 3

    def table(self):
        keys = self.place(np.indices([self.count] + [1] * (self.ndim - 1)).reshape(self.ndim, -1).T)
        return gt.CoordinateMap.from_coordinates(keys.astype(self.pick("int16", "int32", "int64")))

    def operator(self, kind):
        operator = kind()
        for spec in operator.list_properties():
            if self.random.random() < 0.15:
                value = self.pick(*SETTINGS.get(spec.name.replace("-", "_"), [True]))
                operator.configure(spec.name, str(value))
        return operator

    def indexer(self):
        indexer = self.operator(Gtensor.Indexer)
        for _ in range(self.pick(0, 1, 1, 1, 2, 3, 20)):
            method, *arguments = self.pick(
                ("integer", self.often(0)),
                ("slice", self.often(0), self.often(3), self.often(1)),
                ("all", self.often(-1)),
                ("ellipsis",),
                ("new_axis",),
                ("tensor", self.often(self.fitting("rows"))),
                ("tensor", self.often(self.numbers(self.shape[:1], "bool", high=2))),
                ("rows", self.often(self.fitting("rows")), self.often(0.0)),
            )
            with contextlib.suppress(TypeError, OverflowError):
                getattr(indexer, f"append_{method}")(*arguments)
        return indexer

    def call(self):
        call = Gtensor.Call.new(self.pick("tensor_copy", "tensor_reshape", "tensor_select"))
        if self.pick(False, True, True):
            call.add_object(self.often(self.fitting("tensor"), Gtensor.Tensor))
        return call if self.pick(True, True, False) else Gtensor.Call.new("tensor_load")

    def instance(self, name):
        """An object of the class that has this name in the typelib."""
        makers = {
            "AsyncReadyCallback": lambda: None,
            "AsyncResult": lambda: Gio.Task.new(),
            "Buffer": lambda: self.fitting("tensor").dup_buffer(),
            "Bytes": lambda: GLib.Bytes(bytes(int(np.prod(self.shape)) * self.pick(1, 4))),
            "Call": self.call,
            "Cancellable": Gio.Cancellable,
            "CoordinateMap": self.table,
            "Device": lambda: gt.device(self.pick(self.device, "cpu")),
            "Image": self.image,
            "Indexer": self.indexer,
            "Object": lambda: self.fitting("tensor"),
            "Operator": Gtensor.Resampler,
            "PointCloud": lambda: gt.PointCloud(self.numbers((self.count, 3))),
            "Spline": lambda: gt.prefilter(self.fitting("image"), self.ndim, self.pick(1, 3, 4)),
            "Stencil": lambda: Gtensor.Stencil.new(0, [self.often(3)], [self.often(1)], [1]),
            "Tensor": lambda: self.fitting("tensor"),
            "Variant": self.metadata,
            "Voxels": lambda: gt.voxelize(self.place(self.keys()), 1, self.fitting("features")),
        }
        return makers[name]() if name in makers else self.operator(getattr(Gtensor, name))

    def metadata(self):
        keys = "plane steps extensions nifti_version xyzt_units intent_code rgb alpha descrip"
        values = [("i", -1), ("i", 2), ("b", True), ("s", "é" * 99), ("ad", [np.nan] * 16)]
        values += [("ad", []), ("a(iay)", [(1, b"")]), ("ay", b"x")]
        entries = {key: GLib.Variant(*self.pick(*values)) for key in keys.split()}
        return GLib.Variant("a{sv}", entries)

    def fitting(self, name):
        """What a parameter of this name usually takes."""
        ndim, shape, count, pick = self.ndim, self.shape, self.count, self.pick
        makers = {
            "tensor image other array": lambda: self.numbers(shape),
            "mask": lambda: self.numbers(pick(shape, count), "bool", high=2),
            "grid points": lambda: self.numbers((count, ndim), "float32", "float64"),
            "coordinates at offsets": lambda: self.numbers((count, ndim), "int32", "int64", "int8"),
            "values cotangent": lambda: self.numbers(pick(count, count, (), (count, 2))),
            "features": lambda: self.numbers((count, 2), "float32", "float64", "uint8"),
            "labels batch": lambda: self.numbers(count, "int32", "uint8"),
            "rows indices index": lambda: self.numbers(count, "int64", "int8", high=shape[0]),
            "matrix affine transform": lambda: self.matrix(ndim),
            "lut": lambda: self.numbers((4, 4), "uint8"),
            "low": lambda: self.numbers((), high=1),
            "high": lambda: self.numbers((), high=99),
            "like": self.image,
            "field": lambda: self.image(max(ndim, 2)),
            "shape": lambda: list(shape),
            "axes": lambda: self.random.sample(range(ndim), ndim),
            "sizes dilations strides orders bounds": lambda: [pick(1, 2, 3)] * pick(1, ndim),
            "size spacing origin numbers": lambda: [pick(0.5, 1.0, 2.0)] * pick(1, ndim),
            "ndim spatial_dims width dimensions": lambda: ndim,
            "path text": lambda: pick(*NAMES),
            "name": lambda: pick("cpu", "order", "bound", "fill"),
            "value": lambda: pick("1", "dft", "1,3"),
            "function": lambda: "tensor_copy",
            "symbol op": lambda: pick("<", "==", "!="),
            "device": lambda: self.device,
            "range": lambda: (0, 5),
            "attributes": lambda: {"a": self.numbers(count)},
        }
        for names, make in makers.items():
            if name in names.split():
                return make()
        return pick(*SETTINGS.get(name, [0, 1, 1, 2]))

    def spoil_tensor(self, tensor):
        array, shape = tensor.numpy().copy(), list(tensor.shape)
        axis = self.random.randrange(len(shape) + 1)
        match self.random.randrange(9):
            case 0:
                return tensor.astype(self.pick(*DTYPES))
            case 1:
                tensor.release()
                return tensor
            case 2:
                shape.insert(axis, self.pick(0, 1, 2))
            case 3:
                shape[axis : axis + 1] = self.pick([], [0], [1], [10])
            case 4:
                shape = [1] * 8 + shape
            case 5:
                shape = [*shape[:axis], 0, self.pick(2**31, 2**55), *shape[axis + 1 :]]
                shape = self.random.sample(shape, len(shape)) if self.pick(0, 1) else shape
            case 6:
                return self.place(array.ravel()[:1]).broadcast_to(shape or 1)
            case _:
                floats = array.dtype.kind == "f"
                limits = np.iinfo("int8" if array.dtype.kind in "bf" else array.dtype)
                extremes = np.array(REALS if floats else [limits.min, limits.max, 0], object)
                with np.errstate(over="ignore"):
                    wild = self.rng.choice(extremes, array.shape or 1).astype(array.dtype)
                chosen = self.rng.random(array.shape) < self.pick(0.2, 1)
                return self.place(np.where(chosen, wild.reshape(array.shape), array))
        if 0 in shape:
            return gt.zeros(shape[-8:], array.dtype, self.device)
        return self.place(np.resize(array, shape[-8:]))

    def spoil(self, value):
        """Something of the same type as `value`, but empty, extreme, released or ill-fitting."""
        match value:
            case gt.Tensor():
                return self.spoil_tensor(value)
            case gt.Image() if self.pick(False, True, True):
                parts = [value.tensor, value.get_affine()]
                which = self.pick(0, 0, 1)
                parts[which] = self.spoil_tensor(parts[which])
                return Gtensor.Image.new(parts[0], 0, parts[1], self.pick(None, self.metadata()))
            case gt.CoordinateMap() if self.pick(False, True, True):
                keys = self.spoil_tensor(value.coordinates)
                return gt.CoordinateMap.from_coordinates(keys, self.pick(False, True))
            case gt.Voxels() if self.pick(False, True, True):
                self.pick(value.map.clear, value.inverse.release, value.counts.release)()
            case gt.PointCloud() if self.pick(False, True, True):
                return gt.PointCloud(self.spoil_tensor(value.points))
            case gt.Spline() if self.pick(False, True):
                value.release()
            case Gio.Cancellable():
                value.cancel()
            case GObject.Object() if not isinstance(value, gt.Device):
                return GObject.new(value.__gtype__)
            case GLib.Variant():
                return GLib.Variant("i", 1)
            case GLib.Bytes():
                return GLib.Bytes(b"")
            case list() | tuple() if value:
                some = [self.spoil(item) if self.pick(0, 1) else item for item in value]
                return self.pick(some, some, some, [], list(value[1:]), list(value) * 9)
            case str():
                return self.pick(*(BAD_FILES if value in NAMES else TEXTS))
            case float():
                return self.pick(*REALS)
            case int():
                return self.pick(*INTEGERS)
        return value

    def often(self, value, kind=None):
        """Usually `value`, else a spoiled one, and rarely something not of its `kind`."""
        chance = self.random.random()
        if chance < 0.01 and kind is None:
            return self.pick(*STRANGERS)
        return self.spoil(value) if chance < 0.22 else value
