"""A workflow, submitted to SLURM with a time limit that it cannot meet."""

import os
from pathlib import Path

from tests.cluster.jobs import OPTIONS, K, braked, is_held, output_of, release, wait_until
from tests.runtime.processes import ROOT


class Pipeline:
    def __init__(self, script, source, output, *options, **environment):
        self.run, self.log = f"{output}/run", Path("driver.log").absolute()
        self.log.touch()
        self.id = output_of(
            *(
                "sbatch",
                "--parsable",
                "--time=1",
                "--partition=lenient",
                f"--output={self.log}",
                *options,
            ),
            *(f"workflows/{script}", source, output, K, *OPTIONS.split(), "--overwrite"),
            cwd=ROOT,
            env=os.environ | braked(2) | environment,
        ).strip()
        self._requeued = False

    def wait_until(self, condition):
        """Meanwhile, a requeued job is given time to finish."""

        def is_met():
            state, restarts = self._state()
            if restarts and not self._requeued:
                self._requeued = True
                output_of("scontrol", "update", f"JobId={self.id}", "TimeLimit=30")
            met = condition()
            assert met or state not in ("FAILED", "TIMEOUT", "COMPLETED"), self.log.read_text()
            return met

        return wait_until(is_met, pause=0.5)

    def wait_until_midway(self):
        self.wait_until(is_held)

    def finish_after_requeue(self):
        self.wait_until(lambda: self._state()[1])
        release()
        self.wait_until(lambda: self._state()[0] == "COMPLETED")
        log = self.log.read_text()
        assert f"Job {self.id} is near its time limit; requeueing it." in log
        assert "Traceback" not in log and "\x1b" not in log and "\r" not in log
        return log

    def _state(self):
        fields = "--Format=State,RestartCnt"
        state, restarts = output_of("squeue", "-h", "-t", "all", "-j", self.id, fields).split()
        return state, int(restarts)


def jobs_named(name):
    return output_of("squeue", "--noheader", f"--name={name}", "--format=%i").split()
