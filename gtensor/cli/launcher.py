#!python
"""Runs the `gtensor` program that a wheel keeps inside the package, without importing that."""

import os
import sys
from importlib.machinery import PathFinder

package = PathFinder.find_spec("gtensor")
if package is None or package.origin is None:
    sys.exit("gtensor: the Python package gtensor is not installed")
os.execv(os.path.join(os.path.dirname(package.origin), "lib", "gtensor"), sys.argv)
