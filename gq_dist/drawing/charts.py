"""Line charts."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import NamedTuple

from gq_dist.drawing.svg import INK, MUTED, PALETTE, RULE, document, escaped, text

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 20, 28, 44
_MOST_DOTS = 60


class Series(NamedTuple):
    """`notes` are written above the points, and `spread` is drawn as a bar of ± that much."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    notes: Sequence[str] | None = None
    spread: Sequence[float] | None = None
    dashed: bool = False


class _Axis(NamedTuple):
    ticks: list[float]
    place: Callable[[float], float]


def line_chart(
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    width: int = 560,
    height: int = 320,
    from_zero: bool = False,
) -> str:
    """Points that are not finite are left out. Named series get a legend."""
    points = [_points(each) for each in series]
    everything = [point for each in points for point in each]
    xs = _axis([x for x, *_ in everything], _LEFT, width - _RIGHT)
    reach = [y + side * spread for _, y, spread, _ in everything for side in (-1, 1)]
    ys = _axis(reach + [0.0] * from_zero, height - _BOTTOM, _TOP)
    parts = [_grid(xs, ys, x_label, y_label, width, height)]
    left = _LEFT
    for each, own, colour in zip(series, points, cycle(PALETTE), strict=False):
        stroke = f'stroke="{colour}" stroke-width="2"' + ' stroke-dasharray="4 5"' * each.dashed
        path = " ".join(f"{xs.place(x):.1f},{ys.place(y):.1f}" for x, y, *_ in own)
        parts.append(f'<polyline points="{path}" fill="none" {stroke}/>')
        if not each.dashed and len(own) <= _MOST_DOTS:
            parts += [_marker(point, xs, ys, colour) for point in own]
        if each.name:
            parts.append(f'<path d="M{left} 11h18" {stroke}/>')
            parts.append(text(left + 24, 11, each.name, 12, INK, ' text-anchor="start"'))
            left += 44 + round(6.5 * len(each.name))
    return document("".join(parts), (width, height), (width, height), f"{y_label} by {x_label}")


def _points(series: Series) -> list[tuple[float, float, float, str]]:
    spread = [0.0] * len(series.x) if series.spread is None else series.spread
    notes = [""] * len(series.x) if series.notes is None else series.notes
    return [
        (float(x), float(y), float(bar) if math.isfinite(bar) else 0.0, note)
        for x, y, bar, note in zip(series.x, series.y, spread, notes, strict=True)
        if math.isfinite(x) and math.isfinite(y)
    ]


def _axis(values: list[float], start: float, stop: float) -> _Axis:
    """About five round ticks that enclose the values; whole ones if the values are whole."""
    low, high = min(values, default=0.0), max(values, default=1.0)
    rough = max(high - low, 1e-4 * abs(high)) / 6 or 1.0
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    if all(value.is_integer() for value in values):
        step = max(step, 1.0)
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    return _Axis(
        [tick * step for tick in range(first, last + 1)],
        lambda value: start + (stop - start) * (value / step - first) / (last - first),
    )


def _grid(xs: _Axis, ys: _Axis, x_label: str, y_label: str, width: int, height: int) -> str:
    rules = "".join(f"M{_LEFT} {ys.place(tick):.0f}H{width - _RIGHT}" for tick in ys.ticks)
    end, middle = ' text-anchor="end"', (_TOP + height - _BOTTOM) / 2
    power = math.floor(math.log10(max(map(abs, ys.ticks))))
    unit = 1.0 if -2 <= power <= 5 else 10.0**power  # long ticks would run into the label
    return "".join(
        [
            f'<path d="{rules}" stroke="{RULE}"/>',
            *(text(_LEFT - 7, ys.place(t), f"{t / unit:g}", 11, MUTED, end) for t in ys.ticks),
            *(text(xs.place(t), height - _BOTTOM + 13, f"{t:g}", 11, MUTED) for t in xs.ticks),
            text((_LEFT + width - _RIGHT) / 2, height - 11, x_label, 12),
            text(
                -middle,
                10,
                y_label + f" (× 1e{power})" * (unit != 1),
                12,
                INK,
                ' transform="rotate(-90)"',
            ),
        ]
    )


def _marker(point: tuple[float, float, float, str], xs: _Axis, ys: _Axis, colour: str) -> str:
    x, y, spread, note = point
    across, top = xs.place(x), ys.place(y + spread)
    bar = f'<path d="M{across:.1f} {top:.1f}V{ys.place(y - spread):.1f}" stroke="{colour}"/>'
    return (
        bar * (spread > 0)
        + f'<circle cx="{across:.1f}" cy="{ys.place(y):.1f}" r="3" fill="{colour}">'
        + f"<title>{escaped(note or f'{x:g}')}: {y:.6g}</title></circle>"
        + text(across, top - 11, note, 11, MUTED) * bool(note)
    )
