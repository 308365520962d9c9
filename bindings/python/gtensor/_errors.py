"""Makes each GLib.Error from the library the built-in exception that fits it as well."""

from __future__ import annotations

import errno
import functools
import os
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from gi.repository import GLib

from ._exchange import interruptible, prepare_fork
from ._library import Gtensor

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

GTENSOR_DOMAIN = "gtensor_error_quark"
IO_DOMAIN = "g-io-error-quark"

os.register_at_fork(before=prepare_fork)

_BUILTINS: dict[int, type[Exception]] = {
    Gtensor.Error.VALUE: ValueError,
    Gtensor.Error.TYPE: TypeError,
    Gtensor.Error.INDEX: IndexError,
    Gtensor.Error.MEMORY: MemoryError,
    Gtensor.Error.DEVICE: OSError,
    Gtensor.Error.FORMAT: OSError,
}

# GIOErrorEnum values, spelled out because importing Gio takes longer than all of gtensor.
_IO_ERRNOS = {
    1: errno.ENOENT,
    3: errno.EISDIR,
    4: errno.ENOTDIR,
    12: errno.ENOSPC,
    14: errno.EACCES,
}


@functools.cache
def _error_class(*builtins: type) -> type:
    members = {
        "__module__": "gtensor",
        "__str__": lambda self: self.message,
        "__reduce__": lambda self: (make_error, (self.message, self.domain, self.code)),
    }
    return type(builtins[0].__name__, (GLib.Error, *builtins), members)


def make_error(message: str, domain: str, code: int) -> Any:
    """The exception for a GError."""
    number = _IO_ERRNOS.get(code) if domain == IO_DOMAIN else None
    if domain != GTENSOR_DOMAIN:
        builtins: tuple[type, ...] = (type(OSError(number, message)),)
    elif _BUILTINS[code] is OSError:  # a bad file or device name is a bad value too
        builtins = (OSError, ValueError)
    else:
        builtins = (_BUILTINS[code],)

    error = _error_class(*builtins)(message, domain, code)
    if number is not None:
        error.errno = number
    return error


def fail(code: int, message: str) -> Any:
    """The exception for a mistake that only the Python layer can see."""
    return make_error(message, GTENSOR_DOMAIN, int(code))


def translated(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorates a function that calls the library, so that its errors fit and Ctrl-C stops it."""

    @functools.wraps(function)
    def wrapper(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        try:
            return interruptible(function, args, kwargs)
        except GLib.Error as error:
            if type(error) is not GLib.Error:
                raise
            raise make_error(error.message, error.domain, error.code) from None

    return wrapper
