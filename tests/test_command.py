import json
import os
import re
import signal
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np
import PIL.Image
import pytest
from programs import BUILD, ROOT
from scipy import ndimage
from support import SANITIZED

import gtensor as gt

BUILT = BUILD / "gtensor/cli/gtensor"
COMMAND = BUILT if BUILT.is_file() else "gtensor"
AFFINE = np.array([[0, -2, 0, 10], [3, 0, 0, -4], [0, 0, 1, 7], [0, 0, 0, 1]])
SHIFT = "1 0 0 -2\n0 1 0 0\n0 0 1 0.5\n0 0 0 1\n"


def run(*arguments, status=0):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    assert (done.stdout if status else done.stderr) == ""
    return done.stderr if status else done.stdout


def values(path):
    return np.asarray(nib.load(path).dataobj)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def volume(rng):
    array = rng.integers(-99, 99, (6, 8, 10)).astype("float32")
    nib.Nifti1Image(array, AFFINE).to_filename("in.nii.gz")
    return array


def test_version_and_devices():
    assert run("--version") == f"gtensor {gt.__version__}\n"
    assert re.match(r"cpu +\d+ cores.*\ncuda.*\w", run("devices"))


@pytest.mark.parametrize("name", ["info", "devices", "resample", "threshold", "voxelize"])
def test_help_has_examples_and_the_manuals_have_every_option(name):
    text = run(name, "--help")
    assert f"\n  gtensor {name}" in text.partition("Example")[2]
    assert name in run("--help")
    for manual in ["gtensor/cli/gtensor.1", "docs/command.md"]:
        options = re.findall(r"--[a-z-]+", (ROOT / manual).read_text().replace("\\-", "-"))
        assert set(re.findall(r"--[a-z-]+", text)) <= set(options)


def test_info_reads_only_the_header_and_keeps_text_as_text():
    name, note = 'ü "a"\\\n.nii', 'say "hi"\\\n\x1b[2J'
    image = nib.Nifti1Image(np.zeros((4, 5, 6, 2), "int16"), AFFINE)
    image.header["descrip"] = note
    Path(name).write_bytes(image.to_bytes()[:352])

    facts = json.loads(run("info", "--json", name))
    assert (facts["file"], facts["metadata"]["descrip"]) == (name, note)
    assert (facts["shape"], facts["dtype"], facts["spacing"]) == ([4, 5, 6, 2], "int16", [3, 2, 1])
    assert facts["affine"] == AFFINE.tolist()
    assert "shape         [4, 5, 6, 2]\n" in run("info", name)
    assert "\x1b" not in run("info", name)


def test_info_on_arrays_and_points():
    np.save("a.npy", np.zeros(7, ">u2"))
    gt.PointCloud(np.zeros((5, 3)), {'"q"': np.zeros(5, "uint8")}).save("a.ply")
    array, cloud = map(json.loads, run("info", "--json", "a.npy", "a.ply").splitlines())
    assert (array["format"], array["shape"], array["dtype"]) == ("npy", [7], "uint16")
    assert (cloud["shape"], cloud["attributes"]) == (
        [5, 3],
        {'"q"': {"shape": [5], "dtype": "uint8"}},
    )


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize(
    "grid", ["--spacing 1.5,1,0.5", "--spacing 1.5 1 0.5", "--shape=12x16x20", "--shape 12, 16, 20"]
)
def test_resample_matches_scipy(volume, device, grid, order):
    run("resample", *grid.split(), "in.nii.gz", "out.nii.gz", "--order", order, "--device", device)
    expected = ndimage.zoom(volume, 2, order=order, mode="reflect", grid_mode=True)
    np.testing.assert_allclose(values("out.nii.gz"), expected, atol=0.02)
    halve = nib.affines.from_matvec(np.eye(3) / 2, [-0.25] * 3)
    np.testing.assert_allclose(nib.load("out.nii.gz").affine, AFFINE @ halve, atol=1e-6)


def test_resample_like_with_fill_and_dtype(volume):
    moved = AFFINE @ nib.affines.from_matvec(np.eye(3), [4, 0, 0])
    nib.Nifti1Image(np.zeros((3, 8, 10, 2), "uint8"), moved).to_filename("like.nii")
    run(
        "resample", "in.nii.gz", "out.nii", "--like", "like.nii", "--fill", -500, "--dtype", "int16"
    )
    expected = np.concatenate([volume[4:], np.full((1, 8, 10), -500)]).astype("int16")
    np.testing.assert_array_equal(values("out.nii"), expected, strict=True)


