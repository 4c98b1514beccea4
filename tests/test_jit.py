"""The cache of compiled kernels, under many processes and on bad disks."""

import os
import subprocess
import sys

import pytest

SOURCE = """
from gq_dist.jit import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), "compiled" if double._compiled.stats.cache_misses else "loaded")
"""


@pytest.fixture
def run(tmp_path):
    """Runs one process for each environment, all at once, and gives their output and messages."""
    (tmp_path / "kernels.py").write_text(SOURCE)
    common = os.environ | {"GQ_CACHE_DIR": str(tmp_path / "cache"), "TMPDIR": str(tmp_path)}

    def run(*environments):
        command, pipe = [sys.executable, tmp_path / "kernels.py"], subprocess.PIPE
        started = [
            subprocess.Popen(command, env=common | each, stdout=pipe, stderr=pipe, text=True)
            for each in environments
        ]
        outputs, messages = zip(*(process.communicate() for process in started), strict=True)
        return sorted(map(str.strip, outputs)), "".join(messages)

    return run


def test_each_kind_of_cpu_compiles_once_and_one_process_says_so(run, tmp_path):
    generic = {"NUMBA_CPU_NAME": "generic"}
    outputs, messages = run({}, {}, generic)
    assert outputs == ["42 compiled", "42 compiled", "42 loaded"]
    assert messages.count("\n") == messages.count("Compiling") == 1
    for file in (tmp_path / "cache").rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert run({})[0] == ["42 compiled"]


def test_an_index_that_a_crash_left_empty_and_alone(run, tmp_path):
    run({})
    (index,) = (tmp_path / "cache").rglob("*.nbi")
    for file in index.parent.iterdir():
        file.unlink()
    index.touch()
    assert run({})[0] == ["42 compiled"]


def test_after_a_new_install_of_the_same_code_one_process_compiles(run, tmp_path):
    run({})
    os.utime(tmp_path / "kernels.py", (1, 1))
    assert run({}, {})[0] == ["42 compiled", "42 loaded"]


def test_without_a_home_the_processes_of_a_machine_share_a_private_folder(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run({}, {})[0] == ["42 compiled", "42 loaded"]
    (tmp_path / f"gq-kernels-{os.getuid()}").chmod(0o777)
    assert run({})[0] == ["42 compiled"]
