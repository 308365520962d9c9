"""Makes a wrong value for an operator's property an error. GObject would only print a warning."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gi.repository import GObject

from ._errors import translated
from ._library import Gtensor, extends, setting_text

_PROPS = next(vars(base)["props"] for base in GObject.Object.__mro__ if "props" in vars(base))


class _Properties:
    """Stands in for GObject's `props`, and sets them through `set_property`."""

    def __init__(self, operator: Any = None, original: Any = None) -> None:
        vars(self).update(_operator=operator, _original=original)

    def __get__(self, operator: Any, owner: type) -> Any:
        original = _PROPS.__get__(operator, owner)
        return original if operator is None else _Properties(operator, original)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._operator.set_property(name, value)

    def __iter__(self) -> Any:
        return iter(self._original)


@extends(Gtensor.Operator)
class Operator:
    """The base class of operators: settings are properties, and methods do the work."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    props = _Properties()

    def __init__(self, **settings: Any) -> None:
        GObject.Object.__init__(self)
        self.set_properties(**settings)

    @translated
    def set_property(self, name: str, value: Any) -> None:
        """Sets a property. A member of an enumeration may be given by its name."""
        self.configure(name, setting_text(name, value))

    def set_properties(self, **settings: Any) -> None:
        """Sets several properties."""
        for name, value in settings.items():
            self.set_property(name, value)