@pytest.mark.parametrize(
    ("intent", "options", "blends"),
    [(0, [], True), (0, ["--labels"], False), (1002, [], False), (1002, ["--no-labels"], True)],
)
def test_labels_are_not_blended(rng, intent, options, blends):
    image = nib.Nifti1Image(rng.choice(np.uint8([0, 90]), (5, 5, 5)), AFFINE)
    image.header["intent_code"] = intent
    image.to_filename("in.nii")
    run("resample", "in.nii", "in.nii", "--spacing", 0.7, *options)
    assert (set(np.unique(values("in.nii"))) != {0, 90}) == blends


def write_transform(kind):
    if kind == "npy":
        np.save("t.npy", np.loadtxt(SHIFT.splitlines()))
        return "t.npy"
    if kind == "field":
        field = np.broadcast_to(np.float32([-2, 0, 0.5]), (6, 8, 10, 1, 3))
        nib.Nifti1Image(field, AFFINE).to_filename("t.nii.gz")
        return "t.nii.gz"
    Path("t.txt").write_bytes(kind.encode())
    return "t.txt"


@pytest.mark.parametrize(
    "kind",
    [
        "npy",
        "field",
        SHIFT,
        SHIFT[:-8],
        "\ufeff# from t1 to t2\r\n\r\n" + SHIFT.replace("\n", "\r\n").replace("-", "\u2212"),
        "sep=,\n" + SHIFT.replace(" ", ","),
        SHIFT.replace(" ", ";").replace("\n", "\r"),
        str(np.loadtxt(SHIFT.splitlines())),
        str(np.loadtxt(SHIFT.splitlines()).tolist()),
        f"[{SHIFT.replace(chr(10), '; ')}] % MATLAB",
    ],
)
def test_transforms_as_people_have_them(volume, kind):
    run("resample", "in.nii.gz", "out.nii", "--transform", write_transform(kind))
    expected = (volume[:, 1:, :-1] + volume[:, 1:, 1:]) / 2
    np.testing.assert_allclose(values("out.nii")[:, :-1, :-1], expected, atol=1e-3)


def test_a_transform_onto_a_new_spacing(volume):
    transform = write_transform(SHIFT)
    run("resample", "in.nii.gz", "out.nii", "--spacing", "3,2,0.5", "--transform", transform)
    run("resample", "in.nii.gz", "fine.nii", "--spacing", "3,2,0.5")
    np.testing.assert_allclose(
        values("out.nii")[:, :-1, :-1], values("fine.nii")[:, 1:, 1:], atol=1e-3
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SHIFT.replace(".", ","), "line 3: write numbers with a decimal point"),
        (SHIFT.replace("-2", "nan"), "line 1: 'nan' is not a finite number"),
        ("1 0 0\n0 1 0\n0 0 1\n", "line 1: there are 3 numbers, and a row needs 4"),
        (SHIFT.replace("-2", "(2)"), "line 1: '(2)' is not a finite number"),
        (SHIFT * 2, "line 5: there are more numbers"),
        (SHIFT[:9], "it has 1 rows"),
        ("#Insight Transform File V1.0\n", "ITK transforms"),
        (SHIFT.encode("utf-16-le").decode(), "UTF-8"),
    ],
)
def test_unclear_transforms_are_named(volume, text, message):
    transform = write_transform(text)
    assert message in run("resample", "in.nii.gz", "out.nii", "--transform", transform, status=1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--gt 5", lambda v: v > 5),
        ("--le -2.5", lambda v: v <= -2.5),
        ("--eq 7", lambda v: v == 7),
        ("--range -20,30", lambda v: (v >= -20) & (v <= 30)),
        ("--ge -50 --lt 50 --ne 7", lambda v: (v >= -50) & (v < 50) & (v != 7)),
    ],
)
def test_threshold(volume, device, options, expected):
    run("threshold", "in.nii.gz", "out.nii", *options.split(), "--device", device)
    np.testing.assert_array_equal(values("out.nii"), expected(volume).astype("uint8"), strict=True)
    np.testing.assert_array_equal(nib.load("out.nii").affine, AFFINE)


def test_threshold_is_exact_and_per_channel(rng):
    np.save("wide.npy", [[2**53, 2**53 + 1]])
    run("threshold", "wide.npy", "out.npy", "--gt", 2**53)
    assert np.load("out.npy").tolist() == [[False, True]]

    rgba = rng.integers(0, 255, (5, 6, 4), "uint8")
    PIL.Image.fromarray(rgba).save("in.png")
    run("threshold", "in.png", "out.png", "--le", "40,128,200")
    np.testing.assert_array_equal(
        PIL.Image.open("out.png"), (rgba[..., :3] <= [40, 128, 200]) * 255
    )


