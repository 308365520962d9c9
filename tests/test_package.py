"""What the package shows to help(), type checkers and a system that lacks something."""

import importlib
import inspect

import pytest
from gtensor._system import explain
from support import python_process, run_python

import gtensor as gt


@pytest.mark.parametrize("name", ["gtensor", "gtensor.ndimage", "gtensor.torch", "gtensor.dask"])
def test_public_functions_are_documented_and_typed(name):
    if name in ("gtensor.torch", "gtensor.dask"):
        pytest.importorskip(name.removeprefix("gtensor."))
    module = importlib.import_module(name)
    owners = [module, *(each for each in vars(module).values() if inspect.isclass(each))]
    functions = [
        member
        for owner in owners
        for key, member in vars(owner).items()
        if inspect.isfunction(member) and key[0] != "_" and member.__module__.startswith("gtensor")
    ]
    assert len(functions) >= 2
    for function in functions:
        assert function.__doc__, function
        assert inspect.signature(function).return_annotation is not inspect.Signature.empty


def test_help_starts_with_the_python_description():
    assert gt.Tensor.__doc__.startswith("A strided view")


def test_importing_loads_no_heavy_module():
    heavy = {"numpy", "torch", "dask", "gi.repository.Gio"}
    program = f"import sys, gtensor; print({heavy} & set(sys.modules))"
    assert run_python(program) == "set()"


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libnifti2.so.2", "libnifti2-2"),
        ("libisal.so.2", "libisal2"),
        ("libjpeg.so.62", "libjpeg62-turbo"),
        ("libgio-2.0.so.0", "libglib2.0-0"),
        ("libgirepository-1.0.so.1", "libgirepository-1.0-1"),
    ],
)
def test_a_missing_library_names_its_package(library, package):
    error = ImportError(f"{library}: cannot open shared object file: No such file or directory")
    assert str(explain(error)).endswith(f"apt install {package}")


def test_missing_pygobject_names_its_package():
    program = "import sys; sys.path = [p for p in sys.path if '-packages' not in p]; import gtensor"
    result = python_process(program)
    if "'gtensor'" in result.stderr or result.returncode == 0:
        pytest.skip("gtensor and PyGObject are installed side by side")
    assert result.stderr.endswith("apt install python3-gi\n")
