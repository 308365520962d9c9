"""Devices."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ._errors import translated
from ._library import Gtensor, extends

__all__ = ["Device", "device", "devices", "get_num_threads", "set_num_threads"]


@extends(Gtensor.Device)
class Device:
    """`cpu` or `cuda:N`. A device equals its name."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @property
    def name(self) -> str:
        """`cpu` or `cuda:N`."""
        return self.get_name()

    @property
    def live_bytes(self) -> int:
        """The memory that gtensor has allocated here and that is still in use."""
        return self.get_live_bytes()

    _synchronize = Gtensor.Device.synchronize

    @translated
    def synchronize(self) -> None:
        """Waits for the work that this thread has queued."""
        self._synchronize()

    @contextlib.contextmanager
    def on_stream(self, stream: int) -> Iterator[None]:
        """A `with` block in which this thread's work goes on the CUDA stream with this handle."""
        previous = self.get_stream()
        _set_stream(self, stream)
        try:
            yield
        finally:
            _set_stream(self, previous)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"gtensor.device({self.name!r})"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return self.name == ("cuda:0" if other == "cuda" else other)
        return self is other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self.name,)


DeviceLike = Device | str


@translated
def _set_stream(device: Device, stream: int) -> None:
    device.set_stream(stream)


@translated
def device(name: DeviceLike) -> Device:
    """The device called `cpu`, `cuda` or `cuda:N`. The error says why a GPU is not available."""
    return name if isinstance(name, Device) else Gtensor.Device.lookup(str(name))


def devices() -> list[Device]:
    """The devices that can be used, the CPU first."""
    return list(Gtensor.Device.list())


@translated
def set_num_threads(count: int) -> None:
    """Sets the most CPU threads that an operator uses."""
    Gtensor.Device.get_cpu().set_num_threads(count)


def get_num_threads() -> int:
    """The most CPU threads that an operator uses."""
    return int(Gtensor.Device.get_cpu().get_num_threads())
