import pytest

from gq_dist.monitor.history import HISTORY_FILE, History
from gq_dist.runtime.events import Stepped
from gq_dist.runtime.output import claim_output
from gq_dist.runtime.storage import read_json


def attempt(run, steps, finish):
    history = History()
    with claim_output(run, {"kind": "run"}, False) as output:
        with history.kept_in(output, {"k": 2}):
            for step in steps:
                history(Stepped("Lloyd", step, 9, 10 / step, [3, 4], 5 - step, []))
            if not finish:
                raise KeyboardInterrupt
        output.finish()


def test_a_run_keeps_the_steps_of_all_its_attempts(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        attempt(tmp_path, [1, 2], finish=False)
    attempt(tmp_path, [3, 4], finish=True)
    stored = read_json(tmp_path / HISTORY_FILE)
    assert stored["settings"] == {"k": 2}
    steps = [(step["step"], step["graphs"], step["changed"]) for step in stored["steps"]]
    assert steps == [(1, 7, 4), (2, 7, 3), (3, 7, 2), (4, 7, 1)]
    assert [each["steps_before"] for each in stored["attempts"]] == [0, 2]
    assert {"build", "numba", "dask"} < set(stored["attempts"][0]["versions"])
