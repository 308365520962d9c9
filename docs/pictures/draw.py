"""Draws the pictures of orders and bounds: scripts/run python docs/pictures/draw.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np

import gtensor as gt

SIDE = 105
ORDERS = (0, 1, 2, 3, 5, 7)
BOUNDS = ("replicate", "dct1", "dct2", "dst1", "dst2", "dft", "zero")

# Blue for negative values, white for zero and red for positive ones.
STOPS = np.array([[20, 60, 150], [90, 160, 220], [255] * 3, [240, 140, 90], [150, 20, 30]], "uint8")
COLOURS = gt.resize(STOPS, [255], align="centers")


def orders() -> dict[str, gt.Tensor]:
    """A ring and a single sample, enlarged. The second has its faint ringing brought out."""
    y, x = np.mgrid[-3:4, -3:4]
    ring = 0.7 * (np.abs(np.hypot(x, y) - 2) < 0.5)
    dot = 1.0 * ((x == 0) & (y == 0))

    pictures = {}
    for order in ORDERS:
        upper, lower = (gt.resize(part, (SIDE, SIDE), order).numpy() for part in (ring, dot))
        stressed = np.sign(lower) * np.abs(lower) ** 0.6
        pictures[f"order-{order}"] = gt.window(np.vstack([upper, stressed]), -1, 1, COLOURS)
    return pictures


def bounds() -> dict[str, gt.Tensor]:
    """A letter on a slope, in a frame, and as much again on every side."""
    letter = 0.1 + 0.02 * np.add.outer(np.arange(7), np.arange(7))
    letter[1:6, 1] = letter[1, 1:5] = letter[3, 1:4] = letter[6, 4:6] = letter[4, 6] = 0.9
    step = 3 * len(letter) / SIDE
    start = step / 2 - 0.5 - len(letter)
    matrix = [[step, 0, start], [0, step, start]]
    inner = slice(SIDE // 3 - 1, 2 * SIDE // 3 + 1)

    pictures = {}
    for bound in BOUNDS:
        picture = gt.window(gt.warp_affine(letter, matrix, (SIDE, SIDE), 0, bound), -1, 1, COLOURS)
        for edge in (inner.start, inner.stop - 1):
            picture[edge, inner] = picture[inner, edge] = 0
        pictures[f"bound-{bound}"] = picture
    return pictures


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for name, pixels in (orders() | bounds()).items():
        gt.save(folder / f"{name}.png", pixels)
