"""Random resampling jobs, drawn from a seed so that a failing one is easy to repeat."""

import numpy as np
import reference
from support import DTYPES, LAYOUTS, on_device, random_array


def choose(rng, options):
    return options[rng.integers(len(options))]


class Scene:
    """An image (*batch, *spatial, *channels), settings for sampling it, and a shape of points."""

    def __init__(
        self, seed, dtypes=(*DTYPES, *["float32"] * 6, "uint8", "uint8", "float64"), sliding=True
    ):
        rng = self.rng = np.random.default_rng(seed)
        ndim = self.ndim = choose(rng, [1, 2, 2, 2, 3, 3, 3, 4])
        longest = [90, 40, 17, 6][ndim - 1]
        self.spatial = tuple(
            rng.integers(choose(rng, [1, longest // 2, longest // 2]), longest, ndim)
        )
        self.points = (*rng.integers(1, 7, ndim - 1), choose(rng, [1, 7, 33, 64, 83]))
        self.batch = choose(rng, [(), (), (), (2,), (2, 2)][: 9 - ndim])
        self.channels = choose(
            rng, [(), (), (), (1,), (2,), (3,), (3,), (4,), (21,), (2, 3)][: 13 - ndim]
        )
        if len(self.batch) + ndim + len(self.channels) > 7:
            self.batch = ()

        self.settings = {
            "order": self.one_or_each([0, 1, 1, 1, 2, 3, 3, 4, 5, 6, 7]),
            "bound": self.one_or_each([*reference.BOUNDS, "zero"]),
            "prefilter": rng.random() < 0.7,
            "domain": choose(rng, ["all", "all", "edges", "centers"]),
            "fill": choose(rng, [0, 1]),
        }
        if ndim == 4 and np.min(self.settings["order"]) > 3:
            self.batch, self.channels = (), ()  # the prefilter's margins would take gigabytes
        if sliding and rng.random() < 0.08:
            self.settings["bound"], self.channels = "sliding", (ndim,)

        self.channels_first = rng.random() < 0.3
        self.layout = {"batch_dims": len(self.batch), "channels_first": self.channels_first}
        self.dtype = choose(rng, dtypes)
        self.image = random_array(rng, (*self.batch, *self.spatial, *self.channels), self.dtype)
        self.scale = np.abs(self.image.astype(float)).max()

    def one_or_each(self, options):
        each = [choose(self.rng, options) for _ in range(self.ndim)]
        return each if self.rng.random() < 0.25 else each[0]

    def matrix(self):
        """Maps the points over the image and somewhat beyond, or sometimes far beyond."""
        spread = choose(self.rng, [0.5, 1.3, 1.3, 6]) * np.array(self.spatial)[:, None]
        linear = self.rng.uniform(-1, 1, (self.ndim, self.ndim)) * spread / np.sum(self.points)
        middle = (np.array(self.spatial) - 1) / 2 + self.rng.uniform(-1, 1, self.ndim)
        return np.c_[linear, middle - linear @ (np.array(self.points) / 2)]

    def grid(self):
        grid = reference.affine_grid(self.matrix(), self.points)
        grid = grid + self.rng.standard_normal((*self.batch, *grid.shape))
        return grid.astype(choose(self.rng, ["float32", "float64"]))

    def place(self, array, device):
        """The array on the device, with strides of some kind."""
        return on_device(array, device, choose(self.rng, [*LAYOUTS, *["contiguous"] * 5]))

    def scaled_shape(self):
        factors = [
            choose(self.rng, [0.05, 0.4, 0.7, 1, 1.5, 4 if self.ndim < 3 else 2])
            for _ in self.spatial
        ]
        return tuple(
            max(int(n * factor), 1) for n, factor in zip(self.spatial, factors, strict=True)
        )

    def arrange(self, array, trailing=0):
        """From channels last to the scene's layout; `trailing` axes stay at the end."""
        if not self.channels_first:
            return array
        axes = np.arange(len(self.channels))
        return np.moveaxis(array, axes + array.ndim - trailing - len(axes), axes + len(self.batch))

    def per_item(self, function, *arrays):
        results = [function(*(array[item] for array in arrays)) for item in np.ndindex(self.batch)]
        return np.reshape(results, self.batch + results[0].shape)

    def pulled(self, grid, **options):
        settings = self.settings | options
        return self.per_item(lambda *pair: reference.pull(*pair, **settings), self.image, grid)
