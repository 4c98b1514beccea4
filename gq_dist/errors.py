"""The errors that gq_dist raises on purpose. Each message names the cause."""


class GQError(Exception):
    """A failure that the command line reports in one message, with exit status 1."""


class InputError(GQError, ValueError):
    """Bad usage or bad input; exit status 2."""


class DamagedError(GQError):
    """Stored data is missing, incomplete or fails its checksum."""


class BusyError(GQError):
    """Another live job is writing the same output."""
