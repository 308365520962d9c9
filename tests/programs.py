"""For tests that start programs: where things are, and a display of their own."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("GTENSOR_BUILD_DIR", ROOT / "build")).resolve()
TEMPLATES = Path("/usr/share/mricron/templates")

HAS_DESKTOP = (BUILD / "gtensor/gtk/GtensorGtk-1.0.typelib").exists() and all(
    map(shutil.which, ["gjs", "Xvfb", "xdotool"])
)


@contextlib.contextmanager
def private_desktop(home):
    """Runs an X server, and gives the variables that keep a program out of the user's session."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield {
                "DISPLAY": ":" + server.stdout.readline().strip(),
                "DBUS_SESSION_BUS_ADDRESS": "disabled:",
                "G_DEBUG": "fatal-criticals",
                "GDK_BACKEND": "x11",
                "GDK_SCALE": "1",
                "GSETTINGS_BACKEND": "memory",
                "GSK_RENDERER": "cairo",
                "GTK_A11Y": "none",
                "XDG_CONFIG_HOME": str(home),
                "XDG_DATA_HOME": str(home),
            }
        finally:
            server.terminate()
