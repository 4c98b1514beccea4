"""The errors that gq_dist raises on purpose. Each message names the cause."""

from math import inf
from numbers import Integral, Real


class GQError(Exception):
    """A failure that the command line reports in one message, with exit status 1."""


class InputError(GQError, ValueError):
    """Bad usage or bad input; exit status 2."""


class DamagedError(GQError):
    """Stored data is missing, incomplete or fails its checksum."""


class BusyError(GQError):
    """Another live job is writing the same output."""


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as an int, or an error that says what `name` may be."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    allowed = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{name} must be a whole number {allowed}, not {value!r}.")


def non_negative(name: str, value: object, most: float = inf) -> float:
    if isinstance(value, Real) and 0 <= float(value) <= most:
        return float(value)
    allowed = "of at least 0" if most == inf else f"from 0 to {most:g}"
    raise InputError(f"{name} must be a number {allowed}, not {value!r:.80}.")
