import numpy as np
import pytest
from support import INTEGER_DTYPES, LAYOUTS, guarded_output, on_device, random_array, thread_count

import gtensor as gt

# From the test suites that accompany MurmurHash3_x86_32: bytes, seed, hash.
PUBLISHED_HASHES = [
    (b"\xff\xff\xff\xff", 0, 0x76293B50),
    (b"\x21\x43\x65\x87", 0, 0xF55B516B),
    (b"\x21\x43\x65\x87", 0x5082EDEE, 0x2362F9DE),
    (b"\x21\x43\x65", 0, 0x7E4A8634),
    (b"\x21\x43", 0, 0xA0F7B07A),
    (b"\x21", 0, 0x72661CF4),
    (b"\0\0\0\0", 0, 0x2362F9DE),
    (b"\0\0\0", 0, 0x85F0B427),
    (b"\0\0", 0, 0x30F4C306),
    (b"\0", 0, 0x514E28B7),
    (b"aaaa", 0x9747B28C, 0x5A97808A),
    (b"abc", 0x9747B28C, 0xC84A62DD),
    ("ππππππππ".encode(), 0x9747B28C, 0xD58063C1),
    (b"abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq", 0, 0xEE925B90),
]


def murmur3(data, seed):
    def scrambled(word):
        word = word * 0xCC9E2D51 % 2**32
        return (word << 15 | word >> 17) * 0x1B873593 % 2**32

    state = seed
    for at in range(0, len(data), 4):
        state ^= scrambled(int.from_bytes(data[at : at + 4], "little"))
        if at + 4 <= len(data):
            state = ((state << 13 | state >> 19) * 5 + 0xE6546B64) % 2**32
    state ^= len(data)
    state = (state ^ state >> 16) * 0x85EBCA6B % 2**32
    state = (state ^ state >> 13) * 0xC2B2AE35 % 2**32
    return state ^ state >> 16


def check_unique(coordinates, device, layout="contiguous"):
    """Compares with NumPy's sorted answer, put in order of first occurrence."""
    as_bytes = np.ascontiguousarray(coordinates).view(f"V{coordinates[0].nbytes}")
    _, first, inverse = np.unique(as_bytes.ravel(), return_index=True, return_inverse=True)
    order = np.argsort(first)

    results = [t.numpy() for t in gt.unique(on_device(coordinates, device, layout))]
    assert [result.dtype for result in results] == [coordinates.dtype, "int64", "int32"]
    np.testing.assert_array_equal(results[0], coordinates[first[order]])
    np.testing.assert_array_equal(results[1], first[order])
    np.testing.assert_array_equal(results[2], np.argsort(order)[inverse])


@pytest.mark.parametrize(("data", "seed", "expected"), PUBLISHED_HASHES)
def test_hash_gives_the_published_values(device, data, seed, expected):
    assert murmur3(data, seed) == expected
    for size in (1, 2, 4, 8):
        if len(data) % size == 0 and len(data) <= 8 * size:
            row = np.frombuffer(data, f"<i{size}")[None]
            assert gt.hash(on_device(row, device), seed).tolist() == [expected]


@pytest.mark.parametrize("dtype", INTEGER_DTYPES)
def test_hash_takes_every_width_and_layout(device, rng, dtype):
    for width, layout in zip(range(1, 9), LAYOUTS[::-1] + LAYOUTS, strict=False):
        rows = random_array(rng, (300, width), dtype)
        with guarded_output((300,), "uint32", device) as out:
            gt.hash(on_device(rows, device, layout), 2**32 - 1, out=out)
        assert out.tolist() == [murmur3(row.tobytes(), 2**32 - 1) for row in rows]


def test_unique_of_a_vector(device):
    results = gt.unique(on_device([7, 3, 7, 5], device))
    assert [result.tolist() for result in results] == [[7, 3, 5], [0, 1, 3], [0, 1, 0, 2]]


def test_unique_of_nothing(device):
    results = gt.unique(gt.zeros((0, 3), "int16", device))
    assert [result.shape for result in results] == [(0, 3), (0,), (0,)]
    assert gt.hash(gt.zeros((0, 3), "int16", device)).shape == (0,)


