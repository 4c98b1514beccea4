"""SVG elements. All text passes through `escaped`, so that it stays text."""

import html
from collections import defaultdict
from typing import NamedTuple

INK, MUTED, RULE, HIGHLIGHT = "#1f2933", "#66727f", "#e1e5ea", "#ffe08a"
PALETTE = (
    "#2b6cb0", "#dd6b20", "#2f9e6e", "#c53060", "#805ad5",
    "#0aa3b8", "#b7950b", "#8d5a3b", "#d96bc2", "#6b8e23",
    "#1a365d", "#9c2a10", "#14594a", "#5b2a86", "#7f8fa6",
)  # fmt: skip
SIDE = 400  # a graph's picture is this many units square, so that whole numbers are fine enough


def legible(text: str) -> str:
    """Spells out what XML forbids or a reader cannot see, such as a change of direction."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def escaped(text: str) -> str:
    return html.escape(legible(text))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def rounded(number: float, digits: int = 4) -> str:
    """Without an exponent up to the millions."""
    short = f"{number:.{digits}g}"
    return f"{float(short):,.0f}" if "e+" in short and abs(number) < 1e7 else short


def document(body: str, box: tuple[int, int], pixels: tuple[int, int], name: str) -> str:
    """It uses no ids and no style sheet, so any number can share a page."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {box[0]} {box[1]}" '
        f'width="{pixels[0]}" height="{pixels[1]}" role="img" aria-label="{escaped(name)}" '
        'font-family="sans-serif" text-anchor="middle" stroke-linecap="round">'
        f'<rect width="{box[0]}" height="{box[1]}" rx="8" fill="#fff"/>{body}</svg>'
    )


def text(x: float, y: float, words: str, size: float, colour: str = INK, more: str = "") -> str:
    """Centred on the point."""
    return (
        f'<text x="{x:.0f}" y="{y + 0.36 * size:.0f}" font-size="{size:.0f}" fill="{colour}"'
        f"{more}>{escaped(words)}</text>"
    )


def moved(body: str, x: int, y: int) -> str:
    return f'<g transform="translate({x} {y})">{body}</g>'


def opacity(share: float) -> str:
    """The attribute that shades what this share of the members has."""
    return "" if share >= 0.95 else f' opacity="{max(share, 0.2):.1f}"'


class Pen(NamedTuple):
    colour: str
    width: float
    shading: str = ""
    dashed: bool = False


class Strokes:
    """Lines and dots, gathered into one path for each pen. Points are complex numbers."""

    def __init__(self) -> None:
        self._paths: defaultdict[Pen, list[str]] = defaultdict(list)

    def line(self, pen: Pen, a: complex, b: complex) -> None:
        self._paths[pen].append(f"M{round(a.real)} {round(a.imag)} {round(b.real)} {round(b.imag)}")

    def dot(self, pen: Pen, at: complex) -> None:
        self._paths[pen].append(f"M{round(at.real)} {round(at.imag)}h0")

    def ring(self, pen: Pen, at: complex, radius: int) -> None:
        """A circle that stands on the point."""
        self._paths[pen].append(f"M{round(at.real)} {round(at.imag)}a{radius} {radius} 0 1 1 1 0")

    def __str__(self) -> str:
        paths = (
            f'<path d="{"".join(steps)}" stroke="{pen.colour}" stroke-width="{pen.width:.2g}"'
            + (f' stroke-dasharray="{pen.width:.2g} {2 * pen.width:.2g}"' if pen.dashed else "")
            + f"{pen.shading}/>"
            for pen, steps in self._paths.items()
        )
        return f'<g fill="none">{"".join(paths)}</g>' if self._paths else ""
