import os

import pytest

from gq_dist import cores


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """64 cores, no batch system, and cgroups under `tmp_path`."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path)})
    monkeypatch.setattr(cores, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    cores._quotas.cache_clear()
    yield
    cores._quotas.cache_clear()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"own": "0::/a/b", "a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ({"own": "0::/unmounted", "cpu.max": "50000 100000"}, 1),
        ({"own": "2:cpu:/", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "10"}, 64),
        ({"own": "2:cpu:/", "cpu/cpu.cfs_quota_us": "80", "cpu/cpu.cfs_period_us": "10"}, 8),
    ],
)
def test_quotas(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cores.default_cores() == expected


def test_a_login_node_gives_a_few_cores_and_a_job_what_it_asked_for(tmp_path):
    (tmp_path / "sbatch").touch(0o755)
    assert cores.default_cores() == 4
    os.environ.update(SLURM_JOB_ID="7", SLURM_CPUS_ON_NODE="24")
    assert cores.default_cores() == 24
