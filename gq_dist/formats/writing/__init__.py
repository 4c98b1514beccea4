"""Graphs as files that other programs, and gq itself, can read."""

from gq_dist.formats.writing.files import Format, Written, format_of, write_graphs

__all__ = ["Format", "Written", "format_of", "write_graphs"]
