"""Loads the typelib, and adds Python methods to its classes."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from ._system import explain

try:
    import gi
    import gi.module

    from . import _exchange
except ImportError as error:
    raise explain(error) from error

Class = TypeVar("Class", bound=type)


def _load_typelib() -> Any:
    repository = gi.Repository.get_default()
    # Only PyGObject 3.52 and later have the method themselves.
    if not hasattr(repository, "prepend_search_path"):
        repository.require("GIRepository", "2.0")
        repository = gi.module.get_introspection_module("GIRepository").Repository

    folder = _exchange.library_folder()
    repository.prepend_search_path(folder)  # a build tree
    repository.prepend_search_path(os.path.join(folder, "girepository-1.0"))
    gi.require_version("Gtensor", "1.0")

    # The base classes need their overrides before ours derive from them.
    from gi.repository import GObject  # noqa: F401

    # PyGObject would otherwise import it for the first subclass, and with it all of Gio.
    module = gi.module.get_introspection_module("Gtensor")
    if sys.modules.setdefault("gi.repository.Gtensor", module) is module:
        gi.repository.Gtensor = module
    return module


try:
    Gtensor = _load_typelib()
except gi.RepositoryError as error:
    raise explain(error) from error


def extends(introspected: type) -> Any:
    """Decorates a class whose members belong on `introspected`, and which then is that class.

    Unlike a subclass, this also reaches the objects that C code and other modules make.
    """

    def merge(additions: type) -> type:
        for name, member in vars(additions).items():
            if name not in ("__module__", "__doc__", "__dict__", "__weakref__", "__annotations__"):
                setattr(introspected, name, member)
        if additions.__name__ == introspected.__name__:
            # PyGObject's metaclass shows this docstring, but hides the way to set it.
            vars(type)["__doc__"].__set__(introspected, additions.__doc__)
        return introspected

    return merge


def cached(make: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function whose results calls may share, unless an argument can change."""

    @functools.lru_cache(maxsize=256, typed=True)
    def remembered(*arguments: Any, **keywords: Any) -> Any:
        if any(hasattr(each, "__dlpack__") for each in (*arguments, *keywords.values())):
            raise TypeError("a tensor hashes by its identity, not its values")
        return make(*arguments, **keywords)

    def find(*arguments: Any, **keywords: Any) -> Any:
        try:
            return remembered(*arguments, **keywords)
        except TypeError:  # a list, an array or a tensor cannot be a key
            return make(*arguments, **keywords)

    return find


def new_operator(operator_class: type, **settings: Any) -> Any:
    """An operator with the settings that are not None. C checks their names and values."""
    operator = operator_class()
    for name, value in settings.items():
        if value is not None:
            operator.configure(name.replace("_", "-"), setting_text(name, value))
    return operator


shared_operator = cached(new_operator)


def setting_text(name: str, value: Any) -> str:
    """A setting's value as `Operator.configure` takes it."""
    if name == "dtype":
        return dtype_name(value)
    if hasattr(value, "value_nick"):
        return str(value.value_nick)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return ",".join(setting_text(name, item) for item in value)
    return str(value)


def dtype_name(dtype: Any) -> str:
    """The name of a dtype given as a name, or as NumPy, PyTorch or gtensor spell it."""
    if isinstance(dtype, Gtensor.Dtype):
        return str(dtype.value_nick)
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")

    import numpy as np

    return str(np.dtype(dtype).name)
