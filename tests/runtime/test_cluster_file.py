import pytest
import yaml

from gq_dist.errors import InputError
from gq_dist.runtime.cluster_file import read_cluster_file, settings_for
from gq_dist.runtime.cluster_settings import KINDS, ClusterSettings, LocalSettings
from tests.runtime.processes import ROOT


def test_the_shipped_file_spells_out_the_defaults():
    assert read_cluster_file(ROOT / "cluster_configs" / "local.yaml") == LocalSettings()


@pytest.mark.parametrize("kind", KINDS)
def test_each_shipped_file_has_every_key(kind):
    path = ROOT / "cluster_configs" / f"{kind}.yaml"
    left_out = {"kind", *vars(read_cluster_file(path))} - set(yaml.safe_load(path.read_text()))
    assert left_out == (set(vars(ClusterSettings())) if kind == "kubernetes" else set())


def test_workers_resize_a_cluster_in_whole_jobs():
    assert settings_for(ROOT / "cluster_configs" / "slurm.yaml", 17).jobs == 3
    assert settings_for(ROOT / "cluster_configs" / "kubernetes.yaml", 8).pods == 1
    with pytest.raises(InputError, match="the ranks decide"):
        settings_for(ROOT / "cluster_configs" / "mpi.yaml", 8)


def test_values_are_read(tmp_path):
    (tmp_path / "cluster.yaml").write_text("kind: local\nworkers: 3\ndashboard_port: 0\n")
    assert read_cluster_file(tmp_path / "cluster.yaml") == LocalSettings(
        workers=3, dashboard_port=0
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"wrokers: 2", "unknown key 'wrokers'; did you mean 'workers'"),
        (b"dashboard-port: 2", "did you mean 'dashboard_port'"),
        (b"knid: local", "did you mean 'kind'"),
        (b"7: 2", "unknown key '7'; choose from: kind, dashboard_port, .*workers"),
        (b"kind: Local", "did you mean 'local'"),
        (b"kind: lsf\nqueue: long", "unknown kind 'lsf'; choose from: local, slurm"),
        (b"kind: slurm\nwall_time: x", "did you mean 'walltime'"),
        (b"kind: slurm\nwalltime: 4:00:00", "walltime must be .* in quotes"),
        (b"kind: slurm\nmemory: 16", "memory must be a size such as 16GB"),
        (b"kind: pbs\nprologue: module load x", "prologue must be a list"),
        (b'kind: pbs\nqueue: "a\\nb"', "queue must be one line"),
        (b"kind: mpi\nrequeue: 1", "true or false"),
        (b"kind: kubernetes", "image must be one line"),
        (b"kind: kubernetes\nimage: a\nvolumes: [a]", "volumes must be pairs"),
        (b"workers: yes", "workers must be a whole number"),
        (b"workers: two", "workers must be a whole number"),
        (b"dashboard_port: 70000", "from 0 to 65535"),
        (b"", "expected lines of `key: value`"),
        (b"- local", "expected lines of `key: value`"),
        (b"workers: [2", "not valid YAML"),
        (b"workers: 2020-13-45", "not valid YAML"),
        (b"\xff\x00\x80", "not valid YAML"),
        (b"workers: !!python/name:int", "not valid YAML"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, content, message):
    (tmp_path / "cluster.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message) as raised:
        read_cluster_file(tmp_path / "cluster.yaml")
    assert "cluster.yaml" in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.yaml: No such file"):
        read_cluster_file(tmp_path / "absent.yaml")
