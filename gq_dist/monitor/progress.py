"""Shows a job's events on stderr: bars on a terminal, plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from gq_dist.monitor.text import printable
from gq_dist.runtime.events import Advanced, Event, Listener, Note, ignore

BRIEF_SECONDS = 1.0  # a stage that takes less gets no plain line
LINE_SECONDS = 10.0  # between two plain lines about one stage


@contextmanager
def show_progress(quiet: bool = False) -> Iterator[Listener]:
    """Give a listener that shows events until the block ends; with `quiet` it shows nothing."""
    if quiet:
        yield ignore
        return
    console = Console(stderr=True)
    # FORCE_COLOR makes Rich take a log for a terminal.
    on_terminal = console.is_interactive and console.file.isatty()
    display = _Bars(console) if on_terminal else _Lines(console)
    try:
        yield display
    finally:
        display.close()


@dataclass
class _Stage:
    """A stage's latest event. Rates count from its first, which in a resumed job is not zero."""

    first: Advanced
    first_time: float
    latest: Advanced
    latest_time: float

    @property
    def complete(self) -> bool:
        return self.latest.total is not None and self.latest.done >= self.latest.total

    @property
    def seconds(self) -> float:
        return self.latest_time - self.first_time

    @property
    def rate(self) -> float | None:
        done = self.latest.done - self.first.done
        return done / self.seconds if self.seconds >= BRIEF_SECONDS and done > 0 else None

    @property
    def seconds_left(self) -> float | None:
        total = self.latest.total
        return (total - self.latest.done) / self.rate if total and self.rate else None

    def count(self) -> str:
        event = self.latest
        of_total = "" if event.total is None else f"/{event.total:,}"
        unit = event.unit.removesuffix("s") if (event.total or event.done) == 1 else event.unit
        return f"{event.done:,}{of_total} {unit}"

    def describe(self) -> str:
        parts = [self.count()]
        if rate := self.rate:
            parts.append(f"{rate:,.0f}/s" if rate >= 10 else f"{rate:.2g}/s")
            if self.complete:
                parts.append(f"took {clock(self.seconds)}")
            elif self.seconds_left is not None:
                parts.append(f"{clock(self.seconds_left)} left")
        return printable(", ".join(filter(None, [*parts, self.latest.detail])))


class Stages(dict[str, _Stage]):
    def advance(self, event: Advanced) -> _Stage:
        now = time.monotonic()
        stage = self.get(event.stage)
        if stage is None or event.done < stage.latest.done:  # new, or begun again
            stage = self[event.stage] = _Stage(event, now, event, now)
        stage.latest, stage.latest_time = event, now
        return stage


class _Display:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._stages = Stages()

    def _print(self, text: str) -> None:
        # Soft wrapping leaves long lines to the terminal, which keeps a link in one piece.
        self._console.print(Text(printable(text)), soft_wrap=True)


class _Bars(_Display):
    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._live = Live(
            console=console, get_renderable=self._table, transient=True, redirect_stdout=False
        )

    def __call__(self, event: Event) -> None:
        if isinstance(event, Note):
            self._print(event.text)
        elif isinstance(event, Advanced):
            if event.stage not in self._stages:  # the stages that are over make room
                self._stages = Stages({n: s for n, s in self._stages.items() if not s.complete})
            self._stages.advance(event)
            self._live.start(refresh=True)  # does nothing after the first time

    def close(self) -> None:
        self._live.stop()

    def _table(self) -> Table:
        table = Table.grid(padding=(0, 1))
        for name, stage in list(self._stages.items()):  # a copy: Rich draws from its own thread
            bar = ProgressBar(stage.latest.total, stage.latest.done, width=20)
            table.add_row(Text(printable(name)), bar, Text(stage.describe()))
        return table


class _Lines(_Display):
    """Prints a stage once it proves not to be brief, then every LINE_SECONDS, and at its end."""

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._printed: dict[str, tuple[Advanced, float]] = {}
        self._completed: set[str] = set()

    def __call__(self, event: Event) -> None:
        if isinstance(event, Note):
            self._print(event.text)
        if not isinstance(event, Advanced):
            return
        stage, last = self._stages.advance(event), self._printed.get(event.stage)
        if stage.seconds < BRIEF_SECONDS:
            return
        first_completion = stage.complete and event.stage not in self._completed
        if last is None or first_completion or stage.latest_time - last[1] >= LINE_SECONDS:
            self._print_stage(event.stage)

    def close(self) -> None:
        """Says how far an interrupted job came."""
        for name, (event, _) in list(self._printed.items()):
            if not self._stages[name].complete and self._stages[name].latest != event:
                self._print_stage(name)

    def _print_stage(self, name: str) -> None:
        stage = self._stages[name]
        self._print(f"{name}: {stage.describe()}")
        self._printed[name] = stage.latest, stage.latest_time
        if stage.complete:
            self._completed.add(name)


def clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
