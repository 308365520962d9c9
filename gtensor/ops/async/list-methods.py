#!/usr/bin/env python3
"""Writes the table of methods.h from the documented functions of the C files it is given.

A function is listed if it can fail and takes and gives only what a GtensorCall can hold.
"""

import pathlib
import re
import sys

DEFINITION = re.compile(
    r"^/\*\*\n \* gtensor_(?P<name>\w+):(?P<comment>(?:(?!\*/).)*)\*/\n"
    r"(?P<result>[^\n]+)\ngtensor_(?P=name) \((?P<parameters>[^)]*),\s+GError \*\*error\)",
    re.MULTILINE | re.DOTALL,
)
SCALARS = {"gboolean": "BOOLEAN", "int": "INT", "gint64": "INT64", "double": "DOUBLE"}


class UnsupportedError(Exception):
    """A type that a call cannot hold."""


def classify(c_type: str) -> tuple[str, str, str]:
    """The kind of a parameter, its GType function, and the member of GtSlot that holds it."""
    if c_type in SCALARS:
        return SCALARS[c_type], "NULL", "number"
    if c_type == "const char *":
        return "TEXT", "NULL", "pointer"
    if c_type == "double *":
        return "DOUBLE | GT_KIND_OUT", "NULL", "number"
    if (array := re.fullmatch(r"const (\w+) \*", c_type)) and array[1] in SCALARS:
        return f"{SCALARS[array[1]]} | GT_KIND_ARRAY", "NULL", "pointer"
    if own := re.fullmatch(r"Gtensor(\w+) ?(\**)", c_type):
        get_type = "gtensor" + re.sub("([A-Z])", r"_\1", own[1]).lower() + "_get_type"
        kind = ["ENUM", "OBJECT", "OBJECT | GT_KIND_OUT"][len(own[2])]
        return kind, get_type, "pointer" if own[2] else "number"
    raise UnsupportedError


def describe(name: str, comment: str, result: str, parameters: str) -> str:
    """The function that makes the call, and the list of its parameters with the results first."""
    rows, arguments, assignment = [], [], ""
    if "(skip)" in comment:
        raise UnsupportedError
    if result == "gint64" or (result.startswith("Gtensor") and "(transfer full)" in comment):
        kind, get_type, member = classify(result)
        rows.append(f'{{ "result", GT_KIND_{kind} | GT_KIND_OUT, {get_type}, FALSE }}')
        assignment = f"slots[0].{member} = "
    elif result != "gboolean":
        raise UnsupportedError

    for c_type, parameter in re.findall(r"\s*([^,]*?)\s?(\w+)(?:,|$)", parameters):
        slot = f"slots[{len(rows)}]"
        notes = re.search(rf"@{parameter}:((?: \([^)]*\))*)", comment)
        if f"length={parameter})" in comment:
            arguments.append(f"slots[{len(rows) - 1}].length")
            continue
        kind, get_type, member = classify(c_type)
        if notes is None or ("(out)" in notes[1]) != ("OUT" in kind):
            raise UnsupportedError
        nullable = str("(nullable)" in notes[1]).upper()
        rows.append(f'{{ "{parameter}", GT_KIND_{kind}, {get_type}, {nullable} }}')
        arguments.append(f"({c_type}) {'&' if 'OUT' in kind else ''}{slot}.{member}")

    return (
        f"static void\ncall_{name} (GtSlot *slots, GError **error)\n"
        f"{{\n  {assignment}gtensor_{name} ({', '.join(arguments)}, error);\n}}\n\n"
        f"static const GtParameter {name}_parameters[] = {{ {', '.join(rows)} }};\n"
    )


def main() -> None:
    print('#include "gtensor/gtensor.h"\n#include "gtensor/ops/async/methods.h"\n')
    names = []
    for path in sys.argv[1:]:
        for found in DEFINITION.finditer(pathlib.Path(path).read_text("utf-8")):
            try:
                print(describe(**found.groupdict()))
            except UnsupportedError:
                continue
            names.append(found["name"])

    print("const GtMethod gt_methods[] = {")
    for name in names:
        print(
            f'  {{ "{name}", call_{name}, {name}_parameters, G_N_ELEMENTS ({name}_parameters) }},'
        )
    print("  { 0 },\n};")


main()
