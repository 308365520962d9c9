"""gtensor.dask beside dask-image, on Dask's threads. Both compute on the CPU."""

from __future__ import annotations

import functools

from ..harness import Job, Peer, case
from .resample import middle, rotation, volume

CHUNKS = (96, 96, 96)


def warp_affine(order: int, device: str) -> Job:
    import dask.array as da
    import gtensor.dask as gtd

    image = da.from_array(volume("cpu"), CHUNKS)
    matrix = rotation(image.shape, (17, 11, 23))

    def dask_image() -> Peer:
        from dask_image.ndinterp import affine_transform

        options = {"order": order, "output_chunks": CHUNKS, "prefilter": order > 1}
        return Peer(
            lambda: affine_transform(image, matrix[:, :3], matrix[:, 3], **options).compute()
        )

    return Job(
        lambda: gtd.warp_affine(image, matrix, None, order, "dct1", domain="centers").compute(),
        {"dask-image": dask_image},
        traffic=2 * image.nbytes,
        tolerance=1e-2,  # dask-image prefilters with a short halo
        compared=middle,
    )


case("dask.warp_affine 3-D, linear", "cpu", cpu=5)(functools.partial(warp_affine, 1))
case("dask.warp_affine 3-D, cubic", "cpu", cpu=5)(functools.partial(warp_affine, 3))
