import pytest

from gq_dist.errors import InputError
from gq_dist.runtime.cluster_file import LocalSettings, read_cluster_file
from tests.runtime.processes import ROOT


def test_the_shipped_file_spells_out_the_defaults():
    assert read_cluster_file(ROOT / "cluster_configs" / "local.yaml") == LocalSettings()


def test_values_are_read(tmp_path):
    (tmp_path / "cluster.yaml").write_text("kind: local\nworkers: 3\ndashboard_port: 0\n")
    assert read_cluster_file(tmp_path / "cluster.yaml") == LocalSettings(3, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"wrokers: 2", "unknown key 'wrokers'; did you mean 'workers'"),
        (b"dashboard-port: 2", "did you mean 'dashboard_port'"),
        (b"knid: local", "did you mean 'kind'"),
        (b"7: 2", "unknown key '7'; choose from: kind, workers, dashboard_port"),
        (b"kind: Local", "did you mean 'local'"),
        (b"kind: slurm\nqueue: long", "unknown kind 'slurm'; choose from: local"),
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
