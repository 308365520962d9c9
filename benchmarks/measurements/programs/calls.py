"""See ../languages.py."""

import sys
import timeit

import gtensor as gt

CALLS, ROUNDS = 2000, 5

if len(sys.argv) == 3:
    gt.load_image(sys.argv[1]).resample(spacing=0.7, order=3).save(sys.argv[2])
    sys.exit()

image = gt.zeros((8, 8), "float32", sys.argv[1])
rows = gt.zeros(2, "int64", sys.argv[1])
grid = gt.zeros((4, 2), "float32", sys.argv[1])

for call in [lambda: image > 0.5, lambda: gt.take(image, rows), lambda: gt.pull(image, grid)]:
    print(f"{min(timeit.repeat(call, number=CALLS, repeat=ROUNDS)) / CALLS * 1e6:.1f}")
