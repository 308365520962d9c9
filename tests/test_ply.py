import pickle
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DTYPES, LAYOUTS, on_device, random_array

import gtensor as gt

TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "uint16": "u2",
    "int": "i4",
    "uint": "u4",
    "int64": "i8",
    "float32": "f4",
    "double": "f8",
}
CLEAN = """ply
format ascii 1.0
element vertex 2
property float x
property float y
property float z
property uchar red
end_header
0.5 -1 2 255
3 4 1e-3 0
"""


def loaded(tmp_path, contents):
    (tmp_path / "a.ply").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return gt.load_points(tmp_path / "a.ply")


@settings(max_examples=60)
@given(
    st.sampled_from(["ascii", "binary_little_endian", "binary_big_endian"]),
    st.lists(st.sampled_from(list(TYPES)), max_size=4),
    st.sampled_from([0, 1, 3, 9000]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_properties_in_any_encoding(tmp_path, encoding, types, count, line_end):
    rng = np.random.default_rng(count)
    declared = [*((kind, f"p{i}") for i, kind in enumerate(types))]
    declared[1:1] = [("float32", "z"), ("float32", "x"), ("float32", "y")]
    order = ">" if "big" in encoding else "<"
    records = np.zeros(count, [(name, order + TYPES[kind]) for kind, name in declared])
    for kind, name in declared:
        records[name] = random_array(rng, count, np.dtype(TYPES[kind]).name)

    lines = ["ply", f"format {encoding} 1.0", f"element vertex {count}"]
    lines += [f"property {kind} {name}" for kind, name in declared] + ["end_header"]
    if encoding == "ascii":
        lines += [" ".join(map(repr, record)) for record in records.tolist()]
    body = b"" if encoding == "ascii" else records.tobytes()
    cloud = loaded(tmp_path, (line_end.join(lines) + line_end).encode() + body)

    np.testing.assert_array_equal(cloud.points, np.stack([records[axis] for axis in "xyz"], 1))
    assert list(cloud.attributes) == [f"p{i}" for i in range(len(types))]
    for name, values in cloud.attributes.items():
        np.testing.assert_array_equal(values, records[name])
        assert values.dtype.name == records[name].dtype.name


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n"),
        CLEAN.replace(" ", " \t "),
        CLEAN.replace("\n", "\ncomment ünïcode, end_header\n"),
        CLEAN.replace(" 255", " 255.0 # full"),
        CLEAN.replace("float x", "float X").replace("ascii", "ASCII"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("end_", "element face 1\nproperty list uchar int i\nend_") + "3 0 1 1\n",
        CLEAN.replace("element", "element camera 1\nproperty float f\nelement").replace(
            "end_header", "end_header\n35"
        ),
    ],
)
def test_text_as_people_have_it(text, tmp_path):
    cloud = loaded(tmp_path, text)
    np.testing.assert_array_equal(cloud.points, np.float32([[0.5, -1, 2], [3, 4, 1e-3]]))
    assert cloud.attributes["red"].tolist() == [255, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5", "0,5", "line 9: '0,5' is not a float.*decimal points"),
        ("0.5 ", "0.5\xa0", "line 9: '0.5<no-break space>-1' is not a float"),
        ("0.5", "1e99", "line 9: '1e99' is not a float"),
        ("255", "256", "line 9: '256' is not a uchar"),
        ("255", "0.5", "line 9: '0.5' is not a uchar"),
        ("1e-3 0", "1e-3", "line 10: there is no value for 'red'"),
        ("1e-3 0", "1e-3 0 7", "line 10: '7' is one value more"),
        ("vertex 2", "vertex 3", "should have 3 records, and the file ends after 2"),
        ("vertex 2", "vertex 1", "line 10: the file has more records"),
        ("vertex 2", "vertex 999999999999999", "ends after 2"),
        ("vertex 2", "vertex -2", "line 3: an element needs"),
        ("vertex 2", "point 2", "no element 'vertex'"),
        ("float y", "float w", "no properties x and y"),
        ("uchar red", "uchar z", "two properties 'z'"),
        ("uchar red", "byte red", "line 7: unknown type 'byte'"),
        ("end_header\n", "", "line 8: '0.5' is not a keyword"),
        ("ascii", "binary", "unknown format 'binary'"),
    ],
)
def test_mistakes_are_named(old, new, message, tmp_path):
    with pytest.raises(OSError, match=f"a.ply.*{message}"):
        loaded(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize("encoding", ["ascii", "binary_big_endian"])
def test_lists_of_one_length_are_rows(encoding, tmp_path):
    header = f"""ply\nformat {encoding} 1.0\nelement face 1\nproperty list uchar int i
    element vertex 2\nproperty list ushort float uv\nproperty list uchar uchar seen_by
    property double x\nproperty int y\nend_header\n"""
    rows = [
        (">B3i", [3, 0, 1, 1]),
        (">H2fBBdi", [2, 0.5, 1, 1, 9, 0.1, 7]),
        (">H2fBdi", [2, 2, 3, 0, 0.2, 8]),
    ]
    text = "\n".join(" ".join(map(str, values)) for _, values in rows).encode()
    packed = b"".join(struct.pack(layout, *values) for layout, values in rows)
    cloud = loaded(tmp_path, header.encode() + (text if encoding == "ascii" else packed))
    assert cloud.points.tolist() == [[0.1, 7], [0.2, 8]]
    assert {name: t.tolist() for name, t in cloud.attributes.items()} == {"uv": [[0.5, 1], [2, 3]]}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_saving_keeps_every_value(rng, device, layout, tmp_path):
    points = rng.random((7000, 3))
    attributes = {dtype: random_array(rng, 7000, dtype) for dtype in DTYPES}
    attributes |= {"größe": rng.random((7000, 2)), "small": np.arange(7000)}
    tensors = {name: on_device(array, device, layout) for name, array in attributes.items()}
    cloud = gt.PointCloud(on_device(points, device, layout), tensors)
    cloud.save(tmp_path / "a.PLY")
    pickle.loads(pickle.dumps(cloud)).save(tmp_path / "pickled.ply")
    assert (tmp_path / "pickled.ply").read_bytes() == (tmp_path / "a.PLY").read_bytes()

    saved = gt.load_points(tmp_path / "a.PLY")
    np.testing.assert_array_equal(saved.points, points)
    np.testing.assert_equal({name: t.numpy() for name, t in saved.attributes.items()}, attributes)
    assert saved.attributes["small"].dtype == "int32"


def test_the_saved_bytes(tmp_path):
    gt.PointCloud(np.float32([[1, 2, 3]]), {"red": np.uint8([9])}).save(tmp_path / "a.ply")
    header = CLEAN[: CLEAN.index("0.5")].replace("ascii", "binary_little_endian")
    expected = header.replace("vertex 2", "vertex 1").encode() + struct.pack("<3fB", 1, 2, 3, 9)
    assert (tmp_path / "a.ply").read_bytes() == expected


@pytest.mark.parametrize("name", ["", "two words", "a\nend_header", "x", "Z"])
def test_names_cannot_change_the_header(name):
    with pytest.raises(ValueError, match=r"one word|names a coordinate"):
        gt.PointCloud(np.zeros((2, 3)), {name: [1, 2]})


def test_shapes_are_checked():
    with pytest.raises(ValueError, match=r"\(N, 3\) or \(N, 2\), not \(2, 4\)"):
        gt.PointCloud(np.zeros((2, 4)))
    with pytest.raises(ValueError, match=r"each of 2 points, not shape \(3,\)"):
        gt.PointCloud(np.zeros((2, 3)), {"red": [1, 2, 3]})
