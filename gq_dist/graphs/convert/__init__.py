"""Graphs that are already in memory, as tables of raw values."""
