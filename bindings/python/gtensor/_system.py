"""Says which system package a failed import lacks."""

from __future__ import annotations

import re

_GLIB = ("libglib-2.0", "libgobject-2.0", "libgio-2.0", "libgmodule-2.0")


def _package_of(library: str, version: str) -> str:
    """Debian names a library's package after its soname, with few exceptions."""
    if library in _GLIB:
        return "libglib2.0-0"
    if library == "libjpeg":
        return "libjpeg62-turbo" if version == "62" else f"libjpeg-turbo{version}"
    return f"{library}{'-' if library[-1].isdigit() else ''}{version}"


def explain(error: Exception) -> ImportError:
    """The error to raise for one that loading PyGObject, the library or a typelib gave."""
    message = f"gtensor cannot be loaded: {error}"
    if library := re.search(r"(lib[\w.+-]+)\.so\.(\d+): cannot open", message):
        package = _package_of(*library.groups())
    elif "No module named 'gi'" in message:
        package = "python3-gi"
    elif "Typelib file" in message and "'Gtensor'" not in message:
        package = "gir1.2-glib-2.0"
    else:
        return ImportError(message)
    return ImportError(f"{message}. On Debian or Ubuntu: apt install {package}")
