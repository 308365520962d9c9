"""NumPy files, and what holds for every format."""

import os
import resource
import signal
import stat
import subprocess

import numpy as np
import pytest
from formats import NAMES, load, save
from support import DTYPES, LAYOUTS, current_cancellable, on_device, random_array, run_python

import gtensor as gt


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", ["C<", "F<", "C>", "F>"])
@pytest.mark.parametrize("mmap", [False, True])
def test_npy_loads_as_in_numpy(rng, dtype, order, mmap, tmp_path):
    for shape in [(), (0, 3), (5,), (2, 3, 4)]:
        array = random_array(rng, shape, dtype)
        np.save(tmp_path / "a.npy", array.astype(array.dtype.newbyteorder(order[1]), order[0]))
        tensor = gt.load(tmp_path / "a.npy", mmap=mmap)
        np.testing.assert_array_equal(tensor.numpy(), array, strict=True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float16"])
def test_npy_saves_any_strides_and_device(rng, device, layout, dtype, tmp_path):
    for shape in [(), (0, 3), (5,), (2, 3, 4)]:
        array = random_array(rng, shape, dtype)
        gt.save(tmp_path / "a.npy", on_device(array, device, layout))
        np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), array, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_large_npy_of_each_version(version, tmp_path):
    array = np.arange(3_000_001, dtype=">i4")
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    np.testing.assert_array_equal(gt.load(tmp_path / "a.npy").numpy(), array)


def test_a_mapped_file_takes_no_memory_and_is_read_only(tmp_path):
    np.save(tmp_path / "a.npy", np.ones(100_000))
    before = gt.device("cpu").live_bytes
    tensor = gt.load(tmp_path / "a.npy", mmap=True)
    assert gt.device("cpu").live_bytes <= before
    assert not tensor.numpy().flags.writeable


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(2, "c8"), "dtype '<c8'"),
        (np.zeros(2, "i4,f4"), "structured"),
        (np.array([{}]), r"dtype '\|O'"),
        (np.zeros([1] * 9), "more than 8 axes"),
    ],
)
def test_npy_that_no_tensor_can_hold(array, message, tmp_path):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(OSError, match=message):
        gt.load(tmp_path / "a.npy")


@pytest.mark.parametrize("name", NAMES)
def test_names_in_any_case_and_script(name, tmp_path):
    np.testing.assert_array_equal(
        save(tmp_path / f"Größe 脳 {name.upper()}"), save(tmp_path / name)
    )


def test_contents_decide_the_format(tmp_path):
    expected = save(tmp_path / "a.jpg")
    path = (tmp_path / "a.jpg").rename(tmp_path / os.fsdecode(b"latin-\xe9.png"))
    np.testing.assert_array_equal(load(path), expected)


@pytest.mark.parametrize("name", NAMES)
def test_every_cut_is_an_error_or_changes_nothing(name, tmp_path, capfd):
    path = tmp_path / name
    expected = save(path, 6)
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        try:
            result = load(path)
        except OSError as error:
            result = str(error)
        assert name in result if isinstance(result, str) else np.array_equal(result, expected), size
    assert "the file is empty" in result
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", NAMES)
def test_a_failed_save_leaves_the_old_file_whole(name, tmp_path):
    expected = save(tmp_path / name)
    before = set(tmp_path.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match=f"{name}.*too large"):
            save(tmp_path / name, 700)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    np.testing.assert_array_equal(load(tmp_path / name), expected)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("name", NAMES)
def test_a_kill_during_a_save_leaves_the_old_file_whole(name, tmp_path):
    expected = save(tmp_path / name)
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
            save(tmp_path / name, 700)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGXFSZ
    np.testing.assert_array_equal(load(tmp_path / name), expected)


ON_A_SMALL_DISK = """
import errno, pathlib, numpy as np, pytest
from formats import NAMES, load, save

for path in (pathlib.Path("disk", name) for name in NAMES):
    expected, files = save(path), set(path.parent.iterdir())
    with pytest.raises(OSError, match="No space left") as failure:
        save(path, 700)
    assert failure.value.errno == errno.ENOSPC, path
    assert np.array_equal(load(path), expected) and set(path.parent.iterdir()) == files
"""


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=128k tmpfs disk && exec "$@"'
    with_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if subprocess.run([*with_disk, "true"], cwd=tmp_path).returncode != 0:
        pytest.skip("needs a mount namespace")
    run_python(ON_A_SMALL_DISK, under=with_disk, cwd=tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_a_cancelled_save_writes_nothing(name, tmp_path):
    with current_cancellable() as cancellable:
        cancellable.cancel()
        with pytest.raises(OSError, match="cancelled"):
            save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_saving_keeps_links_and_permissions(tmp_path):
    (tmp_path / "link.npy").symlink_to("real.npy")
    gt.save(tmp_path / "link.npy", [1])
    (tmp_path / "real.npy").chmod(0o640)
    gt.save(tmp_path / "link.npy", [2])
    assert np.load(tmp_path / "real.npy").tolist() == [2]
    assert stat.S_IMODE((tmp_path / "real.npy").stat().st_mode) == 0o640


def test_wrong_paths_are_named(tmp_path):
    os.mkfifo(tmp_path / "pipe.npy")
    save(tmp_path / "a.ply")
    for call, kind, message in [
        (lambda: gt.load(tmp_path / "none.npy"), FileNotFoundError, "none.npy"),
        (lambda: gt.load(tmp_path), IsADirectoryError, "directory"),
        (lambda: gt.load(tmp_path / "pipe.npy"), OSError, "not a regular file"),
        (lambda: gt.load(__file__), OSError, "not a NIfTI, PNG"),
        (lambda: gt.load_image(tmp_path / "a.ply"), OSError, "point cloud, not an image"),
        (lambda: gt.save(tmp_path / "none" / "a.npy", [1]), FileNotFoundError, "none/a.npy"),
        (lambda: gt.save(tmp_path / "pipe.npy", [1]), ValueError, "not a regular file"),
        (lambda: gt.save(tmp_path / "a.bmp", [1]), ValueError, "must end in .nii"),
    ]:
        with pytest.raises(kind, match=message):
            call()
