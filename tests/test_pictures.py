import struct
import zlib
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.ImageOps
import pytest
import skimage
import tifffile
from support import DTYPES, LAYOUTS, on_device, random_array

import gtensor as gt

SKIMAGE_DATA = Path(skimage.__file__).parent / "data"
PICTURES = sorted([*SKIMAGE_DATA.glob("*.png"), *SKIMAGE_DATA.glob("*.jpg")])
SRGB = PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture(scope="module")
def photo():
    return PIL.Image.open(SKIMAGE_DATA / "coffee.png").resize((75, 50))


def pixels(path):
    return gt.load_image(path).tensor.numpy()


def png_bytes(width, height, depth, colour_type, rows, interlace=0):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlace)
    chunks = [chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(rows)), chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


@pytest.mark.parametrize("path", PICTURES, ids=lambda path: path.name)
def test_real_pictures_load_as_in_pillow_and_survive_saving(path, tmp_path):
    image, expected = gt.load_image(path), np.asarray(PIL.Image.open(path))
    array = image.tensor.numpy()
    # Pillow keeps only the high byte of 16-bit colour.
    np.testing.assert_array_equal(array >> 8 * (array.itemsize - expected.itemsize), expected)
    assert gt.load_image(path, header_only=True).shape == array.shape

    for name in ["a.png", "a.tif"]:
        image.save(tmp_path / name)
        np.testing.assert_array_equal(pixels(tmp_path / name), array, strict=True)
        assert gt.load_image(tmp_path / name).metadata == image.metadata
    np.testing.assert_array_equal(PIL.Image.open(tmp_path / "a.png"), expected)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), array)


@pytest.mark.parametrize(("name", "axes"), [("multipage", "zyx"), ("multipage_rgb", "zcyx")])
def test_real_stacks_load_as_in_tifffile_with_channels_last(name, axes, tmp_path):
    image = gt.load_image(SKIMAGE_DATA / f"{name}.tif")
    expected = tifffile.imread(SKIMAGE_DATA / f"{name}.tif")
    expected = np.moveaxis(expected, 1, -1) if "c" in axes else expected
    np.testing.assert_array_equal(image.tensor.numpy(), expected)
    assert image.spatial_dims == 3
    image.save(tmp_path / "a.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize(
    ("name", "mode", "options", "shown_as"),
    [
        *(("a.png", mode, {}, mode) for mode in ["1", "L", "LA", "RGBA"]),
        ("a.png", "P", {}, "RGB"),
        ("a.png", "P", {"transparency": 3}, "RGBA"),
        ("a.png", "L", {"transparency": 100}, "LA"),
        ("a.jpg", "L", {}, "L"),
        ("a.jpg", "RGB", {"progressive": True}, "RGB"),
        ("a.jpg", "CMYK", {}, "CMYK"),
        ("a.tif", "P", {}, "RGB"),
        ("a.tif", "1", {"compression": "group4"}, "1"),
        ("a.tif", "RGBA", {"compression": "tiff_lzw"}, "RGBA"),
        ("a.tif", "CMYK", {"compression": "packbits"}, "CMYK"),
        ("a.tif", "YCbCr", {"compression": "jpeg"}, "RGB"),
        ("a.tif", "F", {}, "F"),
    ],
)
def test_colour_modes(photo, name, mode, options, shown_as, tmp_path):
    photo.convert(mode).save(tmp_path / name, **options)
    image = gt.load_image(tmp_path / name)
    expected = np.asarray(PIL.Image.open(tmp_path / name).convert(shown_as))
    np.testing.assert_array_equal(image.tensor.numpy(), expected, strict=True)
    assert (image.spatial_dims, image.has_alpha()) == (2, shown_as.endswith("A"))

    image.save(tmp_path / name)
    saved = PIL.Image.open(tmp_path / name)
    assert saved.mode == shown_as
    assert np.abs(np.asarray(saved, float) - expected).mean() <= (2 if name == "a.jpg" else 0)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_sixteen_bit_png(rng, channels, tmp_path):
    array = random_array(rng, (5, 7, channels), "uint16")
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in array)
    (tmp_path / "a.png").write_bytes(png_bytes(7, 5, 16, [0, 4, 2, 6][channels - 1], rows))
    gt.load_image(tmp_path / "a.png").save(tmp_path / "b.png")
    for name in ["a.png", "b.png"]:
        np.testing.assert_array_equal(pixels(tmp_path / name), array.squeeze(), strict=True)


