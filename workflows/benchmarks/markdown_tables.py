"""The command line of a benchmark whose parts each give a table."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

Row = tuple[str, ...]


def print_table(rows: Iterable[Row]) -> None:
    """The first row is the header. Each is printed as soon as it has been measured."""
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |" + ("" if number else "\n|" + "---|" * len(row)), flush=True)
    print()


def run_parts(description: str, *parts: Callable[[Path], Iterator[Row]]) -> None:
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public graphs")
    parser.add_argument("--only", choices=named, action="append", help="run only this part")
    arguments = parser.parse_args()
    for name in arguments.only or named:
        print_table(named[name](arguments.data))
