"""Measurements that are no race with a peer. Each gives tables for the stopwatch's device."""

from . import languages, memory, scaling, transfers

MEASUREMENTS = {
    "scaling": scaling.measure,
    "memory": memory.measure,
    "languages": languages.measure,
    "transfers": transfers.measure,
}
