"""Tensors on CPUs and CUDA GPUs: spline resampling, comparison, indexing and coordinate hashing."""

from . import _library, _operator  # noqa: F401  (first, as _library explains what is missing)
from ._compare import *
from ._coordinates import *
from ._device import *
from ._exchange import version as __version__  # noqa: F401
from ._files import *
from ._image import *
from ._index import *
from ._resample import *
from ._tensor import *
from ._voxels import *
