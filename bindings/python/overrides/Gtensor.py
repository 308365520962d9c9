"""Gives `gi.repository.Gtensor` the Python methods that the `gtensor` package defines."""

import gtensor  # noqa: F401  (it extends the introspected classes in place)

__all__: list[str] = []
