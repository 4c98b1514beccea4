import io
import sys
from types import SimpleNamespace

import pytest

from gq_dist.monitor import progress
from gq_dist.monitor.progress import show_progress
from gq_dist.runtime.events import Advanced, Note


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def show(monkeypatch):
    """What the events put on stderr. A number among them sets the clock."""
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "160")
    for name in "NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE":
        monkeypatch.delenv(name, raising=False)

    def show(events, stream=io.StringIO, quiet=False):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stderr := stream())
            with show_progress(quiet) as listener:
                for event in events:
                    if isinstance(event, int):
                        clock.monotonic = event.__float__
                    else:
                        listener(event)
            assert sys.stderr is stderr
        return stderr.getvalue()

    return show


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_quiet_shows_nothing(show, stream):
    assert show([Note("hello"), Advanced("label", 1, 2)], stream, quiet=True) == ""


def test_a_log_gets_a_plain_line_every_ten_seconds(show, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    events = [e for second in range(26) for e in (second, Advanced("label", 1000 * second, 25_000))]
    assert show([Note("Starting"), *events]).splitlines() == [
        "Starting",
        "label: 1,000/25,000 graphs, 1,000/s, 0:00:24 left",
        "label: 11,000/25,000 graphs, 1,000/s, 0:00:14 left",
        "label: 21,000/25,000 graphs, 1,000/s, 0:00:04 left",
        "label: 25,000/25,000 graphs, 1,000/s, took 0:00:25",
    ]


def test_a_brief_stage_stays_out_of_the_log(show):
    assert show([Advanced("label", done, 2) for done in range(3)]) == ""


def test_a_log_says_how_far_an_interrupted_stage_came(show):
    events = [e for n in range(4) for e in (n, Advanced("fit", n, None, "steps", f"cost {9 - n}"))]
    assert show(events).splitlines() == ["fit: 1 step, 1/s, cost 8", "fit: 3 steps, 1/s, cost 6"]


def test_a_resumed_stage_counts_only_new_work_in_its_rate(show):
    assert "2/s, 0:00:40 left" in show([Advanced("a", 900, 1000), 10, Advanced("a", 920, 1000)])


def test_a_stage_that_repeats_does_not_flood_the_log(show):
    events = [e for second in range(9) for e in (second, Advanced("align", second % 3, 2))]
    assert len(show(events).splitlines()) == 2


def test_a_terminal_gets_bars_and_its_cursor_back(show, capsys):
    shown = show([Advanced("label", 0, 0), Advanced("fit", 1), Advanced("seed", 5, 10)], Terminal)
    assert "━" in shown
    assert "5/10 graphs" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_text_is_shown_as_it_is(show, stream):
    text, spelt = "[/b]:smile:\x1b[2J\x9b\r\udcff", r"[/b]:smile:\x1b[2J\x9b\r\udcff"
    assert show([Note(text)], stream) == spelt + "\n"
    for event in Advanced(text, 1), Advanced("a", 1, unit=text), Advanced("a", 1, detail=text):
        assert spelt in show([0, event, 1, event], stream)


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_a_long_link_stays_in_one_piece(show, stream):
    note = f"Dashboard: http://127.0.0.1:8787/{'a' * 200}/status"
    assert note in show([Advanced("fit", 0), Note(note)], stream)
