"""No argument of any function may crash the interpreter, or make GLib complain."""

import os

import pytest
from gi.repository import Gtensor
from support import SANITIZED, run_python

ROUNDS = int(os.environ.get("GTENSOR_WALK_ROUNDS", 25 if SANITIZED else 60))


def test_every_function_and_property_takes_any_arguments(device, tmp_path):
    code = f"import walk; walk.main('{device}', 0, {ROUNDS})"
    never_succeeded = run_python(code, cwd=tmp_path, timeout=10 * ROUNDS)
    assert never_succeeded == "gtensor_call_run_finish"  # it is given no call's result


def test_a_wrong_property_is_an_error_however_it_is_set():
    resampler = Gtensor.Resampler(order=3, bound=Gtensor.Bound.DFT)
    with pytest.raises(ValueError, match="order must be an integer from 0 to 7"):
        resampler.props.order = 8
    with pytest.raises(ValueError, match="unknown bound"):
        resampler.set_property("bound", 99)
    with pytest.raises(ValueError, match="tolerance"):
        Gtensor.Resampler(tolerance=float("nan"))
    assert (resampler.props.order, resampler.props.bound) == (3, Gtensor.Bound.DFT)
