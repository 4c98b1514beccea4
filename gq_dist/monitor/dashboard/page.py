"""The page itself, as a Bokeh document."""

from html import escape
from itertools import groupby
from typing import Any

from bokeh.layouts import column, row
from bokeh.models import ColumnDataSource, DataRange1d, HoverTool, NumeralTickFormatter
from bokeh.models.widgets.markups import Div
from bokeh.plotting import figure

from gq_dist.monitor.dashboard.feed import Snapshot, look

_UPDATE_MILLISECONDS = 500
_MOST_BARS = 512
_COLOUR, _WARM_UP_COLOUR = "#1f6fb2", "#a9b4bf"
_FIGURES_STYLE = """
    div.bk-clearfix { width: 100%; }
    dl { display: flex; flex-wrap: wrap; gap: 8px 48px; margin: 8px 16px; }
    dt { color: #59636e; }
    dd { margin: 0; font-size: 20px; }
"""
_DRAWINGS_STYLE = """
    div.bk-clearfix { width: 100%; }
    h3 { margin: 8px 16px; font-size: 13px; }
    svg { max-width: 100%; height: auto; margin-left: 16px; }
"""


def build(scheduler: Any, doc: Any) -> None:
    page = _Page(scheduler)
    page.update()
    doc.title = "gq_dist: codebook"
    doc.add_root(page.root)
    doc.add_periodic_callback(page.update, _UPDATE_MILLISECONDS)


class _Page:
    def __init__(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        self._shown = Snapshot({"stage": "Starting"}, {}, [], "")
        self._figures = _html("figures", _FIGURES_STYLE)
        self._drawings = _html("drawings", _DRAWINGS_STYLE)
        self._steps = ColumnDataSource(_points({}), name="steps")
        self._curves = ColumnDataSource(_curves({}))
        self._sizes = ColumnDataSource(_bars([]), name="sizes")
        plots = self._distortion_plot(), self._changes_plot(), self._sizes_plot()
        plots[1].x_range = plots[0].x_range
        parts = self._figures, row(*plots, sizing_mode="stretch_width"), self._drawings
        self.root = column(*parts, sizing_mode="stretch_width")

    def update(self) -> None:
        old = self._shown
        new = self._shown = look(self._scheduler) or old
        workers = sum(worker.nthreads for worker in self._scheduler.workers.values())
        items = (
            f"<div><dt>{escape(caption)}</dt><dd>{escape(text)}</dd></div>"
            for caption, text in (new.figures | {"workers": f"{workers:,}"}).items()
        )
        self._figures.text = f"<dl>{''.join(items)}</dl>"
        if new.drawings:
            self._drawings.text = f"<h3>Code graphs of the largest regions</h3>{new.drawings}"
        if new.steps != old.steps:
            self._steps.data, self._curves.data = _points(new.steps), _curves(new.steps)
        if new.sizes != old.sizes:
            self._sizes.data = _bars(new.sizes)

    def _distortion_plot(self) -> Any:
        plot = _plot("Distortion", "step", {"stage": "@stage", "D": "@distortion"})
        plot.multi_line("numbers", "distortions", color="colour", width=2, source=self._curves)
        plot.hover.renderers = [
            plot.scatter(
                "number", "distortion", color="colour", legend_field="loop", source=self._steps
            )
        ]
        plot.legend.update(orientation="horizontal", padding=0, background_fill_alpha=0.6)
        return plot

    def _changes_plot(self) -> Any:
        tips = {"step": "@step", "graphs": "@changed{0,0}"}
        plot = _plot("Graphs that changed region", "step", tips, counts=True)
        plot.vbar("number", 0.8, "changed", color="colour", source=self._steps)
        return plot

    def _sizes_plot(self) -> Any:
        tips = {"region": "@region", "graphs": "@size{0,0}"}
        plot = _plot("Region sizes in the last step", "regions, largest first", tips, counts=True)
        plot.vbar("rank", "width", "size", color=_COLOUR, source=self._sizes)
        return plot


def _html(name: str, style: str) -> Div:
    return Div(name=name, stylesheets=[style], disable_math=True, sizing_mode="stretch_width")


def _plot(title: str, axis: str, tips: dict[str, str], counts: bool = False) -> Any:
    plot: Any = figure(title=title, x_axis_label=axis, height=280, sizing_mode="stretch_width")
    plot.toolbar_location, plot.tools = None, [HoverTool(tooltips=list(tips.items()))]
    plot.xaxis.ticker.min_interval, plot.xaxis.minor_tick_line_color = 1, None
    if counts:
        plot.y_range, plot.yaxis.formatter = (
            DataRange1d(start=0),
            NumeralTickFormatter(format="0,0"),
        )
    return plot


def _points(steps: dict[str, list[Any]]) -> dict[str, list[Any]]:
    points = {name: steps.get(name, []) for name in ("number", "stage", "step", "distortion")}
    return points | {
        "changed": [float("nan") if count is None else count for count in steps.get("changed", [])],
        "loop": [stage.split(",")[0] for stage in points["stage"]],
        "colour": list(map(_colour, points["stage"])),
    }


def _curves(steps: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """One for each run of a loop. Within one, a step's number in the stage keeps pace with all."""
    points = _points(steps)
    rows = zip(*(points[name] for name in ("number", "step", "distortion", "colour")), strict=True)
    runs = [list(run) for _, run in groupby(rows, lambda each: each[0] - each[1])]
    return {
        "numbers": [[each[0] for each in run] for run in runs],
        "distortions": [[each[2] for each in run] for run in runs],
        "colour": [run[0][3] for run in runs],
    }


def _bars(sizes: list[int]) -> dict[str, list[Any]]:
    regions = sorted(range(len(sizes)), key=lambda region: -sizes[region])
    stride = 1 + len(sizes) // _MOST_BARS
    ranks = range(0, len(sizes), stride)
    return {
        "rank": [rank + 1 for rank in ranks],
        "region": regions[::stride],
        "size": [sizes[region] for region in regions[::stride]],
        "width": [0.8 * stride] * len(ranks),
    }


def _colour(stage: str) -> str:
    return _WARM_UP_COLOUR if stage.startswith("Warming") else _COLOUR
