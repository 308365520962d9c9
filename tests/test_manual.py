"""Runs the snippets of the README and the manual, and checks their links, tables and pictures.

A page's Python blocks are one program, and so are its JavaScript blocks. C, GJS and the command run
against a copy that `meson install` makes.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from programs import BUILD, HAS_DESKTOP, ROOT, TEMPLATES, private_desktop

import gtensor as gt

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
PEERS = ROOT / "docs/coming-from.md"

C_FRAME = """#include <{header}>
static gboolean run (GError **error) {{
{body}
}}
int main (void) {{
  g_autoptr (GError) error = NULL;
  if (!run (&error))
    g_error ("%s", error->message);
}}
"""


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def with_blocks(language, pages=PAGES):
    found = {page.stem: blocks(page.read_text(), language) for page in pages}
    return pytest.mark.parametrize(
        "snippets", [pytest.param(each, id=name) for name, each in found.items() if each]
    )


def peer_sections():
    sections = re.split(r"^## ", PEERS.read_text(), flags=re.MULTILINE)[1:]
    return [pytest.param(section, id=section.split()[0]) for section in sections]


def import_or_skip(source):
    for module in re.findall(r"^(?:import|from) (cv2|monai|torch|zarr)\b", source, re.MULTILINE):
        pytest.importorskip(module)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables that docs/building.md gives for a prefix other than /usr."""
    stage = tmp_path_factory.mktemp("stage")
    command = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", stage]
    subprocess.run(command, check=True)

    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    folders = {option["name"]: option["value"] for option in options}
    prefix = Path(f"{stage}{folders['prefix']}")
    libdir = prefix / folders["libdir"]
    for description in libdir.glob("pkgconfig/*.pc"):
        description.write_text(description.read_text().replace("prefix=", f"prefix={stage}", 1))
    return {
        "GI_TYPELIB_PATH": str(libdir / "girepository-1.0"),
        "LD_LIBRARY_PATH": str(libdir),
        "PATH": f"{prefix / folders['bindir']}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(libdir / "pkgconfig"),
    }


@pytest.fixture
def run(tmp_path, rng):
    """Runs a command on a source text, in a folder with the files that the snippets name."""
    if not TEMPLATES.is_dir():
        pytest.skip("needs the package mricron-data")
    (tmp_path / "brain.nii.gz").symlink_to(TEMPLATES / "ch2.nii.gz")
    (tmp_path / "atlas.nii.gz").symlink_to(TEMPLATES / "aal.nii.gz")
    (tmp_path / "bindings").symlink_to(ROOT / "bindings")
    gt.save(tmp_path / "photo.jpg", rng.integers(0, 256, (48, 64, 3), "uint8"))
    attributes = {"intensity": rng.random(500), "red": rng.integers(0, 256, 500, "uint8")}
    gt.PointCloud(rng.random((500, 3)), attributes).save(tmp_path / "scan.ply")

    def run_source(command, name, source, variables):
        if "GtensorGtk" in source and "DISPLAY" not in variables:
            if not HAS_DESKTOP:
                pytest.skip("needs GtensorGtk and Xvfb")
            with private_desktop(tmp_path) as desktop:
                return run_source(command, name, source, variables | desktop)

        (tmp_path / name).write_text(source)
        finished = subprocess.run(
            ["bash", "-c", command],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert finished.returncode == 0, finished.stderr
        assert not re.search("Traceback|JS ERROR|cannot ", finished.stderr)

    return run_source


@with_blocks("python", [page for page in PAGES if page != PEERS])
def test_python_snippets(snippets, run, tmp_path):
    source = "\n".join(snippets)
    import_or_skip(source)
    if "brain.zarr" in source:
        sys.modules["zarr"].save_array(tmp_path / "brain.zarr", np.ones((40, 50, 40), "float32"))
    run(f"'{sys.executable}' page.py", "page.py", source, {})


@pytest.mark.skipif(not shutil.which("gjs"), reason="needs gjs")
@with_blocks("js")
def test_gjs_snippets(snippets, run, installed):
    run("gjs -m page.js", "page.js", "\n".join(snippets), installed)


@with_blocks("c")
def test_c_snippets(snippets, run, installed):
    for source in snippets:
        package, header = "gtensor-1", "gtensor/gtensor.h"
        if "GtensorGtk" in source:
            package, header = "gtensor-gtk-1", "gtensor/gtk/gtensor-gtk.h"
        if "#include" not in source:
            source = C_FRAME.format(header=header, body=source)
        build = f"cc -Wall -Werror page.c $(pkg-config --cflags --libs {package})"
        run(f"{build} && ./a.out", "page.c", source, installed)


@with_blocks("sh")
def test_shell_snippets(snippets, run, installed):
    """The scripts and installers would change the system, so only the command is run."""
    source = "".join(snippets)
    for script in re.findall(r"^scripts/\S+", source, re.MULTILINE):
        assert os.access(ROOT / script, os.X_OK), script
    commands = re.findall(r"^gtensor .*\n", source, re.MULTILINE)
    run("bash -e page.sh", "page.sh", "".join(commands), installed)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("section", peer_sections())
def test_both_sides_of_an_equivalence_agree(section, monkeypatch):
    source, names = "\n".join(blocks(section, "python")), {}
    if "monai" in source:  # it decorates a class with a function that newer PyTorch lacks
        monkeypatch.setattr(pytest.importorskip("torch").jit, "interface", lambda cls: cls, False)
    import_or_skip(source)
    exec(source, names)

    if "| Equals |" in section:
        rows = re.findall(r"^\| `(.*)` \| `(.*)` \|$", section, re.MULTILINE)
        assert len(rows) == section.count("\n| ") - 1
        for theirs, ours in rows:
            expected, actual = (np.asarray(eval(side, names)) for side in (theirs, ours))
            assert actual.shape == expected.shape, ours
            np.testing.assert_allclose(actual, expected, atol=1e-4, err_msg=ours)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_pictures_are_what_the_library_draws(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/pictures/draw.py", tmp_path], check=True)
    shown = re.findall(r"\(pictures/(.*?)\)", (ROOT / "docs/resampling.md").read_text())
    assert sorted(shown) == sorted(path.name for path in tmp_path.iterdir())
    for name in shown:
        drawn, stored = (gt.load(folder / name) for folder in (tmp_path, ROOT / "docs/pictures"))
        np.testing.assert_allclose(drawn.astype("int16"), stored, atol=4, err_msg=name)


@pytest.mark.parametrize("gir", sorted(BUILD.glob("gtensor/**/*.gir")), ids=lambda gir: gir.stem)
def test_every_public_symbol_is_documented(gir):
    kinds = "bitfield callback class constant constructor enumeration function member method"
    kinds += " parameter property signal"
    undocumented = []
    for owner in ElementTree.parse(gir).find("{*}namespace").iter():
        # A class structure's fields repeat its virtual methods.
        for symbol in [] if owner.tag.endswith("}field") else owner:
            if symbol.tag.partition("}")[2] in kinds.split() and symbol.find("{*}doc") is None:
                undocumented.append(f"{owner.get('name')}.{symbol.get('name')}")
    assert not undocumented
