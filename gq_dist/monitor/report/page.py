"""Findings as HTML. The template escapes every value that is not marked as a picture."""

import base64
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from gq_dist.drawing import Series, line_chart
from gq_dist.drawing.svg import legible, rounded, shortened
from gq_dist.learn.model import Model
from gq_dist.monitor.report.findings import Findings

_CHART = 340, 220
_CHART_POINTS = 400


def render(model: Model, findings: Findings, title: str, why_no_graphs: str | None) -> str:
    script = _text_of("page.js")
    return _template().render(
        title=title,
        model=model,
        settings=model.settings,
        found=findings,
        why_no_graphs=why_no_graphs,
        graphs=len(model.labelling),
        k=len(model.sizes),
        empty=int(np.count_nonzero(model.sizes == 0)),
        fixed_rate=np.log2(len(model.sizes)),
        history=model.state.history,
        convergence=_convergence(model),
        size_chart=_size_chart(model),
        options={n: str(v) for n, v in model.settings.to_dict().items() if v not in (None, "")},
        schema=str(model.space.schema).splitlines(),
        version=version("gq_dist"),
        style=Markup(_text_of("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _convergence(model: Model) -> str:
    history, stochastic = model.state.history, model.settings.method == "sgg"
    series = [
        Series("minibatch" if stochastic else "training", range(1, len(history) + 1), history),
        Series("final", [1, max(len(history), 2)], [model.distortion] * 2, dashed=True),
    ]
    return line_chart(series, "step" if stochastic else "iteration", "distortion", *_CHART)


def _size_chart(model: Model) -> str:
    sizes = np.sort(model.sizes)[::-1]
    ranks = np.unique(np.linspace(0, len(sizes) - 1, _CHART_POINTS).astype(np.int64))
    series = Series("", (ranks + 1).tolist(), sizes[ranks].tolist())
    return line_chart([series], "clusters, from the largest", "graphs", *_CHART, from_zero=True)


def _text_of(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_plain,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "number": rounded,
        "percent": _percent,
        "short": shortened,
    }
    return environment.from_string(_text_of("page.html"))


def _plain(value: Any) -> Any:
    return legible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _percent(share: float) -> str:
    """Never rounded to none or to all."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"
