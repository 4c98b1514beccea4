"""A command's result, on stdout."""

import sys
from collections.abc import Sequence

from gq_dist.monitor.text import printable


def show(*paragraphs: str) -> None:
    text = printable("\n\n".join(filter(None, paragraphs)))
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def warn(text: str) -> None:
    """What qualifies a result, even under --quiet, without becoming part of it."""
    print(printable(text), file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def table(rows: Sequence[Sequence[str]], numeric: int) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if at < numeric else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
