"""A file of each format, for tests of what must hold for all of them."""

import numpy as np
from support import random_array

import gtensor as gt

NAMES = ["a.nii", "a.nii.gz", "a.hdr", "a.png", "a.jpg", "a.tif", "a.npy", "a.ply"]


def save(path, size=24):
    """Writes noise in the format of `path`, and returns what loading it gives."""
    noise = random_array(np.random.default_rng(0), (size, size, 3), "uint8")
    if path.suffix.lower() == ".ply":
        gt.PointCloud(noise.reshape(-1, 3)).save(path)
    else:
        gt.Image(noise, spatial_dims=3).save(path)
    return load(path)


def load(path):
    return (gt.load_points(path).points if path.suffix.lower() == ".ply" else gt.load(path)).numpy()
