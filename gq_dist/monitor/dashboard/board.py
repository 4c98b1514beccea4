"""Listens to a job, and keeps the dashboard's page up to date from a thread of its own."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import numpy as np

from gq_dist.monitor.dashboard import feed
from gq_dist.monitor.history import History, Step
from gq_dist.monitor.progress import Stages, clock
from gq_dist.runtime.events import Advanced, Event, Stepped

if TYPE_CHECKING:
    from distributed import Client

_POST_SECONDS = 0.5
_DRAWING_SHARE = 0.05  # of the driver's time
_MOST_POINTS = 2000
_STEPS_TIMED = 10
_UNKNOWN = "–"


class Board:
    def __init__(self, history: History) -> None:
        self._history, self._stages = history, Stages()
        self._advanced: Advanced | None = None
        self._stepped: Stepped | None = None
        self._drawn: Stepped | None = None
        self._drawings, self._draw_at = "", 0.0

    def __call__(self, event: Event) -> None:
        if isinstance(event, Advanced):
            self._stages.advance(event)
            self._advanced = event
        elif isinstance(event, Stepped):
            self._stepped = event

    @contextmanager
    def shown(self, client: "Client") -> Iterator[bool]:
        """Gives False if the client's scheduler has no dashboard."""
        if not client.run_on_scheduler(feed.open_page):
            yield False
            return
        over = threading.Event()
        thread = threading.Thread(target=self._post, args=(client, over), daemon=True)
        thread.start()
        try:
            yield True
        finally:
            over.set()
            thread.join()

    def snapshot(self) -> feed.Snapshot:
        steps, stepped = list(self._history.steps), self._stepped
        stride = 1 + len(steps) // _MOST_POINTS
        shown = range(len(steps))[::-stride][::-1]  # the last is always among them
        columns = {name: [getattr(steps[n], name) for n in shown] for name in Step._fields}
        sizes = [int(size) for size in stepped.sizes] if stepped else []
        columns["number"] = [number + 1 for number in shown]
        return feed.Snapshot(self._figures(steps), columns, sizes, self._draw(stepped))

    def _post(self, client: "Client", over: threading.Event) -> None:
        watched = False
        with suppress(OSError, RuntimeError):  # the executor reports a lost scheduler
            while not over.wait(_POST_SECONDS):
                watched = client.run_on_scheduler(feed.post, self.snapshot() if watched else None)
            if watched:  # a user's own dashboard outlasts the job
                self._draw_at = 0.0
                client.run_on_scheduler(feed.post, self.snapshot())

    def _figures(self, steps: list[Step]) -> dict[str, str]:
        """A step's end is not the fit's, so within a loop its steps give the time remaining."""
        now, last, rate, left = self._advanced, self._stepped, None, _UNKNOWN
        if now is None:
            return {"stage": "Starting"}
        stage = self._stages[now.stage]
        title = f"{now.stage}: {stage.count()}"
        if stage.rate and now.unit == "graphs":
            rate = stage.rate
        if stage.seconds_left is not None:
            left = f"{clock(stage.seconds_left)} in this stage"
        if last and (loop := self._stages.get(last.stage)) and not loop.complete:
            timed = steps[-max(1, min(_STEPS_TIMED, last.step - 1)) :]  # the first includes seeding
            seconds = max(sum(step.seconds for step in timed), 1e-3)
            title = f"{last.stage}: step {last.step + 1:,}"
            rate = sum(step.graphs for step in timed) / seconds
            most = clock((last.most_steps - last.step) * seconds / len(timed))
            left = f"at most {most} in this stage"
        return {
            "stage": title,
            "distortion": f"{last.distortion:.5g}" if last else _UNKNOWN,
            "throughput": f"{rate:,.0f} graphs/s" if rate else _UNKNOWN,
            "time remaining": left,
        }

    def _draw(self, stepped: Stepped | None) -> str:
        if stepped is not None and stepped is not self._drawn and time.monotonic() > self._draw_at:
            from gq_dist.drawing import codebook_svg

            started = time.thread_time()
            self._drawings = codebook_svg(stepped.codes, np.asarray(stepped.sizes))
            pause = (time.thread_time() - started) / _DRAWING_SHARE
            self._draw_at = time.monotonic() + (pause if self._drawn else 0)  # the first imports
            self._drawn = stepped
        return self._drawings