def test_interlaced_png(rng, tmp_path):
    array = random_array(rng, (11, 13, 3), "uint8")
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    parts = [array[y::down, x::across] for y, down, x, across in [*passes, (1, 2, 0, 1)]]
    rows = b"".join(b"\0" + row.tobytes() for part in parts for row in part)
    (tmp_path / "a.png").write_bytes(png_bytes(13, 11, 8, 2, rows, interlace=1))
    np.testing.assert_array_equal(pixels(tmp_path / "a.png"), array)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_upright_and_keep_their_profile(photo, name, orientation, tmp_path):
    exif = PIL.Image.Exif()
    exif[0x112] = orientation
    photo.save(tmp_path / name, exif=exif, icc_profile=SRGB)
    with (tmp_path / name).open("rb") as file:
        expected = np.asarray(PIL.ImageOps.exif_transpose(PIL.Image.open(file)))

    image = gt.load_image(tmp_path / name)
    np.testing.assert_array_equal(image.tensor.numpy(), expected)
    assert gt.load_image(tmp_path / name, header_only=True).shape == expected.shape
    image.save(tmp_path / name)
    assert PIL.Image.open(tmp_path / name).info["icc_profile"] == SRGB
    assert gt.load_image(tmp_path / name).shape == expected.shape


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_saving_takes_any_strides_and_device(rng, device, name, layout, tmp_path):
    array = random_array(rng, (9, 11, 3), "uint8")
    gt.save(tmp_path / name, on_device(array, device, layout))
    np.testing.assert_array_equal(PIL.Image.open(tmp_path / name), array)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_colour_mask_is_visible(rng, name, tmp_path):
    mask = random_array(rng, (9, 11, 3), "bool")
    gt.Image(mask, spatial_dims=2).save(tmp_path / name)
    np.testing.assert_array_equal(PIL.Image.open(tmp_path / name), mask * 255)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">", "bigtiff": True},
        {"tile": (16, 32), "byteorder": ">"},
        {"compression": "zlib", "rowsperstrip": 7},
    ],
    ids=["plain", "big", "tiles", "deflate"],
)
def test_tiff_stacks(rng, dtype, options, tmp_path):
    array = random_array(rng, (5, 37, 41), dtype)
    tifffile.imwrite(tmp_path / "a.tif", array, **options)
    image = gt.load_image(tmp_path / "a.tif")
    np.testing.assert_array_equal(image.tensor.numpy(), array, strict=True)
    image.save(tmp_path / "b.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "b.tif"), array, strict=True)


@pytest.mark.parametrize("options", [{}, {"tile": (64, 48)}, {"compression": "zlib"}])
def test_large_planar_tiff(rng, options, tmp_path):
    array = random_array(rng, (3, 400, 500), "uint16")
    tifffile.imwrite(tmp_path / "a.tif", array, photometric="rgb", planarconfig=2, **options)
    np.testing.assert_array_equal(pixels(tmp_path / "a.tif"), np.moveaxis(array, 0, -1))


@pytest.mark.parametrize(
    ("axes", "kind", "expected"),
    [
        ("TZCYX", "imagej", "ZYXTC"),
        ("ZCYX", "imagej", "ZYXC"),
        ("CYX", "imagej", "YXC"),
        ("TYX", "imagej", "TYX"),
        ("CZYX", "ome", "ZYXC"),
        ("ZTCYX", "ome", "ZYXTC"),
    ],
)
def test_hyperstacks_keep_channels_and_time_apart(rng, axes, kind, expected, tmp_path):
    lengths = {"T": 2, "Z": 5, "C": 3, "Y": 6, "X": 7}
    array = random_array(rng, [lengths[axis] for axis in axes], "uint16")
    options = {kind: True, "metadata": {"axes": axes}, "photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "a.tif", array, **options)
    image = gt.load_image(tmp_path / "a.tif")
    np.testing.assert_array_equal(image.tensor.numpy(), np.einsum(f"{axes}->{expected}", array))
    assert image.spatial_dims == expected.index("X") + 1


def test_an_imagej_stack_with_one_directory(rng, tmp_path):
    array = random_array(rng, (5, 6, 7), "float32")
    tifffile.imwrite(
        tmp_path / "a.tif", array, imagej=True, truncate=True, metadata={"axes": "ZYX"}
    )
    np.testing.assert_array_equal(pixels(tmp_path / "a.tif"), array)


@pytest.mark.parametrize(
    ("shape", "dims"),
    [((1, 6, 7), 3), ((6, 7, 1), 2), ((6, 7, 9), 2), ((5, 6, 7, 2, 3), 3), ((1, 1, 1), 3)],
)
def test_tiff_keeps_any_shape(rng, shape, dims, tmp_path):
    array = random_array(rng, shape, "int16")
    gt.Image(array, spatial_dims=dims).save(tmp_path / "a.tif")
    image = gt.load_image(tmp_path / "a.tif")
    np.testing.assert_array_equal(image.tensor.numpy(), array, strict=True)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif").ravel(), array.ravel())
    assert image.spatial_dims == dims


def test_tiff_white_is_high_and_alpha_is_straight(tmp_path):
    grey = np.array([[0, 55]], "uint8")
    tifffile.imwrite(tmp_path / "a.tif", grey, photometric="miniswhite", metadata=None)
    assert pixels(tmp_path / "a.tif").tolist() == [[255, 200]]

    colours = np.array([[[51, 20, 0, 51], [0, 0, 0, 0]]], "uint8")
    tifffile.imwrite(tmp_path / "a.tif", colours, photometric="rgb", extrasamples=["assocalpha"])
    assert pixels(tmp_path / "a.tif").tolist() == [[[255, 100, 0, 51], [0, 0, 0, 0]]]


def test_thumbnails_are_skipped_but_other_pages_must_match(rng, tmp_path):
    array = random_array(rng, (20, 30), "uint8")
    for name, kind in [("thumbnail.tif", 1), ("mixed.tif", 0)]:
        with tifffile.TiffWriter(tmp_path / name) as file:
            file.write(array)
            file.write(array[::4, ::4], subfiletype=kind)
    np.testing.assert_array_equal(pixels(tmp_path / "thumbnail.tif"), array)
    with pytest.raises(OSError, match="page 2 differs"):
        gt.load_image(tmp_path / "mixed.tif")


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "message"),
    [
        ("a.png", (5, 6), "float32", "cannot hold float32"),
        ("a.png", (5, 6), "int16", "cannot hold int16"),
        ("a.png", (5, 6, 7), "uint8", r"not shape \(5, 6, 7\)"),
        ("a.png", (0, 6), "uint8", r"not shape \(0, 6\)"),
        ("a.jpg", (5, 6), "uint16", "cannot hold uint16"),
        ("a.jpg", (5, 6, 4), "uint8", "cannot hold alpha"),
        ("a.jpg", (5, 6), "bool", "mask or labels"),
        ("a.jpg", (1, 70000), "uint8", "at most 65500"),
        ("a.tif", (0, 6), "uint8", "cannot hold shape"),
    ],
)
def test_formats_that_would_lose_values_are_refused(name, shape, dtype, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        gt.save(tmp_path / name, np.zeros(shape, dtype))
    assert not list(tmp_path.iterdir())


def test_absurd_sizes_are_refused(photo, tmp_path):
    (tmp_path / "a.png").write_bytes(png_bytes(2**31 - 1, 2**31 - 1, 16, 6, bytes(100)))
    (tmp_path / "b.png").write_bytes(png_bytes(1, 1, 8, 0, bytes(2))[:33] + b"\x70\0\0\0eXIf")

    photo.save(tmp_path / "a.jpg")
    jpeg = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(jpeg.replace(struct.pack(">HH", 50, 75), b"\xf0\0\xf0\0", 1))

    tifffile.imwrite(tmp_path / "a.tif", np.asarray(photo), compression="zlib")
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(2**30)

    for name in ["a.png", "b.png", "a.jpg", "a.tif"]:
        with pytest.raises(OSError, match=f"{name}.*the header needs"):
            gt.load_image(tmp_path / name)


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("alphas", [b"", b"\x00\x80"])
def test_a_png_palette_becomes_colours(rng, tmp_path, bits, alphas):
    picture = PIL.Image.fromarray(rng.integers(0, 2**bits, (9, 13), np.uint8))
    picture.putpalette(rng.bytes(3 << bits))
    picture.save(tmp_path / "a.png", bits=bits, **({"transparency": alphas} if alphas else {}))
    expected = PIL.Image.open(tmp_path / "a.png").convert("RGBA" if alphas else "RGB")
    np.testing.assert_array_equal(gt.load(tmp_path / "a.png"), expected)