@pytest.mark.parametrize(
    ("options", "first", "red", "kind"),
    [
        ("", [0.5, 0.5, 0.5], 150, 9),
        ("--centroids --reduce min", [0.25, 0.5, 0], 100, 1),
        ("--reduce sum --labels class", [0.5, 0.5, 0.5], 450, 9),
    ],
)
def test_voxelize(device, options, first, red, kind):
    points = [[0, 0.5, 0], [-0.5, 2, 0], [0.25, 0.5, 0], [0.5, 0.5, 0], [np.nan, 0, 0]]
    attributes = {"red": np.uint8([100, 7, 150, 200, 0]), "class": np.uint8([1, 4, 9, 9, 0])}
    gt.PointCloud(points, attributes).save("in.ply")
    run("voxelize", "in.ply", "out.ply", "--size", 1, "--device", device, *options.split())

    cloud = gt.load_points("out.ply")
    assert cloud.points.tolist()[0] == first
    expected = {"red": [red, 7], "class": [kind, 4], "count": [3, 1]}
    assert {name: tensor.tolist() for name, tensor in cloud.attributes.items()} == expected


def test_voxelize_knows_colours_by_whole_words():
    names = ["diffuse_red", "Intensity", "clustered"]
    gt.PointCloud(np.zeros((3, 3)), dict.fromkeys(names, np.uint8([0, 9, 9]))).save("in.ply")
    run("voxelize", "in.ply", "out.ply", "--size", 1)
    attributes = gt.load_points("out.ply").attributes
    assert [attributes[name].item() for name in names] == [6, 6, 9]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("resize", 2, "unknown command 'resize'"),
        ("info", 2, "needs FILE"),
        ("info none.nii", 1, "'none.nii': No such file"),
        ("resample in.nii.gz out.nii", 2, "needs --spacing, --shape, --like"),
        ("resample in.nii.gz out.nii --spacing 1 --shape 2,2,2", 2, "only one of"),
        ("resample in.nii.gz out.nii more.nii --spacing 1", 2, "unexpected argument 'more.nii'"),
        ("resample in.nii.gz out.nii --spacing 1mm", 2, "not '1mm'"),
        ("resample in.nii.gz out.nii --spacing 0,5", 1, "spacing"),
        ("resample in.nii.gz out.nii --shape 2,2,2.5", 2, "whole numbers"),
        ("resample in.nii.gz out.nii --spacing 1 --order 9", 2, "from 0 to 7"),
        ("resample in.nii.gz out.nii --spacing 1 --bound wrap", 2, "choose from replicate"),
        ("resample in.nii.gz out.nii --spacing 1 --device tpu", 1, "tpu"),
        ("resample in.nii.gz out.nii --spacing 1e-5", 1, "too large for any memory"),
        ("resample in.nii.gz out.bmp --spacing 1", 1, "must end in"),
        ("resample in.nii.gz none/out.nii --spacing 1", 1, "no folder 'none'"),
        ("resample in.nii.gz out.png --spacing 1", 1, "PNG holds one picture"),
        ("resample in.png out.png --shape 640x480", 2, "HEIGHT,WIDTH"),
        ("threshold in.nii.gz out.nii", 2, "needs --range"),
        ("threshold in.nii.gz out.nii --gt 0,5", 2, "takes one number"),
        ("threshold in.nii.gz out.nii --range 5,1", 2, "takes LOW,HIGH"),
        ("voxelize in.nii.gz out.ply", 2, "needs --size"),
        ("voxelize in.nii.gz out.ply --size 1 --reduce median", 2, "choose from"),
        ("voxelize in.nii.gz out.ply --size 1", 1, "not a PLY file"),
    ],
)
def test_mistakes_are_named_and_write_nothing(volume, line, status, message):
    PIL.Image.new("L", (4, 4)).save("in.png")
    assert re.match(f"gtensor: .*{message}", run(*line.split(), status=status))
    assert sorted(os.listdir()) == ["in.nii.gz", "in.png"]


def test_long_work_shows_a_bar_and_an_interrupt_leaves_nothing(volume):
    turn = "0.8 0.6 0 0\n-0.6 0.8 0 0\n0 0 1 0"
    shape = "200,200,200" if SANITIZED else "400,400,400"
    options = [f"--shape={shape}", "--order=7", "--domain=all", "--dtype=uint8"]
    arguments = ["resample", "in.nii.gz", "out.nii", *options, "--transform", write_transform(turn)]
    screen, terminal = os.openpty()
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    # A shell's background jobs, and so the tests, may inherit an ignored SIGINT.
    command = ["env", "--default-signal=INT", COMMAND, *arguments]
    with subprocess.Popen(command, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = os.read(screen, 100)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert re.match(rb"\rResampling \[[# ]+\] +\d+%", shown)
    assert process.returncode == -signal.SIGINT
    assert sorted(os.listdir()) == ["in.nii.gz", "t.txt"]
