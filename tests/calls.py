"""One small call of every operator, for tests of what must hold for all of them."""

import numpy as np

import gtensor as gt


def arrays(result):
    """Whatever a call gave, as a flat list of NumPy arrays."""
    if isinstance(result, tuple):
        return [array for part in result for array in arrays(part)]
    if isinstance(result, gt.Voxels):
        return arrays((result.map, result.inverse, result.counts, result.features, result.labels))
    if isinstance(result, gt.PointCloud):
        return arrays((result.points, *result.attributes.values()))
    return [] if result is None else [np.array(getattr(result, "coordinates", result))]


def assert_same(result, expected):
    """Floats may have been summed in another order."""
    for got, wanted in zip(arrays(result), expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4)


def every_call(device, side=6):
    """Calls by name. They share inputs, maps and operators, and change none of them."""
    rng = np.random.default_rng(0)
    shape, count = (side, side + 1, side + 2), side**3

    def place(array, dtype="float32"):
        return gt.asarray(np.asarray(array).astype(dtype)).copy().to(device)

    volume, labels = place(rng.random(shape)), place(rng.integers(0, 5, shape), "int16")
    picture = place(rng.integers(0, 256, (side, 3 * side, 4)), "uint8")
    points, values = place(rng.random((count, 3)) * side), place(rng.random((count, 2)))
    keys = place(rng.integers(0, side, (count, 3)), "int32")
    crowd = place(rng.integers(0, 9, (2100, 2)), "uint8")
    rows, mask = place(rng.integers(0, side, count), "int64"), volume > 0.5
    weights, lut = values[:, 0], place(rng.integers(0, 256, (16, 4)), "uint8")
    oblique = np.eye(4) + np.vstack([rng.normal(0, 0.1, (3, 4)), np.zeros(4)])
    image, spline = gt.Image(volume, oblique), gt.prefilter(volume, order=3)
    table = gt.CoordinateMap.from_coordinates(keys)
    features, kept = place(rng.random((len(table), 2))), place(rng.random(len(table)) < 0.5, "bool")
    voxels, others = gt.voxelize(points, 1.5, values), place(keys.numpy() + 2, "int32")

    def changed(original, change):
        copy = original.copy()
        return change(copy), copy

    return {
        "zeros": lambda: gt.zeros(shape, device=device),
        "astype": lambda: volume.transpose().astype("float64"),
        "download": lambda: volume[::2, ::-1].to_bytes().get_size(),
        "to_values": lambda: volume.to_values(),
        "assign": lambda: changed(volume, lambda t: t.assign(t[::-1])),
        "pull": lambda: gt.pull(volume, points),
        "pull cubic": lambda: gt.pull(volume.transpose(), points, 3, "dct1"),
        "pull labels": lambda: gt.pull(labels, points, labels=True),
        "pull spline": lambda: gt.pull(spline, points),
        "grad": lambda: gt.grad(volume, points, weights, order=2),
        "push": lambda: gt.push(values, points, shape),
        "push cubic": lambda: gt.push(values, points, shape, 3, deterministic=True),
        "count": lambda: gt.count(points, shape),
        "warp": lambda: gt.warp_affine(volume, oblique, order=3),
        "warp alpha": lambda: gt.warp_affine(picture, oblique[1:, 1:], alpha=True),
        "warp aligned": lambda: gt.warp_affine(labels, np.diag([0.5, 1, 2, 1])),
        "resize": lambda: gt.resize(volume, (2 * side, 3, side), order=3),
        "resize picture": lambda: gt.resize(picture, (4, 5)),
        "enlarge picture": lambda: gt.resize(picture, (40, 50)),
        "resize labels": lambda: gt.resize(labels, (4, 9, 5), labels=True),
        "prefilter": lambda: gt.prefilter(labels, order=5).coefficients,
        "resample": lambda: image.resample(spacing=0.7, order=2),
        "resample like": lambda: image.resample(like=image, transform=oblique),
        "reorient": lambda: image.reorient("LPS"),
        "compare": lambda: volume > 0.5,
        "compare tensors": lambda: gt.compare(volume, "<", volume[0]),
        "in_range": lambda: gt.in_range(picture, [0, 50, 20, 0], [200, 255, 99, 255]),
        "and": lambda: mask & mask[::-1],
        "count_nonzero": lambda: gt.count_nonzero(mask),
        "nonzero": lambda: gt.nonzero(mask),
        "min_max": lambda: gt.min_max(volume),
        "histogram": lambda: gt.histogram(volume, 8),
        "window": lambda: gt.window(volume, 0, 1, lut),
        "window bytes": lambda: gt.window(crowd, 0, 9, lut),
        "get": lambda: volume[rows, :, rows],
        "get mask": lambda: volume[mask],
        "take": lambda: gt.take(values, rows),
        "set mask": lambda: changed(volume, lambda t: t.__setitem__(mask, 2)),
        "put": lambda: changed(values, lambda t: gt.put(t, rows, values)),
        "put max": lambda: changed(values, lambda t: gt.put(t, rows, values, "max")),
        "add": lambda: changed(values, lambda t: gt.index_add(t, rows, values, deterministic=True)),
        "hash": lambda: gt.hash(keys),
        "unique": lambda: tuple(gt.unique(keys)),
        "unique crowd": lambda: tuple(gt.unique(crowd)),
        "find": lambda: table.find(others),
        "insert": lambda: changed(table, lambda m: m.insert(others)),
        "erase": lambda: changed(table, lambda m: m.erase(others)),
        "prune": lambda: changed(table, lambda m: m.prune(kept)),
        "union": lambda: table.union(voxels.map),
        "stride": lambda: table.stride(2),
        "expand": lambda: table.expand(),
        "neighbors": lambda: table.neighbors(3),
        "kernel_map": lambda: table.kernel_map(2),
        "interpolate": lambda: table.interpolate(features, points),
        "splat": lambda: table.splat(values, points),
        "voxelize": lambda: gt.voxelize(points, 2, values, labels=rows),
        "voxels": lambda: (voxels.centers, voxels.reduce(values, "max")),
    }
