"""Random inputs on a device, and peers that share their memory."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

import gtensor as gt

from ..harness import Job, Peer

Operation = Callable[..., Any]


def scale(device: str) -> int:
    """How many times larger inputs are than on the CPU."""
    return 1 if device == "cpu" else 5


def generator() -> np.random.Generator:
    return np.random.default_rng(0)


def job(
    device: str,
    arrays: list[Any],
    traffic: int,
    ours: Operation,
    *,
    numpy: Operation | None = None,
    torch: Operation | None = None,
    opencv: Operation | None = None,
    **agreement: Any,
) -> Job:
    """Each operation takes its library, then its own copy of the arrays. CuPy runs `numpy`."""

    def peer(module: str, operation: Operation) -> Callable[[], Peer]:
        def prepare() -> Peer:
            library = importlib.import_module(module)
            if module == "torch":
                own = [library.tensor(array, device=device) for array in arrays]
            else:
                own = [(library if module == "cupy" else np).array(array) for array in arrays]
            return Peer(lambda: operation(library, *own))

        return prepare

    peers = {}
    if numpy:
        name = "NumPy" if device == "cpu" else "CuPy"
        peers[name] = peer(name.lower(), numpy)
    if torch:
        peers["PyTorch"] = peer("torch", torch)
    if opencv and device == "cpu":
        peers["OpenCV"] = peer("cv2", opencv)

    tensors = [gt.asarray(np.array(array), device=device) for array in arrays]
    return Job(lambda: ours(gt, *tensors), peers, traffic, **agreement)


def same_job(
    device: str, arrays: list[Any], traffic: int, operation: Operation, **agreement: Any
) -> Job:
    """A job that every library spells alike."""
    return job(device, arrays, traffic, operation, numpy=operation, torch=operation, **agreement)
