"""Claims from other machines. test_output.py has those of processes on this one."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gq_dist.errors import BusyError
from gq_dist.locations import as_path, children, make_folder, remove
from gq_dist.runtime import lock, storage
from gq_dist.runtime.output import claim_output


@pytest.fixture(params=["disk", "url"])
def folder(request, tmp_path):
    return tmp_path if request.param == "disk" else as_path(f"memory://{secrets.token_hex(8)}")


def test_a_claim_that_is_renewed_holds(folder, monkeypatch):
    monkeypatch.setattr(lock, "_RENEWALS_PER_LEASE", 3000)
    with lock.exclusive(folder / "lock", folder):
        monkeypatch.setattr(lock, "_machine", lambda: "another")
        with pytest.raises(BusyError), lock.exclusive(folder / "lock", folder):
            pass


def test_a_claim_that_stands_still_is_taken_over(folder, monkeypatch, caplog):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.1)
    make_folder(folder / "lock")
    (dead := folder / "lock" / "another-1-2-3").write_text("node7 0")
    with lock.exclusive(folder / "lock", folder):
        assert not dead.exists()
    assert "claimed from another machine" in caplog.text
    assert not children(folder / "lock")


def test_a_job_that_lost_its_claim_changes_nothing_more(folder, monkeypatch):
    with (
        pytest.raises(BusyError, match="took over"),
        claim_output(folder, {"kind": "run"}, False) as output,
    ):
        remove(folder / ".gq-lock")
        monkeypatch.setattr(lock, "LEASE_SECONDS", 0)
        storage.write_json(output.work / "late", 1)
    assert not children(output.work)
    assert (folder / ".gq-pending" / "job.json").exists()  # it may be the other job's by now


def test_of_jobs_that_come_at_once_one_holds_at_a_time(tmp_path):
    holders, crowds = [], []

    def contend(number):
        try:
            with lock.exclusive(tmp_path / "lock", tmp_path):
                holders.append(number)
                time.sleep(0.002)
                crowds.append(len(holders))
                holders.remove(number)
        except BusyError:
            time.sleep(0.001)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(contend, range(300)))
    assert set(crowds) == {1}
    assert not children(tmp_path)
