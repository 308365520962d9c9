"""Includes point one way, as the table in docs/architecture.md says."""

import graphlib
import re

import pytest
from programs import ROOT

SOURCES = {
    str(path.relative_to(ROOT / "gtensor")): path.read_text()
    for path in (ROOT / "gtensor").rglob("*")
    if path.suffix in (".c", ".h", ".cu", ".cuh")
}
INCLUDES = {
    name: re.findall(r'#include [<"]gtensor/([^">]*)', text) for name, text in SOURCES.items()
}

PLAIN = ("math/", "plans/", "gtensor-enums.h")
CORE = (*PLAIN, "gtensor-")
BACKEND = ("gtensor-backend-private.h", "gtensor-error-private.h", "gtensor-debug-private.h")

# By the start of a file's name, how the names of its includes may start. The first match counts.
MAY_INCLUDE = {
    "math/": PLAIN,
    "plans/": PLAIN,
    "gtensor-": CORE,
    "cpu/backend.c": (*PLAIN, *BACKEND, "cpu/"),
    "cpu/": (*PLAIN, "cpu/"),
    "cuda/backend.c": (*PLAIN, *BACKEND, "cuda/"),
    "cuda/memory.": (*BACKEND, "cuda/"),
    "cuda/": (*PLAIN, "cuda/"),
    "ops/": (*CORE, "ops/"),
    "io/": (*CORE, "io/", "cpu/parallel.h"),
    "gtk/": ("gtensor.h", "gtensor-error-private.h", "math/inverse.h", "gtk/"),
    "cli/": ("gtensor.h", "cli/"),
}


def test_each_folder_includes_only_what_is_below_it():
    for name, headers in INCLUDES.items():
        allowed = next(each for start, each in MAY_INCLUDE.items() if name.startswith(start))
        for header in headers:
            assert header.startswith(allowed), f"{name} includes {header}"


@pytest.mark.parametrize("part", [r".*", r"\w+/\w+/"], ids=["files", "families"])
def test_there_is_no_cycle(part):
    graph = graphlib.TopologicalSorter()
    for name, headers in INCLUDES.items():
        for ends in ([re.match(part, name), re.match(part, header)] for header in headers):
            if all(ends) and ends[0][0] != ends[1][0]:
                graph.add(ends[0][0], ends[1][0])
    assert list(graph.static_order())
