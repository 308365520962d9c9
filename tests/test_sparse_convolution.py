"""Convolutions made of neighbour tables, against PyTorch's dense ones."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import on_device
from torch.nn.functional import conv3d, conv_transpose3d

import gtensor as gt

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import sparse_unet

SIDE, BATCHES, INPUTS, OUTPUTS = 12, 2, 3, 4


@pytest.fixture
def fine(device, rng):
    rows = rng.permutation(np.argwhere(rng.random((BATCHES, SIDE, SIDE, SIDE)) < 0.15))
    return gt.CoordinateMap.from_coordinates(on_device(rows.astype("int32"), device), batched=True)


def check(rng, source, target, table, size, dense, transposed=False):
    features = rng.standard_normal((len(source), INPUTS))
    weights = rng.standard_normal((size, size, size, INPUTS, OUTPUTS))
    volume = np.zeros((BATCHES, SIDE, SIDE, SIDE, INPUTS))
    volume[tuple(source.coordinates.numpy().T)] = features

    kernel = torch.tensor(weights).permute(*((3, 4) if transposed else (4, 3)), 0, 1, 2)
    expected = dense(torch.tensor(volume).movedim(-1, 1), kernel).movedim(1, -1).numpy()
    result = sparse_unet.convolve(features, table, weights.reshape(-1, INPUTS, OUTPUTS))
    np.testing.assert_allclose(result, expected[tuple(target.coordinates.numpy().T)], atol=1e-12)


def test_the_tables_of_a_level_give_dense_convolutions(fine, rng):
    level = sparse_unet.build_level(fine)
    coarse = level.coarse
    check(rng, fine, fine, level.within, 3, lambda x, w: conv3d(x, w, padding=1))
    check(rng, fine, coarse, level.down, 2, lambda x, w: conv3d(x, w, stride=2))
    check(rng, coarse, coarse, level.below, 3, lambda x, w: conv3d(x, w, padding=1))
    check(rng, coarse, fine, level.up, 2, lambda x, w: conv_transpose3d(x, w, stride=2), True)


def test_dilated_and_strided_tables_give_dense_convolutions(fine, rng):
    coarse, _ = fine.stride(3)
    options = {"stride": 3, "dilation": 2}
    down = fine.neighbors(3, at=coarse, **options)
    up = coarse.neighbors(3, at=fine, transposed=True, **options)
    check(rng, fine, coarse, down, 3, lambda x, w: conv3d(x, w, padding=2, **options))
    check(rng, coarse, fine, up, 3, lambda x, w: conv_transpose3d(x, w, padding=2, **options), True)


def test_the_example_runs(capsys):
    sparse_unet.main()
    assert "result (100000, 16)" in capsys.readouterr().out