@pytest.mark.parametrize("dtype", INTEGER_DTYPES)
def test_unique_takes_every_value_width_and_layout(device, rng, dtype):
    limits = np.iinfo(dtype)
    low, high = [limits.min, limits.min + 1], [limits.max - 1, limits.max]
    for width in range(1, 9):
        for values in (low, high, [*low, 0, *high]):
            rows = rng.choice(np.array(values, dtype), (700, width))
            check_unique(rows, device, LAYOUTS[(width + len(values)) % len(LAYOUTS)])


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize(
    ("side", "spread"), [(2, 1), (2, 999), (40, 1), (40, 9), (90, 1), (2000, 1)]
)
def test_order_is_the_same_at_any_thread_count(device, rng, threads, side, spread):
    with thread_count(threads):
        check_unique(rng.integers(-side, side, (200_000, 3), "int32") * spread, device)


@pytest.mark.parametrize("dtype", INTEGER_DTYPES)
@pytest.mark.parametrize("width", [1, 2, 3, 4, 8])
def test_rows_that_crowd_a_box(device, rng, dtype, width):
    limits, side = np.iinfo(dtype), min(int(9000 ** (1 / width)), 100)
    corners = np.array([limits.min, limits.max - side, limits.max // 2], dtype)
    rows = rng.choice(corners, width) + rng.integers(0, side + 1, (9001, width), dtype)
    for layout in LAYOUTS:
        check_unique(rows, device, layout)

    # One row that no sample will see makes the box vast.
    rows[rng.choice([1, 5001, 9000])] = ~rows[0]
    check_unique(rows, device)


@pytest.mark.parametrize("spread", [1, 2, 3, 1000, 2000, 3000])
def test_threads_that_race_for_the_same_keys_store_each_once(device, spread):
    # Each thread's share of the work is the same keys in the same order.
    keys = on_device(np.tile(np.arange(4096) * spread, 16), device)
    for _ in range(500):
        assert len(gt.unique(keys)[0]) == 4096


@pytest.mark.parametrize(("dtype", "shift"), [("int32", 24), ("int64", 32), ("int64", 56)])
def test_keys_whose_low_bits_are_zero(device, rng, dtype, shift):
    check_unique(rng.integers(-30, 30, (200_000, 3), dtype) << shift, device)


def test_one_key_repeated_millions_of_times(device):
    rows, first, inverse = gt.unique(on_device([5, -6, 7], device).broadcast_to((5_000_000, 3)))
    assert (rows.tolist(), first.tolist()) == ([[5, -6, 7]], [0])
    assert not inverse.numpy().any()


@pytest.mark.parametrize("looks_like", ["few", "many"])
def test_keys_that_fool_the_estimate_of_their_number(device, looks_like):
    """Picks keys by their digest in math/rows.h, for the highest or lowest gt_sketch_value."""
    keys = digests = np.arange(0, 10**9, 1000, dtype="uint64")
    for _ in range(2):
        digests = digests * np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(32)
    sixteenths = digests >> np.uint64(50) & np.uint64(15)
    keys = np.tile(keys[sixteenths == (15 if looks_like == "few" else 0)], 2)

    check_unique(keys[:, None], device)
    m = gt.CoordinateMap.from_coordinates(on_device(keys, device))
    assert m.find([*keys[:3].tolist(), 2**40]).tolist() == [0, 1, 2, -1]


@pytest.mark.parametrize("function", [gt.hash, gt.unique, gt.CoordinateMap.from_coordinates])
def test_wrong_coordinates_are_refused(device, function):
    with pytest.raises(TypeError, match="must be integers, not float32"):
        function(gt.zeros((4, 3), "float32", device))
    for shape in [(), (4, 0), (4, 9), (4, 3, 2)]:
        with pytest.raises(ValueError, match="width W from 1 to 8, not"):
            function(gt.zeros(shape, "int32", device))


def test_limits_are_refused():
    with pytest.raises(ValueError, match="the limit is 2147483647"):
        gt.unique(gt.zeros(1, "int8").broadcast_to((2**31, 1)))
    with pytest.raises(ValueError, match="seed"):
        gt.hash([1], seed=-1)
