"""The keeper against a scripted queue. tests/cluster has a real one."""

import pytest

from gq_dist.errors import GQError
from gq_dist.runtime.commands import CommandError
from gq_dist.runtime.nodes.crew import JOINED
from gq_dist.runtime.queues import keeper
from gq_dist.runtime.queues.system import Listed


class Queue:
    NAME = "Test"

    def __init__(self, folder, wanted):
        self.logs, self.submitted, self.room, self.down = {}, 0, 100, False
        self.to_cancel, self.notes, self.now = [], [], 0.0
        self.keeper = keeper.Keeper(
            self, "name", wanted, folder, lambda log: log, self._cancel_later, self.notes.append
        )

    def submit(self, log):
        if len(self.logs) >= self.room:
            raise CommandError("too many jobs")
        self.submitted += 1
        self.logs[str(self.submitted)] = log
        return str(self.submitted)

    def listed(self, name):
        if self.down:
            raise CommandError("no answer")
        return dict.fromkeys(self.logs, Listed("pending: Priority"))

    def end_all(self, text):
        for job in list(self.logs):
            log = self.logs.pop(job)
            if text is not None:
                log.write_text(text)

    def later(self, workers=0):
        self.now += 100
        return self.keeper.tend(workers)

    def _cancel_later(self, jobs):
        self.to_cancel = jobs


@pytest.fixture
def queue(tmp_path, monkeypatch):
    queue = Queue(tmp_path, wanted=2)
    monkeypatch.setattr(keeper, "time", type("Clock", (), {"monotonic": lambda: queue.now}))
    queue.later()
    return queue


def test_jobs_that_reach_their_time_limit_are_replaced_for_ever(queue):
    for _ in range(5):
        queue.end_all(f"{JOINED}\n")
        queue.later()
    assert queue.to_cancel == list(queue.logs) == ["11", "12"]
    assert queue.later() == "2 job(s) pending: Priority"


@pytest.mark.parametrize(
    ("log", "cause"),
    [(None, "cannot see .*shared_folder"), ("a\nError: another version\n", "another version")],
)
def test_jobs_that_never_join_are_an_error_with_their_last_words(queue, log, cause):
    with pytest.raises(GQError, match=f"do not start; .*{cause}"):
        for _ in range(3):
            queue.end_all(log)
            queue.later()
    assert queue.submitted == 4


def test_a_limit_on_jobs_or_a_silent_controller_does_not_stop_the_rest(queue):
    queue.keeper.wanted, queue.room = 5, 2
    for _ in range(20):
        queue.later(workers=2)
    queue.down = True
    assert queue.later() == "no answer"
    assert (queue.to_cancel, len(queue.notes)) == (["1", "2"], 1)
    queue.down, queue.room = False, 5
    for _ in range(20):
        queue.later(workers=2)
    assert len(queue.logs) == 5


def test_the_queue_is_asked_about_once_a_minute_while_nothing_happens(queue, monkeypatch):
    looks, listed = [], queue.listed
    monkeypatch.setattr(queue, "listed", lambda name: looks.append(name) or listed(name))
    for _ in range(3600):
        queue.now += 1
        queue.keeper.tend(2)
    assert 60 <= len(looks) <= 70
