"""Reads a picture back: its lines, dots, words and images."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
from PIL import Image

HOSTILE = (
    '</title></svg><script>window.hit=1</script><img src=x onerror="window.hit=1">&\'\x1b\u202e'
)


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def words(svg):
    return [each.text for each in elements(svg, "text")]


def marks(svg, pattern, wanted):
    return [
        tuple(map(int, found))
        for path in elements(svg, "path")
        if all(path.get(name) == value for name, value in wanted.items())
        for found in re.findall(pattern, path.get("d"))
    ]


def lines(svg, **wanted):
    return marks(svg, r"M(-?\d+) (-?\d+) (-?\d+) (-?\d+)", wanted)


def dots(svg, **wanted):
    return marks(svg, r"M(-?\d+) (-?\d+)h0", wanted)


def heat_maps(svg):
    """Each as (rows, columns, RGB); every second image is a legend."""
    files = (base64.b64decode(each.get("href").split(",")[1]) for each in elements(svg, "image"))
    return [np.array(Image.open(io.BytesIO(file)).convert("RGB"), int) for file in files][::2]
