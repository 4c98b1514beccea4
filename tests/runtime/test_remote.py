"""Outputs at a URL. tests/cluster does the same on a real S3 server."""

import secrets

import numpy as np
import pytest
import zarr

from gq_dist import locations
from gq_dist.errors import BusyError, DamagedError, InputError
from gq_dist.learn.shelf import FolderShelf
from gq_dist.runtime import storage
from gq_dist.runtime.output import claim_file, claim_output, require_finished
from tests.runtime.test_output import NEW, OLD, interrupt, write_run


@pytest.fixture
def store():
    folder = locations.as_path(f"memory://{secrets.token_hex(8)}")
    yield folder
    locations.remove(folder)


def files(folder):
    system, name = locations.file_system(folder)
    return sorted(found.removeprefix(f"{name}/") for found in system.find(name))


def assert_is_run(folder, job):
    assert require_finished(folder, "run")["k"] == job["k"]
    names = [name for name in files(folder) if not name.startswith(".gq-")]
    assert names == ["labels/0", "model", f"only-{job['k']}"]
    assert {storage.read_json(folder / name) for name in names} == {job["k"]}


def test_a_job_is_continued_refused_and_replaced(store):
    run = store / "run"
    interrupt(run, OLD)
    with pytest.raises(DamagedError, match="incomplete"):
        require_finished(run, "run")
    with claim_output(str(run), OLD, False) as output:
        assert output.resumed and (output.work / "step").read_text() == "5"
        with pytest.raises(BusyError):
            write_run(run, OLD)
    write_run(run, OLD)
    with pytest.raises(InputError, match="k was 2, now 3"):
        write_run(run, NEW)
    write_run(run, NEW, overwrite=True)
    assert_is_run(run, NEW)
    assert [name for name in files(run) if name.startswith(".gq-")] == [".gq-job.json"]


def test_what_gq_did_not_write_is_never_replaced(store):
    (store / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match="not a folder that gq wrote"):
        write_run(store, OLD, overwrite=True)


@pytest.mark.parametrize("surviving", range(3))
def test_a_failure_while_copying_into_place_is_made_good(store, monkeypatch, surviving):
    write_run(store, OLD)
    system, _ = locations.file_system(store)
    copy, allowed = system.cp_file, list(range(surviving))

    def failing(source, target, **options):
        if "/files/" in source and "/files/" not in target:
            if not allowed:
                raise ConnectionError
            allowed.pop()
        copy(source, target, **options)

    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        patch.setattr(system, "cp_file", failing)
        write_run(store, NEW, overwrite=True)
    with pytest.raises(DamagedError, match="incomplete"):
        require_finished(store, "run")
    write_run(store, NEW)
    assert_is_run(store, NEW)


def test_a_lone_file(store):
    def write(text, overwrite=False):
        with claim_file(store / "a.csv", overwrite) as temporary:
            temporary.write_text(text)
        return (store / "a.csv").read_text()

    assert write("old") == write("old") == "old"
    with pytest.raises(InputError, match="add --overwrite"):
        write("new")
    assert write("new", overwrite=True) == "new"
    assert files(store) == ["a.csv"]


def test_a_shelf_finds_damage_and_drops_by_prefix(store):
    locations.make_folder(store)
    shelf = FolderShelf(store)
    for name in "a-1", "a-2", "b":
        shelf.put(name, {"x": np.arange(3)}, {"name": name})
    assert shelf.get("a-2")[1] == {"name": "a-2"}
    shelf.drop("a-")
    assert files(store) == ["b.npz"]
    (store / "b.npz").write_bytes((store / "b.npz").read_bytes()[:-1])
    for name, fault in ("b", "checksum"), ("a-1", "missing"):
        with pytest.raises(DamagedError, match=fault):
            shelf.get(name)


def test_libraries_reach_a_url(store):
    group = zarr.create_group(locations.zarr_store(store / "a.zarr"))
    group.create_array("x", data=np.arange(3))
    assert zarr.open_group(locations.zarr_store(store / "a.zarr"))["x"][:].tolist() == [0, 1, 2]
    with locations.local_copy(store / "a.zarr" / "zarr.json") as copy:
        assert (copy.name, locations.is_remote(copy)) == ("zarr.json", False)
        assert "group" in copy.read_text()
    assert not copy.exists()


def test_a_stamp_follows_the_file(store):
    assert locations.stamp(store / "a") is None
    (store / "a").write_text("1")
    first = locations.stamp(store / "a")
    assert locations.stamp(store / "a") == first
    (store / "a").write_text("22")
    assert locations.stamp(store / "a") != first


@pytest.mark.parametrize("url", ["memory://me:hunter2@host/a", "memory://a?Signature=hunter2"])
def test_a_secret_in_a_url_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="must not hold a password") as raised:
        locations.as_path(url)
    assert "hunter2" not in str(raised.value)


def test_other_urls(tmp_path):
    assert locations.as_path(tmp_path.as_uri()) == tmp_path
    with pytest.raises(InputError, match="Cannot open s4://bucket/a"):
        locations.as_path("s4://bucket/a")


def test_recent_downloads_are_kept_up_to_a_size(store, monkeypatch):
    def read(name, version):
        return storage.open_seekable(store / name, version).read()

    monkeypatch.setattr(storage, "_KEPT_DOWNLOAD_BYTES", 6)
    for name in "abc":
        (store / name).write_bytes(b"old")
        read(name, 1)
        (store / name).write_bytes(b"new")
    assert [read("c", 1), read("c", None), read("a", 1)] == [b"old", b"new", b"new"]
