import errno
import os

import numpy as np
import pytest

from gq_dist.errors import DamagedError, InputError
from gq_dist.runtime import storage
from tests.runtime.faults import room_for

VALUE = {"name": "bénzène", "k": 64, "rates": [0.1, 1e-300], "order": None}


def arrays():
    generator = np.random.default_rng(0)
    return {"sums": generator.normal(size=(2, 3)).T, "count": np.array(7), "none": np.zeros((0, 2))}


def damaged_copies(path, bits):
    """Give `path` each truncation, and each of these bits flipped in each byte, in turn."""
    intact = path.read_bytes()
    with path.open("r+b", buffering=0) as file:
        for place, byte in enumerate(intact):
            for bit in bits(place):
                os.pwrite(file.fileno(), bytes([byte ^ 1 << bit]), place)
                yield
            os.pwrite(file.fileno(), bytes([byte]), place)
        for length in reversed(range(len(intact))):
            file.truncate(length)
            yield


def test_json_comes_back(tmp_path):
    storage.write_json(tmp_path / "a.json", VALUE)
    assert storage.read_json(tmp_path / "a.json") == VALUE


def test_arrays_come_back_and_numpy_can_read_them(tmp_path):
    storage.write_arrays(tmp_path / "a.npz", arrays(), VALUE)
    found, header = storage.read_arrays(tmp_path / "a.npz")
    assert (header, found.keys()) == (VALUE, arrays().keys())
    with np.load(tmp_path / "a.npz") as plain:
        for name, expected in arrays().items():
            np.testing.assert_array_equal(found[name], expected, strict=True)
            np.testing.assert_array_equal(plain[name], expected, strict=True)
            assert found[name].flags.carray


def test_arrays_can_be_read_by_name(tmp_path):
    storage.write_arrays(tmp_path / "a.npz", arrays())
    assert storage.read_arrays(tmp_path / "a.npz", ["count"]) == ({"count": 7}, {})
    with pytest.raises(DamagedError, match="no array 'labels'"):
        storage.read_arrays(tmp_path / "a.npz", ["labels"])


def test_equal_content_gives_equal_bytes(tmp_path):
    rearranged = {name: array.copy(order="C") for name, array in reversed(arrays().items())}
    storage.write_arrays(tmp_path / "a.npz", arrays(), VALUE)
    storage.write_arrays(tmp_path / "b.npz", rearranged, dict(reversed(VALUE.items())))
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def test_objects_are_never_pickled(tmp_path):
    with pytest.raises(ValueError, match="pickle"):
        storage.write_arrays(tmp_path / "a.npz", {"objects": np.array([{}])})
    assert not list(tmp_path.iterdir())


def test_any_damage_to_arrays_is_an_error(tmp_path):
    storage.write_arrays(tmp_path / "a.npz", arrays(), VALUE)
    for _ in damaged_copies(tmp_path / "a.npz", lambda place: [place % 8]):
        with pytest.raises(DamagedError, match=r"a\.npz is damaged"):
            storage.read_arrays(tmp_path / "a.npz")


def test_damaged_json_is_never_misread(tmp_path):
    storage.write_json(tmp_path / "a.json", VALUE)
    for _ in damaged_copies(tmp_path / "a.json", lambda _: range(8)):
        try:
            assert storage.read_json(tmp_path / "a.json") == VALUE  # such as 1E-300 for 1e-300
        except DamagedError as error:
            assert "a.json is damaged" in str(error)


@pytest.mark.parametrize("read", [storage.read_json, storage.read_arrays])
def test_a_missing_file_is_damage(tmp_path, read):
    with pytest.raises(DamagedError, match="absent is missing"):
        read(tmp_path / "absent")


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), storage.atomic_path(path) as temporary:
        temporary.write_text("new")
        assert path.read_text() == "old"
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("room", [0, 100, 5000])
@pytest.mark.parametrize(
    "write",
    [
        lambda path, size: storage.write_json(path, [0] * size),
        lambda path, size: storage.write_arrays(path, {"zeros": np.zeros(size)}),
    ],
)
def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path, write, room):
    path = tmp_path / "stored"
    write(path, 1)
    old = path.read_bytes()
    with pytest.raises(OSError) as raised, room_for(room):
        write(path, 10_000)
    assert (raised.value.errno, raised.value.filename) == (errno.EFBIG, str(path))
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], old)


@pytest.mark.parametrize(
    ("record", "kind", "message"),
    [
        ([], InputError, "x is not a model$"),
        ({"format": "corpus", "version": 1}, InputError, "not a model, but a corpus"),
        ({"format": "model", "version": "1"}, DamagedError, "format version is '1'"),
        ({"format": "model", "version": 3}, InputError, "reads up to version 2; upgrade"),
    ],
)
def test_other_formats_are_refused(record, kind, message):
    storage.check_format({"format": "model", "version": 1}, "model", 2, "x")
    with pytest.raises(kind, match=message):
        storage.check_format(record, "model", 2, "x")
